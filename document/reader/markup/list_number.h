/* The numbers of a list's items. */
#ifndef DOCUMENT_READER_MARKUP_LIST_NUMBER_H
#define DOCUMENT_READER_MARKUP_LIST_NUMBER_H

#include "document/reader/markup/writer.h"

/* `style` is the number one in that style: '1', 'a', 'A', 'i' or 'I'. Any other gives digits. */
void list_number_write(Writer *writer, long number, char style);

#endif
