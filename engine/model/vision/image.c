/* The tokens that stand for an image. */
#include "engine/model/vision/image.h"

bool model_has_tower(const Model *model) {
    (void)model;
    return false;
}

bool image_load_tower(Model *model, Error *error) {
    return model_has_tower(model) || fail(error, "the model has no vision tower");
}

Token image_placeholder(const Model *model) {
    (void)model;
    return -1;
}

bool image_append(Model *model, const Image *image, size_t max_tokens, Buffer *tokens,
                  Buffer *images, Error *error) {
    (void)image, (void)max_tokens, (void)tokens, (void)images;
    return image_load_tower(model, error);
}
