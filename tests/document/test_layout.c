/* Pages are drawn as text, a character to a cell, and their words are laid out. */
#include "tests/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/utf8.h"
#include "document/layout/layout.h"

enum { SIZE = 10, PITCH = 6, LEADING = 12, MAX_WORDS = 600 };

typedef struct {
    PlacedWord words[MAX_WORDS];
    size_t count;
} Words;

static PlacedWord placed(const char *text, size_t length, float x, float baseline, float size) {
    float width = (float)utf8_count(text, length) * PITCH * size / SIZE;
    return (PlacedWord){
        text, length, x,    baseline - 0.8F * size, x + width, baseline + 0.2F * size, baseline,
        size, 1,      false};
}

static void draw(Words *words, const char *picture, float x, float baseline, float size) {
    for (const char *line = picture, *at = picture; *at;) {
        size_t length = strcspn(at, " \n");
        float indent = (float)utf8_count(line, at - line) * PITCH * size / SIZE;
        if (length > 0)
            words->words[words->count++] = placed(at, length, x + indent, baseline, size);
        if (*at == '\n') {
            line = at + 1;
            baseline += LEADING * size / SIZE;
        }
        at += length > 0 ? length : 1;
    }
}

static Document laid_out(PlacedWord *words, size_t count) {
    Document document = {0};
    document_add_page(&document, 1000, 1000, 0);
    layout_page(&document, words, count);
    assert_false(document_is_incomplete(&document));
    return document;
}

/* Compares the lines and their cells: indentation is left out, and cells are two spaces apart. */
static void check_words(Words *words, const char *expected) {
    Document document = laid_out(words->words, words->count);
    char *text = document.text.data, *out = text;
    for (const char *in = text; *in; in++)
        if (*in != ' ' || (out > text && out[-1] != '\n' && !(out[-1] == ' ' && out[-2] == ' ')))
            *out++ = *in;
    *out = '\0';
    assert_string_equal(text, expected);
    document_free(&document);
}

static void check(const char *picture, const char *expected) {
    Words words = {0};
    draw(&words, picture, 0, 20, SIZE);
    check_words(&words, expected);
}

static void check_aligned(const char *picture, const char *expected) {
    Words words = {0};
    draw(&words, picture, 0, 20, SIZE);
    Document document = laid_out(words.words, words.count);
    assert_string_equal(document.text.data, expected);
    document_free(&document);
}

/* The picture is as narrow as its text would be, so nothing is to move. */
static void check_rows_are_kept(const char *picture) {
    check_aligned(picture, picture);
}

static void a_table_keeps_its_columns(void **state) {
    (void)state;
    const char *picture = "   Date      Details          Debit        Credit       Balance\n"
                          "   1 May     Rent            500.00                    1,200.00\n"
                          "             for June\n"
                          "   2 May     Salary                      2,000.00      3,200.00\n"
                          "                                            Total      3,200.00\n";
    check_aligned(picture, "Date   Details   Debit   Credit    Balance\n"
                           "1 May  Rent      500.00            1,200.00\n"
                           "       for June\n"
                           "2 May  Salary            2,000.00  3,200.00\n"
                           "                         Total     3,200.00\n");
}

static void figures_stay_below_a_heading_that_they_do_not_overlap(void **state) {
    (void)state;
    check_aligned("Item     Qty          Price\n"
                  "Nails            5             1.20\n",
                  "Item   Qty  Price\nNails  5    1.20\n");
}

static void widely_spaced_rows_are_one_table(void **state) {
    (void)state;
    check_aligned("Title\n\n\nItem            Price\n\nBrass hinges     1.20\n\nThank you\n",
                  "Title\n\nItem          Price\nBrass hinges  1.20\n\nThank you\n");
}

static void a_row_has_mixed_sizes_and_baselines(void **state) {
    (void)state;
    Words words = {0};
    draw(&words, "Net\nTotal\nPaid", 0, 100, SIZE);
    draw(&words, "30.00", 400, 97, 8);
    draw(&words, "34", 400, 114, 16);
    draw(&words, "95", 420, 108, 8);
    draw(&words, "EUR", 500, 112, SIZE);
    draw(&words, "0.00", 400, 127, SIZE);
    check_words(&words, "Net  30.00\nTotal  34 95  EUR\nPaid  0.00\n");
}

