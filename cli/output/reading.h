/* A document as `extract read --format json` prints it. */
#ifndef CLI_OUTPUT_READING_H
#define CLI_OUTPUT_READING_H

#include "cli/input/document.h"

/* Appends one JSON object: id, text, pages with their words, warnings, invoice and error. */
void reading_write(Buffer *out, const Document *document);

#endif
