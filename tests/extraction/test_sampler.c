/* The sampler under the grammar, against a model whose every wish is known. */
#include "extraction/sampler/draft.h"
#include "tests/extraction/scripted_case.h"

static const Case CASES[] = {
    {"a hash comes through whole",
     ONE("n", STRING),
     "Invoice #1042",
     {SAYS("n", "\"#1042\"", 1)},
     GIVES("n", "\"#1042\""),
     .last_span = "#1042",
     .last_confidence = 1},
    {"a minus is not forced away",
     ONE("n", NUMBER),
     "Credit -4.50",
     {SAYS("n", "-4.50", 0.6), SAYS("n", "4.50", 0.4)},
     GIVES("n", "-4.50"),
     .last_confidence = 0.6},
    {"symbols, escapes and split characters",
     ONE("n", STRING),
     "5% @ \"A&B\" \\ \U0001F9FE",
     {SAYS("n", "\"5% @ \\\"A&B\\\" \\\\ \U0001F9FE\"", 1)},
     .expected = GIVES("n", "\"5% @ \\\"A&B\\\" \\\\ \U0001F9FE\"")},
    {"big integers keep their digits",
     ONE("n", "\"type\":\"integer\""),
     "9007199254740993",
     {SAYS("n", "9007199254740993", 1)},
     .expected = GIVES("n", "9007199254740993")},
    {"a number at the root ends with the turn",
     "{" NUMBER "}",
     "Total 12.5",
     {{"12.5", 1}},
     .expected = "12.5"},
    {"a schema may force the whole answer",
     ONE("n", "\"const\":7"),
     "x",
     {{0}},
     .expected = GIVES("n", "7")},
    {"endless digits are incomplete",
     ONE("n", NUMBER),
     "1/3",
     {SAYS("n",
           "0."
           "333333333333333333333333333333333333333333333333333333333333333333333333333333333333333"
           "333333333333333333333333333333333333333333333333333333333333333333333333333333333333333"
           "33333333333333",
           1)},
     .expected = "incomplete"},
    {"an answer that never closes is incomplete",
     ONE("n", STRING),
     "x",
     {{"{\"n\": \"a", 1}},
     .expected = "incomplete"},
    {"a string that maxLength cut",
     ONE("n", STRING ",\"maxLength\":4"),
     "Acme Ltd",
     {SAYS("n", "\"Acme Ltd\"", 1)},
     .expected = GIVES("n", "\"Acme\"") " /n cut_by_schema"},
    {"a string that just fits",
     ONE("n", STRING ",\"maxLength\":4"),
     "Acme Ltd",
     {SAYS("n", "\"Acme\"", 1)},
     .expected = GIVES("n", "\"Acme\"")},
    {"a list that maxItems cut",
     ONE("n", "\"type\":\"array\",\"items\":{\"type\":\"boolean\"},\"maxItems\":1"),
     "x",
     {SAYS("n", "[true, true]", 1)},
     .expected = GIVES("n", "[true]") " /n cut_by_schema"},
    {"an object that maxProperties cut",
     ONE("n", "\"type\":\"object\",\"maxProperties\":1"),
     "x",
     {SAYS("n", "{\"a\": true, \"b\": true}", 1)},
     .expected = GIVES("n", "{\"a\":true}") " /n cut_by_schema"},
    {"an invented value",
     ONE("n", STRING),
     "Acme Ltd",
     {SAYS("n", "\"Acm\"", 1)},
     .expected = GIVES("n", "\"Acm\"") " /n not_in_document"},
    {"a listed value need not be printed",
     ONE("n", "\"enum\":[\"bill\",\"note\"]"),
     "Invoice",
     {SAYS("n", "\"bill\"", 1)},
     .expected = GIVES("n", "\"bill\"")},
    {"a string that a pattern cut",
     ONE("n", STRING ",\"pattern\":\"^INV-[0-9]{4}$\""),
     "No. INV-2025-001",
     {SAYS("n", "\"INV-2025-001\"", 1)},
     .expected = GIVES("n", "\"INV-2025\"") " /n cut_by_schema"},
    {"a string that an open pattern cut",
     ONE("n", STRING ",\"pattern\":\"^[0-9]+$\""),
     "No. 2025-001",
     {SAYS("n", "\"2025-001\"", 0.9), SAYS("n", "\"2025\"", 0.1)},
     .expected = GIVES("n", "\"2025\"") " /n cut_by_schema"},
    {"a string that just fits its pattern",
     ONE("n", STRING ",\"pattern\":\"^INV-[0-9]{4}$\""),
     "No. INV-2025",
     {SAYS("n", "\"INV-2025\"", 1)},
     .expected = GIVES("n", "\"INV-2025\"")},
    {"a date may lose its time",
     ONE("n", DATE),
     "2025-01-31T10:00",
     {SAYS("n", "\"2025-01-31T10:00\"", 1)},
     .expected = GIVES("n", "\"2025-01-31\"")},
    {"a number that maximum cut",
     ONE("n", INTEGER ",\"maximum\":99"),
     "15 boxes of 150",
     {SAYS("n", "150", 1)},
     .expected = GIVES("n", "15") " /n cut_by_schema"},
    {"a fraction that integer cut",
     ONE("n", INTEGER),
     "12 at 12.75",
     {SAYS("n", "12.75", 0.99), SAYS("n", "12", 0.01)},
     .expected = GIVES("n", "12") " /n cut_by_schema"},
    {"a number at the root that integer cut",
     "{" INTEGER "}",
     "12 at 12.75",
     {{"12.75", 1}},
     .expected = "12"
                 "  cut_by_schema"},
};

