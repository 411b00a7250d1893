/* libFuzzer target: any UTF-8 as the labelled text of an e-invoice. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "extraction/evidence/invoice/e_invoice.h"

static void check_statements(Statements statements, const char *text) {
    if (statements.count > MAX_STATEMENTS)
        abort();
    for (size_t i = 0; i < statements.count; i++)
        if (statements.items[i].term >= TERM_COUNT || !strstr(text, statements.items[i].written))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ValueReader *reader;
    Error error;
    for (size_t at = 0; at < size;)
        if (utf8_next((const char *)data, size, &at) < 0)
            return 0;
    reader = reader ? reader : value_reader_open(NULL, &error);
    Arena arena = {0};
    EInvoice invoice = {0};
    const char *text = arena_copy(&arena, data, size);
    if (!e_invoice_read(&invoice, text, size, reader, &arena, &error))
        abort();
    check_statements(invoice.head, text);
    for (size_t i = 0; i < invoice.lines.length / sizeof(Statements); i++)
        check_statements(((const Statements *)invoice.lines.data)[i], text);
    e_invoice_free(&invoice);
    arena_free(&arena);
    return 0;
}
