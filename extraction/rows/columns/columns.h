/* Where in a row each field of an item stands: by its name in a header or a label, or else by
 * guesses from example rows. Each keeps a record of how often the model agreed. */
#ifndef EXTRACTION_ROWS_COLUMNS_COLUMNS_H
#define EXTRACTION_ROWS_COLUMNS_COLUMNS_H

#include "extraction/rows/columns/expected_cell.h"

enum { MAX_EXAMPLES = 6, MAX_SOURCES = 10 };

/* One place of an example row at which a field's value stood. */
typedef struct {
    size_t example, first, end; /* its lexemes */
    enum { SOURCE_COPY, SOURCE_NUMBER, SOURCE_DATE } kind;
    bool is_text;
    char sign;          /* before a copied code, as "#"; or 0 */
    size_t reading;     /* that was taken where two were likely; otherwise SIZE_MAX */
    bool is_unlikely;   /* the model took a reading that the document speaks against */
    bool is_exact;      /* as in NamedCell */
    bool negates[2];    /* a positive number, and a negative one */
    size_t label_words; /* of the field's name and description, shortly before it */
    size_t hits, misses;
} ColumnSource;

typedef struct {
    ColumnSource sources[MAX_SOURCES];
    size_t count;
    size_t named_hits, named_misses, labelled_hits;
    size_t named_parts;                 /* texts that were only some words of the named cell */
    size_t signs_changed, minuses_kept; /* by the model, of those that were expected */
} Column;

/* What finds the rows and names their cells. */
typedef enum { ROWS_BY_PATTERN, ROWS_OF_INVOICE, ROWS_OF_RECEIPT } RowSource;

/* Starts as {0}. Holds no pointers. Columns are in the order of the list's fields. */
typedef struct {
    RowLexemes examples[MAX_EXAMPLES];
    size_t example_count;
    RowSource source;
    Column columns[MAX_COLUMNS];
} Columns;

/* A row, with what its table knows of it. */
typedef struct {
    const GrammarList *list;
    const Analysis *analysis;
    Row row;
    size_t header;          /* the start of its header line, or NO_PLACE */
    bool may_trim, adds_up; /* as in Table */
} RowInTable;

/* Fills `cells` for the first MAX_COLUMNS fields. */
void columns_predict(const Columns *columns, const RowInTable *in, ExpectedCell *cells);

/* Scores the guesses against the item that was written for the row, and adds new ones. Fills
 * `cells` for its first MAX_COLUMNS members, with empty spans for those that the row lacks. Only
 * an item that was led to its named cells can speak against them. */
void columns_learn(Columns *columns, const RowInTable *in, const Json *item, bool was_led,
                   ItemCell *cells);

/* The index of the field with that key; MAX_COLUMNS if it is not among the first of that many. */
size_t column_of(const GrammarList *list, const char *key);

#endif
