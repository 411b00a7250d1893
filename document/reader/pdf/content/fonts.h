/* Says which characters glyphs are, and finds the fonts whose character maps are wrong. */
#ifndef DOCUMENT_READER_PDF_CONTENT_FONTS_H
#define DOCUMENT_READER_PDF_CONTENT_FONTS_H

#include "document/reader/pdf/content/content.h"

/* What has been learned of a document's fonts. */
Fonts *fonts_new(fz_context *context);
void fonts_free(fz_context *context, Fonts *fonts);
/* Bounds the memory that fonts hold. Any Font may become invalid, so it is called between pages. */
void fonts_trim(fz_context *context, Fonts *fonts);
Font *fonts_find(fz_context *context, Fonts *fonts, fz_font *face);

/* The size of the font's em in its own units: 1, but for some Type 3 fonts. */
float font_scale(const Font *font);
/* Whether it stands in for a font that the PDF does not embed. */
bool font_is_substitute(const Font *font);
/* Sets the text of a glyph that has its font, id and state, from the `code` that the PDF gives
 * it, and `width` in ems. False if the glyph is blank. */
bool font_read_glyph(fz_context *context, Glyph *glyph, int32_t code, float *width);
/* Corrects the text of visible glyphs where the font itself knows better than its map, and marks
 * the others that cannot be trusted as GLYPH_UNREADABLE. */
void fonts_check_glyphs(Content *content);
/* Whether that check has met a word with a glyph for which the font has no character. */
bool font_has_unmapped_words(const Font *font);
/* Notes whether OCR saw the character that the font's map gives for an unreadable glyph. */
void font_add_ocr_vote(Font *font, bool agrees);
/* Whether those votes have cleared the map. */
bool font_is_cleared(const Font *font);

#endif
