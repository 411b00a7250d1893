/* Parses a string as words, as a date and as a number, for comparison. */
#ifndef CLI_SCORE_PARSE_H
#define CLI_SCORE_PARSE_H

#include "cli/score/words.h"

/* Two conventions. Dates: day first, or month first. Numbers: a decimal point, or a comma. */
enum {
    CONVENTION_DAY_FIRST = 0,
    CONVENTION_MONTH_FIRST = 1,
    CONVENTION_POINT = 0,
    CONVENTION_COMMA = 1,
    CONVENTIONS = 2
};
enum { CONVENTION_UNKNOWN = -1 };

typedef struct {
    const char *folded; /* as fold_text gives it */
    size_t folded_length;
    Words words;
    int day[CONVENTIONS];      /* as 20250131 under each convention; 0 if it is no date under it */
    bool has_time;             /* other than midnight */
    bool may_be_code;          /* as 1.2.10 may be a version, and 1/2/10 is not */
    bool day_shows_convention; /* as 31/01/2025 does, and 2025-01-31 does not */
    const char
        *number[CONVENTIONS]; /* as JSON under each convention; NULL if it is no number under it */
} ParsedText;

typedef struct {
    int date_convention, number_convention; /* of --locale, or CONVENTION_UNKNOWN */
    const char *months[4][12]; /* folded; long and short, in English and in the locale */
} TextParser;

/* `locale` may be NULL. The results live in the arena. */
bool text_parser_open(TextParser *parser, Arena *arena, const char *locale, Error *error);
ParsedText text_parse(const TextParser *parser, Arena *arena, const char *text, size_t length);

#endif
