/* Reads a Word document as it prints, with all tracked changes accepted. */
#ifndef DOCUMENT_READER_OFFICE_DOCX_H
#define DOCUMENT_READER_OFFICE_DOCX_H

#include "document/reader/markup/writer.h"
#include "document/reader/office/package.h"

/* Writes the headers, the body, the notes and the footers. `root` is the main part's. */
void docx_write(Package *package, const xmlNode *root, const Relationships *relationships,
                Writer *writer);

#endif
