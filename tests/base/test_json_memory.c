/* Fails each allocation in turn while JSON is read and written, json-c's too: it is linked
 * statically, so that the linker sends its calls here (--wrap). */
#include <string.h>

#include "base/json.h"
#include "tests/suite.h"

static long allocations, failing;

#define WRAP(name, parameters, ...)                                                                \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return allocations++ == failing ? NULL : __real_##name(__VA_ARGS__);                       \
    }

WRAP(malloc, (size_t size), size)
WRAP(calloc, (size_t count, size_t size), count, size)
WRAP(realloc, (void *old, size_t size), old, size)

/* Longer than the buffer that json-c starts with. */
#define LONG "\"the first line of a long text,\\nand the second, which is \\\"longer\\\" still\""

static void a_failed_allocation_never_changes_a_value(void **state) {
    (void)state;
    static const char *const texts[] = {LONG, "[" LONG ",-12,[1.50,true],null]",
                                        "{" LONG ":{\"a\":[{}]},\"b\":7}"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        long refused = 0;
        for (failing = 0; failing == 0 || failing <= allocations; failing++) {
            Arena arena = {0};
            Buffer out = {0};
            Error error;
            allocations = 0;
            const Json *value = json_read(&arena, texts[i], strlen(texts[i]), &error);
            if (!value)
                assert_int_equal(error.code, EXTRACT_ERROR_OUT_OF_MEMORY);
            if (value && json_write(&out, value))
                assert_string_equal(out.data, texts[i]);
            else
                refused++;
            buffer_free(&out);
            arena_free(&arena);
        }
        assert_in_range(refused, 8, allocations);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_allocation_never_changes_a_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
