/* Text to tokens: normalises it, cuts it into pieces and has each piece merged. */
#include "engine/text/tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "base/utf8.h"
#include "engine/text/tokenizer_bpe.h"

enum {
    EXACT_RESERVE = 1024,
    CHUNK_BYTES = 512, /* normalised at a time, and up to twice that to end on a boundary */
    CHUNK_UNITS = 2 * CHUNK_BYTES + U8_MAX_LENGTH,
    NFC_GROWTH = 3,
    MAX_PIECE_BYTES = 64 << 10, /* merging takes 40 bytes for each byte of a piece */
};

/* Unicode's White_Space. PCRE2's \s would also take U+180E, which the models' own does not. */
#define SPACE "\\t-\\r\\x{85}\\p{Z}"

struct Tokenizer {
    Bpe bpe;
    pcre2_code *pattern;
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

static pcre2_code *compile(const char *published) {
    Buffer pattern = {0};
    bool in_class = false;
    for (const char *at = published; *at; at++) {
        if (at[0] == '\\' && (at[1] == 's' || at[1] == 'S')) {
            buffer_add_text(&pattern, *++at == 'S' ? "[^" SPACE "]"
                                      : in_class   ? SPACE
                                                   : "[" SPACE "]");
            continue;
        }
        in_class = *at == '[' || (in_class && *at != ']');
        buffer_add(&pattern, at, 1);
    }
    int code = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *compiled = pattern.failed
                               ? NULL
                               : pcre2_compile((PCRE2_SPTR)pattern.data, pattern.length,
                                               PCRE2_UTF | PCRE2_ANCHORED, &code, &offset, NULL);
    buffer_free(&pattern);
    return compiled;
}

static bool compile_pattern(Tokenizer *tokenizer) {
    if (tokenizer->bpe.header->split == SPLIT_SENTENCEPIECE)
        return true;
    tokenizer->pattern = compile(SPLIT_PATTERNS[tokenizer->bpe.header->split]);
    tokenizer->match = pcre2_match_data_create(1, NULL);
    tokenizer->limits = pcre2_match_context_create(NULL);
    if (!tokenizer->pattern || !tokenizer->match || !tokenizer->limits)
        return false;
    /* Where memory may not be made executable this fails, and PCRE2 interprets the pattern. */
    pcre2_jit_compile(tokenizer->pattern, PCRE2_JIT_COMPLETE);
    /* The patterns go back over a run of spaces only once, but a run may be of any length. */
    pcre2_set_match_limit(tokenizer->limits, UINT32_MAX);
    return true;
}

static bool prepare(Tokenizer *tokenizer, const void *tables, size_t size, Error *error) {
    if (!tokenizer)
        return fail_memory(error);
    if (!bpe_open(&tokenizer->bpe, tables, size))
        return fail(error, "the tokenizer's tables are damaged; delete the cached model");
    return (compile_pattern(tokenizer) && bpe_reserve(&tokenizer->bpe, EXACT_RESERVE)) ||
           fail_memory(error);
}

Tokenizer *tokenizer_open(const void *tables, size_t size, Error *error) {
    Tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (prepare(tokenizer, tables, size, error))
        return tokenizer;
    tokenizer_close(tokenizer);
    return NULL;
}

void tokenizer_close(Tokenizer *tokenizer) {
    if (!tokenizer)
        return;
    pcre2_match_context_free(tokenizer->limits);
    pcre2_match_data_free(tokenizer->match);
    pcre2_code_free(tokenizer->pattern);
    bpe_close(&tokenizer->bpe);
    free(tokenizer);
}

ChatSettings tokenizer_chat(const Tokenizer *tokenizer) {
    const Bpe *bpe = &tokenizer->bpe;
    const TablesHeader *header = bpe->header;
    return (ChatSettings){bpe_span(bpe, header->chat_template), bpe_span(bpe, header->bos),
                          bpe_span(bpe, header->eos), header->split, header->space};
}

ControlMatch tokenizer_match_control(const Tokenizer *tokenizer, const char *text, size_t length) {
    const Bpe *bpe = &tokenizer->bpe;
    const AddedToken *found =
        bpe_match(bpe, bpe->controls, bpe->header->control_count, (Spelling){text, length});
    return found ? (ControlMatch){found->token, found->name.length, found->strips_left,
                                  found->strips_right}
                 : (ControlMatch){.token = NO_TOKEN};
}

Token tokenizer_control(const Tokenizer *tokenizer, const char *name) {
    ControlMatch match = tokenizer_match_control(tokenizer, name, strlen(name));
    return match.length == strlen(name) ? match.token : NO_TOKEN;
}

/* Where the run of whole characters, or else of broken ones, that starts at `at` ends. */
static size_t run_end(const char *text, size_t length, size_t at, bool whole) {
    for (size_t next = at; at < length && (utf8_next(text, length, &next) >= 0) == whole;)
        at = next;
    return at;
}

static bool is_past(const TokenLimit *limit, const Buffer *tokens) {
    return limit && tokens->length / sizeof(Token) > limit->most;
}

/* SentencePiece merges a text whole. The result is the same if it is cut wherever no token could
 * span the cut. */
static size_t unjoined_end(const TablesHeader *header, const char *text, size_t length, size_t at) {
    for (const uint8_t *bytes = (const uint8_t *)text; ++at < length;)
        if (!U8_IS_TRAIL(bytes[at]) &&
            !(header->joins[bytes[at - 1]][bytes[at] / 8] >> bytes[at] % 8 & 1))
            break;
    return at;
}

/* Merges from *at, which moves on. Every character starts a match, so the pieces cover the text,
 * which is valid UTF-8. */
static bool merge_pieces(Tokenizer *tokenizer, const char *text, size_t length, size_t *at,
                         const TokenLimit *limit, Buffer *tokens, Error *error) {
    for (size_t end = *at; *at < length && !is_past(limit, tokens);) {
        if (*at == end && !tokenizer->pattern) {
            end = unjoined_end(tokenizer->bpe.header, text, length, *at);
        } else if (*at == end) {
            int status = pcre2_match(tokenizer->pattern, (PCRE2_SPTR)text, length, *at,
                                     PCRE2_NO_UTF_CHECK, tokenizer->match, tokenizer->limits);
            if (status < 0)
                return fail(error, "cannot split the text at byte %zu (PCRE2 error %d); shorten it",
                            *at, status);
            end = pcre2_get_ovector_pointer(tokenizer->match)[1];
        }
        size_t stop = end - *at < MAX_PIECE_BYTES ? end : *at + MAX_PIECE_BYTES;
        while (stop < end && U8_IS_TRAIL(text[stop]))
            stop++;
        if (!bpe_encode(&tokenizer->bpe, (Spelling){text + *at, stop - *at}, tokens))
            return fail_memory(error);
        *at = stop;
    }
    return true;
}

/* The first added token of white space from *at on, which moves to it or to the end. */
static const AddedToken *find_blank(const Bpe *bpe, const char *text, size_t length, size_t *at) {
    for (size_t count = bpe->header->blank_count; count > 0 && *at < length; ++*at) {
        const AddedToken *blank =
            (uint8_t)text[*at] <= ' '
                ? bpe_match(bpe, bpe->blanks, count, (Spelling){text + *at, length - *at})
                : NULL;
        if (blank)
            return blank;
    }
    *at = length;
    return NULL;
}

static bool encode_pieces(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                          Buffer *tokens, Error *error) {
    size_t at = 0;
    while (at < length && !is_past(limit, tokens)) {
        size_t end = at;
        const AddedToken *blank = find_blank(&tokenizer->bpe, text, length, &end);
        if (!merge_pieces(tokenizer, text, end, &at, limit, tokens, error))
            return false;
        if (blank && at == end) {
            if (!buffer_add(tokens, &blank->token, sizeof blank->token))
                return fail_memory(error);
            at += blank->name.length;
        }
    }
    if (limit) {
        limit->read += at;
        limit->skipped += length - at;
    }
    return true;
}

/* ICU orders a run of combining marks in quadratic time, so one of hundreds is cut. */
static size_t chunk_length(const UNormalizer2 *nfc, const char *text, size_t length) {
    size_t at = CHUNK_BYTES;
    while (at < length && U8_IS_TRAIL(text[at]))
        at++;
    for (size_t next = at; at < length && at < 2 * (size_t)CHUNK_BYTES; at = next)
        if (unorm2_hasBoundaryBefore(nfc, utf8_next(text, length, &next)))
            break;
    return at < length ? at : length;
}

static bool normalize(const char *text, size_t length, Buffer *normal) {
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *nfc = unorm2_getNFCInstance(&status);
    while (length > 0 && U_SUCCESS(status)) {
        UChar units[CHUNK_UNITS], composed[NFC_GROWTH * CHUNK_UNITS];
        char bytes[NFC_GROWTH * CHUNK_UNITS];
        int32_t count = 0;
        size_t chunk = chunk_length(nfc, text, length);
        u_strFromUTF8(units, CHUNK_UNITS, &count, text, (int32_t)chunk, &status);
        count = unorm2_normalize(nfc, units, count, composed, NFC_GROWTH * CHUNK_UNITS, &status);
        u_strToUTF8(bytes, sizeof bytes, &count, composed, count, &status);
        if (U_SUCCESS(status))
            buffer_add(normal, bytes, (size_t)count);
        text += chunk;
        length -= chunk;
    }
    return U_SUCCESS(status) && !normal->failed;
}

bool tokenizer_encode(Tokenizer *tokenizer, const char *text, size_t length, Buffer *tokens,
                      Error *error) {
    return tokenizer_encode_within(tokenizer, text, length, NULL, tokens, error);
}

bool tokenizer_encode_within(Tokenizer *tokenizer, const char *text, size_t length,
                             TokenLimit *limit, Buffer *tokens, Error *error) {
    size_t valid = run_end(text, length, 0, true);
    if (valid < length)
        return fail(error, "the text is not valid UTF-8 at byte %zu; convert it to UTF-8", valid);
    if (!tokenizer->bpe.header->normalize || is_past(limit, tokens))
        return encode_pieces(tokenizer, text, length, limit, tokens, error);

    Buffer normal = {0};
    bool encoded = (normalize(text, length, &normal) || fail_memory(error)) &&
                   encode_pieces(tokenizer, normal.data, normal.length, limit, tokens, error);
    buffer_free(&normal);
    return encoded;
}

bool tokenizer_encode_exact(Tokenizer *tokenizer, const char *bytes, size_t length, Buffer *tokens,
                            Error *error) {
    const Token *byte_tokens = tokenizer->bpe.header->byte_tokens;
    size_t end = 0;
    while (end < length && byte_tokens[(uint8_t)bytes[end]] != NO_TOKEN)
        end++;

    for (size_t at = 0; at < end;) {
        size_t broken = run_end(bytes, end, at, true);
        if (!encode_pieces(tokenizer, bytes + at, broken - at, NULL, tokens, error))
            return false;
        at = run_end(bytes, end, broken, false);
        if (at > broken &&
            !bpe_encode(&tokenizer->bpe, (Spelling){bytes + broken, at - broken}, tokens))
            return fail_memory(error);
    }
    return true;
}

const char *tokenizer_bytes(const Tokenizer *tokenizer, Token token, size_t *length) {
    bool known = (uint32_t)token < tokenizer->bpe.header->size;
    Spelling spelling = known ? bpe_bytes(&tokenizer->bpe, token) : (Spelling){"", 0};
    *length = spelling.length;
    return spelling.bytes;
}

const Token *tokenizer_extensions(const Tokenizer *tokenizer, const char *bytes, size_t length,
                                  size_t *count) {
    return bpe_extensions(&tokenizer->bpe, (Spelling){bytes, length}, count);
}
