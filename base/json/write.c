/* Writes JSON text. json-c escapes the strings. The punctuation is added here, because json-c's
 * objects cannot hold a key with a NUL, and its spaced style is not the one that prompts use. */
#include "base/json.h"

#include <json-c/json_object.h>
#include <string.h>

#include "base/utf8.h"

enum { MAX_SLICE_BYTES = 16384 };

static size_t escaped_length(const char *text, size_t length) {
    size_t total = length;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < ' ' || c == '"' || c == '\\')
            total += c && strchr("\"\\\b\f\n\r\t", c) ? 1 : strlen("u0000");
    }
    return total;
}

/* When an allocation fails json-c leaves bytes out without an error, so the length is checked. */
static void write_escaped(Buffer *out, const char *text, size_t length) {
    json_object *string = json_object_new_string_len(text, (int)length);
    size_t written = 0;
    const char *quoted =
        string ? json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &written)
               : NULL;
    if (quoted && written == escaped_length(text, length) + 2)
        buffer_add(out, quoted + 1, written - 2);
    else
        out->failed = true;
    json_object_put(string);
}

bool json_write_string(Buffer *out, const char *text, size_t length) {
    buffer_add_text(out, "\"");
    for (size_t at = 0; at < length; at += MAX_SLICE_BYTES)
        write_escaped(out, text + at,
                      length - at < MAX_SLICE_BYTES ? length - at : MAX_SLICE_BYTES);
    return buffer_add_text(out, "\"");
}

bool json_write_bytes(Buffer *out, const char *text) {
    Buffer valid = {0};
    for (size_t at = 0, length = strlen(text); at < length;) {
        size_t start = at;
        if (utf8_next(text, length, &at) >= 0)
            buffer_add(&valid, text + start, at - start);
        else
            for (; start < at; start++)
                buffer_printf(&valid, "\\x%02X", (unsigned char)text[start]);
    }
    out->failed |= valid.failed;
    json_write_string(out, valid.data, valid.length);
    buffer_free(&valid);
    return !out->failed;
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
