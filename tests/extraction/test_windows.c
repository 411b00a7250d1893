/* Long documents and tables, read by a model that knows what each line means and has set faults. */
#include <stdlib.h>
#include <string.h>

#include "extraction/sampler/draft.h"
#include "tests/extraction/scripted_case.h"

#define ROWS_AND_TOTAL(list)                                                                       \
    "{\"type\":\"object\",\"properties\":{\"rows\":{" list "},\"total\":{" NUMBER "}},"            \
    "\"required\":[\"rows\",\"total\"]}"
#define ENTRY                                                                                      \
    ITEM("\"date\":{" DATE "},\"description\":{" STRING "},\"amount\":{" NUMBER "}",               \
         "\"date\",\"description\",\"amount\"")
#define STATEMENT ROWS_AND_TOTAL(LIST(ENTRY))

enum { MAX_FACTS = 400 };

/* What the model writes for a window that has the text. */
typedef struct {
    const char *text, *item, *total;
    bool is_declined;
} Fact;

typedef enum { FAULTLESS, STOPS_EARLY, SKIPS_ROWS, ADDS_TOTAL, LOOPS, TAKES_BALANCE } Fault;

typedef struct {
    Arena arena;
    Buffer text;
    Fact facts[MAX_FACTS];
    size_t fact_count;
    Fault fault;
    double fault_chance;
    JobConfig config;
    Grammar *grammar;
    Request *request;
    bool ends_newest_first;
    size_t windows, asked_again;
} World;

static World world;

static int forget(void **state) {
    (void)state;
    if (world.request && !world.request->done)
        request_stop(world.request);
    request_free(world.request);
    value_reader_close(world.config.reader);
    arena_free(&world.config.arena);
    grammar_free(world.grammar);
    arena_free(&world.arena);
    buffer_free(&world.text);
    memset(&world, 0, sizeof world);
    return 0;
}

static Fact *add_fact(const char *text, const char *item, const char *total) {
    assert_true(world.fact_count < MAX_FACTS);
    buffer_printf(&world.text, "%s\n", text);
    world.facts[world.fact_count] = (Fact){text, item, total, false};
    return &world.facts[world.fact_count++];
}

#define PRINT(...) arena_printf(&world.arena, __VA_ARGS__)

static void add_entry(size_t index) {
    static const char *const PAYEES[] = {"Harbour Grocers", "Rail 2 Go", "City Water", "Elm & Oak"};
    /* Entries 6 and 7 are equal, and only the first days show that the day comes first. */
    size_t seed = index == 7 ? 6 : index, day = seed < 2 ? 25 : 1 + seed % 12,
           cents = 105 + 737 * seed;
    const char *payee = PAYEES[seed % COUNT(PAYEES)];
    const char *amount = PRINT("%zu.%02zu", cents / 100, cents % 100);
    add_fact(PRINT("%02zu/03/2025  %-24s%10s%12zu.50", day, payee, amount, 9000 + index),
             PRINT("{\"date\": \"2025-03-%02zu\", \"description\": \"%s\", \"amount\": %s}", day,
                   payee, amount),
             NULL);
}

static void write_statement(size_t rows, const char *header) {
    enum { ROWS_A_PAGE = 20 };
    buffer_printf(&world.text, "Tarnwick Bank\n\n%s\n", header);
    for (size_t i = 0; i < rows; i++) {
        if (i > 0 && i % ROWS_A_PAGE == 0)
            buffer_printf(
                &world.text,
                "01/03/2025  Balance carried forward%11s%15s\nPage %zu\n\fTarnwick Bank\n\n%s\n",
                "1.00", "2.00", i / ROWS_A_PAGE, header);
        add_entry(i);
    }
    add_fact("Total 4711.25", NULL, "4711.25");
}

static const char NAMED[] = "Date        Description                 Amount        Balance";
static const char UNNAMED[] = "When        What                         Money          Purse";

