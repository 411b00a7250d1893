/* Pairs two runs document by document, and decides whether the later one dropped. */
#include "cli/report/baseline.h"

#include <math.h>
#include <stdlib.h>

static const double SIGNIFICANT = 0.05;
/* In a small set, one value is a large share of its field. */
enum { MIN_NEW_MISTAKES = 2 };

typedef struct {
    size_t worse, better; /* documents */
    long rise;            /* in mistakes, in the document at hand */
} Signs;

typedef struct {
    Signs signs;
    long new_mistakes; /* net of those that were fixed */
    size_t values;     /* that the golden file gives, without nulls */
} FieldChange;

/* The p-value of a one-sided sign test. */
static double sign_test(const Signs *signs) {
    double trials = (double)(signs->worse + signs->better), p_value = 0;
    for (size_t successes = 0; successes <= signs->better; successes++)
        p_value += exp(lgamma(trials + 1) - lgamma((double)successes + 1) -
                       lgamma(trials - (double)successes + 1) - trials * log(2));
    return fmin(p_value, 1);
}

static void close_document(Signs *signs) {
    signs->worse += signs->rise > 0;
    signs->better += signs->rise < 0;
    signs->rise = 0;
}

/* Lists of changes. */

/* Orders verdicts by their golden value, or by their field if they have none. */
static int order_by_subject(const Verdict *a, const Verdict *b) {
    uintptr_t first = (uintptr_t)a->want, second = (uintptr_t)b->want;
    if (first == second) {
        first = a->field->index;
        second = b->field->index;
    }
    return (first > second) - (first < second);
}

static int by_subject(const void *first, const void *second) {
    const Verdict *a = *(const Verdict *const *)first, *b = *(const Verdict *const *)second;
    int order = order_by_subject(a, b);
    return order ? order : (a > b) - (a < b);
}

static const Verdict **sort_verdicts(const Entry *entry) {
    const Verdict **sorted = must(calloc(entry->verdict_count + 1, sizeof(Verdict *)));
    for (size_t i = 0; i < entry->verdict_count; i++)
        sorted[i] = &entry->verdicts[i];
    qsort(sorted, entry->verdict_count, sizeof(Verdict *), by_subject);
    return sorted;
}

/* Gives, for each of the entry's verdicts, the other run's verdict on the same golden value, or
 * NULL. Values that the golden file lacks are paired in their order within a field. */
static const Verdict **find_counterparts(const Entry *entry, const Entry *other) {
    const Verdict **own = sort_verdicts(entry), **others = sort_verdicts(other);
    const Verdict **counterparts = must(calloc(entry->verdict_count + 1, sizeof(Verdict *)));
    for (size_t i = 0, j = 0; i < entry->verdict_count && j < other->verdict_count;) {
        int order = order_by_subject(own[i], others[j]);
        if (order == 0)
            counterparts[own[i] - entry->verdicts] = others[j];
        i += order <= 0;
        j += order >= 0;
    }
    free(own);
    free(others);
    return counterparts;
}

static bool differ(const Value *a, const Value *b) {
    return a && b ? json_compare(a->json, b->json) != 0 : a != b;
}

/* Lists the mistakes of `entry` that `other` does not have. */
static void list_changes(Comparison *comparison, const Label *label, const Entry *entry,
                         const Entry *other, bool entry_is_now) {
    const Verdict **counterparts = find_counterparts(entry, other);
    for (size_t i = 0; i < entry->verdict_count; i++) {
        const Verdict *mistake = &entry->verdicts[i], *counterpart = counterparts[i];
        if (mistake->outcome == OUTCOME_RIGHT)
            continue;
        const Value *others = counterpart ? counterpart->got : NULL;
        Change change = {label, mistake, entry_is_now ? others : mistake->got,
                         entry_is_now ? mistake->got : others};
        if (!counterpart || counterpart->outcome == OUTCOME_RIGHT)
            must_push(entry_is_now ? &comparison->worse : &comparison->better, &change,
                      sizeof change);
        else if (entry_is_now && others && differ(others, mistake->got))
            must_push(&comparison->changed, &change, sizeof change);
    }
    free(counterparts);
}

