/* Parses JSON text into a tree. */
#include "base/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf16.h>

#include "base/utf8.h"

enum { MAX_EXPONENT_DIGITS = 9 };

typedef struct {
    const char *text;
    size_t length, at;
    size_t values, most_values;
    Arena *arena;
    Buffer open_items; /* Json: the items read so far of every container that is still open */
    Buffer string;
    Error *error;
} Reader;

static bool read_value(Reader *reader, Json *value, int depth);

static bool fail_here(Reader *reader, const char *problem) {
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < reader->at; i++) {
        if (reader->text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    size_t column = utf8_count(reader->text + line_start, reader->at - line_start) + 1;
    return fail(reader->error, "line %zu, column %zu: %s%s", line, column, problem,
                reader->at == reader->length ? ", but the text ends" : "");
}

/* Names the cause where what stands in the way is a habit of other languages. */
static bool fail_unexpected(Reader *reader, const char *expected) {
    static const struct {
        const char *starts[3], *problem;
    } habits[] = {
        {{"//", "/*", "#"}, "JSON allows no comments; remove this one"},
        {{"```"}, "this is a Markdown fence; remove its lines"},
        {{"'", "\u201C", "\u201D"}, "JSON takes only straight double quotes"},
        {{"True", "False", "None"}, "JSON spells these true, false and null"},
        {{"NaN", "Infinity"}, "JSON has no NaN or Infinity; write null"},
    };
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++) {
        for (size_t j = 0; j < 3 && habits[i].starts[j]; j++) {
            size_t length = strlen(habits[i].starts[j]);
            if (reader->length - reader->at >= length &&
                memcmp(reader->text + reader->at, habits[i].starts[j], length) == 0)
                return fail_here(reader, habits[i].problem);
        }
    }
    return fail_here(reader, expected);
}

/* The next byte, or -1 at the end. */
static int peek(const Reader *reader) {
    return reader->at < reader->length ? (unsigned char)reader->text[reader->at] : -1;
}

static bool take(Reader *reader, const char *word) {
    size_t length = strlen(word);
    if (reader->length - reader->at < length ||
        memcmp(reader->text + reader->at, word, length) != 0)
        return false;
    reader->at += length;
    return true;
}

static void skip_space(Reader *reader) {
    for (int c = peek(reader); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = peek(reader))
        reader->at++;
}

static size_t skip_digits(Reader *reader) {
    size_t start = reader->at;
    while (isdigit(peek(reader)))
        reader->at++;
    return reader->at - start;
}

static bool skip_number(Reader *reader) {
    take(reader, "-");
    if (take(reader, "0")) {
        if (isdigit(peek(reader)))
            return fail_here(reader, "a number has a leading zero; drop it, or quote the number");
    } else if (!skip_digits(reader)) {
        return fail_unexpected(reader, "expected a digit");
    }
    if (take(reader, ".") && !skip_digits(reader))
        return fail_here(reader, "expected a digit after the decimal point");
    if (!take(reader, "e") && !take(reader, "E"))
        return true;
    if (!take(reader, "+"))
        take(reader, "-");
    size_t digits = skip_digits(reader);
    if (digits > MAX_EXPONENT_DIGITS)
        return fail_here(reader, "an exponent has more than 9 digits");
    return digits > 0 || fail_here(reader, "expected the digits of an exponent");
}

static bool read_code_unit(Reader *reader, uint32_t *unit) {
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        if (!isxdigit(peek(reader)))
            return fail_here(reader, "expected four hexadecimal digits after \\u");
        digits[i] = reader->text[reader->at++];
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

/* Reads what follows a backslash. */
static bool read_escape(Reader *reader, uint32_t *code_point) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = peek(reader) > 0 ? strchr(letters, peek(reader)) : NULL;
    if (letter) {
        reader->at++;
        *code_point = (uint32_t)meanings[letter - letters];
        return true;
    }
    if (!take(reader, "u"))
        return fail_here(reader, "unknown escape; write a backslash as \\\\");
    if (!read_code_unit(reader, code_point))
        return false;
    if (!U16_IS_SURROGATE(*code_point))
        return true;
    uint32_t trail = 0;
    if (U16_IS_LEAD(*code_point) && take(reader, "\\u") && !read_code_unit(reader, &trail))
        return false;
    if (!U16_IS_TRAIL(trail))
        return fail_here(reader, "half of a surrogate pair is missing");
    *code_point = (uint32_t)U16_GET_SUPPLEMENTARY(*code_point, trail);
    return true;
}

/* Reads what follows an opening quote. */
static bool read_string(Reader *reader, const char **text, size_t *length) {
    buffer_truncate(&reader->string, 0);
    size_t run = reader->at;
    for (int c = peek(reader); c != '"'; c = peek(reader)) {
        if (c < ' ')
            return fail_here(reader, c < 0 ? "expected a closing quote"
                                           : "a string holds a control character; escape it");
        if (c == '\\') {
            buffer_add(&reader->string, reader->text + run, reader->at++ - run);
            uint32_t code_point = 0;
            char bytes[4];
            if (!read_escape(reader, &code_point))
                return false;
            buffer_add(&reader->string, bytes, utf8_put(bytes, code_point));
            run = reader->at;
        } else if (c < 0x80) {
            reader->at++;
        } else if (utf8_next(reader->text, reader->length, &reader->at) < 0) {
            reader->at--;
            return fail_here(reader, "this is not UTF-8; save the file as UTF-8");
        }
    }
    if (!buffer_add(&reader->string, reader->text + run, reader->at++ - run))
        return fail_memory(reader->error);
    *length = reader->string.length;
    *text = arena_copy(reader->arena, reader->string.data, *length);
    return *text || fail_memory(reader->error);
}

