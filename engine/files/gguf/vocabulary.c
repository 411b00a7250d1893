/* Reads a vocabulary from the tokenizer keys of a GGUF file. */
#include "engine/files/gguf/vocabulary.h"

#include "engine/files/family.h"

/* Of tokenizer.ggml.token_type. */
enum { TOKEN_NORMAL = 1, TOKEN_UNUSED = 5, TOKEN_BYTE = 6 };

/* GGUF records neither the normaliser nor ignore_merges, so each name stands for its original's. */
static const struct {
    const char *name;
    SplitRule split;
    bool normalize, whole_pieces;
} PRE_TOKENIZERS[] = {
    {"qwen2", SPLIT_QWEN2, .normalize = true},
    {"qwen35", SPLIT_QWEN35, .normalize = true},
    {"smollm", .split = SPLIT_SMOLLM},
    {"refact", .split = SPLIT_SMOLLM}, /* Granite 3 */
    {"starcoder", .split = SPLIT_SMOLLM},
    {"gpt-2", .split = SPLIT_GPT2},
    {"granite-docling", .split = SPLIT_GPT2},
    {"llama-bpe", SPLIT_LLAMA3, .whole_pieces = true},
    {"llama3", SPLIT_LLAMA3, .whole_pieces = true},
    {"llama-v3", SPLIT_LLAMA3, .whole_pieces = true},
    {"smaug-bpe", SPLIT_LLAMA3, .whole_pieces = true}, /* SmolLM3 */
    {"dbrx", .split = SPLIT_LLAMA3},                   /* Phi-4, Granite 4 */
    {"gpt-4o", .split = SPLIT_GPT4O},                  /* Phi-4-mini */
    {"llama4", SPLIT_GPT4O, .whole_pieces = true},     /* Muse Glimmer */
    {"tekken", SPLIT_TEKKEN, .whole_pieces = true},
    {"pixtral", SPLIT_TEKKEN, .whole_pieces = true},
};

static bool read_kind(const GgufKeys *keys, Vocabulary *vocabulary, Error *error) {
    Spelling kind = gguf_text(keys, "tokenizer.ggml.model");
    Spelling pre = gguf_text(keys, "tokenizer.ggml.pre");
    vocabulary->by_score = spelling_is(kind, "llama");
    if (vocabulary->by_score || spelling_is(kind, "gemma4")) {
        vocabulary->split = SPLIT_SENTENCEPIECE;
        if (gguf_number(keys, "tokenizer.ggml.add_space_prefix", vocabulary->by_score) != 0)
            vocabulary->space = SPACE_EACH;
        return gguf_number(keys, "tokenizer.ggml.remove_extra_whitespaces", 0) == 0 ||
               fail(error,
                    "a tokenizer that removes white space is not supported" USE_KNOWN_TOKENIZER);
    }
    if (!spelling_is(kind, "gpt2"))
        return fail(error, "the tokenizer \"%.*s\" is not supported" USE_KNOWN_TOKENIZER,
                    SHOWN(kind));
    for (size_t i = 0; i < sizeof PRE_TOKENIZERS / sizeof *PRE_TOKENIZERS; i++) {
        vocabulary->split = PRE_TOKENIZERS[i].split;
        vocabulary->normalize = PRE_TOKENIZERS[i].normalize;
        vocabulary->whole_pieces = PRE_TOKENIZERS[i].whole_pieces;
        if (spelling_is(pre, PRE_TOKENIZERS[i].name))
            return true;
    }
    return fail(error, "the pre-tokenizer \"%.*s\" is not supported" USE_KNOWN_TOKENIZER,
                SHOWN(pre));
}

static bool is_run_of_spaces(Spelling spelling) {
    size_t at = 0, step = strlen(LOWER_BLOCK);
    while (at + step <= spelling.length && memcmp(spelling.bytes + at, LOWER_BLOCK, step) == 0)
        at += step;
    return at == spelling.length;
}