/* The gate. */

static void add_mistakes(FieldChange *fields, const Entry *entry, int step) {
    for (size_t i = 0; i < entry->verdict_count; i++) {
        FieldChange *field = &fields[entry->verdicts[i].field->index];
        if (entry->verdicts[i].outcome != OUTCOME_RIGHT) {
            field->signs.rise += step;
            field->new_mistakes += step;
        }
    }
}

static void count_golden_values(FieldChange *fields, const Value *value) {
    for (size_t i = 0; i < value->json->count; i++)
        count_golden_values(fields, &value->items[i]);
    fields[value->field->index].values +=
        value->json->type != JSON_NULL && value->json->type < JSON_ARRAY;
}

static void add_values(Tally *tally, const Entry *entry) {
    tally->total += entry->verdict_count;
    tally->counts[OUTCOME_RIGHT] += entry->verdict_count - entry->mistakes;
}

static void close_fields(FieldChange *fields, const Entry *entry) {
    for (size_t i = 0; i < entry->verdict_count; i++)
        close_document(&fields[entry->verdicts[i].field->index].signs);
}

static bool is_right_value(const Verdict *verdict) {
    return verdict->outcome == OUTCOME_RIGHT && !value_is_blank(verdict->want);
}

static size_t count_right_values(const Entry *entry) {
    size_t count = 0;
    for (size_t i = 0; i < entry->verdict_count; i++)
        count += is_right_value(&entry->verdicts[i]);
    return count;
}

/* Whether the record has lost all its right values. One value that became another is an ordinary
 * mistake. */
static bool is_emptied(const Entry *old, const Entry *new) {
    size_t right_before = count_right_values(old);
    if (right_before == 0 || count_right_values(new) > 0)
        return false;
    bool has_values = false;
    for (size_t i = 0; i < new->verdict_count; i++)
        has_values |= !value_is_blank(new->verdicts[i].got);
    return right_before > 1 || !has_values;
}

/* The change in the number of a field's scalar array items, in one document. */
typedef struct {
    long right, missed;
} ItemChange;

static void add_items(ItemChange *fields, const Entry *entry, int step) {
    for (const Verdict *v = entry->verdicts; v < entry->verdicts + entry->verdict_count; v++) {
        if (value_is_blank(v->want) || v->want->json->key || !*v->want->pointer)
            continue;
        fields[v->field->index].right += v->outcome == OUTCOME_RIGHT ? step : 0;
        fields[v->field->index].missed += value_is_blank(v->got) ? step : 0;
    }
}

/* Adds up the items that went from right to missed in the entry's fields, and zeroes those. */
static size_t take_lost_items(ItemChange *fields, const Entry *entry) {
    size_t lost = 0;
    for (size_t i = 0; i < entry->verdict_count; i++) {
        ItemChange *field = &fields[entry->verdicts[i].field->index];
        if (field->right < 0 && field->missed > 0)
            lost += (size_t)(field->missed < -field->right ? field->missed : -field->right);
        *field = (ItemChange){0};
    }
    return lost;
}

/* Rows, and scalar items that were right, that the record no longer has. `fields` is scratch, and
 * zero before and after. */
static size_t count_lost_items(const Entry *old, const Entry *new, ItemChange *fields) {
    size_t rows = new->missed_rows > old->missed_rows ? new->missed_rows - old->missed_rows : 0;
    add_items(fields, new, 1);
    add_items(fields, old, -1);
    return rows + take_lost_items(fields, old) + take_lost_items(fields, new);
}

typedef struct {
    size_t count;
    const char *first_id;
} Loss;

static void add_loss(Loss *loss, size_t count, const Label *label) {
    if (loss->count == 0)
        loss->first_id = label->id;
    loss->count += count;
}

