/* A file of results, or stdout, with every write checked. */
#ifndef CLI_OUTPUT_OUTPUT_H
#define CLI_OUTPUT_OUTPUT_H

#include "cli/common/in_use.h"
#include "cli/output/file/checksums.h"
#include "cli/output/file/earlier.h"
#include "cli/output/file/replace.h"

/* Starts as {0}. */
typedef struct Output {
    const char *path; /* NULL for stdout */
    int file;
    bool is_open, created, started, finished;
    OutputKind kind;
    bool is_shard;
    bool is_deferred;          /* what is written takes the file's place at the end */
    Earlier earlier;           /* what the file held */
    Verification verification; /* of that content */
    Checksums checksums;
    Replacement replacement; /* of a deferred output */
    OpenOutput open;
    mode_t mode;
    off_t length; /* written so far */
    Arena arena;
    const char *real_path;    /* NULL unless it is a plain file */
    const char *journal_path; /* NULL unless `journal_file` is open and locked */
    int journal_file;
} Output;

/* NULL and "-" are stdout. A plain file is locked, and is refused unless it is new, blank or
 * unedited earlier output of that kind. One that holds results, a profile, or any with --resume, is
 * replaced only by output_finish; any other grows with each write. A shard's output cannot lie
 * among the inputs. Only OUTPUT_VALUE needs the session. Prints what goes wrong. */
Status output_open(Output *output, const char *path, OutputKind kind, const Session *session,
                   const Options *options);
/* Writes the bytes at once, and empties the buffer. */
bool output_write(Output *output, Buffer *bytes, Error *error);
/* Ends a run that wrote all it had, even if that was nothing. */
bool output_finish(Output *output, Error *error);
/* Also removes a file that was created and never written. */
void output_close(Output *output);

/* Writes the text to stdout and frees it. Prints what goes wrong. */
Status output_print(Buffer *text);

#endif
