/* Makes a picture into what Tesseract reads best: level, dark print on evenly white paper. Pictures
 * are 8-bit grey. Functions that change *grey leave it NULL without memory. */
#ifndef DOCUMENT_READER_IMAGE_PREPARE_H
#define DOCUMENT_READER_IMAGE_PREPARE_H

#include <stdbool.h>

#include "document/reader/image/pix.h"

/* Inverts the dark areas that have light letters in them, be it a band or the whole page. */
void invert_light_text(PIX **grey);
/* Divides by the brightness of the paper. */
void flatten_light(PIX **grey);
/* Blurs a flattened picture that is covered in dots, from dithering or a sensor's noise. */
void smooth_speckle(PIX **grey);
/* Whitens the lines of tables, which Tesseract takes for letters or joins to them. */
void remove_rules(PIX **grey, int letter_height);
/* Darkens the middle tones, which closes the gaps in thin or dotted strokes. */
void darken_faint_print(PIX *grey);
/* The ink of a flattened picture, as 1 bit a pixel. */
PIX *find_ink(PIX *grey);

#endif
