/* Recognises the words in a picture. */
#ifndef DOCUMENT_READER_IMAGE_OCR_H
#define DOCUMENT_READER_IMAGE_OCR_H

#include "base/arena.h"
#include "document/layout/layout.h"

/* 8-bit grey, 0 being black. */
typedef struct {
    const unsigned char *pixels;
    int width, height, stride;
    int resolution; /* in dots an inch, or 0 if it is not known */
} GreyImage;

/* Starts as {0}. Free the buffer and the arena. */
typedef struct {
    Buffer words; /* PlacedWord, in pixels of the upright picture */
    Arena texts;
    float rotation;      /* degrees clockwise, about its centre, that made the picture upright */
    float width, height; /* of the upright picture: the two are exchanged by a quarter turn */
    bool is_illegible;   /* it has marks like writing, most of which could not be read */
} Recognition;

/* NULL, or in a build without OCR what to say of that. */
extern const char *const OCR_ABSENCE;

/* Finds orientation and skew if `may_turn`; otherwise the rotation is 0. `language` may be NULL. */
bool ocr_recognise(GreyImage image, const char *language, bool may_turn, Recognition *result,
                   Error *error);

#endif
