/* Builds a tokenizer's tables from a model's vocabulary. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arena.h"
#include "base/utf8.h"
#include "engine/text/tokenizer_tables.h"

enum {
    MAX_MERGES = 1 << 24,
    MAX_TOKEN_BYTES = 1 << 30,
    MAX_SCORED_BYTES = 512, /* of a token, each of whose splits is looked up */
    ALPHABET_END = 256 + 68,
    BLOCK_BYTES = sizeof LOWER_BLOCK - 1,
};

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
    Buffer ranked, merges;   /* RankedMerge, Merge */
    Buffer controls, blanks; /* AddedToken */
    Buffer bytes, joined;
} Builder;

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

static bool starts_with_block(Spelling spelling, size_t at) {
    return spelling.length - at >= BLOCK_BYTES &&
           memcmp(spelling.bytes + at, LOWER_BLOCK, BLOCK_BYTES) == 0;
}

static bool has_sentence_pieces(const Builder *builder) {
    return builder->vocabulary->split == SPLIT_SENTENCEPIECE;
}

/* Gemma's line feeds, tabs and runs of spaces are added tokens, and are text all the same. */
static bool is_blank(const Builder *builder, Spelling spelling) {
    size_t at = 0;
    while (at < spelling.length) {
        bool is_block = has_sentence_pieces(builder) && starts_with_block(spelling, at);
        if (!is_block && (!spelling.bytes[at] || !strchr(" \t\n\r", spelling.bytes[at])))
            return false;
        at += is_block ? BLOCK_BYTES : 1;
    }
    return at > 0;
}

static bool is_control(const Builder *builder, Token token) {
    const VocabularyToken *entry = &builder->vocabulary->tokens[token];
    return entry->special && !is_blank(builder, entry->spelling);
}

/* The byte that a token like <0x0A> stands for, or -1. */
static int fallback_byte(const Builder *builder, const VocabularyToken *entry) {
    const char *bytes = entry->spelling.bytes;
    if (!has_sentence_pieces(builder) || entry->special || entry->spelling.length != 6 ||
        memcmp(bytes, "<0x", 3) != 0 || bytes[5] != '>')
        return -1;
    const char digits[] = {bytes[3], bytes[4], '\0'};
    return strspn(digits, "0123456789ABCDEF") == 2 ? (int)strtol(digits, NULL, 16) : -1;
}

static void add_characters(Buffer *bytes, Spelling spelling) {
    for (size_t at = 0; at < spelling.length;) {
        bool is_block = starts_with_block(spelling, at);
        buffer_add(bytes, is_block ? " " : spelling.bytes + at, 1);
        at += is_block ? BLOCK_BYTES : 1;
    }
}

static void note_bytes(Builder *builder, Token token, size_t start, bool is_fallback) {
    TablesHeader *header = &builder->header;
    const uint8_t *bytes = (const uint8_t *)builder->bytes.data;
    size_t end = builder->bytes.length;
    builder->sorted[header->sorted_count++] = token;
    if (end == start + 1 && (!is_fallback || header->byte_tokens[bytes[start]] == NO_TOKEN))
        header->byte_tokens[bytes[start]] = token;
    for (size_t at = start + 1; at < end && has_sentence_pieces(builder); at++)
        header->joins[bytes[at - 1]][bytes[at] / 8] |= (uint8_t)(1U << bytes[at] % 8);
    AddedToken blank = {{(uint32_t)start, (uint32_t)(end - start)}, .token = token};
    if (builder->vocabulary->tokens[token].special)
        buffer_add(&builder->blanks, &blank, sizeof blank);
}

static bool has_room(const Builder *builder, Error *error) {
    if (builder->bytes.failed)
        return fail_memory(error);
    return builder->bytes.length <= MAX_TOKEN_BYTES ||
           fail(error, "the vocabulary holds over 1 GiB; download the model again");
}

