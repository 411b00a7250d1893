/* Times prefill and decode on random tokens, against the device's measured limits. */
#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/machine.h"
#include "engine/memory/placement.h"
#include "engine/model/cost.h"
#include "engine/model/pipeline.h"
#include "engine/run/queue.h"

enum { MAX_REPEATS = 99 };

typedef struct {
    Sequence sequence; /* first, so that a pointer to it is one to this */
    Buffer answer;
    uint64_t seed;
    bool has_prefilled, is_decoding;
} RandomSequence;

typedef struct {
    Model *model;
    SequenceGroup group;
    RandomSequence sequences[STEP_ROWS];
    size_t count;
} Bench;

static bool add_random(uint64_t *seed, size_t vocabulary, size_t count, Buffer *tokens) {
    for (size_t i = 0; i < count; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        buffer_add(tokens, &(Token){(Token)((*seed >> 32) % vocabulary)}, sizeof(Token));
    }
    return !tokens->failed;
}

static SequenceStatus start(Sequence *sequence, Error *error) {
    (void)error;
    sequence->answer = &((RandomSequence *)sequence)->answer;
    return SEQUENCE_OPEN;
}

/* A sequence pauses after its prompt, so that prefill and decode are timed apart. */
static SequenceStatus choose(Sequence *sequence, const Logits *logits, Error *error) {
    (void)error;
    RandomSequence *random = (RandomSequence *)sequence;
    random->has_prefilled = true;
    if (count_tokens(&random->answer) == sequence->max_tokens)
        return SEQUENCE_DONE;
    add_random(&random->seed, logits->vocabulary, random->is_decoding, &random->answer);
    return SEQUENCE_OPEN;
}

static bool finish(Sequence *sequence, Error *error) {
    (void)sequence;
    (void)error;
    return true;
}

static void interrupt(Sequence *sequence, Interruption why) {
    (void)sequence;
    (void)why;
}

static bool submit_all(Bench *bench, size_t prompt, size_t generated, Error *error) {
    static const SequenceOps OPS = {
        .start = start, .choose = choose, .finish = finish, .interrupt = interrupt};
    for (size_t i = 0; i < bench->count; i++) {
        RandomSequence *random = &bench->sequences[i];
        Buffer tokens = random->sequence.prompt;
        buffer_truncate(&tokens, 0);
        buffer_truncate(&random->answer, 0);
        random->seed += i;
        bool is_made =
            add_random(&random->seed, bench->model->shape->vocabulary, prompt, &tokens) &&
            buffer_reserve(&random->answer, generated * sizeof(Token));
        random->sequence = (Sequence){&OPS, &bench->group, tokens, .max_tokens = generated};
        random->has_prefilled = random->is_decoding = false;
        if (!is_made)
            return fail_memory(error);
        queue_submit(bench->model, &random->sequence);
    }
    return true;
}

static bool prefill(Bench *bench, Error *error) {
    const Sequence *last = &bench->sequences[bench->count - 1].sequence;
    while (!bench->sequences[bench->count - 1].has_prefilled) {
        size_t steps = bench->group.stats.steps;
        if (!queue_step(bench->model, error))
            return false;
        if (bench->group.stats.steps == steps)
            return fail(error, "%zu sequences of %zu tokens do not fit in memory; ask for fewer",
                        bench->count, count_tokens(&last->prompt) + last->max_tokens);
    }
    return true;
}

static bool decode(Bench *bench, Error *error) {
    for (RandomSequence *random = bench->sequences; random < bench->sequences + bench->count;
         random++) {
        random->is_decoding = true;
        add_random(&random->seed, bench->model->shape->vocabulary, 1, &random->answer);
    }
    while (bench->group.waiting + bench->group.running > 0)
        if (!queue_step(bench->model, error))
            return false;
    return true;
}

