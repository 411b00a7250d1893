/* Renders the template over marks, and puts the texts in their places. */
#include "engine/text/chat/template.h"

#include <stdlib.h>

#include "base/utf8.h"

/* Between noncharacters, with letters and a quote that show whether the template changed it. */
#define MARK_START "\uFDD0Aa\""
#define MARK_END "\uFDD1"
#define CANNOT_FOLLOW "the model's chat template cannot be followed: %s; use another model"

enum {
    MAX_SHOWN_SPACE_BYTES = 1024,
    /* A template may repeat a text, but not without end. */
    MAX_REPEATS = 4,
    FREE_REPEATED_BYTES = 16 << 20,
};

/* For Qwen's files that carry no template, as Ollama's do not. */
static const char QWEN_TEMPLATE[] =
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}"
    "{% for part in message.content %}{{ part.text if part.type == 'text' else "
    "'<|vision_start|><|image_pad|><|vision_end|>' }}{% endfor %}{% endif %}<|im_end|>\n"
    "{% endfor %}<|im_start|>assistant\n";
static const char THOUGHT[] = "<think>\n\n</think>\n\n";
/* Muse Glimmer's template leaves it to the model whether to address itself or the user. */
static const char OPEN_TURN[] = "<|start|>assistant", TO_USER[] = " to=user<|message|>";

typedef struct {
    ChatPart text;
    bool is_placed;
} Mark;

typedef struct {
    const ChatTemplate *chat;
    Buffer variables, marks; /* JSON; Mark */
    Buffer value, output;
    size_t bytes; /* of the marks' texts */
    bool failed;
    Error *error;
} Writer;

/* Adds to the string that is being made. */
static void add_mark(Writer *w, ChatPart part) {
    for (size_t at = 0, start = 0; at < part.length && !w->failed; start = at)
        if (utf8_next(part.text, part.length, &at) < 0)
            w->failed = !fail(
                w->error, "the text is not valid UTF-8 at byte %zu; convert it to UTF-8", start);
    size_t lead = jinja_leading_space(part.text, part.length);
    lead = lead <= MAX_SHOWN_SPACE_BYTES ? lead : 0;
    size_t trail = jinja_trailing_space(part.text + lead, part.length - lead);
    trail = trail <= MAX_SHOWN_SPACE_BYTES ? trail : 0;
    Mark mark = {.text = {part.text + lead, part.length - lead - trail}};
    buffer_add(&w->value, part.text, lead);
    if (mark.text.length > 0) {
        buffer_printf(&w->value, MARK_START "%zu" MARK_END, w->marks.length / sizeof mark);
        buffer_add(&w->marks, &mark, sizeof mark);
        w->bytes += mark.text.length;
    }
    buffer_add(&w->value, part.text + part.length - trail, trail);
}

/* Writes `before`, and then the texts up to the first image as one string. Returns their count. */
static size_t add_texts(Writer *w, const char *before, const ChatPart *parts, size_t count) {
    size_t taken = 0;
    buffer_truncate(&w->value, 0);
    while (taken < count && parts[taken].text)
        add_mark(w, parts[taken++]);
    buffer_add_text(&w->variables, before);
    json_write_string(&w->variables, w->value.length > 0 ? w->value.data : "", w->value.length);
    return taken;
}

static void add_message(Writer *w, const ChatMessage *message, bool as_list) {
    size_t count = message->part_count;
    buffer_add_text(&w->variables, "{\"role\":");
    json_write_string(&w->variables, message->role, strlen(message->role));
    buffer_add_text(&w->variables, ",\"content\":");
    for (size_t i = 0; i < count; i++)
        as_list |= !message->parts[i].text;
    if (!as_list)
        add_texts(w, "", message->parts, count);
    buffer_add_text(&w->variables, as_list ? "[" : "");
    for (size_t at = 0; as_list && at < count;) {
        buffer_add_text(&w->variables, at > 0 ? ",{\"type\":" : "{\"type\":");
        bool is_text = message->parts[at].text;
        at += is_text ? add_texts(w, "\"text\",\"text\":", message->parts + at, count - at) : 1;
        buffer_add_text(&w->variables, is_text ? "}" : "\"image\"}");
    }
    buffer_add_text(&w->variables, as_list ? "]}" : "}");
}

static void add_task(Writer *w, const ChatTask *task) {
    if (task->template.length > 0)
        add_texts(w, ",\"template\":", &task->template, 1);
    if (task->instructions.length > 0)
        add_texts(w, ",\"instructions\":", &task->instructions, 1);
    for (size_t i = 0; i < task->example_count; i++) {
        add_texts(w, i > 0 ? "},{\"input\":" : ",\"examples\":[{\"input\":", &task->examples[2 * i],
                  1);
        add_texts(w, ",\"output\":", &task->examples[2 * i + 1], 1);
    }
    buffer_add_text(&w->variables, task->example_count > 0 ? "}]" : "");
}

