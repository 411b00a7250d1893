/* Cuts text into lines, and lines into the words, numbers and marks by which rows are compared. */
#ifndef EXTRACTION_ROWS_LEXEMES_H
#define EXTRACTION_ROWS_LEXEMES_H

#include <stdint.h>

#include "extraction/values/locate.h"

typedef enum {
    LEXEME_INTEGER,
    LEXEME_DECIMAL, /* digits with a point or a comma */
    LEXEME_DATE,
    LEXEME_CODE, /* digits with letters or other marks */
    LEXEME_WORD,
    LEXEME_LABEL, /* a word with its colon */
    LEXEME_MARK,
    LEXEME_DELIMITER, /* of columns: a bar, a tab, a semicolon, or a comma without a space */
    LEXEME_GAP,       /* two spaces or more, within a line */
    LEXEME_LINE_END,
    LEXEME_ANY, /* in an example row: part of a cell of free text */
} LexemeKind;

typedef struct {
    uint32_t start, end;  /* in the text */
    uint32_t hash;        /* of its bytes, with ASCII in lower case */
    uint16_t left, right; /* in characters from the start of the line */
    LexemeKind kind;
} Lexeme;

enum { MAX_LINE_LEXEMES = 96 };

/* The first lexemes of a line. */
typedef struct {
    Lexeme items[MAX_LINE_LEXEMES];
    size_t count;
} LineLexemes;

/* `span` starts a line. Returns how many were written, at most `capacity`. */
size_t lexemes_cut(const char *text, TextSpan span, Lexeme *lexemes, size_t capacity);

static inline void line_cut(const char *text, TextSpan line, LineLexemes *lexemes) {
    lexemes->count = lexemes_cut(text, line, lexemes->items, MAX_LINE_LEXEMES);
}

static inline bool line_has(const LineLexemes *line, LexemeKind kind) {
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i].kind == kind)
            return true;
    return false;
}

static inline bool lexeme_has_digits(const Lexeme *lexeme) {
    return lexeme->kind <= LEXEME_CODE;
}

static inline bool lexeme_is_punctuation(const Lexeme *lexeme) {
    return lexeme->kind >= LEXEME_MARK && lexeme->kind <= LEXEME_LINE_END;
}

/* Whether the two kinds may stand in one column, as 3 and 2.5 do, or 1042 and A-17. */
bool kinds_are_alike(LexemeKind a, LexemeKind b);

/* The line that holds the offset, without its ending. A form feed ends a line too. */
TextSpan line_around(const char *text, size_t length, size_t offset);
/* The line that starts at `*at`, which moves past its ending. */
TextSpan line_next(const char *text, size_t length, size_t *at);
/* The start of the line that lies `count` lines with text above the one that starts at `start`. */
size_t line_above(const char *text, size_t start, size_t count);
/* Bytes that are no ASCII white space. */
size_t count_printed(const char *text, TextSpan span);

static inline bool span_holds(TextSpan span, size_t offset) {
    return offset >= span.start && offset < span.end;
}

#endif
