/* Parses one date: in digits, with a month's name, or with CJK units. */
#include "extraction/values/dates/date_forms.h"

enum { FIRST_YEAR = 1600, LAST_YEAR = 2199, CENTURY_PIVOT = 50, MAX_GAP_PIECES = 7 };
enum { BUDDHIST_OFFSET = 543, MINGUO_YEAR_ZERO = 1911, LEAP_YEAR = 2000 };

uint32_t real_day(uint32_t year, uint32_t month, uint32_t day) {
    static const uint8_t LENGTHS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || day < 1)
        return 0;
    bool leap_day = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return day <= LENGTHS[month - 1] + (uint32_t)leap_day ? year * 10000 + month * 100 + day : 0;
}

/* 1900 to 2099 in Thailand. */
static bool is_buddhist_year(const Piece *piece) {
    return piece_is_digits(piece, 4, 4) && piece->value >= 2443 && piece->value <= 2642;
}

/* 2011 to 2060 in Taiwan. */
static bool is_minguo_year(const Piece *piece) {
    return piece_is_digits(piece, 3, 3) && piece->value >= 100 && piece->value < 150;
}

/* The pivot is fixed so that a document reads the same in any year. 0 if this is no year. */
static uint32_t year_of(const Piece *piece) {
    if (piece_is_digits(piece, 2, 2))
        return piece->value + (piece->value < CENTURY_PIVOT ? 2000 : 1900);
    if (is_buddhist_year(piece))
        return piece->value - BUDDHIST_OFFSET;
    return piece_is_digits(piece, 4, 4) ? piece->value : 0;
}

static uint32_t small_number(const Piece *piece) {
    return piece_is_digits(piece, 1, 2) ? piece->value : 0;
}

static const Piece *past_one_space(const Piece *piece) {
    return piece + piece_is_one_space(piece);
}

/* Whether the digits are the start of an amount or a time, as in "Jan 13 25.00". */
static bool starts_amount_or_time(const Piece *digits) {
    bool decimals = piece_is(digits + 1, '.') || piece_is(digits + 1, ',');
    bool minutes = piece_is(digits + 1, ':') && digits->characters <= 2;
    bool next_field = piece_is(digits + 3, '.') && digits[4].kind == PIECE_DIGITS;
    return (minutes || (decimals && !next_field)) && piece_is_digits(digits + 2, 2, 2);
}

static bool finish(DateForm *date, const Piece *end) {
    date->end = end;
    date->short_year = !date->no_year;
    for (const Piece *piece = date->first; piece < end; piece++) {
        date->short_year &= !piece_is_digits(piece, 3, 8);
        if (is_buddhist_year(piece) || is_minguo_year(piece))
            date->era_year = piece->value;
    }
    return date->days[DAY_FIRST] || date->days[MONTH_FIRST] || date->days[YEAR_FIRST];
}

static void read_in_each_order(const Piece *a, const Piece *b, const Piece *c, DateForm *date) {
    date->days[DAY_FIRST] = real_day(year_of(c), small_number(b), small_number(a));
    date->days[MONTH_FIRST] = real_day(year_of(c), small_number(a), small_number(b));
    date->days[YEAR_FIRST] = real_day(year_of(a), small_number(b), small_number(c));
}

/* The field after `digits` and the separator, or NULL. */
static const Piece *next_field(const Piece *digits, int32_t separator) {
    const Piece *mark = past_one_space(digits + 1);
    const Piece *field = piece_is(mark, separator) ? past_one_space(mark + 1) : NULL;
    return field && field->kind == PIECE_DIGITS ? field : NULL;
}

