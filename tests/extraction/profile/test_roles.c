/* Labels, places and sums sway a model that hesitates between two of the document's values. They
 * never sway one that is sure, nor any under --plain. */
#include "tests/extraction/scripted_case.h"

#define SAYING(name, key, rule, document, first, second, odds, result, is_plain)                   \
    {                                                                                              \
        name, ONE(key, rule), document, {SAYS(key, first, odds), SAYS(key, second, 1 - (odds))},   \
            GIVES(key, result), .plain = (is_plain)                                                \
    }
#define LEADS(name, key, rule, document, from, to)                                                 \
    SAYING(name, key, rule, document, from, to, 0.7, to, false),                                   \
        SAYING(name ", sure", key, rule, document, from, to, 0.92, from, false),                   \
        SAYING(name ", plain", key, rule, document, from, to, 0.7, from, true)
#define LEAVES(name, key, rule, document, from, other)                                             \
    SAYING(name, key, rule, document, from, other, 0.6, from, false)
#define Q(text) "\"" text "\""
#define OR_NULL(type) "\"type\":[\"" type "\",\"null\"]"

#define TILL "Subtotal 40.00\nVAT 20% 8.00\nTotal 48.00\nCash 50.00\nChange 2.00"
#define DATES "Due date 2025-03-02\nInvoice date 2025-01-31"
#define PARTIES                                                                                    \
    "Bill to:\nBirch Trading Ltd\n\nOak Supplies Ltd\n12 Mill Lane\nLeeds LS1 4AP\nTel 0113"

#define ROLE(name) ",\"x-role\":\"" name "\""
#define NOTICE                                                                                     \
    "From: Ada Voss\nSent: 2 May 2025 09:12\n\nSpeaker: Dr. Ines Okoro (Leeds)\n"                  \
    "Time: 15:30 - 17:00\nPlace: Larch Hall 210\n\nCoffee at 15:15. Host: Tom Reed"
#define CONTRACT                                                                                   \
    "This Agreement is made as of 3 March 2024 between Oak Ltd, a Delaware corporation, and Elm "  \
    "Inc.\nIt expires on 9 June 2026. It is governed by the laws of the State of Ohio."
#define LAB                                                                                        \
    "Oak Labs Ltd\n12 Mill Lane\nLeeds LS1 4AP\nTel 0113\n\nPatient: Ada Voss\n7 Elm Road\nYork "  \
    "YO1 7HH"
#define FOOD "\"enum\":[\"Thai\",\"Greek\",null]" ABOUT("Null if not stated")
#define MOOD "\"enum\":[\"positive\",\"negative\",null]"
#define BOOLEAN "\"type\":\"boolean\""
#define BOXES "[ ] Gift wrap\n[x] Insurance"
/* Where the model is sure enough to have its way with a role, the document still wins. */
#define OVERRULES(name, key, rule, document, from, to)                                             \
    {name,                                                                                         \
     ONE(key, rule),                                                                               \
     document,                                                                                     \
     {SAYS(key, from, 0.92), SAYS(key, to, 0.08)},                                                 \
     .expected = GIVES(key, to) " /" key " overruled"},                                            \
        SAYING(name ", sure", key, rule, document, from, to, 0.995, from, false),                  \
        SAYING(name ", plain", key, rule, document, from, to, 0.7, from, true)

