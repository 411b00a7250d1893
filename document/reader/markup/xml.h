/* Reads XML of any vocabulary as text that its names label. */
#ifndef DOCUMENT_READER_MARKUP_XML_H
#define DOCUMENT_READER_MARKUP_XML_H

#include "document/reader/markup/tree.h"
#include "document/reader/markup/writer.h"

/* Whether the element holds a file in base64 or a digital signature, which no person reads. */
bool xml_is_opaque(const xmlNode *element);
void xml_write(const xmlNode *element, Writer *writer);

#endif
