/* Reads lines like "Total VAT: 7.00" and "Line item: name Rope; quantity 2 pieces". */
#include "extraction/evidence/invoice/e_invoice.h"

#include <string.h>

typedef struct {
    const char *label;
    Term term;
    FactKind kind;
} TermLabel;

static const TermLabel HEAD_LABELS[] = {
    {"Invoice number: ", TERM_NUMBER, FACT_TEXT},
    {"Invoice date: ", TERM_ISSUE_DATE, FACT_DATE},
    {"Due date: ", TERM_DUE_DATE, FACT_DATE},
    {"Delivery date: ", TERM_DELIVERY_DATE, FACT_DATE},
    {"Currency: ", TERM_CURRENCY, FACT_TEXT},
    {"Total with VAT: ", TERM_GROSS, FACT_NUMBER},
    {"Amount due: ", TERM_DUE, FACT_NUMBER},
    {"Total without VAT: ", TERM_NET, FACT_NUMBER},
    {"Sum of line amounts: ", TERM_LINE_SUM, FACT_NUMBER},
    {"Total VAT: ", TERM_TAX, FACT_NUMBER},
    {"Paid amount: ", TERM_PAID, FACT_NUMBER},
    {"IBAN: ", TERM_IBAN, FACT_TEXT},
    {"Account number: ", TERM_IBAN, FACT_TEXT},
    {"Debited account IBAN: ", TERM_DEBITED_IBAN, FACT_TEXT},
    {"Debited account: ", TERM_DEBITED_IBAN, FACT_TEXT},
    {"BIC: ", TERM_BIC, FACT_TEXT},
    {"Seller name: ", TERM_SELLER, FACT_TEXT},
    {"Seller legal name: ", TERM_SELLER, FACT_TEXT},
    {"Seller trading name: ", TERM_SELLER, FACT_TEXT},
    {"Seller VAT number: ", TERM_SELLER_VAT, FACT_TEXT},
    {"Seller tax number: ", TERM_SELLER_TAX_NUMBER, FACT_TEXT},
    {"Buyer name: ", TERM_BUYER, FACT_TEXT},
    {"Buyer legal name: ", TERM_BUYER, FACT_TEXT},
    {"Buyer trading name: ", TERM_BUYER, FACT_TEXT},
    {"Buyer VAT number: ", TERM_BUYER_VAT, FACT_TEXT},
    {"Purchase order number: ", TERM_ORDER, FACT_TEXT},
    {"Payment reference: ", TERM_PAYMENT_REFERENCE, FACT_TEXT},
    {0},
};
static const TermLabel BREAKDOWN_LABELS[] = {{"rate ", TERM_TAX_RATE, FACT_NUMBER}, {0}};
static const TermLabel LINE_LABELS[] = {
    {"quantity ", TERM_QUANTITY, FACT_NUMBER},     {"unit price ", TERM_PRICE, FACT_NUMBER},
    {"list price ", TERM_LIST_PRICE, FACT_NUMBER}, {"net amount ", TERM_LINE_AMOUNT, FACT_NUMBER},
    {"VAT rate ", TERM_LINE_RATE, FACT_NUMBER},    {0},
};
static const char *const LINE_NAMES[] = {"name ", "seller's item number ", "buyer's item number ",
                                         "global ID ", NULL};

typedef struct {
    EInvoice *invoice;
    Arena *arena;
    bool failed;
} Reading;

typedef struct {
    Statement items[MAX_STATEMENTS];
    size_t count;
} Gathered;

/* What follows the label, or NULL if the text does not start with it. */
static char *after(char *text, const char *label) {
    size_t length = strlen(label);
    return strncmp(text, label, length) == 0 ? text + length : NULL;
}

/* Ends `*rest` at the separator and moves it on, to NULL after the last part. */
static char *next_part(char **rest, const char *separator) {
    char *part = *rest, *end = strstr(part, separator);
    if (end)
        *end = '\0';
    *rest = end ? end + strlen(separator) : NULL;
    return part;
}

static Fact text_fact(Reading *reading, const char *text) {
    return fact_of_text(text, strlen(text), reading->arena, &reading->failed);
}

