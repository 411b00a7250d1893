/* Parses one number: its grouping, sign and currency. */
#include "extraction/values/numbers/number_forms.h"

#include <string.h>

static bool has_fraction(Digits digits, int32_t mark) {
    return digits.end - digits.first >= 2 && piece_is(digits.end - 2, mark);
}

uint32_t digits_decimals(Digits digits, int32_t mark) {
    return has_fraction(digits, mark) ? digits.end[-1].characters : 0;
}

static int32_t separator_of(const Piece *piece) {
    return piece->kind == PIECE_SPACE ? ' ' : piece->first;
}

/* 1,234,567, or 12,34,567 as in India. */
static bool is_well_grouped(const Piece *first, const Piece *last, int32_t mark) {
    int32_t separator = separator_of(first + 1);
    uint32_t size = separator == ',' && first + 2 < last && first[2].characters == 2 ? 2 : 3;
    if (separator == mark || first->first == '0' || first->characters > 3)
        return false;
    for (const Piece *group = first + 2; group <= last; group += 2)
        if (separator_of(group - 1) != separator || group->characters != (group < last ? size : 3))
            return false;
    return true;
}

bool digits_fit(Digits digits, int32_t mark) {
    size_t count = 0;
    for (const Piece *piece = digits.first; piece < digits.end; piece++) {
        count += piece->kind == PIECE_DIGITS ? piece->characters : 0;
        if (count > MAX_NUMBER_DIGITS)
            return false;
    }
    if (digits.first->kind != PIECE_DIGITS)
        return digits.end - digits.first == 2 && has_fraction(digits, mark);
    const Piece *last_whole = digits.end - (has_fraction(digits, mark) ? 3 : 1);
    return last_whole == digits.first || is_well_grouped(digits.first, last_whole, mark);
}

/* Moves the decimal point to the right, and leaves no zero at the end of the decimals. */
static void shift_point(char *number, int places) {
    char *point = strchrnul(number, '.');
    size_t decimals = *point ? strlen(point + 1) : 0;
    for (; places > 0; places--, point++) {
        *point = (char)(decimals > 0 ? point[1] : '0');
        decimals -= decimals > 0;
    }
    while (decimals > 0 && point[decimals] == '0')
        decimals--;
    *point = '.';
    point[decimals > 0 ? decimals + 1 : 0] = '\0';
}

void digits_write(Digits digits, int32_t mark, bool negative, int exponent,
                  char text[NUMBER_SIZE]) {
    char all[NUMBER_SIZE - 1] = "0";
    size_t length = 1;
    for (const Piece *piece = digits.first; piece < digits.end; piece++) {
        if (piece_is(piece, mark))
            all[length++] = '.';
        for (size_t offset = 0; piece->kind == PIECE_DIGITS && offset < piece->bytes;) {
            int32_t digit = plain_character(next_character(piece->start, piece->bytes, &offset));
            if (digit >= '0' && digit <= '9')
                all[length++] = (char)digit;
        }
    }
    if (exponent > 0)
        shift_point(all, exponent);
    const char *start = all;
    while (start[0] == '0' && start[1] && start[1] != '.')
        start++;
    if (negative && strpbrk(start, "123456789"))
        *text++ = '-';
    memcpy(text, start, strlen(start) + 1);
}

/* The pieces on one side of the digits are walked outwards, in steps of -1 or 1. */

/* Past a currency and the space that may part it from `at`; `at` itself if there is none. */
static const Piece *past_currency(const Piece *at, int step) {
    const Piece *piece = at->kind == PIECE_SPACE ? at + step : at;
    if (!piece->currency)
        return at;
    for (int i = 0; piece->currency && i < PIECE_MARGIN / 2; i++)
        piece += step;
    return piece;
}

static const Piece *past_space(const Piece *at, int step) {
    return piece_is_one_space(at) ? at + step : at;
}

/* A hyphen that joins two things, or is one of a row, is no sign. */
static bool is_free_dash(const Piece *dash, int step) {
    const Piece *beyond = dash + step;
    bool joined = piece_is_alphanumeric(beyond) || piece_is(beyond, '-') || piece_is(beyond, '%');
    return piece_is(dash, '-') && (!joined || beyond->currency);
}

static bool is_true_minus(const Piece *dash) {
    return dash->bytes == 3 && memcmp(dash->start, "−", 3) == 0;
}

