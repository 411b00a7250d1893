/* Reads JSON texts, each after a line with its length and its limit on values, and prints a line
 * for each: the value as json_write gives it, or "!" and the message as a JSON string. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

int main(void) {
    setlocale(LC_ALL, "");
    for (char line[64], *rest; fgets(line, sizeof line, stdin);) {
        size_t length = strtoull(line, &rest, 10), max_values = strtoull(rest, NULL, 10);
        char *text = malloc(length); /* without a NUL, so that ASan sees a read past the end */
        if (!text || fread(text, 1, length, stdin) != length)
            abort();
        Arena arena = {0};
        Buffer out = {0};
        Error error;
        const Json *value = json_read_within(&arena, text, length, max_values, &error);
        free(text);
        if (value) {
            json_write(&out, value);
        } else {
            buffer_add_text(&out, "!");
            json_write_string(&out, error.message, strlen(error.message));
        }
        puts(out.data);
        buffer_free(&out);
        arena_free(&arena);
    }
    return 0;
}
