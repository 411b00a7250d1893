/* Reads the files of a checkpoint folder, choosing among them as transformers does. */
#include "engine/files/checkpoint/checkpoint.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/path.h"

enum { MAX_JSON_BYTES = 1 << 27 };

const char *const CHECKPOINT_FILES[CHECKPOINT_FILE_COUNT] = {
    [FILE_CONFIG] = "config.json",           [FILE_INDEX] = "model.safetensors.index.json",
    [FILE_TOKENIZER] = "tokenizer.json",     [FILE_TOKENIZER_CONFIG] = "tokenizer_config.json",
    [FILE_TEMPLATE] = "chat_template.jinja", [FILE_PROCESSOR_TEMPLATE] = "chat_template.json",
};

typedef struct {
    const ModelFiles *files;
    Store *store;
    Arena *scratch;
    Error *error;
} Folder;

double checkpoint_number(const Json *value) {
    /* A program that links us may have a locale with a decimal comma. */
    locale_t plain = is_type(value, JSON_NUMBER) ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return NAN;
    double number = strtod_l(value->text, NULL, plain);
    freelocale(plain);
    return number;
}

/* A link that leads nowhere counts, so that it is reported and not passed over. */
static bool has_file(const Folder *folder, const char *name) {
    const char *path = path_join(folder->scratch, folder->files->folder, name);
    return !path || path_exists(path);
}

static bool map_file(const Folder *folder, const char *name, MappedFile *file) {
    const char *path = path_join(folder->scratch, folder->files->folder, name);
    return path ? store_map(folder->store, path, file, folder->error) : fail_memory(folder->error);
}

/* Python writes an infinite setting as a word that JSON lacks. This copy has a number instead. */
static const char *without_infinity(Arena *arena, const MappedFile *file) {
    static const char WORD[] = "Infinity", NUMBER[sizeof WORD] = "1e999999";
    char *text = arena_copy(arena, (const char *)file->data, file->size);
    for (char *at = text; at && (at = strstr(at, WORD));)
        memcpy(at, NUMBER, sizeof WORD - 1);
    return text;
}

static bool read_json(const Folder *folder, CheckpointFile which, const Json **json) {
    MappedFile file;
    Error *error = folder->error;
    if (!map_file(folder, CHECKPOINT_FILES[which], &file))
        return false;
    if (file.size > MAX_JSON_BYTES)
        return fail(error, "%s is over the limit of 128 MiB" DOWNLOAD_AGAIN, file.name);
    const char *text = (const char *)file.data;
    if (which == FILE_CONFIG && file.size > 0 && !(text = without_infinity(folder->scratch, &file)))
        return fail_memory(error);
    *json = json_read(folder->scratch, text, file.size, error);
    return *json || fail(error, "%s is damaged: %s" DOWNLOAD_AGAIN, file.name, error->message);
}

static bool read_shard(const Folder *folder, const char *name) {
    MappedFile file;
    return map_file(folder, name, &file) && checkpoint_tensors(folder->store, &file, folder->error);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool read_indexed_shards(const Folder *folder) {
    const Json *index = NULL;
    if (!read_json(folder, FILE_INDEX, &index))
        return false;
    const Json *map = json_get(index, "weight_map");
    size_t count = is_type(map, JSON_OBJECT) ? map->count : 0;
    const char **names = arena_alloc(folder->scratch, count, sizeof *names);
    if (!names)
        return fail_memory(folder->error);
    for (size_t i = 0; i < count; i++) {
        names[i] = map->items[i].text;
        if (map->items[i].type != JSON_STRING || strchr(names[i], '/'))
            return fail(folder->error, "%s puts %s in no file of this folder" DOWNLOAD_AGAIN,
                        CHECKPOINT_FILES[FILE_INDEX], map->items[i].key);
    }
    qsort(names, count, sizeof *names, compare_texts);
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || strcmp(names[i - 1], names[i]) != 0) && !read_shard(folder, names[i]))
            return false;
    return true;
}