/* Without a tokenizer.model the converter gives all tokens one score. SentencePiece numbers them
 * by score, except that the runs of spaces in Llama 2 and Mistral merge last. */
static void read_scores(const GgufValue *scores, Vocabulary *vocabulary) {
    VocabularyToken *tokens = vocabulary->tokens;
    bool differ = false;
    for (size_t i = 0; i < vocabulary->size; i++) {
        tokens[i].score = (float)gguf_item(scores, i);
        differ |= tokens[i].score != tokens->score;
    }
    for (size_t i = 0; !differ && i < vocabulary->size; i++)
        tokens[i].score = is_run_of_spaces(tokens[i].spelling) ? -INFINITY : -(float)i;
}

static Spelling token_name(const GgufKeys *keys, const char *key, const Vocabulary *vocabulary) {
    double id = gguf_number(keys, key, NO_TOKEN);
    return id >= 0 && id < vocabulary->size ? vocabulary->tokens[(size_t)id].spelling
                                            : (Spelling){"", 0};
}

static void read_tokens(const GgufKeys *keys, const GgufValue *tokens, const GgufValue *types,
                        Vocabulary *vocabulary) {
    /* Phi's tags take the white space after them, which GGUF does not record. */
    bool is_phi = spelling_is(gguf_text(keys, "general.architecture"), "phi3");
    const uint8_t *at = tokens->data;
    for (size_t i = 0; i < tokens->count; i++) {
        Spelling spelling = gguf_next_string(&at);
        double type = gguf_item(types, i);
        bool special = type != TOKEN_NORMAL && type != TOKEN_BYTE;
        bool strips = is_phi && spelling.length > 1 && spelling.bytes[1] == '|' &&
                      !spelling_is(spelling, "<|endoftext|>");
        if (type != TOKEN_UNUSED)
            vocabulary->tokens[i] = (VocabularyToken){spelling, special, .strips_right = strips};
    }
}

bool gguf_vocabulary(const GgufKeys *keys, Arena *scratch, Vocabulary *vocabulary, Error *error) {
    if (!read_kind(keys, vocabulary, error))
        return false;
    const GgufValue *tokens = gguf_find(keys, "tokenizer.ggml.tokens");
    const GgufValue *types = gguf_find(keys, "tokenizer.ggml.token_type");
    const GgufValue *merges = gguf_find(keys, "tokenizer.ggml.merges");
    const GgufValue *scores = gguf_find(keys, "tokenizer.ggml.scores");
    if (!gguf_holds_strings(tokens) || !types || types->count != tokens->count ||
        tokens->count > MAX_DIMENSION ||
        (vocabulary->by_score ? !scores || scores->count != tokens->count
                              : !gguf_holds_strings(merges)))
        return fail(error,
                    "the tokenizer's tokens, token types or %s are missing or "
                    "damaged" DOWNLOAD_AGAIN,
                    vocabulary->by_score ? "scores" : "merges");
    vocabulary->size = (uint32_t)tokens->count;
    vocabulary->merge_count = vocabulary->by_score ? 0 : merges->count;
    vocabulary->tokens = arena_alloc(scratch, tokens->count, sizeof *vocabulary->tokens);
    vocabulary->merges = arena_alloc(scratch, vocabulary->merge_count, sizeof *vocabulary->merges);
    if (!vocabulary->tokens || !vocabulary->merges)
        return fail_memory(error);

    read_tokens(keys, tokens, types, vocabulary);
    if (vocabulary->by_score)
        read_scores(scores, vocabulary);
    const uint8_t *at = vocabulary->by_score ? NULL : merges->data;
    for (size_t i = 0; i < vocabulary->merge_count; i++)
        vocabulary->merges[i] = vocabulary_merge(gguf_next_string(&at));
    vocabulary->chat_template = gguf_text(keys, "tokenizer.chat_template");
    vocabulary->bos = token_name(keys, "tokenizer.ggml.bos_token_id", vocabulary);
    vocabulary->eos = token_name(keys, "tokenizer.ggml.eos_token_id", vocabulary);
    return true;
}
