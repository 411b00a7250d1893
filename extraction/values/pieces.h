/* Text cut into runs of digits, letters and spaces, which is what the finders parse. */
#ifndef EXTRACTION_VALUES_PIECES_H
#define EXTRACTION_VALUES_PIECES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

typedef enum {
    PIECE_EDGE, /* beyond the text */
    PIECE_DIGITS,
    PIECE_WORD,
    PIECE_SPACE, /* within a line; a tab counts as several characters */
    PIECE_BREAK,
    PIECE_SYMBOL, /* one character; also each one of a script that has no spaces between words */
    PIECE_DATE,   /* digits that a date has claimed */
} PieceKind;

enum {
    PIECE_MARGIN = 16, /* edges on each side, so that parsers can look around without checks */
    KEY_SIZE = 64,
};

typedef struct {
    const char *start;
    uint32_t bytes, characters;
    int32_t first;  /* the first character, as plain_character gives it */
    uint32_t value; /* of up to nine digits */
    PieceKind kind;
    bool currency;          /* a currency has claimed it */
    uint8_t decimals;       /* that its currency's amounts are written with: 0, 2 or 3 */
    uint8_t table_exponent; /* the power of ten that a heading above gives to figures */
} Piece;

/* The character at `*offset`, which moves past it; U+FFFD for broken UTF-8. */
int32_t next_character(const char *text, size_t length, size_t *offset);
/* ASCII for digits of any script, full-width forms, dashes and curly quotes. */
int32_t plain_character(int32_t character);
/* Whether a word or number goes on through this character. */
bool is_word_character(int32_t character);

/* Fills an empty buffer and returns the first piece; NULL when there is no memory. */
Piece *pieces_cut(const char *text, size_t length, Buffer *storage);

/* Appends the piece to a key, in lower case and without accents; false if it does not fit. */
bool piece_add_key(const Piece *piece, char key[KEY_SIZE]);
/* Whether the piece is a word whose key is in the list, which is written " like this ". */
bool piece_is_word(const Piece *piece, const char *list);

static inline bool piece_is(const Piece *piece, int32_t symbol) {
    return piece->kind == PIECE_SYMBOL && piece->first == symbol;
}

static inline bool piece_is_digits(const Piece *piece, uint32_t least, uint32_t most) {
    return piece->kind == PIECE_DIGITS && piece->characters >= least && piece->characters <= most;
}

static inline bool piece_is_alphanumeric(const Piece *piece) {
    return piece->kind == PIECE_DIGITS || piece->kind == PIECE_WORD || piece->kind == PIECE_DATE;
}

static inline bool piece_is_one_space(const Piece *piece) {
    return piece->kind == PIECE_SPACE && piece->characters == 1;
}

#endif
