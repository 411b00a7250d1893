/* Builds a document, page by page and word by word. */
#include "document/document.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t document_page_count(const Document *document) {
    return document->pages.length / sizeof(Page);
}

void document_add_page(Document *document, float width, float height, float rotation) {
    if (document_page_count(document) > 0)
        buffer_add_text(&document->text, "\f");
    Page page = {(uint32_t)document->text.length, width, height, rotation};
    buffer_add(&document->pages, &page, sizeof page);
}

void document_add_image(Document *document, float scale, bool is_scan) {
    size_t count = document_page_count(document);
    Page page = count > 0 ? ((const Page *)document->pages.data)[count - 1] : (Page){0};
    if (!(page.width > 0 && page.height > 0))
        return;
    double most = fmin(sqrt((MAX_DRAWN_PIXELS - 1) / ((double)page.width * page.height)),
                       MAX_DRAWN_SIDE / (double)fmaxf(page.width, page.height));
    most = fmin(most, scale);
    PageImage image = {(uint32_t)count, (uint32_t)fmax(page.width * most, 1),
                       (uint32_t)fmax(page.height * most, 1), .is_scan = is_scan};
    buffer_add(&document->images, &image, sizeof image);
}

bool image_size_is_drawn(uint32_t width, uint32_t height) {
    return width >= 1 && width <= MAX_DRAWN_SIDE && height >= 1 && height <= MAX_DRAWN_SIDE &&
           width * height <= MAX_DRAWN_PIXELS;
}

void document_add_word(Document *document, const char *text, size_t length, Box box,
                       float confidence) {
    uint32_t start = (uint32_t)document->text.length;
    Word word = {start, start + (uint32_t)length, box, confidence};
    buffer_add(&document->text, text, length);
    buffer_add(&document->words, &word, sizeof word);
}

void document_warn(Document *document, WarningKind kind, size_t page, const char *format, ...) {
    Warning warning = {kind, (uint32_t)page, ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.detail, sizeof warning.detail, format, arguments);
    va_end(arguments);
    buffer_add(&document->warnings, &warning, sizeof warning);
}

bool document_fail(Document *document, const char *code, const char *format, ...) {
    char message[2 * sizeof document->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    document->error_code = code;
    /* An error that is only passed on keeps its code. */
    if (strcmp(message, document->error.message) != 0)
        error_set(&document->error, "%s", message);
    return false;
}

void document_drop_content(Document *document) {
    buffer_truncate(&document->text, 0);
    buffer_truncate(&document->words, 0);
    buffer_truncate(&document->pages, 0);
    buffer_truncate(&document->images, 0);
}

bool document_is_incomplete(const Document *document) {
    return document->name.failed || document->text.failed || document->words.failed ||
           document->pages.failed || document->images.failed || document->warnings.failed ||
           document->invoice.failed;
}

void document_free(Document *document) {
    buffer_free(&document->name);
    buffer_free(&document->text);
    buffer_free(&document->words);
    buffer_free(&document->pages);
    buffer_free(&document->images);
    buffer_free(&document->warnings);
    buffer_free(&document->invoice);
    *document = (Document){0};
}
