/* Keeps a file's documents, each behind its public view. */
#include "document/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const WARNING_CODES[WARNING_KINDS] = {
    [WARNING_PAGE_NOT_READ] = "page_not_read",
    [WARNING_ATTACHMENT_NOT_READ] = "attachment_not_read",
};

typedef struct {
    ExtractDocument view;
    Document document;
    ExtractImage *images;
    ExtractDocumentWarning warnings[];
} Entry;

typedef struct {
    ExtractFile view;
    Buffer entries; /* ExtractDocument *, each the start of an Entry */
    Arena arena;
    ExtractImageSource source;
    char encoding[];
} DocumentFile;

ExtractFile *document_file_new(const char *bytes, size_t length, const char *encoding) {
    size_t size = encoding ? strlen(encoding) + 1 : 0;
    DocumentFile *file = calloc(1, sizeof *file + size);
    if (!file)
        return NULL;
    file->source = (ExtractImageSource){
        bytes, length, .encoding = encoding ? memcpy(file->encoding, encoding, size) : NULL};
    return &file->view;
}

/* Skew is left as it is: turning by a few degrees blurs the print, and cuts off the corners. */
static void fill_images(Entry *entry, ExtractImageSource source) {
    ExtractDocument *view = &entry->view;
    const PageImage *images = (const PageImage *)entry->document.images.data;
    view->images = entry->images;
    view->image_count = entry->document.images.length / sizeof *images;
    source.name = view->name;
    for (size_t i = 0; entry->images && i < view->image_count; i++) {
        const Page *page = &view->pages[images[i].page - 1];
        source.page = images[i].page;
        source.digest = images[i].digest;
        source.quarter_turns = (uint32_t)lroundf(remainderf(page->rotation, 360) / 90) & 3;
        entry->images[i] = (ExtractImage){
            page->start,
            source.page < view->page_count ? page[1].start - 1 : (uint32_t)view->length,
            images[i].width,
            images[i].height,
            images[i].is_scan,
            .source = source};
    }
}

static void fill_view(Entry *entry, size_t warning_count) {
    const Document *document = &entry->document;
    const Warning *warnings = (const Warning *)document->warnings.data;
    for (size_t i = 0; i < warning_count; i++)
        entry->warnings[i] = (ExtractDocumentWarning){WARNING_CODES[warnings[i].kind],
                                                      warnings[i].page, warnings[i].detail};
    entry->view = (ExtractDocument){
        .name = document->name.length ? document->name.data : "",
        .text = document->text.length ? document->text.data : "",
        .length = document->text.length,
        .pages = (const Page *)document->pages.data,
        .page_count = document_page_count(document),
        .words = (const Word *)document->words.data,
        .word_count = document->words.length / sizeof(Word),
        .warnings = entry->warnings,
        .warning_count = warning_count,
        .invoice = document->invoice.length ? document->invoice.data : NULL,
        .invoice_length = document->invoice.length,
        .error_code = document->error_code,
        .error = document->error_code ? &document->error : NULL,
    };
}

bool document_file_add(ExtractFile *file, Document *document) {
    Buffer *entries = &((DocumentFile *)file)->entries;
    size_t warning_count = document->warnings.length / sizeof(Warning);
    Entry *entry = document_is_incomplete(document)
                       ? NULL
                       : malloc(sizeof(Entry) + warning_count * sizeof(ExtractDocumentWarning));
    ExtractDocument *view = (ExtractDocument *)entry;
    size_t image_count = document->images.length / sizeof(PageImage);
    ExtractImage *images = image_count ? calloc(image_count, sizeof *images) : NULL;
    if (!entry || (image_count && !images) ||
        !buffer_add(entries, &view, sizeof(ExtractDocument *))) {
        free(images);
        free(entry);
        document_free(document);
        return false;
    }
    entry->document = *document;
    *document = (Document){0};
    entry->images = images;
    fill_view(entry, warning_count);
    fill_images(entry, ((DocumentFile *)file)->source);
    *file = (ExtractFile){(const ExtractDocument *const *)entries->data, file->count + 1};
    return true;
}

Arena *document_file_arena(ExtractFile *file) {
    return &((DocumentFile *)file)->arena;
}

void document_file_draw(ExtractFile *file, size_t room,
                        uint8_t *(*draw)(void *context, const ExtractImage *image), void *context) {
    for (size_t i = 0; i < file->count; i++) {
        const Entry *entry = (const Entry *)file->documents[i];
        for (size_t j = 0; j < entry->view.image_count; j++) {
            ExtractImage *image = &entry->images[j];
            size_t bytes = (size_t)3 * image->width * image->height;
            image->pixels = bytes <= room ? draw(context, image) : NULL;
            if (!image->pixels)
                return;
            room -= bytes;
        }
    }
}

void extract_file_free(ExtractFile *file) {
    if (!file)
        return;
    for (size_t i = 0; i < file->count; i++) {
        Entry *entry = (Entry *)file->documents[i];
        for (size_t j = 0; j < entry->view.image_count; j++)
            free((void *)entry->images[j].pixels);
        free(entry->images);
        document_free(&entry->document);
        free(entry);
    }
    buffer_free(&((DocumentFile *)file)->entries);
    arena_free(&((DocumentFile *)file)->arena);
    free(file);
}
