/* Compares a field's name with the words of a header or a label. */
#ifndef EXTRACTION_ROWS_CELLS_NAMES_H
#define EXTRACTION_ROWS_CELLS_NAMES_H

#include "extraction/rows/lexemes.h"
#include "grammar/parts.h"

typedef enum {
    NAME_OTHER,
    NAME_WITHIN, /* the words have the name's and more, as "Line amount" has "amount" */
    NAME_SAME,   /* but for order, case and synonyms, as "Loss Date" and "date_of_loss" */
} NameMatch;

NameMatch name_match(const char *key, const char *text, TextSpan words);

/* -1 if the words speak of money that is paid out, 1 if of money that is paid in; otherwise 0. */
int money_direction(const char *text, TextSpan words);
/* The direction of money that the field's description asks to be negative; otherwise 0. */
int negative_direction(const ItemField *field);

/* How many words of the field's name and description stand shortly before the lexeme `at`. */
size_t count_label_words(const char *text, const Lexeme *lexemes, size_t at,
                         const ItemField *field);

/* Whether it has one of the stems, in any case. A NULL ends them. */
bool text_mentions(const char *text, const char *const *stems);

typedef enum { WANTS_CELL, WANTS_PART, WANTS_OTHER } FieldWish;

/* Whether its description asks for a cell as it stands, for some of it, or for something else. */
FieldWish text_wish(const char *description);

#endif
