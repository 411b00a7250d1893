/* Reads golden files, and learns their fields. */
#include "cli/score/golden.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/input/document.h"
#include "cli/input/text/lines.h"
#include "cli/input/text/table.h"
#include "cli/output/csv/csv_writer.h"

typedef struct {
    Golden *golden;
    Arena *arena;
    bool is_label;
    Buffer name, pointer;
} Builder;

static int by_name(const void *a, const void *b) {
    return strcmp(((const Field *)a)->name, ((const Field *)b)->name);
}

static Field *find_field(Builder *builder) {
    Golden *golden = builder->golden;
    Field wanted = {.name = builder->name.length ? must_data(&builder->name) : "."};
    Field **known = tfind(&wanted, &golden->field_tree, by_name);
    if (known || !builder->is_label)
        return known ? *known : NULL;
    Field *field = must_alloc(&golden->arena, 1, sizeof *field);
    *field =
        (Field){.name = must_copy(&golden->arena, wanted.name), .index = golden->field_count++};
    must(tsearch(field, &golden->field_tree, by_name));
    must_push(&golden->field_list, &field, sizeof(Field *));
    golden->fields = (Field **)golden->field_list.data;
    return field;
}

static void infer_conventions(Field *field, const ParsedText *parsed) {
    for (int convention = 0; convention < CONVENTIONS; convention++) {
        if (parsed->day_shows_convention && parsed->day[convention])
            field->date_conventions |= 1U << convention;
        if (parsed->number[convention] && !parsed->number[!convention])
            field->number_conventions |= 1U << convention;
    }
}

static void build(Builder *builder, Value *value, const Json *json, bool is_item) {
    *value = (Value){json, must_copy(builder->arena, must_data(&builder->pointer)),
                     .field = find_field(builder)};
    if (json->type == JSON_STRING) {
        value->parsed =
            text_parse(&builder->golden->parser, builder->arena, json->text, json->length);
        if (builder->is_label)
            infer_conventions(value->field, &value->parsed);
    }
    value->items = must_alloc(builder->arena, json->count, sizeof *value);
    size_t name_length = builder->name.length, pointer_length = builder->pointer.length;
    for (size_t i = 0; i < json->count; i++) {
        const Json *item = &json->items[i];
        if (item->key) {
            buffer_printf(&builder->name, "%s%s",
                          is_item       ? "[]."
                          : name_length ? "."
                                        : "",
                          item->key);
            json_write_pointer_step(&builder->pointer, item->key, item->key_length);
        } else {
            buffer_printf(&builder->pointer, "/%zu", i);
        }
        build(builder, &value->items[i], item, !item->key);
        buffer_truncate(&builder->name, name_length);
        buffer_truncate(&builder->pointer, pointer_length);
    }
}

static void build_whole(Builder builder, Value *value, const Json *json) {
    build(&builder, value, json, false);
    buffer_free(&builder.name);
    buffer_free(&builder.pointer);
}

const Value *golden_prepare(Golden *golden, Arena *arena, const Json *json) {
    Value *value = must_alloc(arena, 1, sizeof *value);
    build_whole((Builder){golden, arena, .is_label = false}, value, json);
    return value;
}

static void add_label(Golden *golden, const char *id, const Json *data, const Json *whole,
                      size_t line) {
    Label label = {.id = must_copy(&golden->arena, id), .line = line, .whole = whole};
    build_whole((Builder){golden, &golden->arena, .is_label = true}, &label.value, data);
    must_push(&golden->label_list, &label, sizeof label);
    golden->labels = (Label *)golden->label_list.data;
    golden->label_count++;
}

static bool read_json_label(void *context, const Json *value, size_t line, Error *error) {
    Golden *golden = context;
    Record record;
    if (!record_view(&record, value) || !record.data)
        return fail(error, "line %zu has no %s; each line must be {\"id\":...,\"data\":...}", line,
                    record.data ? "id" : "data");
    const Json *whole = lines_keep(&golden->arena, value);
    add_label(golden, record.id->text, json_get(whole, "data"), whole, line);
    return true;
}

/* Undoes the guard that keeps a text from running as a formula. */
static const char *unguarded(const char *cell) {
    return cell + (*cell == '\'' && csv_writer_needs_guard(cell + 1));
}

static void write_cell(Buffer *out, const char *cell) {
    Arena arena = {0};
    Error error;
    size_t length = strlen(cell);
    if (text_is_blank(cell, length))
        buffer_add_text(out, "null");
    else if ((*cell == '[' || *cell == '{') && json_read(&arena, cell, length, &error))
        buffer_add_text(out, cell);
    else
        json_write_string(out, cell, length);
    arena_free(&arena);
}

static bool is_all_null(const Json *row) {
    for (size_t i = 0; i < row->count; i++)
        if (row->items[i].type != JSON_NULL)
            return false;
    return true;
}

