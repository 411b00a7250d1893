/* Reads an Excel workbook as it is displayed. */
#ifndef DOCUMENT_READER_OFFICE_XLSX_H
#define DOCUMENT_READER_OFFICE_XLSX_H

#include "document/reader/markup/writer.h"
#include "document/reader/office/package.h"

/* Writes each visible sheet that has text as a page. `root` is the main part's. */
void xlsx_write(Package *package, const xmlNode *root, const Relationships *relationships,
                Writer *writer);

#endif