/* The facts that the window has, in its order. */
static size_t find_facts(const Generation *generation, const Fact **found) {
    const char *at = generation->analysis.text + generation->body;
    size_t count = 0;
    for (const Fact *fact = world.facts; fact < world.facts + world.fact_count; fact++) {
        const char *place = strstr(at, fact->text);
        at = place ? place + strlen(fact->text) : at;
        if (place && !fact->is_declined)
            found[count++] = fact;
    }
    return count;
}

static const char *write_answer(const Generation *generation, Fault fault) {
    const Fact *found[MAX_FACTS];
    size_t count = find_facts(generation, found), written = 0;
    WindowKind kind = generation->window->kind;
    const char *total = kind == WINDOW_STRICT ? "7" : "null", *last = NULL;
    Buffer json = {0};
    buffer_add_text(&json, "{\"rows\": [");
    for (size_t i = 0; i < count; i++) {
        total = found[i]->total ? found[i]->total : total;
        if (!found[i]->item || (fault == STOPS_EARLY && i >= 3) ||
            (fault == SKIPS_ROWS && i % 4 == 3))
            continue;
        last = found[i]->item;
        if (fault == TAKES_BALANCE && strrchr(found[i]->text, ' '))
            last = PRINT("%.*s%s}", (int)(strrchr(last, ' ') - last), last,
                         strrchr(found[i]->text, ' '));
        buffer_printf(&json, "%s%s", written++ ? ", " : "", last);
    }
    for (size_t i = 0; last && fault == LOOPS && i < 40; i++) {
        buffer_printf(&json, ", %s", last);
    }
    if (fault == ADDS_TOTAL && *total != 'n')
        buffer_printf(&json,
                      ", {\"date\": \"2024-01-01\", \"description\": \"Total\", \"amount\": %s}",
                      total);
    const char *answer = kind == WINDOW_ROWS || kind == WINDOW_SAMPLE
                             ? PRINT("%s]}", json.data)
                             : PRINT("%s], \"total\": %s}", json.data, total);
    buffer_free(&json);
    return answer;
}

/* After a list that was ended for it, the model goes on with what follows the list. */
static void answer_window(Generation *generation) {
    const char *right = write_answer(generation, FAULTLESS);
    Script scripts[8] = {{write_answer(generation, world.fault), world.fault_chance},
                         {right, 1 - world.fault_chance}};
    if (world.fault == LOOPS && strrchr(right, ']')[-1] == '}') {
        const char *end = strrchr(right, ']'), *last = memrchr(right, '{', (size_t)(end - right));
        for (size_t i = 0; i < 4; i++)
            scripts[2 + i] = (Script){
                PRINT("%.*s%s", (int)((size_t)(end - right) + (i + 1) * (size_t)(end - last + 2)),
                      scripts[0].text, end),
                1e-7};
    }
    world.windows++;
    world.asked_again += generation->window->attempt > 0;
    answer_with(generation, scripts);
}

static void open_job(const char *schema, size_t context) {
    Error error;
    world.grammar = compile(schema);
    world.config = (JobConfig){.grammar = world.grammar,
                               .tokenizer = tokenizer,
                               .prompt = bare_prompt,
                               .context = context,
                               .remedy = "",
                               .reader = value_reader_open(NULL, &error),
                               .windows_at_once = 4};
    assert_true(job_config_read_schema(&world.config, NULL));
}

static void start(void) {
    Error error;
    request_free(world.request);
    world.windows = world.asked_again = 0;
    ExtractRequestOptions options = {.text = world.text.data, .length = world.text.length};
    world.request = request_start(&world.config, &options, &error);
    assert_non_null(world.request);
}

static const ExtractResult *run(void) {
    start();
    for (double progress = 0; !world.request->done;) {
        assert_in_range(queued_count, 1, world.config.windows_at_once);
        answer_window(start_queued(world.ends_newest_first));
        assert_true(request_progress(world.request) > (world.windows > 1 ? progress / 2 : 0));
        progress = request_progress(world.request);
    }
    assert_int_equal(queued_count, 0);
    return &world.request->result;
}

