/* Matches records with labels, and adds up the verdicts. */
#include "cli/score/scorecard.h"

#include <math.h>

#include "cli/input/text/lines.h"

static const double Z_95 = 1.959964;

void scorecard_open(Scorecard *card, Golden *golden) {
    *card = (Scorecard){.golden = golden};
    card->entries = must_alloc(&card->arena, golden->label_count, sizeof *card->entries);
    card->fields = must_alloc(&card->arena, golden->field_count, sizeof *card->fields);
}

void scorecard_free(Scorecard *card) {
    arena_free(&card->arena);
}

bool scorecard_claim(Scorecard *card, const char *id, Entry **entry, Error *error) {
    const Label *label = golden_find(card->golden, id);
    *entry = label ? &card->entries[label - card->golden->labels] : NULL;
    if (!label) {
        card->unlabelled++;
        return true;
    }
    if ((*entry)->id)
        return fail(error,
                    "the golden id '%s' matches both %s and %s; leave one out, or give whole paths "
                    "as golden ids",
                    label->id, (*entry)->id, id);
    (*entry)->id = must_copy(&card->arena, id);
    return true;
}

bool scorecard_add(Scorecard *card, const Record *record, Error *error) {
    Entry *entry = NULL;
    if (!scorecard_claim(card, record->id->text, &entry, error))
        return false;
    if (!entry)
        return true;
    record_view(&entry->record, lines_keep(&card->arena, record->whole));
    if (card->keeps_text && record->document) {
        entry->text_length = record->document->text.length;
        entry->text_start = record->document->place.start;
        entry->text =
            must(arena_copy(&card->arena, record->document->text.data, entry->text_length));
    }
    return true;
}

static bool add_line(void *card, const Json *value, size_t line, Error *error) {
    Record record;
    if (!record_view(&record, value) || (!record.data && !json_get(value, "error")))
        return fail(error,
                    "line %zu is no record, which has an id and data or an error; make "
                    "records with file arguments or --records",
                    line);
    return scorecard_add(card, &record, error);
}

bool scorecard_read(Scorecard *card, const char *path, Error *error) {
    Stream *stream = stream_open(path, NULL, error);
    return (stream && lines_visit(stream, add_line, card, error)) ||
           fail(error, "records %s: %s", path, error->message);
}

void tally_add(Tally *tally, const size_t counts[OUTCOMES]) {
    size_t total = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++) {
        tally->counts[outcome] += counts[outcome];
        total += counts[outcome];
    }
    double right = (double)counts[OUTCOME_RIGHT];
    tally->total += total;
    tally->documents += total > 0;
    tally->right_squares += right * right;
    tally->products += right * (double)total;
    tally->total_squares += (double)total * (double)total;
}

/* `by_field` is scratch, and zero before and after. */
static void count_entry(Scorecard *card, Entry *entry, size_t (*by_field)[OUTCOMES]) {
    size_t all[OUTCOMES] = {0}, whole[OUTCOMES] = {0};
    for (size_t i = 0; i < entry->verdict_count; i++) {
        const Verdict *verdict = &entry->verdicts[i];
        by_field[verdict->field->index][verdict->outcome]++;
        all[verdict->outcome]++;
        card->ambiguous += verdict->ambiguous;
    }
    for (size_t i = 0; i < entry->verdict_count; i++) {
        size_t field = entry->verdicts[i].field->index;
        tally_add(&card->fields[field], by_field[field]);
        for (int outcome = 0; outcome < OUTCOMES; outcome++)
            by_field[field][outcome] = 0;
    }
    entry->mistakes = entry->verdict_count - all[OUTCOME_RIGHT];
    whole[entry->mistakes ? OUTCOME_WRONG : OUTCOME_RIGHT] = 1;
    tally_add(&card->values, all);
    tally_add(&card->documents, whole);
    card->missing += !entry->id;
    card->failed += entry->id && !entry->record.data;
}

static void score_entry(Scorecard *card, const Label *label, Entry *entry) {
    const Json *data = entry->record.data;
    const Value *got = data ? golden_prepare(card->golden, &card->arena, data) : NULL;
    Buffer verdicts = {0};
    entry->missed_rows = compare_values(card->golden, &label->value, got, &verdicts);
    entry->verdicts = must(arena_copy(&card->arena, verdicts.data, verdicts.length));
    entry->verdict_count = verdicts.length / sizeof(Verdict);
    buffer_free(&verdicts);
}

void scorecard_count(Scorecard *card) {
    const Golden *golden = card->golden;
    size_t(*by_field)[OUTCOMES] = must_alloc(&card->arena, golden->field_count, sizeof *by_field);
    for (size_t i = 0; i < golden->label_count; i++) {
        score_entry(card, &golden->labels[i], &card->entries[i]);
        count_entry(card, &card->entries[i], by_field);
    }
}

double tally_accuracy(const Tally *tally) {
    return tally->total ? (double)tally->counts[OUTCOME_RIGHT] / (double)tally->total : 0;
}

double tally_effective_size(const Tally *tally) {
    double share = tally_accuracy(tally), total = (double)tally->total;
    if (share == 0 || share == 1)
        return (double)tally->documents;
    double squared_error =
        tally->right_squares - 2 * share * tally->products + share * share * tally->total_squares;
    return squared_error > 1e-9 ? fmin(total, share * (1 - share) * total * total / squared_error)
                                : total;
}

Interval tally_interval(const Tally *tally) {
    if (tally->total == 0)
        return (Interval){0, 1};
    const double z = Z_95;
    double share = tally_accuracy(tally), size = tally_effective_size(tally),
           correction = z * z / size;
    double centre = (share + correction / 2) / (1 + correction);
    double half_width =
        z * sqrt(share * (1 - share) / size + correction / (4 * size)) / (1 + correction);
    return (Interval){share == 0 ? 0 : centre - half_width, share == 1 ? 1 : centre + half_width};
}

size_t tally_size_needed(double accuracy) {
    return (size_t)ceil(Z_95 * Z_95 * accuracy / (1 - accuracy));
}
