/* Brings one file into the Hugging Face cache, which is laid out so:
 *
 *     models--OWNER--REPO/blobs/CHECKSUM            the bytes; CHECKSUM.incomplete until checked
 *     models--OWNER--REPO/snapshots/COMMIT/PATH     a link to them
 *     models--OWNER--REPO/refs/REVISION             the commit
 *     .locks/models--OWNER--REPO/CHECKSUM.lock      held by whoever writes the blob */
#ifndef CLI_HUB_DOWNLOAD_H
#define CLI_HUB_DOWNLOAD_H

#include "base/arena.h"
#include "cli/hub/choose.h"
#include "cli/hub/http.h"

typedef struct {
    Http *http;
    Arena *arena;
    const HubName *name;
    const char *commit;
    const char *folder, *snapshot; /* of the repository, and of the commit within it */
} Repo;

/* How much of the file is yet to come, going by sizes alone. */
uint64_t download_remaining(const Repo *repo, const RepoFile *file);

/* Checks what is there, fetches what is not, and links it into the snapshot. After a failure the
 * bytes received are kept for the next call, unless they proved to be wrong. */
bool download_file(const Repo *repo, const RepoFile *file, Error *error);

#endif
