/* The items of a short table that are tidied, dropped or kept. */
#include "tests/extraction/scripted_case.h"

#define BOUGHT                                                                                     \
    ONE("items", LIST(ITEM("\"name\":{" STRING "},\"quantity\":{" NUMBER "},\"unit_price\":{"      \
                           "\"type\":[\"number\",\"null\"]" ABOUT(                                 \
                               "Null if not printed") "},"                                         \
                                                      "\"amount\":{" NUMBER "}",                   \
                           "\"name\",\"quantity\",\"unit_price\",\"amount\"")))
#define WRITES(name, quantity, price, amount)                                                      \
    "{\"name\": \"" name "\", \"quantity\": " #quantity ", \"unit_price\": " #price                \
    ", \"amount\": " #amount "}"
#define HAS(name, quantity, price, amount)                                                         \
    "{\"name\":\"" name "\",\"quantity\":" #quantity ",\"unit_price\":" #price                     \
    ",\"amount\":" #amount "}"
#define VALUED                                                                                     \
    ONE("items", LIST(ITEM("\"name\":{" STRING "},\"value\":{" NUMBER "}", "\"name\",\"value\"")))
#define PAIR(name, value) "{\"name\": \"" name "\", \"value\": " #value "}"
#define PAIRED(name, value) "{\"name\":\"" name "\",\"value\":" #value "}"

#define DATED                                                                                      \
    ONE("items", LIST(ITEM("\"day\":{" STRING "},\"name\":{" STRING "},\"value\":{" NUMBER "}",    \
                           "\"day\",\"name\",\"value\"")))
#define ENTRY(day, name, value)                                                                    \
    "{\"day\": \"" day "\", \"name\": \"" name "\", \"value\": " #value "}"
#define ENTERED(day, name, value) "{\"day\":\"" day "\",\"name\":\"" name "\",\"value\":" #value "}"
#define TWO_DEBITS ENTRY("1.3.25", "Tea", -3.50) ", " ENTRY("2.3.25", "Jam", -2.25) ", "

