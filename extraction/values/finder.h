/* What the finders of dates, numbers and currencies share. */
#ifndef EXTRACTION_VALUES_FINDER_H
#define EXTRACTION_VALUES_FINDER_H

#include "extraction/values/lexicon.h"
#include "extraction/values/locale.h"
#include "extraction/values/numbers/number_forms.h"
#include "extraction/values/value.h"

typedef struct ValueReader {
    Locale locale;
    Lexicon months; /* flags: the month, from 1 */
    Lexicon currencies, scales;
} ValueReader;

/* One document being searched. */
typedef struct {
    const ValueReader *reader;
    const char *text;
    Piece *pieces;
    Arena *arena;
    bool failed;              /* memory ran out */
    const Conventions *whole; /* of the document that the text is part of, or NULL */
    Conventions shown;
} Search;

/* Each returns false when there is no memory. */
bool months_load(Lexicon *months, const Locale *locale);
bool currencies_load(Lexicon *currencies, const Locale *locale);
bool scales_load(Lexicon *scales);

/* In this order: dates and currencies claim their pieces, which numbers then take into account. */
ValueList dates_find(Search *search);
ValueList currencies_find(Search *search);
void scales_mark_tables(Search *search);
ValueList numbers_find(Search *search);
ValueList partial_numbers_find(Search *search);
ValueList partial_dates_find(Search *search);

typedef struct {
    int exponent;     /* 0 if there is no such word, or if it is unsure */
    bool is_unsure;   /* as the "mil" of "5 mil", which is a thousand or a million */
    const Piece *end; /* of the word */
} ScaleWord;

/* `cents` says that the number has two decimals. */
ScaleWord scale_word_after(const Search *search, Digits digits, bool cents);
/* The power of ten that a table's heading gives to the number, or 0. */
int scale_of_table(Digits digits, const Surroundings *around);

enum { MAX_READINGS = 16 };

/* A value's readings while they are gathered. Starts as {0}; add the likely ones first. */
typedef struct {
    const char *texts[MAX_READINGS];
    size_t count, likely;
} Readings;

/* Copies the text, unless it is there already. */
void readings_add(Search *search, Readings *readings, const char *text, bool likely);
/* Appends `value` to a buffer of Values, with the readings and the span from `first` up to `end`.
 */
void values_add(Search *search, Buffer *values, Value value, const Readings *readings,
                const Piece *first, const Piece *end);
/* Moves the buffer's Values into the arena. */
ValueList values_keep(Search *search, Buffer *values);

#endif