static bool check_bytes(const Builder *builder, Error *error) {
    /* Some byte-level vocabularies lack a few control bytes, but none can do without these. */
    for (int byte = ' '; byte <= '~'; byte++)
        if (builder->header.byte_tokens[byte] == NO_TOKEN)
            return fail(error, "the vocabulary has no token for '%c'; download the model again",
                        byte);
    for (int byte = 0; byte < 256 && has_sentence_pieces(builder); byte++)
        if (builder->header.byte_tokens[byte] == NO_TOKEN)
            return fail(error,
                        "the vocabulary has no byte fallback for <0x%02X>" USE_KNOWN_TOKENIZER,
                        (unsigned)byte);
    return true;
}

static bool decode_tokens(Builder *builder, Error *error) {
    int16_t byte_of[ALPHABET_END];
    make_alphabet(byte_of);
    TablesHeader *header = &builder->header;
    for (size_t byte = 0; byte < 256; byte++)
        header->byte_tokens[byte] = NO_TOKEN;

    Buffer *bytes = &builder->bytes;
    for (Token token = 0; (uint32_t)token < header->size; token++) {
        const VocabularyToken *entry = &builder->vocabulary->tokens[token];
        size_t start = bytes->length;
        int fallback = fallback_byte(builder, entry);
        if (fallback >= 0)
            buffer_add(bytes, &(uint8_t){(uint8_t)fallback}, 1);
        else if (!entry->special && !has_sentence_pieces(builder))
            add_token_bytes(bytes, byte_of, entry->spelling);
        else if (!is_control(builder, token))
            add_characters(bytes, entry->spelling);
        if (!has_room(builder, error))
            return false;
        builder->byte_starts[token + 1] = (uint32_t)bytes->length;
        if (bytes->length > start)
            note_bytes(builder, token, start, fallback >= 0);
    }
    return check_bytes(builder, error);
}

static TablesSpan keep_text(Builder *builder, Spelling text) {
    TablesSpan span = {(uint32_t)builder->bytes.length, (uint32_t)text.length};
    buffer_add(&builder->bytes, text.bytes, text.length);
    return span;
}

static int compare_added(const void *first, const void *second, void *bytes) {
    const AddedToken *a = first, *b = second;
    int order = bytes_compare((const char *)bytes + a->name.start, a->name.length,
                              (const char *)bytes + b->name.start, b->name.length);
    return order ? order : b->token - a->token;
}

static uint32_t sort_added(Builder *builder, Buffer *list) {
    size_t count = list->length / sizeof(AddedToken);
    if (count > 0)
        qsort_r(list->data, count, sizeof(AddedToken), compare_added, builder->bytes.data);
    return (uint32_t)count;
}

