/* Decodes an image file's pages as a viewer shows them. */
#ifndef DOCUMENT_READER_IMAGE_DECODE_H
#define DOCUMENT_READER_IMAGE_DECODE_H

#include "document/reader/image/picture.h"
#include "document/reader/reader.h"

/* Decodes a page, counted from 0, and applies its orientation tag. `is_last` is set on failure
 * too. */
bool image_decode(Bytes bytes, size_t index, Picture *picture, Error *error);

#endif
