/* Full handshakes with AES-128-GCM, without resumption. The client does not verify the certificate.
 */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

/* Call it first. The server uses certificate.pem and key.pem in the working folder. */
void tls_prepare(bool server);
SSL *tls_connect(int fd, int version, const char *server_name);
SSL *tls_accept(int fd);
