/* `extract pull`: downloads a model and keeps track of the default one. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "cli/hub/download.h"
#include "cli/hub/folders.h"
#include "cli/hub/hub.h"
#include "cli/hub/listing.h"
#include "cli/hub/ollama.h"
#include "cli/hub/resolve.h"
#include "cli/status.h"
#include "extraction/extract.h"

/* Reports the download's size, and fails early if it cannot succeed. */
static bool plan_download(const Repo *repo, const Listing *listing, Error *error) {
    double needed = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const RepoFile *file = &listing->files[i];
        if (file->chosen && !file->checksum)
            return fail(error, "the model is gated; accept its terms on the hub and set HF_TOKEN");
        if (file->chosen)
            needed += (double)download_remaining(repo, file);
    }
    if (!make_parents(path_join(repo->arena, repo->folder, ""), 0777, error))
        return fail(error, "%s; set HF_HOME to a folder that you can write", error->message);
    double room = folder_free_bytes(repo->folder);
    if (room < needed)
        return fail(error,
                    "it needs %.0f MB, and %s has %.0f MB free; make room there, or set "
                    "HF_HOME to another disk",
                    needed / 1e6, repo->folder, room / 1e6);
    if (needed > 0)
        note("downloading %.1f MB of %s", needed / 1e6, repo->name->text);
    else
        note("%s is already here; checking it", repo->name->text);
    return true;
}

static bool save_revision(const Repo *repo, Error *error) {
    const char *revision = repo->name->revision;
    if (strcmp(revision, repo->commit) == 0)
        return true;
    const char *path = arena_printf(repo->arena, "%s/refs/%s", repo->folder, revision);
    const char *saved = read_first_line(repo->arena, path);
    return (saved && strcmp(saved, repo->commit) == 0) ||
           replace_file(repo->arena, path, repo->commit, error);
}

/* The engine looks for an mmproj file beside the model's, which may lie in a folder of its own. */
static void settle_tower(const Repo *repo, const Listing *listing, const char *entry) {
    const RepoFile *tower = chosen_tower_file(listing->files, listing->count);
    const char *slash = strrchr(entry, '/');
    const char *needed = *entry ? "mmproj file"
                         : holds_only_openvino(listing->files, listing->count)
                             ? "vision tower in GGUF or safetensors"
                             : "preprocessor_config.json";
    if (!tower && listing->takes_images)
        note("%s has no %s, so the model %s; to show it the pages, pull a build that has one",
             repo->name->text, needed,
             BY_SYSTEM("will read scans only through OCR", "cannot read scans"));
    if (!tower || !slash || strchr(tower->path, '/'))
        return;
    Buffer target = {0};
    for (const char *at = entry; (at = strchr(at, '/')); at++)
        buffer_add_text(&target, "../");
    buffer_add_text(&target, tower->path);
    const char *link = must(arena_printf(repo->arena, "%s/%.*s/%s", repo->snapshot,
                                         (int)(slash - entry), entry, tower->path));
    if (symlink(must_data(&target), link) != 0 && errno != EEXIST)
        note("cannot link %s: %s; copy %s there to show the model images", link, strerror(errno),
             tower->path);
    buffer_free(&target);
}

static const char *download_model(Http *http, Arena *arena, const HubName *name, Listing *listing,
                                  Error *error) {
    const char *entry = "";
    if (choose_files(name, listing->files, listing->count, &entry, error) != CHOICE_MADE)
        return NULL;
    Repo repo = {http, arena, name, listing->commit, repo_folder(arena, name), NULL};
    repo.snapshot = path_join(arena, path_join(arena, repo.folder, "snapshots"), repo.commit);
    const char *path = *entry ? path_join(arena, repo.snapshot, entry) : repo.snapshot;
    if (!path) {
        error_set(error, "there is no home folder to keep it in; set HF_HOME");
        return NULL;
    }
    if (!plan_download(&repo, listing, error))
        return NULL;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->files[i].chosen && !download_file(&repo, &listing->files[i], error))
            return NULL;
    settle_tower(&repo, listing, entry);
    /* Last, so that the name leads to the old model until the new one is whole. */
    return save_revision(&repo, error) ? path : NULL;
}

