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
        {"openvino*", "OpenVINO files without a language model's graph"},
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
    return fail(error, "the folder holds no .gguf or .safetensors file, nor an OpenVINO model; "
                       "give a model's own folder");
}

/* Either of its files will do, so that the other is reported as missing. */
static bool has_graph(const char *const *names, size_t count, const char *graph) {
    size_t length = strlen(graph);
    for (size_t i = 0; i < count; i++)
        if (strncmp(names[i], graph, length) == 0 &&
            (strcmp(names[i] + length, ".xml") == 0 || strcmp(names[i] + length, ".bin") == 0))
            return true;
    return false;
}

/* The export of a multimodal model has its embedding in a graph of its own. */
static bool locate_openvino(Arena *arena, const char *folder, const char *const *names,
                            size_t count, ModelFiles *files, Error *error) {
    const char *graphs[3] = {"openvino_language_model", "openvino_text_embeddings_model"};
    size_t found = has_graph(names, count, graphs[0]) ? 2 : 0;
    if (found == 0 && has_graph(names, count, "openvino_model"))
        graphs[found++] = "openvino_model";
    if (found == 0)
        return refuse_folder(names, count, error);
    if (has_graph(names, count, OPENVINO_MTP))
        graphs[found++] = OPENVINO_MTP;
    *files = (ModelFiles){arena_copy(arena, folder, strlen(folder)),
                          arena_alloc(arena, 2 * found, sizeof *files->paths), 2 * found, true};
    for (size_t i = 0; i < files->count; i++) {
        const char *name = arena_printf(arena, "%s.%s", graphs[i / 2], i % 2 ? "bin" : "xml");
        if (!files->paths || !(files->paths[i] = path_join(arena, files->folder, name)))
            return fail_memory(error);
    }
    return true;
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
        return locate_openvino(arena, folder, names, count, files, error);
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
    if (matches("*.safetensors", path) || matches("*.json", path) ||
        matches("openvino_*model.???", path_file_name(path)))
        return fail(error, "this is one file of a checkpoint; give the folder that holds it");
    return locate_parts(arena, path, files, error);
}
