/* Builds a tokenizer's tables from a model's vocabulary. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arena.h"
#include "base/utf8.h"
#include "engine/text/tokenizer_tables.h"

enum { MAX_MERGES = 1 << 24, MAX_TOKEN_BYTES = 1 << 30, ALPHABET_END = 256 + 68 };

typedef struct {
    Token left;
    Merge merge;
} RankedMerge;

typedef struct {
    const Vocabulary *vocabulary;
    Arena arena;
    TablesHeader header;
    Token *by_spelling; /* a hash table */
    size_t slots;       /* a power of two, over twice the tokens */
    uint32_t *byte_starts, *merge_starts;
    Token *sorted;
    Merge *merges;
    Buffer bytes, joined;
} Builder;

VocabularyMerge vocabulary_merge(Spelling joined) {
    const char *space = memchr(joined.bytes, ' ', joined.length);
    if (!space)
        return (VocabularyMerge){joined, {"", 0}};
    size_t left = (size_t)(space - joined.bytes);
    return (VocabularyMerge){{joined.bytes, left}, {space + 1, joined.length - left - 1}};
}

/* The slot that holds the token with this spelling, or the free one that it would take. */
static Token *find_slot(const Builder *builder, Spelling spelling) {
    for (size_t i = XXH3_64bits(spelling.bytes, spelling.length);; i++) {
        Token *slot = &builder->by_spelling[i & (builder->slots - 1)];
        if (*slot == NO_TOKEN)
            return slot;
        Spelling held = builder->vocabulary->tokens[*slot].spelling;
        if (held.length == spelling.length && !memcmp(held.bytes, spelling.bytes, held.length))
            return slot;
    }
}

static void index_spellings(Builder *builder) {
    for (size_t i = 0; i < builder->slots; i++)
        builder->by_spelling[i] = NO_TOKEN;
    for (uint32_t token = 0; token < builder->vocabulary->size; token++) {
        Spelling spelling = builder->vocabulary->tokens[token].spelling;
        if (spelling.length > 0)
            *find_slot(builder, spelling) = (Token)token;
    }
}

/* Visible Latin-1 characters stand for themselves; the other bytes take U+0100 onward. */
static void make_alphabet(int16_t byte_of[ALPHABET_END]) {
    int next_hidden = 256;
    for (int16_t byte = 0; byte < 256; byte++) {
        bool visible = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
        byte_of[byte] = visible ? byte : -1;
        if (!visible)
            byte_of[next_hidden++] = byte;
    }
}

/* A spelling outside the alphabet adds nothing, as no text can give its token. */
static void add_token_bytes(Buffer *bytes, const int16_t *byte_of, Spelling spelling) {
    size_t start = bytes->length;
    for (size_t at = 0; at < spelling.length;) {
        int32_t letter = utf8_next(spelling.bytes, spelling.length, &at);
        if (letter < 0 || letter >= ALPHABET_END || byte_of[letter] < 0) {
            buffer_truncate(bytes, start);
            return;
        }
        uint8_t byte = (uint8_t)byte_of[letter];
        buffer_add(bytes, &byte, 1);
    }
}

static bool decode_tokens(Builder *builder, Error *error) {
    int16_t byte_of[ALPHABET_END];
    make_alphabet(byte_of);
    TablesHeader *header = &builder->header;
    for (size_t byte = 0; byte < 256; byte++)
        header->byte_tokens[byte] = NO_TOKEN;

    Buffer *bytes = &builder->bytes;
    for (uint32_t token = 0; token < header->size; token++) {
        const VocabularyToken *entry = &builder->vocabulary->tokens[token];
        size_t start = bytes->length;
        if (!entry->special)
            add_token_bytes(bytes, byte_of, entry->spelling);
        if (bytes->failed)
            return fail_memory(error);
        if (bytes->length > MAX_TOKEN_BYTES)
            return fail(error, "the vocabulary holds over 1 GiB; download the model again");
        builder->byte_starts[token + 1] = (uint32_t)bytes->length;
        if (bytes->length > start)
            builder->sorted[header->sorted_count++] = (Token)token;
        if (bytes->length == start + 1)
            header->byte_tokens[(uint8_t)bytes->data[start]] = (Token)token;
    }
    header->byte_count = (uint32_t)bytes->length;

    /* Some vocabularies lack a few control bytes, but none can do without these. */
    for (int byte = ' '; byte <= '~'; byte++)
        if (header->byte_tokens[byte] == NO_TOKEN)
            return fail(error, "the vocabulary has no token for '%c'; download the model again",
                        byte);
    return true;
}

