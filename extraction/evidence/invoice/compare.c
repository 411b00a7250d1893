/* A field that is recognised is compared with its term. Any other differs only if the e-invoice
 * lacks its value, the pages lack a term's value, and its label or its shape is that term's. */
#include "extraction/evidence/invoice/compare.h"

#include <math.h>
#include <string.h>

#include "base/ascii.h"
enum {
    MAX_SPELLED_BYTES = 64, /* of a string that is read as a date or an amount */
    MIN_TELLING_LETTERS = 5,
};

#define FOR_STATEMENTS(statement, statements, terms)                                               \
    for (const Statement *(statement) = (statements).items;                                        \
         (statement) < (statements).items + (statements).count; (statement)++)                     \
        if ((terms) >> (statement)->term & 1)

#define FOR_READINGS(reading, comparison)                                                          \
    for (const Fact *(reading) = (const Fact *)(void *)(comparison)->readings.data;                \
         (const char *)(reading) < (comparison)->readings.data + (comparison)->readings.length;    \
         (reading)++)

void comparison_start(Comparison *comparison) {
    FOR_STATEMENTS(stated, comparison->invoice.head, ~(Terms)0) {
        if (printed_has(&comparison->printed, &stated->fact))
            comparison->printed_terms |= (Terms)1 << stated->term;
    }
}

static void add_spelled_readings(Comparison *comparison, const Json *value) {
    Values values;
    Error error;
    if (!values_find(comparison->reader, value->text, value->length, comparison->arena, &values,
                     &error)) {
        comparison->failed = true;
        return;
    }
    for (size_t i = 0; i < values.dates.count; i++)
        facts_add_readings(&comparison->readings, FACT_DATE, &values.dates.items[i], 0);
    for (size_t i = 0; i < values.numbers.count; i++)
        if (!values.numbers.items[i].doubtful)
            facts_add_readings(&comparison->readings, FACT_NUMBER, &values.numbers.items[i], 0);
}

/* The first reading is the value as a text. */
static void read_value(Comparison *comparison, const Json *value) {
    Buffer *readings = &comparison->readings;
    buffer_truncate(readings, 0);
    facts_add(readings,
              fact_of_text(value->text, value->length, comparison->arena, &comparison->failed));
    Fact fact;
    if (value->type == JSON_NUMBER
            ? fact_of_number(value->text, &fact)
            : fact_of_date(value->text, comparison->arena, &fact, &comparison->failed))
        facts_add(readings, fact);
    else if (value->length <= MAX_SPELLED_BYTES && strpbrk(value->text, "0123456789"))
        add_spelled_readings(comparison, value);
    comparison->failed |= readings->failed;
}

static bool is_iban(const char *letters) {
    enum { MIN_LETTERS = 15, MAX_LETTERS = 34, MIN_DIGITS = 10 };
    size_t length = strlen(letters), digits = 0;
    for (size_t i = 0; i < length; i++)
        digits += is_digit(letters[i]);
    return length >= MIN_LETTERS && length <= MAX_LETTERS && digits >= MIN_DIGITS &&
           !is_digit(letters[0]) && !is_digit(letters[1]) && is_digit(letters[2]) &&
           is_digit(letters[3]);
}

/* As "No. 0042" holds "42", and "142" does not. */
static bool holds_identifier(const char *whole, const char *part) {
    const char *at = strstr(whole, part);
    if (!at || strpbrk(at + strlen(part), "0123456789"))
        return false;
    return strcspn(whole, "123456789") >= (size_t)(at - whole);
}

/* Whether a word of the name, other than a legal form, is among the letters. */
static bool shares_word(Comparison *comparison, const char *name, const char *letters) {
    enum { MIN_WORD_BYTES = 4, MAX_WORDS = 16 };
    for (size_t i = 0, length; *name && i < MAX_WORDS; i++, name += length + (name[length] != 0)) {
        length = strcspn(name, " -");
        const char *word = fact_of_text(name, length, comparison->arena, &comparison->failed).text;
        if (strlen(word) >= MIN_WORD_BYTES && !strstr("gmbh sarl limited company", word) &&
            strstr(letters, word))
            return true;
    }
    return false;
}