static void assert_all_facts(const ExtractResult *result) {
    Buffer spaced = {0}, expected = {0};
    const char *total = "7";
    buffer_add_text(&spaced, "{\"rows\": [");
    for (size_t i = 0, count = 0; i < world.fact_count; i++) {
        total = world.facts[i].total ? world.facts[i].total : total;
        if (world.facts[i].item && !world.facts[i].is_declined)
            buffer_printf(&spaced, "%s%s", count++ ? ", " : "", world.facts[i].item);
    }
    buffer_printf(&spaced, "], \"total\": %s}", total);
    json_compact(&expected, spaced.data, spaced.length);
    assert_string_equal(result->json ? result->json : result->error_message, expected.data);
    buffer_free(&spaced);
    buffer_free(&expected);
}

static const ExtractLeaf *leaf_at(const ExtractResult *result, const char *pointer) {
    for (size_t i = 0; i < result->leaf_count; i++)
        if (strcmp(result->leaves[i]->pointer, pointer) == 0)
            return result->leaves[i];
    fail_msg("there is no leaf %s", pointer);
    return NULL;
}

static void assert_no_warning(const ExtractResult *result) {
    assert_int_equal(result->warning_count, 0);
    for (size_t i = 0; i < result->leaf_count; i++)
        if (result->leaves[i]->warnings[0])
            fail_msg("%s has %s", result->leaves[i]->pointer, result->leaves[i]->warnings[0]);
}

static size_t line_of(const char *text) {
    size_t line = 1;
    for (const char *at = world.text.data, *end = strstr(at, text); at < end; at++)
        line += *at == '\n';
    return line;
}

static void a_short_table_is_one_window(void **state) {
    (void)state;
    write_statement(12, NAMED);
    open_job(STATEMENT, 8000);
    assert_all_facts(run());
    assert_int_equal(world.windows, 1);
    assert_no_warning(&world.request->result);
}

static void a_long_table_has_every_row_at_its_place(void **state) {
    (void)state;
    buffer_add_text(&world.text, "Caf\u00E9 co\u00ADop\n");
    write_statement(90, UNNAMED);
    open_job(STATEMENT, 3000);
    for (int order = 0; order < 2; order++) {
        world.ends_newest_first = order;
        const ExtractResult *result = run();
        assert_all_facts(result);
        assert_no_warning(result);
        assert_true(world.windows > 6 && world.asked_again == 0);
        for (size_t i = 0; i < 90; i++) {
            const ExtractLeaf *leaf = leaf_at(result, PRINT("/rows/%zu/date", i));
            size_t start = (size_t)(strstr(world.text.data, world.facts[i].text) - world.text.data);
            assert_int_equal(leaf->start_byte, start);
            assert_int_equal(leaf->start, start - 2);
            assert_int_equal(leaf->page, 1 + i / 20);
            assert_int_equal(leaf->line, line_of(world.facts[i].text));
        }
        assert_int_equal(leaf_at(result, "/total")->line, line_of("Total 4711"));
    }
}

static void check_fault(Fault fault, double chance, bool is_asked_again) {
    for (size_t rows = 12; rows < 50; rows += 33) {
        for (int is_named = 0; is_named < 2; is_named++) {
            write_statement(rows, is_named ? NAMED : UNNAMED);
            open_job(STATEMENT, 20000);
            world.fault = fault;
            world.fault_chance = chance;
            assert_all_facts(run());
            assert_no_warning(&world.request->result);
            assert_int_equal(world.asked_again > 0, is_asked_again);
            forget(NULL);
        }
    }
}

static void a_model_that_would_stop_is_led_on(void **state) {
    (void)state;
    check_fault(STOPS_EARLY, 0.9, false);
}

static void rows_after_a_sure_stop_are_asked_for(void **state) {
    (void)state;
    check_fault(STOPS_EARLY, 1, true);
}

