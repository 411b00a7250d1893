/* Tells an image file's size in pixels without decoding it. */
#ifndef DOCUMENT_READER_IMAGE_SIZE_H
#define DOCUMENT_READER_IMAGE_SIZE_H

#include "document/reader/format.h"

/* False if its header is damaged. */
bool image_size(Bytes bytes, int *width, int *height);

#endif