/* Whether the reading could be another way to write the statement. */
static bool resembles(Comparison *comparison, const Fact *reading, const Statement *stated) {
    const char *ours = reading->text, *theirs = stated->fact.text;
    switch (stated->term) {
    case TERM_SELLER:
    case TERM_BUYER:
        return strstr(ours, theirs) || strstr(theirs, ours) ||
               shares_word(comparison, stated->written, ours);
    case TERM_CURRENCY: /* a sign or a name */
        return strlen(ours) != strlen("eur") || strspn(ours, "abcdefghijklmnopqrstuvwxyz") == 0;
    case TERM_IBAN: /* a national account number, or a masked one */
        return !is_iban(ours) || !is_iban(theirs) || strstr(ours, theirs) || strstr(ours, "xxx");
    case TERM_TAX_RATE:
    case TERM_LINE_RATE:
        return fabs(100 * reading->number - stated->fact.number) < 1e-6;
    default:
        return reading->kind == FACT_TEXT &&
               (holds_identifier(ours, theirs) || holds_identifier(theirs, ours));
    }
}

static double line_number(const Statements *line, Term term) {
    FOR_STATEMENTS(stated, *line, (Terms)1 << term) {
        return fabs(stated->fact.number);
    }
    return NAN;
}

static const double HALF_CENT = 0.00501;

/* An e-invoice may give a price only after a discount that the pages print in percent. */
static bool is_before_discount(const Comparison *comparison, double number, double stated) {
    Fact percent = {FACT_NUMBER, round(100 * (1 - stated / number)), .text = ""};
    return percent.number > 0 && fabs(number * (1 - percent.number / 100) - stated) <= HALF_CENT &&
           printed_has(&comparison->printed, &percent);
}

/* Pages print a line's price or amount rounded, with VAT, or at the list price. */
static bool follows_from_line(const Statements *line, double number) {
    double quantity = line_number(line, TERM_QUANTITY), price = line_number(line, TERM_PRICE);
    double list_price = line_number(line, TERM_LIST_PRICE);
    double amount = line_number(line, TERM_LINE_AMOUNT);
    double with_tax = 1 + line_number(line, TERM_LINE_RATE) / 100;
    const double bases[] = {price,  list_price,       amount / quantity,
                            amount, price * quantity, list_price * quantity};
    for (size_t i = 0; i < sizeof bases / sizeof *bases; i++)
        if (fabs(bases[i] - fabs(number)) <= HALF_CENT ||
            fabs(bases[i] * with_tax - fabs(number)) <= 3 * HALF_CENT)
            return true;
    return false;
}

static bool is_stated_anywhere(const Comparison *comparison, const Fact *reading) {
    return facts_find(&comparison->invoice.facts, reading);
}

static bool is_excused(Comparison *comparison, const Fact *reading, const Statement *stated,
                       const FieldPlace *place) {
    if (facts_equal(reading, &stated->fact) || resembles(comparison, reading, stated))
        return true;
    if (!place->line)
        return false;
    return (place->is_line_guessed && is_stated_anywhere(comparison, reading)) ||
           (stated->term == TERM_PRICE &&
            is_before_discount(comparison, reading->number, stated->fact.number)) ||
           (stated->term != TERM_QUANTITY && stated->term != TERM_LINE_RATE &&
            follows_from_line(place->line, reading->number));
}

