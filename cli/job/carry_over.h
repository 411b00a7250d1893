/* The last earlier record of each id, so that --resume can keep those whose documents are gone. */
#ifndef CLI_JOB_CARRY_OVER_H
#define CLI_JOB_CARRY_OVER_H

#include <stdio.h>

#include "cli/common/index.h"
#include "cli/input/text/stream.h"
#include "cli/job/canonical_id.h"

/* Starts as {.rules = ...}. Ids are JSON text, and match as canonical_id has it. */
typedef struct {
    IdRules rules;
    FILE *records; /* a temporary file of CanonicalId, record and line end; NULL until the first */
    off_t length, next;
    off_t output_end; /* of the entries that carry_over_add_file added */
    Index by_id;      /* to 1 more than the start of the entry */
    Index row_values; /* a set: the file and value of each `file:line` record of this run */
    char *line;
    size_t line_capacity;
} CarryOver;

/* These leave the cause of a failure in errno. Add all records before any other call. */

/* Adds the records of a JSONL or JSON output. Call it first. */
bool carry_over_add_file(CarryOver *carry, const char *path);
/* Replaces an earlier record with that id. Ignores a failed document's record. */
bool carry_over_add(CarryOver *carry, const char *record, size_t length);
/* Appends the record with that id, if there is one. */
bool carry_over_find(CarryOver *carry, const Buffer *id, Buffer *record);
/* Whether the record with that id came from the output, and carry_over_add did not replace it. */
bool carry_over_is_from_file(const CarryOver *carry, const Buffer *id);
/* Takes a record of this run, and leaves its id out of carry_over_next. If the id is `file:line`,
 * the same value under another line of that file is left out too: that row has only moved. */
bool carry_over_drop(CarryOver *carry, const Buffer *id, const Buffer *record);
/* Appends the next record that was not dropped, in the order of adding. */
Fetch carry_over_next(CarryOver *carry, Buffer *record);
void carry_over_close(CarryOver *carry);

/* The text of a record that has data, in two parts. */
typedef struct {
    const char *id, *rest; /* `rest` starts at the comma after the id */
    size_t id_length, rest_length;
} RecordParts;

/* False for a failed document's record. */
bool record_split(const char *record, size_t length, RecordParts *parts);

#endif
