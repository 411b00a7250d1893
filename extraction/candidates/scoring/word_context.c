/* One pass over the lines, and one over the words in the order of their hashes. */
#include "extraction/candidates/scoring/word_context.h"

#include <stdlib.h>

enum { MAX_HEADING_WORDS = 4, MAX_SECTION_LINES = 8, MAX_LABEL_WORDS = 3 };

static WordRange line_from(const TextWord *words, uint32_t first) {
    WordRange line = {first, first + 1};
    while (words[line.end].gap.size < BREAK_LINE)
        line.end++;
    return line;
}

static bool is_heading(const TextWord *words, const WordCell *cells, WordRange line) {
    const WordCell *cell = &cells[words[line.first].cell];
    for (uint32_t i = line.first + 1; i < line.end; i++)
        if (words[i].gap.mark == ':')
            return false;
    return cell->end == line.end && line.end - line.first <= MAX_HEADING_WORDS &&
           !(cell->classes & CLASS_DIGIT);
}

static bool is_wrapped(const TextWord *words, WordRange line) {
    enum { MIN_BYTES = 48, MIN_SMALL_WORDS = 2 };
    const TextWord *first = &words[line.first], *next = &words[line.end];
    size_t small = 0;
    for (const TextWord *word = first; word < next; word++)
        small += word->shape == SHAPE_LOWER && word->gap.size >= BREAK_SPACE;
    return next->gap.size == BREAK_LINE && next->gap.mark != '.' && next->gap.mark != ':' &&
           !(next->classes & CLASS_COLON) && small >= MIN_SMALL_WORDS &&
           next[-1].end - first->start >= MIN_BYTES && first->cell == next[-1].cell;
}

/* The classes of the words before a colon near the line's start. */
static ClassSet opening_label(const TextWord *words, WordRange line) {
    ClassSet classes = 0;
    for (uint32_t i = line.first; i < line.end && i < line.first + MAX_LABEL_WORDS; i++) {
        classes |= words[i].classes;
        if (words[i].classes & CLASS_COLON)
            return classes & LABEL_CLASSES;
    }
    return 0;
}

typedef struct {
    uint64_t hash;
    ClassSet label;
    uint32_t word;
} Occurrence;

static int by_hash(const void *left, const void *right) {
    const Occurrence *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static void count_repeats(Occurrence *all, size_t count, TextWord *words) {
    qsort(all, count, sizeof *all, by_hash);
    for (size_t first = 0, end = 0; first < count; first = end) {
        ClassSet once = 0, twice = 0;
        for (; end < count && all[end].hash == all[first].hash; end++) {
            twice |= once & all[end].label;
            once |= all[end].label;
        }
        for (size_t i = first; i < end; i++) {
            TextWord *word = &words[all[i].word];
            word->repeats = end - first > MAX_REPEATS ? MAX_REPEATS : (uint8_t)(end - first - 1);
            word->elsewhere = twice | (once & ~all[i].label);
        }
    }
}

bool word_context_find(TextWord *words, size_t count, WordCell *cells) {
    Occurrence *all = malloc((count + 1) * sizeof *all);
    if (!all)
        return false;
    ClassSet section = 0;
    size_t section_lines = 0;
    for (WordRange line = {0, 0}; line.end < count;) {
        line = line_from(words, line.end);
        ClassSet label = opening_label(words, line);
        section = ++section_lines > MAX_SECTION_LINES ? 0 : section;
        for (uint32_t i = line.first; i < line.end; i++) {
            all[i] = (Occurrence){words[i].hash, label, i};
            cells[words[i].cell].section = section;
        }
        words[line.end].gap.is_wrap = is_wrapped(words, line);
        if (is_heading(words, cells, line)) {
            section = cells[words[line.first].cell].classes & LABEL_CLASSES;
            section_lines = 0;
        }
    }
    count_repeats(all, count, words);
    free(all);
    return true;
}
