/* Stands in for json-c, as far as base/json/ needs it: it reads and writes strings. It refuses any
 * other value, which base/json/read.c then reads by itself. Strings arrive checked. */
#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/buffer.h"

struct json_object {
    Buffer text, quoted;
};

static const char CONTROLS[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt";

json_object *json_object_new_string_len(const char *text, const int length) {
    json_object *string = calloc(1, sizeof *string);
    if (string && buffer_reserve(&string->text, 0) &&
        buffer_add(&string->text, text, (size_t)length))
        return string;
    json_object_put(string);
    return NULL;
}

int json_object_put(json_object *string) {
    if (string) {
        buffer_free(&string->text);
        buffer_free(&string->quoted);
    }
    free(string);
    return 1;
}

int json_object_is_type(const json_object *string, enum json_type type) {
    return type == (string ? json_type_string : json_type_null);
}

const char *json_object_get_string(json_object *string) {
    return string->text.data;
}

int json_object_get_string_len(const json_object *string) {
    return string ? (int)string->text.length : 0;
}

const char *json_object_to_json_string_length(json_object *string, int flags, size_t *length) {
    (void)flags;
    Buffer *out = &string->quoted;
    buffer_add_text(out, "\"");
    for (const char *at = string->text.data; at < string->text.data + string->text.length; at++) {
        const char *control = *at ? strchr(CONTROLS, *at) : NULL;
        if (control)
            buffer_add(out, (char[]){'\\', LETTERS[control - CONTROLS]}, 2);
        else if ((unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", *at);
        else
            buffer_add(out, at, 1);
    }
    buffer_add_text(out, "\"");
    *length = out->length;
    return out->failed ? NULL : out->data;
}

json_tokener *json_tokener_new_ex(int depth) {
    (void)depth;
    return calloc(1, sizeof(json_tokener));
}

void json_tokener_free(json_tokener *tokener) {
    free(tokener);
}

void json_tokener_set_flags(json_tokener *tokener, int flags) {
    tokener->flags = flags;
}

void json_tokener_reset(json_tokener *tokener) {
    tokener->char_offset = 0;
}

size_t json_tokener_get_parse_end(json_tokener *tokener) {
    return (size_t)tokener->char_offset;
}

/* Moves past a \uXXXX. */
static uint32_t take_unit(const char **at) {
    char digits[5] = {0};
    memcpy(digits, *at + 2, 4);
    *at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static void take_escape(const char **at, Buffer *text) {
    if ((*at)[1] != 'u') {
        const char *letter = strchr(LETTERS, (*at)[1]);
        buffer_add(text, letter ? &CONTROLS[letter - LETTERS] : "/", 1);
        *at += 2;
        return;
    }
    uint32_t code = take_unit(at);
    if (U16_IS_LEAD(code))
        code = U16_GET_SUPPLEMENTARY(code, take_unit(at));
    uint8_t bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, code);
    buffer_add(text, bytes, length);
}

json_object *json_tokener_parse_ex(json_tokener *tokener, const char *text, int length) {
    json_object *string = *text == '"' ? json_object_new_string_len("", 0) : NULL;
    for (const char *at = text + 1; string && at < text + length - 1;) {
        if (*at == '\\')
            take_escape(&at, &string->text);
        else
            buffer_add(&string->text, at++, 1);
    }
    tokener->char_offset = string ? length : 0;
    return string;
}

/* These give what json-c's give for a string. */

json_bool json_object_get_boolean(const json_object *string) {
    return json_object_get_string_len(string) > 0;
}

struct lh_table *json_object_get_object(const json_object *string) {
    (void)string;
    return NULL;
}

/* And these, like json-c's, must not be given one. */

int json_object_object_length(const json_object *string) {
    (void)string;
    abort();
}

size_t json_object_array_length(const json_object *string) {
    (void)string;
    abort();
}

json_object *json_object_array_get_idx(const json_object *string, size_t index) {
    (void)string, (void)index;
    abort();
}
