/* Lists the spellings of a document's dates, numbers and currencies. */
#include "extraction/candidates/candidates.h"

#include <stdlib.h>
#include <string.h>

#include "base/search.h"

typedef struct {
    const char *text;
    bool trust_locale;
    Arena *arena;
    Buffer items[FIELD_KINDS]; /* Candidate */
    Buffer partial_numbers, partial_dates;
    uint32_t figure; /* of the value being added */
    unsigned needs;
    bool failed;
} Lister;

static void add(Lister *lister, FieldKind kind, const char *spelling, const char *value,
                Origin origin) {
    lister->failed |= !spelling || !value;
    if (!lister->failed && strlen(spelling) < MAX_SPELLING)
        lister->failed =
            !buffer_add(&lister->items[kind],
                        &(Candidate){spelling, value, origin, lister->figure, lister->needs, 0},
                        sizeof(Candidate));
}

static void add_partial(Lister *lister, Buffer *list, const char *known, unsigned needs,
                        size_t least_whole) {
    Candidate partial = {known, "", AS_READ, lister->figure, needs, least_whole};
    lister->failed |= !known || !buffer_add(list, &partial, sizeof partial);
}

/* The span's text on one line, with single spaces; NULL without memory. */
static const char *printed(const Lister *lister, TextSpan span, const char *quote) {
    char *text = arena_printf(lister->arena, "%s%.*s%s", quote, (int)(span.end - span.start),
                              lister->text + span.start, quote);
    char *out = text;
    for (const char *in = text; in && *in; in++) {
        bool blank = (unsigned char)*in <= ' ';
        if (!blank || out == text || out[-1] != ' ')
            *out++ = (char)(blank ? ' ' : *in);
    }
    if (out)
        *out = '\0';
    return text;
}

static const char *quoted(const Lister *lister, const char *text) {
    return arena_printf(lister->arena, "\"%s\"", text);
}

static void add_date(Lister *lister, const Value *date) {
    const char *as_printed = printed(lister, date->span, "\"");
    const char *likeliest = quoted(lister, date->readings[0]);
    add(lister, FIELD_ISO_DATE, as_printed, likeliest, CONVERTED);
    add(lister, FIELD_PRINTED_DATE, as_printed, as_printed, AS_READ);
    add(lister, FIELD_DATE, as_printed, as_printed, AS_READ);
    for (size_t i = 0; i < date->count; i++) {
        const char *day = quoted(lister, date->readings[i]);
        add(lister, FIELD_PRINTED_DATE, day, as_printed, CONVERTED);
        if (i < date->likely || lister->trust_locale) {
            bool likely = i < date->likely;
            add(lister, FIELD_ISO_DATE, day, likely ? day : likeliest,
                likely ? AS_READ : BY_LOCALE);
            add(lister, FIELD_DATE, day, likely ? day : likeliest, likely ? AS_READ : BY_LOCALE);
        }
    }
    if (!date->misread)
        return;
    const char *misread = quoted(lister, date->misread);
    lister->figure = NOWHERE; /* so that the model is not led into the wrong year */
    add(lister, FIELD_ISO_DATE, misread, likeliest, CONVERTED);
    add(lister, FIELD_DATE, misread, likeliest, CONVERTED);
    add(lister, FIELD_PRINTED_DATE, misread, as_printed, CONVERTED);
}

static void add_partial_date(Lister *lister, const Value *date) {
    const char *as_printed = printed(lister, date->span, "\"");
    add(lister, FIELD_PRINTED_DATE, as_printed, as_printed, AS_READ);
    add(lister, FIELD_DATE, as_printed, as_printed, AS_READ);
    add_partial(lister, &lister->partial_dates, quoted(lister, date->readings[0]), 0, 0);
}

/* Adds a number as JSON spells it: with either sign, and also without the zeros that end its
 * decimals. It stands for `value`, with the sign that was written, or with NULL for itself. */
static void add_plain_number(Lister *lister, FieldKind kind, const char *number, const char *value,
                             Origin origin) {
    bool is_negative = *number == '-';
    const char *digits = number + is_negative;
    const char *minus_value =
        value ? arena_printf(lister->arena, "-%s", value + (*value == '-')) : NULL;
    size_t whole = strcspn(digits, ".");
    for (size_t length = strlen(digits);; length -= length == whole + 2 ? 2 : 1) {
        const char *minus = arena_printf(lister->arena, "-%.*s", (int)length, digits);
        const char *meant = value ? minus_value : minus;
        add(lister, kind, minus, meant, is_negative ? origin : SIGN_CHANGED);
        add(lister, kind, minus ? minus + 1 : NULL, meant ? meant + 1 : NULL,
            is_negative ? SIGN_CHANGED : origin);
        if (length == whole || digits[length - 1] != '0')
            return;
    }
}

