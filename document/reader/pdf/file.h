/* Opens a PDF with MuPDF, and watches the library's messages for signs of lost content. */
#ifndef DOCUMENT_READER_PDF_FILE_H
#define DOCUMENT_READER_PDF_FILE_H

#include "document/reader/pdf/content/content.h"
#include "document/reader/reader.h"

/* Starts as {0}, and must not move while it is open. */
typedef struct {
    fz_context *context;
    pdf_document *pdf;
    bool is_indexed;
    int page_count;
    int missing_pages; /* that the file announces beyond those */
    /* Since file_watch: the first message that means lost content, and errors that mean none. */
    char damage[120];
    int harmless_errors;
} PdfFile;

/* The bytes must outlive the file. Close it after a failure too. */
bool pdf_file_open(PdfFile *file, Bytes bytes, Error *error);
void pdf_file_close(PdfFile *file);
/* Starts to watch for damage afresh. */
void file_watch(PdfFile *file);
/* Calls the function. If it throws, the message is kept as damage and the result is false. */
bool file_try(PdfFile *file, void (*function)(fz_context *context, void *state), void *state);
/* The entry at a path such as "AcroForm/XFA" in the catalog, or NULL. */
pdf_obj *file_lookup(const PdfFile *file, const char *path);
/* Both count from 0, and throw. The caller drops the page, but not the object. */
pdf_obj *file_page_object(const PdfFile *file, int index);
pdf_page *file_load_page(const PdfFile *file, int index);
/* Appends a stream's data. Throws if it is damaged, or if `out` would grow beyond `limit`. */
void file_read_stream(PdfFile *file, pdf_obj *object, size_t limit, Buffer *out);

#endif
