#include "tools/daemon/http/tls.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/status.h"

static gnutls_datum_t as_datum(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

static weft_status fill(credentials *self, const char *certificate_path, const char *key_path)
{
    size_t size = 0;
    TRY(with_context(weft_file_read(certificate_path, &self->certificate, &size),
                     "tls_certificate"));
    TRY(with_context(weft_file_read(key_path, &self->key, &size), "tls_key"));
    if (gnutls_certificate_allocate_credentials(&self->parsed) < 0) {
        return out_of_memory();
    }
    const gnutls_datum_t certificate = as_datum(self->certificate);
    const gnutls_datum_t key = as_datum(self->key);
    int error =
        gnutls_certificate_set_x509_key_mem(self->parsed, &certificate, &key, GNUTLS_X509_FMT_PEM);
    if (error < 0) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s and %s are not a certificate and its key in PEM: %s", certificate_path,
                         key_path, gnutls_strerror(error));
    }
    return WEFT_OK;
}

weft_status credentials_load(const char *certificate_path, const char *key_path,
                             credentials **loaded)
{
    credentials *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return out_of_memory();
    }
    self->references = 1;
    weft_status status = fill(self, certificate_path, key_path);
    if (status != WEFT_OK) {
        credentials_release(self);
        return status;
    }
    *loaded = self;
    return WEFT_OK;
}

credentials *credentials_retain(credentials *self)
{
    self->references++;
    return self;
}

void credentials_release(credentials *self)
{
    if (self == NULL || --self->references > 0) {
        return;
    }
    if (self->parsed != NULL) {
        gnutls_certificate_free_credentials(self->parsed);
    }
    free(self->certificate);
    free(self->key);
    free(self);
}
