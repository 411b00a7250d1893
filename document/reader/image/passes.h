/* The runs of Tesseract over a prepared, upright grey picture. */
#ifndef DOCUMENT_READER_IMAGE_PASSES_H
#define DOCUMENT_READER_IMAGE_PASSES_H

#include "document/reader/image/tesseract.h"

/* The white pixels that Tesseract needs around print. */
enum { MARGIN = 16 };

/* Reads staggered blocks one by one, and the rest at once. A NULL picture is a lack of memory. */
bool read_first_pass(PIX *grey, int letter_height, Arena *texts, Reading *reading, Error *error);
/* Tesseract passes over lines whose type is much larger or smaller than the rest, such as a
 * receipt's total. This erases from the picture what has been read, and adds what is left. */
bool read_remaining_lines(PIX *grey, Arena *texts, Reading *reading, Error *error);

#endif
