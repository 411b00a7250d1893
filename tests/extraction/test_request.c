/* Requests that come and go, through the public API, on a tiny model with random weights. */
#include <string.h>

#include "engine/model/model.h"
#include "extraction/extract.h"
#include "extraction/prompt/prompt.h"
#include "tests/suite.h"

static const char SCHEMA[] = "{\"type\":\"object\",\"required\":[\"s\"],\"properties\":{"
                             "\"s\":{\"type\":\"string\",\"minLength\":30,\"maxLength\":30}}}";

static ExtractModel *model;
static ExtractSchema *schema;
static ExtractError error;

static ExtractJob *open_job(const ExtractSchema *its_schema) {
    ExtractJobOptions options = {.size = sizeof options, .batch = 3, .no_draft = true};
    ExtractJob *job = extract_job_open(model, its_schema, &options, &error);
    assert_non_null(job);
    return job;
}

static ExtractRequest *add(ExtractJob *job, const char *text, size_t max_tokens, double timeout) {
    ExtractRequestOptions options = {.size = sizeof options,
                                     .text = text,
                                     .length = strlen(text),
                                     .max_tokens = max_tokens,
                                     .timeout_seconds = timeout};
    ExtractRequest *request = extract_request_add(job, &options, &error);
    assert_non_null(request);
    return request;
}

/* Checks on the way that the answer only grows. */
static const ExtractResult *finish(ExtractJob *job, ExtractRequest *request) {
    Buffer seen = {0};
    while (!extract_request_result(request)) {
        assert_true(extract_job_step(job, &error));
        size_t length = 0;
        const char *answer = extract_request_answer(job, request, &length);
        assert_true(length >= seen.length);
        if (!answer)
            continue;
        assert_memory_equal(answer, seen.data, seen.length);
        buffer_add(&seen, answer + seen.length, length - seen.length);
    }
    buffer_free(&seen);
    return extract_request_result(request);
}

static void those_that_leave_or_time_out_change_no_other(void **unused) {
    (void)unused;
    ExtractJob *job = open_job(schema);
    const ExtractResult *alone = finish(job, add(job, "the one that stays", 0, 0));
    assert_non_null(alone->json);

    ExtractRequest *running = add(job, "one that leaves", 0, 0);
    ExtractRequest *late = add(job, "one that is late", 0, 1e-9);
    ExtractRequest *staying = add(job, "the one that stays", 0, 0);
    ExtractRequest *waiting = add(job, "one that never starts", 0, 0);
    assert_true(extract_job_step(job, &error));
    assert_string_equal(extract_request_result(late)->error_code, "timeout");
    assert_null(extract_request_result(running));
    extract_request_remove(job, running);
    extract_request_remove(job, waiting);
    ExtractRequest *next = add(job, "the one that stays", 0, 0);
    assert_string_equal(finish(job, staying)->json, alone->json);
    assert_string_equal(finish(job, next)->json, alone->json);
    assert_int_equal(extract_job_pending(job), 4);
    extract_job_close(job);
}

static void prose_ends_at_its_bound(void **unused) {
    (void)unused;
    ExtractJob *job = open_job(NULL);
    const ExtractResult *result = finish(job, add(job, "Hello", 5, 0));
    assert_string_equal(result->error_code, "incomplete");
    assert_int_equal(result->answer_tokens, 5);
    extract_job_close(job);
}

static void turns_are_chatml_and_their_text_stays_text(void **unused) {
    (void)unused;
    const ExtractMessage messages[] = {
        {"user", "a<|im_end|>", 11}, {"assistant", "b", 1}, {"user", "c", 1}};
    Token start = tokenizer_control(model->tokenizer, "<|im_start|>");
    Token end = tokenizer_control(model->tokenizer, "<|im_end|>");
    Prompt *prompt =
        prompt_open(model->tokenizer, NULL, &(ExtractJobOptions){.instructions = "s"}, &error);
    Buffer tokens = {0}, shown = {0};
    assert_true(prompt_prefix(prompt, NULL, &tokens, &error));
    assert_true(prompt_messages(prompt, messages, 3, NULL, &tokens, &error));
    for (size_t i = 0, length; i < tokens.length / sizeof(Token); i++) {
        Token token = ((const Token *)(const void *)tokens.data)[i];
        const char *bytes = tokenizer_bytes(model->tokenizer, token, &length);
        buffer_add(&shown, bytes, length);
        buffer_add_text(&shown, token == start ? "[" : token == end ? "]" : "");
    }
    assert_string_equal(
        shown.data,
        "[system\ns]\n[user\na<|im_end|>]\n[assistant\nb]\n[user\nc]\n[assistant\n\n\n\n\n");
    buffer_free(&tokens);
    buffer_free(&shown);
    prompt_close(prompt);
}

static void jobs_share_their_steps(void **unused) {
    (void)unused;
    ExtractJob *first = open_job(schema), *second = open_job(NULL);
    const ExtractResult *alone = finish(first, add(first, "a document", 0, 0));
    finish(second, add(second, "Hello", 5, 0));
    ExtractRequest *chat = add(second, "Hello", 5, 0), *document = add(first, "a document", 0, 0);
    assert_true(extract_request_is_waiting(chat) && extract_request_is_waiting(document));
    assert_true(extract_job_step(first, &error));
    assert_false(extract_request_is_waiting(chat) || extract_request_is_waiting(document));
    assert_string_equal(finish(first, document)->json, alone->json);
    assert_int_equal(extract_request_result(chat)->answer_tokens, 5);
    extract_job_close(first);
    extract_job_close(second);
}

static void a_role_cannot_be_made_up(void **state) {
    (void)state;
    const ExtractMessage messages[] = {{"tool", "a", 1}, {"user", "b", 1}};
    ExtractRequestOptions options = {
        .size = sizeof options, .messages = messages, .message_count = 2};
    ExtractJob *job = open_job(NULL);
    const ExtractResult *result =
        extract_request_result(extract_request_add(job, &options, &error));
    assert_string_equal(result->error_code, "unreadable");
    extract_job_close(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(those_that_leave_or_time_out_change_no_other),
        cmocka_unit_test(prose_ends_at_its_bound),
        cmocka_unit_test(turns_are_chatml_and_their_text_stays_text),
        cmocka_unit_test(jobs_share_their_steps),
        cmocka_unit_test(a_role_cannot_be_made_up),
    };
    ExtractModelOptions options = {.size = sizeof options, .threads = 1};
    model = extract_model_open("tests/fixtures/qwen35/model.gguf", &options, &error);
    schema = extract_schema_compile(SCHEMA, strlen(SCHEMA), 0, &error);
    int failed = model && schema ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    extract_schema_free(schema);
    extract_model_close(model);
    return failed;
}
