/* Every figure is one pass over the predictions, sorted by falling confidence, with a weight for
 * each document: 1 for the sample itself, 0 for a fold that is left out, a count in a resample. */
#include "cli/score/precision.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum { FOLDS = 10, MIN_RESAMPLES = 100, MAX_RESAMPLES = 1000, MAX_RESAMPLED = 20 * 1000 * 1000 };
static const double targets[PRECISION_TARGETS] = {0.95, 0.99};

typedef struct {
    Arena arena;
    Prediction *sorted; /* [count], those with a confidence; documents are numbered without gaps */
    size_t count, documents;
    size_t *sizes, *weights; /* [documents]; a size includes those without a confidence */
} Sample;

static int by_falling_confidence(const void *first, const void *second) {
    double a = ((const Prediction *)first)->confidence;
    double b = ((const Prediction *)second)->confidence;
    return (a < b) - (a > b);
}

static void open_sample(Sample *sample, const Prediction *predictions, size_t count) {
    size_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = predictions[i].document < end ? end : predictions[i].document + 1;
    size_t *numbers = must_alloc(&sample->arena, end, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[predictions[i].document] = 1;
    for (size_t i = 0; i < end; i++)
        numbers[i] = numbers[i] ? sample->documents++ : 0;
    sample->sizes = must_alloc(&sample->arena, sample->documents, sizeof(size_t));
    sample->weights = must_alloc(&sample->arena, sample->documents, sizeof(size_t));
    sample->sorted = must_alloc(&sample->arena, count, sizeof(Prediction));
    for (size_t i = 0; i < count; i++) {
        Prediction prediction = predictions[i];
        prediction.document = numbers[prediction.document];
        sample->sizes[prediction.document]++;
        sample->weights[prediction.document] = 1;
        if (!isnan(prediction.confidence))
            sample->sorted[sample->count++] = prediction;
    }
    qsort(sample->sorted, sample->count, sizeof(Prediction), by_falling_confidence);
}

/* Adds the weights of the run of equal confidences at `start`, and gives its end. */
static size_t add_run(const Sample *sample, size_t start, size_t *all, size_t *wrong) {
    const Prediction *sorted = sample->sorted;
    size_t end = start;
    for (; end < sample->count && sorted[end].confidence == sorted[start].confidence; end++) {
        *all += sample->weights[sorted[end].document];
        *wrong += sorted[end].is_right ? 0 : sample->weights[sorted[end].document];
    }
    return end;
}

static double find_auroc(const Sample *sample) {
    size_t right = 0, wrong = 0;
    double wins = 0;
    for (size_t at = 0; at < sample->count;) {
        size_t run = 0, run_wrong = 0;
        at = add_run(sample, at, &run, &run_wrong);
        wins += (double)run_wrong * ((double)right + (double)(run - run_wrong) / 2);
        right += run - run_wrong;
        wrong += run_wrong;
    }
    return right && wrong ? wins / (double)right / (double)wrong : NAN;
}

static size_t weigh_sample(const Sample *sample) {
    size_t total = 0;
    for (size_t i = 0; i < sample->documents; i++)
        total += sample->weights[i] * sample->sizes[i];
    return total;
}

static OperatingPoint make_point(double threshold, size_t passed, size_t wrong, size_t total) {
    return (OperatingPoint){threshold, passed, wrong, passed ? (double)passed / (double)total : 0,
                            passed ? (double)(passed - wrong) / (double)passed : NAN};
}

/* A number of few digits that is above `stays` and at most `passes`. */
static double round_between(double stays, double passes) {
    for (int digits = 2; digits <= 9; digits++) {
        double scale = pow(10, digits), rounded = floor(passes * scale + 1e-6) / scale;
        if (rounded > stays && rounded <= passes)
            return rounded;
    }
    return passes;
}

static OperatingPoint choose_point(const Sample *sample, double target) {
    size_t passed = 0, wrong = 0, best_passed = 0, best_wrong = 0, best_end = 0;
    for (size_t at = 0; at < sample->count;) {
        size_t before = passed;
        at = add_run(sample, at, &passed, &wrong);
        if (passed > before && (double)(passed - wrong) >= target * (double)passed - 1e-9) {
            best_passed = passed;
            best_wrong = wrong;
            best_end = at;
        }
    }
    size_t next = best_end;
    while (next < sample->count && sample->weights[sample->sorted[next].document] == 0)
        next++;
    double stays = next < sample->count ? sample->sorted[next].confidence : -1;
    return make_point(best_end ? round_between(stays, sample->sorted[best_end - 1].confidence)
                               : INFINITY,
                      best_passed, best_wrong, weigh_sample(sample));
}

/* Counts what passes, where each document has the threshold of its fold. */
static Tally tally_passed(const Sample *sample, const double *thresholds, size_t folds) {
    size_t(*counts)[OUTCOMES] = must(calloc(sample->documents + 1, sizeof *counts));
    for (const Prediction *one = sample->sorted; one < sample->sorted + sample->count; one++)
        if (one->confidence >= thresholds[one->document % folds])
            counts[one->document][one->is_right ? OUTCOME_RIGHT : OUTCOME_WRONG]++;
    Tally tally = {0};
    for (size_t i = 0; i < sample->documents; i++)
        tally_add(&tally, counts[i]);
    free(counts);
    return tally;
}

/* Expects weights of 1, and leaves them so. */
static void measure_passing(Sample *sample, double target, Passing *passing) {
    *passing = (Passing){target, choose_point(sample, target), .needed = tally_size_needed(target)};
    Tally chosen = tally_passed(sample, &passing->chosen.threshold, 1);
    passing->too_few = tally_effective_size(&chosen) < (double)passing->needed;
    double thresholds[FOLDS];
    for (size_t fold = 0; fold < FOLDS; fold++) {
        for (size_t i = fold; i < sample->documents; i += FOLDS)
            sample->weights[i] = 0;
        thresholds[fold] = choose_point(sample, target).threshold;
        for (size_t i = fold; i < sample->documents; i += FOLDS)
            sample->weights[i] = 1;
    }
    Tally held_out = tally_passed(sample, thresholds, FOLDS);
    passing->held_out =
        make_point(NAN, held_out.total, held_out.counts[OUTCOME_WRONG], weigh_sample(sample));
    passing->precision_interval = tally_interval(&held_out);
}

static int by_size(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static Interval middle_95_percent(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_size);
    return count ? (Interval){values[count / 40], values[count - 1 - count / 40]}
                 : (Interval){NAN, NAN};
}

static void draw_documents(Sample *sample, uint64_t seed) {
    for (size_t i = 0; i < sample->documents; i++)
        sample->weights[i] = 0;
    for (uint64_t i = 0; i < sample->documents; i++)
        sample->weights[XXH64(&i, sizeof i, seed) % sample->documents]++;
}

static void bootstrap(Sample *sample, Precision *precision) {
    size_t count = MAX_RESAMPLED / (sample->count + 1), ranked = 0;
    count = count < MIN_RESAMPLES ? MIN_RESAMPLES : count > MAX_RESAMPLES ? MAX_RESAMPLES : count;
    double aurocs[MAX_RESAMPLES];
    double thresholds[PRECISION_TARGETS][MAX_RESAMPLES], shares[PRECISION_TARGETS][MAX_RESAMPLES];
    for (size_t i = 0; i < count; i++) {
        draw_documents(sample, i);
        aurocs[ranked] = find_auroc(sample);
        ranked += !isnan(aurocs[ranked]);
        for (int target = 0; target < PRECISION_TARGETS; target++) {
            OperatingPoint point = choose_point(sample, targets[target]);
            thresholds[target][i] = point.threshold;
            shares[target][i] = point.share;
        }
    }
    precision->auroc_interval = middle_95_percent(aurocs, ranked);
    for (int target = 0; target < PRECISION_TARGETS; target++) {
        Passing *passing = &precision->passing[target];
        passing->threshold_interval = middle_95_percent(thresholds[target], count);
        passing->share_interval = middle_95_percent(shares[target], count);
    }
}

static void measure_calibration(const Sample *sample, Precision *precision) {
    double variances[RELIABILITY_BINS] = {0}, gap = 0, noise = 0;
    for (const Prediction *one = sample->sorted; one < sample->sorted + sample->count; one++) {
        double confidence = fmin(fmax(one->confidence, 0), 1);
        int index = (int)fmin(confidence * RELIABILITY_BINS, RELIABILITY_BINS - 1);
        precision->bins[index].count++;
        precision->bins[index].confidence += confidence;
        precision->bins[index].accuracy += one->is_right;
        precision->wrong += !one->is_right;
        variances[index] += confidence * (1 - confidence);
    }
    for (int i = 0; i < RELIABILITY_BINS; i++) {
        ReliabilityBin *bin = &precision->bins[i];
        gap += fabs(bin->confidence - bin->accuracy);
        noise += sqrt(variances[i] * M_2_PI); /* the mean of a half-normal distribution */
        bin->confidence /= fmax((double)bin->count, 1);
        bin->accuracy /= fmax((double)bin->count, 1);
    }
    precision->calibration_error = sample->count ? gap / (double)sample->count : NAN;
    precision->calibration_noise = sample->count ? noise / (double)sample->count : NAN;
}

/* Keeps the first point in each of MAX_CURVE_POINTS equal steps, the last of which is the end. */
static void trace_curve(const Sample *sample, Precision *precision) {
    size_t passed = 0, wrong = 0, next_step = 0, total = weigh_sample(sample);
    for (size_t at = 0; at < sample->count;) {
        at = add_run(sample, at, &passed, &wrong);
        size_t step = at * (MAX_CURVE_POINTS - 1) / sample->count;
        if (step < next_step)
            continue;
        next_step = step + 1;
        precision->curve[precision->curve_count++] =
            make_point(sample->sorted[at - 1].confidence, passed, wrong, total);
    }
}

void precision_measure(Precision *precision, const Prediction *predictions, size_t count) {
    Sample sample = {0};
    open_sample(&sample, predictions, count);
    *precision = (Precision){.count = sample.count, .auroc = find_auroc(&sample)};
    measure_calibration(&sample, precision);
    trace_curve(&sample, precision);
    for (int target = 0; target < PRECISION_TARGETS; target++)
        measure_passing(&sample, targets[target], &precision->passing[target]);
    bootstrap(&sample, precision);
    arena_free(&sample.arena);
}
