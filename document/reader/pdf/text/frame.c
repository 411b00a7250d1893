/* Finds how a page must be turned, and lays out text that runs in another direction. */
#include "document/reader/pdf/text/frame.h"

#define MIN_SKEW 0.15f           /* degrees */
#define MIN_LEVEL_COSINE 0.9945f /* of MAX_TILT */

Frame frame_of(fz_rect page, float rotation) {
    bool is_sideways = lroundf(rotation / 90) % 2 != 0;
    Frame frame = {.width = is_sideways ? rect_height(page) : rect_width(page),
                   .height = is_sideways ? rect_width(page) : rect_height(page),
                   .rotation = rotation};
    fz_point centre = rect_centre(page);
    frame.from_page =
        fz_pre_translate(fz_pre_rotate(fz_translate(frame.width / 2, frame.height / 2), rotation),
                         -centre.x, -centre.y);
    return frame;
}

float glyph_rotation(const Glyph *glyph) {
    return -atan2f(glyph->direction.y, glyph->direction.x) * FZ_RADIAN;
}

bool frame_holds(const Frame *frame, const Glyph *glyph) {
    return glyph->direction.x * frame->from_page.a + glyph->direction.y * frame->from_page.c >=
           MIN_LEVEL_COSINE;
}

Frame frame_of_text(const Content *content) {
    /* By quarter turns: the glyphs, those of them that are skewed, and the sum of their skews. */
    float counts[4] = {0}, skewed[4] = {0}, skews[4] = {0};
    const Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++) {
        const Glyph *glyph = &glyphs[i];
        if (glyph->state == GLYPH_HIDDEN || glyph->is_watermark)
            continue;
        float rotation = glyph->direction.x == 1 ? 0 : glyph_rotation(glyph);
        rotation += glyph->is_vertical ? 90 : 0;
        int turns = (int)(rotation / 90 + 4.5f) - 4;
        float skew = rotation - 90.0f * (float)turns;
        turns = (turns + 4) % 4;
        if (fabsf(skew) < MAX_TILT) {
            counts[turns]++;
            skewed[turns] += fabsf(skew) >= MIN_SKEW;
            skews[turns] += skew;
        }
    }
    int best = 0;
    for (int turns = 1; turns < 4; turns++)
        if (counts[turns] > counts[best])
            best = turns;
    float skew = 2 * skewed[best] > counts[best] ? skews[best] / counts[best] : 0;
    return frame_of(content->bounds, 90.0f * (float)best + skew);
}

static Box share_of_page(fz_rect box, const Frame *page) {
    return (Box){fz_clamp(box.x0 / page->width, 0, 1), fz_clamp(box.y0 / page->height, 0, 1),
                 fz_clamp(box.x1 / page->width, 0, 1), fz_clamp(box.y1 / page->height, 0, 1)};
}

/* Lays the words out on a sheet that holds them all, and copies that with its boxes turned back. */
static void lay_out_turned(Document *document, const Frame *page, const Frame *frame,
                           PlacedWord *words, size_t count) {
    fz_rect extent = fz_empty_rect;
    for (size_t i = 0; i < count; i++)
        extent = fz_union_rect(extent, word_box(&words[i]));
    extent = fz_expand_rect(extent, 1);
    for (size_t i = 0; i < count; i++) {
        word_set_box(&words[i], fz_translate_rect(word_box(&words[i]), -extent.x0, -extent.y0));
        words[i].baseline -= extent.y0;
    }
    Document sheet = {0};
    document_add_page(&sheet, rect_width(extent), rect_height(extent), 0);
    layout_page(&sheet, words, count);
    fz_matrix to_page =
        fz_concat((fz_matrix){rect_width(extent), 0, 0, rect_height(extent), extent.x0, extent.y0},
                  fz_concat(fz_invert_matrix(frame->from_page), page->from_page));
    uint32_t start = (uint32_t)document->text.length;
    if (sheet.text.length > 0)
        buffer_add(&document->text, sheet.text.data, sheet.text.length);
    for (size_t i = 0; i < COUNT(sheet.words, Word); i++) {
        Word word = ITEMS(sheet.words, Word)[i];
        fz_rect box = {word.box.x0, word.box.y0, word.box.x1, word.box.y1};
        word.start += start;
        word.end += start;
        word.box = share_of_page(fz_transform_rect(box, to_page), page);
        buffer_add(&document->words, &word, sizeof word);
    }
    document->text.failed |= document_is_incomplete(&sheet);
    document_free(&sheet);
}

void frame_lay_out(Document *document, const Frame *page, const Frame *frame, Buffer *words) {
    size_t count = COUNT(*words, PlacedWord);
    if (count == 0 || document_is_incomplete(document))
        return;
    if (document->text.length >
        ITEMS(document->pages, Page)[document_page_count(document) - 1].start)
        buffer_add_text(&document->text, "\n");
    if (frame == page)
        layout_page(document, ITEMS(*words, PlacedWord), count);
    else
        lay_out_turned(document, page, frame, ITEMS(*words, PlacedWord), count);
}
