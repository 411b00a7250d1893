/* A page, turned about its centre so that some text on it runs level. */
#ifndef DOCUMENT_READER_PDF_TEXT_FRAME_H
#define DOCUMENT_READER_PDF_TEXT_FRAME_H

#include "document/layout/layout.h"
#include "document/reader/pdf/content/content.h"

/* In degrees. Text within this of a frame's level is read in that frame. */
#define MAX_TILT 6.0f

typedef struct {
    fz_matrix from_page;
    float width, height; /* exchanged by a quarter turn */
    float rotation;      /* degrees clockwise */
} Frame;

Frame frame_of(fz_rect page, float rotation);
/* The frame in which most of the page's text is upright. */
Frame frame_of_text(const Content *content);
/* The rotation that makes the glyph level. */
float glyph_rotation(const Glyph *glyph);
bool frame_holds(const Frame *frame, const Glyph *glyph);

/* Appends words that are placed in `frame` to the document's last page, which lies in `page`. */
void frame_lay_out(Document *document, const Frame *page, const Frame *frame, Buffer *words);

static inline fz_rect word_box(const PlacedWord *word) {
    return (fz_rect){word->x0, word->y0, word->x1, word->y1};
}

static inline void word_set_box(PlacedWord *word, fz_rect box) {
    word->x0 = box.x0;
    word->y0 = box.y0;
    word->x1 = box.x1;
    word->y1 = box.y1;
}

#endif
