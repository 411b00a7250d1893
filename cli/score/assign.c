/* The Hungarian method: rows join one at a time, each by a shortest augmenting path. */
#include "cli/score/assign.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

#include "cli/status.h"

#define NO_ROW SIZE_MAX

typedef struct {
    long price, distance;
    size_t row, previous;
    bool reached;
} Column;

/* `columns` has one more place, at [size], where the path starts. Gives the free column at which
 * it ends. */
static size_t find_path(const int *gains, size_t size, Column *columns, long *row_prices) {
    size_t at = size;
    while (columns[at].row != NO_ROW) {
        columns[at].reached = true;
        size_t row = columns[at].row, nearest = 0;
        long step = LONG_MAX;
        for (size_t j = 0; j < size; j++) {
            Column *column = &columns[j];
            if (column->reached)
                continue;
            long distance = -(long)gains[row * size + j] - row_prices[row] - column->price;
            if (distance < column->distance) {
                column->distance = distance;
                column->previous = at;
            }
            /* On a tie, a free column is preferred: it ends the search and keeps items in order. */
            bool is_first_free = column->row == NO_ROW && columns[nearest].row != NO_ROW;
            if (column->distance < step || (column->distance == step && is_first_free)) {
                step = column->distance;
                nearest = j;
            }
        }
        for (size_t j = 0; j <= size; j++) {
            if (columns[j].reached) {
                row_prices[columns[j].row] += step;
                columns[j].price -= step;
            } else {
                columns[j].distance -= step;
            }
        }
        at = nearest;
    }
    return at;
}

void assign_best(const int *gains, size_t size, size_t *row_of) {
    Column *columns = must(calloc(size + 1, sizeof *columns));
    long *row_prices = must(calloc(size + 1, sizeof *row_prices));
    for (size_t j = 0; j < size; j++)
        columns[j].row = NO_ROW;
    for (size_t row = 0; row < size; row++) {
        for (size_t j = 0; j <= size; j++) {
            columns[j].distance = LONG_MAX;
            columns[j].reached = false;
        }
        columns[size].row = row;
        for (size_t at = find_path(gains, size, columns, row_prices); at != size;
             at = columns[at].previous)
            columns[at].row = columns[columns[at].previous].row;
    }
    for (size_t j = 0; j < size; j++)
        row_of[j] = columns[j].row;
    free(columns);
    free(row_prices);
}
