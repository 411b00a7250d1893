/* Picks a model's files from a repository's. */
#include "cli/hub/choose.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "extraction/extract.h"

static const char USUAL_QUANT[] = "Q4_K_M";

/* "m-00002-of-00003.gguf" has the stem "m", and is part 2 of 3. A whole file is part 1 of 1. */
typedef struct {
    size_t stem_length;
    unsigned long number, total;
} Part;

static const char *digits_before(const char *start, const char *end) {
    while (end > start && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

/* False if the path has another extension. */
static bool parse_part(const char *path, const char *extension, Part *part) {
    const char *end = strrchr(path, '.');
    if (!end || strcasecmp(end, extension) != 0)
        return false;
    *part = (Part){(size_t)(end - path), 1, 1};
    const char *total = digits_before(path, end);
    if (total == end || total - path < 4 || strncmp(total - 4, "-of-", 4) != 0)
        return true;
    const char *number = digits_before(path, total - 4);
    if (number < total - 4 && number > path && number[-1] == '-')
        *part = (Part){(size_t)(number - 1 - path), strtoul(number, NULL, 10),
                       strtoul(total, NULL, 10)};
    return true;
}

/* Marks all parts that go with `first`, and says whether they are all there. */
static bool choose_parts(RepoFile *files, size_t count, const char *first, const char *extension) {
    Part wanted, part;
    if (!parse_part(first, extension, &wanted))
        return false;
    unsigned long found = 0;
    for (size_t i = 0; i < count; i++)
        if (parse_part(files[i].path, extension, &part) && part.total == wanted.total &&
            part.stem_length == wanted.stem_length &&
            strncmp(files[i].path, first, part.stem_length) == 0) {
            files[i].chosen = true;
            found++;
        }
    return found >= wanted.total;
}

static bool choose_named(RepoFile *files, size_t count, const char *path) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(files[i].path, path) == 0) {
            files[i].chosen = true;
            return true;
        }
    return false;
}

/* `paths` ends with NULL. Returns the first that is missing, or NULL. */
static const char *choose_all(RepoFile *files, size_t count, const char *const *paths) {
    while (*paths && choose_named(files, count, *paths))
        paths++;
    return *paths;
}

static bool has_file(const RepoFile *files, size_t count, const char *path) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(files[i].path, path) == 0)
            return true;
    return false;
}

/* Repositories also carry the same weights under other names, such as "consolidated". */
static const char *checkpoint_weights(const RepoFile *files, size_t count) {
    const char *shard = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *path = files[i].path;
        Part part;
        if (strcmp(path, "model.safetensors") == 0)
            return path;
        if (strncmp(path, "model", 5) == 0 && !strchr(path, '/') &&
            parse_part(path, ".safetensors", &part) && path[part.stem_length] == '-')
            shard = path;
    }
    return shard;
}

/* Marks what stands beside the weights. This and the next two return what is missing, or NULL. */
static const char *choose_settings(RepoFile *files, size_t count) {
    static const char *const OPTIONAL[] = {"generation_config.json", "tokenizer_config.json",
                                           "special_tokens_map.json", "chat_template.jinja",
                                           "chat_template.json"};
    for (size_t i = 0; i < sizeof OPTIONAL / sizeof *OPTIONAL; i++)
        choose_named(files, count, OPTIONAL[i]);
    return choose_all(files, count, (const char *[]){"config.json", "tokenizer.json", NULL});
}

static const char *choose_checkpoint(RepoFile *files, size_t count, const char *weights) {
    static const char INDEX[] = "model.safetensors.index.json";
    choose_named(files, count, "preprocessor_config.json");
    choose_named(files, count, "processor_config.json");
    if (strcmp(weights, "model.safetensors") != 0 && !choose_named(files, count, INDEX))
        return INDEX;
    return choose_parts(files, count, weights, ".safetensors") ? NULL : "a shard of its weights";
}