static bool time_run(Bench *bench, size_t prompt, size_t generated, double *prefill_seconds,
                     double *decode_seconds, Error *error) {
    if (!submit_all(bench, prompt, generated, error))
        return false;
    double begun = clock_seconds();
    bool has_run = prefill(bench, error);
    *prefill_seconds = clock_seconds() - begun;
    has_run = has_run && decode(bench, error);
    *decode_seconds = clock_seconds() - begun - *prefill_seconds;
    return has_run;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double step_bytes(const Model *model, double sequences, size_t position) {
    const ModelShape *shape = model->shape;
    double unused = shape->experts ? 1 - (double)shape->experts_used / shape->experts : 0;
    Work work = model_work(model);
    return work.shared_bytes + work.expert_bytes * (1 - pow(unused, sequences)) +
           sequences * run_bytes(&work, position);
}

static bool add_peaks(const Model *stage, Peaks *sum, Error *error) {
    Peaks peaks;
    if (stage->pipeline) /* an open job may have steps in flight */
        pipeline_rest(stage->pipeline);
    if (!stage->backend->ops->measure(stage->backend, &peaks))
        return placement_fail(stage, error);
    sum->read_bytes_s += peaks.read_bytes_s;
    sum->int8_ops_s += peaks.int8_ops_s;
    return !stage->earlier || add_peaks(stage->earlier, sum, error);
}

static bool measure(Bench *bench, Model *model, const ExtractBenchOptions *options, Error *error) {
    size_t prompt = (size_t)options->prompt_tokens;
    size_t generated = (size_t)options->generated_tokens;
    size_t repeats = (size_t)options->repeats;
    double prefills[MAX_REPEATS];
    double decodes[MAX_REPEATS];
    Peaks peaks = {0};
    if (!add_peaks(model, &peaks, error))
        return false;
    /* An untimed run first brings the weights into memory. */
    if (!time_run(bench, prompt, 1, prefills, decodes, error))
        return false;
    ExtractMeter *meter = extract_meter_start(model->info.device);
    bool has_run = true;
    for (size_t i = 0; has_run && i < repeats; i++)
        has_run = time_run(bench, prompt, generated, &prefills[i], &decodes[i], error);
    ExtractEnergy energy;
    extract_meter_stop(meter, repeats * bench->count, &energy);
    if (!has_run)
        return false;

    double prefill_time = median(prefills, repeats);
    double decode_time = median(decodes, repeats);
    double sequences = (double)bench->count;
    double operations = model_work(model).row_operations;
    double bytes = step_bytes(model, sequences, prompt + generated / 2);
    model->bench = (ExtractBench){
        .prefill_tok_s = sequences * (double)prompt / prefill_time,
        .decode_tok_s = sequences * (double)generated / decode_time,
        .docs_s = sequences / (prefill_time + decode_time),
        .read_gb_s = peaks.read_bytes_s / 1e9,
        .int8_gop_s = peaks.int8_ops_s / 1e9,
        .prefill_peak_share =
            operations * sequences * (double)prompt / prefill_time / peaks.int8_ops_s,
        .decode_bandwidth_share = bytes * (double)generated / decode_time / peaks.read_bytes_s,
        .energy = energy,
    };
    return true;
}

static bool settle_options(const Model *model, ExtractBenchOptions *options, Error *error) {
    options->prompt_tokens = options->prompt_tokens > 0 ? options->prompt_tokens : 512;
    options->generated_tokens = options->generated_tokens > 0 ? options->generated_tokens : 64;
    options->batch = options->batch > 0 ? options->batch : 1;
    options->repeats = options->repeats > 0 ? options->repeats : 5;
    size_t tokens = (size_t)options->prompt_tokens + (size_t)options->generated_tokens;
    if (options->batch > STEP_ROWS || options->repeats > MAX_REPEATS)
        return fail(error, "a benchmark takes a batch of at most %d, and at most %d repeats",
                    STEP_ROWS, MAX_REPEATS);
    if (tokens > model->shape->context)
        return fail(error, "%zu tokens do not fit the model's context of %u; ask for fewer", tokens,
                    model->shape->context);
    size_t room = model->placement.driver ? model->budget.room : machine_memory();
    if (state_bytes(model, tokens) > room / (size_t)options->batch)
        return fail(error, "%d sequences of %zu tokens do not fit in memory; ask for fewer",
                    options->batch, tokens);
    return true;
}

const ExtractBench *extract_bench(ExtractModel *model, const ExtractBenchOptions *options,
                                  ExtractError *error) {
    ExtractBenchOptions known = options ? *options : (ExtractBenchOptions){0};
    if (!settle_options(model, &known, error))
        return NULL;
    Bench *bench = calloc(1, sizeof *bench);
    if (!bench) {
        (void)fail_memory(error);
        return NULL;
    }
    bench->model = model;
    bench->count = (size_t)known.batch;
    bench->group =
        (SequenceGroup){.batch = bench->count, .no_prefix_cache = true, .is_benchmark = true};
    bool is_open = queue_open_group(model, &bench->group, error);
    bool measured = is_open && measure(bench, model, &known, error);
    for (size_t i = 0; is_open && i < bench->count; i++) {
        queue_withdraw(model, &bench->sequences[i].sequence);
        buffer_free(&bench->sequences[i].sequence.prompt);
        buffer_free(&bench->sequences[i].answer);
    }
    if (is_open)
        queue_close_group(model, &bench->group);
    free(bench);
    return measured ? &model->bench : NULL;
}
