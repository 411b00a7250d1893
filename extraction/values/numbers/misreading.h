/* Finds the number that a model meant when it copied one without its decimal comma. */
#ifndef EXTRACTION_VALUES_NUMBERS_MISREADING_H
#define EXTRACTION_VALUES_NUMBERS_MISREADING_H

#include "extraction/values/value.h"

typedef struct {
    const char *meant; /* a reading of the document's, without its sign; NULL if there is none */
    bool may_be_converted; /* it is a hundred times that, as 125 cm is of "1,25" */
    bool is_round;         /* so that its digits may be the same by chance */
} Misreading;

/* `written` is a JSON number, such as 8.67376 or 8.673 for "8.673,76" or 20000 for "2,0000". It has
 * been misread if no number within the span has its value, and those with its digits agree on one.
 */
Misreading misreading_find(ValueList numbers, const char *text, TextSpan span, const char *written);

#endif
