/* Finds the places at which a scalar of an item stands, and the row that they make. */
#ifndef EXTRACTION_ROWS_OCCURRENCES_H
#define EXTRACTION_ROWS_OCCURRENCES_H

#include "base/json.h"
#include "extraction/candidates/analysis.h"
#include "extraction/rows/pattern.h"

enum { MAX_OCCURRENCES = 32, MAX_COLUMNS = 24 };

typedef struct {
    ItemCell cell;
    const Value *value; /* the date or number that it was read from; NULL if it was copied */
    size_t reading;     /* of that value */
    bool is_negated;
} Occurrence;

typedef struct {
    Occurrence items[MAX_OCCURRENCES];
    size_t count;
} Occurrences;

/* The first ones that start within the span. A string may be found by its start alone, if its
 * column or line ends there. */
void occurrences_find(const Analysis *analysis, const Json *scalar, TextSpan span,
                      Occurrences *found);

/* Whether the string starts with the span's letters, and the lines below it, up to `end`, have its
 * other words in their order. */
bool goes_on_below(const Analysis *analysis, const Json *string, TextSpan span, size_t end);

/* Whether the span is neither a date nor a single number or code. */
bool is_free_text(const Analysis *analysis, TextSpan span);

/* How many of its first MAX_COLUMNS members are strings or numbers. */
size_t count_given(const Json *item);
/* How many of the item's members stand within the span. */
size_t count_members_within(const Analysis *analysis, const Json *item, TextSpan span);

/* Places an item by its rarest member, the first at or after `from` if there is one, and the other
 * members near it. Fills `cells` for its first MAX_COLUMNS members, with empty spans for those
 * that it does not find, and returns how many it finds. */
size_t item_locate(const Analysis *analysis, const Json *item, size_t from, ItemCell *cells);

static inline size_t count_columns(const Json *item) {
    return item->count < MAX_COLUMNS ? item->count : MAX_COLUMNS;
}

#endif
