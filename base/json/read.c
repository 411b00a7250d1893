/* Reads JSON with json-c's tokener, and copies its tree into an arena.
 *
 * json-c clamps long integers, cuts keys at a NUL, keeps one of two equal keys and drops bytes when
 * an allocation fails, all without an error. So a lexical pass first measures an array or object,
 * and json-c's tree is used only if it has the same measures. Otherwise the container is read one
 * member at a time, which keeps those values and finds the position of an error. A long container
 * is read that way too, because json-c takes up to 1 KB for a value. */
#include "base/json.h"

#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <json-c/linkhash.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/json/lexer.h"
#include "base/json/query.h"

enum {
    MAX_PIECE_BYTES = 16384, /* of a container that json-c reads whole */
    MAX_PIECE_DEPTH = 32,
    MAX_INT64_DIGITS = 18, /* this many always fit */
    MAX_TOKENER_VALUE_BYTES = 1024,
};

typedef struct {
    JsonLexer lexer;
    json_tokener *tokener;
    size_t values, max_values;
    size_t split_before; /* containers that start before this are read by member */
    Buffer open_items;   /* Json: the items so far of the containers that are read by member */
    Arena *arena;
    Error *error;
} Reader;

/* Keys count as strings. `bytes` is the total length of the scalars. */
typedef struct {
    size_t containers, scalars, keys, bytes;
} Measures;

static bool fail_here(Reader *reader, const char *problem) {
    return json_fail_here(&reader->lexer, problem, reader->error);
}

static bool fail_unexpected(Reader *reader, const char *expected) {
    json_refuse_token(&reader->lexer, expected);
    return fail_here(reader, reader->lexer.problem);
}

static bool copy_text(Reader *reader, Json *value, const char *text, size_t length) {
    value->length = length;
    value->text = text ? arena_copy(reader->arena, text, length) : NULL;
    return value->text || fail_memory(reader->error);
}

static bool index_keys(Reader *reader, Json *object) {
    const Json **by_key = (const Json **)arena_alloc(reader->arena, object->count, sizeof(Json *));
    if (!by_key)
        return fail_memory(reader->error);
    for (size_t i = 0; i < object->count; i++)
        by_key[i] = &object->items[i];
    object->by_key = by_key;
    const Json *duplicate = json_sort_by_key(by_key, object->count);
    if (!duplicate)
        return true;
    Error problem;
    error_set(&problem, "the object that ends here has the key \"%s\" twice; remove one",
              duplicate->key);
    reader->lexer.at--;
    return fail_here(reader, problem.message);
}

/* The text from `start` to `end` as json-c reads it; NULL if it refuses any of it. */
static json_object *parse(Reader *reader, size_t start, size_t end) {
    json_tokener_reset(reader->tokener);
    json_object *tree =
        json_tokener_parse_ex(reader->tokener, reader->lexer.text + start, (int)(end - start));
    if (json_tokener_get_parse_end(reader->tokener) == end - start)
        return tree;
    json_object_put(tree);
    return NULL;
}

static bool copy_scalar(Reader *reader, json_object *tree, Json *value) {
    if (json_object_is_type(tree, json_type_string)) {
        value->type = JSON_STRING;
        return copy_text(reader, value, json_object_get_string(tree),
                         (size_t)json_object_get_string_len(tree));
    }
    bool is_boolean = json_object_is_type(tree, json_type_boolean);
    value->type = !tree ? JSON_NULL : is_boolean ? JSON_BOOLEAN : JSON_NUMBER;
    value->truth = is_boolean && json_object_get_boolean(tree);
    size_t length = 0;
    /* A number with a fraction or an exponent is given back as it was written. */
    const char *text = json_object_to_json_string_length(tree, JSON_C_TO_STRING_PLAIN, &length);
    return copy_text(reader, value, text, length);
}

