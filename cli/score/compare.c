/* The rules by which two values are the same. */
#include "cli/score/compare.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/input/text/stream.h"
#include "cli/score/pairing.h"

const char *const outcome_names[OUTCOMES] = {"right", "wrong", "invented", "missed", "failed"};

typedef struct {
    const Golden *golden;
    Buffer *verdicts; /* NULL while candidate pairs are scored */
    int right, mistakes;
    size_t missed_rows;
} Comparer;

/* Single values. */

/* --locale decides; else the field's golden values do, if they agree. */
static int choose_convention(int of_locale, unsigned proven) {
    return of_locale != CONVENTION_UNKNOWN ? of_locale
           : proven == 1                   ? 0
           : proven == 2                   ? 1
                                           : CONVENTION_UNKNOWN;
}

/* `same` holds the answer under each convention. */
static Match under_convention(const bool same[CONVENTIONS], int convention) {
    if (same[0] == same[1] || convention != CONVENTION_UNKNOWN)
        return same[convention == 1] ? SAME : DIFFERENT;
    return AMBIGUOUS;
}

int day_of_serial(const Json *cell) {
    enum { SERIAL_OF_1970 = 25569, DAY_SECONDS = 86400 };
    if (cell->length != 5 || strspn(cell->text, "0123456789") != 5)
        return 0;
    time_t seconds = (time_t)(strtol(cell->text, NULL, 10) - SERIAL_OF_1970) * DAY_SECONDS;
    struct tm day;
    return gmtime_r(&seconds, &day)
               ? (day.tm_year + 1900) * 10000 + (day.tm_mon + 1) * 100 + day.tm_mday
               : 0;
}

static Match compare_days(const Golden *golden, const Value *want, const Value *got) {
    const ParsedText *a = &want->parsed, *b = &got->parsed;
    if (a->has_time || b->has_time || (a->may_be_code && b->may_be_code))
        return DIFFERENT;
    int serial = golden->from_cells ? day_of_serial(want->json) : 0;
    bool same[CONVENTIONS];
    for (int convention = 0; convention < CONVENTIONS; convention++) {
        int a_day = serial ? serial : a->day[a->day[convention] ? convention : !convention];
        same[convention] = a_day && a_day == b->day[b->day[convention] ? convention : !convention];
    }
    return under_convention(
        same, choose_convention(golden->parser.date_convention, want->field->date_conventions));
}

static Match compare_text_with_number(const Golden *golden, const Value *want, const Value *text,
                                      const Json *number) {
    if (golden->is_own_csv && text == want && json_is_text(text->json, number->text))
        return SAME;
    const char *const *readings = text->parsed.number;
    bool same[CONVENTIONS];
    for (int convention = 0; convention < CONVENTIONS; convention++) {
        const char *reading = readings[readings[convention] ? convention : !convention];
        same[convention] = reading && json_compare_numbers(reading, strlen(reading), number->text,
                                                           number->length) == 0;
    }
    int convention =
        choose_convention(golden->parser.number_convention, want->field->number_conventions);
    bool has_comma = strchr(text->json->text, ',');
    if (golden->is_own_csv && text == want && !has_comma)
        convention = CONVENTION_POINT;
    /* Without a known convention, 1.234 is read as in JSON. */
    if (convention == CONVENTION_UNKNOWN && same[CONVENTION_POINT] && !has_comma)
        return SAME;
    return under_convention(same, convention);
}

Match compare_leaves(const Golden *golden, const Value *want, const Value *got) {
    if (json_compare(want->json, got->json) == 0)
        return SAME;
    bool want_is_text = want->json->type == JSON_STRING,
         got_is_text = got->json->type == JSON_STRING;
    if (want_is_text && got_is_text && !golden->strict)
        return words_same(&want->parsed.words, &got->parsed.words)
                   ? SAME
                   : compare_days(golden, want, got);
    /* A cell of CSV has no type, so there even --strict must read it. */
    if (want_is_text == got_is_text || (golden->strict && !(golden->from_cells && want_is_text)))
        return DIFFERENT;
    const Value *text = want_is_text ? want : got;
    const Json *other = want_is_text ? got->json : want->json;
    if (other->type == JSON_NUMBER)
        return compare_text_with_number(golden, want, text, other);
    return other->type == JSON_BOOLEAN && strcmp(text->parsed.folded, other->text) == 0 ? SAME
                                                                                        : DIFFERENT;
}

/* Whole values. */

