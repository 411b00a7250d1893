/* A model's mapped files and the tensors in them, whatever their format. */
#ifndef ENGINE_FILES_STORE_H
#define ENGINE_FILES_STORE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "engine/files/types/affine.h"

enum { MAX_RANK = 4, MAX_TENSOR_NAME = 160 };

#define DOWNLOAD_AGAIN "; download it again"

typedef struct {
    const char *name; /* without its folder, for messages */
    const uint8_t *data;
    size_t size;
} MappedFile;

typedef struct {
    const char *name;
    const char *type_name;
    const WeightType *type; /* NULL if we have no use for it, and then `data` is unset */
    const uint8_t *data;
    uint64_t dims[MAX_RANK]; /* the contiguous one first; 1 past the tensor's rank */
    bool used;
    const AffineMatrix *affine; /* of AFFINE_TYPE; its rows are those of all the other dimensions */
} Tensor;

/* Starts as {0}. What it hands out lives until store_free. */
typedef struct {
    Arena arena;
    Buffer files;   /* of MappedFile */
    Buffer tensors; /* of Tensor */
} Store;

void store_free(Store *store);

/* Maps a file and closes it. Refuses empty files and git-lfs pointers. */
bool store_map(Store *store, const char *path, MappedFile *file, Error *error);

/* Sets the data of a tensor of a readable type, if it lies within the file, and gives its size. */
bool tensor_place(Tensor *tensor, const MappedFile *file, uint64_t offset, uint64_t *size,
                  Error *error);

static inline Tensor *store_tensors(const Store *store, size_t *count) {
    *count = store->tensors.length / sizeof(Tensor);
    return (Tensor *)store->tensors.data;
}

/* Call once, after the last tensor is added and before the first is sought. */
bool store_sort(Store *store, Error *error);
/* NULL if there is no such tensor. */
Tensor *store_find(const Store *store, const char *name);
/* The tensor whose name has `ending` after the last dot of `name`, or NULL. */
Tensor *store_find_sibling(const Store *store, const char *name, const char *ending);

#endif
