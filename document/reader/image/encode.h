/* Encodes the image of a page for the library. */
#ifndef DOCUMENT_READER_IMAGE_ENCODE_H
#define DOCUMENT_READER_IMAGE_ENCODE_H

#include "document/protocol.h"
#include "document/reader/image/pix.h"

/* Appends the picture in the request's size and encoding, and destroys it. False without memory. */
bool image_encode(PIX *pix, ImageRequest request, Buffer *out);

#endif
