/* Makes, compares and looks up facts. */
#include "extraction/evidence/invoice/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/ascii.h"

bool fact_of_number(const char *text, Fact *fact) {
    const double exact_below = 1e14;
    const char *at = text + (*text == '-' || *text == '+');
    if (!is_digit(at[*at == '.']))
        return false;
    double digits = 0, exponent = 0;
    for (bool has_point = false; is_digit(*at) || (*at == '.' && !has_point); at++) {
        if (*at == '.') {
            has_point = true;
        } else if (digits < exact_below) {
            digits = digits * 10 + (*at - '0');
            exponent -= has_point;
        } else {
            exponent += !has_point;
        }
    }
    if (*at == 'e' || *at == 'E')
        exponent += (double)strtol(at + 1, NULL, 10);
    /* One correctly rounded operation, so that 7.1 and 7.10 give the same number. */
    double size = exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);
    *fact = (Fact){FACT_NUMBER, *text == '-' ? -size : size, .text = ""};
    return isfinite(size);
}

bool fact_of_date(const char *text, Arena *arena, Fact *fact, bool *failed) {
    static const char shape[] = "0000-00-00";
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? !is_digit(text[i]) : text[i] != shape[i])
            return false;
    *fact = (Fact){FACT_DATE, .text = arena_copy(arena, text, strlen(shape))};
    *failed |= !fact->text;
    return fact->text;
}

Fact fact_of_text(const char *text, size_t length, Arena *arena, bool *failed) {
    /* Folding lengthens a character by at most a half. */
    char *letters = arena_alloc(arena, length + length / 2 + 1, 1);
    *failed |= !letters;
    for (size_t at = 0, used = 0; letters && at < length;) {
        UChar32 character;
        U8_NEXT(text, at, length, character);
        if (character < 0 || !u_isalnum(character))
            continue;
        character = u_foldCase(character, U_FOLD_CASE_DEFAULT);
        U8_APPEND_UNSAFE(letters, used, character);
    }
    return (Fact){FACT_TEXT, .text = letters ? letters : ""};
}

static int compare(const void *first, const void *second) {
    const Fact *a = first, *b = second;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->kind != FACT_NUMBER)
        return strcmp(a->text, b->text);
    return (fabs(a->number) > fabs(b->number)) - (fabs(a->number) < fabs(b->number));
}

bool facts_equal(const Fact *a, const Fact *b) {
    return compare(a, b) == 0;
}

void facts_add(Buffer *set, Fact fact) {
    buffer_add(set, &fact, sizeof fact);
}

void facts_add_readings(Buffer *set, FactKind kind, const Value *value, size_t tag) {
    for (size_t i = 0; i < value->count; i++) {
        Fact fact = {FACT_DATE, .text = value->readings[i]};
        if (kind == FACT_NUMBER && !fact_of_number(value->readings[i], &fact))
            continue;
        fact.tag = tag;
        facts_add(set, fact);
    }
}

void facts_sort(Buffer *set, size_t (*join)(size_t, size_t)) {
    Fact *facts = (Fact *)(void *)set->data;
    size_t count = set->length / sizeof *facts, last = 0;
    if (count == 0)
        return;
    qsort(facts, count, sizeof *facts, compare);
    for (size_t i = 1; i < count; i++) {
        if (facts_equal(&facts[last], &facts[i]))
            facts[last].tag = join(facts[last].tag, facts[i].tag);
        else
            facts[++last] = facts[i];
    }
    buffer_truncate(set, (last + 1) * sizeof *facts);
}

const Fact *facts_find(const Buffer *set, const Fact *fact) {
    size_t count = set->length / sizeof *fact;
    return count > 0 ? bsearch(fact, set->data, count, sizeof *fact, compare) : NULL;
}
