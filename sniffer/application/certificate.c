// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* It walks the DER with OpenSSL, since d2i_X509() would also decode the key, which is slow. */
#include "certificate.h"
#include "transform.h"

#include <openssl/asn1.h>
#include <openssl/err.h>
#include <openssl/objects.h>

struct element {
	struct tg_view whole, content;
	int tag, class;
};

static bool next_element(struct tg_view *rest, struct element *element)
{
	const u8 *at = rest->data, failed = 0x80, indefinite = 0x01;
	long len;

	if (ASN1_get_object(&at, &len, &element->tag, &element->class, rest->len) &
	    (failed | indefinite)) {
		ERR_clear_error();
		return false;
	}
	element->content = (struct tg_view){ at, len };
	element->whole = tg_cut(rest, at - rest->data + len);
	return true;
}

static bool put_attribute_type(struct tg_view der, struct tg_values *values)
{
	static const struct {
		int nid;
		const char *name;
	} names[] = {
		{ NID_commonName, "CN" },
		{ NID_countryName, "C" },
		{ NID_localityName, "L" },
		{ NID_stateOrProvinceName, "ST" },
		{ NID_organizationName, "O" },
		{ NID_organizationalUnitName, "OU" },
		{ NID_domainComponent, "DC" },
		{ NID_pkcs9_emailAddress, "Email" },
		{ NID_userId, "uid" },
		{ NID_jurisdictionCountryName, "msJurisdictionCountry" },
		{ NID_jurisdictionStateOrProvinceName, "msJurisdictionStateOrProvince" },
		{ NID_jurisdictionLocalityName, "msJurisdictionLocality" },
	};
	ASN1_OBJECT *type = d2i_ASN1_OBJECT(NULL, &der.data, der.len);
	int nid = OBJ_obj2nid(type);
	const char *name = nid == NID_undef ? NULL : OBJ_nid2ln(nid);
	char number[128] = "";

	if (!type) {
		ERR_clear_error();
		return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].nid == nid)
			name = names[i].name;
	if (name) {
		tg_put_text(values, name);
	} else {
		OBJ_obj2txt(number, sizeof(number), type, 1);
		tg_put_text(values, "OID(");
		tg_put_text(values, number);
		tg_put_text(values, ")");
	}
	ASN1_OBJECT_free(type);
	return true;
}

static bool put_attribute(struct tg_view attribute, struct tg_values *values)
{
	const unsigned long texts = B_ASN1_NUMERICSTRING | B_ASN1_PRINTABLESTRING |
				    B_ASN1_T61STRING | B_ASN1_VIDEOTEXSTRING | B_ASN1_IA5STRING |
				    B_ASN1_GRAPHICSTRING | B_ASN1_VISIBLESTRING |
				    B_ASN1_GENERALSTRING | B_ASN1_UTF8STRING | B_ASN1_BMPSTRING;
	struct element type, value;

	if (!next_element(&attribute, &type) || !next_element(&attribute, &value) ||
	    !put_attribute_type(type.whole, values))
		return false;
	tg_put_byte(values, '=');
	if (ASN1_tag2bit(value.tag) & texts)
		tg_put(values, value.content);
	else
		tg_put_hex(values, value.content, TG_UPPER_HEX, "");
	return true;
}

/* A name is a sequence of sets of attributes. */
static bool put_name(struct tg_view name, struct tg_values *values)
{
	struct element set, attribute;
	const char *separator = "";

	for (; name.len; separator = ", ") {
		if (!next_element(&name, &set))
			return false;
		for (; set.content.len; separator = " + ") {
			tg_put_text(values, separator);
			if (!next_element(&set.content, &attribute) ||
			    !put_attribute(attribute.content, values))
				return false;
		}
	}
	return true;
}

bool tg_certificate_field(struct tg_view der, enum tg_field field, struct tg_values *values)
{
	enum {
		SERIAL,
		ALGORITHM,
		ISSUER,
		VALIDITY,
		SUBJECT,
		MEMBERS
	};
	struct element certificate, signed_part, members[MEMBERS];
	struct tg_view written;
	bool sound = true;

	if (!next_element(&der, &certificate) || !next_element(&certificate.content, &signed_part))
		return false;
	for (int i = 0; i < MEMBERS; i++) {
		if (!next_element(&signed_part.content, &members[i]))
			return false;
		/* The version comes first, if there is one. */
		if (i == SERIAL && members[i].class == V_ASN1_CONTEXT_SPECIFIC &&
		    !next_element(&signed_part.content, &members[i]))
			return false;
	}
	if (field == TG_TLS_FINGERPRINT)
		tg_put_hex(values, tg_transform(TG_TO_SHA1, certificate.whole, values),
			   TG_LOWER_HEX, ":");
	else if (field == TG_TLS_SERIAL)
		tg_put_hex(values, members[SERIAL].content, TG_UPPER_HEX, ":");
	else
		sound = put_name(members[field == TG_TLS_ISSUER ? ISSUER : SUBJECT].content,
				 values);
	written = tg_take_written(values);
	if (sound)
		tg_add_value(values, written);
	return sound;
}
