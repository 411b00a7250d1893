/* The prompt, in two parts: a prefix that a job's documents share, and each document's own. */
#ifndef ENGINE_TEXT_PROMPT_H
#define ENGINE_TEXT_PROMPT_H

#include "engine/extract.h"
#include "engine/text/tokenizer.h"
#include "grammar/grammar.h"

/* Both append Tokens, within a limit that may be NULL. Their text arguments are never searched for
 * control tokens. */

/* The system turn with schema and instructions, the examples, and the opening of the user's turn.
 */
bool prompt_prefix(Tokenizer *tokenizer, const Grammar *grammar, const ExtractJobOptions *options,
                   TokenLimit *limit, Buffer *tokens, Error *error);
/* The document, and the opening of the answer with thinking off. */
bool prompt_document(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                     Buffer *tokens, Error *error);

#endif
