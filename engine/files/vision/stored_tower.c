/* Finds a model's tower: in its checkpoint, or among the mmproj files beside its GGUF file. */
#include "engine/files/vision/stored_tower.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/os/path.h"
#include "engine/files/gguf/container.h"

static bool check(StoredTower *tower, const char *path, const ModelShape *model, Error *error) {
    tower->path = arena_copy(&tower->store.arena, path, strlen(path));
    return (tower->path || fail_memory(error)) && tower_check_shape(&tower->shape, model, error) &&
           tower_check_tensors(tower, error);
}

/* A name's letters and digits, in lower case. */
typedef struct {
    char text[256];
} PlainName;

/* Leaves out the words that say nothing about which model it is. */
static PlainName plain_name(const char *name, size_t length) {
    static const char *const FILLERS[] = {"mmproj", "gguf", "bf16", "f16", "f32", "q8_0"};
    PlainName plain = {0};
    for (size_t at = 0, kept = 0; at < length && kept + 1 < sizeof plain.text;) {
        size_t skipped = 0;
        bool starts_word = at == 0 || !isalnum((unsigned char)name[at - 1]);
        for (size_t i = 0; starts_word && i < sizeof FILLERS / sizeof *FILLERS; i++) {
            size_t size = strlen(FILLERS[i]);
            if (size <= length - at && strncasecmp(name + at, FILLERS[i], size) == 0)
                skipped = size;
        }
        if (skipped == 0 && isalnum((unsigned char)name[at]))
            plain.text[kept++] = (char)tolower((unsigned char)name[at]);
        at += skipped > 0 ? skipped : 1;
    }
    return plain;
}

static PlainName plain_file_name(const char *path) {
    const char *name = path_file_name(path);
    return plain_name(name, strlen(name));
}

/* How many characters both names start with. */
static size_t likeness(const char *a, const char *b) {
    PlainName first = plain_file_name(a), second = plain_file_name(b);
    size_t count = 0;
    while (first.text[count] && first.text[count] == second.text[count])
        count++;
    return count;
}

/* Models of one width can have different towers, as Qwen3.5-2B and 35B-A3B do. So the file must be
 * named after the model's, or else the names inside both must not disagree. */
static bool check_owner(const StoredTower *tower, const char *model_path, Error *error) {
    PlainName file = plain_file_name(tower->path), model_file = plain_file_name(model_path);
    if (*file.text && strstr(model_file.text, file.text))
        return true;
    Store store = {0};
    MappedFile mapped;
    GgufKeys keys;
    bool is_own = store_map(&store, model_path, &mapped, error) &&
                  gguf_parse(&store, &mapped, &store.arena, &keys, error);
    if (is_own) {
        Spelling name = gguf_text(&keys, "general.name");
        PlainName model = plain_name(name.bytes, name.length);
        PlainName owner = plain_name(tower->model_name.bytes, tower->model_name.length);
        is_own = strstr(model.text, owner.text) || strstr(owner.text, model.text) ||
                 fail(error,
                      "it was made for \"%.*s\", and the model is \"%.*s\"; get the model's own, "
                      "or if this is it, rename it to mmproj-%s",
                      SHOWN(tower->model_name), SHOWN(name), path_file_name(model_path));
    }
    store_free(&store);
    return is_own;
}

/* The first of the mmproj files whose names are most like the model's. NULL if none is left. */
static const char *take_likest(FolderList *list, const char *model) {
    const char **best = NULL;
    for (const char **name = list->names; name < list->names + list->count; name++)
        if (*name && wildcard_matches("*mmproj*.gguf", *name, true) &&
            (!best || likeness(*name, model) > likeness(*best, model)))
            best = name;
    const char *name = best ? *best : NULL;
    if (best)
        *best = NULL;
    return name;
}

/* Takes the likest file that fits. If none does, the error is that of the likest. */
static bool open_beside(StoredTower *tower, Arena *arena, const char *path, const ModelShape *model,
                        Error *error) {
    const char *own = path_file_name(path);
    const char *folder = own > path ? arena_copy(arena, path, (size_t)(own - path)) : ".";
    FolderList list = {0};
    if (!folder || (!folder_list(arena, folder, &list) && errno == ENOMEM))
        return fail_memory(error);
    error_set(error, "there is no mmproj file beside it; put the model's own into that folder");
    size_t tried = 0;
    for (const char *name; (name = take_likest(&list, own)); tried++) {
        const char *file = path_join(arena, folder, name);
        Error cause;
        if (!file)
            return fail_memory(error);
        if (tower_read_mmproj(tower, file, &cause) && check(tower, file, model, &cause) &&
            check_owner(tower, path, &cause))
            return true;
        tower_close(tower);
        if (tried == 0 || cause.code == EXTRACT_ERROR_OUT_OF_MEMORY)
            error_set_as(error, cause.code, "%s: %s", name, cause.message);
        if (cause.code == EXTRACT_ERROR_OUT_OF_MEMORY)
            return false;
    }
    return false;
}

bool tower_open(StoredTower *tower, const char *path, const ModelShape *model, Error *error) {
    Arena arena = {0};
    ModelFiles files;
    bool opened = locate_model(&arena, path, &files, error) &&
                  (files.folder ? tower_read_checkpoint(tower, &files, error) &&
                                      check(tower, files.folder, model, error)
                                : open_beside(tower, &arena, files.paths[0], model, error));
    arena_free(&arena);
    return opened;
}

void tower_close(StoredTower *tower) {
    store_free(&tower->store);
    *tower = (StoredTower){0};
}
