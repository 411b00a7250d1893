/* Opens and writes files of results. */
#include "cli/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/signals.h"
#include "cli/input/paths.h"
#include "cli/output/file/lock.h"

/* Walks the paths, so that in_use_as_output sees each. */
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

static bool check_outside_inputs(const Output *output, Error *error) {
    const char *name = output->path ? output->path : "stdout";
    if (output->open.is_among_inputs && output->is_shard)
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

static Status take_lock(Output *output, const Options *options) {
    const char *path = hidden_path(output->real_path, &output->arena, "journal");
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
    return output->file >= 0 && fstat(output->file, &output->open.identity) == 0;
}

/* A value must satisfy the schema, unless its checksum shows that a run wrote it. */
static bool is_own_value(const Output *output, const Session *session) {
    return (output->verification == CONTENT_VERIFIED && !output->earlier.is_json) ||
           earlier_fits_schema(output->real_path, session);
}

static bool check_content(Output *output, const Session *session, const Options *options,
                          Error *error) {
    static const char *const kinds[] = {[OUTPUT_VALUE] = "value",
                                        [OUTPUT_RECORDS] = "records",
                                        [OUTPUT_REPORT] = "report",
                                        [OUTPUT_PROFILE] = "profile"};
    static const char remedy[] = "choose another name, or remove the file";
    Earlier *earlier = &output->earlier;
    *earlier = (Earlier){.is_ours = !S_ISBLK(output->open.identity.st_mode)};
    if (output->real_path && output->open.identity.st_size > 0)
        *earlier = earlier_inspect(output->real_path, output->kind, options);
    if (earlier->is_ours && !earlier->is_blank && output->open.identity.st_size > 0)
        output->verification = checksums_verify(&output->checksums, output->real_path);
    if (output->verification == CONTENT_EDITED)
        return fail(error, "%s was edited after it was written, and this run would undo that; %s",
                    output->path, remedy);
    if (!earlier->is_ours ||
        (output->kind == OUTPUT_VALUE && earlier->has_results && !is_own_value(output, session)))
        return fail(error,
                    "writing to %s would overwrite a file that is not the %s of an earlier run; %s",
                    output->path, kinds[output->kind], remedy);
    bool has_journal = output->journal_path && lseek(output->journal_file, 0, SEEK_END) > 0;
    if (earlier->may_be_golden && output->verification != CONTENT_VERIFIED && !has_journal)
        return fail(error, "writing to %s would overwrite what seems to be a golden file; %s",
                    output->path, remedy);
    return true;
}

/* A mistyped argument must not replace results with an error record. */
static bool check_arguments(const Output *output, const Options *options, Error *error) {
    const Earlier *earlier = &output->earlier;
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

Status output_open(Output *output, const char *path, OutputKind kind, const Session *session,
                   const Options *options) {
    Error error;
    struct stat file;
    path = option_is(path, "-") ? NULL : path;
    if (path && stat(path, &file) == 0 && in_use(&file, options))
        return refuse_in_use(path);
    *output = (Output){.path = path, .file = -1, .is_open = true, .kind = kind};
    in_use_add_output(&output->open);
    /* The shell has already chosen whether such a descriptor truncates or appends. */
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
        if (names_file(options->arguments[i], &output->open.identity))
            return refuse_in_use(path);
    output->mode = output->open.identity.st_mode & ACCESSPERMS;
    output->is_shard = options->shard.count > 0;
    if (output->is_shard && S_ISREG(output->open.identity.st_mode))
        walk_inputs(options);
    if (output->real_path && kind != OUTPUT_REPORT)
        checksums_open(&output->checksums, output->real_path, output->mode, &output->arena);
    if (!check_outside_inputs(output, &error) ||
        (path && !check_content(output, session, options, &error)) ||
        !check_arguments(output, options, &error))
        return stop(STATUS_USAGE, &error);
    output->is_deferred = options->resume || output->earlier.has_results ||
                          (kind == OUTPUT_PROFILE && output->real_path);
    if (output->real_path && output->created && output->is_deferred) {
        unlink(output->real_path);
        output->created = false;
        output->open.identity = (struct stat){0};
    }
    if (output->created)
        signals_remove(output->real_path);
    if (output->journal_path && lseek(output->journal_file, 0, SEEK_END) == 0)
        signals_remove(output->journal_path);
    return STATUS_OK;
}

static bool start_writing(Output *output) {
    if (output->started)
        return true;
    output->started = true;
    if (output->is_deferred) {
        close(output->file);
        output->replacement = (Replacement){
            .arena = &output->arena, .real_path = output->real_path, .mode = output->mode};
        output->file = replace_begin(&output->replacement, &output->open.identity);
        return output->file >= 0;
    }
    signals_keep(output->real_path);
    return !output->real_path || ftruncate(output->file, 0) == 0;
}

bool output_write(Output *output, Buffer *bytes, Error *error) {
    if (!check_outside_inputs(output, error))
        return false;
    if (!start_writing(output))
        return fail_to_write(output, error);
    if (!output->path)
        progress_clear();
    if (!output->is_deferred)
        checksums_add(&output->checksums, must_data(bytes), bytes->length);
    if (!write_all(output->file, must_data(bytes), bytes->length)) {
        (void)fail_to_write(output, error);
        if (output->real_path) /* removes the torn record */
            (void)!ftruncate(output->file, output->length);
        return false;
    }
    output->length += (off_t)bytes->length;
    buffer_truncate(bytes, 0);
    return true;
}

static bool has_changed_since_open(const Output *output) {
    const struct stat *then = &output->open.identity;
    struct stat now;
    return stat(output->real_path, &now) == 0 &&
           (!is_same_file(&now, then) || now.st_size != then->st_size ||
            now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

/* Results without checksums may come from an earlier version, or may hold a user's edits. */
static bool back_up_if_unverified(Output *output) {
    bool is_unverified = output->earlier.has_results && output->verification != CONTENT_VERIFIED;
    if (output->kind == OUTPUT_REPORT || !(is_unverified || has_changed_since_open(output)))
        return true;
    uint64_t hash = hash_file_at(output->real_path);
    if (!hash || hash == hash_file(output->file))
        return true;
    const char *path = NULL;
    if (!replace_back_up(&output->replacement, hash, &path))
        return false;
    if (path)
        note("%s may hold more than an earlier run wrote, so a copy is kept as %s", output->path,
             path);
    checksums_add_unverified(&output->checksums, hash);
    return true;
}

static bool replace_file(Output *output) {
    if (!back_up_if_unverified(output))
        return false;
    checksums_add_file(&output->checksums, output->file);
    return replace_commit(&output->replacement, output->file, output->length);
}

bool output_finish(Output *output, Error *error) {
    if (!check_outside_inputs(output, error))
        return false;
    if (!start_writing(output))
        return fail_to_write(output, error);
    output->finished = true;
    if (output->is_deferred)
        return replace_file(output) || fail_to_write(output, error);
    /* A network file system may report a full disk only on a close, and any close will do. */
    int copy = dup(output->file);
    return copy < 0 || close(copy) == 0 || fail_to_write(output, error);
}

void output_close(Output *output) {
    if (!output->is_open)
        return;
    in_use_remove_output(&output->open);
    signals_keep(output->real_path);
    signals_keep(output->journal_path);
    if (output->path && output->file >= 0)
        close(output->file);
    if (output->real_path && output->created && !output->started)
        unlink(output->real_path);
    replace_end(&output->replacement);
    checksums_close(&output->checksums);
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
