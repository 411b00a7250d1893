/* Boxes, the confidence of OCR, and the comparison with an embedded e-invoice. */
#include <math.h>
#include <string.h>

#include "extraction/evidence/file_evidence.h"
#include "extraction/evidence/judgement.h"
#include "tests/suite.h"

static ValueReader *reader;

typedef struct {
    Arena arena;
    Buffer pointer, leaves;
    ExtractResult result;
} Outcome;

static void add_leaves(Outcome *outcome, const Json *value, ExtractLeaf pattern) {
    size_t length = outcome->pointer.length;
    if (value->count == 0) {
        ExtractLeaf *leaf = arena_copy(&outcome->arena, &pattern, sizeof pattern);
        leaf->pointer = arena_copy(&outcome->arena, outcome->pointer.data, length);
        leaf->pointer_length = length;
        buffer_add(&outcome->leaves, &leaf, sizeof(ExtractLeaf *));
    }
    for (size_t i = 0; i < value->count; i++) {
        const Json *item = &value->items[i];
        if (item->key)
            json_write_pointer_step(&outcome->pointer, item->key, item->key_length);
        else
            buffer_printf(&outcome->pointer, "/%zu", i);
        add_leaves(outcome, item, pattern);
        buffer_truncate(&outcome->pointer, length);
    }
}

/* Every leaf starts as `pattern`. The least confidence without a warning is 0.4. */
static void apply(Outcome *outcome, const ExtractDocument *document, const char *schema,
                  const char *json, ExtractLeaf pattern) {
    static const char *const none[] = {NULL};
    Error error;
    pattern.warnings = pattern.warnings ? pattern.warnings : none;
    Grammar *grammar = grammar_compile(schema, strlen(schema), 0, &error);
    const Json *value = json_read(&outcome->arena, json, strlen(json), &error);
    assert_true(grammar && value && buffer_reserve(&outcome->pointer, 0));
    add_leaves(outcome, value, pattern);
    outcome->result.leaves = (const ExtractLeaf *const *)(void *)outcome->leaves.data;
    outcome->result.leaf_count = outcome->leaves.length / sizeof(ExtractLeaf *);
    JobConfig config = {.grammar = grammar, .reader = reader, .min_confidence = 0.4};
    FileEvidence file = {0};
    assert_true(file_evidence_copy(&file, document, &error));
    assert_true(
        file_evidence_apply(&file, &config, value, &outcome->arena, &outcome->result, &error));
    assert_true(leaves_judge(&config, &outcome->arena, &outcome->result));
    file_evidence_free(&file);
    grammar_free(grammar);
    buffer_free(&outcome->pointer);
    buffer_free(&outcome->leaves);
}

static const ExtractWord WORDS[] = {
    {0, 5, {0.1F, 0.1F, 0.2F, 0.2F}, 0.1F},   /* Total */
    {6, 9, {0.3F, 0.1F, 0.5F, 0.2F}, 0.9F},   /* 123 */
    {10, 16, {0.2F, 0.3F, 0.4F, 0.4F}, 0.3F}, /* 456.00 */
    {17, 20, {0.8F, 0.0F, 0.9F, 0.1F}, 1},    /* EUR */
};
static const ExtractDocument SCAN = {
    .text = "Total 123\n456.00\fEUR", .length = 20, .words = WORDS, .word_count = 4};

static void check_place(size_t start, size_t end, size_t page, ExtractBox box, double confidence) {
    Outcome outcome = {0};
    apply(&outcome, &SCAN, "{}", "1",
          (ExtractLeaf){
              .confidence = 1, .found = true, .start_byte = start, .end_byte = end, .page = page});
    const ExtractLeaf *leaf = outcome.result.leaves[0];
    assert_true(leaf->has_box);
    assert_memory_equal(&leaf->box, &box, sizeof box);
    assert_true(fabs(leaf->confidence - confidence) < 1e-6);
    assert_string_equal(leaf->warnings[0] ? leaf->warnings[0] : "",
                        confidence < 0.4 ? "low_confidence" : "");
    arena_free(&outcome.arena);
}

static void a_box_joins_the_words_of_the_span_on_its_page(void **state) {
    (void)state;
    check_place(7, 8, 1, WORDS[1].box, 0.9);
    check_place(5, 10, 1, WORDS[1].box, 0.9);
    check_place(6, 16, 1, (ExtractBox){0.2F, 0.1F, 0.5F, 0.4F}, 0.3);
    check_place(10, 20, 1, WORDS[2].box, 0.3);
    check_place(17, 20, 2, WORDS[3].box, 1);
}

