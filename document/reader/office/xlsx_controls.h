/* The check boxes and radio buttons that lie over a sheet's cells. */
#ifndef DOCUMENT_READER_OFFICE_XLSX_CONTROLS_H
#define DOCUMENT_READER_OFFICE_XLSX_CONTROLS_H

#include "document/reader/markup/writer.h"
#include "document/reader/office/package.h"

typedef struct {
    long row, column; /* from 0 */
    Writer text;      /* the box and its label */
} Control;

/* An array of Control in reading order, from the drawing among a sheet's relationships. Freeing it
 * frees their texts. */
GArray *xlsx_controls_read(Package *package, const Relationships *relationships);

#endif
