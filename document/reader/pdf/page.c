/* Reads one page of a PDF: what it draws, which of that shows, OCR for the rest, and the words. */
#include "document/reader/pdf/page.h"

#include "document/reader/pdf/content/fonts.h"
#include "document/reader/pdf/text/words.h"
#include "document/reader/pdf/visibility/visibility.h"

#define MAX_IMAGE_SCALE (300.0f / 72) /* in pixels a point */

typedef struct {
    PageReader *reader;
    int index;
    fz_cookie cookie;
    Content content;
    Grid grid;
    PageOcr ocr;
    Words words;
} PageState;

static void load(fz_context *context, void *state) {
    PageState *page = state;
    PageReader *reader = page->reader;
    if (!reader->fonts)
        reader->fonts = fonts_new(context);
    fonts_trim(context, reader->fonts);
    Content *content = &page->content;
    content->fonts = reader->fonts;
    content->page = file_load_page(reader->file, page->index);
    content->bounds = fz_bound_page(context, &content->page->super);
    if (!isnormal(rect_area(content->bounds)))
        fz_throw(context, FZ_ERROR_GENERIC, "it has no size");
}

static void record(fz_context *context, void *state) {
    PageState *page = state;
    content_record(context, &page->content, &page->cookie);
}

static void find_readable_glyphs(fz_context *context, void *state) {
    PageState *page = state;
    Content *content = &page->content;
    grid_build(context, &page->grid, content);
    hide_invisible_glyphs(context, content, &page->grid);
    resolve_overprinting(content, &page->grid);
    hide_struck_glyphs(context, content, &page->grid);
    read_drawn_minus_signs(context, content, &page->grid);
    read_drawn_check_boxes(context, content, &page->grid);
    fonts_check_glyphs(content);
    page->ocr.frame = frame_of_text(content);
    page_ocr_run(context, &page->ocr, content, &page->grid);
}

static void take_words(fz_context *context, PageState *page, const Frame *frame, bool watermarks) {
    words_take(context, &page->words, &page->content, frame, watermarks);
    words_attach_scripts(context, &page->words);
    words_join_ruled_cents(context, &page->words);
}

/* The text that is level on the upright page comes first, then that of each other direction. */
static void write_text(fz_context *context, void *state) {
    PageState *page = state;
    Document *document = page->reader->document;
    PageOcr *ocr = &page->ocr;
    Buffer *words = &page->words.words;
    take_words(context, page, &ocr->frame, false);
    if (ocr->words.length > 0)
        buffer_add(words, ocr->words.data, ocr->words.length);
    require_buffer(context, words);
    frame_lay_out(document, &ocr->frame, &ocr->frame, words);
    frame_lay_out(document, &ocr->frame, &ocr->turned_frame, &ocr->turned_words);
    const Glyph *glyphs = ITEMS(page->content.glyphs, Glyph);
    for (size_t i = 0; i < COUNT(page->content.glyphs, Glyph); i++) {
        if (!glyph_is_read(&glyphs[i]))
            continue;
        Frame frame = frame_of(page->content.bounds, glyph_rotation(&glyphs[i]));
        take_words(context, page, &frame, glyphs[i].is_watermark);
        frame_lay_out(document, &ocr->frame, &frame, words);
    }
}

static void report_problem(PageState *page) {
    PageReader *reader = page->reader;
    const PdfFile *file = reader->file;
    Error *problem = &page->ocr.problem;
    if (file->damage[0] || page->cookie.errors > file->harmless_errors) {
        reader->has_damage = true;
        error_set(problem, "it is damaged (%.80s); get the file again",
                  file->damage[0] ? file->damage : "errors in its content");
    }
    if (!problem->message[0])
        return;
    error_set(problem, "page %d was not read in full: %s", page->index + 1, problem->message);
    document_warn(reader->document, WARNING_PAGE_NOT_READ, (size_t)page->index + 1, "%s",
                  problem->message);
    if (!reader->first_problem.message[0])
        reader->first_problem = *problem;
}

void page_read(PageReader *reader, int index) {
    PdfFile *file = reader->file;
    PageState page = {reader, index, .ocr = {.options = reader->options, &reader->ocr_cache}};
    file_watch(file);
    bool is_loaded = file_try(file, load, &page);
    if (is_loaded) {
        page.ocr.frame = frame_of(page.content.bounds, 0);
        /* After an error in any step, what is known by then is still written. */
        file_try(file, record, &page);
        file_try(file, find_readable_glyphs, &page);
    }
    const Frame *frame = &page.ocr.frame;
    document_add_page(reader->document, frame->width, frame->height, frame->rotation);
    ExtractPages shown = reader->options->pages;
    if (shown != EXTRACT_PAGES_TEXT && (shown != EXTRACT_PAGES_SCANS || page.ocr.is_scan))
        document_add_image(reader->document, MAX_IMAGE_SCALE, page.ocr.is_scan);
    if (is_loaded)
        file_try(file, write_text, &page);
    report_problem(&page);
    words_free(&page.words);
    page_ocr_free(file->context, &page.ocr);
    grid_free(file->context, &page.grid);
    content_free(&page.content);
    fz_drop_page(file->context, (fz_page *)page.content.page);
}

void page_reader_free(PageReader *reader) {
    fonts_free(reader->file->context, reader->fonts);
    ocr_cache_free(&reader->ocr_cache);
}
