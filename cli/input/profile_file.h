/* The file that --profile names. */
#ifndef CLI_INPUT_PROFILE_FILE_H
#define CLI_INPUT_PROFILE_FILE_H

#include "cli/status.h"
#include "extraction/extract.h"

/* Starts as {0}. */
typedef struct {
    ExtractProfile *profile;
    Buffer json;   /* compact */
    char hash[17]; /* of that */
} ProfileFile;

/* Free it even after a failure. */
bool profile_file_read(ProfileFile *file, const char *path, Error *error);
void profile_file_free(ProfileFile *file);

#endif
