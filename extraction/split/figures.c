/* Looks at the runs of digits in a word, and at the marks between them. */
#include "extraction/split/figures.h"

#include <string.h>

#include "base/ascii.h"

enum { MAX_RUNS = 6 };

/* A word's first digits, and the runs that single marks join to them. */
typedef struct {
    size_t count, digits[MAX_RUNS];
    char marks[MAX_RUNS]; /* before each run but the first */
    bool has_more_digits;
} Shape;

static Shape shape_of(const Grid *grid, TextSpan word) {
    const char *at = grid->text + word.start, *end = grid->text + word.end;
    Shape shape = {0};
    while (at < end && !is_digit(*at))
        at++;
    while (at < end && shape.count < MAX_RUNS) {
        for (; at < end && is_digit(*at); at++)
            shape.digits[shape.count]++;
        if (++shape.count == MAX_RUNS || end - at < 2 || !strchr(".,'/-", *at) || !is_digit(at[1]))
            break;
        shape.marks[shape.count] = *at++;
    }
    for (; at < end; at++)
        shape.has_more_digits |= is_digit(*at);
    return shape;
}

bool figure_is_amount(const Grid *grid, TextSpan word) {
    Shape shape = shape_of(grid, word);
    if (shape.count < 2 || shape.has_more_digits)
        return false;
    for (size_t i = 1; i < shape.count; i++)
        if (strchr("/-", shape.marks[i]) ||
            (shape.digits[i] != 3 && (shape.digits[i] != 2 || i + 1 < shape.count)))
            return false;
    return shape.digits[0] <= 3 || shape.digits[1] == 2;
}

bool figure_is_date(const Grid *grid, TextSpan word) {
    Shape shape = shape_of(grid, word);
    const size_t *digits = shape.digits;
    return shape.count == 3 && shape.marks[1] == shape.marks[2] && digits[1] <= 2 &&
           ((digits[0] == 4 && digits[2] == 2) ||
            (digits[0] <= 2 && (digits[2] == 2 || digits[2] == 4)));
}

static bool is_year(const Grid *grid, TextSpan word) {
    const char *text = grid->text + word.start;
    return word.end - word.start <= 5 && grid_count_digits(grid, word) == 4 &&
           (strncmp(text, "19", 2) == 0 || strncmp(text, "20", 2) == 0);
}

uint64_t figure_find_date(const Grid *grid, TextSpan span) {
    TextSpan before[2] = {{0, 0}, {0, 0}};
    for (size_t at = span.start; at < span.end;) {
        TextSpan word = grid_next_word(grid, span, &at);
        if (figure_is_date(grid, word))
            return figure_hash(grid, word);
        if (is_year(grid, word) && before[0].end > 0) {
            TextSpan day = {before[0].start, before[1].end};
            size_t digits = grid_count_digits(grid, day);
            if (digits >= 1 && digits <= 2 && grid_count_letters(grid, day) >= 3)
                return figure_hash(grid, (TextSpan){day.start, word.end});
        }
        before[0] = before[1];
        before[1] = word;
    }
    return 0;
}

TextSpan figure_find_amount(const Grid *grid, TextSpan span) {
    TextSpan amount = {0, 0};
    for (size_t at = span.start; at < span.end;) {
        TextSpan word = grid_next_word(grid, span, &at);
        if (figure_is_amount(grid, word))
            amount = word;
    }
    return amount;
}

uint64_t figure_hash(const Grid *grid, TextSpan span) {
    static const char letters[] = "oilsb", digits[] = "01158";
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (size_t at = span.start; at < span.end; at++) {
        unsigned char byte = (unsigned char)grid->text[at];
        byte |= byte >= 'A' && byte <= 'Z' ? ' ' : 0;
        bool is_letter = byte >= 'a' && byte <= 'z';
        const char *alike = is_letter ? strchr(letters, byte) : NULL;
        if (is_letter || is_digit((char)byte) || byte >= 0x80)
            hash = (hash ^ (alike ? (unsigned char)digits[alike - letters] : byte)) * 0x100000001B3;
    }
    return hash | 1;
}