/* The digits alone stand for the scaled number, unless the field has a scale of its own. */
static void add_scaled(Lister *lister, FieldKind kind, const Value *number, size_t index) {
    const char *scaled = number->readings[index],
               *unscaled = number->readings[number->likely + index];
    bool by_word = number->scale == SCALE_WORD;
    TextSpan digits = {number->span.start, by_word ? number->digits_end : number->span.end};
    const char *spelling = printed(lister, digits, "");
    unsigned needs = lister->needs;
    if (by_word)
        add(lister, kind, printed(lister, number->span, ""), scaled, SCALED);
    add(lister, kind, spelling, unscaled, UNSCALED);
    add_plain_number(lister, kind, unscaled, NULL, UNSCALED);
    for (int asked = 0; asked <= !by_word; asked++) {
        Origin origin = by_word || asked ? SCALED : BY_HEADING;
        lister->needs = needs | (by_word ? SCALES_BY_WORD
                                 : asked ? ASKS_WHOLE_UNITS
                                         : SCALES_BY_HEADING);
        add(lister, kind, spelling, scaled, origin);
        add_plain_number(lister, kind, unscaled, scaled, origin);
    }
    lister->needs = needs | MAY_SCALE;
    if (by_word) {
        add(lister, kind, spelling, scaled, MUST_SCALE);
        add_plain_number(lister, kind, unscaled, scaled, MUST_SCALE);
    }
    lister->needs = needs;
}

static void add_reading(Lister *lister, FieldKind kind, const Value *number, size_t index) {
    const char *reading = number->readings[index];
    add_plain_number(lister, kind, reading, NULL, AS_READ);
    if (number->scale != SCALE_NONE) {
        add_scaled(lister, kind, number, index);
        return;
    }
    const char *spelling = printed(lister, number->span, "");
    /* A locale tells what 1.759 is, but not whether 100,200 is a list. */
    bool settled = (lister->trust_locale && spelling && !strchr(spelling, ',')) ||
                   (number->is_settled && kind == FIELD_AMOUNT);
    if (index == 0)
        add(lister, kind, spelling, reading, settled ? CONVERTED : PROPOSED);
    if (number->is_settled && number->count > 1)
        add_plain_number(lister, kind, number->readings[1], reading,
                         settled ? CONVERTED : PROPOSED);
}

/* A document has one decimal mark. If it does not show which, the answer's first such number does,
 * and the others follow it. */
static void add_number(Lister *lister, FieldKind kind, const Value *number) {
    static const unsigned MAY_BE[] = {MAY_BE_POINT, MAY_BE_COMMA}, IS[] = {IS_POINT, IS_COMMA};
    for (size_t i = 0; i < number->likely; i++) {
        lister->needs = number->likely == 2 ? MAY_BE[i] : 0;
        add_reading(lister, kind, number, i);
        if (number->likely != 2 || number->scale != SCALE_NONE)
            continue;
        lister->needs = IS[i];
        add(lister, kind, printed(lister, number->span, ""), number->readings[i], CONVERTED);
        add_plain_number(lister, kind, number->readings[1 - i], number->readings[i], CONVERTED);
    }
    lister->needs = 0;
}

/* Any number with these digits may be what a scale, or a word that is not known, makes of it. */
static void add_open_scale(Lister *lister, const Value *number, bool is_amount) {
    enum { THOUSAND_DIGITS = 3 };
    const char *reading = number->readings[0] + (*number->readings[0] == '-');
    char digits[MAX_NUMBER_DIGITS + 1];
    significant_digits(reading, strlen(reading), digits);
    bool is_open = number->is_partial || number->scale != SCALE_NONE;
    if (!*digits || !(is_open || number->before_word))
        return;
    size_t whole = strcspn(reading, ".") - (*reading == '0');
    unsigned needs = is_amount ? 0 : IS_NO_AMOUNT;
    if (!number->is_partial && number->scale != SCALE_NONE)
        needs |= HAS_OWN_SCALE;
    add_partial(lister, &lister->partial_numbers, arena_copy(lister->arena, digits, strlen(digits)),
                needs, is_open ? 0 : whole + THOUSAND_DIGITS);
}

static void add_currency(Lister *lister, const Value *currency) {
    for (size_t i = 0; i < currency->likely; i++) {
        const char *code = quoted(lister, currency->readings[i]);
        add(lister, FIELD_CURRENCY, code, code, AS_READ);
    }
    add(lister, FIELD_CURRENCY, printed(lister, currency->span, "\""),
        quoted(lister, currency->readings[0]), currency->likely > 1 ? GUESSED : CONVERTED);
}

static bool is_same_mention(const Lister *lister, const Value *a, const Value *b) {
    return a->likely == b->likely && strcmp(a->readings[0], b->readings[0]) == 0 &&
           bytes_compare(lister->text + a->span.start, a->span.end - a->span.start,
                         lister->text + b->span.start, b->span.end - b->span.start) == 0;
}

