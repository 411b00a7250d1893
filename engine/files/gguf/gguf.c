/* Opens a model's GGUF files, and reads its family and vocabulary. */
#include "engine/files/gguf/gguf.h"

#include <stdio.h>

#include "engine/files/gguf/settings.h"

enum { TOKEN_NORMAL = 1, TOKEN_UNUSED = 5 }; /* of tokenizer.ggml.token_type */

static bool read_parts(const ModelFiles *files, Store *store, Arena *scratch, GgufKeys *first,
                       Error *error) {
    for (size_t i = 0; i < files->count; i++) {
        MappedFile file;
        GgufKeys keys;
        if (!store_map(store, files->paths[i], &file, error) ||
            !gguf_parse(store, &file, scratch, &keys, error))
            return false;
        double number = gguf_number(&keys, "split.no", 0);
        double count = fmax(gguf_number(&keys, "split.count", 1), 1);
        if (number != (double)i || count != (double)files->count)
            return fail(error,
                        "%s is part %g of %g, which its name does not say; name the parts "
                        "NAME-00001-of-%05g.gguf and so on",
                        file.name, number + 1, count, count);
        if (i == 0)
            *first = keys;
    }
    size_t found = 0;
    store_tensors(store, &found);
    double expected = gguf_number(first, "split.tensors.count", (double)found);
    return expected == (double)found ||
           fail(error, "the parts hold %zu tensors, not %g; download all parts of one model", found,
                expected);
}

static bool read_family(const GgufKeys *keys, StoredModel *model, Error *error) {
    Spelling architecture = gguf_text(keys, "general.architecture");
    Spelling kind = gguf_text(keys, "general.type");
    if (spelling_is(architecture, "clip") || spelling_is(kind, "mmproj"))
        return fail(error, "this is a vision projector (mmproj); give the model's main GGUF file");
    if (spelling_is(kind, "adapter") || spelling_is(kind, "imatrix"))
        return fail(error, "this is an %.*s file; give a model's GGUF file", SHOWN(kind));
    if (spelling_is(architecture, "dflash") || spelling_is(architecture, "eagle3") ||
        spelling_is(architecture, "dspark"))
        return fail(error, "this is a drafter (%.*s); give the model's main GGUF file",
                    SHOWN(architecture));
    char name[MAX_SHOWN_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", SHOWN(architecture));
    return stored_model_start(model, name, error);
}

/* GGUF does not record the normaliser, so each name stands for its original's too. */
static bool read_split_rule(const GgufKeys *keys, Vocabulary *vocabulary, Error *error) {
    static const char *const names[SPLIT_RULES] = {
        [SPLIT_QWEN2] = "qwen2", [SPLIT_QWEN35] = "qwen35", [SPLIT_SMOLLM] = "smollm"};
    Spelling kind = gguf_text(keys, "tokenizer.ggml.model");
    Spelling pre = gguf_text(keys, "tokenizer.ggml.pre");
    if (!spelling_is(kind, "gpt2"))
        return fail(error, "the tokenizer \"%.*s\" is not byte-level BPE" USE_KNOWN_TOKENIZER,
                    SHOWN(kind));
    for (SplitRule rule = 0; rule < SPLIT_RULES; rule++) {
        vocabulary->split = rule;
        vocabulary->normalize = rule != SPLIT_SMOLLM;
        if (spelling_is(pre, names[rule]))
            return true;
    }
    return fail(error, "the pre-tokenizer \"%.*s\" is not supported" USE_KNOWN_TOKENIZER,
                SHOWN(pre));
}

static bool read_vocabulary(const GgufKeys *keys, Arena *scratch, Vocabulary *vocabulary,
                            Error *error) {
    const GgufValue *tokens = gguf_find(keys, "tokenizer.ggml.tokens");
    const GgufValue *types = gguf_find(keys, "tokenizer.ggml.token_type");
    const GgufValue *merges = gguf_find(keys, "tokenizer.ggml.merges");
    if (!gguf_holds_strings(tokens) || !gguf_holds_strings(merges) || !types ||
        types->count != tokens->count || tokens->count > MAX_DIMENSION)
        return fail(error, "the tokenizer's tokens, token types or merges are missing or "
                           "damaged" DOWNLOAD_AGAIN);
    vocabulary->size = (uint32_t)tokens->count;
    vocabulary->merge_count = merges->count;
    vocabulary->tokens = arena_alloc(scratch, tokens->count, sizeof *vocabulary->tokens);
    vocabulary->merges = arena_alloc(scratch, merges->count, sizeof *vocabulary->merges);
    if (!vocabulary->tokens || !vocabulary->merges)
        return fail_memory(error);

    const uint8_t *at = tokens->data;
    for (size_t i = 0; i < tokens->count; i++) {
        Spelling spelling = gguf_next_string(&at);
        double type = gguf_item(types, i);
        if (type != TOKEN_UNUSED)
            vocabulary->tokens[i] = (VocabularyToken){spelling, type != TOKEN_NORMAL};
    }
    at = merges->data;
    for (size_t i = 0; i < merges->count; i++)
        vocabulary->merges[i] = vocabulary_merge(gguf_next_string(&at));
    vocabulary->chat_template = gguf_text(keys, "tokenizer.chat_template");
    return true;
}

bool gguf_read(const ModelFiles *files, StoredModel *model, Arena *scratch, Vocabulary *vocabulary,
               Error *error) {
    GgufKeys keys = {0};
    model->is_gguf = true;
    if (!read_parts(files, &model->store, scratch, &keys, error) ||
        !read_family(&keys, model, error) || !store_sort(&model->store, error))
        return false;

    if (!read_split_rule(&keys, vocabulary, error) ||
        !read_vocabulary(&keys, scratch, vocabulary, error))
        return false;
    model->shape.vocabulary = vocabulary->size;
    return gguf_settings(&keys, model, error);
}
