/* Walks the sorted vocabulary as a trie: a refused byte skips all tokens that start that way. */
#include "extraction/sampler/allowed.h"

#include "base/search.h"

/* Tokens that share a start of this length are tested whole, which bounds the recursion. */
enum { MAX_SHARED_BYTES = 32 };

/* The token's byte, or -1 past its end. */
static int byte_at(const Tokenizer *tokenizer, Token token, size_t depth) {
    size_t length;
    const char *bytes = tokenizer_bytes(tokenizer, token, &length);
    return depth < length ? (uint8_t)bytes[depth] : -1;
}

/* How many of the sorted tokens have the first one's byte. Most such runs are short, so the search
 * gallops. */
static size_t run_length(const Tokenizer *tokenizer, const Token *tokens, size_t count,
                         size_t depth) {
    int byte = byte_at(tokenizer, *tokens, depth);
    size_t low = 1, high = 1;
    for (; high < count && byte_at(tokenizer, tokens[high], depth) == byte; high *= 4)
        low = high + 1;
    high = high < count ? high : count;
    return low + PARTITION_POINT(i, high - low, byte_at(tokenizer, tokens[low + i], depth) == byte);
}

/* The sorted tokens share `depth` bytes that are allowed. */
static bool walk(const Answer *answer, const Tokenizer *tokenizer, const Token *tokens,
                 size_t count, size_t depth, AllowedTokens *allowed) {
    for (size_t run; count > 0; tokens += run, count -= run) {
        size_t length;
        const char *bytes = tokenizer_bytes(tokenizer, *tokens, &length);
        run = length <= depth || depth == MAX_SHARED_BYTES
                  ? 1
                  : run_length(tokenizer, tokens, count, depth);
        size_t tested = run == 1 ? length : depth + 1;
        if (length == 0 || (tested > depth && !is_allowed(answer_test(answer, bytes, tested))))
            continue;
        if (run == 1 && allowed->count < MAX_GATHERED)
            allowed->tokens[allowed->count++] = *tokens;
        else if (run == 1 || !walk(answer, tokenizer, tokens, run, depth + 1, allowed))
            return false;
    }
    return true;
}

/* By insertion, since qsort may allocate. */
static void sort_tokens(Token *tokens, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Token token = tokens[i];
        size_t at = i;
        for (; at > 0 && tokens[at - 1] > token; at--)
            tokens[at] = tokens[at - 1];
        tokens[at] = token;
    }
}

void list_allowed(const Answer *answer, const Tokenizer *tokenizer, AllowedTokens *allowed) {
    size_t count;
    const Token *sorted = tokenizer_extensions(tokenizer, "", 0, &count);
    allowed->count = 0;
    allowed->are_many = !walk(answer, tokenizer, sorted, count, 0, allowed);
    allowed->count = allowed->are_many ? 0 : allowed->count;
    sort_tokens(allowed->tokens, allowed->count);
}
