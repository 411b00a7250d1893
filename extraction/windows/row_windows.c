/* Rows go under the document's first lines, the table's header and their section's heading. */
#include "extraction/windows/row_windows.h"

#include <string.h>

#include "extraction/windows/cuts.h"
#include "extraction/windows/image_windows.h"
#include "extraction/windows/text_windows.h"

enum { WINDOW_ROW_COUNT = 16, WINDOW_ROW_BYTES = 2000, MAX_CARRIED = 3 };

/* The last lines before a row that belong to no row, as a section's heading does. */
static TextSpan heading_before(const Plan *plan, const Row *row, TextSpan otherwise) {
    size_t start = line_above(plan->text, row->span.start, 1);
    TextSpan line = line_around(plan->text, plan->length, start);
    LineLexemes lexemes;
    line_cut(plan->text, line, &lexemes);
    bool is_heading = start >= row[-1].core_end && !span_holds(row[-1].tail, start) &&
                      line_kind(plan->text, &lexemes) == LINE_OTHER;
    return is_heading ? find_header(plan->text, row->span.start) : otherwise;
}

bool add_row_windows(Plan *plan, Window like, const Row *rows, size_t count, const bool *wanted) {
    size_t most = like.attempt == 0   ? WINDOW_ROW_COUNT
                  : like.attempt == 1 ? WINDOW_ROW_COUNT / 4
                                      : 1;
    TextSpan body[3 * WINDOW_ROW_COUNT], carried[MAX_CARRIED] = {0}, heading = {0};
    bool is_block = like.model->pattern.lines_above + like.model->pattern.lines_below >= 2;
    bool finds_headings = like.carried == 0 && !is_block;
    size_t header_end = like.carried > 0 ? like.spans[like.carried - 1].end : 0;
    if (like.carried == 0) {
        carried[0] = find_title(plan->text, rows->span.start);
        carried[1] = find_header(plan->text, rows->span.start);
        header_end = carried[1].end;
        like.spans = carried;
        like.carried = MAX_CARRIED;
    }
    size_t spans = 0, taken = 0, bytes = 0;
    for (size_t i = 0; i <= count; i++) {
        size_t more = i < count ? count_printed(plan->text, rows[i].span) : 0;
        if (i > 0 && i < count && finds_headings)
            heading = heading_before(plan, &rows[i], heading);
        bool has_new_heading = heading.start != carried[2].start;
        if (taken > 0 &&
            (i == count || taken == most || bytes + more > WINDOW_ROW_BYTES || has_new_heading)) {
            if (!add_window(plan, like, body, spans))
                return false;
            spans = taken = bytes = 0;
        }
        carried[2] = heading;
        if (i == count || !wanted[i])
            continue;
        /* A statement may print a date only once for all the rows of its day. */
        if (!is_block) {
            body[spans] = find_date_above(plan->text, rows[i].span,
                                          spans > 0 ? body[spans - 1].end : header_end);
            spans += body[spans].end > 0;
        }
        body[spans] = rows[i].span;
        body[spans++].end += is_block && plan->text[rows[i].span.end] == '\n'; /* a blank line */
        if (rows[i].tail.end > 0)
            body[spans++] = rows[i].tail;
        taken++;
        bytes += more;
    }
    return true;
}

/* Whether the line was met lately, as a page's header or footer has been. */
static bool is_seen(const LineLexemes *line, uint64_t *seen, size_t count) {
    uint64_t hash = 1;
    for (size_t i = 0; i < line->count; i++)
        hash = (hash ^ line->items[i].hash) * 0x9E3779B97F4A7C15U;
    uint64_t *slot = &seen[(hash >> 32) % count];
    bool was_there = *slot == hash && line->count < MAX_LINE_LEXEMES;
    *slot = hash;
    return was_there;
}

bool add_remainder(Plan *plan, Window like, const Row *rows, size_t count) {
    enum { SEEN_LINES = 256 };
    uint64_t seen[SEEN_LINES] = {0};
    Buffer spans = {0};
    TextSpan span = {0};
    for (size_t i = 0; i <= count; i++) {
        size_t at = i > 0 ? rows[i - 1].core_end : 0,
               end = i < count ? rows[i].span.start : plan->length;
        while (at < end) {
            TextSpan line = line_next(plan->text, end, &at);
            LineLexemes lexemes;
            line_cut(plan->text, line, &lexemes);
            LineKind kind = line_kind(plan->text, &lexemes);
            bool is_furniture = kind == LINE_PAGE_NUMBER ||
                                (is_seen(&lexemes, seen, SEEN_LINES) &&
                                 (line_is_summary(kind) || !line_has(&lexemes, LEXEME_DECIMAL)));
            if ((i > 0 && (kind == LINE_BLANK || (i < count && is_furniture))) ||
                is_on_image(plan, line.start))
                continue;
            if (line.start > span.end + strlen("\r\n")) {
                buffer_add(&spans, &span, sizeof span);
                span.start = line.start;
            }
            span.end = line.end;
        }
    }
    bool ok = buffer_add(&spans, &span, sizeof span) &&
              add_text_windows(plan, like, (const void *)spans.data, spans.length / sizeof span);
    buffer_free(&spans);
    return ok;
}
