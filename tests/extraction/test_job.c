/* Jobs through the public API, on tiny models with random weights. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "extraction/extract.h"
#include "tests/suite.h"

static const char SCHEMA[] =
    "{\"type\":\"object\",\"required\":[\"d\",\"k\",\"s\"],\"properties\":{"
    "\"d\":{\"type\":\"string\",\"format\":\"date\"},\"k\":{\"enum\":[\"a\",\"b\",3,null]},"
    "\"s\":{\"type\":\"string\",\"maxLength\":12}}}";

enum { DOCUMENTS = 9, EMPTY = 2, BROKEN = 4, IN_WINDOWS = 6, CONTEXT = 1600 };

/* Lengths from a few tokens to more than two steps. */
static void write_document(size_t index, Buffer *text) {
    buffer_truncate(text, 0);
    buffer_add_text(text, index == EMPTY ? " \r\n" : index == BROKEN ? "caf\xE9" : "No.");
    size_t lines = index == EMPTY ? 0 : index == IN_WINDOWS ? 400 : index * index;
    for (size_t i = 0; i < lines; i++)
        buffer_printf(text, "%zu: %zu.%zu.2025 x\n", i, 13 + index, 1 + i % 12);
}

static char *describe(const ExtractResult *result) {
    Buffer text = {0};
    buffer_add_text(&text, result->json ? result->json : result->error_code);
    for (size_t i = 0; i < result->leaf_count; i++)
        buffer_printf(&text, " %a", result->leaves[i]->confidence);
    return text.data;
}

static ExtractStats run_job(const char *path, int threads, int batch, bool backwards,
                            char *results[DOCUMENTS]) {
    ExtractError error;
    ExtractModelOptions model_options = {.size = sizeof model_options, .threads = threads};
    ExtractJobOptions options = {.size = sizeof options, .batch = batch, .context_tokens = CONTEXT};
    ExtractModel *model = extract_model_open(path, &model_options, &error);
    ExtractSchema *schema = extract_schema_compile(SCHEMA, strlen(SCHEMA), 0, &error);
    ExtractJob *job = model && schema ? extract_job_open(model, schema, &options, &error) : NULL;
    if (!job)
        fail_msg("%s", error.message);
    Buffer text = {0};
    for (size_t added = 0, taken = 0; taken < DOCUMENTS;) {
        for (; added < DOCUMENTS && extract_job_has_room(job); added++) {
            write_document(backwards ? DOCUMENTS - 1 - added : added, &text);
            assert_true(extract_job_add(job, text.data, text.length, &error));
        }
        assert_true(extract_job_step(job, &error));
        for (const ExtractResult *result; (result = extract_job_take(job)); taken++)
            results[backwards ? DOCUMENTS - 1 - taken : taken] = describe(result);
    }
    assert_int_equal(extract_job_pending(job), 0);
    ExtractStats stats = *extract_job_stats(job);
    buffer_free(&text);
    extract_job_close(job);
    extract_schema_free(schema);
    extract_model_close(model);
    return stats;
}

static void batch_order_and_threads_change_nothing(void **path) {
    char *alone[DOCUMENTS] = {0};
    char *batched[DOCUMENTS] = {0};
    ExtractStats one = run_job(*path, 1, 1, false, alone);
    ExtractStats many = run_job(*path, 2, 4, true, batched);
    assert_true(many.steps < one.steps && many.reused_tokens > 0 && many.forced_tokens > 0);
    assert_string_not_equal(alone[0], alone[1]);
    for (size_t i = 0; i < DOCUMENTS; i++) {
        const char *start = i == EMPTY ? "empty" : i == BROKEN ? "unreadable" : "{\"d\":\"";
        assert_memory_equal(alone[i], start, strlen(start));
        assert_string_equal(alone[i], batched[i]);
        free(alone[i]);
        free(batched[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(batch_order_and_threads_change_nothing,
                                  "tests/fixtures/qwen35moe/model.gguf"),
        cmocka_unit_test_prestate(batch_order_and_threads_change_nothing,
                                  "tests/fixtures/llama/checkpoint"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
