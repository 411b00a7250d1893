/* Dates as days from 1 March of the year 0, in the Gregorian calendar. */
#ifndef EXTRACTION_CHECKS_ARITHMETIC_CALENDAR_H
#define EXTRACTION_CHECKS_ARITHMETIC_CALENDAR_H

#include "extraction/checks/arithmetic/fixed.h"

/* Reads "2025-01-31", or an RFC 3339 time, with a NUL after it. With `by_day`, a time counts as the
 * day that it names. False for any other text. */
bool calendar_read(const char *text, size_t length, bool by_day, Fixed *days);
/* A fraction of a day is written as a time in UTC. False for a year outside 1 to 9999. */
bool calendar_write(Fixed days, char text[FIXED_TEXT_SIZE]);

#endif
