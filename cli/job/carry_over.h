/* The last earlier record of each id, so that --resume can keep those whose documents are gone. */
#ifndef CLI_JOB_CARRY_OVER_H
#define CLI_JOB_CARRY_OVER_H

#include <stdio.h>

#include "cli/input/text/stream.h"
#include "cli/job/index.h"

/* Starts as {0}. Ids are JSON text. */
typedef struct {
    FILE *records; /* a temporary file, one a line; NULL until the first */
    off_t length, next;
    Index by_id; /* to 1 more than the start of the line */
    char *line;
    size_t line_capacity;
} CarryOver;

/* These leave the cause of a failure in errno. Add all records before any other call. */

/* Replaces an earlier record with that id. Passes over a failed document's record. */
bool carry_over_add(CarryOver *carry, const char *record, size_t length);
/* Adds the records of a JSONL or JSON output. */
bool carry_over_add_file(CarryOver *carry, const char *path);
/* Appends the record with that id, if there is one. */
bool carry_over_find(CarryOver *carry, const Buffer *id, Buffer *record);
/* Leaves the id out of carry_over_next. */
bool carry_over_drop(CarryOver *carry, const Buffer *id);
/* Appends the next record that was not dropped, in the order of adding. */
Fetch carry_over_next(CarryOver *carry, Buffer *record);
void carry_over_close(CarryOver *carry);

#endif
