/* Cuts a template into lexemes, and applies its white space control. */
#ifndef ENGINE_TEXT_JINJA_LEXER_H
#define ENGINE_TEXT_JINJA_LEXER_H

#include "engine/text/jinja/jinja.h"

typedef enum {
    LEX_END,
    LEX_DATA,
    LEX_OPEN_OUTPUT,
    LEX_OPEN_STATEMENT,
    LEX_CLOSE,
    LEX_NAME,
    LEX_OPERATOR,
    LEX_STRING,
    LEX_NUMBER,
} LexemeKind;

typedef struct {
    LexemeKind kind;
    unsigned line;
    const char *text; /* in the arena, with a NUL after it; a string's is unescaped */
    size_t length;
} JinjaLexeme;

/* Appends JinjaLexemes, of which the last is LEX_END. */
bool jinja_lex(Arena *arena, const char *source, size_t length, Buffer *lexemes, Error *error);

#endif
