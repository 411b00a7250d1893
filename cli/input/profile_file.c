/* Reads a profile, and names it by its content. */
#include "cli/input/profile_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/json.h"
#include "cli/input/text/stream.h"

bool profile_file_read(ProfileFile *file, const char *path, Error *error) {
    Buffer text = {0};
    if (stream_read_text(path, NULL, &text, error))
        file->profile = extract_profile_parse(must_data(&text), text.length, error);
    if (file->profile) {
        json_compact(&file->json, text.data, text.length);
        snprintf(file->hash, sizeof file->hash, "%016" PRIx64,
                 XXH3_64bits(must_data(&file->json), file->json.length));
    }
    buffer_free(&text);
    return file->profile || fail(error, "profile %s: %s", path, error->message);
}

void profile_file_free(ProfileFile *file) {
    extract_profile_free(file->profile);
    buffer_free(&file->json);
}
