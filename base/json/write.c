/* Writes JSON text. */
#include "base/json.h"

#include <string.h>

bool json_write_string(Buffer *out, const char *text, size_t length) {
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    buffer_add_text(out, "\"");
    size_t run = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        buffer_add(out, text + run, i - run);
        run = i + 1;
        const char *known = c ? strchr(escaped, c) : NULL;
        if (known)
            buffer_add(out, (char[]){'\\', letters[known - escaped]}, 2);
        else
            buffer_printf(out, "\\u%04x", c);
    }
    if (run < length)
        buffer_add(out, text + run, length - run);
    return buffer_add_text(out, "\"");
}

static bool write_value(Buffer *out, const Json *value, const char *comma, const char *colon) {
    if (value->type == JSON_STRING)
        return json_write_string(out, value->text, value->length);
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT)
        return buffer_add(out, value->text, value->length);
    bool is_object = value->type == JSON_OBJECT;
    buffer_add_text(out, is_object ? "{" : "[");
    for (size_t i = 0; i < value->count; i++) {
        if (i > 0)
            buffer_add_text(out, comma);
        if (is_object) {
            json_write_string(out, value->items[i].key, value->items[i].key_length);
            buffer_add_text(out, colon);
        }
        write_value(out, &value->items[i], comma, colon);
    }
    return buffer_add_text(out, is_object ? "}" : "]");
}

bool json_write(Buffer *out, const Json *value) {
    return write_value(out, value, ",", ":");
}

bool json_write_spaced(Buffer *out, const Json *value) {
    return write_value(out, value, ", ", ": ");
}

bool json_write_pointer_step(Buffer *out, const char *key, size_t length) {
    buffer_add_text(out, "/");
    for (size_t i = 0; i < length; i++) {
        if (key[i] == '~' || key[i] == '/')
            buffer_add_text(out, key[i] == '~' ? "~0" : "~1");
        else
            buffer_add(out, &key[i], 1);
    }
    return !out->failed;
}

bool json_compact(Buffer *out, const char *json, size_t length) {
    bool in_string = false, escaped = false;
    buffer_reserve(out, length);
    for (size_t i = 0; i < length; i++) {
        char c = json[i];
        if (c == '"' && !escaped)
            in_string = !in_string;
        escaped = c == '\\' && !escaped;
        if (in_string || (unsigned char)c > ' ')
            buffer_add(out, &c, 1);
    }
    return !out->failed;
}
