/* A lexer that needs no tables, and takes linear time. */
#include "extraction/rows/lexemes.h"

#include <string.h>
#include <unicode/uchar.h>

#include "base/ascii.h"
#include "extraction/values/pieces.h"

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r' || byte == '\f';
}

static bool is_alphanumeric(UChar32 character) {
    return character >= 0 && U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_ND_MASK | U_GC_M_MASK);
}

static size_t count_digits(const char *text, size_t at, size_t end) {
    size_t count = 0;
    while (at + count < end && is_digit(text[at + count]))
        count++;
    return count;
}

/* What a run of letters and digits has shown so far. */
typedef struct {
    size_t letters, digits;
    size_t points, commas, dashes, others; /* marks within it */
    size_t group;                          /* digits since the last of them */
} Run;

/* Whether the comma at `at` parts digits of one number, and not two fields of a CSV row. */
static bool is_in_number(const char *text, size_t at, size_t end, const Run *run) {
    size_t after = count_digits(text, at + 1, end), next = at + 1 + after;
    if (run->letters + run->dashes + run->others > 0 || run->group == 0 || after == 0 ||
        (run->points > 0 && run->group != 3))
        return false;
    bool goes_on = next + 1 < end && strchr(".-/", text[next]) && is_digit(text[next + 1]);
    return after == 3 ? run->group <= 3 : !goes_on && run->commas == (after == 2 ? run->commas : 0);
}

static LexemeKind kind_of(const Run *run) {
    if (run->digits == 0)
        return LEXEME_WORD;
    if (run->letters > 0 || run->others > 0)
        return LEXEME_CODE;
    if (run->dashes > 0)
        return run->dashes <= 2 && run->digits >= 2 && run->digits <= 8 ? LEXEME_DATE : LEXEME_CODE;
    if (run->points == 2 && run->commas == 0 && run->group != 3)
        return LEXEME_DATE;
    return run->points + run->commas > 0 ? LEXEME_DECIMAL : LEXEME_INTEGER;
}

static bool joins(const char *text, size_t at, size_t end, Run *run) {
    size_t next = at + 1;
    if (next >= end || !text[at] || !strchr(".,'-/:_", text[at]) ||
        !is_alphanumeric(next_character(text, end, &next)))
        return false;
    if (text[at] == ',' ? !is_in_number(text, at, end, run) : text[at] == ':' && run->group == 0)
        return false;
    run->points += text[at] == '.';
    run->commas += text[at] == ',' || text[at] == '\'';
    run->dashes += text[at] == '-' || text[at] == '/';
    run->others += text[at] == ':' || text[at] == '_';
    run->group = 0;
    return true;
}

/* Takes letters, digits and the marks between them, and the colon of a label. */
static LexemeKind take_run(const char *text, size_t *at, size_t end) {
    Run run = {0};
    while (*at < end) {
        size_t next = *at;
        UChar32 character = next_character(text, end, &next);
        if (is_alphanumeric(character)) {
            bool digit = u_isdigit(character);
            run.digits += digit;
            run.letters += !digit;
            run.group = digit ? run.group + 1 : 0;
        } else if (!joins(text, *at, end, &run)) {
            break;
        }
        *at = next;
    }
    size_t colon = *at;
    while (colon < end && colon - *at < strlen(" #") && text[colon] && strchr(" #.", text[colon]))
        colon++;
    if (run.digits > 0 || colon == end || text[colon] != ':')
        return kind_of(&run);
    *at = colon + 1;
    return LEXEME_LABEL;
}

static bool is_delimiter(const char *text, size_t at, size_t end) {
    if (text[at] == ',')
        return at + 1 == end || text[at + 1] != ' ';
    return text[at] == '\t' || text[at] == ';' ||
           (text[at] == '|' && !(at && text[at - 1] == '\\'));
}

static LexemeKind take(const char *text, size_t *at, size_t end) {
    size_t start = *at;
    if (is_line_end(text[start])) {
        while (*at < end && is_line_end(text[*at]))
            ++*at;
        return LEXEME_LINE_END;
    }
    if (text[start] == ' ') {
        while (*at < end && text[*at] == ' ')
            ++*at;
        return LEXEME_GAP;
    }
    UChar32 character = next_character(text, end, at);
    if (character != '\t' && u_isUWhiteSpace(character))
        return LEXEME_GAP;
    if (!is_alphanumeric(character))
        return is_delimiter(text, start, end) ? LEXEME_DELIMITER : LEXEME_MARK;
    *at = start;
    return take_run(text, at, end);
}

size_t lexemes_cut(const char *text, TextSpan span, Lexeme *lexemes, size_t capacity) {
    size_t count = 0, column = 0;
    for (size_t at = span.start; at < span.end && count < capacity;) {
        size_t start = at, left = column;
        LexemeKind kind = take(text, &at, span.end);
        uint32_t hash = kind;
        for (size_t i = start; i < at; i++) {
            column += !U8_IS_TRAIL(text[i]);
            if (kind < LEXEME_GAP)
                hash = hash * 16777619 + (uint8_t)(text[i] >= 'A' ? text[i] | ' ' : text[i]);
        }
        bool is_edge = left == 0 || at == span.end || is_line_end(text[at]);
        if (kind != LEXEME_GAP || (column - left > 1 && !is_edge))
            lexemes[count++] = (Lexeme){(uint32_t)start, (uint32_t)at,     hash,
                                        (uint16_t)left,  (uint16_t)column, kind};
        column = kind == LEXEME_LINE_END ? 0 : column;
    }
    return count;
}

bool kinds_are_alike(LexemeKind a, LexemeKind b) {
    LexemeKind low = a < b ? a : b, high = a < b ? b : a;
    return a == b || (low == LEXEME_INTEGER && (high == LEXEME_DECIMAL || high == LEXEME_CODE));
}

TextSpan line_around(const char *text, size_t length, size_t offset) {
    size_t start = offset;
    while (start > 0 && !is_line_end(text[start - 1]))
        start--;
    return line_next(text, length, &start);
}

TextSpan line_next(const char *text, size_t length, size_t *at) {
    TextSpan line = {*at, *at};
    while (line.end < length && !is_line_end(text[line.end]))
        line.end++;
    *at = line.end + (line.end < length);
    *at += *at < length && text[line.end] == '\r' && text[*at] == '\n';
    return line;
}

size_t line_above(const char *text, size_t start, size_t count) {
    while (count > 0 && start > 0) {
        size_t end = --start;
        while (start > 0 && !is_line_end(text[start - 1]))
            start--;
        count -= count_printed(text, (TextSpan){start, end}) > 0;
    }
    return start;
}

size_t count_printed(const char *text, TextSpan span) {
    size_t count = 0;
    for (size_t at = span.start; at < span.end; at++)
        count += (unsigned char)text[at] > ' ';
    return count;
}
