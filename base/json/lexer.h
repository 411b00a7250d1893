/* Splits JSON text into tokens, and refuses those that RFC 8259 does not allow. */
#ifndef BASE_JSON_LEXER_H
#define BASE_JSON_LEXER_H

#include "base/json.h"

typedef struct {
    const char *text;
    size_t length, at;
    const char *problem; /* after a failure: what is wrong at `at` */
} JsonLexer;

/* The next byte, or -1 at the end. */
static inline int json_peek(const JsonLexer *lexer) {
    return lexer->at < lexer->length ? (unsigned char)lexer->text[lexer->at] : -1;
}

/* Moves past `word` if it comes next. */
bool json_take(JsonLexer *lexer, const char *word);
void json_skip_space(JsonLexer *lexer);
/* Moves past a string, number, boolean or null, and sets the type, truth and length of `value`.
 * A string's length is the one that it has when unescaped. */
bool json_skip_scalar(JsonLexer *lexer, Json *value);

/* Sets the problem and returns false. If the next token is a common mistake, such as a comment or
 * a single quote, the problem names that in place of `expected`. */
bool json_refuse_token(JsonLexer *lexer, const char *expected);
/* Writes "line 3, column 7: problem" and returns false. */
bool json_fail_here(const JsonLexer *lexer, const char *problem, Error *error);

#endif
