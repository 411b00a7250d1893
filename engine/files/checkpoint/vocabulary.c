/* Reads a vocabulary from tokenizer.json, if it describes a tokenizer that we have. */
#include "engine/files/checkpoint/checkpoint.h"

static bool is_step(const Json *step, const char *type) {
    return json_is_text(json_get(step, "type"), type);
}

/* The steps of a normaliser or pre-tokenizer, which may be one step, or a Sequence of them. */
static size_t list_steps(const Json **steps, const char *key) {
    const Json *sequence = json_get(*steps, key);
    if (!is_type(sequence, JSON_ARRAY))
        return is_set(*steps);
    *steps = sequence->items;
    return sequence->count;
}

static bool has_text(const Json *step, const char *key, const char *text) {
    return json_is_text(json_get(step, key), text);
}

/* Either keeps every match as a piece. */
static bool splits_at_matches(const Json *step) {
    return is_step(step, "Split") &&
           has_text(step, "behavior", is_true(json_get(step, "invert")) ? "Removed" : "Isolated");
}

static bool find_split_rule(const Json *steps, SplitRule *rule) {
    size_t count = list_steps(&steps, "pretokenizers");
    if (count == 0 || count > 2)
        return false;
    const Json *bytes = &steps[count - 1], *use_regex = json_get(bytes, "use_regex");
    if (!is_step(bytes, "ByteLevel") || is_true(json_get(bytes, "add_prefix_space")))
        return false;
    if (!use_regex || is_true(use_regex)) {
        *rule = count == 1 ? SPLIT_GPT2 : SPLIT_SMOLLM;
        return count == 1 ||
               (is_step(steps, "Digits") && is_true(json_get(steps, "individual_digits")));
    }
    for (*rule = 0; *rule < SPLIT_SENTENCEPIECE; ++*rule)
        if (has_text(json_get(steps, "pattern"), "Regex", SPLIT_PATTERNS[*rule]))
            return splits_at_matches(steps);
    return false;
}

static bool read_byte_level(const Json *tokenizer, Vocabulary *vocabulary, Error *error) {
    if (!find_split_rule(json_get(tokenizer, "pre_tokenizer"), &vocabulary->split))
        return fail(error, "the pre-tokenizer is not supported" USE_KNOWN_TOKENIZER);
    const Json *steps = json_get(tokenizer, "normalizer");
    size_t count = list_steps(&steps, "normalizers");
    vocabulary->normalize = count == 1 && is_step(steps, "NFC");
    return count == 0 || vocabulary->normalize ||
           fail(error, "the tokenizer's normaliser is not NFC" USE_KNOWN_TOKENIZER);
}

static bool has_space_pattern(const Json *step, const char *type) {
    return is_step(step, type) && has_text(json_get(step, "pattern"), "String", " ");
}

/* Spaces are replaced by the normaliser, as in Gemma and Llama 2, or by Metaspace. */
static bool read_sentencepiece(const Json *tokenizer, Vocabulary *vocabulary, Error *error) {
    const Json *steps = json_get(tokenizer, "normalizer"),
               *pre = json_get(tokenizer, "pre_tokenizer");
    size_t count = list_steps(&steps, "normalizers"), pre_count = list_steps(&pre, "pretokenizers");
    vocabulary->split = SPLIT_SENTENCEPIECE;
    bool is_known = false;
    if (count == 0) {
        vocabulary->space = has_text(pre, "prepend_scheme", "first")    ? SPACE_FIRST
                            : has_text(pre, "prepend_scheme", "always") ? SPACE_EACH
                                                                        : SPACE_NEVER;
        is_known = pre_count == 1 && is_step(pre, "Metaspace") &&
                   has_text(pre, "replacement", LOWER_BLOCK) &&
                   is_type(json_get(pre, "prepend_scheme"), JSON_STRING) &&
                   is_type(json_get(pre, "split"), JSON_BOOLEAN) &&
                   !is_true(json_get(pre, "split"));
        return is_known || fail(error, "the pre-tokenizer is not supported" USE_KNOWN_TOKENIZER);
    }
    bool prepends = is_step(steps, "Prepend") && has_text(steps, "prepend", LOWER_BLOCK);
    vocabulary->space = prepends ? SPACE_ALWAYS : SPACE_NEVER;
    if (count != 1U + prepends || !has_space_pattern(&steps[prepends], "Replace") ||
        !has_text(&steps[prepends], "content", LOWER_BLOCK))
        return fail(error, "the tokenizer's normaliser is not supported" USE_KNOWN_TOKENIZER);
    /* Gemma splits at spaces, of which none is left by then. */
    is_known = pre_count == 0 || (pre_count == 1 && has_space_pattern(pre, "Split") &&
                                  !is_true(json_get(pre, "invert")));
    return is_known || fail(error, "the pre-tokenizer is not supported" USE_KNOWN_TOKENIZER);
}

