/* The tokeniser of format codes. */
#include "document/reader/office/format_code.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static int character_length(const char *at) {
    int length = *at != '\0';
    while (length > 0 && (at[length] & 0xC0) == 0x80)
        length++;
    return length;
}

static bool starts_with(const char *at, const char *word) {
    return g_ascii_strncasecmp(at, word, strlen(word)) == 0;
}

static int run_length(const char *at) {
    int length = 1;
    while (g_ascii_tolower(at[length]) == g_ascii_tolower(*at))
        length++;
    return length;
}

/* What stands in brackets: a currency and a locale, a condition, elapsed time, or a colour. */
static Token parse_brackets(const char *at, int length, Section *section) {
    if (*at == '$') {
        int symbol = (int)strcspn(at + 1, "-]");
        if (at[1 + symbol] == '-')
            section->locale = (uint32_t)strtoul(at + 2 + symbol, NULL, 16) & 0xFFFF;
        return (Token){TOKEN_LITERAL, symbol, at + 1};
    }
    size_t signs = MIN(strspn(at, "<>="), sizeof section->comparison - 1);
    if (signs > 0) {
        g_strlcpy(section->comparison, at, signs + 1);
        section->bound = g_ascii_strtod(at + signs, NULL);
    }
    if (length > 0 && strchr("hms", g_ascii_tolower(*at)) && run_length(at) == length)
        return (Token){TOKEN_ELAPSED, length, at};
    section->has_colour |= signs == 0;
    return (Token){TOKEN_LITERAL, 0, at};
}

/* Returns the number of bytes taken, which is at least one. */
static int parse_token(const char *at, Section *section, Token *token) {
    char lower = g_ascii_tolower(*at);
    if (*at == '"' || *at == '[') {
        int length = (int)strcspn(at + 1, *at == '"' ? "\"" : "]");
        *token = *at == '"' ? (Token){TOKEN_LITERAL, length, at + 1}
                            : parse_brackets(at + 1, length, section);
        return 1 + length + (at[1 + length] != '\0');
    }
    if (strchr("\\_*", *at)) {
        /* "_x" is a space as wide as x, and "*x" fills the cell with x. */
        int length = character_length(at + 1);
        *token =
            *at == '\\' ? (Token){TOKEN_LITERAL, length, at + 1} : (Token){TOKEN_LITERAL, 1, " "};
        return 1 + length;
    }
    if (starts_with(at, "General"))
        *token = (Token){TOKEN_GENERAL, 7, at};
    else if (starts_with(at, "AM/PM") || starts_with(at, "A/P"))
        *token = (Token){TOKEN_MERIDIEM, at[1] == '/' ? 3 : 5, at};
    else if (lower == 'e' && (at[1] == '+' || at[1] == '-'))
        *token = (Token){TOKEN_EXPONENT, 2, at};
    else if (strchr("ymdhs", lower) || (lower == 'b' && run_length(at) > 1))
        *token = (Token){lower, run_length(at), at};
    else if (strchr("0#?.,%/@", *at))
        *token = (Token){*at, 1, at};
    else
        *token = (Token){TOKEN_LITERAL, character_length(at), at};
    return token->length;
}

void format_code_parse(const char *text, FormatCode *code) {
    if (!*text || strlen(text) >= MAX_CODE_BYTES)
        text = "General";
    Token *token = code->tokens;
    code->count = 0;
    do {
        Section *section = &code->sections[code->count++];
        *section = (Section){.tokens = token};
        for (; *text && *text != ';'; token++, section->count++) {
            text += parse_token(text, section, token);
            section->is_date |= g_ascii_isalpha(token->kind) || token->kind == TOKEN_ELAPSED;
            section->is_text |= token->kind == '@';
        }
    } while (*text++ == ';' && code->count < MAX_SECTIONS);
}
