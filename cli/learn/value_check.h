/* Says whether a schema allows a single value at its place, whatever stands around it. */
#ifndef CLI_LEARN_VALUE_CHECK_H
#define CLI_LEARN_VALUE_CHECK_H

#include "base/json.h"
#include "extraction/extract.h"

/* A step from the root, which is NULL. */
typedef struct Place {
    const struct Place *parent;
    const char *key; /* NULL for an array's item */
} Place;

/* The schema without the keywords that tie values together, such as `required`. */
ExtractSchema *schema_for_single_values(const Json *schema, Error *error);
/* `json` is a JSON text. */
bool value_fits(const ExtractSchema *schema, const Place *place, const char *json, Error *why);

#endif
