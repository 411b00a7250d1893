/* Tells image files by their content. */
#ifndef DOCUMENT_READER_IMAGE_SIGNATURE_H
#define DOCUMENT_READER_IMAGE_SIGNATURE_H

#include "document/reader/format.h"

typedef enum {
    NO_IMAGE,
    IMAGE_PNG,
    IMAGE_JPEG,
    IMAGE_TIFF,
    IMAGE_GIF,
    IMAGE_BMP,
    IMAGE_WEBP
} ImageKind;

ImageKind image_kind(Bytes bytes);
bool is_image(Bytes bytes);

#endif