static void an_amount_centred_beside_two_lines_joins_the_first(void **state) {
    (void)state;
    Words words = {0};
    draw(&words, "Hire of\na crane\nRoof\nslates", 0, 100, SIZE);
    draw(&words, "640.00\n\n385.50", 200, 106, SIZE);
    check_words(&words, "Hire of  640.00\na crane\nRoof  385.50\nslates\n");
}

static void a_title_does_not_join_the_lines_beside_it(void **state) {
    (void)state;
    Words words = {0};
    draw(&words, "BILL", 0, 124, 40);
    draw(&words, "Number    17\nDate      May\nPage      1", 300, 100, SIZE);
    check_words(&words, "BILL  Number  17\nDate  May\nPage  1\n");
}

static void a_sloping_line_is_followed(void **state) {
    (void)state;
    Words words = {0};
    draw(&words, "one two six ten red\nsun fog ice dew sky", 0, 100, SIZE);
    for (size_t i = 0; i < words.count; i++)
        words.words[i].baseline += words.words[i].x0 / 12;
    check_words(&words, "one two six ten red\nsun fog ice dew sky\n");
}

static void justified_spaces_are_no_gaps(void **state) {
    (void)state;
    check("a  line  that  is  set  wide\n", "a line that is set wide\n");
}

static void columns_of_text_follow_each_other(void **state) {
    (void)state;
    check("A heading that runs across all of the three columns on this page\n"
          "The rent for the flat is   A deposit is paid when   Notice has to be given\n"
          "875.00 and is paid on      the lease is signed by   in writing and at least\n"
          "the first of the month.    both of the parties.     two months beforehand.\n"
          "\n"
          "Rent                       875.00\n",
          "A heading that runs across all of the three columns on this page\n\n"
          "The rent for the flat is\n875.00 and is paid on\nthe first of the month.\n\n"
          "A deposit is paid when\nthe lease is signed by\nboth of the parties.\n\n"
          "Notice has to be given\nin writing and at least\ntwo months beforehand.\n\n"
          "Rent  875.00\n");
}

static void columns_go_on_past_a_shared_empty_line(void **state) {
    (void)state;
    check("The rent for the flat is   the lease is signed, and\n"
          "due on the first day of    it is given back in full\n"
          "each month of the year.    at the end of the term.\n"
          "\n"
          "\n"
          "The garden is kept tidy.   Notice has to be given\n"
          "                           in writing and at least\n"
          "A deposit is paid when     two months beforehand.\n",
          "The rent for the flat is\ndue on the first day of\neach month of the year.\n\n"
          "The garden is kept tidy.\n\nA deposit is paid when\n\n"
          "the lease is signed, and\nit is given back in full\nat the end of the term.\n\n"
          "Notice has to be given\nin writing and at least\ntwo months beforehand.\n");
}

static void addresses_follow_each_other(void **state) {
    (void)state;
    check("Bill to              Ship to                Number:   17\n"
          "Ann Lee              Depot Nord             Total:    9.50\n"
          "1200 Main Street     Hafenweg 3\n"
          "Austin, TX 78701     20457 Hamburg\n",
          "Bill to\nAnn Lee\n1200 Main Street\nAustin, TX 78701\n\n"
          "Ship to\nDepot Nord\nHafenweg 3\n20457 Hamburg\n\n"
          "Number:  17\nTotal:  9.50\n");
}

static void labels_between_the_lines_of_an_address_keep_their_values(void **state) {
    (void)state;
    Words words = {0};
    draw(&words, "Ann Lee\n\n20457 Hamburg", 0, 106, SIZE);
    draw(&words, "Order      A17\nSent       1 May\nDue        2 May", 200, 100, SIZE);
    check_words(&words, "Ann Lee\n\n20457 Hamburg\n\nOrder  A17\nSent  1 May\nDue  2 May\n");
}

