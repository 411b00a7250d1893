/* What a conversation needs beyond a document: its turns as a prompt, and an answer in prose. */
#ifndef ENGINE_RUN_CHAT_H
#define ENGINE_RUN_CHAT_H

#include "engine/extract.h"
#include "engine/run/sampler.h"

/* Both append Tokens, and stand in for prompt_prefix and prompt_document. */

/* For a job without a schema. `instructions` may be NULL. */
bool chat_prefix(Tokenizer *tokenizer, const char *instructions, TokenLimit *limit, Buffer *tokens,
                 Error *error);
/* The last message is the user's. */
bool chat_turns(Tokenizer *tokenizer, const ExtractMessage *messages, size_t count,
                TokenLimit *limit, Buffer *tokens, Error *error);

/* Stand in for sampler_start and sampler_next where there is no grammar. The text is the model's
 * bytes, which need not be UTF-8. */
AnswerStatus prose_start(Sampler *sampler, size_t max_tokens);
AnswerStatus prose_next(Sampler *sampler, const Pick *pick);

#endif