static void add_token_name(Writer *w, const char *key, Spelling name) {
    if (name.length == 0)
        return;
    buffer_printf(&w->variables, ",\"%s\":", key);
    json_write_string(&w->variables, name.bytes, name.length);
}

static bool render(Writer *w, const ChatMessage *messages, size_t count, const ChatTask *task,
                   bool as_lists) {
    buffer_add_text(&w->variables, "{\"messages\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&w->variables, i > 0 ? "," : "");
        add_message(w, &messages[i], as_lists);
    }
    buffer_add_text(&w->variables, "],\"tools\":null,\"documents\":null,\"thinking\":false,"
                                   "\"enable_thinking\":false,\"reasoning_strength\":\"low\","
                                   "\"add_generation_prompt\":true");
    ChatSettings settings = tokenizer_chat(w->chat->tokenizer);
    add_token_name(w, "bos_token", settings.bos);
    add_token_name(w, "eos_token", settings.eos);
    if (task)
        add_task(w, task);
    if (!buffer_add_text(&w->variables, "}") || w->value.failed || w->marks.failed ||
        !buffer_add(&w->output, "", 0))
        return fail_memory(w->error);
    Arena arena = {0};
    const Json *variables =
        w->failed ? NULL : json_read(&arena, w->variables.data, w->variables.length, w->error);
    bool rendered = variables && jinja_render(w->chat->jinja, variables, &w->output, w->error);
    arena_free(&arena);
    return rendered;
}

/* A model that always thinks has a template that opens the thought. It is closed at once. */
static bool close_thought(Buffer *output) {
    size_t end = output->length - jinja_trailing_space(output->data, output->length);
    size_t tag = strlen("<think>"), turn = strlen(OPEN_TURN);
    if (output->length >= turn &&
        memcmp(output->data + output->length - turn, OPEN_TURN, turn) == 0)
        return buffer_add_text(output, TO_USER);
    if (end < tag || memcmp(output->data + end - tag, THOUGHT, tag) != 0)
        return true;
    buffer_truncate(output, end - tag);
    return buffer_add_text(output, THOUGHT);
}

static bool place_texts(Writer *w, Buffer *text) {
    Mark *marks = (void *)w->marks.data;
    size_t count = w->marks.length / sizeof *marks;
    size_t room = MAX_REPEATS * w->bytes + FREE_REPEATED_BYTES;
    ChatText out = {.tokenizer = w->chat->tokenizer, .text = text};
    const char *at = w->output.data, *end = at + w->output.length;
    for (char *mark; (mark = memmem(at, (size_t)(end - at), MARK_START, strlen(MARK_END)));) {
        chat_text_add_markup(&out, at, (size_t)(mark - at));
        size_t index = strncmp(mark, MARK_START, strlen(MARK_START)) == 0
                           ? strtoul(mark + strlen(MARK_START), &mark, 10)
                           : count;
        if (index >= count || strncmp(mark, MARK_END, strlen(MARK_END)) != 0)
            return fail(w->error, "it changes the text of a message");
        if (marks[index].text.length > room)
            return fail(w->error, "it repeats the text of a message too often");
        room -= marks[index].text.length;
        chat_text_add(&out, marks[index].text.text, marks[index].text.length);
        marks[index].is_placed = true;
        at = mark + strlen(MARK_END);
    }
    chat_text_add_markup(&out, at, (size_t)(end - at));
    for (size_t i = 0; i < count; i++)
        if (!marks[i].is_placed)
            return fail(w->error, "it leaves out the text of a message");
    return !text->failed || fail_memory(w->error);
}

static bool write_as(const ChatTemplate *chat, const ChatMessage *messages, size_t count,
                     const ChatTask *task, bool as_lists, Buffer *text, Error *error) {
    Writer w = {.chat = chat, .error = error};
    buffer_truncate(text, 0);
    bool written = render(&w, messages, count, task, as_lists) &&
                   (close_thought(&w.output) || fail_memory(error)) && place_texts(&w, text);
    buffer_free(&w.variables);
    buffer_free(&w.marks);
    buffer_free(&w.value);
    buffer_free(&w.output);
    return written;
}

static bool lacks_memory(const Error *error) {
    return error->code == EXTRACT_ERROR_OUT_OF_MEMORY;
}

/* Some templates of models with vision take every content as a list of parts. */
bool chat_write(const ChatTemplate *chat, const ChatMessage *messages, size_t count,
                const ChatTask *task, Buffer *text, Error *error) {
    Error second;
    if (write_as(chat, messages, count, task, false, text, error))
        return true;
    if (lacks_memory(error))
        return false;
    if (write_as(chat, messages, count, task, true, text, &second))
        return true;
    return lacks_memory(&second) ? fail_memory(error) : fail(error, CANNOT_FOLLOW, error->message);
}

