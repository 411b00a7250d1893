/* Finds a model's tower: in its checkpoint, or among the mmproj files beside its GGUF file. */
#include "engine/files/vision/stored_tower.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/os/path.h"

static bool check(StoredTower *tower, const char *path, const ModelShape *model, Error *error) {
    tower->path = arena_copy(&tower->store.arena, path, strlen(path));
    return (tower->path || fail_memory(error)) && tower_check_shape(&tower->shape, model, error) &&
           tower_check_tensors(tower, error);
}

static const char *next_letter(const char *name) {
    static const char mark[] = "mmproj";
    for (;;) {
        if (strncasecmp(name, mark, strlen(mark)) == 0)
            name += strlen(mark);
        else if (*name && !isalnum((unsigned char)*name))
            name++;
        else
            return name;
    }
}

/* The letters and digits that both names start with, apart from "mmproj". */
static size_t likeness(const char *a, const char *b) {
    size_t count = 0;
    for (; *(a = next_letter(a)) && strncasecmp(a, b = next_letter(b), 1) == 0; a++, b++)
        count++;
    return count;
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
        if (tower_read_mmproj(tower, file, &cause) && check(tower, file, model, &cause))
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
