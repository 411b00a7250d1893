/* Lines of JSON are items, and the text before the first is their document. */
#include <stdlib.h>
#include <string.h>

#include "extraction/rows/tidy.h"
#include "extraction/windows/cuts.h"

static const ItemField FIELDS[] = {
    {"date", "", "date", TYPE_STRING, false},
    {"description", "", "", TYPE_STRING | TYPE_NULL, true},
    {"quantity", "", "", TYPE_INTEGER, true},
    {"amount", "Negative for debits", "", TYPE_INTEGER | TYPE_NUMBER, true},
};

static void check_rows(const Table *table) {
    size_t end = 0;
    for (const Row *row = rows_of(&table->rows);
         row < rows_of(&table->rows) + count_rows(&table->rows); row++) {
        if (row->span.start < end || !span_holds(row->span, row->key) ||
            row->core_end > row->span.end || row->span.end > table->analysis->length)
            abort();
        find_header(table->analysis->text, row->span.start);
        end = row->span.end;
    }
}

static void add_items(Table *table, const char *at, const char *end) {
    for (const char *next; at < end; at = next + 1) {
        next = memchr(at, '\n', (size_t)(end - at));
        next = next ? next : end;
        size_t count = count_items(table);
        bool is_changed = false;
        if (*at == '{' && table_add_item(table, at, (size_t)(next - at)) &&
            count_items(table) > count) {
            const ItemPlace *place = &items_of(table)[count];
            item_tidy(table, place, place->value, table->arena, &is_changed);
        }
        table_advice(table);
        check_rows(table);
    }
    table_review(table, table, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ValueReader *reader;
    static TableModel model;
    Error error;
    reader = reader ? reader : value_reader_open(NULL, &error);
    const char *text = (const char *)data, *items = memchr(text, '{', size);
    items = items ? items : text + size;
    Analysis analysis = {0};
    GrammarList list = {.description = size % 2 ? "" : "With discounts, without options",
                        .fields = FIELDS,
                        .field_count = sizeof FIELDS / sizeof *FIELDS};
    memset(&model, 0, sizeof model);
    Table table = {&list, &analysis, &analysis.arena, .model = &model, .is_whole = true};
    TextSpan sample;
    if (analysis_copy_text(&analysis, text, (size_t)(items - text)) &&
        analysis_run(&analysis, reader, false, &error) && table_start(&table)) {
        find_long_table(analysis.text, analysis.length, &sample);
        find_title(analysis.text, analysis.length);
        add_items(&table, items, text + size);
    }
    table_free(&table);
    arena_free(&analysis.arena);
    return 0;
}