static bool find_loss(const Scorecard *before, const Scorecard *now, Error *reason) {
    const Golden *golden = now->golden;
    Loss gone = {0}, emptied = {0}, items = {0};
    ItemChange *fields = must(calloc(golden->field_count, sizeof *fields));
    for (size_t i = 0; i < golden->label_count; i++) {
        const Entry *old = &before->entries[i], *new = &now->entries[i];
        if (!old->record.data)
            continue;
        if (!new->record.data)
            add_loss(&gone, 1, &golden->labels[i]);
        else if (is_emptied(old, new))
            add_loss(&emptied, 1, &golden->labels[i]);
        else
            add_loss(&items, count_lost_items(old, new, fields), &golden->labels[i]);
    }
    free(fields);
    if (gone.count > 0)
        error_set(reason, "%zu records are gone or have failed, such as '%s'", gone.count,
                  gone.first_id);
    else if (emptied.count > 0)
        error_set(reason, "%zu records have lost all their right values, such as '%s'",
                  emptied.count, emptied.first_id);
    else if (items.count > 0)
        error_set(reason, "%zu rows or items of arrays are gone, as in '%s'", items.count,
                  items.first_id);
    return gone.count + emptied.count + items.count > 0;
}

static bool find_overall_drop(double was, double is, const Signs *documents, double max_drop,
                              Error *reason) {
    if (was - is > max_drop + 1e-12)
        error_set(reason, "field accuracy fell from %.1f%% to %.1f%%", was * 100, is * 100);
    else if (sign_test(documents) <= SIGNIFICANT)
        error_set(reason, "%zu documents got worse and %zu better", documents->worse,
                  documents->better);
    else
        return false;
    return true;
}

/* Each field is judged too, so that the others cannot hide its fall. The sign test has a Bonferroni
 * correction for the number of fields. */
static bool find_dropped_field(const Scorecard *now, const FieldChange *fields, double max_drop,
                               Error *reason) {
    const Golden *golden = now->golden;
    double tested = 0;
    for (size_t i = 0; i < golden->field_count; i++)
        tested += now->fields[i].total > 0;
    for (size_t i = 0; i < golden->field_count; i++) {
        const FieldChange *field = &fields[i];
        bool fell = field->new_mistakes >= MIN_NEW_MISTAKES &&
                    (double)field->new_mistakes > max_drop * (double)field->values + 1e-9;
        if (fell || sign_test(&field->signs) * tested <= SIGNIFICANT) {
            error_set(
                reason,
                "%s got worse in %zu documents and better in %zu: %+ld mistakes in %zu values",
                golden->fields[i]->name, field->signs.worse, field->signs.better,
                field->new_mistakes, field->values);
            return true;
        }
    }
    return false;
}

void baseline_compare(Comparison *comparison, const Scorecard *before, const Scorecard *now,
                      double max_drop) {
    const Golden *golden = now->golden;
    Signs documents = {0};
    FieldChange *fields = must(calloc(golden->field_count, sizeof *fields));
    *comparison = (Comparison){0};
    Tally values_before = {0}, values_now = {0};
    for (size_t i = 0; i < golden->label_count; i++) {
        const Entry *old = &before->entries[i], *new = &now->entries[i];
        list_changes(comparison, &golden->labels[i], new, old, true);
        list_changes(comparison, &golden->labels[i], old, new, false);
        /* A document that the baseline lacks can only improve, which could hide a loss elsewhere.
         */
        if (!old->record.data)
            continue;
        add_values(&values_before, old);
        add_values(&values_now, new);
        documents.rise = (long)new->mistakes - (long)old->mistakes;
        close_document(&documents);
        count_golden_values(fields, &golden->labels[i].value);
        add_mistakes(fields, new, 1);
        add_mistakes(fields, old, -1);
        close_fields(fields, new);
        close_fields(fields, old);
    }
    comparison->documents_worse = documents.worse;
    comparison->documents_better = documents.better;
    comparison->p_value = sign_test(&documents);

    Error *reason = &comparison->reason;
    comparison->dropped =
        find_loss(before, now, reason) ||
        find_overall_drop(tally_accuracy(&values_before), tally_accuracy(&values_now), &documents,
                          max_drop, reason) ||
        find_dropped_field(now, fields, max_drop, reason);
    free(fields);
}

void baseline_free(Comparison *comparison) {
    buffer_free(&comparison->worse);
    buffer_free(&comparison->better);
    buffer_free(&comparison->changed);
}
