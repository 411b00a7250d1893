/* Documents with images, against a scripted model, tower and reader: what each window is shown,
 * how many pages are in memory, and how far the aids go by OCR's text. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "engine/model/vision/image.h"
#include "tests/extraction/scripted_case.h"

enum { IMAGE_TOKENS = 100, MAX_PAGES = 1000, BROKEN_WIDTH = 4000 };

/* An image is as wide as the number of its page. */
static ExtractImage images[MAX_PAGES];
static atomic_size_t drawn_count;
static atomic_bool is_stalled; /* drawing goes on only once this is cleared */

bool image_load_tower(Model *model, Error *error) {
    (void)model, (void)error;
    return true;
}

Token image_placeholder(const Model *model) {
    (void)model;
    return tokenizer_control(tokenizer, "<|image_pad|>");
}

bool image_append(Model *model, const Image *image, size_t max_tokens, Buffer *tokens,
                  Buffer *records, Error *error) {
    (void)error;
    for (size_t i = 0; i < IMAGE_TOKENS && i < max_tokens; i++)
        buffer_add(tokens, &(Token){image_placeholder(model)}, sizeof(Token));
    return !records || buffer_add(records, &(PromptImage){*image, max_tokens}, sizeof(PromptImage));
}

struct ExtractReader {
    atomic_bool is_cancelled;
};

ExtractReader *extract_reader_open(ExtractError *error) {
    (void)error;
    return calloc(1, sizeof(ExtractReader));
}

void extract_reader_cancel(ExtractReader *reader) {
    reader->is_cancelled = true;
}

void extract_reader_close(ExtractReader *reader) {
    free(reader);
}

uint8_t *extract_reader_draw(ExtractReader *reader, const ExtractImage *image,
                             double timeout_seconds, ExtractError *error) {
    (void)timeout_seconds;
    while (is_stalled && !reader->is_cancelled)
        clock_sleep(1e-4);
    drawn_count++;
    error_set(error, "it is broken");
    return image->width == BROKEN_WIDTH || reader->is_cancelled ? NULL : calloc(image->width, 3);
}

typedef struct {
    Grammar *grammar;
    JobConfig config;
    Request *request;
} Trial;

/* Each page has an image, unless it starts with "~". One that starts with "!" cannot be drawn. */
static void start(Trial *trial, const char *schema, const char *text, ExtractPages pages,
                  size_t context) {
    Error error;
    trial->grammar = compile(schema);
    trial->config = (JobConfig){.grammar = trial->grammar,
                                .tokenizer = tokenizer,
                                .prompt = bare_prompt,
                                .context = context,
                                .remedy = "",
                                .reader = value_reader_open(NULL, &error),
                                .pages = pages,
                                .drawer = drawer_open(),
                                .windows_at_once = MAX_QUEUED};
    assert_true(job_config_read_schema(&trial->config, NULL));
    ExtractDocument document = {.text = text, .length = strlen(text), .images = images};
    for (uint32_t at = 0, page = 1; pages != EXTRACT_PAGES_TEXT && at <= document.length; page++) {
        uint32_t end = at + (uint32_t)strcspn(text + at, "\f");
        if (text[at] != '~')
            images[document.image_count++] = (ExtractImage){
                at, end, text[at] == '!' ? BROKEN_WIDTH : page, 1, true, .source.page = page};
        at = end + 1;
    }
    drawn_count = 0;
    trial->request = request_start(
        &trial->config,
        &(ExtractRequestOptions){.text = text, .length = document.length, .document = &document},
        &error);
    assert_non_null(trial->request);
}

static void finish(Trial *trial, const char *expected) {
    assert_true(trial->request->done);
    check_result(&(Case){.expected = expected}, &trial->request->result);
    request_free(trial->request);
    drawer_close(trial->config.drawer);
    value_reader_close(trial->config.reader);
    arena_free(&trial->config.arena);
    grammar_free(trial->grammar);
}

/* Appends "[", the pages of the prompt's images, ":", the digits in its text, and "]". */
static void describe(const Generation *generation, Buffer *out) {
    const Sequence *sequence = &generation->sequence;
    const PromptImage *shown = (const void *)sequence->images.data;
    buffer_add_text(out, "[");
    for (size_t i = 0; i < sequence->images.length / sizeof *shown; i++) {
        assert_non_null(shown[i].image.pixels);
        buffer_printf(out, "%u", shown[i].image.width);
    }
    buffer_add_text(out, ":");
    char last = 0;
    for (size_t i = 0, length; i < count_tokens(&sequence->prompt); i++) {
        const char *bytes = tokenizer_bytes(tokenizer, *token_at(&sequence->prompt, i), &length);
        if (length == 1 && *bytes >= '0' && *bytes <= '9' && *bytes != last)
            buffer_add(out, &(char){last = *bytes}, 1);
    }
    buffer_add_text(out, "]");
}

