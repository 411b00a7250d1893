/* Keeps sparse rows, and fits their features' weights by maximum a posteriori. */
#include "extraction/fitting/regression.h"

#include <string.h>

#include "extraction/fitting/minimise.h"
#include "extraction/profile/number.h"

typedef struct {
    const char *name;
    size_t entry; /* its latest, from 1 */
} Parameter;

typedef struct {
    uint32_t parameter;
    float count;
} Entry;

typedef struct {
    size_t example, first, end; /* entries */
    float offset;
    bool is_right;
} Row;

#define COUNT_OF(buffer, Type) ((buffer).length / sizeof(Type))

void regression_free(Regression *regression) {
    arena_free(&regression->arena);
    buffer_free(&regression->parameters);
    buffer_free(&regression->point);
    buffer_free(&regression->rows);
    buffer_free(&regression->entries);
}

static size_t slot_of(const Weight *slots, size_t mask, Feature feature) {
    size_t at = feature & mask;
    while (slots[at].feature && slots[at].feature != feature)
        at = (at + 1) & mask;
    return at;
}

static bool grow(Regression *regression) {
    size_t old = regression->slots ? regression->weights.mask + 1 : 0, size = old ? 4 * old : 1024;
    Weight *slots = arena_alloc(&regression->arena, size, sizeof *slots);
    uint32_t *indexes = arena_alloc(&regression->arena, size, sizeof *indexes);
    if (!slots || !indexes)
        return false;
    for (size_t i = 0; i < old; i++)
        if (regression->slots[i].feature) {
            size_t at = slot_of(slots, size - 1, regression->slots[i].feature);
            slots[at] = regression->slots[i];
            indexes[at] = regression->indexes[i];
        }
    regression->weights = (Weights){regression->slots = slots, size - 1};
    regression->indexes = indexes;
    return true;
}

static bool add_parameter(Regression *regression, const Atom *atoms, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += atoms[i].length + 1;
    char *name = arena_alloc(&regression->arena, length, 1), *at = name;
    for (size_t i = 0; name && i < count; i++) {
        at = mempcpy(at, atoms[i].text, atoms[i].length);
        *at++ = i + 1 < count ? ' ' : '\0';
    }
    return name && buffer_add(&regression->parameters, &(Parameter){name, 0}, sizeof(Parameter)) &&
           buffer_add(&regression->point, &(double){0}, sizeof(double));
}

static bool add_feature(Regression *regression, Feature feature, const Atom *atoms, size_t count) {
    size_t known = COUNT_OF(regression->parameters, Parameter);
    if (3 * known >= regression->weights.mask && !grow(regression))
        return false;
    size_t at = slot_of(regression->slots, regression->weights.mask, feature);
    if (!regression->slots[at].feature) {
        if (!add_parameter(regression, atoms, count))
            return false;
        regression->slots[at].feature = feature;
        regression->indexes[at] = (uint32_t)known;
    }
    Parameter *parameter =
        (Parameter *)(void *)regression->parameters.data + regression->indexes[at];
    if (parameter->entry > regression->row_start) {
        ((Entry *)(void *)regression->entries.data)[parameter->entry - 1].count++;
        return true;
    }
    parameter->entry = COUNT_OF(regression->entries, Entry) + 1;
    return buffer_add(&regression->entries, &(Entry){regression->indexes[at], 1}, sizeof(Entry));
}

void regression_add_feature(Regression *regression, Feature feature, const Atom *atoms,
                            size_t count) {
    regression->failed = regression->failed || !add_feature(regression, feature, atoms, count);
}

void regression_add_row(Regression *regression, size_t example, float offset, bool is_right) {
    Row row = {example, regression->row_start, COUNT_OF(regression->entries, Entry), offset,
               is_right};
    regression->row_start = row.end;
    regression->example_count =
        example < regression->example_count ? regression->example_count : example + 1;
    regression->failed |= !buffer_add(&regression->rows, &row, sizeof row);
}

typedef struct {
    double highest, highest_right, all, right;
} Sums;

typedef struct {
    const Regression *regression;
    double *scores; /* of the rows */
    Sums *sums;     /* of the examples */
} Problem;