static int compare_tokens(const void *first, const void *second, void *context) {
    const Builder *builder = context;
    const uint32_t *a = &builder->byte_starts[*(const Token *)first];
    const uint32_t *b = &builder->byte_starts[*(const Token *)second];
    const char *bytes = builder->bytes.data;
    int order = bytes_compare(bytes + a[0], a[1] - a[0], bytes + b[0], b[1] - b[0]);
    return order ? order : (a > b) - (a < b);
}

static int compare_merges(const void *first, const void *second) {
    const RankedMerge *a = first, *b = second;
    if (a->left != b->left)
        return a->left - b->left;
    if (a->merge.right != b->merge.right)
        return a->merge.right - b->merge.right;
    return (int)a->merge.rank - (int)b->merge.rank;
}

static bool resolve_merge(Builder *builder, uint32_t rank, RankedMerge *ranked, Error *error) {
    const VocabularyMerge *merge = &builder->vocabulary->merges[rank];
    Buffer *joined = &builder->joined;
    buffer_truncate(joined, 0);
    buffer_add(joined, merge->left.bytes, merge->left.length);
    if (!buffer_add(joined, merge->right.bytes, merge->right.length))
        return fail_memory(error);
    ranked->left = *find_slot(builder, merge->left);
    ranked->merge.right = *find_slot(builder, merge->right);
    ranked->merge.merged = *find_slot(builder, (Spelling){joined->data, joined->length});
    ranked->merge.rank = rank;
    if (ranked->left == NO_TOKEN || ranked->merge.right == NO_TOKEN ||
        ranked->merge.merged == NO_TOKEN)
        return fail(error,
                    "the tokenizer is damaged: merge %u names a token that the vocabulary lacks; "
                    "download the model again",
                    rank);
    return true;
}

static bool index_merges(Builder *builder, Error *error) {
    size_t count = builder->vocabulary->merge_count;
    RankedMerge *ranked = arena_alloc(&builder->arena, count, sizeof *ranked);
    if (!ranked)
        return fail_memory(error);
    for (uint32_t rank = 0; rank < count; rank++)
        if (!resolve_merge(builder, rank, &ranked[rank], error))
            return false;
    qsort(ranked, count, sizeof *ranked, compare_merges);

    for (size_t i = 0; i < count; i++) {
        const RankedMerge *one = &ranked[i];
        /* Of a pair that is listed twice, Hugging Face's tokenizers keeps the last. */
        bool repeated =
            i + 1 < count && one[1].left == one->left && one[1].merge.right == one->merge.right;
        if (repeated || builder->vocabulary->tokens[one->merge.merged].special)
            continue;
        builder->merges[builder->header.merge_count++] = one->merge;
        builder->merge_starts[one->left + 1]++;
    }
    for (uint32_t token = 0; token < builder->header.size; token++)
        builder->merge_starts[token + 1] += builder->merge_starts[token];
    return true;
}

static Token find_control(const Builder *builder, const char *name) {
    Token token = *find_slot(builder, (Spelling){name, strlen(name)});
    return token != NO_TOKEN && builder->vocabulary->tokens[token].special ? token : NO_TOKEN;
}

static const char *search(Spelling text, const char *word) {
    return memmem(text.bytes, text.length, word, strlen(word));
}

/* Templates are Jinja programs, which we do not run. One opens the answer with a think block if it
 * has the switch for thinking, or writes the tag in the part that starts the answer. A tag before
 * that part only serves to strip the reasoning from earlier turns. */
