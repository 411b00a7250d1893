/* A model that goes round costs little time, and in one window of a long text not the document. */
#include <string.h>

#include "tests/extraction/scripted_case.h"

static Grammar *grammar;
static JobConfig config;
static Request *request;
static Buffer looping;

static void start_request(const char *schema, const char *line, size_t lines, size_t max_tokens) {
    Error error;
    Buffer text = {0};
    buffer_add_text(&text, "Between Acme Ltd and Birch AB\n");
    for (size_t i = 0; i < lines; i++)
        buffer_add_text(&text, line);
    grammar = compile(schema);
    config = (JobConfig){.grammar = grammar,
                         .tokenizer = tokenizer,
                         .prompt = bare_prompt,
                         .context = 2400,
                         .max_tokens = max_tokens,
                         .remedy = "",
                         .reader = value_reader_open(NULL, &error),
                         .windows_at_once = 1};
    assert_true(job_config_read_schema(&config, NULL));
    request = request_start(
        &config, &(ExtractRequestOptions){.text = text.data, .length = text.length}, &error);
    buffer_free(&text);
    assert_non_null(request);
}

static int start(void **state) {
    (void)state;
    start_request(ONE("names", LIST(STRING)),
                  "The parties agree to all that is set out here and below.\n\n", 60, 0);
    return 0;
}

static int forget(void **state) {
    (void)state;
    if (!request->done)
        request_stop(request);
    request_free(request);
    value_reader_close(config.reader);
    arena_free(&config.arena);
    grammar_free(grammar);
    buffer_free(&looping);
    return 0;
}

/* Answers as the engine does, through the sequence's callbacks. Returns the count of tokens. */
static size_t answer_next(const Script *scripts) {
    Generation *generation = start_queued(false);
    Sequence *sequence = &generation->sequence;
    Error error;
    while (generation->status == ANSWER_OPEN) {
        float row[VOCABULARY];
        vote_with_scripts(&generation->sampler, scripts, row);
        Pick pick = pick_from(row);
        sequence->ops->choose(sequence, HOST_LOGITS(&pick, row, VOCABULARY), &error);
        sequence->sampled++;
    }
    size_t count = count_tokens(sequence->answer);
    assert_true(sequence->ops->finish(sequence, &error));
    return count;
}

static void write_loop(const char *head, const char *round) {
    buffer_add_text(&looping, head);
    for (size_t i = 0; i < 200; i++)
        buffer_add_text(&looping, round);
}

/* The first window that has the names loops. Returns the count of its tokens. */
static size_t loop_once(void) {
    size_t tokens = 0;
    while (!request->done) {
        if (!strstr(((Generation *)queued[0])->analysis.text, "Acme"))
            answer_next((const Script[]){SAYS("names", "[]", 1), {0}});
        else if (tokens > 0)
            answer_next((const Script[]){SAYS("names", "[\"Acme Ltd\"]", 1), {0}});
        else
            tokens = answer_next((const Script[]){{looping.data, 1}, {0}});
    }
    return tokens;
}

static void a_list_that_repeats_a_name_is_closed(void **state) {
    (void)state;
    write_loop("{\"names\": [", "\"Acme Ltd\", \"Birch AB\", ");
    assert_in_range(loop_once(), 20, 100);
    assert_string_equal(request->result.json, GIVES("names", "[\"Acme Ltd\",\"Birch AB\"]"));
}

static void a_string_that_runs_away_is_tried_in_halves(void **state) {
    (void)state;
    write_loop("{\"names\": [\"", "round and ");
    assert_in_range(loop_once(), 320, 340);
    assert_string_equal(request->result.json, GIVES("names", "[\"Acme Ltd\"]"));
}

static void a_model_that_always_runs_away_fails_the_document(void **state) {
    (void)state;
    write_loop("{\"names\": [\"", "round and ");
    for (size_t windows = 0; !request->done; windows++) {
        assert_true(windows < 20);
        answer_next((const Script[]){{looping.data, 1}, {0}});
    }
    assert_string_equal(request->result.error_code, "incomplete");
    assert_non_null(strstr(request->result.error_message, "kept repeating itself"));
}

static void a_whole_document_is_given_up_only_if_it_is_bound_for_the_limit(void **state) {
    static const struct {
        const char *schema;
        size_t printed_rounds, max_tokens;
        bool is_given_up;
    } cases[] = {
        {ONE("name", STRING), 3, 0, true},
        {ONE("name", STRING), 80, 0, false},
        {ONE("name", STRING), 3, 1200, false},
        {ONE("name", STRING ",\"maxLength\":1100"), 3, 0, false},
        {ONE("name", STRING ",\"minLength\":1000"), 3, 0, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_request(cases[i].schema, "No. 7\n", cases[i].printed_rounds, cases[i].max_tokens);
        write_loop("{\"name\": \"", "no 7 ");
        buffer_add_text(&looping, "\"}");
        size_t tokens = answer_next((const Script[]){{looping.data, 1}, {0}});
        assert_int_equal(request->result.json == NULL, cases[i].is_given_up);
        if (cases[i].is_given_up)
            assert_in_range(tokens, 320, 350);
        forget(state);
    }
}

static void a_loop_without_letters_is_given_up_unless_the_document_has_such_a_run(void **state) {
    static const struct {
        const char *printed;
        size_t printed_rounds;
        const char *written;
        bool is_given_up;
    } cases[] = {
        {"@<-", 9, "@<-", true}, {"@<-", 200, "@<-", false}, {"@<- a\n", 200, "@<-", true},
        {"\\", 9, "\\\\", true}, {"\\", 200, "\\\\", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_request(ONE("name", STRING), cases[i].printed, cases[i].printed_rounds, 0);
        write_loop("{\"name\": \"", cases[i].written);
        buffer_add_text(&looping, "\"}");
        answer_next((const Script[]){{looping.data, 1}, {0}});
        assert_int_equal(request->result.json == NULL, cases[i].is_given_up);
        forget(state);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, forget)
    const struct CMUnitTest tests[] = {
        TEST(a_list_that_repeats_a_name_is_closed),
        TEST(a_string_that_runs_away_is_tried_in_halves),
        TEST(a_model_that_always_runs_away_fails_the_document),
        cmocka_unit_test(a_whole_document_is_given_up_only_if_it_is_bound_for_the_limit),
        cmocka_unit_test(a_loop_without_letters_is_given_up_unless_the_document_has_such_a_run),
    };
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