static const Case CASES[] = {
    {"a text under its field's name is not cut without a reason",
     VALUED,
     "Name Value\nCafe 21 3.50\nJam 2.25\n",
     {SAYS("items", "[" PAIR("Cafe", 3.50) ", " PAIR("Jam", 2.25) "]", 0.9999),
      SAYS("items", "[" PAIR("Cafe 21", 3.50) ", " PAIR("Jam", 2.25) "]", 0.0001)},
     .expected = GIVES("items", "[" PAIRED("Cafe 21", 3.50) "," PAIRED("Jam", 2.25) "]")},
    {"but a field's description may be one",
     ONE("items", LIST(ITEM("\"name\":{" STRING ABOUT("The shop") "},\"value\":{" NUMBER "}",
                            "\"name\",\"value\""))),
     "Name Value\nCafe 21 3.50\nJam 2.25\n",
     {SAYS("items", "[" PAIR("Cafe", 3.50) ", " PAIR("Jam", 2.25) "]", 0.9999),
      SAYS("items", "[" PAIR("Cafe 21", 3.50) ", " PAIR("Jam", 2.25) "]", 0.0001)},
     .expected = GIVES("items", "[" PAIRED("Cafe", 3.50) "," PAIRED("Jam", 2.25) "]")},
    {"a number that the sum confirms outweighs a model that is nearly sure",
     BOUGHT,
     "Bezeichnung     Menge      Preis    Entgelt\nRegal              10    26,0000     "
     "260,00\nBett                1    12,0000      12,00\nSumme                                "
     "272,00\n",
     {SAYS("items",
           "[" WRITES("Regal", 10, 26.0000, 12.00) ", " WRITES("Bett", 1, 12.0000, 12.00) "]",
           0.9999),
      SAYS("items",
           "[" WRITES("Regal", 10, 26.0000, 260.00) ", " WRITES("Bett", 1, 12.0000, 12.00) "]",
           0.0001)},
     .expected = GIVES(
         "items", "[" HAS("Regal", 10, 26.0000, 260.00) "," HAS("Bett", 1, 12.0000, 12.00) "]")},
    {"a price before the quantity is not taken for an amount with an unknown name",
     BOUGHT,
     "Bezeichnung     Preis    Menge    Obolus\nRegal            5,50        4     22,00\n",
     {SAYS("items", "[" WRITES("Regal", 4, 5.50, 22.00) "]", 0.9),
      SAYS("items", "[" WRITES("Regal", 4, 5.50, 5.50) "]", 0.1)},
     .expected = GIVES("items", "[" HAS("Regal", 4, 5.50, 22.00) "]")},
    {"a cell from another row warns",
     DATED,
     "Day     Name   Value\n1.3.25  Tea     3.50\n2.3.25  Jam     2.25\n3.3.25  Oil     7.10\n",
     {SAYS("items",
           "[" ENTRY("1.3.25", "Tea", 7.10) ", " ENTRY("2.3.25", "Jam",
                                                       2.25) ", " ENTRY("3.3.25", "Oil", 7.10) "]",
           1)},
     .expected = GIVES(
         "items", "[" ENTERED("1.3.25", "Tea", 7.10) "," ENTERED("2.3.25", "Jam", 2.25) "," ENTERED(
                      "3.3.25", "Oil", 7.10) "]") " /items/0/value not_in_row"},
    {"but not a date that is printed once for its day",
     DATED,
     "Day     Name   Value\n1.3.25  Tea     3.50\n        Jam     2.25\n3.3.25  Oil     7.10\n",
     {SAYS("items",
           "[" ENTRY("1.3.25", "Tea", 3.50) ", " ENTRY("1.3.25", "Jam",
                                                       2.25) ", " ENTRY("3.3.25", "Oil", 7.10) "]",
           1)},
     .expected = GIVES("items", "[" ENTERED("1.3.25", "Tea", 3.50) "," ENTERED(
                                    "1.3.25", "Jam", 2.25) "," ENTERED("3.3.25", "Oil", 7.10) "]")},
    {"a minus that earlier rows have kept is kept",
     DATED,
     "Day     Name   Value\n1.3.25  Tea    -3.50\n2.3.25  Jam    -2.25\n3.3.25  Oil    -7.10\n",
     {SAYS("items", "[" TWO_DEBITS ENTRY("3.3.25", "Oil", 7.10) "]", 0.999),
      SAYS("items", "[" TWO_DEBITS ENTRY("3.3.25", "Oil", -7.10) "]", 0.001)},
     .expected =
         GIVES("items", "[" ENTERED("1.3.25", "Tea", -3.50) "," ENTERED(
                            "2.3.25", "Jam", -2.25) "," ENTERED("3.3.25", "Oil", -7.10) "]")},
    {"a carried sum with a date from elsewhere is no item",
     DATED,
     "Issued 9.3.25\nDay     Name   Value\n1.3.25  Tea     3.50\n2.3.25  Jam     2.25\n\nClosing "
     "8.40\n",
     {SAYS("items",
           "[" ENTRY("1.3.25", "Tea", 3.50) ", " ENTRY("2.3.25", "Jam", 2.25) ", " ENTRY(
               "9.3.25", "Carried forward", 8.40) "]",
           1)},
     .expected =
         GIVES("items", "[" ENTERED("1.3.25", "Tea", 3.50) "," ENTERED("2.3.25", "Jam", 2.25) "]")},
    {"a text that is asked for without something is led to words of its cell",
     ONE("items",
         LIST(ITEM("\"name\":{" STRING ABOUT("Without the number") "},\"value\":{" NUMBER "}",
                   "\"name\",\"value\""))),
     "Name             Value\nK-12 Oak shelf   3.50\n",
     {SAYS("items", "[" PAIR("Without the number", 3.50) "]", 0.95),
      SAYS("items", "[" PAIR("Oak shelf", 3.50) "]", 0.05)},
     .expected = GIVES("items", "[" PAIRED("Oak shelf", 3.50) "]")},
    {"a quantity leaves the name, and an unprinted price is null",
     BOUGHT,
     "1 Egg tart 3.50\n2 Tea 2 Go 2.00 4.00\n",
     {SAYS("items",
           "[" WRITES("1 Egg tart", 1, 3.50, 3.50) ", " WRITES("Tea 2 Go", 2, 2.00, 4.00) "]", 1)},
     .expected =
         GIVES("items", "[" HAS("Egg tart", 1, null, 3.50) "," HAS("Tea 2 Go", 2, 2.00, 4.00) "]")},
    {"a name keeps a number that is not its quantity",
     BOUGHT,
     "7 Up  7  1.00  7.00\n",
     {SAYS("items", "[" WRITES("7 Up", 7, 1.00, 7.00) "]", 1)},
     .expected = GIVES("items", "[" HAS("7 Up", 7, 1.00, 7.00) "]")},
    {"tender after the total is no item",
     VALUED,
     "Tea 3.50\nTOTAL 3.50\nCASH 5.00\nCHANGE 1.50\n",
     {SAYS("items", "[" PAIR("Tea", 3.50) ", " PAIR("TOTAL", 3.50) ", " PAIR("CASH", 5.00) "]", 1)},
     .expected = GIVES("items", "[" PAIRED("Tea", 3.50) "]")},
    {"but cash and a named total are items of a balance sheet",
     VALUED,
     "Cash 10.00\nStock 5.00\nTotal assets 15.00\n",
     {SAYS("items",
           "[" PAIR("Cash", 10.00) ", " PAIR("Stock", 5.00) ", " PAIR("Total assets", 15.00) "]",
           1)},
     .expected = GIVES("items", "[" PAIRED("Cash", 10.00) "," PAIRED("Stock", 5.00) "," PAIRED(
                                    "Total assets", 15.00) "]")},
    {"a row may give several items",
     VALUED,
     "Sales 10.00 12.00\nCosts 5.00 6.00\n",
     {SAYS("items",
           "[" PAIR("Sales", 10.00) ", " PAIR("Sales", 12.00) ", " PAIR("Costs", 5.00) ", " PAIR(
               "Costs", 6.00) "]",
           1)},
     .expected = GIVES("items", "[" PAIRED("Sales", 10.00) "," PAIRED("Sales", 12.00) "," PAIRED(
                                    "Costs", 5.00) "," PAIRED("Costs", 6.00) "]")},
    {"so may a sentence, equal ones too",
     VALUED,
     "We sold tea for 3.50, jam for 2.25 and then tea for 3.50 again.\n",
     {SAYS("items", "[" PAIR("tea", 3.50) ", " PAIR("jam", 2.25) ", " PAIR("tea", 3.50) "]", 1)},
     .expected = GIVES(
         "items", "[" PAIRED("tea", 3.50) "," PAIRED("jam", 2.25) "," PAIRED("tea", 3.50) "]")},
    {"a note and a tax line after rows that add up are no items",
     BOUGHT,
     "Bezeichnung     Menge    Preis     Betrag\n"
     "Regal               2    10,00      18,00\n"
     "  Aktion 1 x 2,00                   -2,00\n"
     "Positionssumme                      18,00\n"
     "Umsatzsteuer (S)   19               3,42\n",
     {SAYS("items",
           "[" WRITES("Regal", 2, 10.00, 18.00) ", " WRITES("Aktion", 1, 2.00, -2.00) ", " WRITES(
               "Umsatzsteuer", 19, null, 3.42) "]",
           1)},
     .expected = GIVES("items", "[" HAS("Regal", 2, 10.00, 18.00) "]")},
    {"a sure model keeps a charge that follows the subtotal",
     BOUGHT,
     "2 Tea 2.00 4.00\nSubtotal 4.00\nShipping 1 5.00\nTotal 9.00\n",
     {SAYS("items", "[" WRITES("Tea", 2, 2.00, 4.00) ", " WRITES("Shipping", 1, null, 5.00) "]",
           1)},
     .expected =
         GIVES("items", "[" HAS("Tea", 2, 2.00, 4.00) "," HAS("Shipping", 1, null, 5.00) "]")},
    {"and a doubtful one ends the list",
     BOUGHT,
     "2 Tea 2.00 4.00\nSubtotal 4.00\nShipping 1 5.00\nTotal 9.00\n",
     {SAYS("items", "[" WRITES("Tea", 2, 2.00, 4.00) ", " WRITES("Shipping", 1, null, 5.00) "]",
           0.98),
      SAYS("items", "[" WRITES("Tea", 2, 2.00, 4.00) "]", 0.02)},
     .expected = GIVES("items", "[" HAS("Tea", 2, 2.00, 4.00) "]")},
    {"a list that goes on with nothing new is ended",
     VALUED,
     "Tea 3.50\nJam 2.25\nThank you\n",
     {SAYS("items",
           "[" PAIR("Tea", 3.50) ", " PAIR("Jam", 2.25) ", " PAIR("Thank you", 3.50) ", " PAIR(
               "Thank you", 71) ", " PAIR("Thank you",
                                          72) ", " PAIR("Thank you",
                                                        73) ", " PAIR("Thank you",
                                                                      74) ", " PAIR("Thank you",
                                                                                    75) "]",
           1)},
     .expected = GIVES(
         "items",
         "[" PAIRED("Tea", 3.50) "," PAIRED("Jam", 2.25) "," PAIRED("Thank you", 71) "," PAIRED(
             "Thank you",
             72) "]") " /items/2/value not_in_document /items/3/value not_in_document"},
    {"a cell that lacks its decimal comma gets it",
     BOUGHT,
     "Bezeichnung     Menge     Preis     Betrag\nRegal          2,0000    380,00     760,00\n",
     {SAYS("items", "[" WRITES("Regal", 20000000, 380000, 760.00) "]", 1)},
     .expected = GIVES("items", "[" HAS("Regal", 2.0000, 380.00, 760.00) "]")},
    {"a cell that ends at its decimal comma is completed",
     BOUGHT,
     "Bezeichnung     Menge         Preis     Betrag\nRegal               5        5,5000      "
     "27,50\nBett                1    1.000,0000   1.000,00\n",
     {SAYS("items", "[" WRITES("Regal", 5, 5, 27.50) ", " WRITES("Bett", 1, 1.000, 1000.00) "]",
           1)},
     .expected = GIVES(
         "items", "[" HAS("Regal", 5, 5.5000, 27.50) "," HAS("Bett", 1, 1000.0000, 1000.00) "]")},
    {"a single value that ends at its decimal comma",
     ONE("total", NUMBER),
     "1 Bett\nSumme 1.000,50\n",
     {SAYS("total", "1.000", 1)},
     .expected = GIVES("total", "1000.50")},
    {"a text does not run on into the next column",
     BOUGHT,
     "Description     Code    Qty    Price     Amount\nChair by        4471      2    10.00      "
     "20.00\nLtd\n",
     {SAYS("items", "[" WRITES("Chair by 4471", 2, 10.00, 20.00) "]", 0.9),
      SAYS("items", "[" WRITES("Chair by Ltd", 2, 10.00, 20.00) "]", 0.1)},
     .expected = GIVES("items", "[" HAS("Chair by Ltd", 2, 10.00, 20.00) "]")},
    {"a single value that lacks its decimal comma",
     ONE("total", NUMBER),
     "Summe 8.673,76\n",
     {SAYS("total", "8.67376", 1)},
     .expected = GIVES("total", "8673.76")},
    {"with a warning if it is round",
     ONE("total", NUMBER),
     "Summe 380,00\n",
     {SAYS("total", "38000", 1)},
     .expected = GIVES("total", "380.00") " /total ambiguous_number"},
    {"but not in cents",
     ONE("total", NUMBER ABOUT("In cents")),
     "Summe 673,76\n",
     {SAYS("total", "67376", 1)},
     .expected = GIVES("total", "67376") " /total not_in_document"},
    {"nor in other units",
     ONE("height", NUMBER),
     "Höhe 1,25\n",
     {SAYS("height", "125", 1)},
     .expected = GIVES("height", "125") " /height not_in_document"},
    {"nor against the schema",
     ONE("total", INTEGER),
     "Summe 673,76\n",
     {SAYS("total", "67376", 1)},
     .expected = GIVES("total", "67376") " /total not_in_document"},
    {"nor where the document has it",
     ONE("total", NUMBER),
     "Summe 673,76\nKonto 67376\n",
     {SAYS("total", "67376", 1)},
     .expected = GIVES("total", "67376")},
    {"a total stays if the list needs an item",
     ONE("items", LIST(ITEM("\"name\":{" STRING "},\"value\":{" NUMBER "}",
                            "\"name\",\"value\"")) ",\"minItems\":1"),
     "Total 3.50\n",
     {SAYS("items", "[" PAIR("Total", 3.50) "]", 1)},
     .expected = GIVES("items", "[" PAIRED("Total", 3.50) "]")},
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    list_cases(tests, CASES, COUNT(CASES));
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
