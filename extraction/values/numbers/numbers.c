/* Finds a document's numbers, and settles its decimal mark. */
#include <unicode/uchar.h>

#include "extraction/values/finder.h"
#include "extraction/values/numbers/number_forms.h"

enum {
    MAX_SPACED_GROUPS = 5,
    CLEAR_MAJORITY = 3, /* a stray "10.30" must not unsettle a page of amounts like "10,30" */
};

typedef struct {
    Digits digits;
    Surroundings around;
    bool point, comma; /* which decimal marks fit */
    int32_t sign_mark; /* a currency sign that stands for the mark, or 0 */
    bool cents, money, doubtful;
    ScaleWord word;
} Number;

typedef struct {
    const Search *search;
    Buffer numbers; /* Number */
} Collection;

/* "18€50", but not "2€10.00" or "5€10€". */
static bool has_sign_mark(const Piece *end) {
    return end->kind == PIECE_SYMBOL && end->currency && piece_is_digits(end + 1, 2, 2) &&
           !end[2].currency && !(end[2].kind == PIECE_SYMBOL && end[3].kind == PIECE_DIGITS) &&
           (end->first == U'€' || end->first == '$');
}

/* False if the digits make no number. */
static bool add_number(Collection *numbers, Digits digits, bool doubtful) {
    Number number = {digits, .point = digits_fit(digits, '.'), .comma = digits_fit(digits, ',')};
    Digits longer = {digits.first, digits.end + 2};
    if (has_sign_mark(digits.end) && digits_fit(longer, digits.end->first))
        number = (Number){longer, .sign_mark = digits.end->first};
    else if (!number.point && !number.comma)
        return false;
    digits = number.digits;
    number.cents = number.sign_mark || digits_decimals(digits, number.point ? '.' : ',') == 2;
    number.word = scale_word_after(numbers->search, digits, number.cents);
    number.around =
        surroundings_of(digits, number.word.exponent ? number.word.end : digits.end, number.cents);
    if (number.around.in_code && !(digits.first[-1].kind == PIECE_SYMBOL && number.around.priced)) {
        number.word = (ScaleWord){0};
        number.around = surroundings_of(digits, digits.end, number.cents);
    }
    number.money =
        !number.around.percent && (number.cents || number.around.priced || number.word.exponent);
    number.doubtful = doubtful || number.around.in_code;
    buffer_add(&numbers->numbers, &number, sizeof number);
    return true;
}

/* Past the digits, and those that dots, apostrophes and perhaps commas join to them. */
static const Piece *end_of_run(const Piece *digits, bool with_commas) {
    const Piece *end = digits + 1;
    while ((piece_is(end, '.') || piece_is(end, '\'') || (with_commas && piece_is(end, ','))) &&
           end[1].kind == PIECE_DIGITS)
        end += 2;
    return end;
}

/* Adds "1 234 567,00" and "1 234", and returns the end of the longest such number, or NULL. */
static const Piece *add_spaced(Collection *numbers, const Piece *first, bool doubtful) {
    const Piece *last = first, *longest = NULL;
    for (int groups = 1; groups < MAX_SPACED_GROUPS; groups++)
        if (piece_is_one_space(last + 1) && piece_is_digits(last + 2, 3, 3))
            last += 2;
    for (; last > first; last -= 2) {
        Digits digits = {first, end_of_run(last, true)};
        if (add_number(numbers, digits, doubtful || longest) && !longest)
            longest = digits.end;
    }
    return longest;
}

/* ".50" and ",75", but not "No.50", the end of a row of dots, or a field of a CSV row. */
static bool has_bare_mark(const Piece *digits) {
    const Piece *before = digits - 2;
    bool is_signed = before->kind == PIECE_SYMBOL && (before->currency || piece_is(before, '-'));
    if (piece_is(digits - 1, ','))
        return digits->characters == 2 && !piece_is(digits + 1, ',') &&
               (is_signed || before->kind == PIECE_SPACE) && !piece_is(before - 2, ',') &&
               !(is_signed && piece_is(before - 1, ','));
    return piece_is(digits - 1, '.') && !digits[-1].currency &&
           (before->kind == PIECE_SYMBOL ? is_signed : !piece_is_alphanumeric(before));
}

/* Whether the digits are the cents of the number before, as in "18€50". */
static bool are_taken(const Collection *numbers, const Piece *digits) {
    const Number *first = (const Number *)(void *)numbers->numbers.data;
    size_t count = numbers->numbers.length / sizeof *first;
    for (size_t i = count; i > 0 && count - i < 2 * MAX_SPACED_GROUPS; i--)
        if (first[i - 1].sign_mark && first[i - 1].digits.end == digits + 1)
            return true;
    return false;
}

