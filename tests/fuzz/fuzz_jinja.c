/* Fuzzes the Jinja interpreter: any template ends, within its bounds, in UTF-8 or an error. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "engine/text/jinja/jinja.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char VARIABLES[] =
        "{\"messages\": [{\"role\": \"system\", \"content\": \" \u00E9,\u3000\"}, {\"role\": "
        "\"user\", \"content\": [{\"type\": \"image\"}, {\"type\": \"text\", \"text\": \"\"}]}], "
        "\"tools\": null, \"add_generation_prompt\": true, \"n\": -3}";
    Arena arena = {0};
    Buffer text = {0};
    Error error;
    const Json *variables = json_read(&arena, VARIABLES, strlen(VARIABLES), &error);
    const Jinja *template = jinja_parse(&arena, (const char *)data, size, &error);
    if (template && jinja_render(template, variables, &text, &error))
        for (size_t at = 0; at < text.length;)
            if (utf8_next(text.data, text.length, &at) < 0)
                abort();
    buffer_free(&text);
    arena_free(&arena);
    return 0;
}
