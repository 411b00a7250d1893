/* The prompt, in two parts: a prefix that a job's documents share, and each document's own. */
#ifndef EXTRACTION_PROMPT_PROMPT_H
#define EXTRACTION_PROMPT_PROMPT_H

#include "engine/text/chat/template.h"
#include "extraction/extract.h"
#include "grammar/grammar.h"

/* The model's chat template, with a job's schema, instructions and examples. */
typedef struct Prompt Prompt;

/* Without a grammar, or with `bare_prompt`, it shows the instructions alone. The options need not
 * outlive it. */
Prompt *prompt_open(Tokenizer *tokenizer, const Grammar *grammar, const ExtractJobOptions *options,
                    Error *error);
void prompt_close(Prompt *prompt);

const ChatTemplate *prompt_chat(const Prompt *prompt);

/* These append Tokens, within a limit that may be NULL. Their text arguments are never searched for
 * control tokens. */

/* All that comes before a document, as far as no document can change its tokens. */
bool prompt_prefix(const Prompt *prompt, TokenLimit *limit, Buffer *tokens, Error *error);
/* What follows the prefix: the document, and the opening of the answer with thinking off. */
bool prompt_document(const Prompt *prompt, const char *text, size_t length, TokenLimit *limit,
                     Buffer *tokens, Error *error);
/* The same for a document of texts and images. Each text is trimmed, and each image leaves the
 * template's placeholder. */
bool prompt_parts(const Prompt *prompt, const ChatPart *parts, size_t count, TokenLimit *limit,
                  Buffer *tokens, Error *error);
/* The same for a conversation whose last message is the user's. Where the template would refuse its
 * order of roles, system messages become the user's, and neighbours of one role are joined. */
bool prompt_conversation(const Prompt *prompt, const ChatMessage *messages, size_t count,
                         TokenLimit *limit, Buffer *tokens, Error *error);
bool prompt_messages(const Prompt *prompt, const ExtractMessage *messages, size_t count,
                     TokenLimit *limit, Buffer *tokens, Error *error);

#endif
