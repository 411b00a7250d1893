/* A sorted list of the places where a document's words start. */
#include "extraction/candidates/passages.h"

#include <stdlib.h>
#include <string.h>

#include "base/search.h"

char passage_letter(char byte) {
    if (byte >= 'A' && byte <= 'Z')
        return (char)(byte - 'A' + 'a');
    bool kept = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte & 0x80;
    return (char)(kept ? byte : 0);
}

static Gap classify_gap(const char *gap, size_t length) {
    char mark = 0;
    bool wide = false;
    for (size_t i = 0; i < length && !wide; i++) {
        wide = (gap[i] >= '\t' && gap[i] <= '\r') || gap[i] == '|' ||
               (gap[i] == ' ' && i + 1 < length && gap[i + 1] == ' ');
        mark = (char)(wide || gap[i] == ' ' ? mark : gap[i]);
    }
    if (wide)
        return mark == ',' || mark == '&' ? GAP_RUNS_ON : GAP_FIELD;
    return memchr(gap, ':', length) && memchr(gap, ' ', length) ? GAP_FIELD : GAP_WORD;
}

/* Scripts without spaces have no visible words, so any character of theirs may start one. */
static bool changes_word(const char *text, size_t at) {
    enum { THAI_AND_LATER = 0xE0 };
    bool after_wide = at >= 3 && (unsigned char)text[at - 3] >= THAI_AND_LATER;
    return (text[at] & 0xC0) != 0x80 && ((unsigned char)text[at] >= THAI_AND_LATER || after_wide);
}

static int by_what_follows(const void *left, const void *right, void *letters) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = strncmp((const char *)letters + a, (const char *)letters + b, MAX_PASSAGE);
    return order ? order : (a > b) - (a < b);
}

bool passages_index(const char *text, size_t length, Arena *arena, Passages *passages) {
    char *letters = arena_alloc(arena, length + 1, 1);
    uint8_t *gaps = arena_alloc(arena, length + 1, 1);
    uint32_t *offsets = arena_alloc(arena, length, sizeof *offsets);
    uint32_t *starts = arena_alloc(arena, length, sizeof *starts);
    if (!letters || !gaps || !offsets || !starts)
        return false;
    size_t count = 0;
    size_t start_count = 0;
    for (size_t at = 0, gap = 0; at < length; at++) {
        if (!passage_letter(text[at]))
            continue;
        gaps[count] = count == 0               ? GAP_FIELD
                      : gap < at               ? classify_gap(text + gap, at - gap)
                      : changes_word(text, at) ? GAP_WORD
                                               : GAP_NONE;
        if (gaps[count] != GAP_NONE)
            starts[start_count++] = (uint32_t)count;
        offsets[count] = (uint32_t)at;
        letters[count++] = passage_letter(text[at]);
        gap = at + 1;
    }
    gaps[count] = GAP_FIELD;
    qsort_r(starts, start_count, sizeof *starts, by_what_follows, letters);
    *passages = (Passages){letters, offsets, gaps, count, starts, start_count};
    return true;
}

/* How many of the starts, cut to `count` letters, compare below `limit` with these. */
static size_t count_below(const Passages *passages, const char *letters, size_t count, int limit) {
    return PARTITION_POINT(i, passages->start_count,
                           strncmp(passages->letters + passages->starts[i], letters, count) <
                               limit);
}

StartRange passages_starting(const Passages *passages, const char *letters, size_t count) {
    return (StartRange){count_below(passages, letters, count, 0),
                        count_below(passages, letters, count, 1)};
}

Passage passages_find(const Passages *passages, const char *letters, size_t count, bool whole) {
    enum { MAX_COMPARED = 256 }; /* keeps the time for one token apart from the document's length */
    size_t low = count_below(passages, letters, count, 0);
    unsigned weight = whole ? 2 : 0;
    Passage best = {GAP_NONE, GAP_NONE, {0, 0}, NULL};
    for (size_t i = low; i < passages->start_count && i < low + MAX_COMPARED; i++) {
        size_t start = passages->starts[i];
        if (strncmp(passages->letters + start, letters, count) != 0)
            break;
        Gap before = passages->gaps[start];
        Gap after = passages->gaps[start + count];
        if (before + weight * after < best.before + weight * best.after)
            best = (Passage){
                before,
                after,
                {passages->offsets[start], passages->offsets[start + count - 1] + (size_t)1},
                passages->gaps + start};
    }
    return best;
}