/* 2025-03-14, 14/03/25, 14. 3. 2025, 25. 3. 14. */
static bool parse_separated(const Piece *a, DateForm *date) {
    int32_t separator = past_one_space(a + 1)->first;
    if (separator != '/' && separator != '.' && separator != '-')
        return false;
    const Piece *b = next_field(a, separator);
    const Piece *c = b ? next_field(b, separator) : NULL;
    if (!c || (piece_is(a - 1, separator) && a[-2].kind == PIECE_DIGITS))
        return false;
    bool goes_on = piece_is(c + 1, separator) && c[2].kind == PIECE_DIGITS;
    bool spaced = c != a + 4;
    if (spaced && starts_amount_or_time(c))
        return false;
    /* Without a full year, only the surroundings tell a date from a part or telephone number. */
    if (a->characters != 4 && c->characters != 4) {
        if (goes_on || (spaced && separator != '/' && !piece_is(c + 1, separator)))
            return false;
        date->doubtful = a[-1].kind == PIECE_WORD || c[1].kind == PIECE_WORD;
    }
    date->dotted = separator == '.';
    read_in_each_order(a, b, c, date);
    return finish(date, c + 1);
}

/* 113/05/20 */
static bool parse_minguo(const Piece *year, DateForm *date) {
    int32_t separator = year[1].first;
    if (!is_minguo_year(year) ||
        !(piece_is(year + 1, '/') || piece_is(year + 1, '.') || piece_is(year + 1, '-')) ||
        !piece_is(year + 3, separator) || piece_is(year - 1, separator) ||
        (piece_is(year + 5, separator) && year[6].kind == PIECE_DIGITS))
        return false;
    date->days[YEAR_FIRST] =
        real_day(MINGUO_YEAR_ZERO + year->value, small_number(year + 2), small_number(year + 4));
    return finish(date, year + 5);
}

/* 14 03 2025 */
static bool parse_spaced(const Piece *a, DateForm *date) {
    if (!piece_is_digits(a, 2, 2) || !piece_is_one_space(a + 1) || !piece_is_digits(a + 2, 2, 2) ||
        !piece_is_one_space(a + 3) || !piece_is_digits(a + 4, 4, 4) || starts_amount_or_time(a + 4))
        return false;
    date->doubtful = true;
    read_in_each_order(a, a + 2, a + 4, date);
    return finish(date, a + 5);
}

static bool follows_date_label(const Piece *piece) {
    const Piece *label = piece - 1;
    while (label > piece - 4 && (label->kind == PIECE_SPACE || label->kind == PIECE_SYMBOL))
        label--;
    return piece_is_word(label, " date dated datum dato data fecha ");
}

/* 20250314 wherever it stands alone, and 14032025 after a label. */
static bool parse_compact(const Piece *digits, DateForm *date) {
    if (!piece_is_digits(digits, 8, 8) || digits[-1].kind == PIECE_WORD ||
        (digits[1].kind == PIECE_WORD && !piece_is_word(digits + 1, " t ")) ||
        starts_amount_or_time(digits))
        return false;
    uint32_t all = digits->value;
    date->doubtful = !follows_date_label(digits);
    if (all / 10000 >= 1900)
        date->days[YEAR_FIRST] = real_day(all / 10000, all / 100 % 100, all % 100);
    if (!date->doubtful && !date->days[YEAR_FIRST]) {
        date->days[DAY_FIRST] = real_day(all % 10000, all / 10000 % 100, all / 1000000);
        date->days[MONTH_FIRST] = real_day(all % 10000, all / 1000000, all / 10000 % 100);
    }
    return finish(date, digits + 1);
}

/* Reads digits and one of their two units, moving `*at` past them. NULL if they are not there. */
static const Piece *take_with_unit(const Piece **at, int32_t unit, int32_t korean_unit) {
    const Piece *digits = past_one_space(*at);
    const Piece *after = past_one_space(digits + 1);
    if (!piece_is_digits(digits, 1, 4) || !(piece_is(after, unit) || piece_is(after, korean_unit)))
        return NULL;
    *at = after + 1;
    return digits;
}

