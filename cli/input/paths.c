/* Walks arguments, lists of files and folders. */
#include "cli/input/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/os/system.h"
#include "cli/common/in_use.h"

struct Paths {
    const Options *options;
    int next_argument;
    FTS *folder;

    /* --files-from. Names are bytes, so the list is not decoded. */
    int list; /* -1 once it has ended */
    Buffer names;
    size_t name_start;
    char separator; /* 0 or a line feed, once `separator_known` */
    bool separator_known, stdin_given;
};

Paths *paths_open(const Options *options, Error *error) {
    int list = -1;
    if (options->files_from) {
        list = option_is(options->files_from, "-")
                   ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                   : open(options->files_from, O_RDONLY | O_CLOEXEC);
        if (list < 0) {
            error_set(error, "--files-from %s: %s", options->files_from, strerror(errno));
            return NULL;
        }
    }
    Paths *paths = must(calloc(1, sizeof *paths));
    *paths = (Paths){.options = options, .list = list};
    must_data(&paths->names);
    return paths;
}

void paths_close(Paths *paths) {
    if (!paths)
        return;
    if (paths->folder)
        fts_close(paths->folder);
    if (paths->list >= 0)
        close(paths->list);
    buffer_free(&paths->names);
    free(paths);
}

static bool is_pipe(const char *path) {
    struct stat info;
    return option_is(path, "-") ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

bool paths_can_list(const Options *options) {
    return options->files_from ? !is_pipe(options->files_from) : options->argument_count > 0;
}

static bool read_more_names(Paths *paths, Error *error) {
    Buffer *names = &paths->names;
    memmove(names->data, names->data + paths->name_start, names->length - paths->name_start);
    buffer_truncate(names, names->length - paths->name_start);
    paths->name_start = 0;

    char chunk[2 * PATH_MAX];
    errno = ENAMETOOLONG;
    ssize_t length = names->length > PATH_MAX ? -1 : read(paths->list, chunk, sizeof chunk);
    if (length > 0) {
        must_push(names, chunk, (size_t)length);
        if (!paths->separator_known) {
            paths->separator = memchr(names->data, '\0', names->length) ? '\0' : '\n';
            paths->separator_known = memchr(names->data, paths->separator, names->length);
        }
        return true;
    }
    if (length < 0) {
        error_set(error, "cannot read the list of files: %s", strerror(errno));
        buffer_truncate(names, 0);
    }
    must_push(names, &paths->separator, 1);
    close(paths->list);
    paths->list = -1;
    return length == 0;
}

/* Drops what Windows adds to a line of text. */
static char *trim_line(char *name) {
    size_t length = strlen(name);
    if (length > 0 && name[length - 1] == '\r')
        name[length - 1] = '\0';
    return strncmp(name, "\xEF\xBB\xBF", 3) == 0 ? name + 3 : name;
}

static Fetch next_listed(Paths *paths, bool may_wait, const char **path, Error *error) {
    for (;;) {
        char *name = paths->names.data + paths->name_start;
        char *end = memchr(name, paths->separator, paths->names.length - paths->name_start);
        if (end) {
            *end = '\0';
            paths->name_start += (size_t)(end - name) + 1;
            *path = path_with_slashes(paths->separator ? trim_line(name) : name);
            if (**path)
                return FETCH_ITEM;
        } else if (paths->list < 0) {
            return FETCH_END;
        } else if (!may_wait && !file_has_input(paths->list)) {
            return FETCH_LATER;
        } else if (!read_more_names(paths, error)) {
            *path = paths->options->files_from;
            return FETCH_FAILED;
        }
    }
}

static Fetch next_named(Paths *paths, bool may_wait, const char **path, Error *error) {
    const Options *options = paths->options;
    if (paths->next_argument < options->argument_count) {
        *path = options->arguments[paths->next_argument++];
        return FETCH_ITEM;
    }
    if (options->files_from)
        return next_listed(paths, may_wait, path, error);
    if (options->argument_count > 0 || paths->stdin_given)
        return FETCH_END;
    if (isatty(STDIN_FILENO))
        note("reading from the terminal; end with " BY_SYSTEM("Ctrl-D", "Ctrl-Z and Enter"));
    paths->stdin_given = true;
    *path = "-";
    return FETCH_ITEM;
}

bool paths_can_repeat(const Options *options) {
    Error error;
    Paths *paths = paths_can_list(options) ? paths_open(options, &error) : NULL;
    bool can_repeat = paths;
    for (const char *path; can_repeat && next_named(paths, true, &path, &error) == FETCH_ITEM;)
        can_repeat = !is_pipe(path);
    paths_close(paths);
    return can_repeat;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static Fetch next_in_folder(FTS *folder, const char **path, Error *error) {
    for (FTSENT *entry; (entry = fts_read(folder));) {
        *path = entry->fts_path;
        int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(folder, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            error_set(error, "cannot read it: %s", strerror(entry->fts_errno));
            return FETCH_FAILED;
        } else if (kind == FTS_DEFAULT) {
            error_set(error, "it is not a plain file; to read a pipe, name it as an argument");
            return FETCH_FAILED;
        } else if (kind == FTS_SLNONE || (kind == FTS_F && !in_use_as_output(entry->fts_statp))) {
            return FETCH_ITEM;
        }
    }
    return FETCH_END;
}

Fetch paths_next(Paths *paths, bool may_wait, const char **path, Error *error) {
    for (;;) {
        if (paths->folder) {
            Fetch fetch = next_in_folder(paths->folder, path, error);
            if (fetch != FETCH_END)
                return fetch;
            fts_close(paths->folder);
            paths->folder = NULL;
        }
        struct stat info;
        Fetch fetch = next_named(paths, may_wait, path, error);
        if (fetch != FETCH_ITEM || option_is(*path, "-") || stat(*path, &info) != 0)
            return fetch;
        if (in_use_as_output(&info))
            continue;
        if (!S_ISDIR(info.st_mode))
            return fetch;
        /* Links are followed; fts notices one that leads back to a folder above it. */
        char *roots[] = {(char *)*path, NULL};
        paths->folder = must(fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name));
    }
}
