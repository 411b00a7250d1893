/* Measures the writing in a picture's ink, 1 bit a pixel, without reading it. */
#ifndef DOCUMENT_READER_IMAGE_GEOMETRY_H
#define DOCUMENT_READER_IMAGE_GEOMETRY_H

#include <stdbool.h>

#include "document/reader/image/pix.h"

/* The height of a typical letter in pixels, or 0 if no mark has a letter's shape. */
int letter_height(PIX *ink);
/* Whether a large picture has too much ink to be writing. Tesseract spends minutes on those. */
bool is_texture(PIX *ink);
/* Whether the lines seem to run up or down. */
bool lies_sideways(PIX *ink, int letter_height);
/* The degrees, clockwise, that make the lines level; 0 if that is not clear. */
float find_skew(PIX *ink);
/* The strip of a few lines that has the most letters. NULL without memory. */
BOX *densest_strip(PIX *ink, int letter_height);

#endif
