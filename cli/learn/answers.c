/* A golden value, above all a cell of CSV, may be spelled otherwise than the schema asks. Its
 * reading is the first that the schema allows and that `score` would count as right. */
#include "cli/learn/answers.h"

#include <string.h>

#include "cli/common/text.h"
#include "cli/learn/value_check.h"
#include "cli/output/csv/columns.h"
#include "cli/score/compare.h"

enum { MAX_READINGS = 8 };

typedef struct {
    Answers *answers;
    Golden *golden;
    const Column *root;
    const ExtractSchema *schema;
    ExtractSchema *loose_schema;
    size_t member; /* that is being written */
    bool is_valid; /* the label as a whole */
    Buffer out;
    Error *error;
} Reader;

static const char *spell_day(Arena *arena, int day) {
    return day ? must(arena_printf(arena, "\"%04d-%02d-%02d\"", day / 10000, day / 100 % 100,
                                   day % 100))
               : NULL;
}

/* JSON texts, of which some are NULL or no JSON. The first is the value as it stands. */
static void list_readings(const Value *value, Arena *arena, const char *readings[MAX_READINGS]) {
    Buffer own = {0};
    json_write(&own, value->json);
    *readings++ = must_copy(arena, must_data(&own));
    buffer_free(&own);
    if (value->json->type != JSON_STRING) {
        *readings = must(arena_printf(arena, "\"%s\"", value->json->text));
        return;
    }
    *readings++ = value->json->text;
    *readings++ = value->parsed.folded;
    for (int convention = 0; convention < CONVENTIONS; convention++) {
        *readings++ = value->parsed.number[convention];
        *readings++ = spell_day(arena, value->parsed.day[convention]);
    }
    *readings = spell_day(arena, day_of_serial(value->json));
}

static bool write_scalar(Reader *reader, const Place *place, const Value *value) {
    Arena arena = {0};
    const char *readings[MAX_READINGS] = {0};
    list_readings(value, &arena, readings);
    Error why, ignored;
    bool is_read = false, is_ambiguous = false;
    for (size_t i = 0; i < MAX_READINGS && !is_read; i++) {
        const char *text = readings[i];
        const Json *json = text ? json_read(&arena, text, strlen(text), &ignored) : NULL;
        if (!json || json->type == JSON_NULL || json->type >= JSON_ARRAY ||
            !value_fits(reader->loose_schema, place, text, i == 0 ? &why : &ignored))
            continue;
        Match match =
            compare_leaves(reader->golden, value, golden_prepare(reader->golden, &arena, json));
        is_ambiguous |= match == AMBIGUOUS;
        is_read = match == SAME && buffer_add_text(&reader->out, text);
    }
    if (!is_read && is_ambiguous)
        error_set(reader->error, "%.80s in %s reads two ways; give --locale", readings[0],
                  value->field->name);
    else if (!is_read)
        error_set(reader->error, "%.80s in %s does not fit the schema (%s); correct one of them",
                  readings[0], value->field->name, why.message);
    arena_free(&arena);
    return is_read;
}

static void write_key(Buffer *out, const char *key, bool is_first) {
    buffer_add(out, ",", !is_first);
    if (key) {
        text_write_json(out, key);
        buffer_add_text(out, ":");
    }
}

static bool write_value(Reader *reader, const Place *place, const Value *value) {
    const Json *json = value->json;
    reader->answers->member_of_field[value->field->index] = reader->member;
    if (json->count == 0 &&
        (reader->is_valid || json->type == JSON_NULL || json->type >= JSON_ARRAY))
        return json_write(&reader->out, json) || fail_memory(reader->error);
    if (json->count == 0)
        return write_scalar(reader, place, value);
    buffer_add_text(&reader->out, json->type == JSON_OBJECT ? "{" : "[");
    for (size_t i = 0; i < json->count; i++) {
        write_key(&reader->out, json->items[i].key, i == 0);
        if (!write_value(reader, &(Place){place, json->items[i].key}, &value->items[i]))
            return false;
    }
    buffer_add_text(&reader->out, json->type == JSON_OBJECT ? "}" : "]");
    return true;
}

