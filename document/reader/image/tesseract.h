/* The process's one Tesseract engine. */
#ifndef DOCUMENT_READER_IMAGE_TESSERACT_H
#define DOCUMENT_READER_IMAGE_TESSERACT_H

#include "base/arena.h"
#include "document/layout/layout.h"
#include "document/reader/image/pix.h"

/* Starts as {0}. */
typedef struct {
    Buffer words;   /* PlacedWord, in pixels, without those that are noise */
    size_t found;   /* letters and digits, those in noise included */
    size_t certain; /* those of them in words that were read with confidence */
} Reading;

/* Loads the languages, such as "eng+deu", unless they are the ones loaded. */
bool tesseract_open(const char *languages, Error *error);
/* Reads an upright grey picture. The words' texts go into the arena. */
bool tesseract_read(PIX *grey, Arena *texts, Reading *reading, Error *error);

#endif