/* Adds what it copies to `measures`. */
static bool copy_tree(Reader *reader, json_object *tree, Json *value, Measures *measures) {
    bool is_object = json_object_is_type(tree, json_type_object);
    if (!is_object && !json_object_is_type(tree, json_type_array)) {
        bool copied = copy_scalar(reader, tree, value);
        measures->scalars++;
        measures->bytes += value->length;
        return copied;
    }
    measures->containers++;
    value->type = is_object ? JSON_OBJECT : JSON_ARRAY;
    value->count =
        is_object ? (size_t)json_object_object_length(tree) : json_object_array_length(tree);
    if (value->count == 0)
        return true;
    Json *items = arena_alloc(reader->arena, value->count, sizeof *items);
    value->items = items;
    if (!items)
        return fail_memory(reader->error);
    if (!is_object) {
        for (size_t i = 0; i < value->count; i++)
            if (!copy_tree(reader, json_object_array_get_idx(tree, i), &items[i], measures))
                return false;
        return true;
    }
    json_object_iter member;
    json_object_object_foreachC(tree, member) {
        items->key_length = strlen(member.key);
        items->key = arena_copy(reader->arena, member.key, items->key_length);
        if (!items->key)
            return fail_memory(reader->error);
        measures->scalars++;
        measures->keys++;
        measures->bytes += items->key_length;
        if (!copy_tree(reader, member.val, items++, measures))
            return false;
    }
    return index_keys(reader, value);
}

/* The lexical pass: moves to the bracket that closes the container. Stops early and returns false
 * at a bad token, and at an integer that json-c might clamp to one of the same length. */
static bool measure_container(JsonLexer *lexer, Measures *measures) {
    size_t depth = 0;
    do {
        json_skip_space(lexer);
        int c = json_peek(lexer);
        Json scalar = {0};
        if (c == '[' || c == '{' || c == ']' || c == '}' || c == ',' || c == ':') {
            measures->containers += c == '[' || c == '{';
            measures->keys += c == ':';
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
            lexer->at++;
        } else if (!json_skip_scalar(lexer, &scalar) ||
                   (scalar.type == JSON_NUMBER && scalar.length > MAX_INT64_DIGITS)) {
            return false;
        } else {
            measures->scalars++;
            measures->bytes += scalar.length;
        }
    } while (depth > 0);
    return true;
}

/* json-c 0.16 crashes if it cannot copy a key, so the memory that it needs is tried first. */
static bool has_memory_for(size_t values, size_t bytes) {
    void *volatile memory = malloc(values * MAX_TOKENER_VALUE_BYTES + 4 * bytes);
    bool available = memory != NULL;
    free(memory);
    return available;
}

/* Has json-c read the whole container. Leaves the position as it was if it has to be split. */
static bool read_whole(Reader *reader, Json *value, int depth) {
    JsonLexer ahead = reader->lexer;
    size_t start = ahead.at;
    if (start < reader->split_before || depth + MAX_PIECE_DEPTH > MAX_JSON_DEPTH)
        return true;
    if (ahead.length - start > MAX_PIECE_BYTES)
        ahead.length = start + MAX_PIECE_BYTES;
    Measures expected = {0}, found = {0};
    bool is_whole = measure_container(&ahead, &expected);
    reader->split_before = ahead.at;
    size_t inner_values = expected.containers + expected.scalars - expected.keys - 1;
    if (!is_whole || inner_values > reader->max_values - reader->values)
        return true;
    /* A call to json-c for each of the 250,000 pairs in a tokenizer.json would double its time. */
    if (depth > 0 && expected.containers == 1 && inner_values <= 2)
        return true;
    if (expected.keys > 0 &&
        !has_memory_for(expected.containers + expected.scalars, expected.bytes))
        return fail_memory(reader->error);

    json_object *tree = parse(reader, start, ahead.at);
    Json copy = *value;
    bool ok = !tree || copy_tree(reader, tree, &copy, &found);
    json_object_put(tree);
    if (ok && memcmp(&found, &expected, sizeof found) == 0) {
        *value = copy;
        reader->values += inner_values;
        reader->lexer.at = ahead.at;
    }
    return ok;
}