/* With `or_below`, a cell of one of the column's members will do. */
static const Value *find_cell(const Value *row, const Column *column, bool or_below) {
    const Json name = {.key = column->name, .key_length = strlen(column->name)};
    for (size_t i = 0; i < row->json->count; i++) {
        const char *heading = row->json->items[i].key;
        if (is_heading_of(heading, &name) && (or_below || !heading[name.key_length]))
            return &row->items[i];
    }
    return NULL;
}

static bool write_cells(Reader *reader, const Place *parent, const Column *column,
                        const Value *row) {
    const Place place = {parent, column->key};
    const Value *cell = find_cell(row, column, false);
    if (cell)
        return write_value(reader, &place, cell);
    size_t written = 0;
    buffer_add_text(&reader->out, "{");
    for (const Column *member = column->members; member; member = member->next) {
        if (!find_cell(row, member, true))
            continue;
        write_key(&reader->out, member->key, written++ == 0);
        if (!write_cells(reader, &place, member, row))
            return false;
    }
    buffer_add_text(&reader->out, "}");
    return true;
}

static const Column *find_column(const Column *object, const char *key) {
    const Column *column = object->members;
    while (column && strcmp(column->key, key) != 0)
        column = column->next;
    return column;
}

static bool write_member(Reader *reader, const char *key, const Value *label) {
    bool is_row = reader->golden->from_cells;
    if (!key)
        return write_value(reader, NULL, is_row ? label->items : label);
    if (is_row && reader->root->members)
        return write_cells(reader, NULL, find_column(reader->root, key), label);
    const Json *json = json_get(label->json, key);
    if (json)
        return write_value(reader, &(Place){NULL, key}, &label->items[json - label->json->items]);
    buffer_add_text(&reader->out, "null");
    return true;
}

static void add_member(Answers *answers, Buffer *list, const char *key) {
    for (size_t i = 0; i < answers->member_count; i++)
        if (strcmp(answers->members[i].key, key) == 0)
            return;
    Buffer pointer = {0};
    if (key)
        json_write_pointer_step(&pointer, key, strlen(key));
    must_push(list, &(Member){key, must_copy(&answers->arena, must_data(&pointer))},
              sizeof(Member));
    answers->members = (const Member *)list->data;
    answers->member_count++;
    buffer_free(&pointer);
}

static bool has_whole_values(const Reader *reader) {
    const Golden *golden = reader->golden;
    const Json *first = golden->labels[0].value.json;
    bool are_whole = golden->from_cells && first->count == 1 && json_get(first, "data");
    for (size_t i = 0; i < golden->label_count; i++)
        are_whole |= golden->labels[i].value.json->type != JSON_OBJECT;
    return are_whole && !reader->root->members;
}

/* The members that no column is written from are found later, by check_columns. */
static bool list_members(Reader *reader, Buffer *list) {
    const Golden *golden = reader->golden;
    if (has_whole_values(reader)) {
        add_member(reader->answers, list, NULL);
        return true;
    }
    if (golden->from_cells && reader->root->members) {
        for (const Column *column = reader->root->members; column; column = column->next)
            if (find_cell(&golden->labels[0].value, column, true))
                add_member(reader->answers, list, column->key);
        return true;
    }
    for (const Label *label = golden->labels; label < golden->labels + golden->label_count;
         label++) {
        const Json *json = label->value.json;
        if (json->type != JSON_OBJECT && json->type != JSON_NULL)
            return fail(reader->error,
                        "line %zu: the schema asks for an object; correct one of them",
                        label->line);
        for (size_t i = 0; i < json->count; i++) {
            const char *key = json->items[i].key;
            if (reader->root->members && !find_column(reader->root, key))
                return fail(reader->error,
                            "line %zu: the schema has no field '%s'; rename or remove it",
                            label->line, key);
            add_member(reader->answers, list, key);
        }
    }
    return true;
}

