/* Parses "Page 1 of 2" and its like at the end of each cell. */
#include "extraction/split/numbering.h"

#include <stdlib.h>

#include "extraction/split/figures.h"
#include "extraction/split/vocabulary.h"

enum { MAX_DIGITS = 4, MAX_TAIL_BYTES = 48 };

static const char PAGE[] = " page| seite| blatt| pagina| página| pág| pag| blad| sida| side| sivu|"
                           " strona| strana| sheet";
static const char OF[] = " of| von| sur| de| di| van| av| af| z";

/* The length of the longest of the words that starts the text, or 0. */
static size_t match(const char *text, const char *words) {
    size_t longest = 0;
    while (*words) {
        size_t size = strcspn(++words, "|");
        if (size > longest && strncmp(text, words, size) == 0)
            longest = size;
        words += size + (words[size] == '|');
    }
    return longest;
}

/* Moves past the number and a space after it. 0 if there is none. */
static unsigned take_number(const char **at) {
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS)
        return 0;
    unsigned number = (unsigned)strtoul(*at, NULL, 10);
    *at += digits + ((*at)[digits] == ' ');
    return number;
}

/* "2", "2 3" or "2 of 3", and nothing after it. */
static Numbering parse_numbers(const char *at) {
    at += *at == ' ';
    Numbering found = {take_number(&at), 0};
    if (*at) {
        at += match(at, OF);
        at += *at == ' ';
        found.count = take_number(&at);
    }
    return *at || (found.count && found.page > found.count) ? (Numbering){0} : found;
}

/* "See page 2" is no page's own number, so a lone one must start its cell or be on an edge. */
static Numbering parse_labelled(const Words *words, bool is_edge) {
    for (const char *at = words->text; (at = strchr(at, ' ')); at++) {
        size_t length = match(at + 1, PAGE);
        Numbering found = length ? parse_numbers(at + 1 + length) : (Numbering){0};
        if (found.page && (found.count || is_edge || at == words->text) &&
            !words_have(words, " on | see | auf | siehe | voir | from | von seite"))
            return found;
    }
    return (Numbering){0};
}

static bool ends_in_digit(const Grid *grid, TextSpan span) {
    size_t start = span.end - span.start > 3 ? span.end - 3 : span.start;
    return grid_count_digits(grid, (TextSpan){start, span.end}) > 0;
}

Numbering numbering_find(const Grid *grid) {
    Numbering best = {0}, bare = {0};
    for (const Cell *cell = grid->cells; cell < grid->end && !best.count; cell++) {
        TextSpan span = cell->span;
        if (!ends_in_digit(grid, span))
            continue;
        bool is_edge = cell->line == grid->cells->line || cell->line == grid->end[-1].line;
        bool has_left = cell > grid->cells && cell[-1].line == cell->line;
        bool has_right = cell + 1 < grid->end && cell[1].line == cell->line;
        if (span.end - span.start > MAX_TAIL_BYTES)
            span.start = span.end - MAX_TAIL_BYTES;
        Words words = grid_words(grid, span);
        Numbering found = parse_labelled(&words, is_edge), alone = parse_numbers(words.text);
        if (alone.page && has_left) { /* "Page:" is a cell of its own */
            words = grid_words(grid, cell[-1].span);
            size_t length = match(words.text + 1, PAGE);
            found = length && strlen(words.text) == length + 2 ? alone : found;
        }
        if (found.page && (found.count || !best.page))
            best = found;
        if (alone.page && is_edge && !has_left && !has_right && !figure_is_amount(grid, span) &&
            (alone.count ? alone.count < 100 : alone.page < 1000))
            bare = alone;
    }
    return best.page ? best : bare;
}
