/* Reads OpenDocument texts and spreadsheets as they are displayed. */
#ifndef DOCUMENT_READER_OFFICE_OPENDOCUMENT_H
#define DOCUMENT_READER_OFFICE_OPENDOCUMENT_H

#include "document/reader/markup/tree.h"
#include "document/reader/markup/writer.h"

/* Takes the roots of content.xml and styles.xml, or twice that of a flat file. False if it is
 * neither a text nor a spreadsheet. */
bool opendocument_write(const xmlNode *content, const xmlNode *styles, Writer *writer);

#endif
