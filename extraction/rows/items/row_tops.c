/* Figures stand on a row's first line, on its last, or in its middle. The lines between the header
 * and the first row's figures tell which. */
#include "extraction/rows/items/row_tops.h"

#include "extraction/rows/items/invoice_line.h"

enum { MAX_LINES_ABOVE = 12 };

/* Lines with a letter or a digit, and so no rules. */
static size_t count_lines(const char *text, size_t from, size_t to) {
    size_t count = 0;
    while (from < to) {
        LineLexemes line;
        line_cut(text, line_next(text, to, &from), &line);
        size_t at = 0;
        while (at < line.count && lexeme_is_punctuation(&line.items[at]))
            at++;
        count += at < line.count;
    }
    return count;
}

static size_t lines_below(const char *text, Row row) {
    return count_lines(text, row.key, row.span.end) - 1;
}

static bool has_text(const InvoiceHeader *header, const char *text, size_t length, Row row) {
    InvoiceLine line;
    invoice_line_read(header, text, line_around(text, length, row.key), &line);
    return line.text.span.end > 0;
}

/* Whether each row can have as many lines below its figures as above them. A heading over rows with
 * a note each can look so too, but leaves every second row without lines above. */
static bool are_centred(const InvoiceHeader *header, const char *text, size_t length,
                        const Row *rows, size_t count, size_t above) {
    bool all_have_text = true, all_are_tall = count > 1;
    for (size_t i = 0; i < count; i++) {
        size_t below = lines_below(text, rows[i]);
        if (below < above || above > MAX_LINES_ABOVE)
            return false;
        all_have_text &= has_text(header, text, length, rows[i]);
        all_are_tall &= above > 0;
        above = below - above;
    }
    return !all_have_text || (all_are_tall && above == 0);
}

static void take_lines(const char *text, Row *row, size_t count, Row *before) {
    row->span.start = line_above(text, row->key, count);
    if (before && before->span.end >= row->span.start)
        before->span.end = before->core_end =
            line_around(text, row->span.start, line_above(text, row->span.start, 1)).end;
}

/* Those that follow the last blank line, or else all. */
static size_t lines_of_paragraph(const char *text, size_t from, size_t to) {
    size_t count = 0, last = 0;
    for (line_next(text, to, &from); from < to;) {
        bool is_blank = count_printed(text, line_next(text, to, &from)) == 0;
        count = is_blank ? 0 : count + 1;
        last = count > 0 ? count : last;
    }
    return last;
}

void rows_take_lines_above(const InvoiceHeader *header, const char *text, size_t length, Row *rows,
                           size_t count) {
    size_t above = count_lines(text, header->span.end, rows->key);
    bool is_centred = are_centred(header, text, length, rows, count, above);
    bool starts_above = above > 0 && !has_text(header, text, length, *rows);
    for (size_t i = 0; i < count; i++) {
        size_t next = i + 1 < count ? lines_below(text, rows[i]) : 0;
        if (is_centred) {
            take_lines(text, &rows[i], above, i > 0 ? &rows[i - 1] : NULL);
            above = next - above;
        } else if ((starts_above || (i > 0 && lines_below(text, rows[i]) == 0)) &&
                   !has_text(header, text, length, rows[i])) {
            size_t lines =
                lines_of_paragraph(text, i > 0 ? rows[i - 1].key : header->span.end, rows[i].key);
            lines = i == 0 && above < lines ? above : lines;
            take_lines(text, &rows[i], lines <= MAX_LINES_ABOVE ? lines : 1,
                       i > 0 ? &rows[i - 1] : NULL);
        }
    }
}