/* A sign stands for a dozen codes, and may be on every line. */
static void add_currencies(Lister *lister, ValueList currencies) {
    enum { REMEMBERED = 32 };
    const Value *added[REMEMBERED];
    size_t count = 0;
    for (size_t i = 0; i < currencies.count; i++) {
        bool is_new = !currencies.items[i].doubtful;
        for (size_t j = 0; is_new && j < count && j < REMEMBERED; j++)
            is_new = !is_same_mention(lister, added[j], &currencies.items[i]);
        if (is_new)
            add_currency(lister, added[count++ % REMEMBERED] = &currencies.items[i]);
    }
}

static void add_values(Lister *lister, const Scored *scored, const Values *values) {
    for (size_t i = 0; i < scored->dates.count; i++) {
        const PlacedValue *date = &scored->dates.items[i];
        lister->figure = date->same;
        (date->is_partial ? add_partial_date : add_date)(lister, date->value);
    }
    for (size_t i = 0; i < scored->numbers.count; i++) {
        const PlacedValue *figure = &scored->numbers.items[i];
        const Value *number = figure->value;
        lister->figure = figure->same;
        if (figure->is_partial) {
            add_partial(lister, &lister->partial_numbers, number->readings[0], 0, 0);
            continue;
        }
        bool is_amount = number->money && !number->percent;
        add_number(lister, FIELD_NUMBER, number);
        if (is_amount)
            add_number(lister, FIELD_AMOUNT, number);
        add_open_scale(lister, number, is_amount);
    }
    lister->figure = NOWHERE;
    add_currencies(lister, values->currencies);
}

static int by_spelling(const void *left, const void *right) {
    const Candidate *a = left;
    const Candidate *b = right;
    int order = strcmp(a->spelling, b->spelling);
    if (order == 0 && a->origin != b->origin)
        return a->origin < b->origin ? -1 : 1;
    if (order == 0 && a->needs != b->needs)
        return a->needs < b->needs ? -1 : 1;
    if (order == 0 && a->least_whole != b->least_whole)
        return a->least_whole < b->least_whole ? -1 : 1;
    order = order ? order : strcmp(a->value, b->value);
    return order ? order : (a->figure > b->figure) - (a->figure < b->figure);
}

static CandidateList sorted(Lister *lister, Buffer *buffer) {
    Candidate *items = arena_copy(lister->arena, buffer->data, buffer->length);
    size_t count = items ? buffer->length / sizeof *items : 0;
    size_t kept = 0;
    lister->failed |= !items;
    if (items)
        qsort(items, count, sizeof *items, by_spelling);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || by_spelling(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    /* The 2.5 of "2.5 million" and "2.5 billion" stands for neither. */
    for (size_t i = kept; i-- > 1;)
        if (items[i].origin == SCALED && items[i - 1].origin == SCALED &&
            (items[i].needs & ~NEVER) == items[i - 1].needs &&
            strcmp(items[i].spelling, items[i - 1].spelling) == 0 &&
            strcmp(items[i].value, items[i - 1].value) != 0) {
            items[i].needs |= NEVER;
            items[i - 1].needs |= NEVER;
        }
    buffer_free(buffer);
    return (CandidateList){.items = items, .count = kept};
}

bool candidates_list(const Scored *scored, const Values *values, bool trust_locale, Arena *arena,
                     Candidates *candidates) {
    Lister lister = {.text = scored->words.text, .trust_locale = trust_locale, .arena = arena};
    add_values(&lister, scored, values);
    for (size_t kind = 0; kind < FIELD_KINDS; kind++)
        candidates->kinds[kind] = sorted(&lister, &lister.items[kind]);
    candidates->partial_numbers = sorted(&lister, &lister.partial_numbers);
    candidates->partial_dates = sorted(&lister, &lister.partial_dates);
    if (candidates->kinds[FIELD_AMOUNT].count == 0)
        candidates->kinds[FIELD_AMOUNT] = candidates->kinds[FIELD_NUMBER];
    return !lister.failed;
}

CandidateList candidates_for(const Candidates *candidates, FieldKind kind, const Ranking *ranking,
                             unsigned facts) {
    CandidateList list = candidates->kinds[kind];
    bool has_amounts = list.items != candidates->kinds[FIELD_NUMBER].items;
    list.ranking = ranking;
    list.facts = facts | (kind == FIELD_AMOUNT && has_amounts ? 0 : IS_NO_AMOUNT);
    if (kind_is_number(kind))
        list.partial = &candidates->partial_numbers;
    else if (kind == FIELD_ISO_DATE || kind == FIELD_DATE)
        list.partial = &candidates->partial_dates;
    return list;
}

/* How many of the list's spellings, cut to `length`, compare below `limit` with the bytes. */
static size_t count_below(CandidateList list, const char *bytes, size_t length, int limit) {
    return PARTITION_POINT(i, list.count, strncmp(list.items[i].spelling, bytes, length) < limit);
}

CandidateList candidates_starting(CandidateList list, const char *bytes, size_t length) {
    if (list.count == 0 || memchr(bytes, '\0', length))
        return (CandidateList){0};
    size_t first = count_below(list, bytes, length, 0);
    list.count = count_below(list, bytes, length, 1) - first;
    list.items += first;
    return list;
}
