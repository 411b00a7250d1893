/* Prefixes, scales, eras and conventions: the right value whichever way the model copies it, and no
 * push where the document's text is understood only in part. */
#include "tests/extraction/scripted_case.h"

#define TWO(a, b, rule)                                                                            \
    "{\"type\":\"object\",\"properties\":{\"" a "\":{" rule "},\"" b "\":{" rule                   \
    "}},\"required\":[\"" a "\",\"" b "\"]}"
/* A case in which the model is sure of one value. */
#define SURE_OF(name, key, rule, document, said, result)                                           \
    { name, ONE(key, rule), document, {SAYS(key, said, 1)}, .expected = GIVES(key, result) }
#define WARNS(name, key, rule, document, said, result, warning)                                    \
    {                                                                                              \
        name, ONE(key, rule), document, {SAYS(key, said, 1)},                                      \
            .expected = GIVES(key, result) " /" key " " warning                                    \
    }
/* One in which it leans to a value, and has another in mind. */
#define LEANS_TO(name, key, rule, document, said, other, result)                                   \
    {                                                                                              \
        name, ONE(key, rule), document, {SAYS(key, said, 0.6), SAYS(key, other, 0.4)},             \
            .expected = (result)                                                                   \
    }
#define ID(name, about, document, result)                                                          \
    SURE_OF(name, "order_no", STRING ABOUT(about), document, "\"1042\"", "\"" result "\"")

