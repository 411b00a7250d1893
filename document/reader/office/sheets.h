/* Writes the sheets of a workbook as pages. */
#ifndef DOCUMENT_READER_OFFICE_SHEETS_H
#define DOCUMENT_READER_OFFICE_SHEETS_H

#include "document/reader/markup/writer.h"

/* A header no longer than this beside a page's number only labels that number. */
enum { MAX_PAGE_LABEL_BYTES = 16 };

/* Starts as {writer}. */
typedef struct {
    Writer *writer;
    size_t count;
    const char *first_name;
    Writer first;
} Sheets;

/* Adds a sheet unless it is empty, and leaves `content` as {0}. The name must last to the end. */
void sheets_add(Sheets *sheets, const char *name, Writer *content);
/* Only where there are several does each page start with its sheet's name. */
void sheets_finish(Sheets *sheets);

#endif
