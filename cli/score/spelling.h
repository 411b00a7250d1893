/* What a string means when its spelling is set aside: as words, as a day, as a number. */
#ifndef CLI_SCORE_SPELLING_H
#define CLI_SCORE_SPELLING_H

#include "cli/score/words.h"

/* Two habits of writing. Dates: day first, or month first. Numbers: a decimal point, or a comma. */
enum { HABIT_DAY_FIRST = 0, HABIT_MONTH_FIRST = 1, HABIT_POINT = 0, HABIT_COMMA = 1, HABITS = 2 };
enum { HABIT_UNKNOWN = -1 };

typedef struct {
    const char *folded; /* as fold_text gives it */
    size_t folded_length;
    Words words;
    int day[HABITS];            /* as 20250131 under each habit; 0 if it is no date under it */
    bool has_time;              /* other than midnight */
    bool may_be_code;           /* as 1.2.10 may be a version, and 1/2/10 is not */
    bool day_tells_habit;       /* as 31/01/2025 does, and 2025-01-31 does not */
    const char *number[HABITS]; /* as JSON under each habit; NULL if it is no number under it */
} Spelling;

typedef struct {
    int date_habit, number_habit; /* of --locale, or HABIT_UNKNOWN */
    const char *months[4][12];    /* folded; long and short, in English and in the locale */
} Speller;

/* `locale` may be NULL. What these make lives in the arena. */
bool speller_open(Speller *speller, Arena *arena, const char *locale, Error *error);
Spelling spelling_read(const Speller *speller, Arena *arena, const char *text, size_t length);

#endif
