/* Finds the dates, numbers and currencies in a document, and converts them. No model is involved.
 * Time and memory are linear in the text. Broken UTF-8 is passed over. */
#ifndef EXTRACTION_VALUES_VALUES_H
#define EXTRACTION_VALUES_VALUES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"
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

typedef struct {
    ValueList dates, numbers, currencies;
    /* Texts that are understood only in part. Each has one reading, which says what is known: a
     * number's significant digits ("15" for "1½"), or a day with gaps ("2025-03-??"). */
    ValueList partial_numbers, partial_dates;
} Values;

/* A locale's habits and the tables of names. Open one per job. Immutable, so threads may share it.
 */
typedef struct ValueReader ValueReader;

/* `locale` is NULL or a name such as "de", "en-GB" or "fr_CH.UTF-8". An unknown one is an error. */
ValueReader *value_reader_open(const char *locale, Error *error);
void value_reader_close(ValueReader *reader);

/* The result lives in the arena. Fails only for lack of memory. */
bool values_find(const ValueReader *reader, const char *text, size_t length, Arena *arena,
                 Values *values, Error *error);

enum { MAX_NUMBER_DIGITS = 40 };

/* The number's digits without leading and trailing zeros: "25" for both 0.25 and 2500. */
void significant_digits(const char *number, size_t length, char digits[MAX_NUMBER_DIGITS + 1]);

/* The index of the list's first value that starts at or after the offset. */
size_t values_from(ValueList list, size_t offset);
bool values_have_date(const Values *values, TextSpan span);
/* Whether a date or an amount of money, neither doubtful, lies within the span or runs into it. */
bool values_claim(const Values *values, TextSpan span);

#endif
