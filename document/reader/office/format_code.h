/* Splits a spreadsheet's format code (ECMA-376, 18.8.31) into sections of tokens. */
#ifndef DOCUMENT_READER_OFFICE_FORMAT_CODE_H
#define DOCUMENT_READER_OFFICE_FORMAT_CODE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CODE_BYTES = 512, MAX_SECTIONS = 4 };

/* The other kinds are the characters "0#?.,%/@", and the letters of dates in lower case. */
enum { TOKEN_LITERAL = 1, TOKEN_GENERAL, TOKEN_EXPONENT, TOKEN_MERIDIEM, TOKEN_ELAPSED };

typedef struct {
    char kind;
    int length;
    const char *text; /* in the code; a literal's is without its quotes */
} Token;

typedef struct {
    const Token *tokens;
    int count;
    char comparison[3]; /* as in "<=", or empty */
    double bound;
    uint32_t locale; /* a Windows LCID, or 0 */
    bool is_date, is_text, has_colour;
} Section;

typedef struct {
    Token tokens[MAX_CODE_BYTES];
    Section sections[MAX_SECTIONS];
    int count;
} FormatCode;

/* The result points into `text` and into itself. It has at least one section. */
void format_code_parse(const char *text, FormatCode *code);

#endif
