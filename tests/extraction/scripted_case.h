/* A document, a schema and a scripted model, with the result that they must give. */
#ifndef TESTS_EXTRACTION_SCRIPTED_CASE_H
#define TESTS_EXTRACTION_SCRIPTED_CASE_H

#include "tests/extraction/scripted_queue.h"

typedef struct {
    const char *name, *schema, *document;
    Script scripts[4];
    /* The value or the error code, then for each leaf with a warning a space, its pointer and the
     * warning. */
    const char *expected;
    const char *locale;
    bool plain, has_small_model;
    const char *places;    /* each leaf's line and column from 1, if they matter */
    const char *last_span; /* the text behind the last leaf, if it matters */
    double last_confidence;
    Script second_looks[MAX_SECOND_LOOKS][3]; /* with none, no second look is taken */
} Case;

#define ONE(key, rule)                                                                             \
    "{\"type\":\"object\",\"properties\":{\"" key "\":{" rule "}},\"required\":[\"" key "\"]}"
#define STRING "\"type\":\"string\""
#define NUMBER "\"type\":\"number\""
#define PRINTED ",\"description\":\"As printed\""
#define DATE STRING ",\"format\":\"date\""
/* A script of one field, as a model lays it out; and the result. */
#define SAYS(key, value, probability)                                                              \
    { "{\"" key "\": " value "}", probability }
#define GIVES(key, value) "{\"" key "\":" value "}"

#define INTEGER "\"type\":\"integer\""
#define LIST(rule) "\"type\":\"array\",\"items\":{" rule "}"
#define ITEM(fields, keys) "\"type\":\"object\",\"properties\":{" fields "},\"required\":[" keys "]"
#define ABOUT(text) ",\"description\":\"" text "\""

static inline Grammar *compile(const char *schema) {
    Error error;
    Grammar *grammar = grammar_compile(schema, strlen(schema), 0, &error);
    if (!grammar)
        fail_msg("%s", error.message);
    return grammar;
}

static inline void check_result(const Case *test, const ExtractResult *result) {
    Buffer summary = {0};
    buffer_add_text(&summary, result->json ? result->json : result->error_code);
    for (size_t i = 0; i < result->leaf_count; i++)
        for (const char *const *warning = result->leaves[i]->warnings; *warning; warning++)
            buffer_printf(&summary, " %s %s", result->leaves[i]->pointer, *warning);
    for (size_t i = 0; i < result->warning_count; i++)
        buffer_printf(&summary, " %s %s", result->warnings[i].pointer, result->warnings[i].code);
    assert_string_equal(summary.data, test->expected);
    buffer_truncate(&summary, 0);
    for (size_t i = 0; test->places && i < result->leaf_count; i++) {
        const ExtractLeaf *leaf = result->leaves[i];
        const char *line_end = memrchr(test->document, '\n', leaf->start_byte);
        size_t column = leaf->start_byte - (line_end ? (size_t)(line_end + 1 - test->document) : 0);
        buffer_printf(&summary, "%s%zu:%zu", i ? " " : "", leaf->line, column + 1);
    }
    if (test->places)
        assert_string_equal(summary.data, test->places);
    if (test->last_span) {
        const ExtractLeaf *leaf = result->leaves[result->leaf_count - 1];
        buffer_truncate(&summary, 0);
        buffer_add(&summary, test->document + leaf->start_byte, leaf->end_byte - leaf->start_byte);
        assert_string_equal(summary.data, test->last_span);
    }
    if (test->last_confidence > 0)
        assert_float_equal(result->leaves[result->leaf_count - 1]->confidence,
                           test->last_confidence, 1e-3);
    buffer_free(&summary);
}

/* Checks that the answer starts with what a client has been sent of it, and sends the rest. */
static inline void send_answer(Request *request, Buffer *sent) {
    size_t length;
    const char *answer = request_answer(request, &length);
    assert_true(length >= sent->length);
    assert_memory_equal(answer, sent->data, sent->length);
    buffer_add(sent, answer + sent->length, length - sent->length);
}

static inline void run_case(void **state) {
    const Case *test = *state;
    Error error;
    Grammar *grammar = compile(test->schema);
    JobConfig config = {
        .grammar = grammar,
        .tokenizer = tokenizer,
        .prompt = bare_prompt,
        .context = 1000,
        .max_tokens = 300,
        .remedy = "",
        .plain = test->plain,
        .has_small_model = test->has_small_model,
        .reader = value_reader_open(test->locale, &error),
        .has_locale = test->locale != NULL,
        .windows_at_once = 1,
        .takes_second_looks = test->second_looks[0][0].text != NULL,
    };
    assert_true(job_config_read_schema(&config, NULL));
    assert_true(checks_compile(grammar, NULL, 0, &config.checks, &error));
    Request *request = request_start(
        &config, &(ExtractRequestOptions){.text = test->document, .length = strlen(test->document)},
        &error);
    Buffer sent = {0};
    Generation *generation = start_queued(false);
    request->has_started = true;
    while (generation->status == ANSWER_OPEN) {
        generation->status = step_with_scripts(&generation->sampler, test->scripts);
        send_answer(request, &sent);
    }
    answer_with(generation, test->scripts);
    for (size_t i = 0; i < MAX_SECOND_LOOKS && queued_count > 0; i++) {
        size_t length;
        assert_string_equal(request_answer(request, &length), "");
        answer_with(start_queued(false), test->second_looks[i]);
    }
    assert_true(request->done);
    send_answer(request, &sent);
    buffer_free(&sent);
    check_result(test, &request->result);
    request_free(request);
    value_reader_close(config.reader);
    checks_free(config.checks);
    arena_free(&config.arena);
    grammar_free(grammar);
}

static inline void list_cases(struct CMUnitTest *tests, const Case *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){cases[i].name, run_case, NULL, NULL, (void *)&cases[i]};
}

#endif
