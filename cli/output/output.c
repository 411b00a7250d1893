/* Opens and writes files of results. */
#include "cli/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/environment.h"
#include "cli/input/paths.h"
#include "cli/job/signals.h"
#include "cli/output/lock.h"

static Output *open_outputs;
static Buffer spared_files; /* [struct stat] */

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void output_spare(const char *path) {
    struct stat file;
    if (stat(path, &file) == 0)
        must_push(&spared_files, &file, sizeof file);
}

bool output_claims(const struct stat *file) {
    struct stat standard;
    for (Output *output = open_outputs; output; output = output->next_open) {
        if (is_same_file(file, &output->identity)) {
            output->is_among_inputs = true;
            return true;
        }
    }
    return (fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(file, &standard)) ||
           (fstat(STDERR_FILENO, &standard) == 0 && is_same_file(file, &standard));
}

static bool names_file(const char *path, const struct stat *file) {
    struct stat named;
    return path && (option_is(path, "-") ? fstat(STDIN_FILENO, &named) : stat(path, &named)) == 0 &&
           is_same_file(file, &named);
}

static bool is_in_use(const struct stat *file, const Options *options) {
    const char *inputs[] = {options->schema,   options->examples, options->files_from, "-",
                            options->baseline, options->golden};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (names_file(inputs[i], file))
            return true;
    for (int i = 0; i < options->argument_count; i++)
        if (names_file(options->arguments[i], file))
            return true;
    for (size_t i = 0; i < spared_files.length / sizeof *file; i++)
        if (is_same_file(file, (const struct stat *)spared_files.data + i))
            return true;
    for (const Output *output = open_outputs; output; output = output->next_open)
        if (is_same_file(file, &output->identity))
            return true;
    return false;
}

/* Walks the paths, so that output_claims sees each. */
static void walk_inputs(const Options *options) {
    Error ignored;
    Options listed = *options;
    if (!paths_can_list(options))
        listed.files_from = NULL;
    Paths *paths = paths_can_list(&listed) ? paths_open(&listed, &ignored) : NULL;
    for (const char *path; paths && paths_next(paths, true, &path, &ignored) != FETCH_END;)
        continue;
    paths_close(paths);
}

static bool check_apart(const Output *output, Error *error) {
    const char *name = output->path ? output->path : "stdout";
    if (output->is_among_inputs && output->is_shard)
        return fail(error,
                    "%s is among the inputs, where the shards' outputs would shift their shares; "
                    "write them to another folder",
                    name);
    return true;
}

static bool fail_to_write(const Output *output, Error *error) {
    return fail(error, "cannot write to %s: %s", output->path ? output->path : "stdout",
                strerror(errno));
}

/* The hidden file `.NAME.ending` beside it. */
static const char *path_beside(const char *real_path, Arena *arena, const char *ending) {
    const char *name = strrchr(real_path, '/') + 1;
    return must(
        arena_printf(arena, "%.*s.%s.%s", (int)(name - real_path), real_path, name, ending));
}

/* Where the plain file is, or would be made; NULL for anything else. */
static const char *find_real_path(const char *path, Arena *arena) {
    char found[PATH_MAX];
    struct stat file;
    if (stat(path, &file) == 0)
        return S_ISREG(file.st_mode) && realpath(path, found) ? must_copy(arena, found) : NULL;
    if (errno != ENOENT)
        return NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *folder = slash ? must(arena_copy(arena, path, (size_t)(name - path))) : ".";
    ssize_t length = readlink(path, found, sizeof found - 1);
    if (length <= 0)
        return realpath(folder, found) ? must(path_join(arena, found, name)) : NULL;
    found[length] = '\0';
    return find_real_path(*found == '/' ? found : must(path_join(arena, folder, found)), arena);
}

/* The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or -1. The shell has
 * already chosen whether that one truncates or appends. */
static int inherited_descriptor(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        char *end = NULL;
        long number = strncmp(path, folders[i], length) == 0 ? strtol(path + length, &end, 10) : -1;
        if (number >= 0 && number <= INT_MAX && end > path + length && !*end)
            return (int)number;
    }
    struct stat link, file;
    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode))
        for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
            if (fstat(standard, &file) == 0 && names_file(path, &file))
                return standard;
    return -1;
}

