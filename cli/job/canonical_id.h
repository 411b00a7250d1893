/* Recognises a document's id under any spelling of its path: in/a, ./in/a or /home/me/in/a. */
#ifndef CLI_JOB_CANONICAL_ID_H
#define CLI_JOB_CANONICAL_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool are_rows; /* then only `file:line` holds a path */
    /* Where a relative path is tried if it names nothing from the current folder; ends in "/". */
    const char *fallback_folder;
} IdRules;

typedef struct {
    uint64_t hash;
    uint64_t file_hash; /* of the file in a row's `file:line`; else 0 */
} CanonicalId;

/* `id` is JSON text. The number 7 and the string "7" are one id. Links to folders are resolved, but
 * a link to a file is a document of its own. The file need not exist. */
CanonicalId canonical_id(const IdRules *rules, const char *id, size_t length);

#endif
