/* The images of a document's pages in its prompts. A prompt needs only their sizes; drawing.h gives
 * them their pixels. */
#ifndef EXTRACTION_PROMPT_IMAGES_H
#define EXTRACTION_PROMPT_IMAGES_H

#include "extraction/windows/plan.h"

/* Gives the plan the document's images, with their counts of tokens. `source` has the plan's text.
 * It fails if there is no memory to encode one of them. */
bool images_plan(Plan *plan, const ExtractDocument *document, const Analysis *source, Error *error);

/* Appends the text that the model is shown after the window's images. `text` is the window's. */
void images_write_text(const Window *window, const char *text, size_t length, Buffer *out);

/* As prompt_messages, or as prompt_document for the first `length` bytes of the options' text. Each
 * of the window's images leaves a placeholder. */
bool images_prompt(const JobConfig *config, const ExtractRequestOptions *options, size_t length,
                   const Window *window, TokenLimit *limit, Buffer *tokens, Error *error);
/* Replaces each placeholder in the sequence's prompt by the tokens of the window's next image. */
bool images_expand(const JobConfig *config, const Window *window, Sequence *sequence, Error *error);

#endif
