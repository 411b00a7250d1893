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
    Buffer *verdicts; /* NULL while a pairing is only tried */
    int right, mistakes;
    size_t missed_rows;
} Judge;

typedef enum { DIFFERENT, AMBIGUOUS, SAME } Likeness;

/* Single values. */

/* --locale decides; else the field's golden values do, if they agree. */
static int choose_habit(int of_locale, unsigned proven) {
    return of_locale != HABIT_UNKNOWN ? of_locale
           : proven == 1              ? 0
           : proven == 2              ? 1
                                      : HABIT_UNKNOWN;
}

/* `same` holds the answer under each habit. */
static Likeness under_habit(const bool same[HABITS], int habit) {
    if (same[0] == same[1] || habit != HABIT_UNKNOWN)
        return same[habit == 1] ? SAME : DIFFERENT;
    return AMBIGUOUS;
}

/* A spreadsheet saves a date in an unformatted cell as its count of days since 30 December 1899. */
static int day_of_serial(const Json *cell) {
    enum { SERIAL_OF_1970 = 25569, DAY_SECONDS = 86400 };
    if (cell->length != 5 || strspn(cell->text, "0123456789") != 5)
        return 0;
    time_t seconds = (time_t)(strtol(cell->text, NULL, 10) - SERIAL_OF_1970) * DAY_SECONDS;
    struct tm day;
    return gmtime_r(&seconds, &day)
               ? (day.tm_year + 1900) * 10000 + (day.tm_mon + 1) * 100 + day.tm_mday
               : 0;
}

static Likeness compare_days(const Golden *golden, const Value *want, const Value *got) {
    const Spelling *a = &want->spelling, *b = &got->spelling;
    if (a->has_time || b->has_time || (a->may_be_code && b->may_be_code))
        return DIFFERENT;
    int serial = golden->from_cells ? day_of_serial(want->json) : 0;
    bool same[HABITS];
    for (int habit = 0; habit < HABITS; habit++) {
        int a_day = serial ? serial : a->day[a->day[habit] ? habit : !habit];
        same[habit] = a_day && a_day == b->day[b->day[habit] ? habit : !habit];
    }
    return under_habit(same, choose_habit(golden->speller.date_habit, want->field->date_habits));
}

static Likeness compare_spelled_number(const Golden *golden, const Value *want, const Value *text,
                                       const Json *number) {
    if (golden->is_own_csv && text == want && json_is_text(text->json, number->text))
        return SAME;
    const char *const *readings = text->spelling.number;
    bool same[HABITS];
    for (int habit = 0; habit < HABITS; habit++) {
        const char *reading = readings[readings[habit] ? habit : !habit];
        same[habit] = reading && json_compare_numbers(reading, strlen(reading), number->text,
                                                      number->length) == 0;
    }
    int habit = choose_habit(golden->speller.number_habit, want->field->number_habits);
    bool has_comma = strchr(text->json->text, ',');
    if (golden->is_own_csv && text == want && !has_comma)
        habit = HABIT_POINT;
    /* With nothing to say otherwise, 1.234 is what it is in JSON. */
    if (habit == HABIT_UNKNOWN && same[HABIT_POINT] && !has_comma)
        return SAME;
    return under_habit(same, habit);
}

static Likeness compare_leaves(const Golden *golden, const Value *want, const Value *got) {
    if (json_compare(want->json, got->json) == 0)
        return SAME;
    bool want_is_text = want->json->type == JSON_STRING,
         got_is_text = got->json->type == JSON_STRING;
    if (want_is_text && got_is_text && !golden->strict)
        return words_same(&want->spelling.words, &got->spelling.words)
                   ? SAME
                   : compare_days(golden, want, got);
    /* A cell of CSV has no type, so there even --strict must read it. */
    if (want_is_text == got_is_text || (golden->strict && !(golden->from_cells && want_is_text)))
        return DIFFERENT;
    const Value *text = want_is_text ? want : got;
    const Json *other = want_is_text ? got->json : want->json;
    if (other->type == JSON_NUMBER)
        return compare_spelled_number(golden, want, text, other);
    return other->type == JSON_BOOLEAN && strcmp(text->spelling.folded, other->text) == 0
               ? SAME
               : DIFFERENT;
}

