/* Turns a list such as "vendor, total:number, items[]:{name, qty:integer}" into a schema. */
#include <string.h>
#include <strings.h>

#include "base/utf8.h"
#include "grammar/grammar.h"
#include "grammar/schema/schema.h"

enum { MAX_FIELD_DEPTH = 16 };

typedef struct {
    WorkLimit limit;
    const char *text, *at;
    Buffer *out;
} FieldReader;

typedef struct {
    const char *text;
    size_t length;
} Word;

static const char spaces[] = " \t\r\n";

static void write_object(FieldReader *reader, bool nullable, int depth);

static bool take(FieldReader *reader, char wanted) {
    reader->at += strspn(reader->at, spaces);
    bool found = *reader->at == wanted;
    reader->at += found && wanted != '\0';
    return found;
}

/* A name may hold spaces, but does not begin or end with them. */
static Word take_word(FieldReader *reader, const char *what) {
    reader->at += strspn(reader->at, spaces);
    Word word = {reader->at, strcspn(reader->at, ",:;[]{}\"\r\n")};
    while (word.length > 0 && strchr(spaces, word.text[word.length - 1]))
        word.length--;
    if (word.length == 0)
        work_refuse(&reader->limit, "expected %s", what);
    for (size_t at = 0; at < word.length;) {
        if (utf8_next(word.text, word.length, &at) < 0)
            work_refuse(&reader->limit, "this is not UTF-8");
    }
    reader->at += word.length;
    return word;
}

static void write_type(FieldReader *reader, const char *type, bool nullable) {
    buffer_printf(reader->out, nullable ? "{\"type\":[\"%s\",\"null\"]" : "{\"type\":\"%s\"", type);
}

static void write_scalar(FieldReader *reader, Word word, bool nullable) {
    static const char *const types[][2] = {
        {"string", "string"},   {"str", "string"},     {"text", "string"},     {"number", "number"},
        {"float", "number"},    {"decimal", "number"}, {"integer", "integer"}, {"int", "integer"},
        {"boolean", "boolean"}, {"bool", "boolean"},
    };
    const char *name = work_copy(&reader->limit, word.text, word.length);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strcasecmp(name, types[i][0]) == 0) {
            write_type(reader, types[i][1], nullable);
            buffer_add_text(reader->out, "}");
            return;
        }
    }
    const Format *format = format_find(strcmp(name, "datetime") == 0 ? "date-time" : name);
    if (!format) {
        reader->at = word.text;
        work_refuse(&reader->limit,
                    "\"%s\" is no type; use string, number, integer, boolean, {fields}, or a "
                    "format such as date, time, date-time, email or uri",
                    name);
    }
    write_type(reader, "string", nullable);
    buffer_printf(reader->out, ",\"format\":\"%s\"}", format->name);
}

/* Reads what follows a name. An item is never null: a list that lacks it is just shorter. */
static void write_value(FieldReader *reader, bool nullable, int depth) {
    if (depth > MAX_FIELD_DEPTH)
        work_refuse(&reader->limit, "fields are nested more than %d deep", MAX_FIELD_DEPTH);
    if (take(reader, '[')) {
        if (!take(reader, ']'))
            work_refuse(&reader->limit, "expected ']', as in items[]:{name, qty:integer}");
        write_type(reader, "array", nullable);
        buffer_add_text(reader->out, ",\"items\":");
        write_value(reader, false, depth + 1);
        buffer_add_text(reader->out, "}");
    } else if (!take(reader, ':')) {
        write_scalar(reader, (Word){"string", strlen("string")}, nullable);
    } else if (take(reader, '{')) {
        write_object(reader, nullable, depth + 1);
        if (!take(reader, '}'))
            work_refuse(&reader->limit, "expected ',' or '}'");
    } else {
        write_scalar(reader, take_word(reader, "a type, or fields in braces"), nullable);
    }
}

static void write_object(FieldReader *reader, bool nullable, int depth) {
    LIST(Word) names = {0};
    Table seen = {0};
    write_type(reader, "object", nullable);
    buffer_add_text(reader->out, ",\"properties\":{");
    do {
        Word name = take_word(reader, "the name of a field");
        void **slot = table_slot(&reader->limit, &seen, name.text, name.length);
        if (*slot)
            work_refuse(&reader->limit, "\"%.*s\" is there twice", (int)name.length, name.text);
        *slot = reader;
        buffer_add_text(reader->out, names.count > 0 ? "," : "");
        list_add(&reader->limit, &names, name);
        json_write_string(reader->out, name.text, name.length);
        buffer_add_text(reader->out, ":");
        write_value(reader, true, depth);
    } while (take(reader, ',') && !take(reader, '\0') && *reader->at != '}');
    buffer_add_text(reader->out, "},\"required\":[");
    for (size_t i = 0; i < names.count; i++) {
        buffer_add_text(reader->out, i > 0 ? "," : "");
        json_write_string(reader->out, names.items[i].text, names.items[i].length);
    }
    buffer_add_text(reader->out, "],\"additionalProperties\":false}");
}

static void read_fields(void *context) {
    FieldReader *reader = context;
    write_object(reader, false, 0);
    if (!take(reader, '\0'))
        work_refuse(&reader->limit, "expected ',' between fields, as in "
                                    "'vendor, tags[], items[]:{name, qty:integer}'");
}

bool grammar_from_fields(Buffer *schema, const char *fields, Error *error) {
    if (strlen(fields) > MAX_SCHEMA_BYTES)
        return fail(error, "the list has %zu bytes, and the limit is %d; split it", strlen(fields),
                    MAX_SCHEMA_BYTES);
    Arena arena = {0};
    FieldReader reader = {{.arena = &arena, .steps = INT64_MAX}, fields, fields, schema};
    WorkLimitOutcome outcome = work_run(&reader.limit, read_fields, &reader);
    arena_free(&arena);
    if (outcome == WORK_REFUSED)
        return fail(error, "character %zu: %s",
                    utf8_count(fields, (size_t)(reader.at - fields)) + 1,
                    reader.limit.problem.message);
    return (outcome == WORK_DONE && !schema->failed) || fail_memory(error);
}
