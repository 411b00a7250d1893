/* A file of results, or stdout, with every write checked. */
#ifndef CLI_OUTPUT_OUTPUT_H
#define CLI_OUTPUT_OUTPUT_H

#include <sys/stat.h>

#include "cli/output/earlier.h"

/* Starts as {0}. */
typedef struct Output {
    const char *path; /* NULL for stdout */
    int file;
    bool is_open, created, started, finished;
    bool is_shard, is_among_inputs;
    bool is_deferred; /* what is written takes the file's place at the end */
    Earlier earlier;  /* what the file held */
    struct stat identity;
    mode_t mode;
    off_t length; /* written so far */
    Arena arena;
    const char *real_path;    /* NULL unless it is a plain file */
    const char *partial_path; /* of a deferred output, unless its folder allows no new file */
    const char *journal_path; /* NULL unless `journal_file` is open and locked */
    int journal_file;
    struct Output *next_open;
} Output;

/* NULL and "-" are stdout. A plain file is locked, and is refused unless it is new, blank or
 * earlier output of that kind. One that holds results, or any with --resume, is replaced only by
 * output_finish; any other grows with each write. A shard's output cannot lie among the inputs.
 * Prints what goes wrong. */
Status output_open(Output *output, const char *path, OutputKind kind, const Options *options);
/* Writes the bytes at once, and empties the buffer. */
bool output_write(Output *output, Buffer *bytes, Error *error);
/* Ends a run that wrote all it had, even if that was nothing. */
bool output_finish(Output *output, Error *error);
/* Also removes a file that was created and never written. */
void output_close(Output *output);

/* An empty file without a name, in TMPDIR or /tmp. Gives a descriptor, or -1 and errno. */
int temporary_file(void);
/* Leaves the cause of a failure in errno. */
bool write_all(int file, const char *bytes, size_t length);

/* Keeps outputs off an input that the options do not name. */
void output_spare(const char *path);
/* Of a file among the inputs: whether results are going to it, so that it is no document. */
bool output_claims(const struct stat *file);
/* Writes the text to stdout and frees it. Prints what goes wrong. */
Status output_print(Buffer *text);

#endif