static void collect_numbers(const Piece *piece, Collection *numbers) {
    const Piece *covered = piece; /* the end of the last number with spaces in it */
    while (piece->kind != PIECE_EDGE) {
        if (piece->kind != PIECE_DIGITS || are_taken(numbers, piece)) {
            piece++;
            continue;
        }
        const Piece *end = end_of_run(piece, true);
        if (has_bare_mark(piece) && add_number(numbers, (Digits){piece - 1, end}, false)) {
            piece = end;
            continue;
        }
        bool within = piece < covered;
        const Piece *spaced_end = add_spaced(numbers, piece, within);
        if (spaced_end && spaced_end > covered)
            covered = spaced_end;

        /* The "050,00" of "2 050,00" is no number of its own. */
        bool done = (within && piece->first == '0') ||
                    add_number(numbers, (Digits){piece, end}, piece < covered);
        /* Otherwise the commas part a list or the fields of a CSV row. */
        for (const Piece *field = piece; !done && field < end;) {
            const Piece *field_end = end_of_run(field, false);
            add_number(numbers, (Digits){field, field_end}, false);
            field = field_end + 1;
        }
        piece = end;
    }
}

/* The mark of the amounts that fit only one, or 0. A bare "10.30", which may be a time, counts
 * only if `trust_cents`. */
static char mark_shown(const Number *numbers, size_t count, bool trust_cents) {
    size_t points = 0, commas = 0;
    for (size_t i = 0; i < count; i++) {
        const Number *number = &numbers[i];
        bool grouped = number->digits.end - number->digits.first > 3;
        bool amount = number->money && (trust_cents || number->around.priced);
        if ((amount || grouped) && !number->doubtful && number->point != number->comma)
            ++*(number->point ? &points : &commas);
    }
    if (points > 0 && points >= CLEAR_MAJORITY * commas)
        return '.';
    return commas > 0 && commas >= CLEAR_MAJORITY * points ? ',' : 0;
}

/* A folder for one locale may hold a document from another, so clear amounts overrule it. */
static char settle_mark(const Locale *locale, const Number *numbers, size_t count) {
    char shown = mark_shown(numbers, count, true);
    bool clear = shown && shown == mark_shown(numbers, count, false);
    return (char)(clear || !locale->decimal_mark ? shown : locale->decimal_mark);
}

/* As "1.250" is, by itself. */
static bool is_ambiguous(const Number *number) {
    const Digits *digits = &number->digits;
    return number->point && number->comma && digits->end - digits->first == 3 &&
           digits->first[1].kind == PIECE_SYMBOL && digits->first[1].first != '\'';
}

/* The currency beside the number, or NULL. */
static const Piece *currency_of(const Number *number) {
    const Piece *before = number->digits.first - 1, *after = number->digits.end;
    before -= piece_is(before, '-');
    before -= before->kind == PIECE_SPACE;
    after += piece_is_one_space(after);
    return before->currency ? before : after->currency ? after : NULL;
}

static bool is_before_word(const Number *number) {
    const Piece *next = number->digits.end + piece_is_one_space(number->digits.end);
    return next->kind == PIECE_WORD && !next->currency;
}

/* Prices that all end in hundreds, such as 16,500 and 13,000, have no decimals. */
static Conventions find_convention(const Search *search, const Number *numbers, size_t count) {
    enum { MIN_ROUND = 3 };
    Conventions convention = {search->shown.order,
                              .mark = settle_mark(&search->reader->locale, numbers, count)};
    size_t round = 0, fractions = 0, whole_prices = 0;
    bool has_tens = false;
    for (const Number *number = numbers; count > 0; number++, count--) {
        const Piece *first = number->digits.first, *currency = currency_of(number);
        if (number->doubtful || number->around.percent || number->word.exponent)
            continue;
        if (!is_ambiguous(number)) {
            bool is_zero_first = first->value == 0 && number->digits.end - first > 1;
            fractions += number->point != number->comma && (number->cents || is_zero_first);
            continue;
        }
        convention.has_mills |= currency && currency->decimals == 3 && piece_is(first + 1, '.');
        whole_prices += currency && currency->decimals == 0;
        if (first[2].value % 100 == 0 && !is_before_word(number)) {
            round++;
            has_tens |= (first->characters > 1 && first[2].value == 0) || piece_is(first + 1, ',');
        }
    }
    for (const Piece *piece = search->pieces; round > 0 && piece->kind != PIECE_EDGE; piece++)
        round = piece->decimals == 3 ? 0 : round;
    convention.no_cents =
        whole_prices > fractions || (round >= MIN_ROUND && round > 2 * fractions && has_tens);
    if (convention.has_mills && !convention.mark)
        convention.mark = '.';
    return convention;
}

/* The number's own decimal mark, if its document or its currency settles that; otherwise 0. */
static char own_mark(const Number *number, Conventions convention) {
    const Piece *currency = currency_of(number);
    if (!is_ambiguous(number) || number->word.exponent || number->around.percent)
        return 0;
    bool has_point = piece_is(number->digits.first + 1, '.');
    if (has_point && (currency ? currency->decimals == 3 : convention.has_mills))
        return '.';
    /* A table in thousands has no three decimals, and one in millions none after a comma. */
    int exponent = scale_of_table(number->digits, &number->around);
    if (!convention.mark && (has_point ? exponent == 3 : exponent > 0))
        return has_point ? ',' : '.';
    if (currency ? currency->decimals == 0 || convention.no_cents
                 : convention.no_cents && !is_before_word(number))
        return has_point ? ',' : '.';
    return 0;
}

