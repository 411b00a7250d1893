/* Forced text, stopped short wherever the model should still have a say. */
#include "extraction/sampler/forced.h"

#include <string.h>

enum { HELD_TOKENS = 4 }; /* at the end of forced text that a longer token could replace */

static bool is_full(Matcher *matcher, char closing) {
    if (strchr(matcher_place(matcher) == PLACE_NUMBER ? ",]}" : "\"", closing) &&
        matcher_may_cut(matcher))
        return true;
    const char *probe = closing == ']' || closing == '}' ? "," : closing == '"' ? "aA0 " : "";
    for (; *probe; probe++)
        if (matcher_test(matcher, probe, 1) == MATCH_FULL)
            return true;
    return false;
}

/* Feeds the bytes up to an end that a bound or a pattern forces, and returns their count. Only
 * the model can tell whether it had more to say there. */
static size_t feed_until_full(Matcher *matcher, const char *bytes, size_t length) {
    size_t fed = 0;
    for (; fed < length && !is_full(matcher, bytes[fed]); fed++)
        matcher_feed(matcher, &bytes[fed], 1);
    return fed;
}

/* Whether some token spells `tail` and goes on in a way that the matcher takes. */
static bool can_extend(const Tokenizer *tokenizer, Matcher *matcher, const char *tail,
                       size_t length) {
    size_t count;
    const Token *longer = tokenizer_extensions(tokenizer, tail, length, &count);
    for (size_t i = 0; i < count; i++) {
        size_t size;
        const char *bytes = tokenizer_bytes(tokenizer, longer[i], &size);
        if (matcher_test(matcher, bytes + length, size - length) != MATCH_REJECTED)
            return true;
    }
    return false;
}

static size_t spelled_length(const Tokenizer *tokenizer, const Token *tokens, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length;
        tokenizer_bytes(tokenizer, tokens[i], &length);
        total += length;
    }
    return total;
}

/* Left to itself the model writes ` "#` or ` -` as one token. Forcing ` "` or ` ` would tell it
 * that no `#` or minus follows, so such tokens are held back for the model to choose. */
static size_t tokens_to_keep(const Tokenizer *tokenizer, Matcher *after, const Token *tokens,
                             size_t count, const char *end) {
    for (size_t held = count < HELD_TOKENS ? count : HELD_TOKENS; held > 0; held--) {
        size_t tail = spelled_length(tokenizer, tokens + count - held, held);
        if (can_extend(tokenizer, after, end - tail, tail))
            return count - held;
    }
    return count;
}

bool add_forced(Answer *answer, Matcher *scratch, Tokenizer *tokenizer, bool after_space,
                Buffer *tokens, Error *error) {
    char spaced[FORCED_BYTES], *bytes = spaced + after_space;
    spaced[0] = ' ';
    size_t length = answer->held_length > 0 ? 0
                                            : matcher_forced(answer->matcher, LAYOUT_SPACED, bytes,
                                                             FORCED_BYTES - after_space);
    if (length == 0)
        return true;
    matcher_copy(scratch, answer->matcher);
    length = feed_until_full(scratch, bytes, length);
    if (!matcher_finished(scratch)) {
        size_t before = tokens->length;
        if (!tokenizer_encode_exact(tokenizer, spaced, after_space + length, tokens, error))
            return false;
        const Token *added = (const void *)(tokens->data + before);
        size_t count = (tokens->length - before) / sizeof *added;
        if (spelled_length(tokenizer, added, count) == after_space + length)
            count = tokens_to_keep(tokenizer, scratch, added, count, bytes + length);
        length = count > 0 ? spelled_length(tokenizer, added, count) - after_space : 0;
        buffer_truncate(tokens, before + count * sizeof *added);
    }
    answer_add(answer, bytes, length, CERTAIN);
    return true;
}
