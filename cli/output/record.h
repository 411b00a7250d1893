/* What came of one document. Every output format and the scorer start from this. */
#ifndef CLI_OUTPUT_RECORD_H
#define CLI_OUTPUT_RECORD_H

#include "base/json.h"
#include "cli/input/document.h"
#include "extraction/extract.h"

typedef struct {
    const Json *whole;
    const Json *id;                         /* a string or a number */
    const Json *data, *warnings, *evidence; /* NULL if absent; without data the document failed */
    const Json *pages;                      /* NULL without --split */
    const char *error_code, *error_message; /* never NULL if the document failed */
    const Document *document;               /* NULL if the record was read from a file */
    Arena arena;                            /* of record_read */
} Record;

/* Appends a record's JSON text. `result` is NULL for a document that could not be read. */
void record_write(Buffer *out, const Document *document, const ExtractResult *result,
                  bool with_evidence);
/* Takes that text apart. Free the record even after a failure. */
bool record_read(Record *record, const Document *document, Buffer *text, Error *error);
/* Appends a warning's message and lines, as in "... (lines 3, 7-9)". False if it has none. */
bool record_describe_warning(Buffer *out, const Json *warning);
void record_free(Record *record);
/* A view of a record that was written earlier. False if it has no id. */
bool record_view(Record *record, const Json *whole);

#endif
