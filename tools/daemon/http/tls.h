/* A certificate and its key. Each connection holds those that it began with. */
#ifndef TOOLS_DAEMON_HTTP_TLS_H
#define TOOLS_DAEMON_HTTP_TLS_H

#include <stdatomic.h>

#include <gnutls/gnutls.h>
#include <weft/weft.h>

#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

typedef struct credentials {
    atomic_size_t references;
    char *certificate; /* both in PEM */
    char *key;
    gnutls_certificate_credentials_t parsed;
} credentials;

/* Fails unless the key is the certificate's. */
weft_status credentials_load(const char *certificate_path, const char *key_path,
                             credentials **loaded);
credentials *credentials_retain(credentials *self);
void credentials_release(credentials *self);

#endif
