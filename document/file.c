/* Keeps a file's documents, each behind its public view. */
#include "document/file.h"

#include <stdlib.h>

static const char *const WARNING_CODES[WARNING_KINDS] = {
    [WARNING_PAGE_NOT_READ] = "page_not_read",
    [WARNING_ATTACHMENT_NOT_READ] = "attachment_not_read",
};

typedef struct {
    ExtractDocument view;
    Document document;
    ExtractDocumentWarning warnings[];
} Entry;

typedef struct {
    ExtractFile view;
    Buffer entries; /* ExtractDocument *, each the start of an Entry */
} DocumentFile;

ExtractFile *document_file_new(void) {
    DocumentFile *file = calloc(1, sizeof *file);
    return file ? &file->view : NULL;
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
    if (!entry || !buffer_add(entries, &view, sizeof(ExtractDocument *))) {
        free(entry);
        document_free(document);
        return false;
    }
    entry->document = *document;
    *document = (Document){0};
    fill_view(entry, warning_count);
    *file = (ExtractFile){(const ExtractDocument *const *)entries->data, file->count + 1};
    return true;
}

void extract_file_free(ExtractFile *file) {
    if (!file)
        return;
    for (size_t i = 0; i < file->count; i++) {
        Entry *entry = (Entry *)file->documents[i];
        document_free(&entry->document);
        free(entry);
    }
    buffer_free(&((DocumentFile *)file)->entries);
    free(file);
}
