/* Turns verdicts and evidence into predictions. */
#include "cli/score/confidence.h"

#include <math.h>
#include <stdlib.h>

static double confidence_of(const Json *evidence) {
    const Json *value = json_get(evidence, "confidence");
    double confidence = value && value->type == JSON_NUMBER ? strtod(value->text, NULL) : NAN;
    return confidence >= 0 && confidence <= 1 ? confidence : NAN;
}

static double lowest_confidence(const Record *record) {
    double lowest = NAN;
    for (size_t i = 0; record->data && record->evidence && i < record->evidence->count; i++)
        lowest = fmin(lowest, confidence_of(&record->evidence->items[i]));
    return lowest;
}

static bool has_other_warning(const Record *record) {
    for (size_t i = 0; record->warnings && i < record->warnings->count; i++)
        if (!json_is_text(json_get(&record->warnings->items[i], "code"), "low_confidence"))
            return true;
    return false;
}

/* Gives the number of mistakes that have no confidence in a record that has some. */
static size_t add_values(const Entry *entry, size_t document, Buffer *list) {
    bool has_confidence = !isnan(lowest_confidence(&entry->record));
    size_t unranked = 0;
    for (size_t i = 0; i < entry->verdict_count; i++) {
        const Value *got = entry->verdicts[i].got;
        if (got && i > 0 && got == entry->verdicts[i - 1].got)
            continue; /* one value in place of several */
        Prediction value = {got ? confidence_of(json_get(entry->record.evidence, got->pointer))
                                : NAN,
                            entry->verdicts[i].outcome == OUTCOME_RIGHT, document};
        if (has_confidence && isnan(value.confidence))
            unranked += !value.is_right;
        else
            must_push(list, &value, sizeof value);
    }
    return unranked;
}

void confidence_score(ConfidenceScore *score, const Scorecard *card) {
    size_t count = card->golden->label_count;
    Prediction *records = must(calloc(count, sizeof *records));
    Buffer values = {0};
    score->unranked = 0;
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = &card->entries[i];
        score->unranked += add_values(entry, i, &values);
        records[i] = (Prediction){
            has_other_warning(&entry->record) ? NAN : lowest_confidence(&entry->record),
            entry->mistakes == 0, i};
    }
    precision_measure(&score->values, (const Prediction *)must_data(&values),
                      values.length / sizeof(Prediction));
    precision_measure(&score->records, records, count);
    buffer_free(&values);
    free(records);
}
