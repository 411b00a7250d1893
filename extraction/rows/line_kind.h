/* Tells the lines that sum up a table or a page from those that may be rows. */
#ifndef EXTRACTION_ROWS_LINE_KIND_H
#define EXTRACTION_ROWS_LINE_KIND_H

#include "extraction/rows/lexemes.h"

typedef enum {
    LINE_OTHER,
    LINE_BLANK,
    LINE_PAGE_NUMBER,
    LINE_SETTLEMENT, /* tax, tender or change, if it follows a total */
    LINE_CARRIED,    /* an amount carried over a page, or an opening or closing balance */
    LINE_SUBTOTAL,
    LINE_TOTAL,
} LineKind;

/* A line is one of these only if it has no other word: "Total assets" is LINE_OTHER. */
LineKind line_kind(const char *text, const LineLexemes *line);
/* Of the line that a label and an amount would make. */
LineKind label_kind(const char *label, size_t length);

/* Whether a LINE_OTHER may as well be a sum: "Total for March", or a dated "New Balance". */
bool line_may_sum(const char *text, const LineLexemes *line);
/* The end of the date that the line starts with, or 0. */
size_t line_date_end(const char *text, const LineLexemes *line);

static inline bool line_is_summary(LineKind kind) {
    return kind >= LINE_CARRIED;
}

/* Whether a schema's description or an instruction asks for anything but all of a table's rows in
 * their order. */
bool text_selects_rows(const char *text);
/* Whether it asks to rank, sort or group them, which takes all of them at once. */
bool text_compares_rows(const char *text);
/* Whether it asks for totals among them. */
bool text_wants_totals(const char *text);

/* Whether it speaks of money in its smallest unit. */
bool text_asks_for_cents(const char *text);

#endif
