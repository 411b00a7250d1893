/* What must hold for any bytes that are accepted as a document. */
#ifndef TESTS_DOCUMENT_PROTOCOL_PROPERTY_H
#define TESTS_DOCUMENT_PROTOCOL_PROPERTY_H

#include <glib.h>
#include <string.h>

#include "document/protocol.h"

static inline bool is_utf8_up_to(const Buffer *text, size_t end) {
    if (end > text->length)
        return false;
    for (const char *at = text->data, *stop; end > 0 && at < text->data + end; at = stop + 1)
        if (!g_utf8_validate_len(at, (size_t)(text->data + end - at), &stop) && *stop)
            return false;
    return true;
}

static inline bool is_sound(const Document *document) {
    const Buffer *text = &document->text;
    bool holds = is_utf8_up_to(text, text->length) &&
                 is_utf8_up_to(&document->name, document->name.length) &&
                 is_utf8_up_to(&document->invoice, document->invoice.length) &&
                 g_utf8_validate(document->error.message, -1, NULL);
    const Word *words = (const Word *)document->words.data;
    for (size_t i = 0; i < document->words.length / sizeof(Word); i++)
        holds = holds && words[i].start <= words[i].end && is_utf8_up_to(text, words[i].start) &&
                is_utf8_up_to(text, words[i].end) && words[i].confidence >= 0 &&
                words[i].confidence <= 1 && words[i].box.x1 >= 0 && words[i].box.x1 <= 1;
    for (size_t i = 0; i < document_page_count(document); i++)
        holds = holds && is_utf8_up_to(text, ((const Page *)document->pages.data)[i].start);
    const PageImage *images = (const PageImage *)document->images.data;
    for (size_t i = 0; i < document->images.length / sizeof(PageImage); i++)
        holds = holds && images[i].page >= 1 && images[i].page <= document_page_count(document) &&
                (uint64_t)images[i].width * images[i].height <= MAX_DRAWN_PIXELS;
    const Warning *warnings = (const Warning *)document->warnings.data;
    for (size_t i = 0; i < document->warnings.length / sizeof(Warning); i++)
        holds = holds && (unsigned)warnings[i].kind < WARNING_KINDS &&
                memchr(warnings[i].detail, 0, sizeof warnings[i].detail) &&
                g_utf8_validate(warnings[i].detail, -1, NULL);
    return holds;
}

#endif