static const Case CASES[] = {
    {"an identifier as printed keeps its #",
     ONE("invoice_number", STRING PRINTED),
     "Invoice #1042",
     {SAYS("invoice_number", "\"1042\"", 1)},
     GIVES("invoice_number", "\"#1042\""),
     .last_span = "#1042"},
    ID("and its №", "As printed", "Заказ №1042", "№1042"),
    ID("and its letter", "As printed", "Order A1042", "A1042"),
    ID("and its dash", "As printed", "Order -1042", "-1042"),
    ID("and its series", "Including its prefix", "Order: #PO-2025-1042.", "#PO-2025-1042"),
    ID("a # that touches its label", "With the leading #", "Order#1042", "#1042"),
    ID("a # that stands apart is a label", "As printed", "Order # 1042", "1042"),
    ID("and so is No.", "As printed", "ORDER NO.1042, ORDER-1042", "1042"),
    ID("a street number does not hide the #", "As printed", "1042 Elm St\nRef #1042", "#1042"),
    ID("the place with the label decides", "As printed", "Invoice INV-1042\nOrder 1042", "1042"),
    ID("places that disagree decide nothing", "As printed", "A-1042 and B-1042", "1042"),
    ID("no prefix unless it is asked for", "The order", "Order #1042", "1042"),
    ID("nor where it is refused", "As printed, without the #", "Order #1042", "1042"),
    ID("nor where digits are wanted", "As printed; digits only", "Order #1042", "1042"),
    ID("a dash that ends a label", "With any prefix", "Order No:-1042", "1042"),
    ID("a town is no series", "As printed", "MUMBAI-1042", "1042"),
    ID("nor is a mask", "As printed", "XXX1042", "1042"),
    ID("nor the end of a word", "With its prefix", "ÜBER-1042", "1042"),
    ID("no. is no denial", "The order no with any # or prefix", "Order #1042", "#1042"),
    ID("and neither are two", "Do not drop the #", "Order #1042", "#1042"),
    ID("but one after it is", "As printed (# not included)", "Order #1042", "1042"),
    SURE_OF("nor where the schema has no room", "order_no", STRING PRINTED ",\"maxLength\":4",
            "Order #1042", "\"1042\"", "\"1042\""),
    {"plain leaves it off",
     ONE("order_no", STRING PRINTED),
     "Order #1042",
     {SAYS("order_no", "\"1042\"", 1)},
     GIVES("order_no", "\"1042\""),
     .plain = true},
    {"each item of a list has its own",
     ONE("ids", LIST(STRING) PRINTED),
     "#17, A18",
     {SAYS("ids", "[\"17\", \"18\"]", 1)},
     .expected = GIVES("ids", "[\"#17\",\"A18\"]")},

    {"a soft hyphen is a minus",
     ONE("total", NUMBER),
     "Ge\u00ADsamt \u00AD45.40",
     {SAYS("total", "45.40", 0.6), SAYS("total", "-45.40", 0.4)},
     GIVES("total", "-45.40"),
     .last_span = "\u00AD45.40"},
    {"or a hyphen",
     ONE("n", STRING),
     "Rech\u00ADnung HT\u00AD25\u00AD06 x",
     {SAYS("n", "\"Rechnung HT-25-06\"", 1)},
     GIVES("n", "\"Rechnung HT-25-06\""),
     .last_span = "Rech\u00ADnung HT\u00AD25\u00AD06"},

    SURE_OF("a euro sign for the mark", "total", NUMBER, "TOTAL 18€50", "18.5", "18.5"),
    SURE_OF("copied as it stands", "total", NUMBER, "TOTAL 18€50", "18€50", "18.50"),
    WARNS("its units alone are not there", "total", NUMBER, "TOTAL 18€50", "18", "18",
          "not_in_document"),
    LEANS_TO("a bare comma", "total", NUMBER, "Summe ,75", "0.75", "75", GIVES("total", "0.75")),

    SURE_OF("a scaled number is in the document", "total", NUMBER, "$2.5 million", "2500000",
            "2500000"),
    SURE_OF("its digits stand for it", "total", NUMBER, "$2.5 million", "2.5", "2500000"),
    SURE_OF("with their word too", "total", NUMBER, "1,2 Mio. EUR", "1,2 Mio.", "1200000"),
    SURE_OF("in quotes too", "total", NUMBER, "$2.5 million", "\"$2.5 million\"", "2500000"),
    SURE_OF("in an integer too", "shares", INTEGER, "3.75 million shares", "3.75", "3750000"),
    LEANS_TO("a further zero is no loss", "shares", INTEGER, "3.75 million shares", "3.750", "3.75",
             GIVES("shares", "3750000")),
    WARNS("not in a field that is no money", "term_years", NUMBER, "Five years, $5 million", "5",
          "5", "ambiguous_number"),
    LEANS_TO("but a guess is led", "shares", INTEGER, "3 million shares", "3", "3000000",
             GIVES("shares", "3000000")),
    WARNS("not with two scales", "total", NUMBER, "$2.5 million, $2.5 billion", "2.5", "2.5",
          "ambiguous_number"),
    SURE_OF("not in German millions", "total", NUMBER ABOUT("In Mio. EUR"), "2,5 Mio. EUR", "2.5",
            "2.5"),
    SURE_OF("not in whole millions", "total", NUMBER ABOUT("In whole millions"), "$2 million", "2",
            "2"),
    SURE_OF("a separator is no scale", "total", NUMBER ABOUT("Remove thousands separators"),
            "$2.5 million", "2.5", "2500000"),
    LEANS_TO("a comma in quotes is no dead end", "n", INTEGER ",\"maximum\":9999", "Some 7",
             "\"1000,59\"", "\"1000\"", GIVES("n", "1000") " /n not_in_document"),
    WARNS("a range shares its scale", "total", NUMBER, "between 2 and 3 million", "2", "2",
          "ambiguous_number"),
    SURE_OF("not in a field of millions", "total_mio", NUMBER, "$2.5 million", "2.5", "2.5"),
    SURE_OF("nor in one as printed", "total", NUMBER PRINTED, "$2.5 million", "2.5", "2.5"),
    SURE_OF("nor where the schema says so", "total", NUMBER ",\"title\":\"USD millions\"",
            "$2.5 million", "2.5", "2.5"),
    LEANS_TO("the model may convert to the field's scale", "total", NUMBER ABOUT("In millions"),
             "Fee $7.00\nTotal $2.5 billion", "2500", "7.00",
             GIVES("total", "2500") " /total not_in_document"),
    SURE_OF("a heading scales a figure", "revenue", NUMBER ABOUT("In dollars, not thousands"),
            "(in thousands)\nRevenue   48,215", "48215", "48215000"),
    WARNS("aloud, if the schema does not ask", "revenue", NUMBER, "(in thousands)\nRevenue   215",
          "215", "215000", "ambiguous_number"),
    WARNS("but no count", "store_count", INTEGER, "(in thousands)\nStores   215", "215", "215",
          "ambiguous_number"),

    WARNS("whole prices have no decimals", "price", NUMBER,
          "Cake 16,500\nTart 13,000\nTOTAL 29,500", "16.5", "16500", "ambiguous_number"),
    SURE_OF("dinars have three", "total", NUMBER, "Total: KWD 1.250", "1.250", "1.250"),
    {"an answer keeps to one decimal mark",
     TWO("a", "b", NUMBER),
     "45,123 and 16,456",
     {{"{\"a\": 45123, \"b\": 16.456}", 1}},
     .expected = "{\"a\":45123,\"b\":16456} /a ambiguous_number /b ambiguous_number"},

    SURE_OF("a Buddhist year", "d", DATE, "15/03/2568", "\"2568-03-15\"", "\"2025-03-15\""),
    SURE_OF("a Minguo year", "d", DATE, "日期:113/05/20", "\"113/05/20\"", "\"2024-05-20\""),
    SURE_OF("a due date lies ahead", "d", DATE, "18 December 2024\nDue date: 15 January",
            "\"2024-01-15\"", "\"2025-01-15\""),

    SURE_OF("from the day of issue", "d", DATE,
            "1 March 2025, until 31 December 2025\nDue: 31 March", "\"2025-03-31\"",
            "\"2025-03-31\""),
    SURE_OF("unless it is past", "d", DATE, "20 January 2025\nPast due 15 November",
            "\"2024-11-15\"", "\"2024-11-15\""),
    LEANS_TO("a due date is the one so labelled", "due_date", DATE,
             "Date: 18 December 2024\nDue: 15 January", "\"2024-12-18\"", "\"2025-01-15\"",
             GIVES("due_date", "\"2025-01-15\"")),

    LEANS_TO("no push from a scale word that is not known", "total", NUMBER, "$2.5 triệu, $2.50",
             "2500000", "2.50", GIVES("total", "2500000") " /total not_in_document"),
    LEANS_TO("but from other digits", "total", NUMBER, "$2.5 triệu, $2.50", "2600000", "2.50",
             GIVES("total", "2.50")),
    LEANS_TO("nor into endless zeros", "total", NUMBER, "2k5, 0.00", "0.0000000", "0.00",
             GIVES("total", "0.00")),
    LEANS_TO("no push from a fraction", "n", NUMBER, "1 1/2 hours", "1.5", "1",
             GIVES("n", "1.5") " /n not_in_document"),
    LEANS_TO("nor from an exponent", "n", NUMBER, "1.5e6 cells", "1500000", "1.5",
             GIVES("n", "1500000") " /n not_in_document"),
    LEANS_TO("nor from a sum of scales", "n", NUMBER, "1億2000万円", "120000000", "1",
             GIVES("n", "120000000") " /n not_in_document"),
    WARNS("half of a number warns", "n", NUMBER, "1½ hours", "1", "1", "ambiguous_number"),
    LEANS_TO("no push from a month that is not known", "d", DATE, "15 Maret 2025, 2025-04-20",
             "\"2025-03-15\"", "\"2025-04-20\"",
             GIVES("d", "\"2025-03-15\"") " /d not_in_document"),
    LEANS_TO("nor from another calendar", "d", DATE, "1446/09/15, 2025-04-20", "\"2025-03-15\"",
             "\"2025-04-20\"", GIVES("d", "\"2025-03-15\"") " /d not_in_document"),
    LEANS_TO("but from another day", "d", DATE, "15 Maret 2025, 2025-04-20", "\"2025-04-21\"",
             "\"2025-04-20\"", GIVES("d", "\"2025-04-20\"")),
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    list_cases(tests, CASES, COUNT(CASES));
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
