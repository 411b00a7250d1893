/* Resizes an image to the very bytes that Pillow 13 gives. */
#ifndef ENGINE_MODEL_VISION_RESIZE_H
#define ENGINE_MODEL_VISION_RESIZE_H

#include "engine/files/vision/tower_shape.h"
#include "engine/model/vision/image.h"
#include "kernels/cpu/parallel.h"

/* Returns new pixels, which the caller frees, or NULL without memory. */
uint8_t *image_resize(const Image *image, uint32_t width, uint32_t height, Filter filter,
                      ThreadPool *thread_pool);

#endif
