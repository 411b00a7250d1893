/* Writes the task, the schema, the examples and the document as a conversation. */
#include "extraction/prompt/prompt.h"

#include <string.h>

#include "base/json.h"
#include "engine/text/chat_template.h"
#include "extraction/values/hyphens.h"

static void next_turn(ChatWriter *w, const char *role) {
    chat_close_turn(w);
    chat_open_turn(w, role);
}

static bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static void trim(Buffer *text, size_t start, bool lines_too) {
    size_t end = text->length;
    while (end > start && (lines_too ? is_blank(text->data[end - 1])
                                     : text->data[end - 1] == ' ' || text->data[end - 1] == '\t'))
        end--;
    if (end < text->length)
        buffer_truncate(text, end);
}

/* The bytes of the no-break space that starts the text, or 0. */
static size_t no_break_length(const char *text, size_t length) {
    static const char *const SPACES[] = {"\u00A0", "\u2007", "\u202F"};
    for (size_t i = 0; *text & 0x80 && i < sizeof SPACES / sizeof *SPACES; i++)
        if (strlen(SPACES[i]) <= length && memcmp(text, SPACES[i], strlen(SPACES[i])) == 0)
            return strlen(SPACES[i]);
    return 0;
}

/* Trimmed, as the templates do. What no reader can see must not change the answer: the kind of
 * line end, spaces before one, and where a line may break. Other spaces stay, as they may be
 * all that tells which column a figure stands in. */
static void add_message(ChatWriter *w, const char *text, size_t length) {
    size_t start = w->text.length;
    for (size_t at = 0; at < length; at++) {
        if (is_soft_hyphen(text, length, at)) {
            buffer_add(&w->text, "-", soft_hyphen_is_printed(text, length, at++));
            continue;
        }
        size_t no_break = no_break_length(text + at, length - at);
        char byte = (char)(no_break ? ' ' : text[at] == '\r' ? '\n' : text[at]);
        if (no_break)
            at += no_break - 1;
        else if (text[at] == '\r' && at + 1 < length && text[at + 1] == '\n')
            at++;
        if (byte == '\n' || byte == '\f')
            trim(&w->text, start, false);
        if (w->text.length > start || !is_blank(byte))
            buffer_add(&w->text, &byte, 1);
    }
    trim(&w->text, start, true);
}

/* It asks for nothing that the grammar would refuse. */
static void add_task(ChatWriter *w, Outline outline) {
    const char *answer = outline.root_types == TYPE_OBJECT  ? "object"
                         : outline.root_types == TYPE_ARRAY ? "array"
                                                            : "value";
    const char *absent = outline.has_null ? " Use null for a value that the document does not give."
                         : outline.has_optional
                             ? " Leave out an optional field that the document does not give."
                             : "";
    buffer_printf(&w->text,
                  "Extract the requested fields from the user's document. Answer with one JSON %s "
                  "that fits this schema.%s\n",
                  answer, absent);
}

/* The answer is laid out as the sampler will lay out the model's. */
static void add_example(ChatWriter *w, const ExtractExample *example) {
    next_turn(w, "user");
    add_message(w, example->text, example->text_length);
    next_turn(w, "assistant");
    Arena arena = {0};
    const Json *answer = json_read(&arena, example->json, example->json_length, w->error);
    if (answer)
        json_write_spaced(&w->text, answer);
    w->failed |= !answer;
    arena_free(&arena);
}

bool prompt_prefix(Tokenizer *tokenizer, const Grammar *grammar, const ExtractJobOptions *options,
                   TokenLimit *limit, Buffer *tokens, Error *error) {
    ChatWriter w = {.tokenizer = tokenizer, .limit = limit, .tokens = tokens, .error = error};
    chat_open_turn(&w, "system");
    add_task(&w, grammar_outline(grammar));
    buffer_add_text(&w.text, grammar_prompt_text(grammar));
    if (options->instructions && *options->instructions) {
        buffer_add_text(&w.text, "\n\n");
        add_message(&w, options->instructions, strlen(options->instructions));
    }
    for (size_t i = 0; i < options->example_count; i++)
        add_example(&w, &options->examples[i]);
    next_turn(&w, "user");
    return chat_finish(&w);
}

bool prompt_bare_prefix(Tokenizer *tokenizer, const char *instructions, TokenLimit *limit,
                        Buffer *tokens, Error *error) {
    ChatWriter w = {.tokenizer = tokenizer, .limit = limit, .tokens = tokens, .error = error};
    if (instructions && *instructions) {
        chat_open_turn(&w, "system");
        buffer_add_text(&w.text, instructions);
        chat_close_turn(&w);
    }
    chat_open_turn(&w, "user");
    return chat_finish(&w);
}

bool prompt_messages(Tokenizer *tokenizer, const ExtractMessage *messages, size_t count,
                     TokenLimit *limit, Buffer *tokens, Error *error) {
    ChatWriter w = {.tokenizer = tokenizer, .limit = limit, .tokens = tokens, .error = error};
    for (size_t i = 0; i < count; i++) {
        /* The prefix has opened a turn for the user. */
        if (i > 0 || strcmp(messages[i].role, "user") != 0)
            next_turn(&w, messages[i].role);
        if (i + 1 < count)
            buffer_add(&w.text, messages[i].text, messages[i].length);
        else
            add_message(&w, messages[i].text, messages[i].length);
    }
    chat_close_turn(&w);
    chat_open_answer(&w);
    return chat_finish(&w);
}

bool prompt_document(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                     Buffer *tokens, Error *error) {
    return prompt_messages(tokenizer, &(ExtractMessage){"user", text, length}, 1, limit, tokens,
                           error);
}