static Status take_lock(Output *output, const Options *options) {
    const char *path = path_beside(output->real_path, &output->arena, "journal");
    output->journal_file = lock_take(path);
    if (output->journal_file >= 0) {
        output->journal_path = path;
    } else if (errno == EWOULDBLOCK) {
        note("another run is writing %s; wait for it, or choose another name", output->path);
        return STATUS_SYSTEM;
    } else if (options->resume) {
        note("cannot use the journal %s: %s", path, strerror(errno));
        return STATUS_SYSTEM;
    }
    return STATUS_OK;
}

static bool open_file(Output *output, int inherited) {
    if (inherited >= 0) {
        output->file = fcntl(inherited, F_DUPFD_CLOEXEC, 3);
    } else if (output->real_path) {
        output->file = open(output->real_path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
        output->created = output->file >= 0;
        if (!output->created && errno == EEXIST)
            output->file = open(output->real_path, O_WRONLY | O_CLOEXEC);
    } else if (output->path) {
        output->file = open(output->path, O_WRONLY | O_CLOEXEC);
    } else {
        output->file = STDOUT_FILENO;
    }
    return output->file >= 0 && fstat(output->file, &output->identity) == 0;
}

static bool check_replaceable(Output *output, OutputKind kind, const Options *options,
                              Error *error) {
    static const char *const kinds[] = {
        [OUTPUT_VALUE] = "value", [OUTPUT_RECORDS] = "records", [OUTPUT_REPORT] = "report"};
    Earlier *earlier = &output->earlier;
    *earlier = (Earlier){.is_ours = !S_ISBLK(output->identity.st_mode)};
    if (output->real_path && output->identity.st_size > 0)
        *earlier = earlier_inspect(output->real_path, kind, options);
    bool has_journal = output->journal_path && lseek(output->journal_file, 0, SEEK_END) > 0;
    if (!earlier->is_ours || (earlier->may_be_golden && !has_journal))
        return fail(error,
                    "writing to %s would overwrite a file that is not the %s of an earlier run%s; "
                    "choose another name, or remove the file",
                    output->path, kinds[kind], earlier->is_ours ? " over such paths" : "");
    for (int i = 0; earlier->has_results && !options->resume && i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        if (!option_is(argument, "-") && access(argument, F_OK) != 0)
            return fail(error, "%s: %s; %s is left as it was", argument, strerror(errno),
                        output->path);
    }
    return true;
}

static Status refuse_in_use(const char *path) {
    note("writing to %s would overwrite another file of this run; choose another name", path);
    return STATUS_USAGE;
}

Status output_open(Output *output, const char *path, OutputKind kind, const Options *options) {
    Error error;
    struct stat file;
    path = option_is(path, "-") ? NULL : path;
    if (path && stat(path, &file) == 0 && is_in_use(&file, options))
        return refuse_in_use(path);
    *output = (Output){.path = path, .file = -1, .is_open = true, .next_open = open_outputs};
    open_outputs = output;
    int inherited = path ? inherited_descriptor(path) : -1;
    if (path && inherited < 0)
        output->real_path = find_real_path(path, &output->arena);
    if (options->resume && !output->real_path) {
        note("--resume needs --output with a plain file, in a folder that exists");
        return STATUS_USAGE;
    }
    Status status = output->real_path ? take_lock(output, options) : STATUS_OK;
    if (status != STATUS_OK)
        return status;
    if (!open_file(output, inherited)) {
        (void)fail_to_write(output, &error);
        return stop(STATUS_SYSTEM, &error);
    }
    for (int i = 0; output->created && i < options->argument_count; i++)
        if (names_file(options->arguments[i], &output->identity))
            return refuse_in_use(path);
    output->mode = output->identity.st_mode & ACCESSPERMS;
    output->is_shard = options->shard.count > 0;
    if (output->is_shard && S_ISREG(output->identity.st_mode))
        walk_inputs(options);
    if (!check_apart(output, &error) || (path && !check_replaceable(output, kind, options, &error)))
        return stop(STATUS_USAGE, &error);
    output->is_deferred = options->resume || output->earlier.has_results;
    if (output->created && output->is_deferred) {
        unlink(output->real_path);
        output->created = false;
        output->identity = (struct stat){0};
    }
    if (output->created)
        signals_remove(output->real_path);
    if (output->journal_path && lseek(output->journal_file, 0, SEEK_END) == 0)
        signals_remove(output->journal_path);
    return STATUS_OK;
}

int temporary_file(void) {
    char path[PATH_MAX];
    const char *folder = setting("TMPDIR");
    snprintf(path, sizeof path, "%s/extract-XXXXXX", folder ? folder : "/tmp");
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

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

static bool open_partial(Output *output) {
    const char *path = path_beside(output->real_path, &output->arena, "partial");
    remove_stale_partial(path);
    close(output->file);
    output->file = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, output->mode);
    if (output->file < 0) {
        output->file = temporary_file();
        return output->file >= 0;
    }
    output->partial_path = path;
    signals_remove(path);
    if (output->identity.st_nlink > 0 &&
        fchown(output->file, output->identity.st_uid, output->identity.st_gid) != 0)
        (void)!fchown(output->file, (uid_t)-1, output->identity.st_gid);
    fchmod(output->file, output->mode);
    return true;
}

static bool start_writing(Output *output) {
    if (output->started)
        return true;
    output->started = true;
    if (output->is_deferred)
        return open_partial(output);
    signals_keep(output->real_path);
    return !output->real_path || ftruncate(output->file, 0) == 0;
}

bool write_all(int file, const char *bytes, size_t length) {
    for (size_t at = 0; at < length;) {
        ssize_t written = write(file, bytes + at, length - at);
        if (written >= 0)
            at += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool output_write(Output *output, Buffer *bytes, Error *error) {
    if (!check_apart(output, error))
        return false;
    if (!start_writing(output))
        return fail_to_write(output, error);
    if (!output->path)
        progress_clear();
    if (!write_all(output->file, must_data(bytes), bytes->length)) {
        (void)fail_to_write(output, error);
        if (output->real_path) /* half a record is worse than none */
            (void)!ftruncate(output->file, output->length);
        return false;
    }
    output->length += (off_t)bytes->length;
    buffer_truncate(bytes, 0);
    return true;
}

/* For a file that can be written but not renamed over, such as one mounted into a container. */
static bool copy_into_place(const Output *output) {
    int file = open(output->real_path, O_WRONLY | O_CLOEXEC | O_CREAT, output->mode);
    if (file < 0)
        return false;
    /* The room is claimed first, so that a full disk leaves the old content. */
    bool copied = output->length == 0 ||
                  fallocate(file, FALLOC_FL_KEEP_SIZE, 0, output->length) == 0 ||
                  errno == EOPNOTSUPP;
    char chunk[1 << 16];
    for (off_t at = 0; copied && at < output->length;) {
        ssize_t length = pread(output->file, chunk, sizeof chunk, at);
        copied = length > 0 && write_all(file, chunk, (size_t)length);
        at += length;
    }
    copied = copied && ftruncate(file, output->length) == 0;
    return close(file) == 0 && copied;
}

static bool replace_file(Output *output) {
    if (output->partial_path && fsync(output->file) != 0)
        return false;
    if (!output->partial_path || rename(output->partial_path, output->real_path) != 0)
        return copy_into_place(output);
    signals_keep(output->partial_path);
    output->partial_path = NULL;
    return true;
}

bool output_finish(Output *output, Error *error) {
    if (!check_apart(output, error))
        return false;
    if (!start_writing(output))
        return fail_to_write(output, error);
    output->finished = true;
    if (output->is_deferred)
        return replace_file(output) || fail_to_write(output, error);
    /* A network file system may report a full disk only on a close, and any close will do. */
    int twin = dup(output->file);
    return twin < 0 || close(twin) == 0 || fail_to_write(output, error);
}

void output_close(Output *output) {
    if (!output->is_open)
        return;
    Output **link = &open_outputs;
    while (*link != output)
        link = &(*link)->next_open;
    *link = output->next_open;
    signals_keep(output->real_path);
    signals_keep(output->partial_path);
    signals_keep(output->journal_path);
    if (output->path && output->file >= 0)
        close(output->file);
    if (output->real_path && output->created && !output->started)
        unlink(output->real_path);
    if (output->partial_path)
        unlink(output->partial_path);
    if (output->is_deferred && output->earlier.has_results && !output->finished)
        note("%s is left as it was, with the results of an earlier run", output->path);
    if (output->journal_path)
        lock_release(output->journal_file, output->journal_path);
    arena_free(&output->arena);
    output->is_open = false;
}

Status output_print(Buffer *text) {
    Output output = {.file = STDOUT_FILENO};
    Error error;
    bool written = output_write(&output, text, &error);
    buffer_free(text);
    return written ? STATUS_OK : stop(STATUS_SYSTEM, &error);
}
