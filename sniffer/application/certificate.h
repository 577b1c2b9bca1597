/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The fields of an X.509 certificate, written as Suricata writes them. */
#pragma once

#include "values.h"

/* For the subject, issuer, serial and fingerprint. False if the certificate is malformed. */
bool tg_certificate_field(struct tg_view der, enum tg_field field, struct tg_values *values);