static const char WHOLE_GRAPH[] = "openvino_model.xml",
                  TEXT_GRAPH[] = "openvino_language_model.xml";

/* The graphs of the tokenizer and the vision tower are not read. */
static const char *choose_openvino(RepoFile *files, size_t count) {
    static const char *const WHOLE[] = {WHOLE_GRAPH, "openvino_model.bin", NULL};
    static const char *const PARTS[] = {TEXT_GRAPH, "openvino_language_model.bin",
                                        "openvino_text_embeddings_model.xml",
                                        "openvino_text_embeddings_model.bin", NULL};
    choose_all(files, count,
               (const char *[]){"openvino_mtp_model.xml", "openvino_mtp_model.bin", NULL});
    return choose_all(files, count, has_file(files, count, TEXT_GRAPH) ? PARTS : WHOLE);
}

static bool starts_gguf(const char *path, Part *part) {
    return parse_part(path, ".gguf", part) && part->number == 1;
}

/* The kind of file that holds the repository's models. */
static ExtractFileKind model_kind(const RepoFile *files, size_t count) {
    Part part;
    for (size_t i = 0; i < count; i++)
        if (starts_gguf(files[i].path, &part) &&
            extract_file_kind(files[i].path) == EXTRACT_FILE_MODEL)
            return EXTRACT_FILE_MODEL;
    return EXTRACT_FILE_MENTIONS_DRAFTER;
}

typedef enum { FIT_NONE, FIT_ANY, FIT_VARIANT, FIT_QUANT, FIT_FILE } Fit;

/* Q4_K_M means "m-Q4_K_M.gguf" before "m-UD-Q4_K_M.gguf" or "m-Q4_K_M-imat.gguf". */
static Fit fit_of(const char *path, const char *quant, ExtractFileKind kind) {
    Part part;
    if (!starts_gguf(path, &part) || extract_file_kind(path) == EXTRACT_FILE_COMPANION)
        return FIT_NONE;
    Fit best = *quant ? FIT_NONE : FIT_ANY;
    if (!*quant)
        quant = USUAL_QUANT;
    if (strcasecmp(path, quant) == 0)
        return FIT_FILE;
    if (extract_file_kind(path) != kind)
        return FIT_NONE;
    size_t length = strlen(quant);
    for (const char *at = strcasestr(path, quant); at; at = strcasestr(at + 1, quant)) {
        if ((at > path && !strchr("-_./", at[-1])) || !strchr("-./", at[length]))
            continue;
        bool dynamic = at - path >= 3 && strncasecmp(at - 3, "UD-", 3) == 0;
        if (at + length == path + part.stem_length && !dynamic)
            return FIT_QUANT;
        best = FIT_VARIANT;
    }
    return best;
}