static void a_model_that_would_skip_is_led_to_the_row(void **state) {
    (void)state;
    check_fault(SKIPS_ROWS, 0.8, false);
}

static void rows_that_were_skipped_are_asked_for(void **state) {
    (void)state;
    check_fault(SKIPS_ROWS, 1, true);
}

static void a_total_is_no_item(void **state) {
    (void)state;
    check_fault(ADDS_TOTAL, 0.9, false);
    check_fault(ADDS_TOTAL, 1, false);
}

static void a_loop_is_ended_and_its_repeats_dropped(void **state) {
    (void)state;
    check_fault(LOOPS, 1 - 1e-5, false);
}

static void a_header_leads_to_its_column(void **state) {
    (void)state;
    write_statement(5, NAMED);
    open_job(STATEMENT, 8000);
    world.fault = TAKES_BALANCE;
    world.fault_chance = 0.99;
    assert_all_facts(run());
    world.config.plain = true;
    assert_non_null(strstr(run()->json, "\"amount\":9000.50"));
}

static void a_sure_model_keeps_its_own_column(void **state) {
    (void)state;
    write_statement(5, NAMED);
    open_job(STATEMENT, 8000);
    world.fault = TAKES_BALANCE;
    world.fault_chance = 0.9999;
    assert_non_null(strstr(run()->json, "\"amount\":9004.50}]"));
}

static void rows_that_stay_missing_are_named(void **state) {
    (void)state;
    for (size_t rows = 12; rows < 50; rows += 33) {
        write_statement(rows, UNNAMED);
        world.facts[4].is_declined = world.facts[rows - 1].is_declined = true;
        open_job(STATEMENT, 8000);
        const ExtractResult *result = run();
        assert_all_facts(result);
        assert_int_equal(result->warning_count, 1);
        assert_string_equal(result->warnings->code, "rows_missing");
        assert_string_equal(result->warnings->pointer, "/rows");
        size_t lines[] = {line_of(world.facts[4].text), line_of(world.facts[rows - 1].text)};
        assert_int_equal(result->warnings->line_count, 2);
        assert_memory_equal(result->warnings->lines, lines, sizeof lines);
        forget(NULL);
    }
}

static void a_list_that_selects_rows_misses_none(void **state) {
    (void)state;
    write_statement(45, NAMED);
    for (size_t i = 0; i < 45; i++)
        world.facts[i].is_declined = !strstr(world.facts[i].text, "Water");
    open_job(ROWS_AND_TOTAL(LIST(ENTRY) ABOUT("Only the payments for water")), 8000);
    assert_all_facts(run());
    assert_no_warning(&world.request->result);
    assert_int_equal(world.asked_again, 0);
}

static void limits_on_items_hold_for_the_merged_list(void **state) {
    (void)state;
    write_statement(45, NAMED);
    open_job(ROWS_AND_TOTAL(LIST(ENTRY) ",\"minItems\":30,\"maxItems\":40"), 8000);
    const ExtractResult *result = run();
    assert_string_equal(leaf_at(result, "/rows")->warnings[0], "cut_by_schema");
    for (size_t i = 0; i < 45; i++)
        world.facts[i].is_declined = i >= 40;
    assert_all_facts(result);
}

static void a_full_list_misses_no_rows(void **state) {
    (void)state;
    write_statement(45, NAMED);
    for (size_t i = 3; i < 45; i++)
        world.facts[i].is_declined = true;
    open_job(ROWS_AND_TOTAL(LIST(ENTRY) ",\"maxItems\":3"), 8000);
    assert_all_facts(run());
    assert_no_warning(&world.request->result);
}