static void keys_are_fed_without_sampling(void **state) {
    (void)state;
    Grammar *grammar = compile(ONE("a_rather_long_key", "\"type\":\"boolean\""));
    Sampler sampler;
    assert_true(sampler_open(&sampler, grammar, tokenizer));
    assert_int_equal(sampler_start(&sampler, NULL, 99), ANSWER_OPEN);
    assert_string_equal(sampler.answer.text.data, "{\"a_rather_long_key\":");
    const Script scripts[] = {SAYS("a_rather_long_key", "true", 1), {0}};
    assert_int_equal(step_with_scripts(&sampler, scripts), ANSWER_COMPLETE);
    sampler_close(&sampler);
    grammar_free(grammar);
}

static void a_draft_passes_the_end_of_a_line_after_a_comma(void **state) {
    (void)state;
    static const struct {
        const char *document, *written, *drafted;
    } cases[] = {
        {"Mill Rd 7,\nYork\nTel", "Mill", " Rd 7, York"},
        {"Mill Rd 7\nYork\nTel", "Mill", " Rd 7"},
        {"Mill Rd 7\nYork\nTel", "Mill Rd 7,", " York"},
        {"Mill Rd 7\nYork\nTel", "Mill Rd 7, ", "York"},
        {"No. 1\nMill Rd 7\nYork\nTel", "Mill Rd 7\\nYo", "rk"},
    };
    Grammar *grammar = compile(ONE("n", STRING));
    Error error;
    ValueReader *reader = value_reader_open(NULL, &error);
    for (size_t i = 0; i < COUNT(cases); i++) {
        Analysis analysis = {0};
        Buffer scratch = {0}, text = {0};
        Sampler sampler;
        Draft draft;
        assert_true(sampler_open(&sampler, grammar, tokenizer) &&
                    analysis_copy_text(&analysis, cases[i].document, strlen(cases[i].document)) &&
                    analysis_run(&analysis, reader, false, &error));
        sampler_start(&sampler, NULL, 99);
        answer_add(&sampler.answer, " \"", 2, CERTAIN);
        answer_add(&sampler.answer, cases[i].written, strlen(cases[i].written), CERTAIN);
        draft_guess(&draft, &sampler, &analysis, &scratch);
        for (size_t t = 0, length; t < draft.count; t++) {
            const char *bytes = tokenizer_bytes(tokenizer, draft.tokens[t], &length);
            buffer_add(&text, bytes, length);
        }
        assert_string_equal(text.data, cases[i].drafted);
        buffer_free(&text);
        buffer_free(&scratch);
        sampler_close(&sampler);
        arena_free(&analysis.arena);
    }
    value_reader_close(reader);
    grammar_free(grammar);
}

static Token brute_force(Matcher *matcher, const float *row) {
    Token best = NO_TOKEN;
    for (Token token = 0; token < VOCABULARY; token++) {
        size_t length;
        const char *bytes = tokenizer_bytes(tokenizer, token, &length);
        MatchResult result = length ? matcher_test(matcher, bytes, length) : MATCH_REJECTED;
        if ((result == MATCH_OK || result == MATCH_BOUND) &&
            (best == NO_TOKEN || row[token] > row[best]))
            best = token;
    }
    return best;
}

static void check_allowed(const Answer *answer) {
    AllowedTokens allowed;
    list_allowed(answer, tokenizer, &allowed);
    size_t count = 0;
    for (Token token = 0; token < VOCABULARY; token++) {
        size_t length;
        const char *bytes = tokenizer_bytes(tokenizer, token, &length);
        if (length > 0 && is_allowed(answer_test(answer, bytes, length)))
            assert_int_equal(allowed.tokens[count++], token);
    }
    assert_int_equal(allowed.count, count);
}

