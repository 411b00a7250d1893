/* Conversations in ChatML, and greedy answers that no grammar constrains. */
#include "engine/run/chat.h"

#include <string.h>

#include "engine/text/prompt.h"

/* A turn without its closing token, or the opening of one. */
static bool add_text(Tokenizer *tokenizer, const char *role, const char *text, size_t length,
                     TokenLimit *limit, Buffer *tokens, Error *error) {
    Buffer turn = {0};
    if (role) {
        buffer_add(tokens, &tokenizer_chat(tokenizer)->turn_start, sizeof(Token));
        buffer_printf(&turn, "%s\n", role);
    }
    bool added =
        buffer_add(&turn, text, length) && !tokens->failed
            ? tokenizer_encode_within(tokenizer, turn.data, turn.length, limit, tokens, error)
            : fail_memory(error);
    buffer_free(&turn);
    return added;
}

static bool end_turn(Tokenizer *tokenizer, Buffer *tokens, Error *error) {
    buffer_add(tokens, &tokenizer_chat(tokenizer)->turn_end, sizeof(Token));
    return add_text(tokenizer, NULL, "\n", 1, NULL, tokens, error);
}

bool chat_prefix(Tokenizer *tokenizer, const char *instructions, TokenLimit *limit, Buffer *tokens,
                 Error *error) {
    if (instructions && *instructions &&
        !(add_text(tokenizer, "system", instructions, strlen(instructions), limit, tokens, error) &&
          end_turn(tokenizer, tokens, error)))
        return false;
    return add_text(tokenizer, "user", "", 0, NULL, tokens, error);
}

bool chat_turns(Tokenizer *tokenizer, const ExtractMessage *messages, size_t count,
                TokenLimit *limit, Buffer *tokens, Error *error) {
    const ExtractMessage *last = &messages[count - 1];
    for (const ExtractMessage *message = messages; message < last; message++) {
        /* The prefix has opened a turn for the user. */
        bool is_open = message == messages && strcmp(message->role, "user") == 0;
        if ((message == messages && !is_open && !end_turn(tokenizer, tokens, error)) ||
            !add_text(tokenizer, is_open ? NULL : message->role, message->text, message->length,
                      limit, tokens, error) ||
            !end_turn(tokenizer, tokens, error))
            return false;
    }
    return (count == 1 || add_text(tokenizer, "user", "", 0, NULL, tokens, error)) &&
           prompt_document(tokenizer, last->text, last->length, limit, tokens, error);
}

AnswerStatus prose_start(Sampler *sampler, size_t max_tokens) {
    buffer_truncate(&sampler->answer.text, 0);
    buffer_truncate(&sampler->tokens, 0);
    sampler->max_tokens = max_tokens;
    sampler->sampled = 0;
    return ANSWER_OPEN;
}

AnswerStatus prose_next(Sampler *sampler, const Pick *pick) {
    const ChatTokens *chat = tokenizer_chat(sampler->tokenizer);
    Token token = pick->tokens[0];
    if (token == chat->turn_end || token == chat->text_end)
        return ANSWER_COMPLETE;
    size_t length;
    const char *bytes = tokenizer_bytes(sampler->tokenizer, token, &length);
    if (!buffer_add(&sampler->answer.text, bytes, length) ||
        !buffer_add(&sampler->tokens, &token, sizeof token)) {
        (void)fail_memory(&sampler->why);
        return ANSWER_FAILED;
    }
    if (++sampler->sampled < sampler->max_tokens)
        return ANSWER_OPEN;
    error_set(&sampler->why, "the answer was unfinished after %zu tokens", sampler->max_tokens);
    return ANSWER_INCOMPLETE;
}
