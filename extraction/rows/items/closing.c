/* Judges each line by its words. */
#include "extraction/rows/items/closing.h"

#include <string.h>

enum { MAX_LINES = 60 };

static bool ends_in_amount(const LineLexemes *line) {
    enum { MAX_AFTER = 3, MAX_SHORT_LINE = 6 };
    bool has_word = line_has(line, LEXEME_WORD) || line_has(line, LEXEME_LABEL);
    for (size_t i = line->count; has_word && i-- > 0 && line->count - i <= MAX_AFTER;)
        if (lexeme_has_digits(&line->items[i]))
            return line->items[i].kind == LEXEME_DECIMAL ||
                   (line->items[i].kind == LEXEME_INTEGER && line->count <= MAX_SHORT_LINE);
    return false;
}

Charge closing_charge(const char *text, size_t length, size_t start, bool adds_up) {

    Charge seen = CHARGE_SUMMARY, before_total = CHARGE_SUMMARY;
    bool has_total = false, is_first = true;
    for (size_t at = start, lines = 0; at < length && lines < MAX_LINES; lines++) {
        TextSpan span = line_next(text, length, &at);
        LineLexemes line;
        line_cut(text, span, &line);
        LineKind kind = line_kind(text, &line);
        if (kind == LINE_PAGE_NUMBER || !ends_in_amount(&line))
            continue;
        Charge charge = line_charge(text, span);
        if (kind == LINE_TOTAL)
            before_total = seen, has_total = true;
        else if (charge < seen && !(is_first && adds_up && charge == CHARGE_GOODS))
            seen = charge;
        is_first = false;
    }
    return has_total ? before_total : seen;
}

/* They end at the first total, since later ones explain it. An adjustment of nothing is none. */
void closing_add_rows(const GrammarList *list, const char *text, size_t length, Buffer *rows) {
    size_t at = rows_of(rows)[count_rows(rows) - 1].span.end, kept = rows->length;
    line_next(text, length, &at);
    for (size_t lines = 0; at < length && lines < MAX_LINES; lines++) {
        TextSpan span = line_next(text, length, &at);
        LineLexemes line;
        line_cut(text, span, &line);
        if (line_kind(text, &line) == LINE_TOTAL)
            return;
        if (ends_in_amount(&line) && line_charge(text, span) == CHARGE_ADJUSTMENT &&
            span.start + strcspn(text + span.start, "123456789\n") < span.end &&
            wish_for_adjustment(list, text, span) == LIST_INCLUDES)
            buffer_add(rows, &(Row){span, span.start, .core_end = span.end}, sizeof(Row));
    }
    buffer_truncate(rows, kept);
}
