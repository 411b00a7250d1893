/* Writes a conversation with the model's own chat template, as transformers' apply_chat_template
 * does, with thinking off.
 *
 * The template never sees the callers' texts. It gets a mark for each, between the text's own white
 * space so that it can trim that, and the text then takes the mark's place. So no text can become
 * a control token, or throw a switch like SmolLM3's "/think". */
#ifndef ENGINE_TEXT_CHAT_TEMPLATE_H
#define ENGINE_TEXT_CHAT_TEMPLATE_H

#include "engine/text/chat/text.h"
#include "engine/text/jinja/jinja.h"

/* UTF-8 text, or with a NULL `text` the place of an image: there the template writes its own
 * placeholder. Texts in a row are joined as they are. */
typedef struct {
    const char *text;
    size_t length;
} ChatPart;

typedef struct {
    const char *role; /* "system", "user" or "assistant" */
    const ChatPart *parts;
    size_t part_count;
} ChatMessage;

/* The variables of NuExtract's templates. Those that are empty are not set. */
typedef struct {
    ChatPart template, instructions;
    const ChatPart *examples; /* [example_count][input, output] */
    size_t example_count;
} ChatTask;

enum { CHAT_END_TOKENS = 4 };

typedef struct {
    Tokenizer *tokenizer;
    Arena arena;
    const Jinja *jinja;
    Token ends[CHAT_END_TOKENS]; /* of a turn; NO_TOKEN where unused */
    bool answers_after_space;    /* the first token of an answer starts with a space */
} ChatTemplate;

/* Refuses a template that we cannot follow. Close it either way, before the tokenizer. */
bool chat_open(ChatTemplate *chat, Tokenizer *tokenizer, Error *error);
void chat_close(ChatTemplate *chat);

/* Replaces `text` with the messages and the opening of the answer, as chat/text.h has it. Fails if
 * the template raises, or leaves out or changes a text. `task` may be NULL. */
bool chat_write(const ChatTemplate *chat, const ChatMessage *messages, size_t count,
                const ChatTask *task, Buffer *text, Error *error);

/* Whether the model ends its turn with this token. */
bool chat_ends_turn(const ChatTemplate *chat, Token token);

#endif
