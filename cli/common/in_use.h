/* The files that this run reads and writes, so that no file is both an input and an output. */
#ifndef CLI_COMMON_IN_USE_H
#define CLI_COMMON_IN_USE_H

#include <sys/stat.h>

#include "cli/options.h"

typedef struct OpenOutput {
    struct stat identity;
    bool is_among_inputs; /* set by in_use_as_output */
    struct OpenOutput *next;
} OpenOutput;

/* The output must stay in place until it is removed. */
void in_use_add_output(OpenOutput *output);
void in_use_remove_output(OpenOutput *output);
/* Adds an input that the options do not name. */
void in_use_add_input(const char *path);

/* Whether the file is an input that was added or that the options name, or an open output. */
bool in_use(const struct stat *file, const Options *options);
/* For a file found among the inputs: whether it is an open output, stdout or stderr. */
bool in_use_as_output(const struct stat *file);

#endif
