/* Joins a page's glyphs into words. */
#ifndef DOCUMENT_READER_PDF_TEXT_WORDS_H
#define DOCUMENT_READER_PDF_TEXT_WORDS_H

#include "base/arena.h"
#include "document/reader/pdf/text/frame.h"

/* Starts as {0}. The last buffers are working memory. */
typedef struct {
    Buffer words; /* PlacedWord */
    Arena texts;
    Buffer walls; /* in the frame of the words */
    Buffer letters, runs, clusters, text;
} Words;

/* Replaces `words` with those of the readable glyphs that are level in the frame: either the
 * watermarks or the others. The glyphs are used up, and become hidden. The words are sorted by
 * baseline, and then from left to right. */
void words_take(fz_context *context, Words *words, Content *content, const Frame *frame,
                bool watermarks);
void words_free(Words *words);

/* Attaches raised and lowered words to those before them: as cents, as part of the word, or as a
 * footnote's mark, which stays apart from a number. Some words become empty. */
void words_attach_scripts(fz_context *context, Words *all);
/* Joins units and cents that stand on either side of a ruled line. Some words become empty. */
void words_join_ruled_cents(fz_context *context, Words *all);

/* Appends the text of the glyphs, given from left to right, in logical order and with accents
 * composed. The array is reordered. */
void spell_word(const Glyph **glyphs, size_t count, Buffer *text);

#endif
