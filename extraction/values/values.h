/* Finds the dates, numbers and currencies in a document, and converts them. No model is involved.
 * Time and memory are linear in the text. Broken UTF-8 is passed over. */
#ifndef EXTRACTION_VALUES_VALUES_H
#define EXTRACTION_VALUES_VALUES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"
#include "extraction/values/value.h"

typedef struct {
    Conventions shown;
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
/* The same for a part of a document whose conventions are known; `whole` may be NULL. */
bool values_find_in_part(const ValueReader *reader, const Conventions *whole, const char *text,
                         size_t length, Arena *arena, Values *values, Error *error);

/* The index of the list's first value that starts at or after the offset. */
size_t values_from(ValueList list, size_t offset);
bool values_have_date(const Values *values, TextSpan span);
/* Whether a date or an amount of money, neither doubtful, lies within the span or runs into it. */
bool values_claim(const Values *values, TextSpan span);

#endif