static bool opens_with_think(Spelling template) {
    Spelling last_part = template;
    for (const char *at; (at = search(last_part, "add_generation_prompt"));)
        last_part = (Spelling){at + 1, last_part.length - (size_t)(at + 1 - last_part.bytes)};
    return search(last_part, "<think>") ||
           (search(template, "enable_thinking") && search(template, "<think>"));
}

static bool find_chat_tokens(Builder *builder, Error *error) {
    ChatTokens *chat = &builder->header.chat;
    Spelling template = builder->vocabulary->chat_template;
    *chat = (ChatTokens){.turn_start = find_control(builder, "<|im_start|>"),
                         .turn_end = find_control(builder, "<|im_end|>"),
                         .text_end = find_control(builder, "<|endoftext|>"),
                         .think_start = find_control(builder, "<think>"),
                         .think_end = find_control(builder, "</think>")};
    if (chat->turn_start == NO_TOKEN || chat->turn_end == NO_TOKEN ||
        (template.length > 0 && !search(template, "<|im_start|>")))
        return fail(error, "the model's chat format is not ChatML (<|im_start|>, <|im_end|>), the "
                           "only one supported; use a Qwen or SmolLM2 instruct model");

    bool has_tags = chat->think_start != NO_TOKEN && chat->think_end != NO_TOKEN;
    bool thinks = template.length > 0 ? opens_with_think(template) : has_tags;
    if (thinks && !has_tags)
        return fail(error, "the chat template opens the answer with <think>, which is no token of "
                           "the vocabulary; use a Qwen or SmolLM2 instruct model");
    if (!thinks)
        chat->think_start = chat->think_end = NO_TOKEN;
    return true;
}

static bool build(Builder *builder, Buffer *tables, Error *error) {
    const TablesHeader *header = &builder->header;
    size_t size = header->size;
    Arena *arena = &builder->arena;
    for (builder->slots = 1; builder->slots <= 2 * size;)
        builder->slots *= 2;
    builder->by_spelling = arena_alloc(arena, builder->slots, sizeof(Token));
    builder->byte_starts = arena_alloc(arena, size + 1, sizeof(uint32_t));
    builder->merge_starts = arena_alloc(arena, size + 1, sizeof(uint32_t));
    builder->sorted = arena_alloc(arena, size, sizeof(Token));
    builder->merges = arena_alloc(arena, builder->vocabulary->merge_count, sizeof(Merge));
    if (!builder->by_spelling || !builder->byte_starts || !builder->merge_starts ||
        !builder->sorted || !builder->merges)
        return fail_memory(error);

    index_spellings(builder);
    if (!find_chat_tokens(builder, error) || !decode_tokens(builder, error) ||
        !index_merges(builder, error))
        return false;
    qsort_r(builder->sorted, header->sorted_count, sizeof(Token), compare_tokens, builder);

    buffer_add(tables, header, sizeof *header);
    buffer_add(tables, builder->byte_starts, (size + 1) * sizeof(uint32_t));
    buffer_add(tables, builder->merge_starts, (size + 1) * sizeof(uint32_t));
    buffer_add(tables, builder->sorted, header->sorted_count * sizeof(Token));
    buffer_add(tables, builder->merges, header->merge_count * sizeof(Merge));
    return buffer_add(tables, builder->bytes.data, header->byte_count) || fail_memory(error);
}

bool tokenizer_build(const Vocabulary *vocabulary, Buffer *tables, Error *error) {
    if (vocabulary->merge_count > MAX_MERGES)
        return fail(error, "the tokenizer has %zu merges, over the limit of %d; use another model",
                    vocabulary->merge_count, MAX_MERGES);
    Builder builder = {.vocabulary = vocabulary,
                       .header = {.version = TABLES_VERSION,
                                  .size = vocabulary->size,
                                  .split = vocabulary->split,
                                  .normalize = vocabulary->normalize,
                                  .whole_pieces = vocabulary->whole_pieces}};
    bool built = build(&builder, tables, error);
    buffer_free(&builder.bytes);
    buffer_free(&builder.joined);
    arena_free(&builder.arena);
    return built;
}
