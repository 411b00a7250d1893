/* Lists and walks folders. */
#include <dirent.h>
#include <fts.h>

#include "base/buffer.h"
#include "base/os/win32/api.h"

static struct dirent *new_entry(const WIN32_FIND_DATAW *found) {
    char name[NAME_MAX + 1];
    size_t size = (size_t)WideCharToMultiByte(CP_UTF8, 0, found->cFileName, -1, name, sizeof name,
                                              NULL, NULL);
    struct dirent *entry = calloc(1, sizeof *entry + size + 1);
    if (entry) {
        entry->is_hidden = found->dwFileAttributes & FILE_ATTRIBUTE_HIDDEN;
        memcpy(entry->d_name, name, size);
    }
    return entry;
}

static void free_entries(struct dirent **entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

/* Appends a `struct dirent *` for each name. */
static bool find_entries(const char *path, int (*keep)(const struct dirent *), Buffer *list) {
    WidePath wide;
    if (!api_widen_path(path, &wide))
        return false;
    size_t length = wcslen(wide.text);
    wmemcpy(wide.text + length - (wide.text[length - 1] == '\\'), L"\\*", 3);
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(wide.text, &found);
    if (search == INVALID_HANDLE_VALUE) /* an empty drive has not even "." */
        return GetLastError() == ERROR_FILE_NOT_FOUND || api_fail_on(&wide) == 0;
    do {
        if (wcscmp(found.cFileName, L".") == 0 || wcscmp(found.cFileName, L"..") == 0)
            continue;
        struct dirent *entry = new_entry(&found);
        list->failed |= !entry;
        if (entry && ((keep && !keep(entry)) || !buffer_add(list, &entry, sizeof(struct dirent *))))
            free(entry);
    } while (FindNextFileW(search, &found));
    bool is_whole = GetLastError() == ERROR_NO_MORE_FILES || api_fail() == 0;
    FindClose(search);
    errno = list->failed ? ENOMEM : errno;
    return is_whole && !list->failed;
}

int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    Buffer list = {0};
    bool is_listed = find_entries(path, keep, &list);
    size_t count = list.length / sizeof(struct dirent *);
    *entries = (struct dirent **)list.data;
    if (!is_listed) {
        free_entries(*entries, count);
        return -1;
    }
    qsort(*entries, count, sizeof(struct dirent *), (int (*)(const void *, const void *))compare);
    return (int)count;
}

typedef struct Level {
    struct Level *above;
    struct stat folder;
    size_t path_length;
    struct dirent **entries;
    int count, next;
} Level;

struct FTS {
    FTSENT entry; /* the last that was given */
    struct stat status;
    Level *level;
    bool is_started;
    char path[PATH_MAX + NAME_MAX + 2];
};

FTS *fts_open(char *const *roots, int options, int (*compare)(const FTSENT **, const FTSENT **)) {
    (void)options, (void)compare;
    FTS *walk = calloc(1, sizeof *walk);
    if (walk) {
        snprintf(walk->path, PATH_MAX, "%s", roots[0]);
        walk->entry = (FTSENT){walk->path, walk->path, .fts_statp = &walk->status};
    }
    return walk;
}

static FTSENT *give(FTS *walk, int kind) {
    walk->entry.fts_info = kind;
    walk->entry.fts_errno = errno;
    return &walk->entry;
}

static FTSENT *describe(FTS *walk) {
    const struct stat *status = &walk->status;
    if (stat(walk->path, &walk->status) != 0)
        return give(walk, errno == ENOENT ? FTS_SLNONE : FTS_NS);
    if (!S_ISDIR(status->st_mode))
        return give(walk, S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT);
    for (const Level *level = walk->level; level; level = level->above)
        if (level->folder.st_dev == status->st_dev && level->folder.st_ino == status->st_ino)
            return give(walk, FTS_DC);
    return give(walk, FTS_D);
}

static int is_shown(const struct dirent *entry) {
    return !entry->is_hidden;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool descend(FTS *walk) {
    size_t length = strlen(walk->path);
    Level *level = malloc(sizeof *level);
    if (!level)
        return false;
    *level =
        (Level){walk->level, walk->status, .path_length = length - (walk->path[length - 1] == '/')};
    level->count = scandir(walk->path, &level->entries, is_shown, by_name);
    if (level->count < 0) {
        free(level);
        return false;
    }
    walk->level = level;
    walk->entry.fts_level++;
    return true;
}

static void ascend(FTS *walk) {
    Level *level = walk->level;
    walk->level = level->above;
    walk->entry.fts_level--;
    free_entries(level->entries, (size_t)level->count);
    free(level);
}

FTSENT *fts_read(FTS *walk) {
    if (!walk->is_started) {
        walk->is_started = true;
        return describe(walk);
    }
    if (walk->entry.fts_info == FTS_D && !descend(walk))
        return give(walk, FTS_DNR);
    walk->entry.fts_info = 0;
    while (walk->level && walk->level->next == walk->level->count)
        ascend(walk);
    Level *level = walk->level;
    if (!level)
        return NULL;
    char *end = walk->path + level->path_length;
    snprintf(end, NAME_MAX + 2, "/%s", level->entries[level->next++]->d_name);
    walk->entry.fts_name = end + 1;
    return describe(walk);
}

int fts_set(FTS *walk, FTSENT *entry, int instruction) {
    (void)walk, (void)instruction;
    entry->fts_info = 0;
    return 0;
}

int fts_close(FTS *walk) {
    while (walk->level)
        ascend(walk);
    free(walk);
    return 0;
}
