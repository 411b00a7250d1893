/* Reads and writes JSON over json-c. Numbers keep their digits, and nothing is changed or dropped
 * without an error. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum { MAX_JSON_DEPTH = 256 };

typedef enum {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
} JsonType;

/* Texts and keys have a NUL after them, and may hold NULs. */
typedef struct Json {
    JsonType type;
    bool truth;       /* of a boolean */
    const char *text; /* a string's UTF-8, unescaped; any other scalar as it was written */
    size_t length;
    const char *key; /* if this is a member of an object; else NULL */
    size_t key_length;
    const struct Json *items; /* [count], an array's items or an object's members, as written */
    size_t count;
    const struct Json **by_key; /* [count], an object's members in byte order of their keys */
} Json;

/* Reads one value, as RFC 8259 defines it, after an optional BOM. The result lives in the arena and
 * does not point into `text`. Equal keys in one object, broken UTF-8, lone surrogates and exponents
 * past 9 digits are errors. An error gives NULL and reads "line 3, column 7: ...". */
const Json *json_read(Arena *arena, const char *text, size_t length, Error *error);
/* The same, but more than `max_values` values are an error. Each takes up to 200 bytes while it is
 * read. */
const Json *json_read_within(Arena *arena, const char *text, size_t length, size_t max_values,
                             Error *error);

/* The member with that key; NULL if there is none, or if `object` is NULL or no object. */
const Json *json_get(const Json *object, const char *key);
const Json *json_find(const Json *object, const char *key, size_t key_length);
/* Whether `value`, which may be NULL, is that string. */
bool json_is_text(const Json *value, const char *text);

/* A total order, with a result like memcmp's. Equality is JSON Schema's: numbers compare by exact
 * value (1.0 equals 1), and the order of an object's keys does not matter. */
int json_compare(const Json *a, const Json *b);
/* Compares the texts of two JSON numbers by exact value. */
int json_compare_numbers(const char *a, size_t a_length, const char *b, size_t b_length);

/* The writers append, and return false if the buffer has failed. */

/* With its quotes. Only quotes, backslashes and control characters are escaped. */
bool json_write_string(Buffer *out, const char *text, size_t length);
/* The same for a text that need not be UTF-8, such as a path. Other bytes are spelled \xE9. */
bool json_write_bytes(Buffer *out, const char *text);
/* Without whitespace, keys in their order and numbers with their digits. */
bool json_write(Buffer *out, const Json *value);
/* The same with ", " and ": ". */
bool json_write_spaced(Buffer *out, const Json *value);
/* One step of a JSON pointer: a slash and the key, with "~" and "/" escaped. */
bool json_write_pointer_step(Buffer *out, const char *key, size_t length);
/* A valid JSON text without its whitespace. Numbers keep their digits. */
bool json_compact(Buffer *out, const char *json, size_t length);

#endif
