/* Recognises the output of an earlier run by its content. */
#ifndef CLI_OUTPUT_FILE_EARLIER_H
#define CLI_OUTPUT_FILE_EARLIER_H

#include "cli/options.h"
#include "cli/session.h"

typedef enum { OUTPUT_VALUE, OUTPUT_RECORDS, OUTPUT_REPORT, OUTPUT_PROFILE } OutputKind;

typedef struct {
    bool is_ours; /* it is blank, or output of the kind in question */
    bool is_blank;
    bool has_results;   /* it is not blank, and holds more than failures */
    bool is_json;       /* its records are JSON, one a line */
    bool may_be_golden; /* by its name, or by its ids */
} Earlier;

/* Reads the plain file. `options` are those of the run that would replace it. */
Earlier earlier_inspect(const char *path, OutputKind kind, const Options *options);
/* Whether the file holds a value that a run could write under the session's schema. */
bool earlier_fits_schema(const char *path, const Session *session);
/* The length of a line of JSON records without its end, and without an array's comma. */
size_t earlier_record_length(const char *line, size_t length);

#endif
