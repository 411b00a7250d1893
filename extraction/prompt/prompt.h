/* The prompt, in two parts: a prefix that a job's documents share, and each document's own. */
#ifndef EXTRACTION_PROMPT_PROMPT_H
#define EXTRACTION_PROMPT_PROMPT_H

#include "engine/text/tokenizer.h"
#include "extraction/extract.h"
#include "grammar/grammar.h"

/* These append Tokens, within a limit that may be NULL. Their text arguments are never searched for
 * control tokens. */

/* The system turn with schema and instructions, the examples, and the opening of the user's turn.
 */
bool prompt_prefix(Tokenizer *tokenizer, const Grammar *grammar, const ExtractJobOptions *options,
                   TokenLimit *limit, Buffer *tokens, Error *error);
/* The same with the instructions alone, which may be NULL. */
bool prompt_bare_prefix(Tokenizer *tokenizer, const char *instructions, TokenLimit *limit,
                        Buffer *tokens, Error *error);
/* A conversation whose last message is the user's, and the opening of the answer. */
bool prompt_messages(Tokenizer *tokenizer, const ExtractMessage *messages, size_t count,
                     TokenLimit *limit, Buffer *tokens, Error *error);
/* The document, and the opening of the answer with thinking off. */
bool prompt_document(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                     Buffer *tokens, Error *error);

#endif