/* Appends to the message the files that match `quant` at least that well. */
static void list_candidates(const HubName *name, const RepoFile *files, size_t count,
                            const char *quant, Fit least, Error *error) {
    Buffer list = {0};
    ExtractFileKind kind = model_kind(files, count);
    for (size_t i = 0; i < count; i++)
        if (fit_of(files[i].path, quant, kind) >= least)
            buffer_printf(&list, " %s", files[i].path);
    if (list.length > 0)
        error_set(error, "%s; write %s/%s:QUANT or :FILE for one of%s", error->message, name->owner,
                  name->repo, list.data);
    buffer_free(&list);
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_projector(const char *path) {
    Part part;
    return parse_part(path, ".gguf", &part) && strcasestr(file_name(path), "mmproj");
}

/* The words that the names start with alike, apart from "mmproj". */
static size_t count_shared_words(const char *projector, const char *model) {
    static const char GAPS[] = "-_.";
    for (size_t count = 0;;) {
        projector += strspn(projector, GAPS);
        model += strspn(model, GAPS);
        size_t length = strcspn(projector, GAPS);
        if (strncasecmp(projector, "mmproj", length) != 0 || length != strlen("mmproj")) {
            if (length == 0 || length != strcspn(model, GAPS) ||
                strncasecmp(projector, model, length) != 0)
                return count;
            model += length;
            count++;
        }
        projector += length;
    }
}

/* 0 unless it lies beside the model or at the top. Otherwise its folder counts most, then its name,
 * then its precision. */
static size_t rank_projector(const char *path, const char *entry) {
    const char *name = file_name(path), *model = file_name(entry);
    bool is_beside =
        name - path == model - entry && strncmp(path, entry, (size_t)(name - path)) == 0;
    if (!is_projector(path) || (!is_beside && name > path))
        return 0;
    size_t precision = strcasestr(name, "bf16")  ? 3
                       : strcasestr(name, "f16") ? 4
                       : strcasestr(name, "f32") ? 2
                                                 : 1;
    return ((size_t)is_beside << 20) + (count_shared_words(name, model) << 3) + precision;
}

static void choose_projector(RepoFile *files, size_t count, const char *entry) {
    RepoFile *best = NULL;
    for (RepoFile *file = files; file < files + count; file++)
        if (rank_projector(file->path, entry) > (best ? rank_projector(best->path, entry) : 0))
            best = file;
    if (best)
        best->chosen = true;
}

const RepoFile *chosen_tower_file(const RepoFile *files, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (files[i].chosen &&
            (is_projector(files[i].path) || strstr(files[i].path, "processor_config.json")))
            return &files[i];
    return NULL;
}

static Choice choose_gguf(const HubName *name, RepoFile *files, size_t count, const char **entry,
                          Error *error) {
    Fit best = FIT_NONE;
    size_t ties = 0;
    ExtractFileKind kind = model_kind(files, count);
    for (size_t i = 0; i < count; i++) {
        Fit fit = fit_of(files[i].path, name->quant, kind);
        if (fit > best) {
            best = fit;
            ties = 0;
            *entry = files[i].path;
        }
        ties += fit == best;
    }
    if (best == FIT_NONE) {
        if (*name->quant)
            error_set(error, "%s/%s has no GGUF file for %s", name->owner, name->repo, name->quant);
        else
            error_set(error, "%s holds neither a GGUF model nor a safetensors or OpenVINO one",
                      name->text);
        list_candidates(name, files, count, "", FIT_ANY, error);
        return CHOICE_ABSENT;
    }
    if (ties > 1) {
        error_set(error, "%s could mean several files", name->text);
        list_candidates(name, files, count, name->quant, best, error);
        return CHOICE_AMBIGUOUS;
    }
    if (!choose_parts(files, count, *entry, ".gguf")) {
        error_set(error, "%s lacks a part of %s", name->text, *entry);
        return CHOICE_ABSENT;
    }
    choose_projector(files, count, *entry);
    return CHOICE_MADE;
}

bool holds_only_openvino(const RepoFile *files, size_t count) {
    ExtractFileKind kind = model_kind(files, count);
    for (size_t i = 0; i < count; i++)
        if (fit_of(files[i].path, "", kind) != FIT_NONE)
            return false;
    return !checkpoint_weights(files, count) &&
           (has_file(files, count, WHOLE_GRAPH) || has_file(files, count, TEXT_GRAPH));
}

Choice choose_files(const HubName *name, RepoFile *files, size_t count, const char **entry,
                    Error *error) {
    const char *weights = checkpoint_weights(files, count);
    if (*name->quant || (!weights && !holds_only_openvino(files, count)))
        return choose_gguf(name, files, count, entry, error);
    const char *missing = choose_settings(files, count);
    if (!missing)
        missing =
            weights ? choose_checkpoint(files, count, weights) : choose_openvino(files, count);
    if (missing) {
        error_set(error, "%s lacks %s; try a GGUF build of the model", name->text, missing);
        return CHOICE_ABSENT;
    }
    *entry = "";
    return CHOICE_MADE;
}
