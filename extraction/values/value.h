/* A date, number or currency that was found in a document. */
#ifndef EXTRACTION_VALUES_VALUE_H
#define EXTRACTION_VALUES_VALUE_H

#include <stdbool.h>
#include <stddef.h>

#include "extraction/values/locale.h"
#include "extraction/values/locate.h"

typedef enum {
    SCALE_NONE,
    SCALE_WORD,    /* "2.5 million" */
    SCALE_HEADING, /* a figure in a table headed "in thousands" */
} Scale;

typedef struct {
    /* A number's span takes in its sign, scale word, brackets or "CR", and a currency only if it
     * stands between those and the digits. */
    TextSpan span;

    /* [count] What the text can mean, the likeliest first, without quotes: days as "2025-01-31",
     * numbers as JSON with the printed digits ("-1200.50"), currencies as ISO 4217 codes.
     *
     * The first `likely` of them, at least one, are those left open by the locale and by the
     * rest of the document, so the value is ambiguous if `likely` > 1. The others are possible but
     * go against that evidence or against custom, such as 45.00 for "(45.00)". */
    const char *const *readings;
    size_t count, likely;

    /* It may be no such value at all: a number within a longer number, a code or a time; eight
     * digits that happen to form a date; a currency code that is also a word, such as "PEN". */
    bool doubtful;
    bool money;   /* a number with a currency beside it, two decimals or ",-" */
    bool percent; /* a number before "%" */

    /* Of a number. Of two likely readings, the first has "." for its decimal mark. With a scale,
     * each likely reading is repeated unscaled after the likely ones. */
    Scale scale;
    size_t digits_end; /* in the text, before any scale word */
    bool is_settled;   /* the document's other amounts or its currency leave it one reading */
    bool before_word;  /* that is no currency, and so may be a scale word of another language */
    bool is_partial;   /* what follows the digits changes their value, in a way that is not known */

    /* Of a date: NULL, or its day with a year that is easily written for it but wrong, as the
     * 2568 of the Buddhist era. */
    const char *misread;
} Value;

/* In order of their starts. Numbers overlap: "2 150.00" gives 2150.00, then 2 and 150.00, which are
 * doubtful. The digits of a date give no numbers, unless the date is doubtful. */
typedef struct {
    const Value *items;
    size_t count;
} ValueList;

/* What a text shows of the way in which it writes dates and numbers. */
typedef struct {
    DateOrder order;
    char mark;      /* the decimal one, or 0 if it is not known */
    bool no_cents;  /* amounts are whole, so that either separator parts thousands */
    bool has_mills; /* amounts have a point and three decimals */
} Conventions;

enum { MAX_NUMBER_DIGITS = 40 };

/* The number's digits without leading and trailing zeros: "25" for both 0.25 and 2500. */
void significant_digits(const char *number, size_t length, char digits[MAX_NUMBER_DIGITS + 1]);

#endif
