/* The columns that a schema's values fill in a table. They come from the schema, not from the
 * values, so that rows can stream and every run has the same header. */
#ifndef CLI_OUTPUT_CSV_COLUMNS_H
#define CLI_OUTPUT_CSV_COLUMNS_H

#include "base/json.h"

/* A value is one cell unless it has `members`, or is the array that gives the rows. */
typedef struct Column {
    const char *key; /* in its object */
    size_t key_length;
    const char *name;              /* "address.city"; "" for the whole value */
    struct Column *members, *next; /* a list, in schema order */
    struct Column *item;           /* of the array that gives the rows */
} Column;

/* `rows` is the name of the array whose items are rows, or NULL. The result lives in the arena. */
const Column *columns_plan(Arena *arena, const Json *schema, const char *rows, Error *error);

#endif