static void tables_that_look_like_blocks_are_not_torn(void **state) {
    (void)state;
    check_rows_are_kept("Name    Ann Lee\n"
                        "Street  Hafenweg 3\n"
                        "Town    20457 Hamburg\n");
    check_rows_are_kept("Name:    Ann Lee        Bo Park\n"
                        "Street:  Hafenweg 3     Ring 1\n"
                        "Town:    20457 Hamburg  80331 Munich\n");
    check_rows_are_kept("Town           Agent\n"
                        "20457 Hamburg  Ann Lee\n"
                        "80331 Munich   Bo Park\n");
    check_rows_are_kept("Ann Lee\n"
                        "20457 Hamburg\n"
                        "Order          A17\n"
                        "Sent           1 May\n");
    check_rows_are_kept("Delivery to    1  20.00\n"
                        "20457 Hamburg\n"
                        "Packing        2  5.00\n");
    check_rows_are_kept("Replace the seals of the pump  Done by the night shift crew\n"
                        "Inspect the belts and pulleys  Put off until the next visit\n"
                        "Drain and refill the gearbox   Needs a part from the store\n");
    check_rows_are_kept("repair of the roof and the  labour and all of the parts  640.00\n"
                        "gutters at the back of it   that were used on the day\n"
                        "cleaning of all the drains  labour and hire of the pump  85.00\n");
}

/* Words are drawn from left to right, each in logical order. */
static void right_to_left_lines_are_in_logical_order(void **state) {
    (void)state;
    Words words = {0};
    const char *visual[] = {"17",   "\u05D2\u05D2\u05D2\u05D2", "New",
                            "York", "\u05D1\u05D1\u05D1",       "\u05D0\u05D0\u05D0"};
    for (size_t i = 0; i < COUNT(visual); i++)
        draw(&words, visual[i], i ? words.words[i - 1].x1 + PITCH : 200, 20, SIZE);
    draw(&words, "1 234.50", 0, 20, SIZE);
    check_words(&words, "\u05D0\u05D0\u05D0 \u05D1\u05D1\u05D1 New York \u05D2\u05D2\u05D2\u05D2 17"
                        "  1 234.50\n");
    check("Sold by \u05D1\u05D1 \u05D0\u05D0 today\n", "Sold by \u05D0\u05D0 \u05D1\u05D1 today\n");
}

static void only_spaced_scripts_get_spaces(void **state) {
    (void)state;
    Words words = {0};
    const char *texts[] = {"\u5408", "\u8A08", "500", "\u5186", "\uD569\uACC4", "\uAE08\uC561"};
    const float gaps[] = {0, 4, 1, 0, 7, 3};
    for (size_t i = 0; i < COUNT(texts); i++)
        draw(&words, texts[i], i ? words.words[i - 1].x1 + gaps[i] : 0, 20, SIZE);
    check_words(&words, "\u5408\u8A08500\u5186 \uD569\uACC4 \uAE08\uC561\n");
}

static uint64_t seed;

static uint32_t below(uint32_t bound) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % bound;
}

/* Blocks of all kinds, which may overlap, and loose words, some in impossible places. */
static void draw_random_page(Words *words) {
    static const char *const BLOCKS[] = {
        "The rent for the flat is\ndue on the first day of\neach month of the year.",
        "Depot Nord\nHafenweg 3\n20457 Hamburg",
        "Number:   17\nTotal:    9.50",
        "a   b   c\n1       3\n\n4   5   6",
        "\u05D0\u05D0 12 \u05D1\u05D1   x\n\u5408 \u8A08",
        "word"};
    const float odd[] = {NAN, INFINITY, -INFINITY, 0, -5};
    for (uint32_t blocks = 1 + below(25); blocks > 0; blocks--)
        draw(words, BLOCKS[below(COUNT(BLOCKS))], (float)(170 * below(4) + below(2) * below(90)),
             (float)(40 * below(12) + below(2) * below(12)), below(4) ? SIZE : 2 + below(30));
    for (uint32_t damaged = below(3); damaged > 0; damaged--) {
        PlacedWord *word = &words->words[below(words->count)];
        float *fields[] = {&word->x0, &word->x1, &word->y0, &word->baseline, &word->size};
        *fields[below(COUNT(fields))] = odd[below(COUNT(odd))];
    }
}