/* Whole values. */

static void give(Judge *judge, Verdict verdict) {
    if (verdict.want && !verdict.field)
        verdict.field = verdict.want->field;
    judge->right += verdict.outcome == OUTCOME_RIGHT;
    judge->mistakes += verdict.outcome != OUTCOME_RIGHT;
    if (judge->verdicts)
        must_push(judge->verdicts, &verdict, sizeof verdict);
}

static bool is_nothing(const Judge *judge, const Value *value) {
    if (!value)
        return true;
    const Json *json = value->json;
    /* An empty cell can stand for an empty string too. */
    return json->type == JSON_NULL || (json->type >= JSON_ARRAY && json->count == 0) ||
           (judge->golden->from_cells && json->type == JSON_STRING && json->length == 0);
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

/* Gives the outcome to each leaf of a golden value. A null cannot be missed. */
static void give_to_leaves(Judge *judge, Outcome outcome, const Value *want, const Value *got) {
    bool is_row = want->json->type == JSON_OBJECT && want->json->count > 0 && !want->json->key;
    judge->missed_rows += is_row && outcome == OUTCOME_MISSED;
    for (size_t i = 0; i < want->json->count; i++)
        give_to_leaves(judge, outcome, &want->items[i], got);
    if (want->json->count == 0 && (outcome != OUTCOME_MISSED || !is_nothing(judge, want)))
        give(judge, (Verdict){outcome, .want = want, .got = got});
}

/* Counts each value inside `got` that stands in a labelled field. */
static void give_invented_leaves(Judge *judge, const Value *got) {
    for (size_t i = 0; i < got->json->count; i++)
        give_invented_leaves(judge, &got->items[i]);
    if (got->json->count == 0 && got->field && !is_nothing(judge, got))
        give(judge, (Verdict){OUTCOME_INVENTED, got->field, .got = got});
}

/* `got` stands where `want`, if there is one, says that nothing should. */
static void give_invented(Judge *judge, const Field *field, const Value *want, const Value *got) {
    int before = judge->mistakes;
    if (got->json->count > 0)
        give_invented_leaves(judge, got);
    if (judge->mistakes == before)
        give(judge, (Verdict){OUTCOME_INVENTED, field, want, .got = got});
}

static void compare(Judge *judge, const Value *want, const Value *got);

static const Value *find_member(const Value *object, const char *key, size_t length) {
    const Json *member = object ? json_find(object->json, key, length) : NULL;
    return member ? &object->items[member - object->json->items] : NULL;
}

/* A heading may be typed as "Invoice Number" for the key invoice_number. */
static bool is_heading_of(const char *heading, const Json *member) {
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

static void compare_row(Judge *judge, const Value *row, const Value *got) {
    for (size_t i = 0; i < row->json->count; i++) {
        const char *heading = row->json->items[i].key;
        const Value *found = find_column(got, heading);
        compare(judge, &row->items[i], !found && strcmp(heading, "data") == 0 ? got : found);
    }
}

static void compare_objects(Judge *judge, const Value *want, const Value *got) {
    for (size_t i = 0; i < want->json->count; i++) {
        const Json *member = &want->json->items[i];
        compare(judge, &want->items[i], find_member(got, member->key, member->key_length));
    }
    for (size_t i = 0; got && i < got->json->count; i++) {
        const Json *member = &got->json->items[i];
        if (!find_member(want, member->key, member->key_length))
            give_invented_leaves(judge, &got->items[i]);
    }
}

static int gain_of(const Golden *golden, const Value *want, const Value *got) {
    Judge trial = {.golden = golden};
    compare(&trial, want, got);
    return 2 * trial.right + (trial.mistakes == 0);
}

static void pair_items(Judge *judge, const Field *field, const Value *want, size_t want_count,
                       const Value *got, size_t got_count) {
    size_t size = want_count > got_count ? want_count : got_count;
    size_t *want_of = must(calloc(size + 1, sizeof *want_of));
    for (size_t j = 0; j < size; j++)
        want_of[j] = j;
    if (!judge->golden->strict && size > 1)
        pairing_find(&(Pairing){want, got, want_count, got_count, gain_of, judge->golden}, want_of);
    for (size_t j = 0; j < size; j++) {
        if (want_of[j] < want_count && j < got_count && want[want_of[j]].json->type == JSON_OBJECT)
            judge->missed_rows += value_is_blank(&got[j]) && !value_is_blank(&want[want_of[j]]);
        if (want_of[j] >= want_count)
            give_invented(judge, field, NULL, &got[j]);
        else if (j >= got_count)
            give_to_leaves(judge,
                           is_nothing(judge, &want[want_of[j]]) ? OUTCOME_WRONG : OUTCOME_MISSED,
                           &want[want_of[j]], NULL);
        else
            compare(judge, &want[want_of[j]], &got[j]);
    }
    free(want_of);
}

/* Keeps the pair's verdicts if it has no mistake. */
static bool take_if_right(Judge *judge, const Value *want, const Value *got) {
    Judge trial = {.golden = judge->golden};
    compare(&trial, want, got);
    if (trial.mistakes == 0 && judge->verdicts)
        compare(judge, want, got);
    else if (trial.mistakes == 0)
        judge->right += trial.right;
    return trial.mistakes == 0;
}

static void compare_arrays(Judge *judge, const Value *want, const Value *got) {
    size_t start = 0, want_end = want->json->count, got_end = got->json->count;
    /* A lone pair needs no trial, which keeps deeply nested arrays from taking exponential time. */
    bool by_place = judge->golden->strict || (want_end == 1 && got_end == 1);
    while (!by_place && start < want_end && start < got_end &&
           take_if_right(judge, &want->items[start], &got->items[start]))
        start++;
    while (!by_place && start + 1 < want_end && start + 1 < got_end &&
           take_if_right(judge, &want->items[want_end - 1], &got->items[got_end - 1])) {
        want_end--;
        got_end--;
    }
    pair_items(judge, want->field, want->items + start, want_end - start, got->items + start,
               got_end - start);
}

static void compare(Judge *judge, const Value *want, const Value *got) {
    JsonType type = want->json->type;
    if (is_nothing(judge, want) && is_nothing(judge, got)) {
        give(judge, (Verdict){OUTCOME_RIGHT, .want = want, .got = got});
    } else if (is_nothing(judge, want)) {
        give_invented(judge, want->field, want, got);
    } else if (is_nothing(judge, got) && type == JSON_OBJECT) {
        compare_objects(judge, want, NULL);
    } else if (is_nothing(judge, got)) {
        int before = judge->mistakes;
        give_to_leaves(judge, OUTCOME_MISSED, want, type == JSON_ARRAY ? NULL : got);
        if (judge->mistakes == before)
            give(judge, (Verdict){OUTCOME_MISSED, .want = want, .got = got});
    } else if (type >= JSON_ARRAY && type != got->json->type) {
        give_to_leaves(judge, OUTCOME_WRONG, want, got);
    } else if (type == JSON_OBJECT) {
        compare_objects(judge, want, got);
    } else if (type == JSON_ARRAY) {
        compare_arrays(judge, want, got);
    } else {
        Likeness likeness = compare_leaves(judge->golden, want, got);
        give(judge, (Verdict){likeness == SAME ? OUTCOME_RIGHT : OUTCOME_WRONG, .want = want,
                              .got = got, .ambiguous = likeness == AMBIGUOUS});
    }
}

size_t compare_values(const Golden *golden, const Value *want, const Value *got, Buffer *verdicts) {
    Judge judge = {.golden = golden, .verdicts = verdicts};
    if (!got)
        give_to_leaves(&judge, OUTCOME_FAILED, want, NULL);
    else if (golden->from_cells)
        compare_row(&judge, want, got);
    else
        compare(&judge, want, got);
    return judge.missed_rows;
}
