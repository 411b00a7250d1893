/* Shows a spreadsheet's count of days as a date and a time. */
#ifndef DOCUMENT_READER_OFFICE_CALENDAR_H
#define DOCUMENT_READER_OFFICE_CALENDAR_H

#include "base/buffer.h"
#include "document/reader/office/format_code.h"

/* Starts as {is_1904}. */
typedef struct {
    bool is_1904; /* day 0 is 1 January 1904; otherwise day 1 is 1 January 1900 */
    void *names;  /* of months and days in `locale` */
    uint32_t locale;
} Calendar;

/* False, with nothing appended, if the value is no date. */
bool calendar_write(Calendar *calendar, const Section *section, double value, Buffer *out);
/* The count of days of a date in ISO 8601, which may have a time. False if it is none. */
bool calendar_parse(const Calendar *calendar, const char *text, double *value);
void calendar_free(Calendar *calendar);

#endif
