/* Writes the prompt in ChatML, the template of every family that we run. */
#include "engine/text/prompt.h"

#include <string.h>

#include "engine/text/hyphens.h"
#include "grammar/json.h"

/* Text gathers until the next control token, and is then encoded in one piece, as a template's
 * output would be. */
typedef struct {
    Tokenizer *tokenizer;
    Buffer text;
    TokenLimit *limit;
    Buffer *tokens;
    Error *error;
    bool failed;
} Writer;

static void flush(Writer *w) {
    if (!w->failed && !w->text.failed && w->text.length > 0)
        w->failed = !tokenizer_encode_within(w->tokenizer, w->text.data, w->text.length, w->limit,
                                             w->tokens, w->error);
    buffer_truncate(&w->text, 0);
}

static void control(Writer *w, Token token, const char *text_after) {
    flush(w);
    buffer_add(w->tokens, &token, sizeof token);
    buffer_add_text(&w->text, text_after);
}

static void next_turn(Writer *w, const char *role_line) {
    const ChatTokens *chat = tokenizer_chat(w->tokenizer);
    control(w, chat->turn_end, "\n");
    control(w, chat->turn_start, role_line);
}

static bool finish(Writer *w) {
    flush(w);
    bool out_of_memory = w->text.failed || w->tokens->failed;
    buffer_free(&w->text);
    return out_of_memory ? fail_memory(w->error) : !w->failed;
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
static void add_message(Writer *w, const char *text, size_t length) {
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
static void add_task(Writer *w, Outline outline) {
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
static void add_example(Writer *w, const ExtractExample *example) {
    next_turn(w, "user\n");
    add_message(w, example->text, example->text_length);
    next_turn(w, "assistant\n");
    Arena arena = {0};
    const Json *answer = json_read(&arena, example->json, example->json_length, w->error);
    if (answer)
        json_write_spaced(&w->text, answer);
    w->failed |= !answer;
    arena_free(&arena);
}

bool prompt_prefix(Tokenizer *tokenizer, const Grammar *grammar, const ExtractJobOptions *options,
                   TokenLimit *limit, Buffer *tokens, Error *error) {
    Writer w = {.tokenizer = tokenizer, .limit = limit, .tokens = tokens, .error = error};
    control(&w, tokenizer_chat(tokenizer)->turn_start, "system\n");
    add_task(&w, grammar_outline(grammar));
    buffer_add_text(&w.text, grammar_prompt_text(grammar));
    if (options->instructions && *options->instructions) {
        buffer_add_text(&w.text, "\n\n");
        add_message(&w, options->instructions, strlen(options->instructions));
    }
    for (size_t i = 0; i < options->example_count; i++)
        add_example(&w, &options->examples[i]);
    next_turn(&w, "user\n");
    return finish(&w);
}

bool prompt_document(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                     Buffer *tokens, Error *error) {
    const ChatTokens *chat = tokenizer_chat(tokenizer);
    Writer w = {.tokenizer = tokenizer, .limit = limit, .tokens = tokens, .error = error};
    add_message(&w, text, length);
    next_turn(&w, "assistant\n");
    if (chat->think_start >= 0) {
        control(&w, chat->think_start, "\n\n");
        control(&w, chat->think_end, "\n\n");
    }
    return finish(&w);
}
