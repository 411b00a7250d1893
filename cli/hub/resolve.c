/* Turns a model's name into a path, without the network. */
#include "cli/hub/resolve.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/os/path.h"
#include "cli/hub/choose.h"
#include "cli/hub/folders.h"
#include "cli/hub/hub.h"
#include "cli/hub/ollama.h"

/* Adds a RepoFile for each file below the folder. Skips links to missing blobs. */
static void list_snapshot(Arena *arena, char *snapshot, Buffer *files) {
    char *roots[] = {snapshot, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return;
    size_t skip = strlen(snapshot) + 1;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_info != FTS_F || entry->fts_level == 0)
            continue;
        RepoFile file = {.path = arena_printf(arena, "%s", entry->fts_path + skip)};
        if (file.path)
            buffer_add(files, &file, sizeof file);
    }
    fts_close(walk);
}

static Choice find_in_snapshot(Arena *arena, const HubName *name, char *snapshot, const char **path,
                               Error *error) {
    Buffer files = {0};
    if (snapshot)
        list_snapshot(arena, snapshot, &files);
    const char *entry = "";
    Choice choice =
        choose_files(name, (RepoFile *)files.data, files.length / sizeof(RepoFile), &entry, error);
    buffer_free(&files);
    if (choice == CHOICE_MADE)
        *path = *entry ? path_join(arena, snapshot, entry) : snapshot;
    return choice;
}

/* Fetching any one file of a newer commit moves "main" to a snapshot that lacks the rest, and must
 * not lose a model that was pulled before. */
static const char *find_in_newest_snapshot(Arena *arena, const HubName *name,
                                           const char *snapshots) {
    FolderList commits;
    if (!snapshots || !folder_list(arena, snapshots, &commits))
        return NULL;
    const char *found = NULL;
    time_t newest = 0;
    for (size_t i = 0; i < commits.count; i++) {
        char *snapshot = path_join(arena, snapshots, commits.names[i]);
        struct stat status;
        Error ignored;
        if (snapshot && is_hex(commits.names[i], COMMIT_DIGITS) && stat(snapshot, &status) == 0 &&
            status.st_mtime >= newest &&
            find_in_snapshot(arena, name, snapshot, &found, &ignored) == CHOICE_MADE)
            newest = status.st_mtime;
    }
    return found;
}

const char *find_pulled_model(Arena *arena, const HubName *name, Error *error) {
    const char *repo = repo_folder(arena, name);
    const char *snapshots = path_join(arena, repo, "snapshots");
    const char *commit = name->revision;
    if (!is_hex(commit, COMMIT_DIGITS))
        commit = read_first_line(arena, path_join(arena, path_join(arena, repo, "refs"), commit));

    const char *path = NULL;
    if (commit && is_hex(commit, COMMIT_DIGITS)) {
        char *snapshot = path_join(arena, snapshots, commit);
        if (find_in_snapshot(arena, name, snapshot, &path, error) == CHOICE_AMBIGUOUS)
            return NULL;
        if (!path && strcmp(name->revision, "main") == 0)
            path = find_in_newest_snapshot(arena, name, snapshots);
    }
    if (!path)
        error_set(error, "the model %s is not on this machine; run: extract pull %s", name->text,
                  name->text);
    return path;
}

/* "models/m.gguf" has the form of a hub name, and so have a few real repositories. */
static bool names_gguf_file(const char *model) {
    const char *extension = strrchr(model, '.');
    return extension && strcmp(extension, ".gguf") == 0 && !strchr(model, ':');
}

static const char *find_model(Arena *arena, const char *model, Error *error) {
    struct stat status;
    if (stat(model, &status) == 0)
        return model;
    int cause = errno;
    HubName name;
    bool is_hub_name = hub_name_parse(model, &name, error);
    const char *path = is_hub_name ? find_pulled_model(arena, &name, error) : NULL;
    if (!path && !ollama_find_model(arena, model, &path, error))
        return NULL;
    if (path || (is_hub_name && !names_gguf_file(model)))
        return path;
    error_set(error,
              "cannot open the model '%s': %s; give a GGUF file, a checkpoint folder, a hub "
              "name, owner/repo[:QUANT][@revision], or a name from `ollama list`",
              model, strerror(cause));
    const char *store = strchr(model, '/') ? NULL : ollama_forbidden_store(arena);
    if (store)
        error_set(error,
                  "%s. You may not read Ollama's models in %s; join the group that owns them",
                  error->message, store);
    return NULL;
}

const char *find_default_model(Arena *arena, Error *error) {
    const char *model = read_first_line(arena, default_model_file(arena));
    if (!model) {
        /* Another program may have fetched it. */
        const char *path = find_model(arena, HUB_RECOMMENDED_MODEL, error);
        if (!path)
            error_set(error, "there is no model yet; run `extract pull` for one that suits "
                             "this machine, or give --model");
        return path;
    }
    const char *path = find_model(arena, model, error);
    if (!path)
        error_set(error, "the default model is gone: %s", error->message);
    return path;
}

char *hub_resolve(const char *model, Error *error) {
    Arena arena = {0};
    const char *asked = model ? model : setting("EXTRACT_MODEL");
    const char *path = asked ? find_model(&arena, asked, error) : find_default_model(&arena, error);
    if (!path && asked && !model)
        error_set(error, "EXTRACT_MODEL: %s", error->message);
    char *copy = path ? path_with_slashes(strdup(path)) : NULL;
    if (path && !copy)
        (void)fail_memory(error);
    arena_free(&arena);
    return copy;
}

char *hub_model_name(Arena *arena, const char *path) {
    char *listed = ollama_model_name(arena, path);
    if (listed)
        return listed;
    static const char mark[] = "/models--";
    const char *owner = strstr(path, mark);
    owner = owner && !names_gguf_file(path) ? owner + strlen(mark) : NULL;
    const char *repo = owner ? strstr(owner, "--") : NULL;
    if (repo)
        return arena_printf(arena, "%.*s/%.*s", (int)(repo - owner), owner,
                            (int)strcspn(repo + 2, "/"), repo + 2);
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    return arena_copy(arena, path + start, end - start);
}