static bool has_control(const ChatTemplate *chat, const char *name) {
    return tokenizer_control(chat->tokenizer, name) != NO_TOKEN;
}

static const Jinja *parse_qwen_template(ChatTemplate *chat, Error *error) {
    /* Phi-4 and SmolVLM have Qwen's two tokens, and formats of their own. */
    if (tokenizer_chat(chat->tokenizer).split > SPLIT_SMOLLM ||
        !has_control(chat, "<|im_start|>") || !has_control(chat, "<|im_end|>") ||
        has_control(chat, "<end_of_utterance>")) {
        error_set(error,
                  "the model has no chat template; use an instruct model whose files have one");
        return NULL;
    }
    bool thinks = has_control(chat, "<think>") && has_control(chat, "</think>");
    /* Jinja drops a template's last line feed. */
    const char *source = arena_printf(&chat->arena, "%s%s\n", QWEN_TEMPLATE, thinks ? THOUGHT : "");
    if (source)
        return jinja_parse(&chat->arena, source, strlen(source), error);
    (void)fail_memory(error);
    return NULL;
}

static bool parse(ChatTemplate *chat, Error *error) {
    /* transformers may set these, and a template would print nothing for them here. */
    static const char *const UNKNOWN[] = {"pad_token",  "unk_token",   "sep_token", "cls_token",
                                          "mask_token", "image_token", "boi_token", "eoi_token"};
    Spelling source = tokenizer_chat(chat->tokenizer).template;
    if (source.length == 0)
        return (chat->jinja = parse_qwen_template(chat, error));
    if (!(chat->jinja = jinja_parse(&chat->arena, source.bytes, source.length, error)))
        return lacks_memory(error) ? false : fail(error, CANNOT_FOLLOW, error->message);
    for (size_t i = 0; i < sizeof UNKNOWN / sizeof *UNKNOWN; i++)
        if (jinja_takes(chat->jinja, UNKNOWN[i]) && !jinja_assigns(chat->jinja, UNKNOWN[i])) {
            error_set(error, "the variable %s is not supported", UNKNOWN[i]);
            return fail(error, CANNOT_FOLLOW, error->message);
        }
    return true;
}

/* Sees in a finished exchange what stands before and after an answer. */
static void study_answer(ChatTemplate *chat, const Buffer *opened, const Buffer *answered,
                         const char *answer) {
    const char *start = memmem(answered->data, answered->length, answer, strlen(answer));
    const char *end = answered->data + answered->length;
    if (!start)
        return;
    chat->answers_after_space = start == answered->data + opened->length + 1 && start[-1] == ' ' &&
                                memcmp(answered->data, opened->data, opened->length) == 0;
    const char *after = start + strlen(answer);
    after += jinja_leading_space(after, (size_t)(end - after));
    chat->ends[0] = chat_text_control(after, (size_t)(end - after));
}

bool chat_open(ChatTemplate *chat, Tokenizer *tokenizer, Error *error) {
    static const char ANSWER[] = "{An answer}";
    static const ChatPart TEXTS[] = {{"?", 1}, {ANSWER, sizeof ANSWER - 1}};
    static const ChatMessage EXCHANGE[] = {
        {"user", TEXTS, 1}, {"assistant", TEXTS + 1, 1}, {"user", TEXTS, 1}};
    Spelling eos = tokenizer_chat(tokenizer).eos;
    ControlMatch end = tokenizer_match_control(tokenizer, eos.bytes, eos.length);
    *chat = (ChatTemplate){tokenizer, .ends = {NO_TOKEN, end.token,
                                               tokenizer_control(tokenizer, "<|endoftext|>"),
                                               tokenizer_control(tokenizer, "<|end_of_text|>")}};
    Buffer opened = {0}, answered = {0};
    Error unused = {0};
    bool is_open = parse(chat, error) && chat_write(chat, EXCHANGE, 1, NULL, &opened, error);
    if (is_open && chat_write(chat, EXCHANGE, 3, NULL, &answered, &unused))
        study_answer(chat, &opened, &answered, ANSWER);
    else if (lacks_memory(&unused))
        is_open = fail_memory(error);
    buffer_free(&opened);
    buffer_free(&answered);
    return is_open;
}

void chat_close(ChatTemplate *chat) {
    arena_free(&chat->arena);
}

bool chat_ends_turn(const ChatTemplate *chat, Token token) {
    for (size_t i = 0; i < CHAT_END_TOKENS; i++)
        if (token == chat->ends[i])
            return true;
    return false;
}