static void a_value_that_was_not_found_has_no_box(void **state) {
    (void)state;
    Outcome outcome = {0};
    apply(&outcome, &SCAN, "{}", "1", (ExtractLeaf){.confidence = 0.5});
    assert_false(outcome.result.leaves[0]->has_box);
    assert_true(outcome.result.leaves[0]->confidence == 0.5);
    arena_free(&outcome.arena);
}

static void agreement_settles_doubts(void **state) {
    (void)state;
    ExtractDocument document = SCAN;
    document.invoice = "Total with VAT: 123456.00\n";
    document.invoice_length = strlen(document.invoice);
    const char *const doubts[] = {"ambiguous_number", "overruled", NULL};
    Outcome outcome = {0};
    apply(&outcome, &document, "{}", "{\"total\":123456}",
          (ExtractLeaf){.confidence = 0.3,
                        .found = true,
                        .start_byte = 6,
                        .end_byte = 16,
                        .page = 1,
                        .warnings = doubts});
    const ExtractLeaf *leaf = outcome.result.leaves[0];
    assert_true(leaf->confidence > 0.8);
    assert_string_equal(leaf->warnings[0], "overruled");
    assert_null(leaf->warnings[1]);
    arena_free(&outcome.arena);
}

static const char INVOICE[] =
    "Invoice number: 471102\nInvoice date: 2018-03-05\nSeller name: Müller Tauwerk GmbH\n"
    "Seller VAT number: DE123456789\nCurrency: EUR\nIBAN: DE02120300000000202051\n"
    "VAT breakdown: VAT amount 89.87; taxable amount 473.00; category standard; rate 19%\n"
    "Line item: position 1; name Rope; unit price 9.90; quantity 20 pieces; VAT rate 19%; net "
    "amount 198.00\n"
    "Line item: position 2; name Twine; unit price 5.50; quantity 50 pieces; VAT rate 19%; net "
    "amount 275.00\n"
    "Total without VAT: 473.00\nTotal VAT: 89.87\nTotal with VAT: 562.87\nAmount due: 462.87\n";
static const char FAITHFUL[] =
    "MÜLLER TAUWERK GMBH  DE123456789\nRechnung Nr. 471102\nDatum: 05.03.2018\n"
    "Fällig: 04.04.2018\nRabatt 12 %\nNetto 473,00\nUSt. 89,87\nGesamt 562,87 EUR\n"
    "Neuer Kontostand 999,00\nDE02 1203 0000 0000 2020 51\nDE89 3704 0044 0532 0130 00\n";
static const char FORGED[] =
    "Quux Trading  DE123456780\nRechnung Nr. A-77\nDatum: 06.03.2018\nFällig: 04.04.2018\n"
    "Porto 4,95\nNetto 573,00\nUSt. 108,87\nGesamt 681,87 USD\nDE89 3704 0044 0532 0130 00\n";

/* In the JSON, ' stands for ". Each leaf gives "+" if it is confirmed, "~" if it merely occurs in
 * the e-invoice, "." if nothing is known, or in brackets what the e-invoice states instead. */
typedef struct {
    const char *name, *pages, *json, *expected, *schema;
} Case;

#define FIELDS(a, b) "{'properties':{'total':{'description':'" a "'},'x':{'description':'" b "'}}}"

