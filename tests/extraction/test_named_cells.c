/* The rows and cells that are found from a schema's names, before the model has written an item. */
#include "tests/extraction/found_rows.h"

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

#define OUT_AND_IN                                                                                 \
    "Date        Description     Paid out    Paid in    Balance\n"                                 \
    "2025-03-01  Tea                 3.50                 96.50\n"                                 \
    "2025-03-02  Refund                         4.25     100.75\n"

static const Case CASES[] = {
    {"an amount may stand a line below its row", BOUGHT,
     "Description     Qty    Price     Amount\n"
     "Oak shelf         2    10.00\n"
     "                                  20.00\n",
     .expected = "Oak shelf|2|10.00|20.00\n"},
    {"money out is negative", OUT_IS_NEGATIVE, OUT_AND_IN,
     .expected = "2025-03-01|Tea|-3.50\n2025-03-02|Refund|4.25\n"},
    {"money in is negative", IN_IS_NEGATIVE, OUT_AND_IN,
     .expected = "2025-03-01|Tea|3.50\n2025-03-02|Refund|-4.25\n"},
    {"neither is negative unasked", UNSIGNED, OUT_AND_IN,
     .expected = "2025-03-01|Tea|3.50\n2025-03-02|Refund|4.25\n"},
    {"German columns in another order", OUT_IS_NEGATIVE,
     "Datum;Haben;Soll;Buchungstext\n25.03.2025;;3,50;Tee\n26.03.2025;1.004,25;;Lohn\n",
     .expected = "2025-03-25|Tee|-3.50\n2025-03-26|Lohn|1004.25\n"},
    {"money both out and in is not guessed", OUT_IS_NEGATIVE,
     "Date|Description|Debit|Credit\n2025-03-01|Tea|3.50|\n2025-03-02|Swap|1.00|2.00\n",
     .expected = "2025-03-01|Tea|-3.50\n2025-03-02|Swap|?\n"},
    {"an opening balance is no first row", UNSIGNED,
     "Date Description Amount\n2025-03-01 Opening balance 9.00\n2025-03-02 Rail 2 Go 3.50\n",
     .expected = "2025-03-02|Rail 2 Go|3.50\n"},
    {"labels in blocks", UNSIGNED,
     "Date: 2025-03-01\nDescription: Tea\nAmount: 3.50\n\n"
     "Date: 2025-03-02\nAmount: 4.25\nDescription: Jam\n",
     .expected = "2025-03-01|Tea|3.50\n2025-03-02|Jam|4.25\n"},
    {"one block is no table", UNSIGNED, "Date: 2025-03-01\nDescription: Tea\nAmount: 3.50\n",
     .expected = ""},
    {"line items add up to their total", BOUGHT,
     "Till 4\nTea 3.50\n2 Jam 2.00 4.00\nBun x3 6.00\nVoucher -1.00\nTOTAL 12.50\nCASH 20.00\n",
     .expected = "Tea|?|?|3.50\nJam|2|2.00|4.00\nBun|3|-|6.00\n(Voucher|?|?|-1.00\n="},
    {"numbers take their text from the line above", BOUGHT,
     "Egg tart\n2 x 2.00 4.00\nTea\n1 x 3.50 3.50\nTotal 7.50\n",
     .expected = "Egg tart|2|2.00|4.00\nTea|1|3.50|3.50\n="},
    {"lines that do not add up need a quantity", BOUGHT,
     "Table 12\n1 Tea 3.50\n2 Jam 4.00\nTotal 9.99\n", .expected = "Tea|1|-|3.50\nJam|2|-|4.00\n"},
    {"lines without a total are no line items", BOUGHT, "1 Tea 3.50\n2 Jam 4.00\n", .expected = ""},
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    for (size_t i = 0; i < COUNT(CASES); i++)
        tests[i] = (struct CMUnitTest){CASES[i].name, run_case, NULL, NULL, (void *)&CASES[i]};
    return cmocka_run_group_tests(tests, open_reader, close_reader);
}