/* With random logits. Aids may change the choice, but whatever ends must be valid. */
static void the_choice_is_that_of_a_search_of_the_row(void **state) {
    (void)state;
    Grammar *grammar = compile(
        "{\"type\":\"object\",\"required\":[\"d\",\"total\",\"l\"],\"properties\":{\"d\":{" DATE
        "},"
        "\"total\":{" NUMBER ",\"maximum\":2000},\"c\":{" STRING
        ",\"pattern\":\"^[A-Z]{3}$\"" PRINTED "},"
        "\"l\":{\"type\":\"array\",\"maxItems\":4,\"items\":{\"anyOf\":[{" NUMBER
        "},{\"enum\":[null,\"Acme\"]},{" STRING ",\"maxLength\":5}]}}}}");
    const char *text = "31.01.2025 3 Feb 2025 (45,00) 1.234,56 9.999,00 1 250,5 7,- EUR";
    Error error;
    ValueReader *reader = value_reader_open(NULL, &error);
    Analysis analysis = {0};
    Sampler sampler;
    assert_true(analysis_copy_text(&analysis, text, strlen(text)) &&
                analysis_run(&analysis, reader, false, &error));
    assert_true(sampler_open(&sampler, grammar, tokenizer));
    uint64_t seed = 7;
    size_t complete[2] = {0};
    for (size_t run = 0; run < 400; run++) {
        bool aided = run % 2;
        AnswerStatus status = sampler_start(&sampler, aided ? &analysis : NULL, 400);
        while (status == ANSWER_OPEN) {
            float row[VOCABULARY];
            for (size_t i = 0; i < VOCABULARY; i++) {
                seed = seed * 6364136223846793005U + 1442695040888963407U;
                row[i] = (float)(seed >> 40) * 0x1p-21F;
            }
            size_t at = sampler.tokens.length;
            Token expected = brute_force(sampler.answer.matcher, row);
            if (run % 8 < 2)
                check_allowed(&sampler.answer);
            if (run % 3 == 0)
                sampler_look_ahead(&sampler);
            status = step_with_logits(&sampler, row);
            if (!aided && status != ANSWER_INCOMPLETE)
                assert_memory_equal(sampler.tokens.data + at, &expected, sizeof expected);
        }
        const Buffer *json = &sampler.answer.text;
        if (status == ANSWER_COMPLETE &&
            !grammar_validate(grammar, json->data, json->length, &error))
            fail_msg("%s: %s", json->data, error.message);
        complete[aided] += status == ANSWER_COMPLETE;
    }
    assert_true(complete[0] > 150 && complete[1] > 150);
    sampler_close(&sampler);
    arena_free(&analysis.arena);
    value_reader_close(reader);
    grammar_free(grammar);
}

static size_t allocations;

#ifdef __SANITIZE_ADDRESS__
void __sanitizer_malloc_hook(const volatile void *memory, size_t size) {
    (void)memory;
    allocations += size > 0;
}
#else
/* Every library's calls come here. NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    allocations++;
    return __libc_realloc(memory, size);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*,*-parameter-name) */
#endif

static void a_generated_token_allocates_nothing(void **state) {
    (void)state;
    Grammar *grammar = compile(
        "{\"properties\":{\"d\":{" DATE "},\"n\":{" STRING PRINTED ",\"pattern\":\"^(?!x).\"},"
        "\"total\":{" LIST(NUMBER) "}},\"required\":[\"d\",\"n\",\"total\"]}");
    const char *text = "Acme Ltd, 31.01.2025: 1.234,56 and 7";
    const Script scripts[] = {
        {"{\"d\": \"31.01.2025\", \"n\": \"Acme Ltd\", \"total\": [1.234,56, 7]}", 0.6},
        {"{\"d\": \"31.01.2025\", \"n\": \"Acme Ltd\", \"total\": [8]}", 0.4},
        {0}};
    Error error;
    ValueReader *reader = value_reader_open(NULL, &error);
    Analysis analysis = {0};
    Sampler sampler;
    size_t before = allocations;
    assert_true(analysis_copy_text(&analysis, text, strlen(text)) &&
                analysis_run(&analysis, reader, false, &error));
    assert_true(sampler_open(&sampler, grammar, tokenizer));
    AnswerStatus status = sampler_start(&sampler, &analysis, 200);
    assert_true(allocations > before);
    before = allocations;
    while (status == ANSWER_OPEN)
        status = step_with_scripts(&sampler, scripts);
    assert_int_equal(allocations, before);
    assert_string_equal(sampler.answer.text.data,
                        "{\"d\": \"2025-01-31\", \"n\": \"Acme Ltd\", \"total\": [1234.56, 7]}");
    sampler_close(&sampler);
    arena_free(&analysis.arena);
    value_reader_close(reader);
    grammar_free(grammar);
}

static void a_far_too_long_document_is_not_tokenised_whole(void **state) {
    (void)state;
    enum { BYTES = 4 << 20 };
    static char text[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        text[i] = "x\u00E9 "[i % 4];
    Error error;
    JobConfig config = {
        .tokenizer = tokenizer, .prompt = bare_prompt, .context = 100000, .remedy = ""};
    Request *request =
        request_start(&config, &(ExtractRequestOptions){.text = text, .length = BYTES}, &error);
    assert_string_equal(request->result.error_code, "too_long");
    assert_non_null(strstr(request->result.error_message, "about 419"));
    request_free(request);
}

int main(void) {
    struct CMUnitTest tests[5 + COUNT(CASES)] = {
        cmocka_unit_test(keys_are_fed_without_sampling),
        cmocka_unit_test(a_draft_passes_the_end_of_a_line_after_a_comma),
        cmocka_unit_test(the_choice_is_that_of_a_search_of_the_row),
        cmocka_unit_test(a_generated_token_allocates_nothing),
        cmocka_unit_test(a_far_too_long_document_is_not_tokenised_whole),
    };
    list_cases(tests + 5, CASES, COUNT(CASES));
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