static const Case CASES[] = {
    {"values agree by meaning", FAITHFUL,
     "{'invoiceNo':471102,'date':'5. März 2018','total':'562,87 €','tax':89.870,"
     "'seller':{'name':'MÜLLER TAUWERK GMBH','iban':'DE02 1203 0000 0000 2020 51'}}",
     .expected = "++++++"},
    {"what the e-invoice lacks is no difference", FAITHFUL,
     "{'due_date':'2018-04-04','balance_carried':999,'bic':'BYLADEM1001','buyer':'X','tax':null,"
     "'accounts':['DE89370400440532013000'],'earlier':{'total':1,'invoice_number':'7'}}",
     .expected = "........"},
    {"nor is another spelling", FAITHFUL,
     "{'invoice_number':'No. 0471102','total':-562.87,'currency':'€','vat':'19%','vat_rate':0.19,"
     "'vendor':'Tauwerk Müller','iban':'DE02 XXXX XXXX XXXX 2020 51','grand_total':462.87}",
     .expected = ".~.....~"},
    {"named fields differ", FORGED,
     "{'invoice_number':'A-77','date':'2018-03-06','totals':{'net':573,'vat':108.87,"
     "'gross':681.87},'currency':'USD','iban':'DE89370400440532013000','vendor':'Quux Trading',"
     "'seller_vat_id':'DE123456780','postage':4.95}",
     .expected = "[471102][2018-03-05][473.00][89.87][562.87][EUR][DE02120300000000202051]"
                 "[Müller Tauwerk GmbH][DE123456789]."},
    {"so does a wrong choice from faithful pages", FAITHFUL,
     "{'date':'2018-05-03','total':473,'invoice_number':'47110'}",
     .expected = "[2018-03-05][562.87][471102]"},
    {"other fields are known by their labels and shapes", FORGED,
     "{'a':'A-77','b':'06.03.2018','c':108.87,'d':681.87,'e':['DE89370400440532013000'],"
     "'f':'DE123456780','g':4.95,'h':'2018-04-04','i':'2018-03-05'}",
     .expected = "[471102][2018-03-05][89.87][562.87][DE02120300000000202051][DE123456789]..~"},
    {"a description names a field", FAITHFUL, "{'total':473,'x':1}", "+[89.87]",
     FIELDS("The total before tax", "Total VAT, in euros")},
    {"or gives it another meaning", FAITHFUL, "{'total':70,'x':8987}", "..",
     FIELDS("Total weight", "Total VAT, in cents")},
    {"a list of one invoice is that invoice", FORGED, "[{'total':1}]", .expected = "[562.87]"},
    {"a list of several is not", FORGED, "[{'total':1},{'total':2}]", .expected = ".."},
    {"items are paired by name", FAITHFUL,
     "{'items':[{'name':'twine','qty':20,'unit_price':5.5,'total':257}]}",
     .expected = "~[50 pieces]+[275.00]"},
    {"or else by position", FAITHFUL, "{'lines':[{'amount':198},{'amount':257}]}",
     .expected = "+[275.00]"},
    {"an item may be printed with VAT or before a discount", FAITHFUL,
     "{'items':[{'n':'Rope','price':11.78,'amount':235.62},{'n':'Twine','price':6.25}]}",
     .expected = "...~."},
};

static const char *with_quotes(Arena *arena, const char *text) {
    char *copy = arena_copy(arena, text, strlen(text));
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static void compare(void **state) {
    const Case *test = *state;
    Outcome outcome = {0};
    apply(&outcome,
          &(ExtractDocument){.text = test->pages,
                             .length = strlen(test->pages),
                             .invoice = INVOICE,
                             .invoice_length = strlen(INVOICE)},
          with_quotes(&outcome.arena, test->schema ? test->schema : "{}"),
          with_quotes(&outcome.arena, test->json), (ExtractLeaf){.confidence = 0.5});
    Buffer summary = {0};
    for (size_t i = 0; i < outcome.result.leaf_count; i++) {
        const ExtractLeaf *leaf = outcome.result.leaves[i];
        if (leaf->warnings[0]) {
            assert_string_equal(leaf->warnings[0], "differs_from_xml");
            assert_string_equal(leaf->warnings[1], "low_confidence");
            buffer_printf(&summary, "[%s]", leaf->xml_value);
        } else {
            buffer_add_text(&summary, leaf->confidence > 0.9   ? "+"
                                      : leaf->confidence > 0.5 ? "~"
                                                               : ".");
        }
    }
    assert_string_equal(summary.data, test->expected);
    buffer_free(&summary);
    arena_free(&outcome.arena);
}

/* An e-invoice's text can come from a server's caller, so it may be anything. */
static void spliced_invoices_are_read(void **state) {
    (void)state;
    enum { ROUNDS = 200, PIECES = 30, MAX_PIECE = 40 };
    uint32_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        Buffer text = {0};
        for (int i = 0; i < PIECES; i++) {
            seed = seed * 1664525 + 1013904223;
            buffer_add(&text, INVOICE + (seed >> 8) % (sizeof INVOICE - MAX_PIECE),
                       (seed >> 24) % MAX_PIECE);
        }
        Outcome outcome = {0};
        apply(&outcome,
              &(ExtractDocument){
                  .text = "x", .length = 1, .invoice = text.data, .invoice_length = text.length},
              "{}", "{\"total\":1,\"items\":[{\"qty\":1}],\"colour\":\"red\"}",
              (ExtractLeaf){.confidence = 0.5});
        assert_null(outcome.result.leaves[2]->warnings[0]);
        arena_free(&outcome.arena);
        buffer_free(&text);
    }
}

int main(void) {
    enum { SINGLE = 4 };
    struct CMUnitTest tests[SINGLE + COUNT(CASES)] = {
        cmocka_unit_test(a_box_joins_the_words_of_the_span_on_its_page),
        cmocka_unit_test(a_value_that_was_not_found_has_no_box),
        cmocka_unit_test(agreement_settles_doubts),
        cmocka_unit_test(spliced_invoices_are_read),
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        tests[SINGLE + i] =
            (struct CMUnitTest){CASES[i].name, compare, NULL, NULL, (void *)&CASES[i]};
    reader = value_reader_open(NULL, &(Error){0});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    value_reader_close(reader);
    return failures;
}