static void add_verdict(Comparer *comparer, Verdict verdict) {
    if (verdict.want && !verdict.field)
        verdict.field = verdict.want->field;
    comparer->right += verdict.outcome == OUTCOME_RIGHT;
    comparer->mistakes += verdict.outcome != OUTCOME_RIGHT;
    if (comparer->verdicts)
        must_push(comparer->verdicts, &verdict, sizeof verdict);
}

static bool is_nothing(const Comparer *comparer, const Value *value) {
    if (!value)
        return true;
    const Json *json = value->json;
    /* An empty cell can stand for an empty string too. */
    return json->type == JSON_NULL || (json->type >= JSON_ARRAY && json->count == 0) ||
           (comparer->golden->from_cells && json->type == JSON_STRING && json->length == 0);
}

bool value_is_blank(const Value *value) {
    if (!value)
        return true;
    const Json *json = value->json;
    for (size_t i = 0; i < json->count; i++)
        if (!value_is_blank(&value->items[i]))
            return false;
    return json->type == JSON_NULL || json->type >= JSON_ARRAY ||
           (json->type == JSON_STRING && text_is_blank(json->text, json->length));
}

/* Adds a verdict with that outcome for each leaf of a golden value. A null cannot be missed. */
static void add_leaf_verdicts(Comparer *comparer, Outcome outcome, const Value *want,
                              const Value *got) {
    bool is_row = want->json->type == JSON_OBJECT && want->json->count > 0 && !want->json->key;
    comparer->missed_rows += is_row && outcome == OUTCOME_MISSED;
    for (size_t i = 0; i < want->json->count; i++)
        add_leaf_verdicts(comparer, outcome, &want->items[i], got);
    if (want->json->count == 0 && (outcome != OUTCOME_MISSED || !is_nothing(comparer, want)))
        add_verdict(comparer, (Verdict){outcome, .want = want, .got = got});
}

/* Counts each value inside `got` that stands in a labelled field. */
static void add_invented_leaves(Comparer *comparer, const Value *got) {
    for (size_t i = 0; i < got->json->count; i++)
        add_invented_leaves(comparer, &got->items[i]);
    if (got->json->count == 0 && got->field && !is_nothing(comparer, got))
        add_verdict(comparer, (Verdict){OUTCOME_INVENTED, got->field, .got = got});
}

/* Counts `got` as invented. `want` is NULL or empty. */
static void add_invented(Comparer *comparer, const Field *field, const Value *want,
                         const Value *got) {
    int before = comparer->mistakes;
    if (got->json->count > 0)
        add_invented_leaves(comparer, got);
    if (comparer->mistakes == before)
        add_verdict(comparer, (Verdict){OUTCOME_INVENTED, field, want, .got = got});
}

static void compare(Comparer *comparer, const Value *want, const Value *got);

static const Value *find_member(const Value *object, const char *key, size_t length) {
    const Json *member = object ? json_find(object->json, key, length) : NULL;
    return member ? &object->items[member - object->json->items] : NULL;
}

bool is_heading_of(const char *heading, const Json *member) {
    for (size_t i = 0; i < member->key_length; i++)
        if (!heading[i] ||
            (tolower((unsigned char)heading[i]) != tolower((unsigned char)member->key[i]) &&
             !(heading[i] == ' ' && member->key[i] == '_')))
            return false;
    return !heading[member->key_length] || heading[member->key_length] == '.';
}

/* Follows a column's name, such as "address.city". */
static const Value *find_column(const Value *object, const char *heading) {
    if (!object || object->json->type != JSON_OBJECT)
        return NULL;
    const Value *found = find_member(object, heading, strlen(heading));
    for (size_t i = 0; !found && i < object->json->count; i++) {
        const Json *member = &object->json->items[i];
        if (!is_heading_of(heading, member))
            continue;
        const char *rest = heading + member->key_length;
        found = *rest ? find_column(&object->items[i], rest + 1) : &object->items[i];
    }
    return found;
}

static void compare_row(Comparer *comparer, const Value *row, const Value *got) {
    for (size_t i = 0; i < row->json->count; i++) {
        const char *heading = row->json->items[i].key;
        const Value *found = find_column(got, heading);
        compare(comparer, &row->items[i], !found && strcmp(heading, "data") == 0 ? got : found);
    }
}

static void compare_objects(Comparer *comparer, const Value *want, const Value *got) {
    for (size_t i = 0; i < want->json->count; i++) {
        const Json *member = &want->json->items[i];
        compare(comparer, &want->items[i], find_member(got, member->key, member->key_length));
    }
    for (size_t i = 0; got && i < got->json->count; i++) {
        const Json *member = &got->json->items[i];
        if (!find_member(want, member->key, member->key_length))
            add_invented_leaves(comparer, &got->items[i]);
    }
}

