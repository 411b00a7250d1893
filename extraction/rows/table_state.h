/* What is known of one list of objects while the model writes it: its rows, and its items. */
#ifndef EXTRACTION_ROWS_TABLE_STATE_H
#define EXTRACTION_ROWS_TABLE_STATE_H

#include "base/search.h"
#include "extraction/rows/columns/columns.h"
#include "extraction/rows/items/vocabulary.h"

/* What has been learned of a table. Starts as {0}. Holds no pointers, so a copy can serve another
 * part of the document. */
typedef struct {
    RowPattern pattern;
    Columns columns;
    size_t rows_written, rows_skipped;
    size_t longest_item; /* bytes of JSON */
    size_t usual_cells;  /* the fewest that an item on a row had there */
    bool is_known;       /* its rows were found before the first item */
    bool shares_rows;    /* one row has given several items */
} TableModel;

typedef enum {
    ITEM_SOUND,
    ITEM_REPEATED, /* an earlier item has its place */
    ITEM_SUMMARY,  /* it stands on a total, or on a payment after one */
    ITEM_DOUBTED,  /* it was written before its columns were known, and goes against them */
    ITEM_CARRIED,  /* it stands in the text that was carried along for context */
} ItemFault;

typedef struct {
    size_t place; /* the start of its key line, or NO_PLACE */
    TextSpan row; /* the lines of its cells, if it is on no row */
    bool is_on_row, was_led;
    ItemFault fault;
    size_t cell_count;     /* that were found */
    const ItemCell *cells; /* [count_columns(value)] */
    const Json *value;     /* with its numbers whole, where the model ended one at a comma */
} ItemPlace;

/* The caller fills in the first part. */
typedef struct {
    const GrammarList *list;
    const Analysis *analysis;
    Arena *arena;
    TableModel *model;
    size_t body;        /* the start of the text that is not carried */
    bool is_whole;      /* the text is the document */
    bool has_only_rows; /* the body was made of the model's rows */
    bool has_no_rows;   /* they have been taken out of it */
    bool is_selective;  /* the schema or the instructions ask for only some rows */
    bool keeps_totals;
    bool may_trim; /* something outside its fields may ask for parts of cells */

    Buffer headers;         /* size_t: the starts of their lines */
    Buffer rows;            /* Row */
    Buffer items;           /* ItemPlace */
    size_t next;            /* the row that the next item is expected on, or their count */
    size_t first_open;      /* that row, or the first of the optional ones before it */
    size_t anchor;          /* the key line of the first row that was learned from */
    size_t repeats;         /* the latest items that had no place of their own */
    bool adds_up;           /* the rows are line items whose amounts make a printed sum */
    Charge closing;         /* of the lines after the last line item */
    ExpectedCell *expected; /* [MAX_COLUMNS] for that row */
} Table;

static inline ItemPlace *items_of(const Table *table) {
    return (ItemPlace *)(void *)table->items.data;
}

static inline size_t count_items(const Table *table) {
    return table->items.length / sizeof(ItemPlace);
}

/* The first row that ends after the offset, or their count. */
static inline size_t row_from(const Table *table, size_t offset) {
    return PARTITION_POINT(i, count_rows(&table->rows),
                           rows_of(&table->rows)[i].span.end <= offset);
}

/* The last sound item that has a place, or NULL. */
static inline const ItemPlace *last_placed(const Table *table) {
    for (size_t i = count_items(table); i-- > 0;)
        if (items_of(table)[i].place != NO_PLACE && items_of(table)[i].fault == ITEM_SOUND)
            return &items_of(table)[i];
    return NULL;
}

static inline bool has_line_items(const Table *table) {
    return table->model->columns.source != ROWS_BY_PATTERN && table->rows.length > 0;
}

#endif
