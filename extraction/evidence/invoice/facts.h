/* Amounts, dates and texts in forms that compare by meaning, and sets of them. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_FACTS_H
#define EXTRACTION_EVIDENCE_INVOICE_FACTS_H

#include "base/buffer.h"
#include "extraction/values/values.h"

typedef enum { FACT_NUMBER, FACT_DATE, FACT_TEXT } FactKind;

typedef struct {
    FactKind kind;
    double number;    /* with its sign, which comparisons leave out */
    const char *text; /* a day as "2025-01-31", or a text's letters and digits in lower case */
    size_t tag;       /* for the set's owner */
} Fact;

/* Reads the decimal number at the start of the text, whatever the locale. False if there is none.
 */
bool fact_of_number(const char *text, Fact *fact);
/* The same for a day in ISO 8601. Also false without memory, which sets `*failed`. */
bool fact_of_date(const char *text, Arena *arena, Fact *fact, bool *failed);
/* Without memory, sets `*failed` and gives an empty text. */
Fact fact_of_text(const char *text, size_t length, Arena *arena, bool *failed);
bool facts_equal(const Fact *a, const Fact *b);

/* A set is a Buffer of Facts. */

void facts_add(Buffer *set, Fact fact);
/* Adds every reading of a number or a date, and keeps pointers to them. */
void facts_add_readings(Buffer *set, FactKind kind, const Value *value, size_t tag);
/* Sorts the set for facts_find. Equal facts become one, whose tag is `join` of theirs. */
void facts_sort(Buffer *set, size_t (*join)(size_t, size_t));
/* NULL if the set has no equal fact. */
const Fact *facts_find(const Buffer *set, const Fact *fact);

#endif
