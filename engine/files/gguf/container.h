/* The GGUF container: typed keys, then a table of tensors, then their data. */
#ifndef ENGINE_FILES_GGUF_CONTAINER_H
#define ENGINE_FILES_GGUF_CONTAINER_H

#include "engine/files/store.h"
#include "engine/text/vocabulary.h"

enum { MAX_SHOWN_BYTES = 64 };

/* The arguments of "%.*s" for a key's text. */
#define SHOWN(text)                                                                                \
    (int)((text).length < MAX_SHOWN_BYTES ? (text).length : MAX_SHOWN_BYTES), (text).bytes

/* A key's value, which is known to lie within its file. A single item has a count of 1. */
typedef struct {
    Spelling key;
    uint32_t type; /* of the items */
    bool is_array;
    uint64_t count;
    const uint8_t *data;
} GgufValue;

typedef struct {
    const GgufValue *values;
    size_t count;
} GgufKeys;

/* Adds the file's tensors to the store. The keys live in `scratch` and the mapped file. */
bool gguf_parse(Store *store, const MappedFile *file, Arena *scratch, GgufKeys *keys, Error *error);

/* NULL if there is no such key. */
const GgufValue *gguf_find(const GgufKeys *keys, const char *key);

/* Item `index`, below the count, of any numeric or boolean type; NaN for a string. */
double gguf_item(const GgufValue *value, size_t index);
/* `absent` if there is no such key, and NaN if it is not a single number. */
double gguf_number(const GgufKeys *keys, const char *key, double absent);
/* Empty unless the key is a single string. */
Spelling gguf_text(const GgufKeys *keys, const char *key);

bool gguf_holds_strings(const GgufValue *value);
/* Walks such a value: `*at` starts as its data, and moves past each string that is returned. */
Spelling gguf_next_string(const uint8_t **at);

#endif
