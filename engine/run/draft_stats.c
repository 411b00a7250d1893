/* The expected gain of each length of a draft, from the acceptance rates.
 * Costs are in the bytes that the device could have read instead. */
#include "engine/run/draft_stats.h"

#include <math.h>

/* Without an estimate. A GPU does more, which only leaves its drafts shorter than they could be. */
enum { USUAL_OPERATIONS_PER_BYTE = 24 };

enum { MAX_MTP_DRAFTS = 3 };

/* A speculator starts with the credit for a few documents, and switches off once it has lost that.
 * It is tried again when this share of the work since then has made up the loss. */
static const double ALLOWANCE = 0.005;

static double integer_cost(const DraftStats *stats, double operations) {
    return operations / stats->operations_per_byte;
}

static double float_cost(const DraftStats *stats, double operations) {
    return integer_cost(stats, 4 * operations);
}

static double pass_cost(const DraftStats *stats, Pass pass, size_t rows) {
    return pass.bytes + integer_cost(stats, (double)rows * pass.row_operations);
}

static double first_credit(const DraftStats *stats) {
    return pass_cost(stats, stats->work.speculator_sync, 8192) +
           32 * pass_cost(stats, stats->work.speculator_draft, 1);
}

static const double FIRST_SPECULATOR_RATE = 0.8;

static void set_rate(DraftStats *stats, size_t kind, double rate) {
    const double trust = 8; /* an initial rate counts as this many samples */
    stats->tried[kind] = trust;
    stats->right[kind] = trust * rate;
}

void draft_stats_seed(DraftStats *stats, const double rates[MAX_DRAFT_KINDS]) {
    for (size_t kind = 0; kind < MAX_DRAFT_KINDS; kind++)
        if (stats->tried[kind] == 0)
            set_rate(stats, kind, rates[kind]);
}

void draft_stats_start(DraftStats *stats, const Model *model) {
    const ModelShape *shape = model->shape;
    stats->work = model_work(model);
    if (model->drafter)
        stats->drafter = model_work(&model->drafter->model);
    stats->expert_share = shape->experts ? (double)shape->experts_used / shape->experts : 0;
    stats->operations_per_byte =
        model->operations_per_byte > 0 ? model->operations_per_byte : USUAL_OPERATIONS_PER_BYTE;
    double operations = stats->work.row_operations + stats->work.output_operations;
    stats->full_rows = model->placement.driver
                           ? INFINITY
                           : stats->work.shared_bytes / integer_cost(stats, operations);
    set_rate(stats, DRAFT_FORCED, 1);
    set_rate(stats, DRAFT_BY_SPECULATOR, FIRST_SPECULATOR_RATE);
    stats->balance = first_credit(stats);
}

/* A row also brings in those of its experts that the step's other rows have not. */
static double row_cost(const DraftStats *stats, size_t position, StepLoad load) {
    double share = stats->expert_share;
    double unread = load.has_prompt ? 0 : share * pow(1 - share, (double)load.sequences);
    return integer_cost(stats, stats->work.row_operations) +
           float_cost(stats, attention_work(&stats->work, position).row_operations) +
           stats->work.expert_bytes * unread;
}

/* A sequence's share of a step, which an accepted token saves. The weights are read while the rows
 * are computed, so in a full step they cost nothing. */
static double step_cost(const DraftStats *stats, size_t position, StepLoad load) {
    double sequences = (double)load.sequences;
    double waiting = load.has_prompt ? 0 : fmax(1 - (sequences - 1) / stats->full_rows, 0);
    return run_bytes(&stats->work, position) + waiting * stats->work.shared_bytes / sequences;
}

size_t draft_stats_length(const DraftStats *stats, const Draft *draft, size_t position,
                          StepLoad load) {
    const Work *work = &stats->work;
    double row = row_cost(stats, position, load);
    double step = step_cost(stats, position, load);
    double chance = 1;
    double gain = 0;
    double best = 0;
    size_t count = 0;
    for (size_t i = 0; i < draft->count; i++) {
        chance *= stats->right[draft->kinds[i]] / stats->tried[draft->kinds[i]];
        gain -= (1 - chance) * row;
        if (!draft_needs_logits(draft, i))
            continue;
        gain += chance * step - (1 - chance) * integer_cost(stats, work->output_operations);
        if (gain > best) {
            best = gain;
            count = i + 1;
        }
    }
    return count;
}

