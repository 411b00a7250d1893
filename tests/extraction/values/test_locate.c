/* Tests the search for a string in a document, and positions. */
#include <string.h>

#include "base/buffer.h"
#include "extraction/values/locate.h"
#include "tests/suite.h"

/* `marked` is the text with the expected match in brackets, if there is one. */
static TextMatch expect_match(const char *marked, const char *value, size_t from) {
    Buffer text = {0}, found = {0};
    buffer_add_text(&text, "");
    for (const char *at = marked; *at; at++)
        if (*at != '[' && *at != ']')
            buffer_add(&text, at, 1);
    Error error;
    TextMatch match;
    TextIndex *index = text_index_open(text.data, text.length, &error);
    assert_true(text_locate(index, value, strlen(value), from, &match, &error));
    int start = (int)match.span.start, end = (int)match.span.end;
    buffer_printf(&found, "%.*s%s%.*s%s%s", start, text.data, match.found ? "[" : "", end - start,
                  text.data + start, match.found ? "]" : "", text.data + end);
    assert_string_equal(found.data, marked);
    text_index_close(index);
    buffer_free(&text);
    buffer_free(&found);
    return match;
}

static void finds_other_spellings(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"by [ACME  Tools\r\n   Ltd].", " Acme Tools Ltd\n"},
        {"[HAUPTSTRASSE] 1", "Hauptstraße"},
        {"[Cafe\u0301] Nord", "Café"},
        {"[CAFÉ] Nord", "cafe\u0301"},
        {"[O’Dare “Heron” – Cork]", "O'Dare \"Heron\" - Cork"},
        {"an [oﬃce\u00a0cha\u00adir]", "office chair"},
        {"番号[ＡＢ－１２]", "AB-12"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        TextMatch match = expect_match(CASES[i][0], CASES[i][1], 0);
        assert_true(match.whole_words && !match.exact);
    }
}

static void finds_nothing_that_is_not_there(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"Café", "Cafe"}, {"Cafe\u0301", "Cafe"}, {"Maß", "mas"}, {"a b", " "},
        {"a b", ""},      {"a b", "ab"},          {"", "a"},      {"\xE2\x82", "€"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_false(expect_match(CASES[i][0], CASES[i][1], 0).found);
}

static void prefers_whole_words_then_exactness_then_what_follows(void **state) {
    (void)state;
    assert_true(expect_match("10423 and #[1042]", "1042", 0).exact);
    expect_match("Inkwell [INK]", "Ink", 0);
    expect_match("INK [Ink]", "Ink", 0);
    expect_match("aaab aaaab [aab]", "aab", 0);
    expect_match("nut nut [nut] nut", "nut", 5);
    expect_match("[nut] nut bolt", "nut", 9);
    assert_false(expect_match("INV[1042]", "1042", 0).whole_words);
    assert_true(expect_match("発行者[峰魚店]御中", "峰魚店", 0).whole_words);
}

static void counts_code_points_pages_and_lines(void **state) {
    (void)state;
    static const char PAGE[] = "é𠮷\r\nb\rc\n\f";
    Buffer text = {0};
    for (int i = 0; i < 100; i++)
        buffer_add_text(&text, PAGE);
    Error error;
    TextIndex *index = text_index_open(text.data, text.length, &error);
    for (size_t page = 0; page < 100; page++) {
        TextPosition c = text_position(index, page * strlen(PAGE) + strcspn(PAGE, "c"));
        assert_int_equal(c.code_point, 9 * page + 6);
        assert_int_equal(c.page, page + 1);
        assert_int_equal(c.line, 3 * page + 3);
    }
    assert_int_equal(text_position(index, text.length).code_point, 900);
    text_index_close(index);
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_other_spellings),
        cmocka_unit_test(finds_nothing_that_is_not_there),
        cmocka_unit_test(prefers_whole_words_then_exactness_then_what_follows),
        cmocka_unit_test(counts_code_points_pages_and_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
