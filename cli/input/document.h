/* One document: its text, or why it has none. */
#ifndef CLI_INPUT_DOCUMENT_H
#define CLI_INPUT_DOCUMENT_H

#include "cli/options.h"

typedef struct {
    Buffer id;              /* as JSON: a string, or a row's own number */
    Buffer bytes;           /* of a file, until they are converted */
    Buffer text;            /* UTF-8, with form feeds between pages */
    size_t unread_page;     /* the first page that was left out as a picture, or is damaged, or 0 */
    const char *error_code; /* NULL if there is text */
    Error error;
    bool is_gone;    /* the error is that no such file exists */
    double deadline; /* for its conversion, by clock_now; 0 for none */
    char key[33];    /* in the journal */
} Document;

/* With that name as its id, and no text yet. */
Document *document_new(const char *name);
/* These leave a failure in the document. */

/* Reads the file's bytes. */
Document *document_load(const char *path);
/* Makes text of any such bytes: text, a PDF or an image, known by its content. */
void document_convert(Document *document, const Options *options);
/* Both of the above. */
Document *document_read(const char *path, const Options *options);
void document_release(Document *document);

#endif