static int gain_of(const Golden *golden, const Value *want, const Value *got) {
    Comparer trial = {.golden = golden};
    compare(&trial, want, got);
    return 2 * trial.right + (trial.mistakes == 0);
}

static void pair_items(Comparer *comparer, const Field *field, const Value *want, size_t want_count,
                       const Value *got, size_t got_count) {
    size_t size = want_count > got_count ? want_count : got_count;
    size_t *want_of = must(calloc(size + 1, sizeof *want_of));
    for (size_t j = 0; j < size; j++)
        want_of[j] = j;
    if (!comparer->golden->strict && size > 1)
        pairing_find(&(Pairing){want, got, want_count, got_count, gain_of, comparer->golden},
                     want_of);
    for (size_t j = 0; j < size; j++) {
        if (want_of[j] < want_count && j < got_count && want[want_of[j]].json->type == JSON_OBJECT)
            comparer->missed_rows += value_is_blank(&got[j]) && !value_is_blank(&want[want_of[j]]);
        if (want_of[j] >= want_count)
            add_invented(comparer, field, NULL, &got[j]);
        else if (j >= got_count)
            add_leaf_verdicts(
                comparer, is_nothing(comparer, &want[want_of[j]]) ? OUTCOME_WRONG : OUTCOME_MISSED,
                &want[want_of[j]], NULL);
        else
            compare(comparer, &want[want_of[j]], &got[j]);
    }
    free(want_of);
}

/* Keeps the pair's verdicts if it has no mistake. */
static bool take_if_right(Comparer *comparer, const Value *want, const Value *got) {
    Comparer trial = {.golden = comparer->golden};
    compare(&trial, want, got);
    if (trial.mistakes == 0 && comparer->verdicts)
        compare(comparer, want, got);
    else if (trial.mistakes == 0)
        comparer->right += trial.right;
    return trial.mistakes == 0;
}

static void compare_arrays(Comparer *comparer, const Value *want, const Value *got) {
    size_t start = 0, want_end = want->json->count, got_end = got->json->count;
    /* A lone pair needs no trial, which keeps deeply nested arrays from taking exponential time. */
    bool by_place = comparer->golden->strict || (want_end == 1 && got_end == 1);
    while (!by_place && start < want_end && start < got_end &&
           take_if_right(comparer, &want->items[start], &got->items[start]))
        start++;
    while (!by_place && start + 1 < want_end && start + 1 < got_end &&
           take_if_right(comparer, &want->items[want_end - 1], &got->items[got_end - 1])) {
        want_end--;
        got_end--;
    }
    pair_items(comparer, want->field, want->items + start, want_end - start, got->items + start,
               got_end - start);
}

static void compare(Comparer *comparer, const Value *want, const Value *got) {
    JsonType type = want->json->type;
    if (is_nothing(comparer, want) && is_nothing(comparer, got)) {
        add_verdict(comparer, (Verdict){OUTCOME_RIGHT, .want = want, .got = got});
    } else if (is_nothing(comparer, want)) {
        add_invented(comparer, want->field, want, got);
    } else if (is_nothing(comparer, got) && type == JSON_OBJECT) {
        compare_objects(comparer, want, NULL);
    } else if (is_nothing(comparer, got)) {
        int before = comparer->mistakes;
        add_leaf_verdicts(comparer, OUTCOME_MISSED, want, type == JSON_ARRAY ? NULL : got);
        if (comparer->mistakes == before)
            add_verdict(comparer, (Verdict){OUTCOME_MISSED, .want = want, .got = got});
    } else if (type >= JSON_ARRAY && type != got->json->type) {
        add_leaf_verdicts(comparer, OUTCOME_WRONG, want, got);
    } else if (type == JSON_OBJECT) {
        compare_objects(comparer, want, got);
    } else if (type == JSON_ARRAY) {
        compare_arrays(comparer, want, got);
    } else {
        Match match = compare_leaves(comparer->golden, want, got);
        add_verdict(comparer, (Verdict){match == SAME ? OUTCOME_RIGHT : OUTCOME_WRONG, .want = want,
                                        .got = got, .ambiguous = match == AMBIGUOUS});
    }
}

size_t compare_values(const Golden *golden, const Value *want, const Value *got, Buffer *verdicts) {
    Comparer comparer = {.golden = golden, .verdicts = verdicts};
    if (!got)
        add_leaf_verdicts(&comparer, OUTCOME_FAILED, want, NULL);
    else if (golden->from_cells)
        compare_row(&comparer, want, got);
    else
        compare(&comparer, want, got);
    return comparer.missed_rows;
}
