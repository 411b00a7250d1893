/* Checks the tokens of JSON text. Even in its strict mode json-c accepts NaN, "1.", "-01", control
 * characters, overlong UTF-8 and lone surrogates. */
#include "base/json/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/utf8.h"

enum { MAX_EXPONENT_DIGITS = 9 };

bool json_take(JsonLexer *lexer, const char *word) {
    size_t at = lexer->at;
    for (; *word; word++, at++)
        if (at == lexer->length || lexer->text[at] != *word)
            return false;
    lexer->at = at;
    return true;
}

void json_skip_space(JsonLexer *lexer) {
    for (int c; (c = json_peek(lexer)) == ' ' || c == '\n' || c == '\r' || c == '\t';)
        lexer->at++;
}

static bool refuse(JsonLexer *lexer, const char *problem) {
    lexer->problem = problem;
    return false;
}

bool json_refuse_token(JsonLexer *lexer, const char *expected) {
    static const struct {
        const char *starts[3], *problem;
    } mistakes[] = {
        {{"//", "/*", "#"}, "JSON allows no comments; remove this one"},
        {{"```"}, "this is a Markdown fence; remove its lines"},
        {{"'", "\u201C", "\u201D"}, "JSON takes only straight double quotes"},
        {{"True", "False", "None"}, "JSON spells these true, false and null"},
        {{"NaN", "Infinity"}, "JSON has no NaN or Infinity; write null"},
    };
    JsonLexer ahead = *lexer;
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        for (size_t j = 0; j < 3 && mistakes[i].starts[j]; j++)
            if (json_take(&ahead, mistakes[i].starts[j]))
                return refuse(lexer, mistakes[i].problem);
    return refuse(lexer, expected);
}

bool json_fail_here(const JsonLexer *lexer, const char *problem, Error *error) {
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < lexer->at; i++) {
        if (lexer->text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    size_t column = utf8_count(lexer->text + line_start, lexer->at - line_start) + 1;
    return fail(error, "line %zu, column %zu: %s%s", line, column, problem,
                lexer->at == lexer->length ? ", but the text ends" : "");
}

static size_t skip_digits(JsonLexer *lexer) {
    size_t start = lexer->at;
    while (isdigit(json_peek(lexer)))
        lexer->at++;
    return lexer->at - start;
}

static bool skip_number(JsonLexer *lexer) {
    json_take(lexer, "-");
    if (json_take(lexer, "0")) {
        if (isdigit(json_peek(lexer)))
            return refuse(lexer, "a number has a leading zero; drop it, or quote the number");
    } else if (!skip_digits(lexer)) {
        return json_refuse_token(lexer, "expected a digit");
    }
    if (json_take(lexer, ".") && !skip_digits(lexer))
        return refuse(lexer, "expected a digit after the decimal point");
    if (!json_take(lexer, "e") && !json_take(lexer, "E"))
        return true;
    if (!json_take(lexer, "+"))
        json_take(lexer, "-");
    size_t digits = skip_digits(lexer);
    if (digits > MAX_EXPONENT_DIGITS)
        return refuse(lexer, "an exponent has more than 9 digits");
    return digits > 0 || refuse(lexer, "expected the digits of an exponent");
}

static bool read_code_unit(JsonLexer *lexer, uint32_t *unit) {
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        if (!isxdigit(json_peek(lexer)))
            return refuse(lexer, "expected four hexadecimal digits after \\u");
        digits[i] = lexer->text[lexer->at++];
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

/* Moves past what follows a backslash. Returns the number of bytes that it stands for, or 0. */
static size_t skip_escape(JsonLexer *lexer) {
    if (json_peek(lexer) > 0 && strchr("\"\\/bfnrt", json_peek(lexer))) {
        lexer->at++;
        return 1;
    }
    uint32_t unit = 0, trail = 0;
    if (!json_take(lexer, "u"))
        return refuse(lexer, "unknown escape; write a backslash as \\\\");
    if (!read_code_unit(lexer, &unit))
        return 0;
    if (!U16_IS_SURROGATE(unit))
        return U8_LENGTH(unit);
    if (U16_IS_LEAD(unit) && json_take(lexer, "\\u") && !read_code_unit(lexer, &trail))
        return 0;
    return U16_IS_TRAIL(trail) ? U8_MAX_LENGTH
                               : refuse(lexer, "half of a surrogate pair is missing");
}

/* Moves past what follows an opening quote. */
static bool skip_string(JsonLexer *lexer, size_t *length) {
    size_t start = lexer->at, saved = 0;
    for (int c; (c = json_peek(lexer)) != '"';) {
        if (c < ' ')
            return refuse(lexer, c < 0 ? "expected a closing quote"
                                       : "a string holds a control character; escape it");
        if (c == '\\') {
            size_t backslash = lexer->at++, bytes = skip_escape(lexer);
            if (bytes == 0)
                return false;
            saved += lexer->at - backslash - bytes;
        } else if (c < 0x80) {
            lexer->at++;
        } else if (utf8_next(lexer->text, lexer->length, &lexer->at) < 0) {
            lexer->at--;
            return refuse(lexer, "this is not UTF-8; save the file as UTF-8");
        }
    }
    *length = lexer->at++ - start - saved;
    return true;
}

bool json_skip_scalar(JsonLexer *lexer, Json *value) {
    size_t start = lexer->at;
    int first = json_peek(lexer);
    if (json_take(lexer, "\"")) {
        value->type = JSON_STRING;
        return skip_string(lexer, &value->length);
    }
    if (first == '-' || isdigit(first)) {
        value->type = JSON_NUMBER;
        if (!skip_number(lexer))
            return false;
    } else if (json_take(lexer, "true") || json_take(lexer, "false")) {
        value->type = JSON_BOOLEAN;
        value->truth = first == 't';
    } else if (!json_take(lexer, "null")) {
        return json_refuse_token(lexer, "expected a JSON value");
    }
    value->length = lexer->at - start;
    return true;
}
