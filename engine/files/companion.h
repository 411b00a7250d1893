/* Tells a model's files from those that publishers put beside it, by name. `pull` and the search of
 * a folder both use it. */
#ifndef ENGINE_FILES_COMPANION_H
#define ENGINE_FILES_COMPANION_H

#include <fnmatch.h>
#include <stddef.h>
#include <string.h>

/* The model is among the files of the highest kind that is present. */
typedef enum {
    FILE_COMPANION,        /* a vision projector, a drafter or quantisation statistics */
    FILE_MENTIONS_DRAFTER, /* "m-DFlash-Q8_0.gguf": a drafter, or a model that is named after one */
    FILE_MODEL,
} FileKind;

/* `path` starts at the model's folder or repository. */
static inline FileKind file_kind(const char *path) {
    static const char *const companions[] = {"*mmproj*",       "imatrix*",        "*imatrix.gguf",
                                             "mtp[-_.]*",      "dflash[-_.0-9]*", "eagle3[-_.]*",
                                             "dspark[-_.0-9]*"};
    static const char *const mentions[] = {"*dflash*", "*eagle3*", "*dspark*"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < sizeof companions / sizeof *companions; i++)
        if (fnmatch(companions[i], slash ? slash + 1 : path, FNM_CASEFOLD) == 0)
            return FILE_COMPANION;
    for (size_t i = 0; i < sizeof mentions / sizeof *mentions; i++)
        if (fnmatch(mentions[i], path, FNM_CASEFOLD) == 0)
            return FILE_MENTIONS_DRAFTER;
    return FILE_MODEL;
}

#endif
