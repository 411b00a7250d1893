/* Tells models apart without parsing them, for the cache of packed weights and for callers. */
#include <xxhash.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"
#include "engine/files/source.h"
#include "engine/public.h"

enum { SAMPLE_BYTES = 16384 };

typedef struct {
    uint64_t samples; /* of a file, from its first bytes to its last */
    bool with_time;
} Method;

/* A file that cannot be read is left for source_open to report. Weights are sampled besides the
 * header, because container images give every file the same modification time. */
static uint64_t hash_file(const char *path, Method method, uint64_t hash) {
    FileInfo info = {0};
    int descriptor = file_open(path, OPEN_READ);
    bool readable = descriptor >= 0 && file_info(descriptor, &info) && info.is_regular;
    const int64_t facts[] = {(int64_t)info.bytes, info.modified, info.modified_nanoseconds};
    hash = XXH3_64bits_withSeed(facts, method.with_time ? sizeof facts : sizeof *facts, hash);

    uint64_t last = info.bytes > SAMPLE_BYTES ? info.bytes - SAMPLE_BYTES : 0;
    for (uint64_t i = 0; readable && i < method.samples; i++) {
        char sample[SAMPLE_BYTES];
        ptrdiff_t length =
            file_read_at(descriptor, sample, sizeof sample, last * i / (method.samples - 1));
        hash = XXH3_64bits_withSeed(sample, length > 0 ? (size_t)length : 0, hash);
    }
    file_close(descriptor);
    return hash;
}

static bool hash_model(Arena *arena, const char *path, Method method, uint64_t *hash,
                       Error *error) {
    ModelFiles files;
    if (!locate_model(arena, path, &files, error))
        return fail(error, "%s: %s", path, error->message);
    *hash = 0;
    for (size_t i = 0; i < files.count; i++)
        *hash = hash_file(files.paths[i], method, *hash);
    for (size_t i = 0; files.folder && i < CHECKPOINT_FILE_COUNT; i++) {
        const char *file = path_join(arena, files.folder, CHECKPOINT_FILES[i]);
        if (!file)
            return fail_memory(error);
        /* Journals hold fingerprints in which the absence of this file does not count. */
        if (i != FILE_PROCESSOR_TEMPLATE || path_exists(file))
            *hash = hash_file(file, method, *hash);
    }
    return true;
}

static bool identify(const char *path, Method method, uint64_t *hash, Error *error) {
    Arena arena = {0};
    bool hashed = hash_model(&arena, path, method, hash, error);
    arena_free(&arena);
    return hashed;
}

bool source_identity(const char *path, uint64_t *identity, Error *error) {
    return identify(path, (Method){.samples = 3, .with_time = true}, identity, error);
}

bool extract_model_fingerprint(const char *path, uint64_t *fingerprint, ExtractError *error) {
    return identify(path, (Method){.samples = 64}, fingerprint, error);
}
