/* Builds a document, page by page and word by word. */
#include "document/document.h"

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
}

bool document_is_incomplete(const Document *document) {
    return document->name.failed || document->text.failed || document->words.failed ||
           document->pages.failed || document->warnings.failed || document->invoice.failed;
}

void document_free(Document *document) {
    buffer_free(&document->name);
    buffer_free(&document->text);
    buffer_free(&document->words);
    buffer_free(&document->pages);
    buffer_free(&document->warnings);
    buffer_free(&document->invoice);
    *document = (Document){0};
}