static bool keep_names(Builder *builder, Error *error) {
    const Vocabulary *vocabulary = builder->vocabulary;
    TablesHeader *header = &builder->header;
    for (Token token = 0; (uint32_t)token < header->size; token++) {
        const VocabularyToken *entry = &vocabulary->tokens[token];
        if (entry->spelling.length == 0 || !is_control(builder, token))
            continue;
        AddedToken control = {keep_text(builder, entry->spelling), token, entry->strips_left,
                              entry->strips_right};
        buffer_add(&builder->controls, &control, sizeof control);
    }
    header->chat_template = keep_text(builder, vocabulary->chat_template);
    header->bos = keep_text(builder, vocabulary->bos);
    header->eos = keep_text(builder, vocabulary->eos);
    if (!has_room(builder, error))
        return false;
    header->byte_count = (uint32_t)builder->bytes.length;
    header->control_count = sort_added(builder, &builder->controls);
    header->blank_count = sort_added(builder, &builder->blanks);
    return !(builder->controls.failed || builder->blanks.failed) || fail_memory(error);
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
    return (a->merge.rank > b->merge.rank) - (a->merge.rank < b->merge.rank);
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

/* Ranks ascend as scores descend, and equal scores have equal ranks. */
static uint32_t rank_of(float score) {
    uint32_t bits = 0;
    score = score == 0 ? 0 : score;
    memcpy(&bits, &score, sizeof bits);
    return signbit(score) ? bits : INT32_MAX - bits;
}

static bool can_merge(const Builder *builder, Token token) {
    return token != NO_TOKEN && !builder->vocabulary->tokens[token].special &&
           fallback_byte(builder, &builder->vocabulary->tokens[token]) < 0;
}

static bool rank_splits(Builder *builder, Token token, Error *error) {
    const VocabularyToken *entry = &builder->vocabulary->tokens[token];
    Spelling whole = entry->spelling;
    if (whole.length > MAX_SCORED_BYTES ||
        builder->ranked.length / sizeof(RankedMerge) > MAX_MERGES)
        return fail(error,
                    "the tokenizer has a token of over %d bytes, or over %d merges; use "
                    "another model",
                    MAX_SCORED_BYTES, MAX_MERGES);
    for (size_t at = 1; at < whole.length; at++) {
        Token left = *find_slot(builder, (Spelling){whole.bytes, at});
        Token right = can_merge(builder, left)
                          ? *find_slot(builder, (Spelling){whole.bytes + at, whole.length - at})
                          : NO_TOKEN;
        RankedMerge ranked = {left, {right, token, rank_of(entry->score)}};
        if (can_merge(builder, right))
            buffer_add(&builder->ranked, &ranked, sizeof ranked);
    }
    return true;
}

static bool rank_merges(Builder *builder, Error *error) {
    const Vocabulary *vocabulary = builder->vocabulary;
    for (Token token = 0; vocabulary->by_score && (uint32_t)token < vocabulary->size; token++)
        if (can_merge(builder, token) && !rank_splits(builder, token, error))
            return false;
    for (uint32_t rank = 0; rank < vocabulary->merge_count; rank++) {
        RankedMerge ranked;
        if (!resolve_merge(builder, rank, &ranked, error))
            return false;
        buffer_add(&builder->ranked, &ranked, sizeof ranked);
    }
    return !builder->ranked.failed || fail_memory(error);
}

static bool index_merges(Builder *builder, Error *error) {
    RankedMerge *ranked = (void *)builder->ranked.data;
    size_t count = builder->ranked.length / sizeof *ranked;
    if (count > 0)
        qsort(ranked, count, sizeof *ranked, compare_merges);
    for (size_t i = 0; i < count; i++) {
        const RankedMerge *one = &ranked[i];
        /* Of a pair that is listed twice, Hugging Face's tokenizers keeps the last. */
        bool repeated =
            i + 1 < count && one[1].left == one->left && one[1].merge.right == one->merge.right;
        if (repeated || is_control(builder, one->merge.merged))
            continue;
        buffer_add(&builder->merges, &one->merge, sizeof one->merge);
        builder->header.merge_count++;
        builder->merge_starts[one->left + 1]++;
    }
    for (uint32_t token = 0; token < builder->header.size; token++)
        builder->merge_starts[token + 1] += builder->merge_starts[token];
    return !builder->merges.failed || fail_memory(error);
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
    if (!builder->by_spelling || !builder->byte_starts || !builder->merge_starts ||
        !builder->sorted)
        return fail_memory(error);

    index_spellings(builder);
    if (!decode_tokens(builder, error) || !keep_names(builder, error) ||
        !rank_merges(builder, error) || !index_merges(builder, error))
        return false;
    qsort_r(builder->sorted, header->sorted_count, sizeof(Token), compare_tokens, builder);

    buffer_add(tables, header, sizeof *header);
    buffer_add(tables, builder->byte_starts, (size + 1) * sizeof(uint32_t));
    buffer_add(tables, builder->merge_starts, (size + 1) * sizeof(uint32_t));
    buffer_add(tables, builder->sorted, header->sorted_count * sizeof(Token));
    buffer_add(tables, builder->merges.data, builder->merges.length);
    buffer_add(tables, builder->controls.data, builder->controls.length);
    buffer_add(tables, builder->blanks.data, builder->blanks.length);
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
                                  .space = vocabulary->space,
                                  .normalize = vocabulary->normalize,
                                  .whole_pieces = vocabulary->whole_pieces}};
    bool built = build(&builder, tables, error);
    buffer_free(&builder.ranked);
    buffer_free(&builder.merges);
    buffer_free(&builder.controls);
    buffer_free(&builder.blanks);
    buffer_free(&builder.bytes);
    buffer_free(&builder.joined);
    arena_free(&builder.arena);
    return built;
}
