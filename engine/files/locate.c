/* Finds the files that a model's path stands for. */
#include "engine/files/locate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "engine/public.h"

#define DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define SPLIT_PATTERN "*-" DIGITS "-of-" DIGITS ".gguf"
#define SPLIT_ENDING "-00001-of-00002.gguf"

static bool matches(const char *pattern, const char *name) {
    return wildcard_matches(pattern, name, true);
}

ExtractFileKind extract_file_kind(const char *path) {
    static const char *const companions[] = {"*mmproj*",       "imatrix*",        "*imatrix.gguf",
                                             "mtp[-_.]*",      "dflash[-_.0-9]*", "eagle3[-_.]*",
                                             "dspark[-_.0-9]*"};
    static const char *const mentions[] = {"*dflash*", "*eagle3*", "*dspark*"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < sizeof companions / sizeof *companions; i++)
        if (matches(companions[i], slash ? slash + 1 : path))
            return EXTRACT_FILE_COMPANION;
    for (size_t i = 0; i < sizeof mentions / sizeof *mentions; i++)
        if (matches(mentions[i], path))
            return EXTRACT_FILE_MENTIONS_DRAFTER;
    return EXTRACT_FILE_MODEL;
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

/* The highest kind among the files that match; EXTRACT_FILE_COMPANION if there are none. */
static ExtractFileKind best_kind(const char *const *names, size_t count, const char *pattern) {
    ExtractFileKind best = EXTRACT_FILE_COMPANION;
    for (size_t i = 0; i < count; i++)
        if (matches(pattern, names[i]) && extract_file_kind(names[i]) > best)
            best = extract_file_kind(names[i]);
    return best;
}

static bool refuse_folder(const char *const *names, size_t count, Error *error) {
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
            if (matches(formats[f][0], names[i]))
                return fail(error,
                            "the folder holds %s (%s), which is not supported; use the model's "
                            "GGUF or safetensors files",
                            formats[f][1], names[i]);
    return fail(error, "the folder holds no .gguf or .safetensors file; give a model's own folder");
}

static bool locate_gguf(Arena *arena, const char *folder, const char *const *names, size_t count,
                        ModelFiles *files, Error *error) {
    const char *found = NULL;
    ExtractFileKind kind = best_kind(names, count, "*.gguf");
    for (size_t i = 0; kind != EXTRACT_FILE_COMPANION && i < count; i++) {
        const char *name = names[i];
        if (!matches("*.gguf", name) || extract_file_kind(name) != kind)
            continue;
        if (found && bytes_compare(found, stem_length(found), name, stem_length(name)) != 0)
            return fail(error, "the folder holds several models (%s, %s); give the path of one",
                        found, name);
        found = name;
    }
    if (!found)
        return refuse_folder(names, count, error);
    const char *path = path_join(arena, folder, found);
    return path ? locate_parts(arena, path, files, error) : fail_memory(error);
}

static bool locate_in_folder(Arena *arena, const char *folder, const char *const *names,
                             size_t count, ModelFiles *files, Error *error) {
    files->paths = arena_alloc(arena, count, sizeof *files->paths);
    if (!files->paths)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (!matches("*.safetensors", names[i]))
            continue;
        if (!(files->paths[files->count++] = path_join(arena, folder, names[i])))
            return fail_memory(error);
    }
    if (files->count == 0 ||
        best_kind(names, count, "*.safetensors") < best_kind(names, count, "*.gguf"))
        return locate_gguf(arena, folder, names, count, files, error);
    files->folder = arena_copy(arena, folder, strlen(folder));
    return files->folder || fail_memory(error);
}

/* The order of the list goes into the model's identity. */
static bool locate_folder(Arena *arena, const char *folder, ModelFiles *files, Error *error) {
    FolderList list;
    if (!folder_list(arena, folder, &list))
        return errno == ENOMEM ? fail_memory(error)
                               : fail(error, "cannot list the folder: %s", strerror(errno));
    return locate_in_folder(arena, folder, list.names, list.count, files, error);
}

bool locate_model(Arena *arena, const char *path, ModelFiles *files, Error *error) {
    *files = (ModelFiles){0};
    FileInfo info;
    if (!file_info_by_path(path, &info))
        return fail(error, "cannot open the model: %s", strerror(errno));
    if (info.is_folder)
        return locate_folder(arena, path, files, error);
    if (matches("*.safetensors", path) || matches("*.json", path))
        return fail(error, "this is one file of a checkpoint; give the folder that holds it");
    return locate_parts(arena, path, files, error);
}
