/* Finds where a document supports a value of the answer. */
#ifndef EXTRACTION_EVIDENCE_GROUNDING_H
#define EXTRACTION_EVIDENCE_GROUNDING_H

#include "base/json.h"
#include "extraction/candidates/analysis.h"

typedef struct {
    bool found;
    TextSpan span;
    const char *doubt; /* a warning if the text there may well mean another value, or NULL */
} Grounding;

/* Which of several places to prefer. */
typedef struct {
    const char *label; /* the field's name: its words may stand before the value */
    bool own_scale;    /* the field is asked for in thousands, say, or as printed */
    bool in_list;
    size_t from;           /* in a list, where the previous item was found */
    const TextSpan *row;   /* where this item's most telling value stands, or NULL */
    bool is_cell;          /* `row` is where this very value stands in its row */
    const TextSpan *taken; /* [taken_count] by the list's latest values, in order */
    size_t taken_count;
    size_t taken_in_row; /* the last of them, which are this item's */
} Hints;

/* For a string or a number. Fails only for lack of memory. */
bool grounding_find(const Analysis *analysis, TextIndex *index, const Json *value, Hints hints,
                    Grounding *grounding, Error *error);

#endif
