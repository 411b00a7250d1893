/* Tells an answer's tables where the model is, and puts a cost on cells that leave their row. */
#ifndef EXTRACTION_SAMPLER_ROW_TRACKER_H
#define EXTRACTION_SAMPLER_ROW_TRACKER_H

#include "extraction/rows/table.h"

/* The caller fills in the first part. */
typedef struct {
    Table *tables;
    size_t table_count;
    bool leads; /* otherwise it only watches */

    Table *table;             /* whose list is open, or NULL */
    size_t item_start;        /* in the answer's text; 0 between items */
    size_t cells_on_row;      /* of this item, that were as expected */
    bool has_left_row;        /* a cell of this item is not from the expected row */
    const ExpectedCell *cell; /* for the member that is being written, or NULL */
    size_t cell_start;
    Buffer pointer;
    bool failed; /* memory ran out */
} RowTracker;

/* Before the first byte of each value, and after each byte that may close a container. */
void tracker_start_value(RowTracker *tracker, Matcher *matcher, const Slot *slot, char first,
                         const Buffer *text);
void tracker_close_value(RowTracker *tracker, const Matcher *matcher, const Buffer *text);

/* For a member of the item that is being written or comes next; NULL if nothing is expected. */
const ExpectedCell *tracker_expect(const RowTracker *tracker, Matcher *matcher, const Slot *slot);

typedef enum { COURSE_ON, COURSE_ENDED, COURSE_OFF } Course;

/* Whether a value's JSON text so far, which may run past its end, is the expected one. If it is on
 * course, `rest` gets the bytes that the expected value has left. */
Course cell_course(const ExpectedCell *cell, const char *text, size_t length, const char **rest);
/* Of the value's first `length` bytes, where the first `known` of them were on course. Those may be
 * none, and then white space may come first. */
float cell_cost(const ExpectedCell *cell, const char *text, size_t known, size_t length);

static inline bool tracker_is_between_items(const RowTracker *tracker) {
    return tracker && tracker->leads && tracker->table && tracker->item_start == 0;
}

#endif