static void blocks_are_whole_across_pages(void **state) {
    (void)state;
    for (size_t i = 0; i < 30; i++) {
        size_t seed = i == 11 ? 10 : i;
        const char *heading = PRINT("Claim #%zu (open)", 3000 + seed);
        const char *gap = i % 7 == 3 ? PRINT("\nPage %zu\n\f%s\n", i, heading) : "";
        add_fact(PRINT("%s\nDay: 2025-03-%02zu\nCause: Hail %zu\n%sNote: none\nPaid: %zu.10\n",
                       heading, seed % 28 + 1, seed, gap, 70 + seed),
                 PRINT("{\"id\": \"%zu\", \"on\": \"2025-03-%02zu\", \"sum\": %zu.10}", 3000 + seed,
                       seed % 28 + 1, 70 + seed),
                 NULL);
    }
    add_fact("Total 12.00", NULL, "12.00");
    open_job(ROWS_AND_TOTAL(LIST(ITEM("\"id\":{" STRING "},\"on\":{" DATE "},\"sum\":{" NUMBER "}",
                                      "\"id\",\"on\",\"sum\""))),
             3000);
    assert_all_facts(run());
    assert_no_warning(&world.request->result);
    assert_true(world.windows > 2 && world.asked_again == 0);
}

static void write_prose(size_t paragraphs) {
    for (size_t i = 0; i < paragraphs; i++)
        buffer_add_text(&world.text,
                        "The parties agree to all that is set out here and below.\n\n");
}

#define CONTRACT ROWS_AND_TOTAL(LIST(STRING))

static void prose_is_cut_and_a_name_is_one_item(void **state) {
    (void)state;
    add_fact("Between Acme Ltd", "\"Acme Ltd\"", NULL);
    write_prose(60);
    add_fact("The total is 250.00 in all.", NULL, "250.00");
    write_prose(60);
    add_fact("and Birch AB", "\"Birch AB\"", NULL);
    write_prose(60);
    Fact *again = add_fact("Signed for Acme Ltd", "\"Acme Ltd\"", NULL);
    open_job(CONTRACT, 1200);
    const ExtractResult *result = run();
    again->is_declined = true;
    assert_all_facts(result);
    assert_no_warning(result);
    assert_int_equal(leaf_at(result, "/rows/1")->line, line_of("and Birch"));
    again->is_declined = false;
    world.config.context = 20000;
    run();
    assert_int_equal(world.windows, 1);
}

static void equal_numbers_stay_unless_the_list_is_unique(void **state) {
    (void)state;
    for (int is_unique = 0; is_unique < 2; is_unique++) {
        add_fact("First 12.50", "12.50", NULL);
        write_prose(60);
        add_fact("Then 12.50", "12.50", "12.50");
        open_job(is_unique ? ROWS_AND_TOTAL(LIST(NUMBER) ",\"uniqueItems\":true")
                           : ROWS_AND_TOTAL(LIST(NUMBER)),
                 1200);
        assert_string_equal(run()->json, is_unique ? "{\"rows\":[12.50],\"total\":12.50}"
                                                   : "{\"rows\":[12.50,12.50],\"total\":12.50}");
        forget(NULL);
    }
}

static void windows_that_disagree_warn(void **state) {
    (void)state;
    write_prose(60);
    add_fact("A fee of 99.00 is due.", NULL, "99.00");
    write_prose(60);
    add_fact("The total is 250.00 in all.", NULL, "250.00");
    open_job(CONTRACT, 1200);
    assert_all_facts(run());
    assert_no_warning(&world.request->result);
    write_prose(60);
    add_fact("The total is 260.00 in all.", NULL, "260.00");
    assert_string_equal(run()->json, "{\"rows\":[],\"total\":250.00}");
    assert_string_equal(leaf_at(&world.request->result, "/total")->warnings[0], "windows_disagree");
}

static void a_required_value_that_no_window_has_is_still_given(void **state) {
    (void)state;
    write_prose(100);
    open_job(CONTRACT, 1200);
    assert_all_facts(run());
    assert_string_equal(leaf_at(&world.request->result, "/total")->warnings[0], "not_in_document");
}

static void stopping_withdraws_every_window(void **state) {
    (void)state;
    write_prose(300);
    open_job(CONTRACT, 1200);
    start();
    answer_window(start_queued(false));
    assert_int_equal(queued_count, 4);
    request_stop(world.request);
    assert_int_equal(queued_count, 0);
    assert_string_equal(world.request->result.error_code, "incomplete");
}

