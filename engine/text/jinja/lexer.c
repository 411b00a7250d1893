/* Follows jinja2's lexer with trim_blocks and lstrip_blocks. */
#include "engine/text/jinja/lexer.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/utf8.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

typedef struct {
    Arena *arena;
    const char *start, *at, *end; /* the source has no NUL but the one at its end */
    const char *counted;          /* where `line` stands */
    unsigned line;
    Buffer *lexemes, string;
    Error *error;
} Lexer;

size_t jinja_leading_space(const char *text, size_t length) {
    size_t at = 0;
    for (size_t next = 0; at < length && u_isspace(utf8_next(text, length, &next));)
        at = next;
    return at;
}

size_t jinja_trailing_space(const char *text, size_t length) {
    size_t end = length;
    while (end > 0) {
        size_t start = end - 1;
        while (start > 0 && end - start < U8_MAX_LENGTH && U8_IS_TRAIL(text[start]))
            start--;
        if (jinja_leading_space(text + start, end - start) < end - start)
            break;
        end = start;
    }
    return length - end;
}

static unsigned line_of(Lexer *lexer) {
    for (; lexer->counted < lexer->at; lexer->counted++)
        lexer->line += *lexer->counted == '\n';
    return lexer->line;
}

static bool refuse(Lexer *lexer, const char *cause) {
    return fail(lexer->error, "line %u: %s", line_of(lexer), cause);
}

static bool add(Lexer *lexer, LexemeKind kind, const char *text, size_t length) {
    JinjaLexeme lexeme = {kind, line_of(lexer), arena_copy(lexer->arena, text, length), length};
    return (lexeme.text && buffer_add(lexer->lexemes, &lexeme, sizeof lexeme)) ||
           fail_memory(lexer->error);
}

static bool take(Lexer *lexer, LexemeKind kind, size_t length) {
    bool added = add(lexer, kind, lexer->at, length);
    lexer->at += length;
    return added;
}

static void skip_space(Lexer *lexer) {
    lexer->at += jinja_leading_space(lexer->at, (size_t)(lexer->end - lexer->at));
}

/* Reads what follows a backslash, as Python does. */
static bool read_escape(Lexer *lexer) {
    static const char NAMES[] = "ntrabfv\\'\"", MEANINGS[] = "\n\t\r\a\b\f\v\\'\"";
    char letter = *lexer->at;
    if (!letter || letter == 'N' || letter & 0x80)
        return refuse(lexer, "this escape is not supported");
    size_t octal = strspn(lexer->at, "01234567");
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (!octal && !digits) {
        const char *name = strchr(NAMES, letter);
        if (name)
            buffer_add(&lexer->string, &MEANINGS[name - NAMES], 1);
        else if (letter != '\n')
            buffer_add(&lexer->string, lexer->at - 1, 2);
        lexer->at++;
        return true;
    }
    lexer->at += !octal;
    digits = octal > 3 ? 3 : octal ? octal : digits;
    char number[9] = {0}, bytes[U8_MAX_LENGTH];
    if (strspn(lexer->at, DIGITS "abcdefABCDEF") < digits)
        return refuse(lexer, "an escape lacks digits");
    memcpy(number, lexer->at, digits);
    lexer->at += digits;
    unsigned long code = strtoul(number, NULL, octal ? 8 : 16);
    if (code > UCHAR_MAX_VALUE || U_IS_SURROGATE(code))
        return refuse(lexer, "this escape is not supported");
    buffer_add(&lexer->string, bytes, utf8_put(bytes, (uint32_t)code));
    return true;
}

static bool read_string(Lexer *lexer) {
    char quote = *lexer->at++;
    buffer_truncate(&lexer->string, 0);
    buffer_add(&lexer->string, "", 0);
    while (*lexer->at != quote) {
        if (!*lexer->at)
            return refuse(lexer, "a string is not closed");
        if (*lexer->at++ != '\\')
            buffer_add(&lexer->string, lexer->at - 1, 1);
        else if (!read_escape(lexer))
            return false;
    }
    lexer->at++;
    return lexer->string.failed ? fail_memory(lexer->error)
                                : add(lexer, LEX_STRING, lexer->string.data, lexer->string.length);
}

/* Any form of number is one lexeme, though only decimal integers can be evaluated. */
static size_t number_length(const char *at) {
    size_t length = strspn(at, DIGITS LETTERS);
    if (at[-1] != '.' && at[length] == '.' && strspn(at + length + 1, DIGITS) > 0)
        length += 1 + strspn(at + length + 1, DIGITS LETTERS);
    return length;
}

