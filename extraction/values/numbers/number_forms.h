/* The ways in which a number is written: its groups of digits, and what stands around them. */
#ifndef EXTRACTION_VALUES_NUMBERS_NUMBER_FORMS_H
#define EXTRACTION_VALUES_NUMBERS_NUMBER_FORMS_H

#include "extraction/values/pieces.h"
#include "extraction/values/value.h"

enum { NUMBER_SIZE = MAX_NUMBER_DIGITS + 24 }; /* with room for a sign and a scale */

/* Digits with one separator between each group and the next, from `first` up to `end`. */
typedef struct {
    const Piece *first, *end;
} Digits;

/* Whether the groups make a number if `mark` is the decimal one: '.', ',' or the sign in "18€50".
 */
bool digits_fit(Digits digits, int32_t mark);
/* How many digits follow the decimal mark. */
uint32_t digits_decimals(Digits digits, int32_t mark);
/* As JSON, multiplied by ten to the exponent. They must fit. */
void digits_write(Digits digits, int32_t mark, bool negative, int exponent, char text[NUMBER_SIZE]);

typedef enum {
    SIGN_PLUS,
    SIGN_DASH, /* a dash or brackets that are more likely punctuation */
    SIGN_MINUS,
} Sign;

typedef struct {
    const Piece *first, *end; /* the digits with their sign */
    Sign sign;
    bool priced;  /* by a currency or ",-" */
    bool percent; /* before "%" */
    bool in_code; /* or in a time */
} Surroundings;

/* `end` is past the digits and any scale word. `cents` says that the number has two decimals. */
Surroundings surroundings_of(Digits digits, const Piece *end, bool cents);

#endif