static bool is_plain_bpe(const Json *model) {
    const Json *prefix = json_get(model, "continuing_subword_prefix");
    const Json *suffix = json_get(model, "end_of_word_suffix");
    return is_step(model, "BPE") && (!is_set(prefix) || json_is_text(prefix, "")) &&
           (!is_set(suffix) || json_is_text(suffix, ""));
}

static bool place_token(Vocabulary *vocabulary, const Json *id, VocabularyToken token,
                        Error *error) {
    double number = checkpoint_number(id);
    if (!(number >= 0 && number < vocabulary->size))
        return fail(error,
                    "tokenizer.json has a token outside the model's %u; use the model's own "
                    "tokenizer",
                    vocabulary->size);
    vocabulary->tokens[(size_t)number] = token;
    return true;
}

static bool read_tokens(const Json *ordinary, const Json *added, Vocabulary *vocabulary,
                        Error *error) {
    for (size_t i = 0; i < ordinary->count; i++) {
        const Json *id = &ordinary->items[i];
        if (!place_token(vocabulary, id,
                         (VocabularyToken){{id->key, id->key_length}, .special = false}, error))
            return false;
    }
    for (size_t i = 0; is_type(added, JSON_ARRAY) && i < added->count; i++) {
        const Json *entry = &added->items[i], *text = json_get(entry, "content");
        if (!is_type(text, JSON_STRING))
            return fail(error, "tokenizer.json is damaged: a token has no text" DOWNLOAD_AGAIN);
        /* The text-only Gemma 3 lists the image token, and has no row for it. */
        if (json_is_text(text, "<image_soft_token>") &&
            checkpoint_number(json_get(entry, "id")) == vocabulary->size)
            continue;
        /* Sought before spaces are replaced, such a token is only ever reached by merging. */
        bool is_spaces = vocabulary->split == SPLIT_SENTENCEPIECE &&
                         strspn(text->text, LOWER_BLOCK) == text->length &&
                         !is_true(json_get(entry, "normalized"));
        VocabularyToken token = {{text->text, text->length},
                                 !is_spaces,
                                 .strips_left = is_true(json_get(entry, "lstrip")),
                                 .strips_right = is_true(json_get(entry, "rstrip"))};
        if (!place_token(vocabulary, json_get(entry, "id"), token, error))
            return false;
    }
    return true;
}

/* Older files write "left right", newer ones a pair. Anything else names no token. */
static VocabularyMerge read_merge(const Json *merge) {
    if (merge->type == JSON_ARRAY && merge->count == 2)
        return (VocabularyMerge){spelling_of(&merge->items[0]), spelling_of(&merge->items[1])};
    return vocabulary_merge(spelling_of(merge));
}

bool checkpoint_vocabulary(const Json *tokenizer, Arena *scratch, Vocabulary *vocabulary,
                           Error *error) {
    const Json *model = json_get(tokenizer, "model");
    const Json *tokens = json_get(model, "vocab"), *merges = json_get(model, "merges");
    if (!is_plain_bpe(model) || !is_type(tokens, JSON_OBJECT) || !is_type(merges, JSON_ARRAY))
        return fail(error, "the tokenizer is not plain BPE" USE_KNOWN_TOKENIZER);
    bool has_fallback = is_true(json_get(model, "byte_fallback"));
    if (!(has_fallback ? read_sentencepiece : read_byte_level)(tokenizer, vocabulary, error))
        return false;
    vocabulary->whole_pieces = !has_fallback && is_true(json_get(model, "ignore_merges"));

    vocabulary->merge_count = merges->count;
    vocabulary->tokens = arena_alloc(scratch, vocabulary->size, sizeof *vocabulary->tokens);
    vocabulary->merges = arena_alloc(scratch, merges->count, sizeof *vocabulary->merges);
    if (!vocabulary->tokens || !vocabulary->merges)
        return fail_memory(error);
    for (size_t i = 0; i < merges->count; i++)
        vocabulary->merges[i] = read_merge(&merges->items[i]);
    return read_tokens(tokens, json_get(tokenizer, "added_tokens"), vocabulary, error);
}
