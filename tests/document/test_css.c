/* Seeded random style sheets, among noise, against the cascade worked out from how they were made.
 */
#include <glib.h>

#include "document/reader/markup/css.h"
#include "tests/suite.h"

enum { SEED = 14, ROUNDS = 3000, MAX_RULES = 6 };

/* For the span in <div id=top><p class=note><i></i><span id=x class="a b" lang=de>. Specificity 0
 * is no match. */
static const struct {
    const char *text;
    int specificity;
} SELECTORS[] = {
    {"SPAN", 1},
    {"div span", 2},
    {".a", 10},
    {"*.b", 10},
    {"span.a", 11},
    {".b.a", 20},
    {"#x", 100},
    {".note>.a", 20},
    {"#top p > .b", 111},
    {"i, .a , .c", 10},
    {"div > span", 0},
    {".A", 0},
    {".a.c", 0},
    {".a:hover", 0},
    {"p", 0},
    {".a[hidden]", 0},
    {"p + span", 0},
    {"#a", 0},
    {"span p", 0},
    {".x", 0},
    {"[lang]", 10},
    {"span[lang='de']", 11},
    {"[lang=en]", 0},
    {".a:last-child", 20},
    {":nth-child(2)", 10},
    {":first-child", 0},
    {".a::after", 0},
};

static const char *const NOISE[] = {
    "",
    "\n/* span { display: none !important } */",
    "@import url(a;b.css);",
    "@media print { #x { display: none !important } }",
    "@media screen and (max-width: 600px) { #x { display: none !important } }",
    ".a { content: '} #x { display: none !important }'; color: red }",
    "@font-face { font-family: \"/*\" }",
    "<!-- -->",
};

static void the_cascade_picks_the_winner(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *text;
        Display display;
    } VALUES[] = {{"none", DISPLAY_NONE},
                  {" NONE ", DISPLAY_NONE},
                  {"block", DISPLAY_BLOCK},
                  {"flex", DISPLAY_FLEX}};
    enum { ATTRIBUTE = 1000, IMPORTANT = 10000 };
    CssElement top = css_element(NULL, "div", "top", NULL);
    CssElement note = css_element(&top, "p", NULL, "note");
    CssElement span = css_element(&note, "span", "x", " a\tb ");
    css_add_attribute(&span, "lang", "de");
    css_add_place(&span, 2, true);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new("");
        bool has_attribute = round % 4 == 0;
        int best = has_attribute ? ATTRIBUTE : 0;
        Display expected = has_attribute ? DISPLAY_INLINE : 0;
        for (int count = g_rand_int_range(random, 0, MAX_RULES); count > 0; count--) {
            int selector = g_rand_int_range(random, 0, COUNT(SELECTORS));
            int value = g_rand_int_range(random, 0, COUNT(VALUES));
            bool is_important = g_rand_int_range(random, 0, 5) == 0;
            bool is_in_media = g_rand_int_range(random, 0, 5) == 0;
            g_string_append_printf(text, "%s%s%s{margin:0;Display:%s%s}%s",
                                   NOISE[g_rand_int_range(random, 0, COUNT(NOISE))],
                                   is_in_media ? "@media screen{" : "", SELECTORS[selector].text,
                                   VALUES[value].text, is_important ? "! important;" : "",
                                   is_in_media ? "}" : "");
            int rank = SELECTORS[selector].specificity + is_important * IMPORTANT;
            if (SELECTORS[selector].specificity && rank >= best) {
                best = rank;
                expected = VALUES[value].display;
            }
        }
        StyleSheet *sheet = css_new();
        css_add_rules(sheet, text->str);
        CssStyle style = css_style(sheet, &span, has_attribute ? "display: inline" : NULL);
        css_free(sheet);
        if (style.values[CSS_DISPLAY] != expected)
            fail_msg("round %d: %s", round, text->str);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_cascade_picks_the_winner)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
