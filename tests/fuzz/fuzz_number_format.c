/* libFuzzer target: the bytes of a number, then a format code. What is shown has a bounded length.
 */
#include <stdlib.h>
#include <string.h>

#include "document/reader/office/number_format.h"

enum { MAX_SHOWN_BYTES = 64 * MAX_CODE_BYTES };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    double value;
    if (size < sizeof value)
        return 0;
    memcpy(&value, data, sizeof value);
    char *code = strndup((const char *)data + sizeof value, size - sizeof value);
    Calendar calendar = {.is_1904 = size % 2};
    Buffer shown = {0};
    number_format_write(&calendar, code, value, &shown);
    number_format_write(&calendar, code, data[0] * 181.37, &shown);
    number_format_write_text(code, "text", &shown);
    if (shown.length > MAX_SHOWN_BYTES)
        abort();
    calendar_free(&calendar);
    buffer_free(&shown);
    free(code);
    return 0;
}