static bool read_csv_label(Golden *golden, const Table *table, const TableRow *row, Error *error) {
    const char *id = unguarded(table_cell(table, table_find_column(table, "id")));
    if (row->problem)
        return fail(error, "%s", row->problem);
    if (!*id)
        return fail(error, "line %zu has no id; add it, or remove the row", row->line);
    Buffer text = {0};
    buffer_add_text(&text, "{");
    size_t pages = table_find_column(table, "pages");
    bool is_split = pages != SIZE_MAX && pages > table_find_column(table, "error_message");
    for (size_t column = 0; column < table_column_count(table); column++) {
        const char *name = unguarded(table_column_name(table, column));
        if (!*name || csv_writer_is_own_column(name) || (is_split && column == pages))
            continue;
        if (strncmp(name, "data.", 5) == 0 && (csv_writer_is_own_column(name + 5) ||
                                               (is_split && strcasecmp(name + 5, "pages") == 0)))
            name += 5;
        buffer_add_text(&text, text.length > 1 ? "," : "");
        json_write_string(&text, name, strlen(name));
        buffer_add_text(&text, ":");
        write_cell(&text, unguarded(table_cell(table, column)));
    }
    buffer_add_text(&text, "}");
    const Json *data = json_read(&golden->arena, must_data(&text), text.length, error);
    buffer_free(&text);
    if (!data)
        return fail(error, "two columns have the same name; rename one");
    if (data->count == 0)
        return fail(error, "there is no column beside id; add one for each field");
    const char *failure = table_cell(table, table_find_column(table, "error"));
    if (*failure && is_all_null(data))
        return fail(error,
                    "line %zu has the error '%s' and no values; fill them in, or remove the row",
                    row->line, failure);
    add_label(golden, id, data, NULL, row->line);
    return true;
}

static bool read_csv(Golden *golden, Stream *stream, Error *error) {
    Table *table = table_open(stream, "id", error);
    if (!table)
        return fail(error, "it does not start with {\"id\":...,\"data\":...}, and as CSV: %s",
                    error->message);
    /* A spreadsheet that writes decimal commas saves it with another delimiter. */
    golden->is_own_csv =
        table_delimiter(table) == ',' && table_find_column(table, "error_message") != SIZE_MAX;
    TableRow row;
    Fetch fetch;
    while ((fetch = table_next(table, true, &row, error)) == FETCH_ITEM &&
           read_csv_label(golden, table, &row, error))
        continue;
    table_close(table);
    return fetch == FETCH_END;
}

static int by_id(const void *a, const void *b) {
    return strcmp((*(const Label *const *)a)->id, (*(const Label *const *)b)->id);
}

static bool index_labels(Golden *golden, Error *error) {
    if (golden->label_count == 0)
        return fail(error, "it labels no documents; add lines of {\"id\":...,\"data\":...}");
    golden->by_id = must_alloc(&golden->arena, golden->label_count, sizeof(Label *));
    for (size_t i = 0; i < golden->label_count; i++)
        golden->by_id[i] = &golden->labels[i];
    qsort(golden->by_id, golden->label_count, sizeof(Label *), by_id);
    for (size_t i = 1; i < golden->label_count; i++)
        if (by_id(&golden->by_id[i - 1], &golden->by_id[i]) == 0)
            return fail(error, "the id '%s' is on lines %zu and %zu; keep one",
                        golden->by_id[i]->id, golden->by_id[i - 1]->line, golden->by_id[i]->line);
    return true;
}

static bool read_labels(Golden *golden, const Options *options, Error *error) {
    Stream *stream = stream_open_json_or_csv(options->golden, options->encoding, error);
    int first = -1;
    if (!stream || !stream_peek(stream, &first, error)) {
        stream_close(stream);
        return false;
    }
    golden->from_cells = first != '{' && first != '[' && first != -1;
    return golden->from_cells ? read_csv(golden, stream, error)
                              : lines_visit(stream, read_json_label, golden, error);
}

bool golden_read(Golden *golden, const Options *options, Error *error) {
    golden->strict = options->strict;
    if (!options->golden)
        return fail(error, "the right answers are needed: give --golden FILE");
    return text_parser_open(&golden->parser, &golden->arena, options->locale, error) &&
           ((read_labels(golden, options, error) && index_labels(golden, error)) ||
            fail(error, "golden file %s: %s", options->golden, error->message));
}

void golden_keep(Golden *golden, const bool *kept) {
    size_t count = 0;
    for (size_t i = 0; i < golden->label_count; i++)
        if (kept[i])
            golden->labels[count++] = golden->labels[i];
    golden->label_count = count;
    index_labels(golden, &(Error){0});
}

static void leave_to_arena(void *field) {
    (void)field;
}

void golden_free(Golden *golden) {
    tdestroy(golden->field_tree, leave_to_arena);
    buffer_free(&golden->label_list);
    buffer_free(&golden->field_list);
    arena_free(&golden->arena);
}

static const Label *find_exactly(const Golden *golden, const char *id) {
    const Label *wanted = &(Label){.id = id};
    const Label **found =
        bsearch(&wanted, golden->by_id, golden->label_count, sizeof(Label *), by_id);
    return found ? *found : NULL;
}

const Label *golden_find(const Golden *golden, const char *id) {
    const Label *label = find_exactly(golden, id);
    /* As "mail.eml/invoice.pdf" for "inbox/mail.eml/invoice.pdf". */
    for (const char *at = strchr(id, '/'); !label && at && strchr(at + 1, '/');
         at = strchr(at + 1, '/'))
        label = find_exactly(golden, at + 1);
    if (label)
        return label;
    const char *slash = strrchr(id, '/');
    char *stem = must(strdup(slash ? slash + 1 : id)), *dot = strrchr(stem, '.');
    const char *fragment = document_id_fragment(stem); /* "scan#page=3" for "scan.pdf#page=3" */
    if (dot && dot > stem)
        memmove(dot, fragment, strlen(fragment) + 1);
    label = find_exactly(golden, stem);
    free(stem);
    return label;
}