#define NAME ONE("name", "\"type\":[\"string\",\"null\"]")
#define LONG(digit) TEN(TEN(digit digit digit digit digit " "))
#define TEN(text) text text text text text text text text text text

static void each_window_has_its_own_pages(void **state) {
    (void)state;
    static const struct {
        const char *text;
        ExtractPages pages;
        size_t context;
        const char *windows;
    } cases[] = {
        {"1\f~2\f3", EXTRACT_PAGES_SCANS, 1000, "[13:123]"},
        {"1\f~2\f3", EXTRACT_PAGES_IMAGE, 1000, "[13:2]"},
        {"", EXTRACT_PAGES_SCANS, 1000, "[1:]"},
        {"1\f\f~3\f4\f5\f6\f7\f8", EXTRACT_PAGES_SCANS, 700, "[12:1][:3][456:456][78:78]"},
        {"1\f2\f3\f4\f5\f6\f7\f8\f9", EXTRACT_PAGES_IMAGE, 9000, "[12345678:][9:]"},
        {"1\f" LONG("2") "\f3", EXTRACT_PAGES_BOTH, 700, "[1:1][3:3][2:]"},
        {LONG("1"), EXTRACT_PAGES_BOTH, 700, "[1:]"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Trial trial;
        Buffer windows = {0};
        start(&trial, NAME, cases[i].text, cases[i].pages, cases[i].context);
        while (queued_count > 0) {
            Generation *generation = start_queued(false);
            describe(generation, &windows);
            answer_with(generation, (Script[]){SAYS("name", "null", 1), {0}});
        }
        assert_string_equal(windows.data, cases[i].windows);
        finish(&trial, GIVES("name", "null"));
        buffer_free(&windows);
    }
}

static void a_thousand_pages_are_drawn_a_few_at_a_time(void **state) {
    (void)state;
    char text[MAX_PAGES] = "";
    memset(text, '\f', MAX_PAGES - 1);
    Trial trial;
    start(&trial, NAME, text, EXTRACT_PAGES_SCANS, 200000);
    assert_int_equal(drawn_count, 0);
    while (queued_count > 0) {
        assert_in_range(request_image_count(trial.request), 1, 24);
        Generation *generation = start_queued(false);
        bool is_last = generation->window->images[7].image.width == MAX_PAGES;
        answer_with(generation, (Script[]){is_last ? (Script)SAYS("name", "\"Acme\"", 1)
                                                   : (Script)SAYS("name", "null", 1),
                                           {0}});
    }
    assert_int_equal(drawn_count, MAX_PAGES);
    finish(&trial, GIVES("name", "\"Acme\"") " /name not_in_document");
}

static void a_page_that_cannot_be_drawn_fails_its_document(void **state) {
    (void)state;
    Trial trial;
    start(&trial, NAME, "1\f!2", EXTRACT_PAGES_SCANS, 1000);
    answer_with(start_queued(false), (Script[]){{0}});
    assert_string_equal(trial.request->result.error_message,
                        "the image of page 2 cannot be made: it is broken");
    finish(&trial, "unreadable");
}

static bool is_ready(Sequence *sequence) {
    return sequence->ops->is_ready(sequence);
}

static void text_need_not_wait_for_a_page_that_is_being_drawn(void **state) {
    (void)state;
    Trial trial;
    is_stalled = true;
    start(&trial, NAME, "1\f\f~3\f4\f5\f6\f7\f8", EXTRACT_PAGES_SCANS, 700);
    assert_false(is_ready(queued[0]));
    assert_true(is_ready(queued[1]));
    assert_false(is_ready(queued[2]));
    is_stalled = false;
    while (!is_ready(queued[0]))
        clock_sleep(1e-4);
    assert_int_equal(drawn_count, 2);
    while (queued_count > 0)
        answer_with(start_queued(false), (Script[]){SAYS("name", "null", 1), {0}});
    assert_int_equal(drawn_count, 7);
    finish(&trial, GIVES("name", "null"));
}

static void a_request_that_is_stopped_ends_its_drawing_and_no_other(void **state) {
    (void)state;
    Trial trial;
    is_stalled = true;
    start(&trial, NAME, "1", EXTRACT_PAGES_SCANS, 1000);
    assert_false(is_ready(queued[0]));
    request_stop(trial.request);
    request_free(trial.request);
    is_stalled = false;
    ExtractDocument document = {.text = "1", .length = 1, .images = images, .image_count = 1};
    trial.request = request_start(
        &trial.config, &(ExtractRequestOptions){.text = "1", .length = 1, .document = &document},
        &(Error){0});
    answer_with(start_queued(false), (Script[]){SAYS("name", "null", 1), {0}});
    finish(&trial, GIVES("name", "null"));
}

static void answer(const char *schema, const char *text, ExtractPages pages, const Script *scripts,
                   const char *expected) {
    Trial trial;
    start(&trial, schema, text, pages, 2000);
    while (queued_count > 0)
        answer_with(start_queued(false), scripts);
    finish(&trial, expected);
}

static void a_likely_reading_of_the_image_stands_against_ocr(void **state) {
    (void)state;
    const char *schema = ONE("total", NUMBER), *text = "Total 78.50\n";
    const Script likely[] = {SAYS("total", "73.50", 0.7), SAYS("total", "78.50", 0.3), {0}};
    const Script guessed[] = {SAYS("total", "73.50", 0.55), SAYS("total", "78.50", 0.45), {0}};
    answer(schema, text, EXTRACT_PAGES_TEXT, likely, GIVES("total", "78.50"));
    answer(schema, text, EXTRACT_PAGES_SCANS, likely,
           GIVES("total", "73.50") " /total not_in_document");
    answer(schema, text, EXTRACT_PAGES_SCANS, guessed, GIVES("total", "78.50"));
}

static void a_sure_letter_stands_in_a_long_text_and_not_after_a_guess(void **state) {
    (void)state;
    const char *schema = ONE("place", STRING PRINTED),
               *text = "Mill Road 7\n\nOld Mi11 Lane\n\nHarbour Street, Kuala Lunpur\n";
    const Script late[] = {SAYS("place", "\"Harbour Street, Kuala Lumpur\"", 0.39),
                           SAYS("place", "\"Harbour Street, Kuala Lunpur\"", 0.01),
                           SAYS("place", "\"Mill Road 7\"", 0.3),
                           SAYS("place", "\"Old Mi11 Lane\"", 0.3),
                           {0}};
    const Script early[] = {SAYS("place", "\"Old Mill Lane\"", 0.39),
                            SAYS("place", "\"Old Mi11 Lane\"", 0.01),
                            SAYS("place", "\"Mill Road 7\"", 0.3),
                            SAYS("place", "\"Harbour Street\"", 0.3),
                            {0}};
    answer(schema, text, EXTRACT_PAGES_TEXT, late,
           GIVES("place", "\"Harbour Street, Kuala Lunpur\""));
    answer(schema, text, EXTRACT_PAGES_SCANS, late,
           GIVES("place", "\"Harbour Street, Kuala Lumpur\"") " /place not_in_document");
    answer(schema, text, EXTRACT_PAGES_SCANS, early, GIVES("place", "\"Old Mi11 Lane\""));
}

#define TABLE                                                                                      \
    ONE("items", LIST(ITEM("\"name\":{" STRING "},\"price\":{" NUMBER "}", "\"name\",\"price\"")))
#define ROW(name, price) "{\"name\": \"" name "\", \"price\": " price "}"

static size_t count_items_of(const char *text, ExtractPages pages, const Script *scripts,
                             const char *part) {
    Trial trial;
    start(&trial, TABLE, text, pages, 2000);
    while (queued_count > 0)
        answer_with(start_queued(false), scripts);
    size_t count = 0;
    for (const char *at = trial.request->result.json; (at = strstr(at, part)); at++)
        count++;
    trial.request->result.leaf_count = trial.request->result.warning_count = 0;
    finish(&trial, trial.request->result.json);
    return count;
}

static void rows_that_ocr_has_lost_or_misread_are_kept(void **state) {
    (void)state;
    const char *text = "Name  Price\nTea  4.00\nMilk  1.80\nRice  2.25\n";
    const Script scripts[] = {
        SAYS("items",
             "[" ROW("Tea", "4.00") ", " ROW("Milk", "1.30") ", " ROW("Rice", "2.25") ", " ROW(
                 "Oats",
                 "6.10") ", " ROW("Figs",
                                  "7.10") ", " ROW("Ham",
                                                   "8.10") ", " ROW("Eggs",
                                                                    "9.10") ", " ROW("Jam",
                                                                                     "5.10") "]",
             0.8),
        SAYS("items",
             "[" ROW("Tea", "4.00") ", " ROW("Milk", "1.80") ", " ROW("Rice", "2.25") ", " ROW(
                 "Oats",
                 "6.10") ", " ROW("Figs",
                                  "7.10") ", " ROW("Ham",
                                                   "8.10") ", " ROW("Eggs",
                                                                    "9.10") ", " ROW("Jam",
                                                                                     "5.10") "]",
             0.2),
        {0}};
    assert_int_equal(count_items_of(text, EXTRACT_PAGES_SCANS, scripts, "name"), 8);
    assert_int_equal(count_items_of(text, EXTRACT_PAGES_SCANS, scripts, "1.30"), 1);
    assert_true(count_items_of(text, EXTRACT_PAGES_TEXT, scripts, "name") < 8);
    assert_int_equal(count_items_of(text, EXTRACT_PAGES_TEXT, scripts, "1.30"), 0);
}

static void equal_rows_on_pages_without_text_are_all_kept(void **state) {
    (void)state;
    const Script scripts[] = {SAYS("items", "[" ROW("Tea", "4.00") "]", 1), {0}};
    assert_int_equal(count_items_of("\f\f\f\f\f\f\f\f", EXTRACT_PAGES_SCANS, scripts, "Tea"), 2);
}

static void a_long_table_on_scans_is_read_a_page_at_a_time(void **state) {
    (void)state;
    Buffer text = {0};
    for (int row = 0; row < 45; row++)
        buffer_printf(&text, "%sItem%c  %d  %d.00\n",
                      row == 0   ? "Name  Count  Price\n"
                      : row % 15 ? ""
                                 : "\f",
                      'a' + row % 26, row, row + 10);
    Trial trial;
    start(&trial, TABLE, text.data, EXTRACT_PAGES_SCANS, 20000);
    assert_int_equal(queued_count, 3);
    for (size_t i = 0; i < queued_count; i++) {
        const Window *window = ((Generation *)queued[i])->window;
        assert_int_equal(window->image_count, 1);
        assert_int_equal(window->images->image.width, i + 1);
    }
    request_stop(trial.request);
    finish(&trial, "incomplete");
    buffer_free(&text);
}

#define INVOICE(number)                                                                            \
    "Acme Ltd\nInvoice number: " number "\nDate: 2025-03-04\nPage 1 of 1\nTotal 7.00\n"

static void each_part_of_a_scan_has_its_own_images(void **state) {
    (void)state;
    const char *text = INVOICE("1041") "\f\f" INVOICE("1042");
    uint32_t page = (uint32_t)strlen(INVOICE("1041"));
    ExtractImage pages[] = {{0, page, .width = 1},
                            {page + 1, page + 1, .width = 2},
                            {page + 2, 2 * page + 2, .width = 3}};
    ExtractError error;
    ExtractSplit *split = extract_split(
        &(ExtractDocument){.text = text, .length = strlen(text), .images = pages, .image_count = 3},
        &error);
    assert_int_equal(split->count, 2);
    const ExtractDocument *second = &split->parts[1].document;
    assert_int_equal(split->parts[0].document.image_count, 2);
    assert_int_equal(second->image_count, 1);
    assert_int_equal(second->images->width, 3);
    assert_int_equal(second->images->start, 0);
    assert_int_equal(second->images->end, page);
    extract_split_free(split);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_window_has_its_own_pages),
        cmocka_unit_test(a_thousand_pages_are_drawn_a_few_at_a_time),
        cmocka_unit_test(a_page_that_cannot_be_drawn_fails_its_document),
        cmocka_unit_test(text_need_not_wait_for_a_page_that_is_being_drawn),
        cmocka_unit_test(a_request_that_is_stopped_ends_its_drawing_and_no_other),
        cmocka_unit_test(a_likely_reading_of_the_image_stands_against_ocr),
        cmocka_unit_test(a_sure_letter_stands_in_a_long_text_and_not_after_a_guess),
        cmocka_unit_test(rows_that_ocr_has_lost_or_misread_are_kept),
        cmocka_unit_test(equal_rows_on_pages_without_text_are_all_kept),
        cmocka_unit_test(a_long_table_on_scans_is_read_a_page_at_a_time),
        cmocka_unit_test(each_part_of_a_scan_has_its_own_images),
    };
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
