/* Fuzzes the tokenizer: whatever the bytes, the tokens must spell them.
 * The first byte chooses the pre-tokenizer. Run from the root of the checkout. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "engine/files/source.h"
#include "engine/text/tokenizer.h"
#include "engine/text/tokenizer_tables.h"

/* Below the length at which a run of marks is cut, yet long enough to be normalised in chunks. */
enum { MAX_TEXT = 1000, ROOM = 4 * MAX_TEXT, KINDS = 4, SMOLLM = 0, PIECES = 3 };

static void require(bool holds) {
    if (!holds)
        abort();
}

/* SentencePiece's kind: the bytes, and a few tokens that are merged by score or are white space. */
static bool build_pieces(Buffer *tables, Error *error) {
    static const char *const WORDS[] = {"\u2581",  "a",  "\u00E9", "\u2581a",      "aa",
                                        "a\u00E9", "\n", "\n\n",   "\u2581\u2581", "<s>"};
    enum { SIZE = 256 + sizeof WORDS / sizeof *WORDS, FIRST_ADDED = SIZE - 4 };
    char names[256][sizeof "<0x00>"];
    VocabularyToken tokens[SIZE];
    for (unsigned i = 0; i < SIZE; i++) {
        if (i < 256)
            snprintf(names[i], sizeof names[i], "<0x%02X>", i);
        const char *name = i < 256 ? names[i] : WORDS[i - 256];
        tokens[i] = (VocabularyToken){{name, strlen(name)}, i >= FIRST_ADDED, .score = -(float)i};
    }
    Vocabulary vocabulary = {tokens, SIZE, .by_score = true, .split = SPLIT_SENTENCEPIECE};
    return tokenizer_build(&vocabulary, tables, error);
}

static Tokenizer *tokenizer_of(size_t kind) {
    static const char *const paths[KINDS] = {"tests/fixtures/llama/model.gguf",
                                             "tests/fixtures/qwen2/model.gguf",
                                             "tests/fixtures/qwen35/model.gguf"};
    static Buffer tables[KINDS];
    static Tokenizer *tokenizers[KINDS];
    if (!tokenizers[kind]) {
        Error error;
        Source *source = kind == PIECES ? NULL : source_open(paths[kind], &error);
        require(kind == PIECES ? build_pieces(&tables[kind], &error)
                               : source && source_tokenizer(source, &tables[kind], &error));
        source_close(source);
        tokenizers[kind] = tokenizer_open(tables[kind].data, tables[kind].length, &error);
    }
    return tokenizers[kind];
}

static void require_spelling(const Tokenizer *tokenizer, const Buffer *tokens, const char *text,
                             size_t length) {
    size_t at = 0;
    for (size_t i = 0; i < tokens->length / sizeof(Token); i++) {
        size_t size = 0;
        const char *bytes = tokenizer_bytes(tokenizer, ((const Token *)tokens->data)[i], &size);
        require(size > 0 && size <= length - at && memcmp(bytes, text + at, size) == 0);
        at += size;
    }
    require(at == length);
}

/* All at once, where the tokenizer goes in chunks. False for broken UTF-8. */
static bool normalize_whole(const char *text, size_t length, char normal[ROOM], int32_t *count) {
    UChar units[ROOM], composed[ROOM];
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(units, ROOM, count, text, (int32_t)length, &status);
    const UNormalizer2 *nfc = unorm2_getNFCInstance(&status);
    *count = unorm2_normalize(nfc, units, *count, composed, ROOM, &status);
    u_strToUTF8(normal, ROOM, count, composed, *count, &status);
    return U_SUCCESS(status);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || size > MAX_TEXT)
        return 0;
    size_t kind = data[0] % KINDS, length = size - 1;
    const char *text = (const char *)data + 1;
    Tokenizer *tokenizer = tokenizer_of(kind);
    Error error;
    Buffer tokens = {0};
    require(tokenizer_encode_exact(tokenizer, text, length, &tokens, &error));
    require_spelling(tokenizer, &tokens, text, length);

    bool is_kept = kind == SMOLLM || kind == PIECES;
    char normal[ROOM];
    int32_t normal_length = 0;
    bool valid = normalize_whole(text, length, normal, &normal_length);
    buffer_truncate(&tokens, 0);
    require(tokenizer_encode(tokenizer, text, length, &tokens, &error) == valid);
    if (valid)
        require_spelling(tokenizer, &tokens, is_kept ? text : normal,
                         is_kept ? length : (size_t)normal_length);
    buffer_free(&tokens);

    size_t count = 0;
    const Token *longer = tokenizer_extensions(tokenizer, text, length, &count);
    for (size_t i = 0; i < count; i++) {
        const char *bytes = tokenizer_bytes(tokenizer, longer[i], &size);
        require(size > length && memcmp(bytes, text, length) == 0);
    }
    return 0;
}
