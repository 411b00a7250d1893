/* A control token is the byte 0xFF and four trail bytes, with six bits of its id in each. */
#include "engine/text/chat/text.h"

#include <string.h>
#include <unicode/utf8.h>

#include "engine/text/jinja/jinja.h"

enum {
    CONTROL_LEAD = 0xFF,
    CONTROL_BYTES = 5,
    MAX_RETREAT_BYTES = 64, /* in search of a cut */
};

void chat_text_add(ChatText *out, const char *text, size_t length) {
    bool starts_run = out->text->length == out->run_start;
    size_t stripped = starts_run && out->strips ? jinja_leading_space(text, length) : 0;
    if (stripped == length)
        return;
    SpaceRule rule = tokenizer_chat(out->tokenizer).space;
    bool wants_space = rule == SPACE_EACH || (rule == SPACE_FIRST && out->run_start == 0);
    if (starts_run && (rule == SPACE_ALWAYS || (wants_space && text[stripped] != ' ')))
        buffer_add_text(out->text, " ");
    buffer_add(out->text, text + stripped, length - stripped);
}

static void add_control(ChatText *out, ControlMatch control) {
    Buffer *text = out->text;
    if (control.strips_left && text->length > out->run_start)
        buffer_truncate(text, text->length - jinja_trailing_space(text->data + out->run_start,
                                                                  text->length - out->run_start));
    uint8_t bytes[CONTROL_BYTES] = {CONTROL_LEAD};
    for (size_t i = 1; i < CONTROL_BYTES; i++)
        bytes[i] = 0x80 | (control.token >> 6 * (i - 1) & 0x3F);
    buffer_add(text, bytes, sizeof bytes);
    out->run_start = text->length;
    out->strips = control.strips_right;
}

void chat_text_add_markup(ChatText *out, const char *text, size_t length) {
    size_t start = 0;
    for (size_t at = 0; at < length;) {
        ControlMatch control = tokenizer_match_control(out->tokenizer, text + at, length - at);
        if (control.token == NO_TOKEN) {
            at++;
            continue;
        }
        chat_text_add(out, text + start, at - start);
        add_control(out, control);
        start = at += control.length;
    }
    chat_text_add(out, text + start, length - start);
}

Token chat_text_control(const char *text, size_t length) {
    if (length < CONTROL_BYTES || (uint8_t)*text != CONTROL_LEAD)
        return NO_TOKEN;
    Token token = 0;
    for (size_t i = 1; i < CONTROL_BYTES; i++)
        token |= (text[i] & 0x3F) << 6 * (i - 1);
    return token;
}

bool chat_text_encode(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                      Buffer *tokens, Error *error) {
    for (size_t at = 0; at < length;) {
        Token control = chat_text_control(text + at, length - at);
        if (control != NO_TOKEN) {
            if (!buffer_add(tokens, &control, sizeof control))
                return fail_memory(error);
            at += CONTROL_BYTES;
            continue;
        }
        const char *next = memchr(text + at + 1, CONTROL_LEAD, length - at - 1);
        size_t end = next ? (size_t)(next - text) : length;
        if (!tokenizer_encode_within(tokenizer, text + at, end - at, limit, tokens, error))
            return false;
        at = end;
    }
    return true;
}

/* The start of the character at `at`, or the text's end. */
static size_t character_start(const char *text, size_t length, size_t at) {
    if (at >= length)
        return length;
    while (at > 0 && U8_IS_TRAIL(text[at]))
        at--;
    return at;
}

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

ChatBranch chat_text_branch(const Buffer *text, const Buffer *other) {
    size_t at = 0, most = lesser(text->length, other->length);
    while (at < most && text->data[at] == other->data[at])
        at++;
    ChatBranch branch = {at, lesser(other->length - at, sizeof branch.rest), {0}};
    if (branch.length > 0)
        memcpy(branch.rest, other->data + at, branch.length);
    return branch;
}

static bool test_cut(Tokenizer *tokenizer, const Buffer *text, const ChatBranch *branch, size_t cut,
                     bool *keeps_tokens, Error *error) {
    char near[2 * CHAT_CONTEXT_BYTES + CONTROL_BYTES];
    size_t start = character_start(text->data, text->length, cut - lesser(cut, CHAT_CONTEXT_BYTES));
    size_t length = lesser(branch->at + branch->length - start, sizeof near);
    size_t shared = lesser(branch->at - start, length);
    memcpy(mempcpy(near, text->data + start, shared), branch->rest, length - shared);
    size_t before = cut - start, end = character_start(near, length, before + CHAT_CONTEXT_BYTES);
    Buffer whole = {0}, halves = {0};
    bool encoded = chat_text_encode(tokenizer, near, end, NULL, &whole, error) &&
                   chat_text_encode(tokenizer, near, before, NULL, &halves, error) &&
                   chat_text_encode(tokenizer, near + before, end - before, NULL, &halves, error);
    *keeps_tokens = bytes_compare(whole.data, whole.length, halves.data, halves.length) == 0;
    buffer_free(&whole);
    buffer_free(&halves);
    return encoded;
}

bool chat_text_shared(Tokenizer *tokenizer, const Buffer *text, const ChatBranch *branches,
                      size_t count, size_t *length, Error *error) {
    size_t common = text->length;
    for (size_t i = 0; i < count; i++)
        common = lesser(common, branches[i].at);
    size_t cut = character_start(text->data, text->length, common);
    for (size_t i = 0; cut > 0 && i < count && common - cut < MAX_RETREAT_BYTES;) {
        bool keeps_tokens = false;
        if (!test_cut(tokenizer, text, &branches[i], cut, &keeps_tokens, error))
            return false;
        i = keeps_tokens ? i + 1 : 0;
        cut = keeps_tokens ? cut : character_start(text->data, text->length, cut - 1);
    }
    *length = cut;
    return true;
}