static bool read_lexeme(Lexer *lexer, int *braces) {
    const char *at = lexer->at;
    if (!*at)
        return refuse(lexer, "a tag is not closed");
    if (*at == '"' || *at == '\'')
        return read_string(lexer);
    if (strchr(DIGITS, *at))
        return take(lexer, LEX_NUMBER, number_length(at));
    if (strchr(LETTERS, *at))
        return take(lexer, LEX_NAME, strspn(at, DIGITS LETTERS));
    if (!strchr("+-*/%~[](){}=!<>.:|,", *at))
        return refuse(lexer, "this character is not supported in a tag");
    *braces += (*at == '{') - (*at == '}');
    bool is_pair = (strchr("=!<>", *at) && at[1] == '=') || (strchr("*/", *at) && at[1] == *at);
    return take(lexer, LEX_OPERATOR, 1 + is_pair);
}

/* Passes the tag's end, if it is here, and the white space that goes with it. */
static bool close_tag(Lexer *lexer, char mark) {
    char sign = *lexer->at;
    const char *at = lexer->at + (sign == '-' || (sign == '+' && mark != '}'));
    if (at[0] != mark || at[1] != '}')
        return false;
    lexer->at = at + 2;
    if (sign == '-')
        skip_space(lexer);
    else if (sign != '+' && mark != '}' && *lexer->at == '\n')
        lexer->at++;
    return true;
}

static bool read_tag(Lexer *lexer) {
    char mark = lexer->at[1];
    lexer->at += 2 + (lexer->at[2] == '-' || lexer->at[2] == '+');
    if (mark == '#') {
        for (; *lexer->at; lexer->at++)
            if (close_tag(lexer, mark))
                return true;
        return refuse(lexer, "a comment is not closed");
    }
    if (!add(lexer, mark == '{' ? LEX_OPEN_OUTPUT : LEX_OPEN_STATEMENT, "", 0))
        return false;
    for (int braces = 0;;) {
        skip_space(lexer);
        if (braces <= 0 && close_tag(lexer, mark == '{' ? '}' : '%'))
            return add(lexer, LEX_CLOSE, "", 0);
        if (!read_lexeme(lexer, &braces))
            return false;
    }
}

/* The text before `tag`, less the white space that the tag takes. */
static size_t data_length(const Lexer *lexer, const char *tag) {
    size_t length = (size_t)(tag - lexer->at);
    if (!*tag || tag[2] == '+' || (tag[1] == '{' && tag[2] != '-'))
        return length;
    size_t kept = length - jinja_trailing_space(lexer->at, length);
    if (tag[2] == '-')
        return kept;
    const char *line_end = memrchr(lexer->at + kept, '\n', length - kept);
    if (line_end)
        return (size_t)(line_end + 1 - lexer->at);
    return kept == 0 && (lexer->at == lexer->start || lexer->at[-1] == '\n') ? 0 : length;
}

static bool read_all(Lexer *lexer) {
    while (*lexer->at) {
        const char *tag = strchrnul(lexer->at, '{');
        while (*tag && tag[1] != '{' && tag[1] != '%' && tag[1] != '#')
            tag = strchrnul(tag + 1, '{');
        size_t length = data_length(lexer, tag);
        if (length > 0 && !add(lexer, LEX_DATA, lexer->at, length))
            return false;
        lexer->at = tag;
        if (*tag && !read_tag(lexer))
            return false;
    }
    return add(lexer, LEX_END, "", 0);
}

bool jinja_lex(Arena *arena, const char *source, size_t length, Buffer *lexemes, Error *error) {
    for (size_t at = 0; at < length;)
        if (utf8_next(source, length, &at) <= 0)
            return fail(error, "it is not UTF-8 text");
    char *text = arena_alloc(arena, length + 1, 1), *end = text;
    if (!text)
        return fail_memory(error);
    for (size_t at = 0; at < length; at++)
        if (source[at] != '\r' || at + 1 == length || source[at + 1] != '\n')
            *end++ = (char)(source[at] == '\r' ? '\n' : source[at]);
    if (end > text && end[-1] == '\n')
        *--end = '\0';
    Lexer lexer = {arena, text, text, end, text, 1, lexemes, .error = error};
    bool is_read = read_all(&lexer);
    buffer_free(&lexer.string);
    return is_read;
}
