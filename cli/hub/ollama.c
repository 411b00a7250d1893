/* Reads Ollama's store: manifests/HOST/NAMESPACE/MODEL/TAG lists the files in blobs/. */
#include "cli/hub/ollama.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/environment.h"
#include "cli/hub/name.h"

#define DEFAULT_HOST "registry.ollama.ai/"
#define DEFAULT_NAMESPACE "library/"
#define LAYER_TYPE "application/vnd.ollama.image."

enum { STORES = 3, NAME_PARTS = 4, SHA256_DIGITS = 64, MAX_MANIFEST_BYTES = 16 << 20 };

/* The folders in the order of search; NULL for one that is not set. */
static const char *store_folder(Arena *arena, int index) {
    if (index == 0)
        return path_setting(arena, "OLLAMA_MODELS");
    if (index == 1)
        return path_join(arena, home_folder(arena), ".ollama/models");
    return "/usr/share/ollama/.ollama/models"; /* of the Linux service */
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Adds a `char *` for each manifest: HOST/NAMESPACE/MODEL/TAG. */
static void list_manifests(Arena *arena, const char *store, Buffer *manifests) {
    char *roots[] = {path_join(arena, store, "manifests"), NULL};
    FTS *walk = roots[0] ? fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entries) : NULL;
    if (!walk)
        return;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_info != FTS_F || entry->fts_level != NAME_PARTS)
            continue;
        char *manifest = arena_printf(arena, "%s", entry->fts_path + strlen(roots[0]) + 1);
        if (manifest)
            buffer_add(manifests, &manifest, sizeof manifest);
    }
    fts_close(walk);
}

static const Json *read_manifest(Arena *arena, const char *path, Error *error) {
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file) {
        error_set(error, "%s", strerror(errno));
        return NULL;
    }
    struct stat status;
    bool fits = fstat(fileno(file), &status) == 0 && status.st_size <= MAX_MANIFEST_BYTES;
    size_t size = fits ? (size_t)status.st_size : 0;
    char *text = arena_alloc(arena, size + 1, 1);
    size = text ? fread(text, 1, size, file) : 0;
    fclose(file);
    return json_read(arena, text ? text : "", size, error);
}

/* The template, the system prompt and the sampling parameters are Ollama's own, and are not used.
 */
static bool find_blob(Arena *arena, const char *store, const char *manifest, const char **blob,
                      Error *error) {
    const char *path = arena_printf(arena, "%s/manifests/%s", store, manifest);
    const Json *root = read_manifest(arena, path, error);
    if (!root)
        return fail(error, "cannot read its manifest in %s: %s", store, error->message);
    const Json *layers = json_get(root, "layers"), *digest = NULL;
    for (size_t i = 0; layers && layers->type == JSON_ARRAY && i < layers->count; i++) {
        const Json *type = json_get(&layers->items[i], "mediaType");
        if (json_is_text(type, LAYER_TYPE "adapter"))
            return fail(error, "it has a LoRA adapter, which is not supported; use a merged model");
        if (json_is_text(type, LAYER_TYPE "model"))
            digest = json_get(&layers->items[i], "digest");
    }
    if (!digest)
        return fail(error, "it has no GGUF file; use a tag that is neither MLX nor cloud");
    if (!digest->text || strncmp(digest->text, "sha256:", 7) != 0 ||
        !is_hex(digest->text + 7, SHA256_DIGITS))
        return fail(error, "its manifest is damaged; pull it again with Ollama");
    *blob = arena_printf(arena, "%s/blobs/sha256-%s", store, digest->text + 7);
    if (!*blob)
        return fail_memory(error);
    return access(*blob, R_OK) == 0 ||
           fail(error, "cannot open %s: %s; pull it again with Ollama", *blob, strerror(errno));
}

/* "qwen3.5:4b" is "registry.ollama.ai/library/qwen3.5/4b". */
static char *manifest_of(Arena *arena, const char *name) {
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    const char *defaults = first == last ? DEFAULT_HOST : "";
    const char *colon = strrchr(last ? last : name, ':');
    return arena_printf(arena, "%s%s%.*s/%s", defaults, first ? "" : DEFAULT_NAMESPACE,
                        (int)(colon ? (size_t)(colon - name) : strlen(name)), name,
                        colon ? colon + 1 : "latest");
}

/* The inverse of manifest_of, made in place. */
static char *name_of(char *manifest) {
    char *slash = strrchr(manifest, '/');
    if (slash)
        *slash = ':';
    if (strncmp(manifest, DEFAULT_HOST DEFAULT_NAMESPACE, strlen(DEFAULT_HOST DEFAULT_NAMESPACE)) ==
        0)
        return manifest + strlen(DEFAULT_HOST DEFAULT_NAMESPACE);
    bool on_default_host = strncmp(manifest, DEFAULT_HOST, strlen(DEFAULT_HOST)) == 0;
    return manifest + (on_default_host ? strlen(DEFAULT_HOST) : 0);
}

/* Ollama's names ignore case. */
static const char *find_manifest(Arena *arena, const char *store, const char *wanted) {
    Buffer list = {0};
    list_manifests(arena, store, &list);
    char **manifests = (char **)list.data;
    const char *found = NULL;
    for (size_t i = 0; !found && i < list.length / sizeof *manifests; i++)
        if (strcasecmp(manifests[i], wanted) == 0)
            found = manifests[i];
    buffer_free(&list);
    return found;
}

bool ollama_find_model(Arena *arena, const char *name, const char **path, Error *error) {
    *path = NULL;
    const char *wanted = manifest_of(arena, name);
    if (!wanted)
        return fail_memory(error);
    for (int i = 0; i < STORES; i++) {
        const char *store = store_folder(arena, i);
        const char *manifest = find_manifest(arena, store, wanted);
        if (manifest)
            return find_blob(arena, store, manifest, path, error) ||
                   fail(error, "Ollama's model %s: %s", name, error->message);
    }
    return true;
}

const char *ollama_forbidden_store(Arena *arena) {
    for (int i = 0; i < STORES; i++) {
        const char *store = store_folder(arena, i);
        if (store && access(store, R_OK | X_OK) != 0 && errno == EACCES)
            return store;
    }
    return NULL;
}

char *ollama_model_name(Arena *arena, const char *path) {
    const char *end = strstr(path, "/blobs/sha256-");
    const char *store = end ? arena_copy(arena, path, (size_t)(end - path)) : NULL;
    Buffer list = {0};
    list_manifests(arena, store, &list);
    char **manifests = (char **)list.data, *name = NULL;
    for (size_t i = 0; !name && i < list.length / sizeof *manifests; i++) {
        const char *blob = NULL;
        Error ignored;
        if (find_blob(arena, store, manifests[i], &blob, &ignored) && strcmp(blob, path) == 0)
            name = name_of(manifests[i]);
    }
    buffer_free(&list);
    return name;
}
