/* The rows and cells that are found from a schema's names, before the model has written an item. */
#include <string.h>

#include "extraction/rows/table.h"
#include "tests/suite.h"

enum { ANY_NUMBER = TYPE_INTEGER | TYPE_NUMBER };

static const ItemField BOUGHT[] = {{"description", "", "", TYPE_STRING, true},
                                   {"quantity", "", "", ANY_NUMBER | TYPE_NULL, true},
                                   {"unit_price", "", "", ANY_NUMBER | TYPE_NULL, true},
                                   {"amount", "", "", ANY_NUMBER, true},
                                   {0}};
#define ENTRY(about)                                                                               \
    {                                                                                              \
        {"date", "", "date", TYPE_STRING, false}, {"description", "", "", TYPE_STRING, true},      \
            {"amount", about, "", ANY_NUMBER, true}, {                                             \
            0                                                                                      \
        }                                                                                          \
    }
static const ItemField UNSIGNED[] = ENTRY("");
static const ItemField OUT_IS_NEGATIVE[] = ENTRY("Negative for money paid out");
static const ItemField IN_IS_NEGATIVE[] = ENTRY("Positive for debits, negative for credits");

typedef struct {
    const char *name;
    const ItemField *fields;
    const char *document;
    const char *expected; /* a line for each row; "-" is an absent cell, and "?" an unknown one */
} Case;

#define OUT_AND_IN                                                                                 \
    "Date        Description     Paid out    Paid in    Balance\n"                                 \
    "2025-03-01  Tea                 3.50                 96.50\n"                                 \
    "2025-03-02  Refund                         4.25     100.75\n"

static const Case CASES[] = {
    {"an amount may stand a line below its row", BOUGHT,
     "Description     Qty    Price     Amount\n"
     "Oak shelf         2    10.00\n"
     "                                  20.00\n",
     "Oak shelf|2|10.00|20.00\n"},
    {"money out is negative", OUT_IS_NEGATIVE, OUT_AND_IN,
     "2025-03-01|Tea|-3.50\n2025-03-02|Refund|4.25\n"},
    {"money in is negative", IN_IS_NEGATIVE, OUT_AND_IN,
     "2025-03-01|Tea|3.50\n2025-03-02|Refund|-4.25\n"},
    {"neither is negative unasked", UNSIGNED, OUT_AND_IN,
     "2025-03-01|Tea|3.50\n2025-03-02|Refund|4.25\n"},
    {"German columns in another order", OUT_IS_NEGATIVE,
     "Datum;Haben;Soll;Buchungstext\n25.03.2025;;3,50;Tee\n26.03.2025;1.004,25;;Lohn\n",
     "2025-03-25|Tee|-3.50\n2025-03-26|Lohn|1004.25\n"},
    {"money both out and in is not guessed", OUT_IS_NEGATIVE,
     "Date|Description|Debit|Credit\n2025-03-01|Tea|3.50|\n2025-03-02|Swap|1.00|2.00\n",
     "2025-03-01|Tea|-3.50\n2025-03-02|Swap|?\n"},
    {"an opening balance is no first row", UNSIGNED,
     "Date Description Amount\n2025-03-01 Opening balance 9.00\n2025-03-02 Rail 2 Go 3.50\n",
     "2025-03-02|Rail 2 Go|3.50\n"},
    {"labels in blocks", UNSIGNED,
     "Date: 2025-03-01\nDescription: Tea\nAmount: 3.50\n\n"
     "Date: 2025-03-02\nAmount: 4.25\nDescription: Jam\n",
     "2025-03-01|Tea|3.50\n2025-03-02|Jam|4.25\n"},
    {"one block is no table", UNSIGNED, "Date: 2025-03-01\nDescription: Tea\nAmount: 3.50\n", ""},
    {"line items add up to their total", BOUGHT,
     "Till 4\nTea 3.50\n2 Jam 2.00 4.00\nBun x3 6.00\nVoucher -1.00\nTOTAL 12.50\nCASH 20.00\n",
     "Tea|?|?|3.50\nJam|2|2.00|4.00\nBun|3|-|6.00\nVoucher|?|?|-1.00\n"},
    {"numbers take their text from the line above", BOUGHT,
     "Egg tart\n2 x 2.00 4.00\nTea\n1 x 3.50 3.50\nTotal 7.50\n",
     "Egg tart|2|2.00|4.00\nTea|1|3.50|3.50\n"},
    {"lines that do not add up need a quantity", BOUGHT,
     "Table 12\n1 Tea 3.50\n2 Jam 4.00\nTotal 9.99\n", "Tea|1|-|3.50\nJam|2|-|4.00\n"},
    {"lines without a total are no line items", BOUGHT, "1 Tea 3.50\n2 Jam 4.00\n", ""},
};

static void print_row(const Table *table, Row row, Buffer *out) {
    const size_t *headers = (const void *)table->headers.data;
    size_t header = NO_PLACE;
    for (size_t i = 0; i < table->headers.length / sizeof header && headers[i] < row.key; i++)
        header = headers[i];
    ExpectedCell cells[MAX_COLUMNS];
    columns_predict(&table->model->columns, table->list, table->analysis, row, header, cells);
    for (size_t i = 0; i < table->list->field_count; i++)
        buffer_printf(out, "%s%c",
                      cells[i].state == CELL_PRESENT  ? cells[i].value
                      : cells[i].state == CELL_ABSENT ? "-"
                                                      : "?",
                      i + 1 < table->list->field_count ? '|' : '\n');
}

static void run_case(void **state) {
    static TableModel model;
    const Case *test = *state;
    Error error;
    GrammarList list = {.fields = test->fields};
    while (test->fields[list.field_count].key)
        list.field_count++;
    ValueReader *reader = value_reader_open(NULL, &error);
    Analysis analysis = {0};
    memset(&model, 0, sizeof model);
    Table table = {&list, &analysis, &analysis.arena, &model, .is_whole = true};
    assert_true(analysis_copy_text(&analysis, test->document, strlen(test->document)) &&
                analysis_run(&analysis, reader, false, &error) && table_start(&table));
    Buffer found = {0};
    buffer_reserve(&found, 0);
    for (size_t i = 0; i < count_rows(&table.rows); i++)
        print_row(&table, rows_of(&table.rows)[i], &found);
    assert_string_equal(found.data, test->expected);
    buffer_free(&found);
    table_free(&table);
    arena_free(&analysis.arena);
    value_reader_close(reader);
}

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    for (size_t i = 0; i < COUNT(CASES); i++)
        tests[i] = (struct CMUnitTest){CASES[i].name, run_case, NULL, NULL, (void *)&CASES[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
