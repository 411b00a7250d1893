/* What stands behind the public schema handle. */
#ifndef EXTRACTION_SCHEMA_H
#define EXTRACTION_SCHEMA_H

#include "extraction/extract.h"
#include "grammar/grammar.h"

static inline const Grammar *schema_grammar(const ExtractSchema *schema) {
    return (const Grammar *)schema;
}

#endif