static bool read_label(Reader *reader, const Label *label, const char **texts) {
    Answers *answers = reader->answers;
    json_write(&reader->out, label->value.json);
    reader->is_valid = !reader->golden->from_cells &&
                       value_fits(reader->schema, NULL, must_data(&reader->out), &(Error){0});
    for (reader->member = 0; reader->member < answers->member_count; reader->member++) {
        buffer_truncate(&reader->out, 0);
        if (!write_member(reader, answers->members[reader->member].key, &label->value))
            return fail(reader->error, "line %zu: %s", label->line, reader->error->message);
        texts[reader->member] = must_copy(&answers->arena, must_data(&reader->out));
    }
    buffer_truncate(&reader->out, 0);
    return true;
}

static bool check_columns(const Reader *reader) {
    const Answers *answers = reader->answers;
    const Value *row = &reader->golden->labels[0].value;
    for (size_t i = 0; reader->golden->from_cells && i < row->json->count; i++)
        if (answers->member_of_field[row->items[i].field->index] == answers->member_count)
            return fail(reader->error, "the schema has no field '%s'; rename or remove that column",
                        row->json->items[i].key);
    return answers->member_count > 0 || fail(reader->error, "it labels no field; add the values");
}

static bool read_labels(Reader *reader) {
    Answers *answers = reader->answers;
    const Golden *golden = reader->golden;
    Buffer list = {0};
    bool is_read = list_members(reader, &list);
    answers->members = must(arena_copy(&answers->arena, must_data(&list), list.length));
    buffer_free(&list);
    size_t count = answers->member_count;
    answers->texts = must_alloc(&answers->arena, golden->label_count * count, sizeof(char *));
    answers->member_of_field = must_alloc(&answers->arena, golden->field_count, sizeof(size_t));
    for (size_t i = 0; i < golden->field_count; i++)
        answers->member_of_field[i] = count;
    for (size_t i = 0; is_read && i < golden->label_count; i++)
        is_read = read_label(reader, &golden->labels[i], answers->texts + i * count);
    return is_read && check_columns(reader);
}

bool answers_read(Answers *answers, Golden *golden, const Session *session, Error *error) {
    static const Column WHOLE = {.name = ""};
    const Buffer *text = &session->schema_text;
    const Json *schema = json_read(&answers->arena, text->data, text->length, error);
    if (!schema)
        return false;
    const Column *root = columns_plan(&answers->arena, schema, NULL, error);
    Reader reader = {answers,
                     golden,
                     root ? root : &WHOLE,
                     session->schema,
                     schema_for_single_values(schema, error),
                     .error = error};
    if (!reader.loose_schema) /* as when a reference leads into a keyword that was dropped */
        reader.loose_schema = must(extract_schema_compile("{}", 2, 0, error));
    bool is_read = read_labels(&reader);
    extract_schema_free(reader.loose_schema);
    buffer_free(&reader.out);
    return is_read || fail(error, "golden file %s: %s", session->options->golden, error->message);
}

void answers_write(const Answers *answers, size_t label, const bool *chosen, Buffer *out) {
    bool is_object = answers->members[0].key;
    buffer_add(out, "{", is_object);
    for (size_t i = 0, written = 0; i < answers->member_count; i++) {
        if (!chosen[i])
            continue;
        write_key(out, answers->members[i].key, written++ == 0);
        buffer_add_text(out, answers->texts[label * answers->member_count + i]);
    }
    buffer_add(out, "}", is_object);
}

size_t answers_find_member(const Answers *answers, const char *pointer) {
    size_t member = 0;
    for (; member < answers->member_count; member++) {
        const char *own = answers->members[member].pointer;
        size_t length = strlen(own);
        if (strncmp(pointer, own, length) == 0 && (!pointer[length] || pointer[length] == '/'))
            break;
    }
    return member;
}

void answers_free(Answers *answers) {
    arena_free(&answers->arena);
}