static int compare_members(const void *left, const void *right) {
    const Json *a = *(const Json *const *)left, *b = *(const Json *const *)right;
    return bytes_compare(a->key, a->key_length, b->key, b->key_length);
}

static bool index_keys(Reader *reader, Json *object) {
    const Json **by_key = (const Json **)arena_alloc(reader->arena, object->count, sizeof(Json *));
    if (!by_key)
        return fail_memory(reader->error);
    for (size_t i = 0; i < object->count; i++)
        by_key[i] = &object->items[i];
    qsort((void *)by_key, object->count, sizeof(Json *), compare_members);
    object->by_key = by_key;
    for (size_t i = 1; i < object->count; i++) {
        if (compare_members((const void *)&by_key[i - 1], (const void *)&by_key[i]) == 0) {
            Error problem;
            error_set(&problem, "the object that ends here has the key \"%s\" twice; remove one",
                      by_key[i]->key);
            reader->at--;
            return fail_here(reader, problem.message);
        }
    }
    return true;
}

static bool read_key(Reader *reader, Json *member) {
    skip_space(reader);
    if (!take(reader, "\""))
        return fail_unexpected(reader, "expected a key in double quotes");
    if (!read_string(reader, &member->key, &member->key_length))
        return false;
    skip_space(reader);
    return take(reader, ":") || fail_here(reader, "expected ':'");
}

/* Reads what follows an opening bracket or brace. */
static bool read_container(Reader *reader, Json *value, JsonType type, int depth) {
    if (depth == MAX_JSON_DEPTH)
        return fail_here(reader, "values are nested more than 256 deep");
    bool is_object = type == JSON_OBJECT;
    const char *closer = is_object ? "}" : "]";
    size_t start = reader->open_items.length;
    value->type = type;
    skip_space(reader);
    if (take(reader, closer))
        return true;
    do {
        Json item = {0};
        skip_space(reader);
        if (peek(reader) == closer[0])
            return fail_here(reader, "JSON allows no comma after the last item; remove it");
        if ((is_object && !read_key(reader, &item)) || !read_value(reader, &item, depth + 1))
            return false;
        if (!buffer_add(&reader->open_items, &item, sizeof item))
            return fail_memory(reader->error);
        skip_space(reader);
    } while (take(reader, ","));
    if (!take(reader, closer))
        return fail_unexpected(reader, is_object ? "expected ',' or '}'" : "expected ',' or ']'");

    size_t bytes = reader->open_items.length - start;
    value->items = arena_copy(reader->arena, reader->open_items.data + start, bytes);
    value->count = bytes / sizeof(Json);
    buffer_truncate(&reader->open_items, start);
    if (!value->items)
        return fail_memory(reader->error);
    return !is_object || index_keys(reader, value);
}

static bool read_value(Reader *reader, Json *value, int depth) {
    skip_space(reader);
    if (++reader->values > reader->most_values) {
        Error problem;
        error_set(&problem, "there are more than %zu values", reader->most_values);
        return fail_here(reader, problem.message);
    }
    size_t start = reader->at;
    if (take(reader, "\"")) {
        value->type = JSON_STRING;
        return read_string(reader, &value->text, &value->length);
    }
    if (take(reader, "{"))
        return read_container(reader, value, JSON_OBJECT, depth);
    if (take(reader, "["))
        return read_container(reader, value, JSON_ARRAY, depth);
    if (take(reader, "true") || take(reader, "false")) {
        value->type = JSON_BOOLEAN;
        value->truth = reader->text[start] == 't';
    } else if (peek(reader) == '-' || isdigit(peek(reader))) {
        value->type = JSON_NUMBER;
        if (!skip_number(reader))
            return false;
    } else if (!take(reader, "null")) {
        return fail_unexpected(reader, "expected a JSON value");
    }
    value->length = reader->at - start;
    value->text = arena_copy(reader->arena, reader->text + start, value->length);
    return value->text || fail_memory(reader->error);
}

const Json *json_read(Arena *arena, const char *text, size_t length, Error *error) {
    return json_read_within(arena, text, length, SIZE_MAX, error);
}

const Json *json_read_within(Arena *arena, const char *text, size_t length, size_t most,
                             Error *error) {
    Reader reader = {.text = text ? text : "",
                     .length = length,
                     .most_values = most,
                     .arena = arena,
                     .error = error};
    if (take(&reader, "\xEF\xBB\xBF")) {
        reader.text += reader.at;
        reader.length -= reader.at;
        reader.at = 0;
    }
    Json *root = arena_alloc(arena, 1, sizeof *root);
    bool ok = root || fail_memory(error);
    if (take(&reader, "\xFF\xFE") || take(&reader, "\xFE\xFF"))
        ok = fail(error, "line 1, column 1: this is UTF-16; save the file as UTF-8");
    ok = ok && read_value(&reader, root, 0);
    skip_space(&reader);
    if (ok && reader.at < reader.length)
        ok = fail_unexpected(&reader, "more text follows the JSON value");
    buffer_free(&reader.open_items);
    buffer_free(&reader.string);
    return ok ? root : NULL;
}
