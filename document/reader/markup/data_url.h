/* The files that a page carries within itself, as data: URLs. */
#ifndef DOCUMENT_READER_MARKUP_DATA_URL_H
#define DOCUMENT_READER_MARKUP_DATA_URL_H

#include "document/reader/enclosure.h"
#include "document/reader/markup/tree.h"

/* An array for data_urls_collect. */
GArray *data_urls_new(void);
/* Keeps the file that a picture, a frame or a link holds, if it holds one. */
void data_urls_collect(GArray *files, const xmlNode *element);
/* Reads them as attachments of the page. `pictures` is the placement of those that are pictures. */
void data_urls_read(const GArray *files, Reader *reader, Document *page, Placement pictures);

#endif