static void add_readings(Search *search, Readings *readings, const Number *number, char settled,
                         bool negative, int exponent, bool likely) {
    int32_t marks[] = {settled == ',' ? ',' : '.', settled == ',' ? '.' : ',', number->sign_mark};
    bool is_first = true;
    for (int i = 0; i < 3; i++) {
        if (!(i == 2 ? marks[i] : marks[i] == '.' ? number->point : number->comma))
            continue;
        char text[NUMBER_SIZE];
        digits_write(number->digits, marks[i], negative, exponent, text);
        if (is_first || !settled || !(exponent || number->word.exponent))
            readings_add(search, readings, text, likely && (!settled || is_first));
        is_first = false;
    }
}

/* Whether a fraction, a power or a second part follows, as in "1½", "10²" or "1億2000万". */
static bool has_more(const Number *number) {
    const Piece *next = number->word.exponent ? number->word.end : number->digits.end;
    if (number->word.exponent)
        return next[piece_is_one_space(next) && next[-1].kind == PIECE_SYMBOL].kind == PIECE_DIGITS;
    return next->kind == PIECE_SYMBOL && u_charType(next->first) == U_OTHER_NUMBER;
}

/* As 2 does in "between 2 and 3 million". */
static bool starts_scaled_range(const Number *number, const Number *next) {
    const Piece *link = number->digits.end + piece_is_one_space(number->digits.end);
    return next && next->word.exponent && !number->word.exponent &&
           next->digits.first - link <= 3 &&
           (piece_is(link, '-') || piece_is_word(link, " and to or und bis et a y e tot "));
}

static void add_value(Search *search, Buffer *values, const Number *number, const Number *next,
                      Conventions convention) {
    const Piece *last = number->digits.end - 1;
    char own = own_mark(number, convention), settled = (char)(own ? own : convention.mark);
    int exponent = number->word.exponent;
    if (!exponent && !number->cents && !number->doubtful)
        exponent = scale_of_table(number->digits, &number->around);
    bool is_partial =
        number->word.is_unsure || has_more(number) || starts_scaled_range(number, next);
    bool negative = number->around.sign == SIGN_MINUS;

    Readings readings = {0};
    add_readings(search, &readings, number, settled, negative, exponent, true);
    size_t scaled = readings.count;
    if (exponent)
        add_readings(search, &readings, number, settled, negative, 0, false);
    bool has_scale = exponent && readings.count >= 2 * scaled; /* zero has none */
    if (number->around.sign != SIGN_PLUS)
        add_readings(search, &readings, number, settled, !negative, exponent, false);
    Value value = {
        .doubtful = number->doubtful,
        .money = number->money || own || (exponent && !number->around.percent),
        .percent = number->around.percent,
        .scale = !has_scale              ? SCALE_NONE
                 : number->word.exponent ? SCALE_WORD
                                         : SCALE_HEADING,
        .digits_end = (size_t)(last->start - search->text) + last->bytes,
        .is_settled = own != 0,
        .before_word = !exponent && !number->cents && !number->doubtful && is_before_word(number),
        .is_partial = is_partial,
    };
    if (readings.count > 0)
        values_add(search, values, value, &readings, number->around.first, number->around.end);
}

/* Where amounts have no decimals, "2 180,000" is a quantity and an amount. Returns the new count.
 */
static size_t part_spaced(Number *numbers, size_t count) {
    size_t kept = 0;
    const Piece *parted = NULL; /* the end of the last such number */
    for (size_t i = 0; i < count; i++) {
        Number number = numbers[i];
        Digits digits = number.digits;
        if (digits.end - digits.first > 3 && digits.first[1].kind == PIECE_SPACE &&
            digits.end[-2].kind == PIECE_SYMBOL && digits.end[-1].characters == 3) {
            parted = digits.end;
            continue;
        }
        if (parted && digits.first < parted) {
            if (digits.end - digits.first > 1 && digits.first[1].kind == PIECE_SPACE)
                continue;
            number.doubtful = number.around.in_code;
        }
        numbers[kept++] = number;
    }
    return kept;
}

ValueList numbers_find(Search *search) {
    Collection collection = {.search = search};
    Buffer values = {0};
    collect_numbers(search->pieces, &collection);
    Number *numbers = (Number *)(void *)collection.numbers.data;
    size_t count = collection.numbers.length / sizeof *numbers;

    Conventions convention = find_convention(search, numbers, count);
    const Conventions *whole = search->whole;
    convention =
        whole && (!convention.mark || convention.mark == whole->mark) ? *whole : convention;
    search->shown = convention;
    count = convention.no_cents ? part_spaced(numbers, count) : count;
    for (size_t i = 0; i < count; i++)
        add_value(search, &values, &numbers[i], i + 1 < count ? &numbers[i + 1] : NULL, convention);
    search->failed |= collection.numbers.failed;
    buffer_free(&collection.numbers);
    return values_keep(search, &values);
}
