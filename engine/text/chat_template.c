/* ChatML: each turn is <|im_start|>, the role, a line feed, the text, <|im_end|> and a line feed.
 */
#include "engine/text/chat_template.h"

static void flush(ChatWriter *w) {
    if (!w->failed && !w->text.failed && w->text.length > 0)
        w->failed = !tokenizer_encode_within(w->tokenizer, w->text.data, w->text.length, w->limit,
                                             w->tokens, w->error);
    buffer_truncate(&w->text, 0);
}

static void add_control(ChatWriter *w, Token token, const char *text_after) {
    flush(w);
    buffer_add(w->tokens, &token, sizeof token);
    buffer_add_text(&w->text, text_after);
}

void chat_open_turn(ChatWriter *writer, const char *role) {
    add_control(writer, tokenizer_chat(writer->tokenizer)->turn_start, role);
    buffer_add_text(&writer->text, "\n");
}

void chat_close_turn(ChatWriter *writer) {
    add_control(writer, tokenizer_chat(writer->tokenizer)->turn_end, "\n");
}

void chat_open_answer(ChatWriter *writer) {
    const ChatTokens *chat = tokenizer_chat(writer->tokenizer);
    chat_open_turn(writer, "assistant");
    if (chat->think_start >= 0) {
        add_control(writer, chat->think_start, "\n\n");
        add_control(writer, chat->think_end, "\n\n");
    }
}

bool chat_finish(ChatWriter *writer) {
    flush(writer);
    bool out_of_memory = writer->text.failed || writer->tokens->failed;
    buffer_free(&writer->text);
    return out_of_memory ? fail_memory(writer->error) : !writer->failed;
}

bool chat_ends_turn(const Tokenizer *tokenizer, Token token) {
    const ChatTokens *chat = tokenizer_chat(tokenizer);
    return token == chat->turn_end || token == chat->text_end;
}
