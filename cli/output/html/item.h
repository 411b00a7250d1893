/* One document, as the review page is given it. */
#ifndef CLI_OUTPUT_HTML_ITEM_H
#define CLI_OUTPUT_HTML_ITEM_H

#include "cli/output/record.h"

/* Where a record departs from the golden file. */
typedef struct {
    const char *pointer;  /* of the record's value, or of the golden one if the record has none */
    const char *kind;     /* "wrong", "invented", "missed" */
    const Json *expected; /* NULL for nothing */
    bool is_absent;       /* the record has no such value */
} Difference;

/* The pointers of two values that were compared. Either may be NULL. */
typedef struct {
    const char *golden, *record;
    bool is_right;
} Pair;

typedef struct {
    const char *name;
    const Record *record;
    const char *text; /* NULL if it cannot be had */
    size_t text_length;
    size_t text_start;             /* of a part: the code points of the whole before it */
    const Document *document;      /* for the images of its pages, or NULL */
    const Difference *differences; /* sorted by pointer, as strcmp does */
    size_t difference_count;
    const Json *golden_line; /* with "id" and "data", or NULL */
    const Pair *pairs;
    size_t pair_count;
} PageItem;

#endif
