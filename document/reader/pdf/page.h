/* Reads one page of a PDF. */
#ifndef DOCUMENT_READER_PDF_PAGE_H
#define DOCUMENT_READER_PDF_PAGE_H

#include "document/reader/pdf/file.h"
#include "document/reader/pdf/ocr/page_ocr.h"

/* What the pages of a file share. Starts as {0} but for the first three members. */
typedef struct {
    PdfFile *file;
    const ReadOptions *options;
    Document *document;
    Fonts *fonts;
    OcrCache ocr_cache;
    bool has_damage;
    Error first_problem; /* the first page that was not read in full, and why */
} PageReader;

/* Adds the page, counted from 0, to the document; with a warning if not all of it could be read. */
void page_read(PageReader *reader, int index);
void page_reader_free(PageReader *reader);

#endif