void draft_stats_learn(DraftStats *stats, const Draft *draft, const Token *written, size_t count) {
    const double memory = 0.995; /* so that the rates follow a change in the documents */
    bool right = true;
    for (size_t i = 0; right && i < draft->count && i < count; i++) {
        size_t kind = draft->kinds[i];
        right = draft->tokens[i] == written[i];
        stats->tried[kind] = stats->tried[kind] * memory + 1;
        stats->right[kind] = stats->right[kind] * memory + right;
    }
}

bool draft_stats_speculator_is_on(DraftStats *stats) {
    double credit = first_credit(stats);
    if (!stats->speculator_is_on && stats->balance >= credit)
        set_rate(stats, DRAFT_BY_SPECULATOR, FIRST_SPECULATOR_RATE);
    stats->speculator_is_on =
        stats->speculator_is_on ? stats->balance > 0 : stats->balance >= credit;
    return stats->speculator_is_on;
}

void draft_stats_record_step(DraftStats *stats, size_t rows, bool is_fed) {
    const Work *work = &stats->work;
    stats->balance +=
        is_fed
            ? -pass_cost(stats, work->speculator_sync, rows)
            : ALLOWANCE * pass_cost(stats, (Pass){work->shared_bytes, work->row_operations}, rows);
    /* The cap lets a speculator switch off soon after it stops gaining. */
    stats->balance = fmin(stats->balance, 4 * first_credit(stats));
}

static double draft_gain(const DraftStats *stats, double right, double wrong, size_t position,
                         StepLoad load) {
    double waste =
        row_cost(stats, position, load) + integer_cost(stats, stats->work.output_operations);
    return right * step_cost(stats, position, load) - wrong * waste;
}

size_t draft_stats_mtp_length(DraftStats *stats, size_t drafters, size_t position, StepLoad load) {
    double cost = pass_cost(stats, stats->work.speculator_draft, drafters);
    double chance = 1;
    size_t count = 0;
    for (; count < MAX_MTP_DRAFTS; count++) {
        chance *= stats->right[DRAFT_BY_SPECULATOR] / stats->tried[DRAFT_BY_SPECULATOR];
        if ((double)drafters * draft_gain(stats, chance, 1 - chance, position, load) <= cost)
            break;
    }
    stats->balance -= (double)count * cost;
    return count;
}

/* Of a pass over blocks of `length` masks. */
static double blocks_cost(const DraftStats *stats, size_t blocks, size_t length, size_t position) {
    Pass attention = attention_work(&stats->drafter, position);
    size_t rows = blocks * (1 + length);
    return pass_cost(stats, stats->work.speculator_draft, rows) + (double)blocks * attention.bytes +
           (double)rows * float_cost(stats, attention.row_operations);
}

size_t draft_stats_block_length(DraftStats *stats, size_t drafters, size_t most, size_t position,
                                StepLoad load) {
    double chance = 1, gain = 0, best = 0;
    size_t length = 0;
    for (size_t count = 1; count <= most; count++) {
        chance *= stats->right[DRAFT_BY_SPECULATOR] / stats->tried[DRAFT_BY_SPECULATOR];
        gain += (double)drafters * draft_gain(stats, chance, 1 - chance, position, load);
        double net = gain - blocks_cost(stats, drafters, count, position);
        if (net > best) {
            best = net;
            length = count;
        }
    }
    if (length > 0) {
        stats->balance -= blocks_cost(stats, drafters, length, position);
    } else { /* Only a block that runs is judged, so a few early misses must wear off. */
        const double weight = 0.5;
        stats->tried[DRAFT_BY_SPECULATOR] += weight;
        stats->right[DRAFT_BY_SPECULATOR] += weight * FIRST_SPECULATOR_RATE;
    }
    return length;
}

void draft_stats_record_outcome(DraftStats *stats, size_t right, size_t wrong, size_t position,
                                StepLoad load) {
    stats->balance += draft_gain(stats, (double)right, (double)wrong, position, load);
}
