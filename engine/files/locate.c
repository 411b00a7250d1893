/* Finds the files that a model's path stands for. */
#include "engine/files/locate.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/files/companion.h"

#define DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define SPLIT_PATTERN "*-" DIGITS "-of-" DIGITS ".gguf"
#define SPLIT_ENDING "-00001-of-00002.gguf"

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* The length of a GGUF file's name without the numbers of its part. */
static size_t stem_length(const char *name) {
    return strlen(name) - (matches(SPLIT_PATTERN, name) ? strlen(SPLIT_ENDING) : 0);
}

static bool locate_parts(Arena *arena, const char *path, ModelFiles *files, Error *error) {
    size_t length = strlen(path), stem = stem_length(path);
    size_t count = stem < length ? strtoul(path + stem + strlen("-00001-of-"), NULL, 10) : 1;
    files->count = count > 1 ? count : 1;
    files->paths = arena_alloc(arena, files->count, sizeof *files->paths);
    if (!files->paths)
        return fail_memory(error);
    for (size_t i = 0; i < files->count; i++) {
        char *part = arena_copy(arena, path, length);
        if (!part)
            return fail_memory(error);
        char number[24];
        int digits = snprintf(number, sizeof number, "-%05zu", i + 1);
        if (count > 1)
            memcpy(part + stem, number, (size_t)digits);
        files->paths[i] = part;
    }
    return true;
}

/* The highest kind among the files that match; FILE_COMPANION if there are none. */
static FileKind best_kind(struct dirent **entries, size_t count, const char *pattern) {
    FileKind best = FILE_COMPANION;
    for (size_t i = 0; i < count; i++)
        if (matches(pattern, entries[i]->d_name) && file_kind(entries[i]->d_name) > best)
            best = file_kind(entries[i]->d_name);
    return best;
}

static bool refuse_folder(struct dirent **entries, size_t count, Error *error) {
    static const char *const formats[][2] = {
        {"openvino*", "an OpenVINO model"},
        {"*.onnx", "an ONNX model"},
        {"onnx", "an ONNX model"},
        {"pytorch_model*.bin", "a PyTorch .bin checkpoint"},
        {"*.pth", "a PyTorch checkpoint"},
        {"*.pt", "a PyTorch checkpoint"},
        {"*mmproj*.gguf", "only a vision projector (mmproj)"},
        {"*imatrix*.gguf", "only quantisation statistics (imatrix)"},
        {"*.gguf", "only a drafter"},
    };
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++)
        for (size_t i = 0; i < count; i++)
            if (matches(formats[f][0], entries[i]->d_name))
                return fail(error,
                            "the folder holds %s (%s), which is not supported; use the model's "
                            "GGUF or safetensors files",
                            formats[f][1], entries[i]->d_name);
    return fail(error, "the folder holds no .gguf or .safetensors file; give a model's own folder");
}

static bool locate_gguf(Arena *arena, const char *folder, struct dirent **entries, size_t count,
                        ModelFiles *files, Error *error) {
    const char *found = NULL;
    FileKind kind = best_kind(entries, count, "*.gguf");
    for (size_t i = 0; kind != FILE_COMPANION && i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!matches("*.gguf", name) || file_kind(name) != kind)
            continue;
        if (found && bytes_compare(found, stem_length(found), name, stem_length(name)) != 0)
            return fail(error, "the folder holds several models (%s, %s); give the path of one",
                        found, name);
        found = name;
    }
    if (!found)
        return refuse_folder(entries, count, error);
    const char *path = path_join(arena, folder, found);
    return path ? locate_parts(arena, path, files, error) : fail_memory(error);
}

static bool locate_in_folder(Arena *arena, const char *folder, struct dirent **entries,
                             size_t count, ModelFiles *files, Error *error) {
    files->paths = arena_alloc(arena, count, sizeof *files->paths);
    if (!files->paths)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (!matches("*.safetensors", entries[i]->d_name))
            continue;
        if (!(files->paths[files->count++] = path_join(arena, folder, entries[i]->d_name)))
            return fail_memory(error);
    }
    if (files->count == 0 ||
        best_kind(entries, count, "*.safetensors") < best_kind(entries, count, "*.gguf"))
        return locate_gguf(arena, folder, entries, count, files, error);
    files->folder = arena_copy(arena, folder, strlen(folder));
    return files->folder || fail_memory(error);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* Not alphasort: the order goes into the model's identity, and must not change with the locale. */
static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool locate_folder(Arena *arena, const char *folder, ModelFiles *files, Error *error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, compare_entries);
    if (count < 0)
        return fail(error, "cannot list the folder: %s", strerror(errno));
    bool located = locate_in_folder(arena, folder, entries, (size_t)count, files, error);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return located;
}

bool locate_model(Arena *arena, const char *path, ModelFiles *files, Error *error) {
    *files = (ModelFiles){0};
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "cannot open the model: %s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return locate_folder(arena, path, files, error);
    if (matches("*.safetensors", path) || matches("*.json", path))
        return fail(error, "this is one file of a checkpoint; give the folder that holds it");
    return locate_parts(arena, path, files, error);
}
