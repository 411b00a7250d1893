/* Maps model files, and finds tensors by name. */
#include "engine/files/store.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/pages.h"
#include "base/os/path.h"

void store_free(Store *store) {
    const MappedFile *files = (const MappedFile *)store->files.data;
    for (size_t i = 0; i < store->files.length / sizeof *files; i++)
        pages_free(files[i].data, files[i].size);
    buffer_free(&store->files);
    buffer_free(&store->tensors);
    arena_free(&store->arena);
}

static bool map_descriptor(int descriptor, MappedFile *file, Error *error) {
    FileInfo info;
    if (!file_info(descriptor, &info) || !info.is_regular)
        return fail(error, "%s is not a regular file; save the model to disk", file->name);
    if (info.bytes == 0)
        return fail(error, "%s is empty" DOWNLOAD_AGAIN, file->name);
    file->size = info.bytes;
    file->data = pages_map_file(descriptor, file->size, 0);
    return file->data || fail(error, "cannot map %s: %s", file->name, strerror(errno));
}

bool store_map(Store *store, const char *path, MappedFile *file, Error *error) {
    const char *name = path_file_name(path);
    file->name = arena_copy(&store->arena, name, strlen(name));
    if (!file->name || !buffer_reserve(&store->files, sizeof *file))
        return fail_memory(error);
    int descriptor = file_open(path, OPEN_READ);
    if (descriptor < 0 && errno == ENOENT)
        return fail(error, "%s is missing; download all of the model's files", name);
    if (descriptor < 0)
        return fail(error, "cannot open %s: %s", name, strerror(errno));
    bool mapped = map_descriptor(descriptor, file, error);
    file_close(descriptor);
    if (!mapped)
        return false;
    buffer_add(&store->files, file, sizeof *file);

    static const char pointer[] = "version https://git-lfs";
    if (file->size >= sizeof pointer && memcmp(file->data, pointer, sizeof pointer - 1) == 0)
        return fail(error, "%s is a git-lfs pointer, not the file itself; run `git lfs pull`",
                    name);
    return true;
}

bool tensor_place(Tensor *tensor, const MappedFile *file, uint64_t offset, uint64_t *size,
                  Error *error) {
    const WeightType *type = tensor->type;
    bool bad = tensor->dims[0] % type->block_weights != 0;
    bad |= __builtin_mul_overflow(tensor->dims[0] / type->block_weights, type->block_bytes, size);
    for (size_t i = 1; i < MAX_RANK; i++)
        bad |= __builtin_mul_overflow(*size, tensor->dims[i], size);
    if (bad)
        return fail(error, "%s is damaged: tensor %s has an impossible shape" DOWNLOAD_AGAIN,
                    file->name, tensor->name);
    if (offset > file->size || *size > file->size - offset)
        return fail(error,
                    "%s is truncated: its %zu bytes end before tensor %s does" DOWNLOAD_AGAIN,
                    file->name, file->size, tensor->name);
    tensor->data = file->data + offset;
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Tensor *)a)->name, ((const Tensor *)b)->name);
}

bool store_sort(Store *store, Error *error) {
    size_t count = 0;
    Tensor *tensors = store_tensors(store, &count);
    if (count == 0)
        return fail(error, "it holds no weights; use a whole model");
    qsort(tensors, count, sizeof *tensors, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&tensors[i - 1], &tensors[i]) == 0)
            return fail(error, "tensor %s is stored twice; keep the files of one model only",
                        tensors[i].name);
    return true;
}

Tensor *store_find(const Store *store, const char *name) {
    size_t count = 0;
    Tensor *tensors = store_tensors(store, &count);
    return bsearch(&(Tensor){.name = name}, tensors, count, sizeof *tensors, compare_names);
}

Tensor *store_find_sibling(const Store *store, const char *name, const char *ending) {
    char sibling[MAX_TENSOR_NAME];
    snprintf(sibling, sizeof sibling, "%.*s.%s", (int)(strrchr(name, '.') - name), name, ending);
    return store_find(store, sibling);
}
