/* Finds numbers and dates of which only a part is understood, and says what is known of them. */
#include <stdio.h>
#include <string.h>
#include <unicode/uchar.h>

#include "extraction/values/finder.h"
#include "extraction/values/values.h"

static void add(Search *search, Buffer *values, Value value, const char *known, const Piece *first,
                const Piece *end) {
    Readings readings = {0};
    readings_add(search, &readings, known, true);
    if (readings.count > 0)
        values_add(search, values, value, &readings, first, end);
}

void significant_digits(const char *number, size_t length, char digits[MAX_NUMBER_DIGITS + 1]) {
    size_t count = 0;
    for (size_t i = 0; i < length && count < MAX_NUMBER_DIGITS; i++)
        if ((number[i] >= '1' && number[i] <= '9') || (number[i] == '0' && count > 0))
            digits[count++] = number[i];
    while (count > 0 && digits[count - 1] == '0')
        count--;
    digits[count] = '\0';
}

static void add_digits(Search *search, Buffer *values, const char *number, const Piece *first,
                       const Piece *end) {
    char digits[MAX_NUMBER_DIGITS + 1];
    significant_digits(number, strlen(number), digits);
    if (*digits)
        add(search, values, (Value){0}, digits, first, end);
}

/* The value of "½" or "3/4" at the piece, if it has a short decimal; otherwise 0. */
static double fraction_at(const Piece *piece, const Piece **end) {
    enum { COMMON_DENOMINATOR = 160 };
    *end = piece + 1;
    double value = 0;
    if (piece->kind == PIECE_SYMBOL && u_charType(piece->first) == U_OTHER_NUMBER) {
        value = u_getNumericValue(piece->first);
    } else if (piece_is_digits(piece, 1, 2) && piece->first != '0' && piece_is(piece + 1, '/') &&
               piece_is_digits(piece + 2, 1, 2) && piece[2].first != '0' &&
               !piece_is(piece - 1, '/') && !piece_is(piece + 3, '/')) {
        value = (double)piece->value / piece[2].value;
        *end = piece + 3;
    }
    bool is_short = value > 0 && value < 1 &&
                    value * COMMON_DENOMINATOR == (double)(int)(value * COMMON_DENOMINATOR);
    return is_short ? value : 0;
}

static void add_fraction(Search *search, Buffer *values, const Piece *piece) {
    const Piece *end,
        *whole = piece - 1 - (piece_is_one_space(piece - 1) || piece_is(piece - 1, '-'));
    double fraction = fraction_at(piece, &end);
    if (fraction == 0)
        return;
    char number[MAX_NUMBER_DIGITS];
    unsigned decimals = (unsigned)(fraction * 100000 + 0.5);
    if (piece_is_digits(whole, 1, 9)) {
        snprintf(number, sizeof number, "%u%05u", whole->value, decimals);
        add_digits(search, values, number, whole, end);
    }
    snprintf(number, sizeof number, "%u", decimals);
    add_digits(search, values, number, piece, end);
}

static bool is_separator(const Piece *piece) {
    return piece_is(piece, '.') || piece_is(piece, ',') || piece_is(piece, '\'');
}

/* A letter or a sign within a number, as in "1.5e6", "2k5", "7h30", "18€5" or "3万500". */
static bool is_infix(const Piece *piece) {
    return piece[-1].kind == PIECE_DIGITS && piece[1].kind == PIECE_DIGITS &&
           (piece->kind == PIECE_WORD ? piece->characters == 1
                                      : piece->kind == PIECE_SYMBOL && piece->first > 0x7F);
}

/* Adds the digits up to each infix and up to the end, if the run has an infix or its separators
 * make no number. Returns the end of the run. */
