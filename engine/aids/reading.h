/* What code finds in a document before the model sees it. */
#ifndef ENGINE_AIDS_READING_H
#define ENGINE_AIDS_READING_H

#include "engine/aids/candidates.h"
#include "engine/aids/passages.h"

/* How much longer the caller's text is than the reading's, up to the offset `at` of the latter. */
typedef struct {
    size_t at, bytes, code_points;
} TextShift;

typedef struct {
    Arena arena;
    const char *text; /* with its soft hyphens printed or left out, as the model sees them */
    size_t length;
    const TextShift *shifts; /* [shift_count], one for each soft hyphen */
    size_t shift_count;
    bool own_scale; /* the schema or the instructions speak of thousands, millions or a scale */
    Values values;
    Candidates candidates;
    Passages passages;
} Reading;

/* Copies the text. Fails only for lack of memory; free the arena either way. */
bool reading_make(Reading *reading, const ValueReader *reader, bool trust_locale, const char *text,
                  size_t length, Error *error);
TextShift reading_shift(const Reading *reading, size_t offset);

#endif
