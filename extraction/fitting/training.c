/* A document has too many runs of words to fit them all. So each round adds the rivals that score
 * best under the weights so far, and fits again. */
#include "extraction/fitting/training.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/fitting/regression.h"

enum { STEPS = 25, MAX_ITEMS = 8 };

static void add_values(Sample sample, const char *pointer, Buffer *samples) {
    const Json *value = sample.value;
    if (!*pointer && value->type < JSON_ARRAY)
        buffer_add(samples, &sample, sizeof sample);
    Buffer step = {0};
    for (size_t i = 0;
         *pointer && i < value->count && (value->type == JSON_OBJECT || i < MAX_ITEMS); i++) {
        sample.value = &value->items[i];
        buffer_truncate(&step, 0);
        samples->failed |=
            value->type == JSON_ARRAY
                ? !buffer_add_text(&step, "/*")
                : !json_write_pointer_step(&step, sample.value->key, sample.value->key_length);
        if (!samples->failed && step.length == 1 + strcspn(pointer + 1, "/") &&
            memcmp(step.data, pointer, step.length) == 0)
            add_values(sample, pointer + step.length, samples);
    }
    buffer_free(&step);
}

void samples_add(const Scored *scored, const FieldPlan *field, const Json *answer,
                 Buffer *samples) {
    add_values((Sample){scored, field, answer}, field->slot->pointer, samples);
}

typedef struct {
    FeatureSink sink;
    Training training;
    Regression regression;
    Buffer *entered; /* for each sample, its Contenders that have rows */
} Trainer;

static void record(FeatureSink *sink, Feature feature, const Atom *atoms, size_t count) {
    Trainer *trainer = (Trainer *)sink;
    if (!trainer->training.keeps || trainer->training.keeps(atoms, count))
        regression_add_feature(&trainer->regression, feature, atoms, count);
}

static void add_rows(Trainer *trainer, const Sample *sample, size_t index, const Entrant *entrants,
                     size_t count, float least, bool are_right) {
    Buffer *entered = &trainer->entered[index];
    for (const Entrant *entrant = entrants; entrant < entrants + count && entrant->score >= least;
         entrant++) {
        size_t at = 0;
        while (at < entered->length &&
               memcmp(entered->data + at, &entrant->contender, sizeof(Contender)) != 0)
            at += sizeof(Contender);
        if (at < entered->length)
            continue;
        trainer->regression.failed |= !buffer_add(entered, &entrant->contender, sizeof(Contender));
        contender_features(&trainer->sink, sample->scored, entrant->contender);
        regression_add_row(&trainer->regression, index, take_score(&trainer->sink), are_right);
    }
}

/* False if the value is no candidate. */
static bool add_sample(Trainer *trainer, const Sample *sample, size_t index) {
    const float harmless = 12; /* a rival that is this far behind */
    Arena arena = {0};
    Ranking ranking;
    Contest contest = {.right_count = 0};
    FeatureSink *sink = &trainer->sink;
    if (ranking_open(&ranking, sample->scored, sample->field->slot->option_count, &arena)) {
        *sink = ranking_sink(&ranking, sample->scored, sample->field);
        sink->has_words = trainer->training.has_words;
        sink->weights[1] = &trainer->regression.weights;
        ranking_fill(&ranking, sample->scored, sink);
        contest_hold(sample, &ranking, &contest);
    } else {
        trainer->regression.failed = true;
    }
    sink->weights[1] = NULL;
    sink->record = record;
    if (contest.right_count > 0) {
        float least = contest.right->score - harmless;
        add_rows(trainer, sample, index, contest.right, contest.right_count, least, true);
        add_rows(trainer, sample, index, contest.rivals, contest.rival_count, least, false);
        add_rows(trainer, sample, index, contest.near_misses, contest.near_miss_count, least,
                 false);
    }
    arena_free(&arena);
    return contest.right_count > 0;
}

bool train(const Sample *samples, size_t count, Training training, Buffer *out, size_t *missed) {
    Trainer trainer = {.training = training,
                       .regression.variance = training.variance,
                       .entered = calloc(count + 1, sizeof(Buffer))};
    bool ok = trainer.entered;
    *missed = 0;
    for (int round = 0; ok && round < training.rounds; round++) {
        for (size_t i = 0; i < count; i++)
            if (round == 0 || trainer.entered[i].length > 0)
                *missed += !add_sample(&trainer, &samples[i], i);
        ok = regression_fit(&trainer.regression, round + 1 < training.rounds ? STEPS : 2 * STEPS);
    }
    ok = ok && regression_write(&trainer.regression, training.least, out);
    for (size_t i = 0; trainer.entered && i < count; i++)
        buffer_free(&trainer.entered[i]);
    free(trainer.entered);
    regression_free(&trainer.regression);
    return ok;
}
