/* A profile's numbers, read and written alike whatever the C locale of the calling program is. */
#ifndef EXTRACTION_PROFILE_NUMBER_H
#define EXTRACTION_PROFILE_NUMBER_H

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"

/* Of a valid JSON number. It may be infinite or not a number. */
static inline double number_read(const char *text) {
    double digits = 0, sign = *text == '-' ? -1 : 1;
    long decimals = -1;
    for (text += *text == '-'; *text && (*text | ' ') != 'e'; text++) {
        digits = *text == '.' ? digits : digits * 10 + (*text - '0');
        decimals += decimals >= 0 || *text == '.';
    }
    double exponent = *text ? (double)strtol(text + 1, NULL, 10) : 0;
    return sign * digits / pow(10, (double)(decimals > 0 ? decimals : 0) - exponent);
}

/* With two decimals. */
static inline void number_write(Buffer *out, double number) {
    long hundredths = lround(fabs(number) * 100);
    buffer_printf(out, "%s%ld.%02ld", number < 0 && hundredths ? "-" : "", hundredths / 100,
                  hundredths % 100);
}

#endif
