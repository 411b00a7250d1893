/* Shows a cell's value as Excel does under a format code such as "#,##0.00" or "d mmm yyyy". The
 * marks are the code's own: a point for decimals and a comma for thousands. */
#ifndef DOCUMENT_READER_OFFICE_NUMBER_FORMAT_H
#define DOCUMENT_READER_OFFICE_NUMBER_FORMAT_H

#include "document/reader/office/calendar.h"

/* The code of a format that a workbook need not define. Dates whose order depends on the reader's
 * country are ISO's. */
const char *number_format_builtin(long id);
/* Appends the value. A code that is too long counts as "General". A negative number that only its
 * colour would tell gets a minus sign. */
void number_format_write(Calendar *calendar, const char *code_text, double value, Buffer *out);
/* Whether the text is a figure other than zero, with at most a currency's sign or code. */
bool number_lacks_sign(const char *shown);
/* Appends a cell's text, which a format may add to or hide. */
void number_format_write_text(const char *code_text, const char *value, Buffer *out);

#endif