static bool read_weights(const Folder *folder) {
    if (has_file(folder, "model.safetensors"))
        return read_shard(folder, "model.safetensors");
    if (has_file(folder, CHECKPOINT_FILES[FILE_INDEX]))
        return read_indexed_shards(folder);
    for (size_t i = 0; i < folder->files->count; i++)
        if (!read_shard(folder, path_file_name(folder->files->paths[i])))
            return false;
    return true;
}

bool checkpoint_json(const ModelFiles *files, CheckpointFile which, Store *store, Arena *scratch,
                     const Json **json, Error *error) {
    return read_json(&(Folder){files, store, scratch, error}, which, json);
}

bool checkpoint_weights(const ModelFiles *files, Store *store, Arena *scratch, Error *error) {
    return read_weights(&(Folder){files, store, scratch, error}) && store_sort(store, error);
}

/* tokenizer_config.json holds one template, or a list of named ones. */
static Spelling default_template(const Json *templates) {
    const Json *chosen = templates;
    for (size_t i = 0; is_type(templates, JSON_ARRAY) && i < templates->count; i++)
        if (json_is_text(json_get(&templates->items[i], "name"), "default"))
            chosen = json_get(&templates->items[i], "template");
    return spelling_of(chosen);
}

static bool read_optional_json(const Folder *folder, CheckpointFile which, const Json **json) {
    return !has_file(folder, CHECKPOINT_FILES[which]) || read_json(folder, which, json);
}

/* A special token is its text, or an object with that as its content. */
static Spelling token_name(const Json *token) {
    return spelling_of(is_type(token, JSON_OBJECT) ? json_get(token, "content") : token);
}

static bool read_template(const Folder *folder, Vocabulary *vocabulary) {
    const Json *config = NULL;
    if (!read_optional_json(folder, FILE_TOKENIZER_CONFIG, &config))
        return false;
    vocabulary->bos = token_name(json_get(config, "bos_token"));
    vocabulary->eos = token_name(json_get(config, "eos_token"));
    if (has_file(folder, CHECKPOINT_FILES[FILE_TEMPLATE])) {
        MappedFile file;
        if (!map_file(folder, CHECKPOINT_FILES[FILE_TEMPLATE], &file))
            return false;
        vocabulary->chat_template = (Spelling){(const char *)file.data, file.size};
        return true;
    }
    if (!read_optional_json(folder, FILE_PROCESSOR_TEMPLATE, &config))
        return false;
    vocabulary->chat_template = default_template(json_get(config, "chat_template"));
    return true;
}

bool checkpoint_settings(const ModelFiles *files, StoredModel *model, Arena *scratch,
                         Error *error) {
    const Folder folder = {files, &model->store, scratch, error};
    if (has_file(&folder, "adapter_config.json") &&
        !has_file(&folder, CHECKPOINT_FILES[FILE_CONFIG]))
        return fail(error, "this is a LoRA adapter; merge it into its base model first");
    const Json *config = NULL;
    return read_json(&folder, FILE_CONFIG, &config) && checkpoint_config(config, model, error) &&
           (!model->family->is_drafter ||
            fail(error, "this is a drafter (dflash); give the model's own folder"));
}

bool checkpoint_text(const ModelFiles *files, StoredModel *model, Arena *scratch,
                     Vocabulary *vocabulary, Error *error) {
    const Folder folder = {files, &model->store, scratch, error};
    const Json *tokenizer = NULL;
    vocabulary->size = model->shape.vocabulary;
    return read_json(&folder, FILE_TOKENIZER, &tokenizer) &&
           checkpoint_vocabulary(tokenizer, scratch, vocabulary, error) &&
           read_template(&folder, vocabulary);
}

bool checkpoint_read(const ModelFiles *files, StoredModel *model, Arena *scratch,
                     Vocabulary *vocabulary, Error *error) {
    return checkpoint_settings(files, model, scratch, error) &&
           checkpoint_weights(files, &model->store, scratch, error) &&
           checkpoint_text(files, model, scratch, vocabulary, error);
}
