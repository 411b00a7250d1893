/* NuExtract was trained on templates of the answer, not on JSON Schema. */
#ifndef EXTRACTION_PROMPT_NUEXTRACT_H
#define EXTRACTION_PROMPT_NUEXTRACT_H

#include "grammar/grammar.h"

/* Appends the schema as such a template, and to `notes` a line for each field with a description,
 * which a template has no place for. */
bool nuextract_template(const Grammar *grammar, Buffer *template, Buffer *notes, Error *error);

#endif
