/* Judges lines by their lexemes. */
#include "extraction/windows/cuts.h"

#include <string.h>
#include <unicode/utf8.h>

#include "extraction/rows/line_kind.h"

size_t find_cut(const char *text, TextSpan range) {
    enum { CHARACTER = 1, WORD, LINE, PARAGRAPH, PAGE };
    size_t cut = range.end;
    int best = 0;
    for (size_t at = range.end; at > range.start && best < PAGE; at--) {
        char before = text[at - 1];
        size_t next = at + (text[at] == '\r');
        int rank = before == '\f'   ? PAGE
                   : before == '\n' ? (text[next] == '\n' ? PARAGRAPH : LINE)
                   : before == ' '  ? WORD
                                    : !U8_IS_TRAIL(text[at]);
        if (rank > best)
            best = rank, cut = at;
    }
    return cut;
}

enum { SHAPE_COUNT = 4 * (LEXEME_LABEL + 1) * (LEXEME_CODE + 1), NO_SHAPE = SHAPE_COUNT };

/* How a line starts, how many numbers it has and what the last one is. Prose has no shape. */
static size_t shape_of(const char *text, TextSpan span) {
    enum { WORDS_PER_VALUE = 6 };
    LineLexemes line;
    line_cut(text, span, &line);
    size_t values = 0, words = 0, separators = 0, first = 0, last = 0;
    for (const Lexeme *lexeme = line.items; lexeme < line.items + line.count; lexeme++) {
        separators += lexeme->kind == LEXEME_GAP || lexeme->kind == LEXEME_DELIMITER;
        if (lexeme_is_punctuation(lexeme))
            continue;
        first = values + words == 0 ? lexeme->kind : first;
        last = lexeme_has_digits(lexeme) ? lexeme->kind : last;
        ++*(lexeme_has_digits(lexeme) ? &values : &words);
    }
    bool has_columns = separators >= 3 || words <= WORDS_PER_VALUE * values;
    if (values == 0 || !has_columns || (values == 1 && last == LEXEME_INTEGER && separators == 0))
        return NO_SHAPE;
    return ((values < 3 ? values : 3) * (LEXEME_LABEL + 1) + first) * (LEXEME_CODE + 1) + last;
}

bool is_table_line(const char *text, TextSpan line) {
    return shape_of(text, line) != NO_SHAPE;
}

bool find_long_table(const char *text, size_t length, TextSpan *start) {
    enum { MANY_LINES = 24, FEW_LINES = 6, MANY_BYTES = 4000 };
    enum { SAMPLE_LINES = 8, MIN_SAMPLE_LINES = 4, SAMPLE_BYTES = 2400, MAX_LINES_APART = 40 };
    struct {
        size_t lines, bytes;
        size_t sampled, last_line; /* of the first run that is long enough to learn from */
        TextSpan sample;
        bool is_whole;
    } shapes[SHAPE_COUNT] = {0}, *best = shapes;
    for (size_t at = 0, number = 0; at < length; number++) {
        TextSpan line = line_next(text, length, &at);
        size_t index = shape_of(text, line);
        if (index == NO_SHAPE)
            continue;
        __typeof__(best) shape = &shapes[index];
        shape->lines++;
        shape->bytes += count_printed(text, line);
        best = shape->bytes > best->bytes ? shape : best;
        if (shape->is_whole)
            continue;
        if (shape->sampled == 0 || number - shape->last_line > MAX_LINES_APART)
            shape->sampled = 0, shape->sample.start = line.start;
        shape->last_line = number;
        shape->sample.end = line.end;
        shape->is_whole = ++shape->sampled >= SAMPLE_LINES ||
                          (shape->sampled >= MIN_SAMPLE_LINES &&
                           count_printed(text, shape->sample) >= SAMPLE_BYTES);
    }
    *start = best->sample;
    return best->is_whole &&
           (best->lines >= MANY_LINES || (best->lines >= FEW_LINES && best->bytes >= MANY_BYTES));
}

TextSpan find_title(const char *text, size_t end) {
    enum { MAX_PRINTED = 280, MAX_BYTES = 4 * MAX_PRINTED };
    TextSpan title = {0};
    end = end < MAX_BYTES ? end : MAX_BYTES;
    for (size_t at = 0, printed = 0; at < end;) {
        TextSpan line = line_next(text, end + 1, &at);
        printed += count_printed(text, line);
        if (printed > MAX_PRINTED || line.end > end)
            break;
        title.end = line.end;
    }
    return title;
}

static bool has_digits(const char *text, TextSpan span) {
    LineLexemes line;
    line_cut(text, span, &line);
    return line_has(&line, LEXEME_DECIMAL) || line_has(&line, LEXEME_DATE);
}

TextSpan find_date_above(const char *text, TextSpan row, size_t floor) {
    enum { MAX_LINES = 100 };
    LineLexemes line;
    line_cut(text, row, &line);
    if (line_has(&line, LEXEME_DATE) || line_date_end(text, &line) > 0)
        return (TextSpan){0};
    for (size_t count = 0, at = row.start; count < MAX_LINES && at > floor; count++) {
        at = line_above(text, at, 1);
        line_cut(text, line_around(text, row.start, at), &line);
        if (at >= floor && line_date_end(text, &line) > 0)
            return (TextSpan){at, line_date_end(text, &line)};
    }
    return (TextSpan){0};
}

TextSpan find_header(const char *text, size_t row) {
    enum { MAX_LINES = 5, MAX_SKIPPED_LINES = 2, MAX_BYTES = 1200 };
    TextSpan header = {row, row};
    for (size_t count = 0, at = row; count < MAX_LINES && at > 0; count++) {
        at = line_above(text, at, 1);
        TextSpan line = line_around(text, row, at);
        bool is_empty = header.start == header.end;
        if (row - at > MAX_BYTES ||
            (has_digits(text, line) && (!is_empty || count >= MAX_SKIPPED_LINES)))
            break;
        /* An opening balance may stand between the header and the first row. */
        if (!has_digits(text, line))
            header = (TextSpan){line.start, is_empty ? line.end : header.end};
    }
    return header;
}

size_t find_table_start(const char *text, size_t length, size_t start) {
    enum { MAX_LINES = 200 };
    size_t first = start;
    bool starts_line = start > 0 && strchr("\n\r\f", text[start - 1]);
    if (!starts_line || !is_table_line(text, line_around(text, length, start)))
        return start;
    for (size_t count = 0, at = start, others = 0; count < MAX_LINES && at > 0 && others < 2;
         count++) {
        at = line_above(text, at, 1);
        others = is_table_line(text, line_around(text, length, at)) ? 0 : others + 1;
        first = others == 0 ? at : first;
    }
    return first;
}
