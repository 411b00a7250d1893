/* Reads the regions of a page that have no usable text, by OCR. */
#ifndef DOCUMENT_READER_PDF_OCR_PAGE_OCR_H
#define DOCUMENT_READER_PDF_OCR_PAGE_OCR_H

#include "document/reader/image/ocr.h"
#include "document/reader/pdf/ocr/regions.h"
#include "document/reader/reader.h"

enum { MAX_CACHED_RECOGNITIONS = 8 };

/* The latest recognitions, so that stationery is read once and not on every page. Starts as {0}. */
typedef struct {
    struct {
        unsigned char digest[16];
        Recognition recognition;
    } entries[MAX_CACHED_RECOGNITIONS];
    size_t count; /* ever added */
} OcrCache;

/* Starts as {0} but for the first three members. */
typedef struct {
    const ReadOptions *options;
    OcrCache *cache;
    Frame frame;         /* of the page; it changes if the page is a scan */
    Buffer words;        /* PlacedWord, in `frame` */
    Buffer turned_words; /* of insets that lie another way up, in `turned_frame` */
    Frame turned_frame;
    Arena texts;
    bool is_scan;  /* much of its writing, or all, is only in a picture */
    Error problem; /* why some of the page was not read, if its message is not empty */

    Buffer regions;
    fz_pixmap *pixmap;
} PageOcr;

/* No glyph stays GLYPH_UNREADABLE: it is hidden, or visible if OCR has borne its font out. */
void page_ocr_run(fz_context *context, PageOcr *ocr, Content *content, Grid *grid);
void page_ocr_free(fz_context *context, PageOcr *ocr);
void ocr_cache_free(OcrCache *cache);

#endif
