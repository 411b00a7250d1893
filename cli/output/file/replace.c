/* Creates the partial file, and renames or copies it into place. */
#include "cli/output/file/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/signals.h"
#include "cli/output/file/earlier.h"

/* Removes the partial file that a killed run left, and no other file of that name. */
static void remove_stale_partial(const char *path) {
    const Options any_rows = {.input = "jsonl"};
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    for (OutputKind kind = OUTPUT_VALUE; kind <= OUTPUT_REPORT; kind++)
        if (earlier_inspect(path, kind, &any_rows).is_ours)
            unlink(path);
}

int replace_begin(Replacement *replacement, const struct stat *old) {
    const char *path = hidden_path(replacement->real_path, replacement->arena, "partial");
    remove_stale_partial(path);
    int file = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, replacement->mode);
    if (file < 0)
        return temporary_file();
    replacement->partial_path = path;
    signals_remove(path);
    if (old->st_nlink > 0 && fchown(file, old->st_uid, old->st_gid) != 0)
        (void)!fchown(file, (uid_t)-1, old->st_gid);
    fchmod(file, replacement->mode);
    return file;
}

static bool copy_content(int from, int to) {
    char chunk[1 << 16];
    ssize_t length;
    for (off_t at = 0; (length = pread(from, chunk, sizeof chunk, at)) > 0; at += length)
        if (!write_all(to, chunk, (size_t)length))
            return false;
    return length == 0;
}

bool replace_back_up(const Replacement *replacement, uint64_t hash, const char **path) {
    const char *ending = must(arena_printf(replacement->arena, "%016" PRIx64 ".backup", hash));
    const char *backup = hidden_path(replacement->real_path, replacement->arena, ending);
    int to = open(backup, O_WRONLY | O_CLOEXEC | O_CREAT | O_NOFOLLOW, replacement->mode);
    if (to < 0)
        return errno == EACCES || errno == EPERM || errno == EROFS || errno == ENAMETOOLONG;
    int from = open(replacement->real_path, O_RDONLY | O_CLOEXEC);
    bool copied = from >= 0 && copy_content(from, to) && fsync(to) == 0;
    if (from >= 0)
        close(from);
    *path = backup;
    return close(to) == 0 && copied;
}

/* For a file that can be written but not renamed over, such as one mounted into a container. */
static bool copy_into_place(const Replacement *replacement, int from, off_t length) {
    int to = open(replacement->real_path, O_WRONLY | O_CLOEXEC | O_CREAT, replacement->mode);
    if (to < 0)
        return false;
    /* The space is allocated first, so that a full disk leaves the old content. */
    bool copied = (length == 0 || fallocate(to, FALLOC_FL_KEEP_SIZE, 0, length) == 0 ||
                   errno == EOPNOTSUPP) &&
                  copy_content(from, to) && ftruncate(to, length) == 0;
    return close(to) == 0 && copied;
}

bool replace_commit(Replacement *replacement, int file, off_t length) {
    const char *partial = replacement->partial_path;
    if (partial && fsync(file) != 0)
        return false;
    if (!partial || rename(partial, replacement->real_path) != 0)
        return copy_into_place(replacement, file, length);
    signals_keep(partial);
    replacement->partial_path = NULL;
    return true;
}

void replace_end(Replacement *replacement) {
    signals_keep(replacement->partial_path);
    if (replacement->partial_path)
        unlink(replacement->partial_path);
}
