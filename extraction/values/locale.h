/* How a locale writes dates and amounts, from ICU. */
#ifndef EXTRACTION_VALUES_LOCALE_H
#define EXTRACTION_VALUES_LOCALE_H

#include <stdbool.h>

#include "base/error.h"

typedef enum { DAY_FIRST, MONTH_FIRST, YEAR_FIRST, ORDER_UNKNOWN } DateOrder;

enum { LOCALE_NAME_SIZE = 32 };

/* Without a locale the texts are empty, the mark is 0 and the order is unknown. */
typedef struct {
    char name[LOCALE_NAME_SIZE]; /* as ICU writes it: "de_CH" */
    DateOrder order;
    char decimal_mark;
    char currency[4]; /* empty unless the name has a country */
} Locale;

/* `name` may be NULL. */
bool locale_load(const char *name, Locale *locale, Error *error);

#endif
