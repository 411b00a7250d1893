/* Images in prompts, for models with a vision tower.
 *
 * Render the chat template with its own mark for each image. That leaves one `image_placeholder`
 * token for each (Qwen's template puts <|vision_start|> and <|vision_end|> around it). In its place
 * go the tokens of `image_append`, which also records the image in Sequence.images. The engine
 * pairs the records with those tokens by their order, so the tokens may be moved or copied. They
 * must lie in Sequence.prompt, before its last token, and never in a group's prefix.
 *
 * The engine resizes and encodes an image when it feeds its tokens, and again after a preemption.
 * The tower's weights are packed and loaded by the first `image_append`. */
#ifndef ENGINE_MODEL_VISION_IMAGE_H
#define ENGINE_MODEL_VISION_IMAGE_H

#include "engine/model/model.h"

enum { MAX_IMAGE_SIDE = 1 << 15 };

typedef struct {
    uint32_t width, height; /* 1 to MAX_IMAGE_SIDE */
    const uint8_t *pixels;  /* [height][width][red, green, blue], without padding */
} Image;

/* An element of Sequence.images. The caller keeps the pixels until the sequence has left. */
typedef struct {
    Image image;
    size_t max_tokens;
} PromptImage;

/* Whether the checkpoint has a tower that we can run, or an mmproj file lies beside the GGUF file.
 * It reads no weights. */
bool model_has_tower(const Model *model);

/* Loads the tower, if it is not loaded yet. Its memory then counts in the budget, so call this
 * before a job plans its memory. Without a tower, the error says why there is none. */
bool image_load_tower(Model *model, Error *error);

/* The token that the template writes for an image: <image> or <|image_pad|>; -1 without a tower. */
Token image_placeholder(const Model *model);

/* Appends to `tokens` (Token) what transformers' processor expands the placeholder into, and to
 * `images` a PromptImage, unless that is NULL. It reads no pixels, so it is cheap.
 *
 * `max_tokens` bounds the appended tokens by scaling the image down, as far as the model allows
 * (SmolVLM needs 67). With 0, the image has the size that the model's own settings give it. */
bool image_append(Model *model, const Image *image, size_t max_tokens, Buffer *tokens,
                  Buffer *images, Error *error);

#endif
