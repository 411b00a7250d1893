/* JSON Schema to a byte matcher, and the final validation. Knows no model and no tokens. */
#ifndef GRAMMAR_GRAMMAR_H
#define GRAMMAR_GRAMMAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "grammar/types.h"

enum { MAX_SCHEMA_BYTES = 1 << 20 };

/* A compiled schema. Immutable, so threads may share it. */
typedef struct Grammar Grammar;

enum {
    GRAMMAR_OPEN_OBJECTS = 1, /* allow extra keys wherever the standard does */
};

/* Every keyword is enforced, or the result is NULL and the error names it and its JSON pointer. */
Grammar *grammar_compile(const char *json, size_t length, unsigned flags, Error *error);
void grammar_free(Grammar *grammar);

/* The schema as a model should read it: one line with ", " and ": ", in the user's key order,
 * descriptions kept, without "$schema" and the like. Lives as long as the grammar. */
const char *grammar_prompt_text(const Grammar *grammar);

Outline grammar_outline(const Grammar *grammar);

/* One line for each part of the schema that looks like a constraint but has no effect, such as a
 * misspelt keyword; "" if there is none. Lives as long as the grammar. */
const char *grammar_notes(const Grammar *grammar);

/* Appends the schema for a list like "vendor, date:date, items[]:{name, qty:integer}". */
bool grammar_from_fields(Buffer *schema, const char *fields, Error *error);

/* Checks a JSON text against the schema, by code that does not share the matcher. */
bool grammar_validate(const Grammar *grammar, const char *json, size_t length, Error *error);
/* The same for a text that has been parsed. */
bool grammar_validate_value(const Grammar *grammar, const Json *value, Error *error);

/* The state of one output. Allocates nothing after matcher_new. For one thread at a time. */
typedef struct Matcher Matcher;

typedef enum {
    MATCH_OK,
    MATCH_REJECTED, /* no valid text has this prefix */
    MATCH_BOUND, /* the schema allows it, but a bound of ours (digits, depth, repeats) does not */
    MATCH_FULL,  /* rejected only by maxLength, maxItems, maxProperties or uniqueItems */
} MatchResult;

/* NULL without memory. The grammar must outlive the matcher. */
Matcher *matcher_new(const Grammar *grammar);
void matcher_free(Matcher *matcher);
void matcher_reset(Matcher *matcher);
/* Both must have been made for the same grammar. */
void matcher_copy(Matcher *to, const Matcher *from);

/* Returns what matcher_feed would, without changing the state. The bytes may end inside a
 * character. */
MatchResult matcher_test(Matcher *matcher, const char *bytes, size_t length);
/* Takes all of the bytes or none. */
MatchResult matcher_feed(Matcher *matcher, const char *bytes, size_t length);
/* Describes the limit that caused the latest MATCH_BOUND, as in "a number has more than 64
 * digits". */
const char *matcher_bound(const Matcher *matcher);

/* The text so far is a whole valid value (at the root, "12" is whole but may go on). */
bool matcher_complete(const Matcher *matcher);
/* Whether the text would be complete after these bytes. Does not change the state. */
bool matcher_completed_by(Matcher *matcher, const char *bytes, size_t length);
/* Whether the text is complete and no byte may follow. */
bool matcher_finished(const Matcher *matcher);

/* The matcher takes a bounded run of whitespace between JSON tokens, and none after the value.
 * A layout is the whitespace that matcher_forced writes. */
typedef enum {
    LAYOUT_COMPACT,  /* {"a":1,"b":2} */
    LAYOUT_SPACED,   /* {"a": 1, "b": 2} */
    LAYOUT_INDENTED, /* a line for each member, two spaces a level */
} Layout;

/* Writes the bytes that every valid continuation starts with, whitespace aside, up to `capacity`,
 * and returns their count. The state stays as it is; any prefix of them can be fed. */
size_t matcher_forced(Matcher *matcher, Layout layout, char *bytes, size_t capacity);

/* Appends the JSON pointer of the value being written or about to be; between the members or
 * items of a container, that of the container. So after MATCH_FULL, once the bytes before the
 * refused one are fed, it names what was cut. False if the buffer has failed. */
bool matcher_pointer(const Matcher *matcher, Buffer *out);
/* Like matcher_pointer, for the position at which `bytes` are refused. Does not change the
 * state. */
bool matcher_refusal_pointer(Matcher *matcher, const char *bytes, size_t length, Buffer *out);

typedef enum {
    PLACE_STRUCTURE, /* between JSON tokens, or in true, false or null */
    PLACE_KEY,
    PLACE_STRING, /* after a string value's opening quote and before its closing one */
    PLACE_NUMBER, /* after a number's first byte, until a byte that is no part of it */
} Place;

Place matcher_place(const Matcher *matcher);
/* How many containers are open. */
size_t matcher_depth(const Matcher *matcher);
/* Whether the schema could truncate a value that is copied from the document: true within a number
 * or a string with a pattern. False for an enum value, and for a date, which can only lose its time
 * of day. */
bool matcher_may_cut(const Matcher *matcher);

/* What the schema says of a value. An array's items take the array's key, and its title and
 * description if they have none. Texts are "" if absent, and live until the matcher changes. */
typedef struct {
    const char *key, *title, *description;
    const char *format; /* of a string */
    unsigned types;     /* TYPE_ bits */
    bool is_enum;       /* only listed values are allowed, and some are strings or numbers */
    bool has_pattern;   /* a string must fit a pattern or format */
    bool is_item;       /* of an array */
    size_t depth;       /* containers around it */
    uint64_t path;      /* a hash of the keys that lead to it, the same for all items of an array */
} Slot;

/* Describes the value that the next byte other than whitespace may begin; false if it cannot. */
bool matcher_slot(const Matcher *matcher, Slot *slot);

#endif
