/* Writes the task, the schema, the examples and the document as a conversation. The template writes
 * all of it for each document, and only what follows the prefix is tokenised. */
#include "extraction/prompt/prompt.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/prompt/message.h"
#include "extraction/prompt/nuextract.h"

typedef enum {
    SYSTEM_AS_ROLE,
    SYSTEM_IN_FIRST, /* message, which is the user's, for a template without the role */
    /* message after the examples. Mistral's templates move it to the last one, which in a longer
     * conversation would take it out of the prefix. */
    SYSTEM_IN_NEXT,
} SystemPlace;

struct Prompt {
    ChatTemplate chat;
    Arena arena;
    ChatPart system;
    SystemPlace place;
    const ChatPart *examples; /* [example_count][document, answer], shown as turns */
    size_t example_count;
    ChatTask task;
    Buffer prefix; /* as chat/text.h has it */
};

typedef struct {
    Buffer messages, parts; /* ChatMessage, ChatPart */
    bool alternates;
} Conversation;

static bool is_role(const char *role, const char *name) {
    return strcmp(role, name) == 0;
}

static void add_turn(Conversation *c, const char *role, const ChatPart *parts, size_t count) {
    static const ChatPart GAP = {"\n\n", 2};
    ChatMessage *last = c->messages.length > 0
                            ? (ChatMessage *)(void *)(c->messages.data + c->messages.length) - 1
                            : NULL;
    if (c->alternates && last && is_role(last->role, role)) {
        buffer_add(&c->parts, &GAP, sizeof GAP);
        last->part_count += 1 + count;
    } else {
        buffer_add(&c->messages, &(ChatMessage){role, NULL, count}, sizeof *last);
    }
    buffer_add(&c->parts, parts, count * sizeof *parts);
}

static bool write_conversation(const Prompt *p, SystemPlace place, bool alternates,
                               const ChatMessage *own, size_t count, Buffer *text, Error *error) {
    Conversation c = {.alternates = alternates || place != SYSTEM_AS_ROLE};
    if (p->system.length > 0 && place != SYSTEM_IN_NEXT)
        add_turn(&c, place == SYSTEM_AS_ROLE ? "system" : "user", &p->system, 1);
    for (size_t i = 0; i < 2 * p->example_count; i++)
        add_turn(&c, i % 2 ? "assistant" : "user", &p->examples[i], 1);
    if (p->system.length > 0 && place == SYSTEM_IN_NEXT)
        add_turn(&c, "user", &p->system, 1);
    if (c.alternates && is_role(own->role, "assistant"))
        add_turn(&c, "user", &(ChatPart){"", 0}, 1);
    for (size_t i = 0; i < count; i++)
        add_turn(&c, c.alternates && is_role(own[i].role, "system") ? "user" : own[i].role,
                 own[i].parts, own[i].part_count);

    bool written = !(c.messages.failed || c.parts.failed) || fail_memory(error);
    ChatMessage *messages = (void *)c.messages.data;
    size_t total = c.messages.length / sizeof *messages;
    for (size_t i = 0, at = 0; written && i < total; at += messages[i++].part_count)
        messages[i].parts = (const ChatPart *)(void *)c.parts.data + at;
    written = written && chat_write(&p->chat, messages, total, &p->task, text, error);
    buffer_free(&c.messages);
    buffer_free(&c.parts);
    return written;
}

static bool lacks_memory(const Error *error) {
    return error->code == EXTRACT_ERROR_OUT_OF_MEMORY;
}

/* Takes the buffer's text, and leaves it empty. */
static bool keep(Arena *arena, Buffer *text, ChatPart *part, Error *error) {
    *part = (ChatPart){arena_copy(arena, text->data, text->length), text->length};
    bool kept = (part->text && !text->failed) || fail_memory(error);
    buffer_free(text);
    return kept;
}

static bool keep_message(Arena *arena, const char *text, size_t length, ChatPart *part,
                         Error *error) {
    Buffer shown = {0};
    message_add(&shown, text, length);
    return keep(arena, &shown, part, error);
}

