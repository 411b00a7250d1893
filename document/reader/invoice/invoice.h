/* Reads e-invoices: UN/CEFACT CII (ZUGFeRD 1 and 2, Factur-X) and UBL, and so XRechnung. */
#ifndef DOCUMENT_READER_INVOICE_INVOICE_H
#define DOCUMENT_READER_INVOICE_INVOICE_H

#include "document/reader/markup/tree.h"
#include "document/reader/markup/writer.h"

/* Whether the element is the root of an e-invoice. If so, writes "Label: value" a line, and each
 * line item, allowance and VAT rate as one line. */
bool invoice_write(const xmlNode *root, Writer *writer);

#endif
