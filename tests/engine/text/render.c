/* Renders templates for the Python tests: render < CASES > RESULTS
 *
 * Each line is {"template": TEXT, "variables": OBJECT}, and gives {"text": TEXT} or {"error":
 * TEXT}.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/text/jinja/jinja.h"

static void render(const char *line, Buffer *result) {
    Arena arena = {0};
    Buffer text = {0};
    Error error;
    const Json *request = json_read(&arena, line, strlen(line), &error);
    const Json *source = json_get(request, "template");
    const Jinja *template =
        source ? jinja_parse(&arena, source->text, source->length, &error) : NULL;
    bool rendered =
        template && jinja_render(template, json_get(request, "variables"), &text, &error);
    buffer_add_text(result, rendered ? "{\"text\":" : "{\"error\":");
    json_write_string(result, rendered ? text.data : error.message,
                      rendered ? text.length : strlen(error.message));
    buffer_add_text(result, "}");
    buffer_free(&text);
    arena_free(&arena);
}

int main(void) {
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        Buffer result = {0};
        render(line, &result);
        puts(result.data);
        buffer_free(&result);
    }
    free(line);
    return 0;
}
