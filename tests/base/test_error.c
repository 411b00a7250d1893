/* An error's code follows its message. */
#include "base/error.h"
#include "tests/suite.h"

static void test_wrapping_keeps_the_code(void **state) {
    (void)state;
    Error error;
    error_set_as(&error, EXTRACT_ERROR_DEVICE, "lost");
    error_set(&error, "%s: %s", "ze:0", error.message);
    assert_string_equal(error.message, "ze:0: lost");
    assert_int_equal(error.code, EXTRACT_ERROR_DEVICE);
}

static void test_a_new_message_drops_the_code(void **state) {
    (void)state;
    Error error;
    error_set_as(&error, EXTRACT_ERROR_DEVICE, "lost");
    error_set(&error, "%s again", "lost");
    assert_int_equal(error.code, EXTRACT_ERROR_OTHER);
}

static void test_a_message_that_is_cut_keeps_the_code(void **state) {
    (void)state;
    Error error;
    (void)fail_memory(&error);
    error_set(&error, "%2000s%s", "", error.message);
    assert_int_equal(error.code, EXTRACT_ERROR_OUT_OF_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_wrapping_keeps_the_code),
        cmocka_unit_test(test_a_new_message_drops_the_code),
        cmocka_unit_test(test_a_message_that_is_cut_keeps_the_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
