/* A number that may be missing, with how far rounding may have moved it. A date is a number of
 * days. */
#ifndef EXTRACTION_CHECKS_ARITHMETIC_QUANTITY_H
#define EXTRACTION_CHECKS_ARITHMETIC_QUANTITY_H

#include "extraction/checks/arithmetic/fixed.h"

/* Of two operands, the later state wins. */
typedef enum {
    QUANTITY_NULL, /* counts as zero beside another term */
    QUANTITY_KNOWN,
    QUANTITY_UNKNOWN, /* as a product with null is */
    QUANTITY_WRONG_TYPE,
    QUANTITY_TOO_LARGE,
    QUANTITY_DIVIDED_BY_ZERO,
} QuantityState;

/* A unit is the value of a last printed digit, and 0 for what is exact. {0} is null. */
typedef struct {
    QuantityState state;
    Fixed value;
    double error;       /* bounds what our own arithmetic has cut off */
    double unit;        /* the finest among its terms */
    size_t products;    /* terms that the document may have rounded to that unit */
    double term_slack;  /* from terms that are printed rounded, as "2.5 million" is */
    double factor_unit; /* if it may be a rounded factor, as a price may */
    double slack;       /* from such factors */
    double drift;       /* what rounding is known to have taken from its terms */
} Quantity;

/* Of a constant or a count. */
Quantity quantity_exact(Fixed value);
/* `printed` is the document's text for the JSON number, and empty if the document lacks it. The
 * document has `after_length` more bytes. */
Quantity quantity_printed(const char *number, size_t number_length, const char *printed,
                          size_t printed_length, size_t after_length);
/* As calendar_read has it. */
Quantity quantity_of_date(const char *text, size_t length, bool by_day);

Quantity quantity_negate(Quantity a);
Quantity quantity_add(Quantity a, Quantity b);
Quantity quantity_multiply(Quantity a, Quantity b);
Quantity quantity_divide(Quantity a, Quantity b);

typedef struct {
    int order;     /* of the values themselves: -1, 0 or 1 */
    bool is_close; /* they are equal, or rounding explains why not */
    Fixed difference;
} Closeness;

/* Both are known. */
Closeness quantity_compare(Quantity a, Quantity b);

/* Of one that is known. */
void quantity_write(Quantity a, bool is_date, char text[FIXED_TEXT_SIZE]);

#endif
