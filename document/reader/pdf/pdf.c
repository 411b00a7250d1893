/* The PDF format: its pages, or the form or the files that they stand in for. */
#include <string.h>

#include "document/reader/formats.h"
#include "document/reader/pdf/attachments.h"
#include "document/reader/pdf/page.h"
#include "document/reader/pdf/render.h"
#include "document/reader/pdf/xfa.h"

#define MAX_HEADER_OFFSET 1024

/* Bytes before the header are allowed, but then a PDF's end must bear it out. */
static bool is_pdf(Bytes bytes) {
    size_t reach = bytes.length < MAX_HEADER_OFFSET ? bytes.length : MAX_HEADER_OFFSET;
    const char *header = fz_memmem(bytes.data, reach, "%PDF-", 5);
    return header && (header == bytes.data ||
                      fz_memmem(bytes.data + bytes.length - reach, reach, "startxref", 9));
}

typedef struct {
    PdfFile *file;
    bool is_portfolio;
    bool has_only_xfa;    /* its fields are not on the pages */
    bool has_placeholder; /* its pages only ask for another viewer */
} Catalog;

static void read_catalog(fz_context *context, void *state) {
    Catalog *catalog = state;
    const PdfFile *file = catalog->file;
    catalog->is_portfolio = pdf_is_dict(context, file_lookup(file, "Collection"));
    if (!file_lookup(file, "AcroForm/XFA"))
        return;
    catalog->has_placeholder = pdf_to_bool(context, file_lookup(file, "NeedsRendering"));
    catalog->has_only_xfa = catalog->has_placeholder ||
                            (file->page_count == 1 &&
                             pdf_array_len(context, file_lookup(file, "AcroForm/Fields")) == 0);
}

static void add_text_page(Document *document, const Buffer *text) {
    document_add_page(document, 0, 0, 0);
    buffer_add(&document->text, text->data, text->length);
    document->text.failed |= text->failed;
}

/* Returns whether the form has values. If not, `error` says why. */
static bool read_xfa(PdfFile *file, Document *document, Error *error) {
    Buffer text = {0};
    bool has_values = xfa_read(file, &text) && text.length > 0;
    if (has_values)
        add_text_page(document, &text);
    else
        error_set(error,
                  "the PDF is a dynamic XFA form whose values cannot be read (%s); open it in "
                  "Adobe Reader and print it to a new PDF",
                  file->damage[0] ? file->damage : "it holds none");
    buffer_free(&text);
    return has_values;
}

static bool read_pages(const Catalog *catalog, const Reader *file_reader, Document *document,
                       bool has_attachments) {
    PdfFile *file = catalog->file;
    PageReader reader = {file, &file_reader->options, .document = document};
    for (int index = 0; index < file->page_count && !document_is_incomplete(document); index++) {
        reader_report_progress(file_reader, document);
        page_read(&reader, index);
    }
    page_reader_free(&reader);
    if (file->missing_pages > 0)
        document_warn(document, WARNING_PAGE_NOT_READ, (size_t)file->page_count + 1,
                      "page %d and any later ones are missing from the file; get it again",
                      file->page_count + 1);
    Error ignored;
    if ((catalog->has_only_xfa && read_xfa(file, document, &ignored)) || document->words.length > 0)
        return true;
    if (document->invoice.length > 0) {
        add_text_page(document, &document->invoice);
        return true;
    }
    if (document->images.length > 0 && !reader.has_damage)
        return true;
    if (reader.first_problem.message[0]) {
        buffer_truncate(&document->warnings, 0);
        return document_fail(document, reader.has_damage ? "unreadable" : "no_text",
                             "the PDF gives no text; %s", reader.first_problem.message);
    }
    if (!has_attachments)
        return document_fail(document, "no_text", "the PDF's pages show no text");
    buffer_truncate(&document->pages, 0);
    return true;
}

static bool read_open_file(PdfFile *file, Reader *reader, Document *document) {
    Catalog catalog = {.file = file};
    file_try(file, read_catalog, &catalog);
    bool has_attachments = attachments_read(file, reader, document, catalog.is_portfolio) > 0;
    if (catalog.is_portfolio && has_attachments)
        return true;
    if (!catalog.has_placeholder)
        return read_pages(&catalog, reader, document, has_attachments);
    Error error;
    return read_xfa(file, document, &error) ||
           document_fail(document, "no_text", "%s", error.message);
}

static bool read_pdf(Reader *reader, Bytes bytes, Document *document) {
    PdfFile file = {0};
    Error error;
    bool is_read = pdf_file_open(&file, bytes, &error)
                       ? read_open_file(&file, reader, document)
                       : document_fail(document, "unreadable", "%s", error.message);
    pdf_file_close(&file);
    return is_read;
}

const Format PDF_FORMAT = {is_pdf, read_pdf, render_pdf_page};
