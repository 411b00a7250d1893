/* Fits a calibration by logistic regression, one weight at a time. Each weight has a normal prior
 * around 0, so that a few documents leave the confidence near the uncalibrated one. */
#include <inttypes.h>
#include <string.h>

#include "extraction/profile/number.h"
#include "extraction/profile/profile.h"

enum { MAX_SWEEPS = 300, MIN_FIELD_VALUES = 3 };

/* The priors' standard deviations, in log odds. */
static const double BIAS_SPREAD = 1.5, CONFIDENCE_SPREAD = 1, SIGNAL_SPREAD = 0.7;
static const double FIELD_SPREAD = 0.7;
static const double TOLERANCE = 1e-3, MAX_STEP = 1;

typedef struct {
    const char *field; /* NULL if its name is too long */
    const float *signals;
    double log_odds; /* under the weights so far */
    bool is_right;
} Sample;

/* What multiplies a run of samples: one of their signals, or with SIGNALS a constant 1. */
typedef struct {
    Sample *samples;
    size_t count, signal;
    double spread, weight;
} Term;

static double factor_of(const Term *term, const Sample *sample) {
    return term->signal < SIGNALS ? sample->signals[term->signal] : 1;
}

/* Takes one step of Newton's method, and returns its size. */
static double improve(Term *term) {
    double curvature = 1 / (term->spread * term->spread), slope = -term->weight * curvature;
    for (const Sample *sample = term->samples; sample < term->samples + term->count; sample++) {
        double factor = factor_of(term, sample);
        double probability = factor != 0 ? logistic(sample->log_odds) : 0;
        slope += factor * (sample->is_right - probability);
        curvature += factor * factor * probability * (1 - probability);
    }
    double step = fmax(-MAX_STEP, fmin(slope / curvature, MAX_STEP));
    term->weight += step;
    for (Sample *sample = term->samples; sample < term->samples + term->count; sample++)
        sample->log_odds += step * factor_of(term, sample);
    return fabs(step);
}

static int by_field(const void *left, const void *right) {
    const char *a = ((const Sample *)left)->field, *b = ((const Sample *)right)->field;
    return a && b ? strcmp(a, b) : !a - !b;
}

/* In the order of their fields. NULL without memory. */
static Sample *list_samples(const ExtractOutcome *outcomes, size_t count, Arena *arena) {
    Sample *samples = arena_alloc(arena, count + 1, sizeof *samples);
    for (size_t i = 0; samples && i < count; i++) {
        const ExtractLeaf *leaf = outcomes[i].leaf;
        char name[MAX_FIELD_NAME];
        samples[i] = (Sample){NULL, leaf->signals, LOG_ODDS_UNIT * leaf->signals[SIGNAL_CONFIDENCE],
                              outcomes[i].is_right};
        if (leaf_field_name(leaf, name) &&
            !(samples[i].field = arena_copy(arena, name, strlen(name))))
            return NULL;
    }
    if (samples)
        qsort(samples, count, sizeof *samples, by_field);
    return samples;
}

/* One for each signal, then the bias, then the fields' offsets. Returns their number. */
static size_t list_terms(Sample *samples, size_t count, Term *terms) {
    size_t listed = 0;
    for (; listed <= SIGNALS; listed++)
        terms[listed] = (Term){samples, count, listed, .spread = SIGNAL_SPREAD};
    terms[SIGNAL_CONFIDENCE].spread = CONFIDENCE_SPREAD;
    terms[SIGNALS].spread = BIAS_SPREAD;
    for (size_t first = 0, end; first < count && samples[first].field; first = end) {
        for (end = first; end < count && by_field(&samples[first], &samples[end]) == 0;)
            end++;
        if (end - first >= MIN_FIELD_VALUES && listed <= SIGNALS + MAX_CALIBRATED_FIELDS)
            terms[listed++] = (Term){samples + first, end - first, SIGNALS, .spread = FIELD_SPREAD};
    }
    return listed;
}

static void write_weight(Buffer *out, const char *name, const Term *term, bool is_first) {
    buffer_add(out, ",", !is_first);
    json_write_string(out, name, strlen(name));
    buffer_add_text(out, ":");
    number_write(out, fmax(-MAX_CALIBRATION_WEIGHT, fmin(term->weight, MAX_CALIBRATION_WEIGHT)));
}

static bool write_calibration(Buffer *out, const char *model, uint64_t fingerprint,
                              const Term *terms, size_t count) {
    buffer_add_text(out, "{\"model\":");
    json_write_string(out, model, strlen(model));
    buffer_printf(out, ",\"fingerprint\":\"%016" PRIx64 "\"", fingerprint);
    write_weight(out, "bias", &terms[SIGNALS], false);
    buffer_add_text(out, ",\"weights\":{");
    for (size_t i = 0; i < SIGNALS; i++)
        write_weight(out, SIGNAL_NAMES[i], &terms[i], i == 0);
    buffer_add_text(out, "},\"fields\":{");
    for (size_t i = SIGNALS + 1; i < count; i++)
        write_weight(out, terms[i].samples->field, &terms[i], i == SIGNALS + 1);
    return buffer_add_text(out, "}}");
}

static void fit(Term *terms, size_t count) {
    double largest = INFINITY;
    for (int sweep = 0; sweep < MAX_SWEEPS && largest > TOLERANCE; sweep++) {
        largest = 0;
        for (size_t i = 0; i < count; i++)
            largest = fmax(largest, improve(&terms[i]));
    }
}

ExtractProfile *extract_profile_calibrate(const ExtractProfile *profile, const char *model,
                                          uint64_t fingerprint, const ExtractOutcome *outcomes,
                                          size_t count, ExtractError *error) {
    Arena arena = {0};
    Buffer json = {0};
    profile = profile ? profile : profile_builtin();
    Sample *samples = list_samples(outcomes, count, &arena);
    Term *terms = arena_alloc(&arena, SIGNALS + 1 + MAX_CALIBRATED_FIELDS, sizeof *terms);
    size_t term_count = profile && samples && terms ? list_terms(samples, count, terms) : 0;
    fit(terms, term_count);
    bool is_written =
        term_count > 0 && write_calibration(&json, model, fingerprint, terms, term_count);
    ExtractProfile *calibrated = is_written || fail_memory(error)
                                     ? profile_with(profile, "calibration", json.data, error)
                                     : NULL;
    buffer_free(&json);
    arena_free(&arena);
    return calibrated;
}