static void a_whole_row_is_drafted(void **state) {
    (void)state;
    write_statement(3, NAMED);
    open_job(STATEMENT, 8000);
    start();
    Generation *generation = start_queued(false);
    const Script scripts[] = {{write_answer(generation, FAULTLESS), 1}, {0}};
    size_t steps = 0;
    for (; generation->status == ANSWER_OPEN; steps++) {
        Draft draft;
        const Buffer *tokens = &generation->sampler.tokens;
        size_t before = count_tokens(tokens), right = 0;
        generation->sequence.ops->draft(&generation->sequence, &draft);
        do {
            generation->status = step_with_scripts(&generation->sampler, scripts);
            while (right < draft.count && before + right < count_tokens(tokens) &&
                   draft.tokens[right] == *token_at(tokens, before + right))
                right++;
        } while (generation->status == ANSWER_OPEN && before + right == count_tokens(tokens));
    }
    assert_true(steps * 7 < count_tokens(&generation->sampler.tokens));
    answer_with(generation, scripts);
}

static size_t draw(uint64_t *seed, size_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

static void a_damaged_table_gives_a_valid_value_or_an_error(void **state) {
    (void)state;
    static const char DAMAGE[] = "\n\n\f\r\t  |;,.:-#(\"07a";
    size_t answered = 0;
    for (uint64_t trial = 0; trial < 24; trial++) {
        uint64_t seed = trial;
        write_statement(4 + draw(&seed, 30), trial % 2 ? NAMED : UNNAMED);
        for (size_t i = draw(&seed, 40); i > 0; i--)
            world.text.data[draw(&seed, world.text.length)] =
                DAMAGE[draw(&seed, sizeof DAMAGE - 1)];
        open_job(STATEMENT, 400 + draw(&seed, 3000));
        start();
        while (!world.request->done)
            answer_window(start_queued(draw(&seed, 2)));
        const ExtractResult *result = &world.request->result;
        Error error;
        answered += result->json != NULL;
        assert_true(result->json
                        ? grammar_validate(world.grammar, result->json, result->json_length, &error)
                        : result->error_code != NULL);
        for (size_t i = 0; i < result->leaf_count; i++)
            assert_in_range(result->leaves[i]->end_byte, result->leaves[i]->start_byte,
                            world.text.length);
        forget(NULL);
    }
    assert_true(answered > 12);
}

int main(void) {
#define TEST(name) cmocka_unit_test_teardown(name, forget)
    const struct CMUnitTest tests[] = {
        TEST(a_short_table_is_one_window),
        TEST(a_long_table_has_every_row_at_its_place),
        TEST(a_model_that_would_stop_is_led_on),
        TEST(rows_after_a_sure_stop_are_asked_for),
        TEST(a_model_that_would_skip_is_led_to_the_row),
        TEST(rows_that_were_skipped_are_asked_for),
        TEST(a_total_is_no_item),
        TEST(a_loop_is_ended_and_its_repeats_dropped),
        TEST(a_header_leads_to_its_column),
        TEST(a_sure_model_keeps_its_own_column),
        TEST(rows_that_stay_missing_are_named),
        TEST(a_list_that_selects_rows_misses_none),
        TEST(limits_on_items_hold_for_the_merged_list),
        TEST(a_full_list_misses_no_rows),
        TEST(blocks_are_whole_across_pages),
        TEST(prose_is_cut_and_a_name_is_one_item),
        TEST(equal_numbers_stay_unless_the_list_is_unique),
        TEST(windows_that_disagree_warn),
        TEST(a_required_value_that_no_window_has_is_still_given),
        TEST(stopping_withdraws_every_window),
        TEST(a_whole_row_is_drafted),
        TEST(a_damaged_table_gives_a_valid_value_or_an_error),
    };
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