static void score_rows(const Problem *problem, const double *point) {
    const Regression *regression = problem->regression;
    const Row *rows = (const void *)regression->rows.data;
    const Entry *entries = (const void *)regression->entries.data;
    for (size_t i = 0; i < regression->example_count; i++)
        problem->sums[i] = (Sums){-INFINITY, -INFINITY, 0, 0};
    for (size_t i = 0; i < COUNT_OF(regression->rows, Row); i++) {
        double score = rows[i].offset;
        for (size_t j = rows[i].first; j < rows[i].end; j++)
            score += point[entries[j].parameter] * entries[j].count;
        Sums *sums = &problem->sums[rows[i].example];
        problem->scores[i] = score;
        sums->highest = fmax(sums->highest, score);
        sums->highest_right =
            rows[i].is_right ? fmax(sums->highest_right, score) : sums->highest_right;
    }
    for (size_t i = 0; i < COUNT_OF(regression->rows, Row); i++) {
        Sums *sums = &problem->sums[rows[i].example];
        sums->all += exp(problem->scores[i] - sums->highest);
        sums->right += rows[i].is_right ? exp(problem->scores[i] - sums->highest_right) : 0;
    }
}

static double loss(const void *context, const double *point, double *gradient) {
    const double negligible = 1e-4;
    const Problem *problem = context;
    const Regression *regression = problem->regression;
    const Row *rows = (const void *)regression->rows.data;
    const Entry *entries = (const void *)regression->entries.data;
    double value = 0;
    for (size_t i = 0; i < COUNT_OF(regression->point, double); i++) {
        gradient[i] = point[i] / regression->variance;
        value += point[i] * gradient[i] / 2;
    }
    score_rows(problem, point);
    for (const Sums *sums = problem->sums; sums < problem->sums + regression->example_count; sums++)
        value +=
            sums->all > 0 ? sums->highest - sums->highest_right + log(sums->all / sums->right) : 0;
    for (size_t i = 0; i < COUNT_OF(regression->rows, Row); i++) {
        const Sums *sums = &problem->sums[rows[i].example];
        double excess =
            exp(problem->scores[i] - sums->highest) / sums->all -
            (rows[i].is_right ? exp(problem->scores[i] - sums->highest_right) / sums->right : 0);
        for (size_t j = rows[i].first; j < rows[i].end && fabs(excess) > negligible; j++)
            gradient[entries[j].parameter] += excess * entries[j].count;
    }
    return value;
}

bool regression_fit(Regression *regression, int steps) {
    double *point = (void *)regression->point.data;
    Problem problem = {regression, calloc(COUNT_OF(regression->rows, Row) + 1, sizeof(double)),
                       calloc(regression->example_count + 1, sizeof(Sums))};
    bool ok =
        !regression->failed && problem.scores && problem.sums &&
        (!point || minimise(loss, &problem, point, COUNT_OF(regression->point, double), steps));
    for (size_t i = 0; ok && point && i <= regression->weights.mask; i++)
        if (regression->slots[i].feature)
            regression->slots[i].weight = (float)point[regression->indexes[i]];
    free(problem.scores);
    free(problem.sums);
    return ok;
}

typedef struct {
    const char *name;
    double weight;
} Named;

static int by_name(const void *left, const void *right) {
    return strcmp(((const Named *)left)->name, ((const Named *)right)->name);
}

bool regression_write(const Regression *regression, double least, Buffer *out) {
    const double most = 99;
    const Parameter *parameters = (const void *)regression->parameters.data;
    const double *point = (const void *)regression->point.data;
    size_t count = 0;
    Named *kept = calloc(COUNT_OF(regression->point, double) + 1, sizeof *kept);
    if (!kept)
        return false;
    for (size_t i = 0; i < COUNT_OF(regression->point, double); i++)
        if (fabs(point[i]) >= least)
            kept[count++] = (Named){parameters[i].name, fmax(-most, fmin(point[i], most))};
    qsort(kept, count, sizeof *kept, by_name);
    buffer_add_text(out, "{");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        json_write_string(out, kept[i].name, strlen(kept[i].name));
        buffer_add_text(out, ":");
        number_write(out, kept[i].weight);
    }
    free(kept);
    return buffer_add_text(out, "}");
}