/* 2025年3月14日, 2025년 3월 14일, 令和7年3月14日 */
static bool parse_with_units(const Piece *first, DateForm *date) {
    static const struct {
        int32_t name[2];
        uint32_t year_zero;
    } ERAS[] = {{{U'令', U'和'}, 2018},
                {{U'平', U'成'}, 1988},
                {{U'昭', U'和'}, 1925},
                {{U'民', U'國'}, MINGUO_YEAR_ZERO},
                {{U'民', U'国'}, MINGUO_YEAR_ZERO}};
    const Piece *at = first;
    uint32_t year_zero = 0;
    for (size_t i = 0; i < sizeof ERAS / sizeof *ERAS; i++)
        if (piece_is(first, ERAS[i].name[0]) && piece_is(first + 1, ERAS[i].name[1])) {
            year_zero = ERAS[i].year_zero;
            at = first + 2;
        }
    const Piece *year = take_with_unit(&at, U'年', U'년');
    const Piece *month = year ? take_with_unit(&at, U'月', U'월') : NULL;
    const Piece *day = month ? take_with_unit(&at, U'日', U'일') : NULL;
    if (!day)
        return false;
    if (!year_zero && is_minguo_year(year))
        year_zero = MINGUO_YEAR_ZERO;
    date->days[YEAR_FIRST] =
        real_day(year_zero ? year_zero + year->value : year_of(year), month->value, day->value);
    return finish(date, at);
}

/* Reads the fields of a date that has a month's name. */
typedef struct {
    const Lexicon *months;
    const Piece *at;
    uint32_t year, month, day;
    bool loose;      /* the last gap had a line break or the width of a column */
    bool punctuated; /* the last gap was more than spaces */
} Fields;

static bool is_filler(const Piece *piece) {
    return piece_is(piece, '.') || piece_is(piece, ',') || piece_is(piece, '-') ||
           piece_is(piece, '/') || piece_is(piece, '\'') ||
           piece_is_word(piece, " the day of de del d พ ศ ");
}

static void pass_gap(Fields *fields) {
    fields->loose = fields->punctuated = false;
    for (int i = 0; i < MAX_GAP_PIECES; i++, fields->at++) {
        const Piece *piece = fields->at;
        if (piece->kind == PIECE_BREAK || piece->kind == PIECE_SPACE)
            fields->loose |= piece->kind == PIECE_BREAK || piece->characters > 2;
        else if (is_filler(piece))
            fields->punctuated = true;
        else
            break;
    }
}

static bool take_day(Fields *fields) {
    fields->day = small_number(fields->at);
    if (fields->day == 0)
        return false;
    /* A superscript may come out of a PDF with a space before it. */
    const Piece *suffix = past_one_space(++fields->at);
    if (piece_is_word(suffix, " st nd rd th er ᵉʳ e ste o º ") || piece_is(suffix, U'°'))
        fields->at = suffix + 1;
    return true;
}

static bool take_month(Fields *fields) {
    const Name *name = fields->at->kind == PIECE_WORD
                           ? lexicon_match(fields->months, fields->at, &fields->at)
                           : NULL;
    fields->month = name ? name->flags : 0;
    return name != NULL;
}

static bool take_year(Fields *fields, bool may_be_short) {
    const Piece *digits = fields->at;
    fields->year = year_of(digits);
    if (fields->year == 0 || (digits->characters == 2 && (!may_be_short || fields->loose)) ||
        starts_amount_or_time(digits))
        return false;
    fields->at++;
    return true;
}

/* March 14th, 2025; Mar-14-25 */
static bool take_month_first(Fields *fields, bool short_year) {
    if (!take_month(fields))
        return false;
    pass_gap(fields);
    if (starts_amount_or_time(fields->at) || !take_day(fields))
        return false;
    pass_gap(fields);
    return take_year(fields, short_year && fields->punctuated);
}