static void every_word_appears_once_whatever_the_order(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 400; round++) {
        seed = round;
        Words words = {0};
        draw_random_page(&words);
        /* The confidence says which word it is. */
        for (size_t i = 0; i < words.count; i++)
            words.words[i].confidence = (float)i + 2;
        Words given = words, shuffled = words;
        for (size_t i = 1; i < words.count; i++) {
            size_t other = below(i + 1);
            shuffled.words[i] = shuffled.words[other];
            shuffled.words[other] = words.words[i];
        }
        Document first = laid_out(given.words, words.count);
        Document second = laid_out(shuffled.words, words.count);
        assert_string_equal(first.text.data, second.text.data);
        assert_int_equal(first.words.length, words.count * sizeof(Word));
        bool seen[MAX_WORDS] = {false};
        size_t end = 0;
        for (size_t i = 0; i < words.count; i++) {
            Word word = ((const Word *)first.words.data)[i];
            size_t index = (size_t)word.confidence - 2;
            assert_false(seen[index]);
            seen[index] = true;
            assert_int_equal(word.start, end + strspn(first.text.data + end, " \n_"));
            assert_int_equal(word.end - word.start, words.words[index].length);
            assert_memory_equal(first.text.data + word.start, words.words[index].text,
                                word.end - word.start);
            assert_true(0 <= word.box.x0 && word.box.x0 <= word.box.x1 && word.box.x1 <= 1);
            assert_true(0 <= word.box.y0 && word.box.y0 <= word.box.y1 && word.box.y1 <= 1);
            end = word.end;
        }
        document_free(&first);
        document_free(&second);
    }
}

static void rows_of_random_tables_stay_whole(void **state) {
    (void)state;
    static const char *const CELLS[] = {
        "20457 Hamburg", "a long line of running text", "Total:", "ann@example.com", "12",
        "Net: 5"};
    for (uint64_t round = 0; round < 400; round++) {
        seed = round;
        Words words = {0};
        Buffer expected = {0};
        uint32_t kinds[4], columns = 1 + below(COUNT(kinds));
        for (size_t column = 0; column < columns; column++)
            kinds[column] = below(COUNT(CELLS));
        for (uint32_t row = 0, rows = 2 + below(10); row < rows; row++) {
            float baseline = 20 + (float)row * 16;
            for (size_t column = 0; column < columns; column++) {
                draw(&words, CELLS[kinds[column]], 200 * (float)column, baseline + below(4), SIZE);
                buffer_printf(&expected, "%s  ", CELLS[kinds[column]]);
            }
            draw(&words, "9.50", 900, baseline + below(4), 8 + below(5));
            buffer_add_text(&expected, "9.50\n");
        }
        check_words(&words, expected.data);
        buffer_free(&expected);
    }
}

static double seconds_for(size_t rows, size_t columns) {
    PlacedWord *words = calloc(rows * columns, sizeof *words);
    assert_non_null(words);
    for (size_t i = 0; i < rows * columns; i++) {
        size_t row = i / columns;
        words[i] = placed("word", 4, 50 * (float)(i % columns), 12 * (float)row, SIZE);
    }
    clock_t start = clock();
    Document document = laid_out(words, rows * columns);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    document_free(&document);
    free(words);
    return seconds;
}

/* Sixteen times the words would take 256 times as long if the time were quadratic. */
static void time_is_near_linear(void **state) {
    (void)state;
    assert_true(seconds_for(8000, 8) < 80 * seconds_for(500, 8));
    assert_true(seconds_for(8, 8000) < 80 * seconds_for(8, 500));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_keeps_its_columns),
        cmocka_unit_test(figures_stay_below_a_heading_that_they_do_not_overlap),
        cmocka_unit_test(widely_spaced_rows_are_one_table),
        cmocka_unit_test(a_row_has_mixed_sizes_and_baselines),
        cmocka_unit_test(an_amount_centred_beside_two_lines_joins_the_first),
        cmocka_unit_test(a_title_does_not_join_the_lines_beside_it),
        cmocka_unit_test(a_sloping_line_is_followed),
        cmocka_unit_test(justified_spaces_are_no_gaps),
        cmocka_unit_test(columns_of_text_follow_each_other),
        cmocka_unit_test(columns_go_on_past_a_shared_empty_line),
        cmocka_unit_test(addresses_follow_each_other),
        cmocka_unit_test(labels_between_the_lines_of_an_address_keep_their_values),
        cmocka_unit_test(tables_that_look_like_blocks_are_not_torn),
        cmocka_unit_test(right_to_left_lines_are_in_logical_order),
        cmocka_unit_test(only_spaced_scripts_get_spaces),
        cmocka_unit_test(every_word_appears_once_whatever_the_order),
        cmocka_unit_test(rows_of_random_tables_stay_whole),
        cmocka_unit_test(time_is_near_linear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
