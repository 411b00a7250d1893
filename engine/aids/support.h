/* Finds where a document supports a value of the answer. */
#ifndef ENGINE_AIDS_SUPPORT_H
#define ENGINE_AIDS_SUPPORT_H

#include "engine/aids/reading.h"
#include "grammar/json.h"

typedef struct {
    bool found;
    TextSpan span;
    const char *doubt; /* a warning if the text there may well mean another value, or NULL */
} Support;

/* Which of several places to prefer. */
typedef struct {
    const char *label; /* the field's name: its words may stand before the value */
    bool own_scale;    /* the field is asked for in thousands, say, or as printed */
    bool in_list;
    size_t from;           /* in a list, where the previous item was found */
    const TextSpan *row;   /* where this item's most telling value stands, or NULL */
    const TextSpan *taken; /* [taken_count] by the list's latest values, in order */
    size_t taken_count;
    size_t taken_in_row; /* the last of them, which are this item's */
} Hints;

/* How many words of a field's name start a word on the line, shortly before `offset`. */
size_t label_words_before(const char *text, size_t offset, const char *label);

/* For a string or a number. Fails only for lack of memory. */
bool support_find(const Reading *reading, TextIndex *index, const Json *value, Hints hints,
                  Support *support, Error *error);

#endif