static Finding compare_with_terms(Comparison *comparison, const FieldPlace *place) {
    const FieldTerms *terms = &place->terms;
    const Statement *other = NULL;
    bool excused = terms->has_alternatives && comparison->printed_terms & terms->meant;
    FOR_STATEMENTS(stated, place->line ? *place->line : comparison->invoice.head,
                   terms->meant | terms->tolerated) {
        bool is_meant = terms->meant >> stated->term & 1;
        FOR_READINGS(reading, comparison) {
            if (reading->kind != stated->fact.kind ||
                (reading->kind == FACT_TEXT && !*reading->text))
                continue;
            /* A credit note's pages may print the other sign. */
            if (is_meant && facts_equal(reading, &stated->fact) &&
                reading->number == stated->fact.number)
                return (Finding){VERDICT_AGREES, NULL};
            excused |= is_meant ? is_excused(comparison, reading, stated, place)
                                : facts_equal(reading, &stated->fact);
            other = other || !is_meant ? other : stated;
        }
    }
    return other && !excused ? (Finding){VERDICT_DIFFERS, other->written} : (Finding){0};
}

/* As a misprint or a forgery leaves an identifier. */
static bool is_near_miss(const char *a, const char *b) {
    enum { MAX_CHANGED = 2, MIN_LETTERS = 6 };
    size_t length = 0, changed = 0;
    for (; a[length] && b[length]; length++)
        changed += a[length] != b[length];
    return !a[length] && !b[length] && length >= MIN_LETTERS && changed <= MAX_CHANGED;
}

/* Whether the reading's label on the pages, or its shape, is that of the statement. */
static bool stands_for(const Comparison *comparison, const Fact *reading, const Statement *stated) {
    const Fact *printed = facts_find(&comparison->printed.facts, reading);
    size_t roles = printed ? printed->tag : 0;
    const char *ours = reading->text, *theirs = stated->fact.text;
    switch (stated->term) {
    case TERM_GROSS:
        return roles & PRINTED_TOTAL;
    case TERM_TAX:
        return roles & PRINTED_TAX && stated->fact.number != 0;
    case TERM_ISSUE_DATE:
        return roles & PRINTED_DATE;
    case TERM_DUE_DATE:
        return roles & PRINTED_DUE_DATE;
    case TERM_NUMBER:
        return roles & PRINTED_NUMBER || is_near_miss(ours, theirs);
    case TERM_IBAN:
        return is_iban(ours) && strspn(ours, "abcdefghijklmnopqrstuvwxyz") == 2;
    case TERM_SELLER_VAT:
    case TERM_BUYER_VAT:
        return is_near_miss(ours, theirs);
    default:
        return false;
    }
}

static Finding compare_by_label(Comparison *comparison, Terms terms) {
    FOR_STATEMENTS(stated, comparison->invoice.head, terms & ~comparison->printed_terms) {
        bool is_other = false, is_same = false;
        FOR_READINGS(reading, comparison) {
            if (reading->kind != stated->fact.kind)
                continue;
            is_other |= stands_for(comparison, reading, stated);
            is_same |= is_stated_anywhere(comparison, reading) ||
                       (is_other && resembles(comparison, reading, stated));
        }
        if (is_other && !is_same)
            return (Finding){VERDICT_DIFFERS, stated->written};
    }
    return (Finding){0};
}

/* Whether the e-invoice has the value as a whole, and it is too long to be there by chance. */
static bool is_confirmed(const Comparison *comparison, const Json *value) {
    const Fact *text = (const Fact *)(void *)comparison->readings.data;
    if (strlen(text->text) + (value->type == JSON_NUMBER) < MIN_TELLING_LETTERS)
        return false;
    size_t count = comparison->readings.length / sizeof *text;
    bool is_one_value = count == 2 && (value->type == JSON_NUMBER || text[1].kind == FACT_DATE);
    return is_stated_anywhere(comparison, text + is_one_value);
}

Finding compare_value(Comparison *comparison, const Json *value, const FieldPlace *place) {
    read_value(comparison, value);
    if (comparison->failed)
        return (Finding){0};
    Terms meant = place->terms.meant, possible = place->in_list ? TERM(IBAN) : ~(Terms)0;
    Finding finding = compare_with_terms(comparison, place);
    if (finding.verdict == VERDICT_NONE)
        finding = compare_by_label(comparison, meant ? meant : possible);
    if (finding.verdict == VERDICT_NONE && is_confirmed(comparison, value))
        finding.verdict = VERDICT_OCCURS;
    return finding;
}