/* It asks for nothing that the grammar would refuse. */
static void add_task(Buffer *out, Outline outline) {
    const char *answer = outline.root_types == TYPE_OBJECT  ? "object"
                         : outline.root_types == TYPE_ARRAY ? "array"
                                                            : "value";
    const char *absent = outline.has_null ? " Use null for a value that the document does not give."
                         : outline.has_optional
                             ? " Leave out an optional field that the document does not give."
                             : "";
    buffer_printf(out,
                  "Extract the requested fields from the user's document. Answer with one JSON %s "
                  "that fits this schema.%s\n",
                  answer, absent);
}

/* The answer is laid out as the sampler will lay out the model's. */
static bool keep_example(Prompt *p, const ExtractExample *example, ChatPart *pair, Error *error) {
    Arena arena = {0};
    Buffer text = {0};
    const Json *answer = json_read(&arena, example->json, example->json_length, error);
    if (answer)
        json_write_spaced(&text, answer);
    arena_free(&arena);
    return answer && keep(&p->arena, &text, &pair[1], error) &&
           keep_message(&p->arena, example->text, example->text_length, pair, error);
}

static bool keep_examples(Prompt *p, const ExtractJobOptions *options, Error *error) {
    size_t count = options->example_count;
    ChatPart *pairs = arena_alloc(&p->arena, 2 * count, sizeof *pairs);
    if (!pairs)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!keep_example(p, &options->examples[i], pairs + 2 * i, error))
            return false;
    p->examples = p->task.examples = pairs;
    bool as_variable = p->task.template.length > 0 && jinja_takes(p->chat.jinja, "examples");
    *(as_variable ? &p->task.example_count : &p->example_count) = count;
    return true;
}

static bool keep_nuextract_task(Prompt *p, const Grammar *grammar, const char *instructions,
                                Error *error) {
    Buffer template = {0}, notes = {0};
    ChatPart *place =
        jinja_takes(p->chat.jinja, "instructions") ? &p->task.instructions : &p->system;
    bool kept = nuextract_template(grammar, &template, &notes, error) &&
                keep(&p->arena, &template, &p->task.template, error) &&
                (buffer_add_text(&notes, instructions) || fail_memory(error)) &&
                keep_message(&p->arena, notes.data, notes.length, place, error);
    buffer_free(&template);
    buffer_free(&notes);
    return kept;
}

static bool keep_task(Prompt *p, const Grammar *grammar, const ExtractJobOptions *options,
                      Error *error) {
    const char *instructions = options->instructions ? options->instructions : "";
    Buffer text = {0};
    if (!grammar || options->bare_prompt) {
        buffer_add_text(&text, instructions);
        return keep(&p->arena, &text, &p->system, error);
    }
    if (jinja_takes(p->chat.jinja, "template"))
        return keep_nuextract_task(p, grammar, instructions, error) &&
               keep_examples(p, options, error);
    add_task(&text, grammar_outline(grammar));
    buffer_add_text(&text, grammar_prompt_text(grammar));
    if (*instructions) {
        buffer_add_text(&text, "\n\n");
        message_add(&text, instructions, strlen(instructions));
    }
    return keep(&p->arena, &text, &p->system, error) && keep_examples(p, options, error);
}

static bool write_probe(const Prompt *p, const ChatPart *parts, size_t count, Buffer *text,
                        Error *error) {
    return write_conversation(p, p->place, false, &(ChatMessage){"user", parts, count}, 1, text,
                              error);
}

/* The prefix is what documents share that start in different ways, or with an image. */
static bool find_prefix(Prompt *p, Error *error) {
    static const ChatPart STARTS[] = {{NULL, 0}, {"Invoice", 7}, {"1", 1}, {"# A", 3}, {"/", 1}};
    enum { COUNT = sizeof STARTS / sizeof *STARTS };
    Buffer *first = &p->prefix, other = {0};
    bool found = write_probe(p, &STARTS[1], 1, first, error);
    if (!found && !lacks_memory(error)) {
        p->place = SYSTEM_IN_FIRST;
        found = write_probe(p, &STARTS[1], 1, first, error);
    }
    ChatBranch branches[COUNT] = {chat_text_branch(first, first)};
    size_t count = 1, length = 0;
    for (size_t i = 2; found && i < COUNT; i++)
        if ((found = write_probe(p, &STARTS[i], 1, &other, error)))
            branches[count++] = chat_text_branch(first, &other);
    if (found && write_probe(p, STARTS, 2, &other, error))
        branches[count++] = chat_text_branch(first, &other);
    else
        found = found && !lacks_memory(error);
    buffer_free(&other);
    found = found && chat_text_shared(p->chat.tokenizer, first, branches, count, &length, error);
    buffer_truncate(first, length);
    return found;
}

