/* Checks the size of an image before it is decoded. */
#include "document/reader/image/picture.h"

bool image_check_size(uint32_t width, uint32_t height, Picture *picture, Error *error) {
    picture->is_too_large = width > MAX_IMAGE_SIDE || height > MAX_IMAGE_SIDE ||
                            (uint64_t)width * height > MAX_IMAGE_MEGAPIXELS * UINT64_C(1000000);
    return !picture->is_too_large ||
           fail(error,
                "the image has %u by %u pixels, and at most %d million, or %d a side, are read; "
                "scale it down",
                width, height, MAX_IMAGE_MEGAPIXELS, MAX_IMAGE_SIDE);
}
