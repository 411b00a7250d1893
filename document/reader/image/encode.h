/* Encodes the image of a page for the library. */
#ifndef DOCUMENT_READER_IMAGE_ENCODE_H
#define DOCUMENT_READER_IMAGE_ENCODE_H

#include "document/protocol.h"

enum { JPEG_QUALITY = 80 };

/* A picture of these rows of pixels, 3 bytes each. NULL without memory. */
struct Pix *image_from_rgb(const uint8_t *samples, int width, int height);
/* Appends the picture in the request's size and encoding, and destroys it. False without memory. */
bool image_encode(struct Pix *pix, ImageRequest request, Buffer *out);

#endif
