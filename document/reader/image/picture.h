/* A decoded page of an image file, and the limits on its size. */
#ifndef DOCUMENT_READER_IMAGE_PICTURE_H
#define DOCUMENT_READER_IMAGE_PICTURE_H

#include "base/error.h"
#include "document/reader/image/pix.h"

enum { MAX_IMAGE_MEGAPIXELS = 120, MAX_IMAGE_SIDE = 40000, MAX_IMAGE_PAGES = 1000 };

typedef struct {
    PIX *pix;        /* 8-bit grey or 32-bit colour, opaque, with square pixels; the caller's */
    bool is_damaged; /* part of it may be missing */
    bool is_last;
    bool is_too_large; /* the cause of a failure */
} Picture;

/* Fails, with the cause in `picture`, for a size beyond the limits. */
bool image_check_size(uint32_t width, uint32_t height, Picture *picture, Error *error);

#endif
