/* Finds blocks that stand side by side with their lines at different heights. Tesseract, reading a
 * page as one block, runs such lines together. */
#ifndef DOCUMENT_READER_IMAGE_STAGGERED_H
#define DOCUMENT_READER_IMAGE_STAGGERED_H

#include "document/reader/image/pix.h"

/* The blocks' boxes, which do not overlap. `ink` has 1 bit a pixel. NULL without memory. */
BOXA *find_staggered_blocks(PIX *ink, int letter_height);

#endif
