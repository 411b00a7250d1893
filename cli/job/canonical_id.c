/* Makes the path in an id absolute, and hashes it. */
#include "cli/job/canonical_id.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/json.h"
#include "base/os/path.h"
#include "cli/input/document.h"
#include "cli/status.h"

/* ENOTDIR is the error for a member of a file, such as mail.eml/invoice.pdf. */
static bool exists(Arena *arena, const char *path) {
    const char *file = must(arena_copy(arena, path, (size_t)(document_id_fragment(path) - path)));
    return access(path, F_OK) == 0 || errno == ENOTDIR || access(file, F_OK) == 0;
}

/* Resolves the longest leading part that is a folder, and appends the other names. */
static uint64_t hash_absolute(Arena *arena, const char *path) {
    char folder[PATH_MAX], *start = must_copy(arena, path), *slash;
    const char *rest = path;
    while ((slash = strrchr(start, '/'))) {
        slash[1] = '\0';
        if (realpath(start, folder)) {
            rest = path + (slash + 1 - start);
            break;
        }
        slash[0] = '\0';
    }
    if (!slash && !realpath(".", folder))
        *folder = '\0';
    char *names = must(arena_printf(arena, "%s/%s", folder, rest));
    uint64_t hash = 0;
    for (const char *name; (name = strsep(&names, "/"));)
        if (*name && strcmp(name, ".") != 0)
            hash = XXH3_64bits_withSeed(name, strlen(name), hash);
    return hash;
}

static uint64_t hash_path(const IdRules *rules, Arena *arena, const char *path) {
    if (path_root_length(path) == 0 && !exists(arena, path)) {
        const char *other = must(arena_printf(arena, "%s%s", rules->fallback_folder, path));
        if (exists(arena, other))
            path = other;
    }
    return hash_absolute(arena, path);
}

/* The ":12" of `file:12`, or NULL. */
static const char *find_line_number(const char *id) {
    const char *colon = strrchr(id, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")] ? colon : NULL;
}

static CanonicalId from_value(const IdRules *rules, Arena *arena, const Json *id) {
    const char *line = find_line_number(id->text);
    if (strlen(id->text) != id->length || (rules->are_rows && !line))
        return (CanonicalId){.hash = XXH3_64bits(id->text, id->length)};
    if (!rules->are_rows)
        return (CanonicalId){.hash = hash_path(rules, arena, id->text)};
    uint64_t file =
        hash_path(rules, arena, must(arena_copy(arena, id->text, (size_t)(line - id->text))));
    return (CanonicalId){XXH3_64bits_withSeed(line, strlen(line), file), file};
}

CanonicalId canonical_id(const IdRules *rules, const char *id, size_t length) {
    Arena arena = {0};
    Error ignored;
    const Json *value = json_read(&arena, id, length, &ignored);
    CanonicalId canonical = value && value->type < JSON_ARRAY
                                ? from_value(rules, &arena, value)
                                : (CanonicalId){.hash = XXH3_64bits(id, length)};
    arena_free(&arena);
    return canonical;
}
