/* Leptonica, with what its users here have in common. Its functions give NULL for NULL, so a run
 * of steps needs one check for memory, at its end. */
#ifndef DOCUMENT_READER_IMAGE_PIX_H
#define DOCUMENT_READER_IMAGE_PIX_H

#include <leptonica/allheaders.h>

/* Destroys *pix, and puts `next` in its place. */
static inline void pix_replace(PIX **pix, PIX *next) {
    pixDestroy(pix);
    *pix = next;
}

static inline int pix_longest_side(PIX *pix) {
    return L_MAX(pixGetWidth(pix), pixGetHeight(pix));
}

static inline float to_radians(float degrees) {
    return degrees * 0.017453293F;
}

#endif
