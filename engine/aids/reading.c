/* Copies a document's text, and runs the finders over it. */
#include "engine/aids/reading.h"

#include "engine/text/hyphens.h"

static bool copy_text(Reading *reading, const char *text, size_t length) {
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += is_soft_hyphen(text, length, at);
    char *copy = arena_alloc(&reading->arena, length + 1, 1);
    TextShift *shifts = arena_alloc(&reading->arena, count + 1, sizeof *shifts);
    if (!copy || !shifts)
        return false;
    size_t used = 0, left_out = 0;
    count = 0;
    for (size_t at = 0; at < length;) {
        if (!is_soft_hyphen(text, length, at)) {
            copy[used++] = text[at++];
            continue;
        }
        if (soft_hyphen_is_printed(text, length, at))
            copy[used++] = '-';
        else
            left_out++;
        at += SOFT_HYPHEN_BYTES;
        shifts[count++] = (TextShift){used, at - used, left_out};
    }
    reading->text = copy;
    reading->length = used;
    reading->shifts = shifts;
    reading->shift_count = count;
    return true;
}

bool reading_make(Reading *reading, const ValueReader *reader, bool trust_locale, const char *text,
                  size_t length, Error *error) {
    Arena *arena = &reading->arena;
    bool made =
        copy_text(reading, text, length) &&
        values_find(reader, reading->text, reading->length, arena, &reading->values, error) &&
        candidates_list(reading->text, reading->length, &reading->values, trust_locale, arena,
                        &reading->candidates) &&
        passages_index(reading->text, reading->length, arena, &reading->passages);
    return made || fail_memory(error);
}

TextShift reading_shift(const Reading *reading, size_t offset) {
    size_t low = 0;
    for (size_t high = reading->shift_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (reading->shifts[middle].at <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? reading->shifts[low - 1] : (TextShift){0};
}
