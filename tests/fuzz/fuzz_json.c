/* libFuzzer target: any bytes as JSON. What is read must survive being written and read again. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

static void check_round_trip(Arena *arena, const Json *value) {
    Buffer first = {0}, second = {0};
    Error error;
    json_write_spaced(&first, value);
    const Json *again = json_read(arena, first.data, first.length, &error);
    if (!again || json_compare(value, again) != 0 || !json_write_spaced(&second, again) ||
        strcmp(first.data, second.data) != 0)
        abort();
    buffer_free(&first);
    buffer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Error error;
    const Json *value = json_read(&arena, (const char *)data, size, &error);
    if (value)
        check_round_trip(&arena, value);
    else if (strncmp(error.message, "line ", 5) != 0)
        abort();
    arena_free(&arena);
    return 0;
}
