/* Tells results that were edited by hand from those that runs wrote.
 *
 * `.NAME.checksums` has a header line, then a hash of each distinct line that any run wrote to
 * NAME, then "end" if the last run closed it. So an older version from version control, or a file
 * with lines deleted, still verifies, and a copy of the folder does too. */
#ifndef CLI_OUTPUT_FILE_CHECKSUMS_H
#define CLI_OUTPUT_FILE_CHECKSUMS_H

#include <sys/types.h>

#include "cli/common/index.h"
#include "cli/status.h"

typedef enum {
    CONTENT_UNVERIFIED, /* there are no checksums for it, or it was cut short */
    CONTENT_VERIFIED,
    CONTENT_EDITED,
} Verification;

/* Starts as {0}, and then the calls below do nothing until checksums_open. */
typedef struct {
    const char *path; /* NULL if none are kept */
    mode_t mode;
    Index known;
    off_t length; /* of the header and the whole hashes; 0 without a file */
    size_t lines; /* that checksums_verify read */
    bool has_end, is_writing;
    int file;
} Checksums;

/* Reads the checksums of the file at `real_path`, if there are any. Changes nothing. */
void checksums_open(Checksums *checksums, const char *real_path, mode_t mode, Arena *arena);
Verification checksums_verify(Checksums *checksums, const char *real_path);

/* Add content before it reaches the output. A failure removes the checksums, which leaves the
 * output unverified. */

/* The text ends where a line or a record does. */
void checksums_add(Checksums *checksums, const char *text, size_t length);
void checksums_add_file(Checksums *checksums, int file);
/* Takes the hash_file of content that no run is known to have written. If that content comes back,
 * it is unverified rather than edited. */
void checksums_add_unverified(Checksums *checksums, uint64_t hash);
void checksums_close(Checksums *checksums);

/* A hash of the file's whole content; 0 if it is empty or cannot be read. */
uint64_t hash_file(int file);
uint64_t hash_file_at(const char *path);

#endif