static bool read_fact(Reading *reading, FactKind kind, const char *text, Fact *fact) {
    if (kind == FACT_NUMBER)
        return fact_of_number(text, fact);
    if (kind == FACT_DATE)
        return fact_of_date(text, reading->arena, fact, &reading->failed);
    *fact = text_fact(reading, text);
    return *fact->text;
}

static void read_statement(Reading *reading, char *text, const TermLabel *labels, Gathered *into) {
    for (; labels->label; labels++) {
        Statement statement = {labels->term, .written = after(text, labels->label)};
        if (!statement.written ||
            !read_fact(reading, labels->kind, statement.written, &statement.fact))
            continue;
        facts_add(&reading->invoice->facts, statement.fact);
        if (into->count < MAX_STATEMENTS)
            into->items[into->count++] = statement;
    }
}

static Statements keep(Reading *reading, const Gathered *gathered) {
    const Statement *items =
        arena_copy(reading->arena, gathered->items, gathered->count * sizeof *items);
    reading->failed |= !items;
    return (Statements){items, items ? gathered->count : 0};
}

static void read_line_item(Reading *reading, char *rest) {
    EInvoice *invoice = reading->invoice;
    Gathered gathered = {.count = 0};
    while (rest) {
        char *part = next_part(&rest, "; ");
        read_statement(reading, part, LINE_LABELS, &gathered);
        for (const char *const *label = LINE_NAMES; *label; label++) {
            if (!after(part, *label))
                continue;
            Fact name = text_fact(reading, after(part, *label));
            name.tag = invoice->lines.length / sizeof(Statements);
            facts_add(&invoice->line_names, name);
            facts_add(&invoice->facts, name);
        }
    }
    Statements line = keep(reading, &gathered);
    buffer_add(&invoice->lines, &line, sizeof line);
}

static void read_line(Reading *reading, char *line, Gathered *head) {
    char *item = after(line, "Line item: "), *breakdown = after(line, "VAT breakdown: ");
    char *value = strstr(line, ": ");
    if (item) {
        read_line_item(reading, item);
    } else if (breakdown) {
        while (breakdown)
            read_statement(reading, next_part(&breakdown, "; "), BREAKDOWN_LABELS, head);
    } else if (value) {
        facts_add(&reading->invoice->facts, text_fact(reading, value));
        /* "Total VAT in GBP" is a second amount of the same term. */
        Statement other = {TERM_TAX, .written = value + strlen(": ")};
        if (after(line, "Total VAT in ") && fact_of_number(other.written, &other.fact) &&
            head->count < MAX_STATEMENTS)
            head->items[head->count++] = other;
        read_statement(reading, line, HEAD_LABELS, head);
    }
}

static size_t same_line(size_t a, size_t b) {
    return a == b ? a : SIZE_MAX;
}

bool e_invoice_read(EInvoice *invoice, const char *text, size_t length, const ValueReader *reader,
                    Arena *arena, Error *error) {
    Values values;
    if (!values_find(reader, text, length, arena, &values, error))
        return false;
    for (size_t i = 0; i < values.numbers.count; i++)
        facts_add_readings(&invoice->facts, FACT_NUMBER, &values.numbers.items[i], 0);
    for (size_t i = 0; i < values.dates.count; i++)
        facts_add_readings(&invoice->facts, FACT_DATE, &values.dates.items[i], 0);

    char *rest = arena_copy(arena, text, length);
    Reading reading = {invoice, arena, .failed = !rest};
    Gathered head = {.count = 0};
    while (rest)
        read_line(&reading, next_part(&rest, "\n"), &head);
    invoice->head = keep(&reading, &head);
    facts_sort(&invoice->facts, same_line);
    facts_sort(&invoice->line_names, same_line);
    return !(reading.failed || invoice->lines.failed || invoice->line_names.failed ||
             invoice->facts.failed) ||
           fail_memory(error);
}

void e_invoice_free(EInvoice *invoice) {
    buffer_free(&invoice->lines);
    buffer_free(&invoice->line_names);
    buffer_free(&invoice->facts);
}