static const Case CASES[] = {
    LEADS("a total is not the cash", "total", NUMBER, TILL, "50.00", "48.00"),
    LEADS("nor the subtotal", "grandTotal", NUMBER, TILL, "40.00", "48.00"),
    LEADS("nor the net sum", "total", NUMBER, "Summe netto 70,00\nGesamtbetrag 83,30", "70.00",
          "83.30"),
    LEADS("a label may stand above", "total", NUMBER, "Paid      Total\n30.00     75.00", "30.00",
          "75.00"),
    LEADS("a tax is not the change", "tax", NUMBER, TILL, "2.00", "8.00"),
    LEADS("nor what it is charged on", "vat", NUMBER, "VAT 20%   40.00   8.00", "40.00", "8.00"),
    LEADS("nor null, where it is labelled", "tax", OR_NULL("number"), TILL, "null", "8.00"),
    LEADS("a tax is what makes up the total", "tax", NUMBER,
          "Goods 90.00\nTax 4.50\nBag tax 1.00\nTotal 94.50", "1.00", "4.50"),
    LEAVES("shipping is no tax", "tax", OR_NULL("number"),
           "Net 100.00\nShipping 10.00\nTotal 110.00", "null", "10.00"),
    LEADS("the date is not the due date", "date", DATE, DATES, Q("2025-03-02"), Q("2025-01-31")),
    LEADS("the number is not the order's", "invoice_number", STRING,
          "Order no. 7781\nInvoice no. 1042", Q("7781"), Q("1042")),
    LEADS("the vendor is not the customer", "vendor", STRING, PARTIES, Q("Birch Trading Ltd"),
          Q("Oak Supplies Ltd")),
    LEADS("a name has its legal form", "vendor", STRING, PARTIES, Q("Oak Supplies"),
          Q("Oak Supplies Ltd")),
    LEADS("an address goes on to its postcode", "address", STRING, PARTIES, Q("12 Mill Lane"),
          Q("12 Mill Lane, Leeds LS1 4AP")),

    LEADS("a role may be named", "x", NUMBER ROLE("total"), TILL, "50.00", "48.00"),
    LEAVES("or refused", "total", NUMBER ROLE("none"), TILL, "50.00", "48.00"),
    LEADS("it makes a free string a copy", "x", STRING ROLE("customer"), PARTIES,
          Q("Oak Supplies Ltd"), Q("Birch Trading Ltd")),
    LEADS("it reaches items", "sums", LIST(NUMBER) ROLE("tax"), TILL, "[50.00]", "[8.00]"),
    LEADS("a nested name has its parent's", "vendor", ITEM("\"name\":{" STRING "}", Q("name")),
          PARTIES, "{\"name\":\"Birch Trading Ltd\"}", "{\"name\":\"Oak Supplies Ltd\"}"),
    LEADS("so has an address", "vendor", ITEM("\"address\":{" STRING "}", Q("address")), PARTIES,
          "{\"address\":\"12 Mill Lane\"}", "{\"address\":\"12 Mill Lane, Leeds LS1 4AP\"}"),
    LEADS("a speaker is not the host", "speaker", STRING, NOTICE, Q("Tom Reed"),
          Q("Dr. Ines Okoro")),
    LEADS("a start is one time", "start_time", STRING, NOTICE, Q("15:30 - 17:00"), Q("15:30")),
    LEADS("a contract does not start when it ends", "effective_date", DATE, CONTRACT,
          Q("2026-06-09"), Q("2024-03-03")),
    LEADS("nor is its law a party's", "jurisdiction", STRING, CONTRACT, Q("Delaware"), Q("Ohio")),
    LEADS("a label may be the field's name", "glucose", NUMBER, "Sodium 141\nGlucose 92\nUrea 30",
          "141", "92"),
    LEADS("that of a text too", "carrier", STRING PRINTED, "Driver: Ada Voss\nCarrier: Swift Haul",
          Q("Ada Voss"), Q("Swift Haul")),
    OVERRULES("an option that is not mentioned is null", "food", FOOD, "A pub by the river.",
              Q("Thai"), "null"),
    {"so is one that the model guesses, though it is sure to write one",
     ONE("food", FOOD),
     "A pub.",
     {SAYS("food", Q("Thai"), 0.6), SAYS("food", Q("Greek"), 0.4)},
     .expected = GIVES("food", "null") " /food overruled"},
    SAYING("a text in another script mentions no option", "food", FOOD,
           "Ресторан тайской кухни у реки, Wi-Fi.", Q("Thai"), Q("Greek"), 0.95, Q("Thai"), false),
    OVERRULES("unless the options are in that script", "food",
              "\"enum\":[\"寿司\",\"天丼\",null]" ABOUT("Null if not stated"), "川のそばの店です。",
              Q("寿司"), "null"),
    LEAVES("one that is mentioned stays", "food", FOOD, "It serves Thai food.", Q("Thai"), "null"),
    LEADS("a currency is mentioned by its sign", "unit", "\"enum\":[\"USD\",\"EUR\"]",
          "Total 5,00 €", Q("USD"), Q("EUR")),
    {"an empty box is false",
     ONE("gift_wrap", BOOLEAN),
     BOXES,
     {{"{\"gift_wrap\":\ntrue}", 0.97}, {"{\"gift_wrap\":\nfalse}", 0.03}},
     .expected = GIVES("gift_wrap", "false") " /gift_wrap overruled"},
    OVERRULES("a ticked one is true", "insurance", BOOLEAN, BOXES, "false", "true"),
    OVERRULES("a box may follow its label", "insurance", BOOLEAN,
              "Gift wrap [ ]  Insurance [x]\nPost [ ]", "false", "true"),
    OVERRULES("or lead its answer", "insurance", BOOLEAN, "Insurance: [x] Yes [ ] No", "false",
              "true"),
    LEAVES("and an empty one answers nothing", "insurance", BOOLEAN, "Insurance: [ ] Yes [x] No",
           "false", "true"),
    LEAVES("a box that denies is no tick", "insurance", BOOLEAN, "[x] I do not want insurance",
           "false", "true"),
    LEAVES("nor after its answer", "insurance", BOOLEAN, "Insurance: No [x]  Yes [ ]", "false",
           "true"),
    LEAVES("and no denial when empty", "insurance", BOOLEAN, "Insurance: No [ ]  Yes [x]", "true",
           "false"),
    LEAVES("a name may deny too", "non_refundable", BOOLEAN, "This fare is non-refundable.", "true",
           "false"),
    LEAVES("also at its end", "signature_not_needed", BOOLEAN, "Signature: no", "true", "false"),
    LEAVES("and so may an option", "status", "\"enum\":[\"paid\",\"not paid\"]",
           "Status: [x] not paid  [ ] paid", Q("not paid"), Q("paid")),
    LEAVES("a part of a name says nothing", "has_personal_data", BOOLEAN,
           "Ada, born 1990. No data lost.", "true", "false"),
    LEAVES("a judgement is not null for lack of its word", "verdict", MOOD, "I loved it.",
           Q("positive"), "null"),
    LEAVES("whatever its description says", "sentiment", MOOD ABOUT("Null if not stated"),
           "I loved it.", Q("positive"), "null"),

    LEAVES("a line's total has no role", "line_total", NUMBER, TILL, "40.00", "48.00"),
    LEAVES("nor has a total before tax", "total", NUMBER ABOUT("Before tax"), TILL, "40.00",
           "48.00"),
    LEAVES("nor a due date", "due_date", DATE, DATES, Q("2025-03-02"), Q("2025-01-31")),
    LEAVES("nor a date described as one", "date", DATE ABOUT("When payment is due"), DATES,
           Q("2025-03-02"), Q("2025-01-31")),
    LEAVES("nor a company that may be any", "company", STRING, PARTIES, Q("Birch Trading Ltd"),
           Q("Oak Supplies Ltd")),
    LEAVES("nor the address of someone else", "patient",
           ITEM("\"address\":{" STRING "}", Q("address")), LAB,
           "{\"address\":\"7 Elm Road, York YO1 7HH\"}",
           "{\"address\":\"12 Mill Lane, Leeds LS1 4AP\"}"),
    LEAVES("nor a part of an address", "address", ITEM("\"company\":{" STRING "}", Q("company")),
           PARTIES, "{\"company\":\"Oak Supplies Ltd\"}",
           "{\"company\":\"12 Mill Lane, Leeds LS1 4AP\"}"),
    LEAVES("a tax that nothing points to stays null", "tax", OR_NULL("number"), "Total 48.00",
           "null", "48.00"),
    LEAVES("an item's total is its own", "items",
           LIST("\"type\":\"object\",\"properties\":{\"total\":{" NUMBER "}}"), TILL,
           "[{\"total\":40.00}]", "[{\"total\":48.00}]"),
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    list_cases(tests, CASES, COUNT(CASES));
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
