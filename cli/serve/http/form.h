/* A multipart/form-data body, taken apart as it arrives. */
#ifndef CLI_SERVE_HTTP_FORM_H
#define CLI_SERVE_HTTP_FORM_H

#include "base/buffer.h"

struct MHD_Connection;

enum { MAX_FORM_PARTS = 32 };

typedef struct {
    char *name;
    char *file_name; /* NULL if the part has none */
    Buffer value;
} FormPart;

typedef struct {
    struct MHD_PostProcessor *parser; /* NULL once the body has ended, or if it is malformed */
    FormPart parts[MAX_FORM_PARTS];
    size_t count;
} Form;

/* `type` is the request's Content-Type, or NULL. NULL if that is not a form's. */
Form *form_open(struct MHD_Connection *connection, const char *type);
void form_add(Form *form, const char *bytes, size_t length);
/* After the whole body. False if it is malformed, or has too many parts. */
bool form_finish(Form *form);
/* Accepts NULL. */
void form_free(Form *form);

#endif
