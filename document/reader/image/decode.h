/* Decodes an image file's pages as a viewer shows them. */
#ifndef DOCUMENT_READER_IMAGE_DECODE_H
#define DOCUMENT_READER_IMAGE_DECODE_H

#include "document/reader/image/pix.h"
#include "document/reader/reader.h"

enum { MAX_IMAGE_MEGAPIXELS = 120, MAX_IMAGE_SIDE = 40000, MAX_IMAGE_PAGES = 1000 };

typedef struct {
    PIX *pix;        /* 8-bit grey or 32-bit colour, opaque, with square pixels; the caller's */
    bool is_damaged; /* part of it may be missing */
    bool is_last;
    bool is_too_large; /* the cause of a failure */
} Picture;

bool is_image(Bytes bytes);
/* Decodes a page, counted from 0, and applies its orientation tag. `is_last` is set on failure
 * too. */
bool image_decode(Bytes bytes, size_t index, Picture *picture, Error *error);
/* Fails, with the cause in `picture`, for a size beyond the limits. */
bool image_check_size(uint32_t width, uint32_t height, Picture *picture, Error *error);

#endif