static bool is_offline_mode(void) {
    const char *value = setting("HF_HUB_OFFLINE");
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "on") == 0);
}

/* `error` holds why the hub is unavailable, and is kept if there is no local copy. */
static const char *use_local_copy(Arena *arena, const HubName *name, const Error *error) {
    Error ignored;
    const char *path = find_pulled_model(arena, name, &ignored);
    if (path)
        note("using the copy on this machine, unchecked: %s", error->message);
    return path;
}

static const char *obtain_model(Arena *arena, const HubName *name, Error *error) {
    if (is_offline_mode()) {
        error_set(error, "HF_HUB_OFFLINE is set; unset it to reach the hub");
        return use_local_copy(arena, name, error);
    }
    Http *http = http_open(error);
    if (!http)
        return NULL;
    Listing listing;
    HttpOutcome outcome = listing_fetch(http, arena, name, &listing, error);
    const char *path = NULL;
    if (outcome == HTTP_DONE)
        path = download_model(http, arena, name, &listing, error);
    else if (outcome == HTTP_INTERRUPTED)
        path = use_local_copy(arena, name, error);
    http_close(http);
    return path;
}

static bool set_default(Arena *arena, const char *model, Error *error) {
    const char *line = arena_printf(arena, "%s\n", model);
    if (!line)
        return fail_memory(error);
    if (!replace_file(arena, default_model_file(arena), line, error))
        return fail(error, "cannot make %s the default model: %s; set EXTRACT_MODEL instead", model,
                    error->message);
    note("the default model is now %s", model);
    return true;
}

/* Checks what can be checked without loading the model. */
static bool check_is_model(const char *path, Error *error) {
    uint64_t fingerprint;
    if (!extract_model_fingerprint(path, &fingerprint, error))
        return false;
    char magic[4];
    FileInfo info;
    int file = file_open(path, OPEN_READ);
    bool is_model =
        file >= 0 && file_info(file, &info) &&
        (info.is_folder || (file_read_at(file, magic, sizeof magic, 0) == sizeof magic &&
                            memcmp(magic, "GGUF", sizeof magic) == 0));
    file_close(file);
    return is_model || fail(error, "%s is no model; give a GGUF file or a checkpoint folder", path);
}

/* For a name that is not a hub name. `error` is kept unless Ollama has the model. */
static HubOutcome default_to_ollama(Arena *arena, const char *model, Buffer *out, Error *error) {
    const char *path = NULL;
    if (!ollama_find_model(arena, model, &path, error))
        return HUB_FAILED;
    if (!path)
        return HUB_BAD_NAME;
    if (!check_is_model(path, error) || !set_default(arena, model, error))
        return HUB_FAILED;
    buffer_printf(out, "%s\n", path);
    return HUB_PULLED;
}

static HubOutcome pull(Arena *arena, const char *model, bool make_default, Buffer *out,
                       Error *error) {
    char local[PATH_MAX];
    if (make_default && realpath(model, local)) {
        if (!check_is_model(local, error) || !set_default(arena, local, error))
            return HUB_FAILED;
        buffer_printf(out, "%s\n", local);
        return HUB_PULLED;
    }

    HubName name;
    if (!hub_name_parse(model, &name, error))
        return make_default ? default_to_ollama(arena, model, out, error) : HUB_BAD_NAME;
    bool has_default = find_default_model(arena, error) != NULL &&
                       read_first_line(arena, default_model_file(arena)) != NULL;
    const char *path = obtain_model(arena, &name, error);
    if (!path) {
        error_set(error, "cannot pull %s: %s", name.text, error->message);
        return HUB_FAILED;
    }
    if ((make_default || !has_default) && !set_default(arena, name.text, error)) {
        if (make_default)
            return HUB_FAILED;
        note("%s", error->message);
    }
    buffer_printf(out, "%s\n", path);
    return HUB_PULLED;
}

HubOutcome hub_pull(const char *name, bool make_default, Buffer *out, Error *error) {
    Arena arena = {0};
    HubOutcome outcome = pull(&arena, name, make_default, out, error);
    arena_free(&arena);
    return outcome;
}
