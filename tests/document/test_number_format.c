/* Cells as a spreadsheet shows them: examples, and properties over seeded random values. */
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "document/reader/office/number_format.h"
#include "tests/suite.h"

enum { SEED = 14, ROUNDS = 3000 };

/* The text lasts until the next call. */
static const char *shown(const char *code, double value, bool is_1904) {
    static char text[1 << 15];
    Calendar calendar = {.is_1904 = is_1904};
    Buffer out = {0};
    number_format_write(&calendar, code, value, &out);
    assert_true(out.length < sizeof text);
    g_strlcpy(text, out.length ? out.data : "", sizeof text);
    buffer_free(&out);
    calendar_free(&calendar);
    return g_strstrip(text);
}

static void examples(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *code;
        double value;
        const char *shown;
    } EXAMPLES[] = {
        {"General", 0.1 + 0.2, "0.3"},
        {"General", 123456789012, "123456789012"},
        {"General", 1e21, "1E+21"},
        {"General\" kg\"", -2.5, "-2.5 kg"},
        {"0.00", 2.675, "2.68"},
        {"0.00", -0.004, "0.00"},
        {"#,##0.00", 999.995, "1,000.00"},
        {"\"$\"#,##0.00", -1234.5, "-$1,234.50"},
        {"#,##0.00\\ [$€-407]", 1234.5, "1,234.50 €"},
        {"#,##0.00_);[Red](#,##0.00)", -5, "(5.00)"},
        {"0.00 €;[Red]0.00 €", -5, "-5.00 €"},
        {"0.00;[Red]0.00\" CR\"", -5, "5.00 CR"},
        {"_-* #,##0.00_-;\\-* #,##0.00_-;_-* \"-\"??_-;_-@_-", 0, "-"},
        {"0.0%", 0.195, "19.5%"},
        {"0.0,,\"M\"", 6250000, "6.3M"},
        {"\"INV-\"0000", 42, "INV-0042"},
        {"[<=9999999]###-####;(###) ###-####", 2125550100, "(212) 555-0100"},
        {"[>=1000]0,\"k\";0", -7, "-7"},
        {".00", 12.5, "12.50"},
        {"0.00E+00", 99999, "1.00E+05"},
        {"##0.0E+0", 0.000123, "123.0E-6"},
        {"# ?/?", 2.75, "2 3/4"},
        {"?/8", 1.5, "12/8"},
        {";;;", 5, ""},
        {"d mmmm yyyy", 45798, "21 May 2025"},
        {"[$-407]dddd, d\\. mmmm", 45721, "Mittwoch, 5. März"},
        {"dd/mm/bbbb", 45798, "21/05/2568"},
        {"m/d/yy h:mm AM/PM", 45798.5, "5/21/25 12:00 PM"},
        {"[h]:mm", 1.5, "36:00"},
        {"mm:ss.0", 61.25 / 86400, "01:01.3"},
        {"yyyy-mm-dd", 59, "1900-02-28"},
        {"yyyy-mm-dd", -3, "-3"},
    };
    for (size_t i = 0; i < COUNT(EXAMPLES); i++)
        assert_string_equal(shown(EXAMPLES[i].code, EXAMPLES[i].value, false), EXAMPLES[i].shown);
}

static void amounts_round_half_up_in_decimal(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        long mills = (long)pow(10, g_rand_double_range(random, 0, 14)), cents = (mills + 5) / 10;
        g_autoptr(GString) expected = g_string_new("");
        g_string_printf(expected, "%ld.%02ld", cents / 100, cents % 100);
        assert_string_equal(shown("0.00", (double)mills / 1000, false), expected->str);
        for (gssize at = (gssize)expected->len - 6; at > 0; at -= 3)
            g_string_insert_c(expected, at, ',');
        assert_string_equal(shown("0;#,##0.00", (double)-mills / 1000, false), expected->str);
    }
}

static void dates_agree_with_the_c_library(void **state G_GNUC_UNUSED) {
    enum { DAY_OF_1970 = 25569, DAYS_TO_1904 = 1462 };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS / 10; round++) {
        time_t seconds = (time_t)g_rand_double_range(random, -2e9, 8e9);
        char expected[64];
        strftime(expected, sizeof expected, "%a %d %B %Y %H:%M:%S", gmtime(&seconds));
        double days = (double)seconds / 86400 + DAY_OF_1970 - round % 2 * DAYS_TO_1904;
        assert_string_equal(shown("ddd dd mmmm yyyy hh:mm:ss", days, round % 2), expected);
    }
}

static void any_code_gives_utf8(void **state G_GNUC_UNUSED) {
    static const char *const PIECES[] = {"0",  "#", "?",   ".",   ",",     "%", "/",
                                         "E+", ";", "\"",  "[",   "]",     "€", "_",
                                         "\\", "@", "mmm", "[h]", "[<-1]", "[$"};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) code = g_string_new("");
        for (int count = g_rand_int_range(random, 0, 12); count > 0; count--)
            g_string_append(code, PIECES[g_rand_int_range(random, 0, COUNT(PIECES))]);
        double value = (round % 3 - 1) * pow(10, g_rand_double_range(random, -20, 20));
        assert_true(g_utf8_validate(shown(code->str, value, false), -1, NULL));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples),
        cmocka_unit_test(amounts_round_half_up_in_decimal),
        cmocka_unit_test(dates_agree_with_the_c_library),
        cmocka_unit_test(any_code_gives_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