/* -45, -$45, $-45, − 45, and the triangles of Japanese accounts. */
static void read_leading_sign(Surroundings *around) {
    const Piece *before = around->first - 1;
    const Piece *places[] = {before, past_currency(before, -1)};
    for (int i = 0; i < 2; i++) {
        const Piece *dash = past_space(places[i], -1);
        bool triangle = piece_is(dash, U'▲') || piece_is(dash, U'△');
        if (!triangle && !is_free_dash(dash, -1))
            continue;
        bool after_currency = past_currency(dash - 1, -1) != dash - 1;
        /* In "5€-10€" the currency belongs to the number before. */
        if (dash[-1].currency && past_currency(dash - 1, -1)->kind == PIECE_DIGITS)
            return;
        bool certain = dash == places[i] || is_true_minus(dash);
        around->sign = certain ? SIGN_MINUS : SIGN_DASH;
        around->priced |= after_currency;
        if (certain)
            around->first = dash;
        return;
    }
}

/* 45.00-, 45.00 €-, 45.00 CR */
static void read_trailing_sign(Surroundings *around, bool amount) {
    const Piece *places[] = {around->end, past_currency(around->end, 1)};
    for (int i = 0; i < 2; i++) {
        const Piece *mark = past_space(places[i], 1);
        bool credit = piece_is_word(mark, " cr ");
        /* In "$5-$10" the currency belongs to the number after. */
        bool dash = is_free_dash(mark, 1) && !(mark[1].currency && mark[2].kind == PIECE_DIGITS);
        if (amount && (credit || (dash && mark == places[i]))) {
            around->sign = SIGN_MINUS;
            around->end = mark + 1;
            around->priced |= past_currency(around->end, 1) != around->end;
            return;
        }
        if (dash || credit)
            around->sign = SIGN_DASH;
    }
}

/* (45.00), ($45.00), $(45.00). But "(3)", "(USD 320.00)" and "ten dollars ($10)" are more often
 * asides. */
static void read_brackets(Surroundings *around, bool amount) {
    const Piece *open = past_space(past_currency(around->first - 1, -1), -1);
    const Piece *close = past_space(past_currency(around->end, 1), 1);
    if (!piece_is(open, '(') || !piece_is(close, ')'))
        return;
    bool priced = past_currency(open - 1, -1) != open - 1;
    bool aside = open[1].kind == PIECE_WORD || (priced && open[1].currency) || !(amount || priced);
    around->sign = aside ? SIGN_DASH : SIGN_MINUS;
    around->priced |= priced;
    if (!aside) {
        around->first = open;
        around->end = close + 1;
    }
}

/* 45,- and 45.-- */
static const Piece *past_no_cents(const Piece *after) {
    if (!(piece_is(after, ',') || piece_is(after, '.')) || !piece_is(after + 1, '-'))
        return after;
    const Piece *end = after + (piece_is(after + 2, '-') ? 3 : 2);
    return end->kind == PIECE_DIGITS ? after : end;
}

static bool joins(const Piece *piece, int step) {
    bool time = piece_is(piece, ':') && piece[step].kind == PIECE_DIGITS;
    bool link = piece_is(piece, '-') || piece_is(piece, '/') || piece_is(piece, '_');
    /* Words after a number are its unit: "12kg", "40/hour". */
    bool code = step < 0 ? piece_is_alphanumeric(piece + step) : piece[step].kind == PIECE_DIGITS;
    return time || (link && code && !piece[step].currency);
}

/* In brackets that fill a cell under a heading with a scale. */
static bool is_table_figure(Digits digits) {
    return digits.first->table_exponent && piece_is(digits.first - 1, '(') &&
           digits.first[-2].kind == PIECE_SPACE && digits.first[-2].characters > 1;
}

Surroundings surroundings_of(Digits digits, const Piece *end, bool cents) {
    const Piece *before = digits.first - 1;
    Surroundings around = {.first = digits.first, .end = past_no_cents(end)};
    around.percent = piece_is(past_space(end, 1), '%');
    around.priced = around.end != end || past_currency(before, -1) != before ||
                    past_currency(end, 1) != end || digits.end[-2].currency;
    around.in_code = (before->kind == PIECE_WORD && !before->currency) || joins(before, -1) ||
                     joins(end, 1) || (digits.first->first == '0' && digits.first->characters > 1);

    read_leading_sign(&around);
    bool grouped = digits.end - digits.first > 1;
    bool amount = !around.percent && (cents || around.priced || grouped || end != digits.end ||
                                      is_table_figure(digits));
    if (around.sign != SIGN_MINUS)
        read_trailing_sign(&around, amount);
    if (around.sign != SIGN_MINUS)
        read_brackets(&around, amount);
    return around;
}
