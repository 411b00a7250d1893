/* The process's one Tesseract engine. */
#ifndef DOCUMENT_READER_IMAGE_TESSERACT_H
#define DOCUMENT_READER_IMAGE_TESSERACT_H

#include "base/arena.h"
#include "document/reader/image/pix.h"
#include "document/reader/image/reading.h"

/* Loads the languages, such as "eng+deu", unless they are the ones loaded. */
bool tesseract_open(const char *languages, Error *error);
/* Reads an upright grey picture. The words' texts go into the arena. */
bool tesseract_read(PIX *grey, Arena *texts, Reading *reading, Error *error);

#endif
