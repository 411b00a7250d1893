/* The ways in which a date is written. */
#ifndef EXTRACTION_VALUES_DATES_DATE_FORMS_H
#define EXTRACTION_VALUES_DATES_DATE_FORMS_H

#include "extraction/values/lexicon.h"
#include "extraction/values/locale.h"

typedef struct {
    const Piece *first, *end;
    /* The real day, as YYYYMMDD, that each order of the fields gives, or 0. A form that leaves no
     * doubt about the order gives its day as YEAR_FIRST. */
    uint32_t days[ORDER_UNKNOWN];
    bool dotted, doubtful;
    bool short_year;   /* it has two digits */
    bool no_year;      /* the day is given in a leap year */
    uint32_t era_year; /* as printed, if it counts in the Buddhist or the Minguo era; or 0 */
} DateForm;

/* The day as YYYYMMDD, or 0 if there is no such day. */
uint32_t real_day(uint32_t year, uint32_t month, uint32_t day);

/* Whether a date starts at the piece. `minguo` lets "113/05/20" count in Taiwan's era. */
bool date_form_parse(const Lexicon *months, const Piece *first, bool minguo, DateForm *date);

#endif
