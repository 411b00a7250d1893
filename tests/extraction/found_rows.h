/* A list's fields and a document, with the rows and cells that are found without a model. */
#ifndef TESTS_EXTRACTION_FOUND_ROWS_H
#define TESTS_EXTRACTION_FOUND_ROWS_H

#include <stdio.h>
#include <string.h>

#include "extraction/rows/table.h"
#include "tests/suite.h"

enum { ANY_NUMBER = TYPE_INTEGER | TYPE_NUMBER };

typedef struct {
    const char *name;
    const ItemField *fields;
    const char *document;
    /* A line for each row, after "(" if it is optional; "-" is an absent cell, and "?" an unknown
     * one. Then "=" if they add up. */
    const char *expected;
    const char *description; /* of the list, or NULL */
} Case;

static ValueReader *reader;

static inline int open_reader(void **state) {
    (void)state;
    reader = value_reader_open(NULL, &(Error){0});
    return !reader;
}

static inline int close_reader(void **state) {
    (void)state;
    value_reader_close(reader);
    return 0;
}

static inline void print_row(const Table *table, Row row, Buffer *out) {
    RowInTable in = table_row(table, row);
    ExpectedCell cells[MAX_COLUMNS];
    columns_predict(&table->model->columns, &in, cells);
    buffer_add(out, "(", row.is_optional);
    for (size_t i = 0; i < table->list->field_count; i++)
        buffer_printf(out, "%s%c",
                      cells[i].state == CELL_PRESENT  ? cells[i].value
                      : cells[i].state == CELL_ABSENT ? "-"
                                                      : "?",
                      i + 1 < table->list->field_count ? '|' : '\n');
}

static inline void run_case(void **state) {
    static TableModel model;
    const Case *test = *state;
    Error error;
    GrammarList list = {.fields = test->fields,
                        .description = test->description ? test->description : ""};
    while (test->fields[list.field_count].key)
        list.field_count++;

    Analysis analysis = {0};
    memset(&model, 0, sizeof model);
    Table table = {&list, &analysis, &analysis.arena, &model, .is_whole = true};
    assert_true(analysis_copy_text(&analysis, test->document, strlen(test->document)) &&
                analysis_run(&analysis, reader, false, &error) && table_start(&table));
    Buffer found = {0};
    buffer_reserve(&found, 0);
    for (size_t i = 0; i < count_rows(&table.rows); i++)
        print_row(&table, rows_of(&table.rows)[i], &found);
    buffer_add(&found, "=", table.adds_up);
    if (strcmp(found.data, test->expected) != 0)
        fputs(test->document, stderr);
    assert_string_equal(found.data, test->expected);
    buffer_free(&found);
    table_free(&table);
    arena_free(&analysis.arena);
}

#endif
