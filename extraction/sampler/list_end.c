/* One token often closes an item and says what follows. So the item is added first, and the rest of
 * the token is judged once the item has its row. */
#include "extraction/sampler/list_end.h"

#include <math.h>
#include <string.h>

#include "base/float_math.h"
#include "engine/text/tokenizer_tables.h"

typedef enum { SAYS_NOTHING, SAYS_MORE, SAYS_END } Intent;

/* Of the bytes after an item or after the opening bracket. A model that goes on writes its comma
 * at once, in the token that closes the item. */
static Intent intent_of(const char *bytes, size_t length, bool is_after_item) {
    size_t at = 0;
    while (at < length && (bytes[at] == ' ' || bytes[at] == '\n' || bytes[at] == '\t'))
        at++;
    if (at == length)
        return is_after_item ? SAYS_END : SAYS_NOTHING;
    return bytes[at] == ']' ? SAYS_END : SAYS_MORE;
}

/* The odds of the chosen intent against the other, among the tokens that start with `head`. */
static float odds_of_intent(const Sampler *sampler, const Pick *pick, Spelling head,
                            bool is_after_item, Intent chosen) {
    float same = 0, other = 0;
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        size_t length;
        const char *bytes = tokenizer_bytes(sampler->tokenizer, pick->tokens[i], &length);
        if (length == 0 || length < head.length || memcmp(bytes, head.bytes, head.length) != 0)
            continue;
        Intent intent = intent_of(bytes + head.length, length - head.length, is_after_item);
        *(intent == chosen ? &same : &other) += float_exp(pick->logits[i] - pick->logits[0]);
    }
    return fminf(same / other, 1e30F);
}

/* Returns the punctuation that is to follow `head` in place of the token's own, or 0. */
static char overrule(const Sampler *sampler, const Pick *pick, Spelling token, size_t head) {
    const Answer *answer = &sampler->answer;
    const char *last = answer->text.data + answer->text.length - 1;
    while (*last == ' ' || *last == '\n' || *last == '\t')
        last--;
    if (*last != '}' && *last != '[')
        return 0;
    bool is_after_item = *last == '}';
    ListAdvice advice = table_advice(answer->rows->table);
    Intent own = intent_of(token.bytes + head, token.length - head, is_after_item);
    Intent wanted = advice.next == LIST_ENDS ? SAYS_END : SAYS_MORE;
    char mark = (char)(wanted == SAYS_END ? ']' : is_after_item ? ',' : '{');
    if (advice.next == LIST_EITHER || own == SAYS_NOTHING || own == wanted ||
        answer_test(answer, &mark, 1) != MATCH_OK)
        return 0;
    float odds = odds_of_intent(sampler, pick, (Spelling){token.bytes, head}, is_after_item, own);
    return (char)(odds < advice.odds ? mark : 0);
}

static size_t count_within(const char *text, size_t length, const char *part, size_t part_length) {
    size_t count = 0;
    for (const char *end = text + length;
         (text = memmem(text, (size_t)(end - text), part, part_length)); text++)
        count++;
    return count;
}

/* If the token closes a string and follows it with a comma, in a list in which the model goes
 * round: the token's bytes before that comma. Otherwise 0. */
static size_t loop_end(const Sampler *sampler, Spelling token) {
    enum { SPARE_REPEATS = 2 };
    const Answer *answer = &sampler->answer;
    const Analysis *source = sampler->repeats_within;
    const char *quote = memchr(token.bytes, '"', token.length), *text = answer->text.data;
    size_t closing = quote ? (size_t)(quote + 1 - token.bytes) : token.length;
    if (!source || closing == token.length || quote[1] != ',' || answer->held_length > 0 ||
        matcher_place(answer->matcher) != PLACE_STRING || answer_in_enum(answer))
        return 0;
    const char *start = memrchr(text, '"', answer->text.length);
    size_t length = (size_t)(text + answer->text.length - start), whole = length + closing;
    char item[MAX_CELL_TEXT];
    if (whole <= strlen("\"\"") || whole >= sizeof item)
        return 0;
    *(char *)mempcpy(mempcpy(item, start, length), token.bytes, closing) = ']';
    bool is_loop =
        answer_test(answer, item + length, closing + 1) == MATCH_OK &&
        count_within(text, answer->text.length, item, whole) >
            SPARE_REPEATS + count_within(source->text, source->length, item + 1, whole - 2);
    return is_loop ? closing : 0;
}

bool add_choice(Sampler *sampler, const Pick *pick, const Choice *choice) {
    enum { MAX_HEAD_BYTES = 63 };
    Answer *answer = &sampler->answer;
    Spelling token;
    token.bytes = tokenizer_bytes(sampler->tokenizer, choice->token, &token.length);
    Odds odds = choice->odds;
    size_t head = 0;
    bool may_lead = answer->rows && answer->rows->leads && token.length <= MAX_HEAD_BYTES;
    for (size_t at = 0; may_lead && at < token.length && !tracker_is_between_items(answer->rows);) {
        char byte = token.bytes[at++];
        if (byte == '}' || byte == '[') {
            answer_add(answer, token.bytes + head, at - head, odds);
            odds = CERTAIN;
            head = at;
        }
    }
    char mark = 0;
    if (head == 0 && token.length <= MAX_HEAD_BYTES && (head = loop_end(sampler, token)) > 0) {
        answer_add(answer, token.bytes, head, odds);
        mark = ']';
    }
    if (!mark && may_lead && tracker_is_between_items(answer->rows) && !answer_failed(answer))
        mark = overrule(sampler, pick, token, head);
    if (!mark) {
        if (head < token.length)
            answer_add(answer, token.bytes + head, token.length - head, odds);
        buffer_add(&sampler->tokens, &choice->token, sizeof choice->token);
        return true;
    }
    char text[MAX_HEAD_BYTES + 1];
    *(char *)mempcpy(text, token.bytes, head) = mark;
    answer_add(answer, &mark, 1, CERTAIN);
    return tokenizer_encode_exact(sampler->tokenizer, text, head + 1, &sampler->tokens,
                                  &sampler->why);
}
