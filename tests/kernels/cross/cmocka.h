/* As much of cmocka as test_kernels.c uses, for a cross build, which has no libraries but C's. The
 * first failure ends the program. */
#ifndef TESTS_KERNELS_CROSS_CMOCKA_H
#define TESTS_KERNELS_CROSS_CMOCKA_H

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    void *state;
};

static jmp_buf skipped_test;

#define cmocka_unit_test_prestate(test, state)                                                     \
    { #test, test, state }
#define cmocka_run_group_tests_name(group, tests, setup, teardown)                                 \
    run_tests(group, tests, sizeof(tests) / sizeof *(tests))
#define print_message printf
#define skip() longjmp(skipped_test, 1)
#define fail_msg(...) (printf("line %d: ", __LINE__), printf(__VA_ARGS__), exit(1))
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s", #condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((long long)(a) == (long long)(b))
#define assert_memory_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) == 0)
#define test_malloc malloc
#define test_calloc calloc
#define test_free free

static inline void run_test(const char *group, struct CMUnitTest test) {
    if (setjmp(skipped_test))
        return;
    test.run(&test.state);
    printf("passed: %s %s\n", group, test.name);
}

static inline int run_tests(const char *group, const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++)
        run_test(group, tests[i]);
    return 0;
}

#endif
