/* Sets of code points; Unicode's properties and cases come from ICU. */
#include "grammar/pattern/charset.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uset.h>
#include <unicode/ustring.h>

enum { MAX_PROPERTY_NAME = 80, MAX_ICU_RANGES = 2048, ICU_STEPS = 2000 };

void charset_add(WorkLimit *limit, CharSet *set, uint32_t first, uint32_t last) {
    list_add(limit, set, {first, last});
}

static void add_all(WorkLimit *limit, CharSet *set, CharRange *ranges, size_t count, bool negated) {
    CharSet part = {ranges, count, count};
    charset_finish(limit, &part, negated);
    for (size_t i = 0; i < part.count; i++)
        list_add(limit, set, part.items[i]);
}

void charset_add_shorthand(WorkLimit *limit, CharSet *set, char letter) {
    CharRange digits[] = {{'0', '9'}};
    CharRange word[] = {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
    CharRange line_ends[] = {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}};
    CharRange spaces[] = {{'\t', '\r'},     {' ', ' '},       {0xA0, 0xA0},     {0x1680, 0x1680},
                          {0x2000, 0x200A}, {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F},
                          {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
    if (letter == '.')
        add_all(limit, set, line_ends, sizeof line_ends / sizeof *line_ends, true);
    else if (tolower(letter) == 'd')
        add_all(limit, set, digits, 1, letter == 'D');
    else if (tolower(letter) == 'w')
        add_all(limit, set, word, sizeof word / sizeof *word, letter == 'W');
    else
        add_all(limit, set, spaces, sizeof spaces / sizeof *spaces, letter == 'S');
}

/* Closes `icu_set` before anything that can jump away. */
static void add_icu_set(WorkLimit *limit, CharSet *set, USet *icu_set, bool negated) {
    if (!icu_set)
        work_stop(limit, WORK_NO_MEMORY);
    CharRange ranges[MAX_ICU_RANGES];
    uset_removeAllStrings(icu_set);
    int32_t count = uset_getItemCount(icu_set);
    for (int32_t i = 0; i < count && i < MAX_ICU_RANGES; i++) {
        UErrorCode status = U_ZERO_ERROR;
        UChar32 first = 0, last = 0;
        uset_getItem(icu_set, i, &first, &last, NULL, 0, &status);
        ranges[i] = (CharRange){(uint32_t)first, (uint32_t)last};
    }
    uset_close(icu_set);
    if (count > MAX_ICU_RANGES)
        work_stop(limit, WORK_EXHAUSTED);
    add_all(limit, set, ranges, (size_t)count, negated);
}

void charset_add_property(WorkLimit *limit, CharSet *set, const char *name, bool negated) {
    work_spend(limit, ICU_STEPS);
    UChar text[MAX_PROPERTY_NAME];
    int32_t length = 0;
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(text, MAX_PROPERTY_NAME, &length, work_printf(limit, "\\p{%s}", name), -1,
                  &status);
    USet *icu_set = U_SUCCESS(status) ? uset_openPattern(text, length, &status) : NULL;
    if (U_FAILURE(status))
        work_refuse(limit, "Unicode has no property \"%s\"", name);
    add_icu_set(limit, set, icu_set, negated);
}

void charset_add_cases(WorkLimit *limit, CharSet *set) {
    for (size_t i = 0; i < set->count; i++)
        work_spend(limit, 1 + (set->items[i].last - set->items[i].first) / 4);
    USet *icu_set = uset_openEmpty();
    for (size_t i = 0; icu_set && i < set->count; i++)
        uset_addRange(icu_set, (UChar32)set->items[i].first, (UChar32)set->items[i].last);
    if (icu_set)
        uset_closeOver(icu_set, USET_CASE_INSENSITIVE);
    add_icu_set(limit, set, icu_set, false);
}

static int compare_ranges(const void *left, const void *right) {
    const CharRange *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* Appends to an ascending set, leaving out surrogates and joining what touches. */
static void append(WorkLimit *limit, CharSet *set, uint32_t first, uint32_t last) {
    if (first <= LAST_SURROGATE && last >= FIRST_SURROGATE) {
        if (first < FIRST_SURROGATE)
            append(limit, set, first, FIRST_SURROGATE - 1);
        first = LAST_SURROGATE + 1;
    }
    if (first > last)
        return;
    CharRange *previous = set->count > 0 ? &set->items[set->count - 1] : NULL;
    if (!previous || first > previous->last + 1)
        charset_add(limit, set, first, last);
    else if (last > previous->last)
        previous->last = last;
}

void charset_finish(WorkLimit *limit, CharSet *set, bool negated) {
    if (set->count > 1)
        qsort(set->items, set->count, sizeof(CharRange), compare_ranges);
    CharSet finished = {0};
    uint32_t uncovered = 0;
    for (size_t i = 0; i < set->count; i++) {
        CharRange range = set->items[i];
        if (range.last < uncovered)
            continue;
        if (!negated)
            append(limit, &finished, range.first > uncovered ? range.first : uncovered, range.last);
        else if (range.first > uncovered)
            append(limit, &finished, uncovered, range.first - 1);
        uncovered = range.last + 1;
    }
    if (negated)
        append(limit, &finished, uncovered, LAST_CODE_POINT);
    *set = finished;
}

static int compare_to_range(const void *key, const void *item) {
    const uint32_t *code_point = key;
    const CharRange *range = item;
    return (*code_point > range->last) - (*code_point < range->first);
}

bool charset_has(const CharSet *set, uint32_t code_point) {
    return set->count > 0 &&
           bsearch(&code_point, set->items, set->count, sizeof(CharRange), compare_to_range);
}
