/* Downloads one file: locks, resumes, checks and links it. */
#include "cli/hub/download.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/hub/checksum.h"
#include "cli/hub/folders.h"
#include "cli/status.h"

typedef struct {
    const RepoFile *file;
    const char *blob, *partial, *link, *lock; /* paths */
    int descriptor;                           /* of `partial` */
    uint64_t position;

    double started, shown; /* by clock_now */
    uint64_t received;
} Download;

static bool locate(const Repo *repo, const RepoFile *file, Download *download) {
    Arena *arena = repo->arena;
    const char *lock_name = arena_printf(arena, "%s.lock", file->checksum);
    *download = (Download){
        .file = file,
        .blob = arena_printf(arena, "%s/blobs/%s", repo->folder, file->checksum),
        .partial = arena_printf(arena, "%s/blobs/%s.incomplete", repo->folder, file->checksum),
        .link = path_join(arena, repo->snapshot, file->path),
        .lock = path_join(arena, repo_lock_folder(arena, repo->name), lock_name),
    };
    return download->blob && download->partial && download->link && download->lock;
}

static uint64_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

uint64_t download_remaining(const Repo *repo, const RepoFile *file) {
    Download download;
    if (!locate(repo, file, &download))
        return file->size;
    if (size_of(download.blob) == file->size || size_of(download.link) == file->size)
        return 0;
    uint64_t present = size_of(download.partial);
    return present <= file->size ? file->size - present : file->size;
}

static void show_progress(Download *download) {
    double now = clock_now();
    double done = (double)download->position, size = (double)download->file->size;
    if (now - download->shown < 0.2 && done < size)
        return;
    download->shown = now;
    double rate = (double)download->received / (now - download->started + 1e-3);
    unsigned long left = (unsigned long)((size - done) / (rate + 1));
    progress_show("%-32.32s %3.0f%% of %.1f MB, %.1f MB/s, %lu:%02lu left", download->file->path,
                  100 * done / size, size / 1e6, rate / 1e6, left / 60, left % 60);
}

static bool fail_to_write(const char *path, Error *error) {
    return fail(error, "cannot write %s: %s; make room there, or set HF_HOME to another folder",
                path, strerror(errno));
}

static bool store(void *context, uint64_t position, const char *bytes, size_t length,
                  Error *error) {
    Download *download = context;
    if (position + length > download->file->size)
        return fail(error, "the hub sent more bytes than it listed; check HF_ENDPOINT");
    if (position < download->position && ftruncate(download->descriptor, (off_t)position) != 0)
        return fail_to_write(download->partial, error);
    download->position = position;
    for (const char *end = bytes + length; bytes < end;) {
        ssize_t written =
            pwrite(download->descriptor, bytes, (size_t)(end - bytes), (off_t)download->position);
        if (written < 0)
            return fail_to_write(download->partial, error);
        bytes += written;
        download->position += (uint64_t)written;
    }
    download->received += length;
    show_progress(download);
    return true;
}

/* Requests the remaining bytes, and retries while that makes progress. */
static bool receive_rest(const Repo *repo, Download *download, Error *error) {
    Buffer path = {0};
    buffer_printf(&path, "%s/%s/resolve/%s/", repo->name->owner, repo->name->repo, repo->commit);
    http_escape(&path, download->file->path, "/");
    HttpRequest request = {
        .path = path.failed ? NULL : path.data, .receive = store, .context = download};
    download->started = clock_now();
    download->shown = 0;
    download->received = 0;

    uint64_t furthest = download->position;
    Retries retries = {0};
    while (download->position < download->file->size) {
        request.offset = download->position;
        HttpOutcome outcome = http_get(repo->http, &request, error);
        if (outcome == HTTP_REFUSED)
            break;
        if (outcome == HTTP_DONE)
            error_set(error, "the hub sent fewer bytes than it listed; try again later");
        if (download->position > furthest) {
            furthest = download->position;
            retries = (Retries){0};
        } else if (!http_wait_to_retry(repo->http, &retries, error)) {
            break;
        }
    }
    progress_clear();
    buffer_free(&path);
    return download->position == download->file->size;
}

static bool complete_partial(const Repo *repo, Download *download, Error *error) {
    download->descriptor = open(download->partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (download->descriptor < 0)
        return fail_to_write(download->partial, error);
    download->position = size_of(download->partial);
    bool complete = receive_rest(repo, download, error) &&
                    (fsync(download->descriptor) == 0 || fail_to_write(download->partial, error));
    close(download->descriptor);
    return complete;
}

static bool fetch_blob(const Repo *repo, Download *download, Error *error) {
    if (size_of(download->partial) > download->file->size)
        unlink(download->partial);
    /* If bytes left by an earlier run were bad, starting over may help. */
    for (int tries = size_of(download->partial) > 0 ? 2 : 1; tries > 0; tries--) {
        if (!complete_partial(repo, download, error))
            return false;
        if (checksum_matches(download->partial, download->file))
            return rename(download->partial, download->blob) == 0 ||
                   fail_to_write(download->blob, error);
        unlink(download->partial);
    }
    return fail(error, "the download does not match the hub's checksum and was removed; try again, "
                       "and check any proxy or mirror");
}

/* The link is relative, so that the cache can be moved. */
static bool link_blob(const Download *download, Error *error) {
    Buffer target = {0};
    for (const char *at = download->file->path; *at; at++)
        if (*at == '/')
            buffer_add_text(&target, "../");
    if (!buffer_printf(&target, "../../blobs/%s", download->file->checksum)) {
        buffer_free(&target);
        return fail_memory(error);
    }
    unlink(download->link);
    /* Where the file system has no links, huggingface_hub too keeps the file itself there. */
    bool linked =
        symlink(target.data, download->link) == 0 ||
        ((errno == EPERM || errno == EOPNOTSUPP) && rename(download->blob, download->link) == 0) ||
        fail_to_write(download->link, error);
    buffer_free(&target);
    return linked;
}

/* Returns a descriptor that holds the lock until it is closed, or -1. */
static int take_lock(const Download *download, Error *error) {
    if (!make_parents(download->lock, 0777, error))
        return -1;
    int lock = open(download->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) {
        fail_to_write(download->lock, error);
        return -1;
    }
    /* Some network file systems have no locks. The checksum still guards the result. */
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        note("waiting for another download of %s", download->file->path);
        flock(lock, LOCK_EX);
    }
    return lock;
}

bool download_file(const Repo *repo, const RepoFile *file, Error *error) {
    Download download;
    if (!locate(repo, file, &download))
        return fail_memory(error);
    if (checksum_matches(download.link, file))
        return true;
    int lock = take_lock(&download, error);
    if (lock < 0)
        return false;
    /* The link is checked again because another download may just have made it. */
    bool done = checksum_matches(download.link, file) ||
                (make_parents(download.blob, 0777, error) &&
                 (checksum_matches(download.blob, file) || fetch_blob(repo, &download, error)) &&
                 make_parents(download.link, 0777, error) && link_blob(&download, error));
    close(lock);
    if (!done)
        error_set(error, "%s: %s", file->path, error->message);
    return done;
}
