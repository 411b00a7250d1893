/* Writes records as CSV through libcsv. */
#include "cli/output/csv/csv_writer.h"

#include <csv.h>
#include <string.h>

/* The id stands before the fields, and the rest after them. */
static const char *const own_columns[] = {"id", "error", "error_message", "warnings", "evidence"};

bool csv_writer_is_own_column(const char *name) {
    for (size_t i = 0; i < COUNT_OF(own_columns); i++)
        if (strcasecmp(name, own_columns[i]) == 0)
            return true;
    return false;
}

bool csv_writer_needs_guard(const char *text) {
    /* Text that looks guarded is guarded again, so that a reader can always undo it. */
    text += strspn(text, "'");
    if (*text == '\t' || *text == '\r')
        return true;
    text += strspn(text, " \t\r\n");
    if (*text == '-' && text[1] >= '0' && text[1] <= '9')
        return text[1 + strspn(text + 1, "0123456789.,")] != '\0';
    return *text && strchr("=+-@", *text);
}

bool csv_writer_open(CsvWriter *csv, const Buffer *schema_text, const Options *options,
                     Error *error) {
    const Json *schema = json_read(&csv->arena, schema_text->data, schema_text->length, error);
    csv->columns = schema ? columns_plan(&csv->arena, schema, options->rows, error) : NULL;
    csv->with_evidence = options->evidence;
    csv->with_pages = options->split;
    return csv->columns;
}

void csv_writer_close(CsvWriter *csv) {
    arena_free(&csv->arena);
}

/* Every cell is written with a comma after it, and end_row removes the last. */
static void write_text(Buffer *out, const char *text, size_t length) {
    Buffer cell = {0};
    buffer_add_text(&cell, csv_writer_needs_guard(text + (length > 0 && !*text)) ? "'" : "");
    buffer_add(&cell, text, length);
    const char *bytes = must_data(&cell);
    /* Semicolons and tabs are quoted too, since some spreadsheets split there. */
    bool plain = bytes[strcspn(bytes, ",;\t\"\r\n")] == '\0' && strlen(bytes) == cell.length &&
                 (cell.length == 0 || (bytes[0] != ' ' && bytes[cell.length - 1] != ' '));
    if (plain) {
        buffer_add(out, bytes, cell.length);
    } else if (buffer_reserve(out, 2 * cell.length + 2)) {
        out->length += csv_write(out->data + out->length, 2 * cell.length + 2, bytes, cell.length);
    }
    buffer_add_text(out, ",");
    buffer_free(&cell);
}

static void end_row(Buffer *out) {
    buffer_truncate(out, out->length - 1);
    buffer_add_text(out, "\r\n");
}

static void write_value(Buffer *out, const Json *value) {
    if (!value || value->type == JSON_NULL) {
        buffer_add_text(out, ",");
    } else if (value->type == JSON_STRING) {
        write_text(out, value->text, value->length);
    } else if (value->type == JSON_NUMBER || value->type == JSON_BOOLEAN) {
        buffer_printf(out, "%s,", value->text);
    } else {
        Buffer json = {0};
        json_write(&json, value);
        write_text(out, must_data(&json), json.length);
        buffer_free(&json);
    }
}

static void write_names(const CsvWriter *csv, Buffer *out, const Column *column) {
    if (column->item) {
        write_names(csv, out, column->item);
    } else if (column->members) {
        for (const Column *member = column->members; member; member = member->next)
            write_names(csv, out, member);
    } else if (!*column->name || csv_writer_is_own_column(column->name) ||
               (csv->with_pages && strcasecmp(column->name, "pages") == 0)) {
        buffer_printf(out, "data%s%s,", *column->name ? "." : "", column->name);
    } else {
        write_text(out, column->name, strlen(column->name));
    }
}

void csv_writer_write_header(const CsvWriter *csv, Buffer *out) {
    buffer_printf(out, "%s,", own_columns[0]);
    write_names(csv, out, csv->columns);
    for (size_t i = 1; i < COUNT_OF(own_columns) - !csv->with_evidence; i++)
        buffer_printf(out, "%s,", own_columns[i]);
    buffer_add_text(out, csv->with_pages ? "pages," : "");
    end_row(out);
}

/* Writes the cells of row `row`, and raises `rows` to the number that the value needs. False if a
 * part of the value found no cell. */
static bool write_cells(Buffer *out, const Column *column, const Json *value, size_t row,
                        size_t *rows) {
    if (value && value->type == JSON_NULL)
        value = NULL;
    if (column->item) {
        if (value && value->count > *rows)
            *rows = value->count;
        const Json *item = value && row < value->count ? &value->items[row] : NULL;
        return (!value || value->type == JSON_ARRAY) &&
               write_cells(out, column->item, item, row, rows);
    }
    if (!column->members) {
        write_value(out, value);
        return true;
    }
    size_t placed = 0;
    for (const Column *member = column->members; member; member = member->next) {
        const Json *inner = json_find(value, member->key, member->key_length);
        placed += inner != NULL;
        if (!write_cells(out, member, inner, row, rows))
            return false;
    }
    return !value || (value->type == JSON_OBJECT && placed == value->count);
}

static void write_warnings(Buffer *out, const Json *warnings, bool with_messages) {
    Buffer list = {0}, detail = {0};
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        const char *pointer = json_get(&warnings->items[i], "pointer")->text;
        buffer_printf(&list, "%s%s%s%s", i > 0 ? "; " : "", pointer, *pointer ? " " : "",
                      json_get(&warnings->items[i], "code")->text);
        buffer_truncate(&detail, 0);
        if (with_messages && record_describe_warning(&detail, &warnings->items[i]))
            buffer_printf(&list, ": %s", must_data(&detail));
    }
    buffer_free(&detail);
    write_text(out, must_data(&list), list.length);
    buffer_free(&list);
}

bool csv_writer_write_record(const CsvWriter *csv, const Record *record, Buffer *out) {
    size_t start = out->length;
    for (size_t row = 0, rows = 1; row < rows; row++) {
        write_value(out, record->id);
        if (!write_cells(out, csv->columns, record->data, row, &rows)) {
            buffer_truncate(out, start);
            return false;
        }
        const char *code = record->data ? "" : record->error_code;
        const char *message = record->data ? "" : record->error_message;
        write_text(out, code, strlen(code));
        write_text(out, message, strlen(message));
        write_warnings(out, record->warnings, row == 0);
        if (csv->with_evidence)
            write_value(out, row == 0 ? record->evidence : NULL);
        if (csv->with_pages)
            write_value(out, record->pages);
        end_row(out);
    }
    return true;
}
