/* Tokenises a prompt, and makes sure that it leaves room for an answer. Nothing is cut to fit. */
#ifndef EXTRACTION_PROMPT_FIT_H
#define EXTRACTION_PROMPT_FIT_H

#include "extraction/extract.h"
#include "extraction/job_config.h"
#include "extraction/windows/window.h"

enum { MIN_ANSWER_TOKENS = 16 };

typedef enum { PROMPT_FITS, PROMPT_TOO_LONG, PROMPT_FAILED } PromptFit;

/* How far a prompt is tokenised: enough to count exactly one that is a little too long. */
TokenLimit prompt_limit(const JobConfig *config);

/* Fills the sequence's prompt from the options' messages, or else their text, and the window's
 * images. Sets its `max_tokens` to what is left of the context, or less. Unless the prompt fits,
 * `error` says why. */
PromptFit prompt_fit(const JobConfig *config, const ExtractRequestOptions *options,
                     const Window *window, size_t least_room, Sequence *sequence, Error *error);

/* Tokens of the context that the prompt leaves. */
size_t prompt_room(const JobConfig *config, const Sequence *sequence);

#endif
