/* What the rows of one table look like, learned from the items that the model wrote for them. */
#ifndef EXTRACTION_ROWS_PATTERN_H
#define EXTRACTION_ROWS_PATTERN_H

#include "base/buffer.h"
#include "extraction/rows/line_kind.h"

/* Where a value of an item stands. */
typedef struct {
    TextSpan span;
    bool is_text;             /* free text, and not a number, a date or a code */
    bool is_signed_by_column; /* as a debit is, where the schema asks for that */
    bool is_wrapped;          /* the rest of its text stands on the row's next lines */
} ItemCell;

static inline bool cells_overlap(const ItemCell *cells, size_t count, TextSpan span) {
    for (size_t i = 0; i < count; i++)
        if (spans_overlap(cells[i].span, span))
            return true;
    return false;
}

enum { MAX_KEY_PARTS = 24, MAX_KEY_LINES = 3 };

/* The line of a row that has most of its cells, reduced to what other rows should share. */
typedef struct {
    Lexeme values[MAX_KEY_PARTS]; /* numbers, dates and codes that are cells */
    Lexeme marks[MAX_KEY_PARTS];  /* labels and marks that lead to cells */
    size_t value_count, mark_count, delimiters;
    bool starts_with_value, ends_with_value, has_text;
    size_t text_left; /* the column at which its first cell of free text starts */
} KeyLine;

/* Starts as {0}, which matches nothing. Holds no pointers. */
typedef struct {
    KeyLine lines[MAX_KEY_LINES];
    size_t line_count;
    size_t lines_above, lines_below; /* of a row, that have cells */
    bool is_bounded; /* the table ends with its run of rows, since the schema has others */
    bool has_lists;  /* within an item, so that a row may have any number of lines */
} RowPattern;

typedef struct {
    TextSpan span;     /* from the start of a line */
    size_t key;        /* the start of its key line */
    size_t core_end;   /* what follows this may be no part of it */
    TextSpan tail;     /* the end of its text, if that stands on the next page */
    bool starts_run;   /* a total or other text parts it from the row before */
    bool starts_group; /* that, or a header in the middle of a page */
    bool is_optional;  /* it may be a sum, so the model decides whether it is an item */
} Row;

#define NO_PLACE SIZE_MAX

/* Learns from the cells of an item, at least one. Returns the start of their key line. */
size_t pattern_learn(RowPattern *pattern, const char *text, size_t length, const ItemCell *cells,
                     size_t count);

/* Appends the Rows within `region`, in linear time. Where the pattern is too plain to tell one
 * table from another, only the run of rows around the key line `anchor` counts, unless that is
 * NO_PLACE. */
void rows_find(const RowPattern *pattern, const char *text, TextSpan region, size_t anchor,
               Buffer *rows);

static inline Row *rows_of(const Buffer *rows) {
    return (Row *)(void *)rows->data;
}

static inline size_t count_rows(const Buffer *rows) {
    return rows->length / sizeof(Row);
}

#endif