Prompt *prompt_open(Tokenizer *tokenizer, const Grammar *grammar, const ExtractJobOptions *options,
                    Error *error) {
    Prompt *prompt = calloc(1, sizeof *prompt);
    if ((prompt || fail_memory(error)) && chat_open(&prompt->chat, tokenizer, error) &&
        keep_task(prompt, grammar, options, error) && find_prefix(prompt, error))
        return prompt;
    prompt_close(prompt);
    return NULL;
}

void prompt_close(Prompt *prompt) {
    if (!prompt)
        return;
    chat_close(&prompt->chat);
    arena_free(&prompt->arena);
    buffer_free(&prompt->prefix);
    free(prompt);
}

const ChatTemplate *prompt_chat(const Prompt *prompt) {
    return &prompt->chat;
}

bool prompt_prefix(const Prompt *prompt, TokenLimit *limit, Buffer *tokens, Error *error) {
    return chat_text_encode(prompt->chat.tokenizer, prompt->prefix.data, prompt->prefix.length,
                            limit, tokens, error);
}

static bool write_after_prefix(const Prompt *p, const ChatMessage *messages, size_t count,
                               Buffer *text, Error *error) {
    const SystemPlace places[] = {p->place, p->place, SYSTEM_IN_NEXT};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!write_conversation(p, places[i], i > 0, messages, count, text, error)) {
            if (lacks_memory(error))
                return false;
        } else if (text->length > p->prefix.length &&
                   memcmp(text->data, p->prefix.data, p->prefix.length) == 0) {
            return true;
        } else {
            error_set(error, "the model's chat template starts this conversation unlike others; "
                             "send it as one message that is not empty");
        }
    }
    return false;
}

bool prompt_conversation(const Prompt *prompt, const ChatMessage *messages, size_t count,
                         TokenLimit *limit, Buffer *tokens, Error *error) {
    Arena arena = {0};
    Buffer text = {0};
    const ChatMessage *last = &messages[count - 1];
    ChatMessage *shown = arena_copy(&arena, messages, count * sizeof *messages);
    ChatPart *parts = arena_alloc(&arena, last->part_count, sizeof *parts);
    bool written = (shown && parts) || fail_memory(error);
    for (size_t i = 0; written && i < last->part_count; i++)
        written = !last->parts[i].text || keep_message(&arena, last->parts[i].text,
                                                       last->parts[i].length, &parts[i], error);
    if (written)
        shown[count - 1].parts = parts;
    written = written && write_after_prefix(prompt, shown, count, &text, error);
    arena_free(&arena);
    size_t skipped = prompt->prefix.length;
    written = written && chat_text_encode(prompt->chat.tokenizer, text.data + skipped,
                                          text.length - skipped, limit, tokens, error);
    buffer_free(&text);
    return written;
}

bool prompt_parts(const Prompt *prompt, const ChatPart *parts, size_t count, TokenLimit *limit,
                  Buffer *tokens, Error *error) {
    return prompt_conversation(prompt, &(ChatMessage){"user", parts, count}, 1, limit, tokens,
                               error);
}

bool prompt_document(const Prompt *prompt, const char *text, size_t length, TokenLimit *limit,
                     Buffer *tokens, Error *error) {
    return prompt_parts(prompt, &(ChatPart){text ? text : "", length}, 1, limit, tokens, error);
}

bool prompt_messages(const Prompt *prompt, const ExtractMessage *messages, size_t count,
                     TokenLimit *limit, Buffer *tokens, Error *error) {
    Arena arena = {0};
    ChatMessage *turns = arena_alloc(&arena, count, sizeof *turns);
    ChatPart *parts = arena_alloc(&arena, count, sizeof *parts);
    bool written = (turns && parts) || fail_memory(error);
    for (size_t i = 0; written && i < count; i++) {
        parts[i] = (ChatPart){messages[i].text ? messages[i].text : "", messages[i].length};
        turns[i] = (ChatMessage){messages[i].role, &parts[i], 1};
    }
    written = written && prompt_conversation(prompt, turns, count, limit, tokens, error);
    arena_free(&arena);
    return written;
}
