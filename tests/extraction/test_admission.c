/* The jobs of a model stay within its budget together, and give the results that they give with
 * memory to spare. */
#include <string.h>

#include "engine/memory/state.h"
#include "engine/model/forward.h"
#include "extraction/extract.h"
#include "tests/suite.h"

/* Its answers are many times as long as their documents. */
static const char SCHEMA[] = "{\"type\":\"array\",\"minItems\":24,\"maxItems\":24,"
                             "\"items\":{\"enum\":[\"north\",\"south\",\"east\",\"west\"]}}";
static const char *const INSTRUCTIONS[] = {"One", "Two", "Three"};

enum { JOBS = COUNT(INSTRUCTIONS), DOCUMENTS = 6, PLANNED_BATCH = 16, MAX_STEPS = 20000 };

static Ops device;
static size_t held, peak;

static void *count_alloc(Backend *b, size_t bytes) {
    held += bytes;
    peak = held > peak ? held : peak;
    return device.alloc(b, bytes);
}

static void count_release(Backend *b, void *memory, size_t bytes) {
    held -= memory ? bytes : 0;
    device.release(b, memory, bytes);
}

typedef struct {
    Buffer results[JOBS];
    size_t prompt_tokens, peak, limit;
} Outcome;

static ExtractJob *start_job(Model *model, const ExtractSchema *schema, size_t index, int batch) {
    Error error;
    ExtractJobOptions options = {
        .size = sizeof options, .batch = batch, .instructions = INSTRUCTIONS[index]};
    ExtractJob *job = extract_job_open(model, schema, &options, &error);
    assert_non_null(job);
    for (size_t i = 0; i < DOCUMENTS; i++)
        assert_true(extract_job_add(job, "a1 b2 c3 d4 e5 f6", 2 + 3 * i, &error));
    return job;
}

static void step(ExtractJob *job, Buffer *results) {
    Error error;
    assert_true(extract_job_step(job, &error));
    for (const ExtractResult *result; (result = extract_job_take(job));) {
        assert_non_null(result->json);
        buffer_add_text(results, result->json);
        for (size_t i = 0; i < result->leaf_count; i++)
            buffer_printf(results, " %a", result->leaves[i]->confidence);
    }
}

/* With `tokens` above 0, the states have room for that many. The jobs take turns for `turns` steps,
 * and are then finished one by one, the last first. */
static Outcome run(const char *path, size_t tokens, size_t count, int batch, size_t turns) {
    Error error;
    ExtractModelOptions options = {.size = sizeof options, .threads = 1};
    Model *model = extract_model_open(path, &options, &error);
    ExtractSchema *schema = extract_schema_compile(SCHEMA, strlen(SCHEMA), 0, &error);
    assert_true(model && schema);
    Ops counting = device = *model->backend->ops;
    counting.alloc = count_alloc;
    counting.release = count_release;
    model->backend->ops = &counting;
    peak = held = 0;
    if (tokens > 0) {
        size_t room = state_bytes(model, tokens) + 4 * model->slot_bytes;
        model->budget = (Budget){room, room, PLANNED_BATCH, true};
    }
    Outcome outcome = {.limit =
                           model->budget.room + activations_bytes(model, model->backend->step_rows,
                                                                  PLANNED_BATCH + DRAFT_OUTPUTS)};
    ExtractJob *jobs[JOBS];
    for (size_t i = 0; i < count; i++)
        jobs[i] = start_job(model, schema, i, batch);
    for (size_t i = 0; i < turns; i++)
        step(jobs[i % count], &outcome.results[i % count]);
    for (size_t i = count; i-- > 0;)
        for (size_t steps = 0; turns < MAX_STEPS && extract_job_pending(jobs[i]); steps++) {
            assert_true(steps < MAX_STEPS);
            step(jobs[i], &outcome.results[i]);
        }
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(extract_job_pending(jobs[i]), 0);
        outcome.prompt_tokens += extract_job_stats(jobs[i])->prompt_tokens;
        extract_job_close(jobs[i]);
    }
    assert_int_equal(held, 0);
    outcome.peak = peak;
    model->backend->ops = &device;
    extract_schema_free(schema);
    extract_model_close(model);
    return outcome;
}

static void the_budget_holds(void **path) {
    static const struct {
        size_t tokens, jobs;
        int batch;
        size_t turns;
    } cases[] = {
        {1000, 1, STEP_ROWS, 0},           /* a batch whose logits alone would not fit */
        {800, JOBS, 0, MAX_STEPS},         /* room for one job at a time */
        {1600, JOBS, 40, MAX_STEPS},       /* room for some of each */
        {800, JOBS, DOCUMENTS, 20 * JOBS}, /* the job that holds the memory is not stepped */
    };
    Outcome expected = run(*path, 0, JOBS, 0, 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        Outcome found = run(*path, cases[i].tokens, cases[i].jobs, cases[i].batch, cases[i].turns);
        assert_in_range(found.peak, 1, found.limit);
        assert_true(expected.peak > found.limit);
        /* Some sequence was preempted. */
        assert_true(found.prompt_tokens * JOBS > expected.prompt_tokens * cases[i].jobs);
        for (size_t job = 0; job < cases[i].jobs; job++) {
            assert_string_equal(found.results[job].data, expected.results[job].data);
            buffer_free(&found.results[job]);
        }
    }
    for (size_t job = 0; job < JOBS; job++)
        buffer_free(&expected.results[job]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_budget_holds, "tests/fixtures/qwen35/model.gguf"),
        cmocka_unit_test_prestate(the_budget_holds, "tests/fixtures/nemotronmoe/model.gguf"),
        cmocka_unit_test_prestate(the_budget_holds, "tests/fixtures/llama/model.gguf"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
