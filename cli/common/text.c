/* Escapes text for JSON and for markup. */
#include "cli/common/text.h"

#include "base/json.h"
#include "base/utf8.h"

void text_write_json(Buffer *out, const char *text) {
    if (text)
        json_write_bytes(out, text);
    else
        buffer_add_text(out, "null");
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