/* In "14 March 15, 2025" and "2024 March 15, 2025" the first number is no part of the date. */
static bool month_starts_date(const Fields *fields) {
    Fields trial = *fields;
    return take_month_first(&trial, false);
}

/* 14th day of March, 2025; 14MAR25 */
static bool take_day_first(Fields *fields) {
    if (!take_day(fields))
        return false;
    pass_gap(fields);
    if (month_starts_date(fields) || !take_month(fields))
        return false;
    pass_gap(fields);
    return take_year(fields, true);
}

/* 2025-Mar-14; 2025. március 14. */
static bool take_year_first(Fields *fields) {
    if (!take_year(fields, false))
        return false;
    pass_gap(fields);
    if (fields->loose || month_starts_date(fields) || !take_month(fields))
        return false;
    pass_gap(fields);
    return !fields->loose && !starts_amount_or_time(fields->at) && take_day(fields);
}

static bool parse_named(const Lexicon *months, const Piece *first, DateForm *date) {
    Fields fields = {.months = months, .at = first};
    bool taken = false;
    if (first->kind == PIECE_WORD)
        taken = take_month_first(&fields, true);
    else if (first->characters == 4)
        taken = take_year_first(&fields);
    else
        taken = take_day_first(&fields);
    if (!taken)
        return false;
    date->days[YEAR_FIRST] = real_day(fields.year, fields.month, fields.day);
    return finish(date, fields.at);
}

/* Short names of other languages are also English words, as in "2 set" and "3 out". */
static bool is_plain_month(const Piece *word) {
    return word->characters > 3 ||
           (word->first < 'a' &&
            piece_is_word(word, " jan feb mar apr may jun jul aug sep oct nov dec mai okt dez "));
}

/* "15 January", "Jan 15th" and "1月15日". They are doubtful, and their year is found later. */
static bool parse_without_year(const Lexicon *months, const Piece *first, DateForm *date) {
    Fields fields = {.months = months, .at = first};
    const Piece *at = first, *month = take_with_unit(&at, U'月', U'월');
    const Piece *day = month ? take_with_unit(&at, U'日', U'일') : NULL;
    if (first[-1].kind == PIECE_WORD ||
        (first[-2].kind == PIECE_DIGITS && first[-1].kind == PIECE_SYMBOL))
        return false;
    if (day) {
        fields = (Fields){.at = at, .month = month->value, .day = day->value};
    } else if (first->kind == PIECE_WORD) {
        if (!is_plain_month(first) || !take_month(&fields))
            return false;
        pass_gap(&fields);
        if (fields.loose || starts_amount_or_time(fields.at) || !take_day(&fields))
            return false;
    } else {
        if (!take_day(&fields))
            return false;
        pass_gap(&fields);
        if (fields.loose || month_starts_date(&fields) || !is_plain_month(fields.at) ||
            !take_month(&fields))
            return false;
    }
    date->no_year = date->doubtful = true;
    date->days[YEAR_FIRST] = real_day(LEAP_YEAR, fields.month, fields.day);
    return finish(date, fields.at);
}

bool date_form_parse(const Lexicon *months, const Piece *first, bool minguo, DateForm *date) {
    const DateForm empty = {.first = first};
    *date = empty;
    if (first->kind != PIECE_DIGITS && first->kind != PIECE_WORD)
        return first->kind == PIECE_SYMBOL && parse_with_units(first, date);
    if (minguo && parse_minguo(first, date))
        return true;

    static bool (*const IN_DIGITS[])(const Piece *, DateForm *) = {parse_separated, parse_spaced,
                                                                   parse_compact, parse_with_units};
    for (size_t i = 0; first->kind == PIECE_DIGITS && i < sizeof IN_DIGITS / sizeof *IN_DIGITS;
         i++) {
        *date = empty;
        if (IN_DIGITS[i](first, date))
            return true;
    }
    *date = empty;
    if (parse_named(months, first, date))
        return true;
    *date = empty;
    return parse_without_year(months, first, date);
}
