#include "tls.h"

#include <err.h>
#include <openssl/err.h>

static SSL_CTX *context;

static void require(long succeeded)
{
	if (!succeeded)
		errx(1, "OpenSSL: %s", ERR_error_string(ERR_get_error(), NULL));
}

void tls_prepare(bool server)
{
	context = SSL_CTX_new(TLS_method());
	require(context != NULL);
	require(SSL_CTX_set_cipher_list(context, "ECDHE-ECDSA-AES128-GCM-SHA256"));
	require(SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"));
	require(SSL_CTX_set1_groups_list(context, "P-256"));
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_read_ahead(context, 1);
	if (server) {
		require(SSL_CTX_use_certificate_chain_file(context, "certificate.pem"));
		require(SSL_CTX_use_PrivateKey_file(context, "key.pem", SSL_FILETYPE_PEM));
	}
}

static SSL *attach(int fd)
{
	SSL *tls = SSL_new(context);

	require(tls && SSL_set_fd(tls, fd));
	return tls;
}

SSL *tls_connect(int fd, int version, const char *server_name)
{
	SSL *tls = attach(fd);

	require(SSL_set_max_proto_version(tls, version));
	require(SSL_set_tlsext_host_name(tls, server_name));
	SSL_set_connect_state(tls);
	return tls;
}

SSL *tls_accept(int fd)
{
	SSL *tls = attach(fd);

	SSL_set_accept_state(tls);
	return tls;
}