static bool read_scalar(Reader *reader, Json *value) {
    JsonLexer *lexer = &reader->lexer;
    size_t start = lexer->at;
    if (!json_skip_scalar(lexer, value))
        return fail_here(reader, lexer->problem);
    size_t length = value->length, quote = value->type == JSON_STRING;
    if (lexer->at - start == length + 2 * quote) /* it has no escapes */
        return copy_text(reader, value, lexer->text + start + quote, length);
    if (lexer->at - start > INT_MAX / 2)
        return fail_here(reader, "the string that ends here is longer than 1 GiB; split it");
    json_object *string = parse(reader, start, lexer->at);
    bool is_complete = (size_t)json_object_get_string_len(string) == length;
    bool ok = is_complete ? copy_scalar(reader, string, value) : fail_memory(reader->error);
    json_object_put(string);
    return ok;
}

static bool read_key(Reader *reader, Json *member) {
    Json key = {0};
    if (json_peek(&reader->lexer) != '"')
        return fail_unexpected(reader, "expected a key in double quotes");
    if (!read_scalar(reader, &key))
        return false;
    member->key = key.text;
    member->key_length = key.length;
    json_skip_space(&reader->lexer);
    return json_take(&reader->lexer, ":") || fail_here(reader, "expected ':'");
}

static bool read_value(Reader *reader, Json *value, int depth);

static bool read_by_member(Reader *reader, Json *value, int depth) {
    JsonLexer *lexer = &reader->lexer;
    bool is_object = lexer->text[lexer->at++] == '{';
    if (depth == MAX_JSON_DEPTH)
        return fail_here(reader, "values are nested more than 256 deep");
    const char *closer = is_object ? "}" : "]";
    size_t start = reader->open_items.length;
    value->type = is_object ? JSON_OBJECT : JSON_ARRAY;
    json_skip_space(lexer);
    if (json_take(lexer, closer))
        return true;
    do {
        Json item = {0};
        json_skip_space(lexer);
        if (json_peek(lexer) == closer[0])
            return fail_here(reader, "JSON allows no comma after the last item; remove it");
        if ((is_object && !read_key(reader, &item)) || !read_value(reader, &item, depth + 1))
            return false;
        if (!buffer_add(&reader->open_items, &item, sizeof item))
            return fail_memory(reader->error);
        json_skip_space(lexer);
    } while (json_take(lexer, ","));
    if (!json_take(lexer, closer))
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
    json_skip_space(&reader->lexer);
    if (++reader->values > reader->max_values) {
        Error problem;
        error_set(&problem, "there are more than %zu values", reader->max_values);
        return fail_here(reader, problem.message);
    }
    int first = json_peek(&reader->lexer);
    if (first != '{' && first != '[')
        return read_scalar(reader, value);
    size_t start = reader->lexer.at;
    return read_whole(reader, value, depth) &&
           (reader->lexer.at > start || read_by_member(reader, value, depth));
}

const Json *json_read(Arena *arena, const char *text, size_t length, Error *error) {
    return json_read_within(arena, text, length, SIZE_MAX, error);
}

const Json *json_read_within(Arena *arena, const char *text, size_t length, size_t max_values,
                             Error *error) {
    Reader reader = {.lexer = {.text = text ? text : "", .length = length},
                     .tokener = json_tokener_new_ex(MAX_PIECE_DEPTH),
                     .max_values = max_values,
                     .arena = arena,
                     .error = error};
    JsonLexer *lexer = &reader.lexer;
    if (json_take(lexer, "\xEF\xBB\xBF"))
        *lexer = (JsonLexer){.text = lexer->text + lexer->at, .length = length - lexer->at};
    Json *root = arena_alloc(arena, 1, sizeof *root);
    bool ok = (root && reader.tokener) || fail_memory(error);
    if (json_take(lexer, "\xFF\xFE") || json_take(lexer, "\xFE\xFF"))
        ok = fail(error, "line 1, column 1: this is UTF-16; save the file as UTF-8");
    if (ok)
        json_tokener_set_flags(reader.tokener, JSON_TOKENER_STRICT);
    ok = ok && read_value(&reader, root, 0);
    json_skip_space(lexer);
    if (ok && lexer->at < lexer->length)
        ok = fail_unexpected(&reader, "more text follows the JSON value");
    if (reader.tokener)
        json_tokener_free(reader.tokener);
    buffer_free(&reader.open_items);
    return ok ? root : NULL;
}