static const Piece *add_run(Search *search, Buffer *values, const Piece *first) {
    char number[MAX_NUMBER_DIGITS + 1] = "";
    size_t count = 0;
    bool has_infix = false;
    const Piece *end = first;
    for (;; end++) {
        for (size_t at = 0; at < end->bytes && count < MAX_NUMBER_DIGITS;)
            number[count++] = (char)plain_character(next_character(end->start, end->bytes, &at));
        if (is_infix(++end) && !has_infix && count < MAX_NUMBER_DIGITS) {
            has_infix = true;
            add_digits(search, values, number, first, end);
        } else if (!is_separator(end) || end[1].kind != PIECE_DIGITS) {
            break;
        }
    }
    Digits digits = {first, end};
    if (count < MAX_NUMBER_DIGITS &&
        (has_infix || !(digits_fit(digits, '.') || digits_fit(digits, ','))))
        add_digits(search, values, number, first, end);
    return end;
}

ValueList partial_numbers_find(Search *search) {
    Buffer values = {0};
    for (const Piece *piece = search->pieces; piece->kind != PIECE_EDGE;) {
        add_fraction(search, &values, piece);
        bool starts_run =
            piece->kind == PIECE_DIGITS && (piece[-1].kind != PIECE_WORD || piece[-1].currency);
        piece = starts_run ? add_run(search, &values, piece) : piece + 1;
    }
    return values_keep(search, &values);
}

static bool is_year(const Piece *piece) {
    return piece_is_digits(piece, 4, 4) && piece->value >= 1900 && piece->value <= 2100;
}

static bool is_small(const Piece *piece) {
    return piece_is_digits(piece, 1, 2) && piece->value >= 1 && piece->value <= 31;
}

static const Piece *past_gap(const Piece *piece) {
    piece += piece_is(piece, '.') || piece_is(piece, ',') || piece_is(piece, '-');
    return piece + piece_is_one_space(piece);
}

/* "1446/09/15": a year of another calendar. */
static bool is_foreign_date(const Piece *a) {
    const Piece *b = a + 2, *c = a + 4;
    int32_t separator = a[1].first;
    bool has_fields = a[1].kind == PIECE_SYMBOL &&
                      strchr("/.-", separator < 0x80 ? separator : 'x') &&
                      piece_is(b + 1, separator) && is_small(b) && !piece_is(a - 1, separator) &&
                      !piece_is(c + 1, separator);
    const Piece *year = is_small(a) ? c : a;
    return has_fields && (is_small(a) || is_small(c)) && piece_is_digits(year, 3, 4) &&
           year->first != '0' && !is_year(year);
}

/* Writes what is known of the day, and returns the end of its text, or NULL if there is none. */
static const Piece *read_partial_date(const Search *search, const Piece *first, char day[32]) {
    const Piece *end = first + 1;
    if (first->kind == PIECE_DIGITS && is_foreign_date(first)) {
        snprintf(day, 32,
                 "????"
                 "-??"
                 "-??");
        return first + 5;
    }
    /* "15 Maret 2025": a month of another language. */
    const Piece *word = past_gap(end);
    if (is_small(first) && word->kind == PIECE_WORD && word->characters >= 3 &&
        is_year(past_gap(word + 1))) {
        snprintf(day, 32,
                 "%04u-??"
                 "-%02u",
                 past_gap(word + 1)->value, first->value);
        return past_gap(word + 1) + 1;
    }
    /* "March 2025" */
    const Name *month =
        first->kind == PIECE_WORD ? lexicon_match(&search->reader->months, first, &end) : NULL;
    if (!month || !is_year(past_gap(end)))
        return NULL;
    snprintf(day, 32, "%04u-%02u-??", past_gap(end)->value, month->flags);
    return past_gap(end) + 1;
}

ValueList partial_dates_find(Search *search) {
    Buffer values = {0};
    for (const Piece *piece = search->pieces; piece->kind != PIECE_EDGE;) {
        char day[32];
        const Piece *end = read_partial_date(search, piece, day);
        if (end)
            add(search, &values, (Value){0}, day, piece, end);
        piece = end ? end : piece + 1;
    }
    return values_keep(search, &values);
}
