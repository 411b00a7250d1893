/* Escapes text for JSON and for markup. */
#include "cli/common/text.h"

#include <string.h>

#include "base/json.h"
#include "base/utf8.h"
#include "cli/status.h"

void text_write_json(Buffer *out, const char *text) {
    if (!text) {
        buffer_add_text(out, "null");
        return;
    }
    Buffer valid = {0};
    for (size_t at = 0, length = strlen(text); at < length;) {
        size_t start = at;
        if (utf8_next(text, length, &at) >= 0)
            buffer_add(&valid, text + start, at - start);
        else
            for (; start < at; start++)
                buffer_printf(&valid, "\\x%02X", (unsigned char)text[start]);
    }
    json_write_string(out, must_data(&valid), valid.length);
    buffer_free(&valid);
}

void text_write_markup(Buffer *out, const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        size_t start = at;
        int32_t c = utf8_next(text, length, &at);
        if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
            buffer_printf(out, "&#%d;", c);
        else if ((c < ' ' && c != '\t' && c != '\n' && c != '\r') || c == 0xFFFE || c == 0xFFFF)
            buffer_add_text(out, "\xEF\xBF\xBD");
        else
            buffer_add(out, text + start, at - start);
    }
}
