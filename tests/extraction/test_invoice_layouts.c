/* Seeded invoices in many layouts give the rows that they were written from. */
#include <stdio.h>

#include "tests/extraction/found_rows.h"

enum { POSITION, CODE, TEXT, QUANTITY, PRICE, RATE, AMOUNT, COLUMNS };

static const ItemField FIELDS[] = {{"description", "", "", TYPE_STRING, true},
                                   {"quantity", "", "", ANY_NUMBER, true},
                                   {"unit_price", "", "", ANY_NUMBER, true},
                                   {"amount", "", "", ANY_NUMBER, true},
                                   {0}};
static const struct {
    const char *above[COLUMNS], *names[COLUMNS], *total;
    char mark;
} LANGUAGES[] = {
    {{[PRICE] = "Unit", [AMOUNT] = "Line"},
     {"#", "SKU", "Item", "Qty", "price", "Tax", "total"},
     "Subtotal",
     '.'},
    {{[AMOUNT] = "Netto-"},
     {"Pos", "Art-Nr", "Leistung", "Anzahl", "Preis", "MwSt", "betrag"},
     "Warenwert",
     ','},
    {{[PRICE] = "Prix", [AMOUNT] = "Montant"},
     {"N", "Ref", "Produit", "Qte", "unitaire", "TVA", "HT"},
     "Total HT",
     ','},
    {{0}, {"Lp", "Kod", "Nazwa", "Qty", "Cena", "VAT", "Netto"}, "Do zaplaty", ','},
};
static const char *const TEXTS[] = {"Oak shelf", "Tea", "Cable 3 x 1.5 mm", "Service 24",
                                    "Total care plan"};
static const char *const NOTES[] = {"EAN 4012345001235", "Price list: 12.00",
                                    "2 of 3 sent 01.02.2025"};

static uint64_t seed;

static unsigned draw(size_t count) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((seed >> 33) % count);
}

typedef struct {
    int order[COLUMNS], widths[COLUMNS]; /* a column that is left out has no width */
    bool is_centred;                     /* its names are */
} PageLayout;

static void write_line(Buffer *out, const PageLayout *layout, const char *const *cells,
                       bool is_header) {
    for (size_t i = 0; i < COLUMNS; i++) {
        int column = layout->order[i], width = layout->widths[column];
        const char *cell = cells[column] ? cells[column] : "";
        int spare = width - (int)strlen(cell);
        int lead = is_header && layout->is_centred ? spare / 2 : column > TEXT ? spare : 0;
        if (width > 0)
            buffer_printf(out, "%*s%-*s  ", lead, "", width - lead, cell);
    }
    buffer_add_text(out, "\n");
}

static const char *money(char *out, unsigned cents, char mark) {
    sprintf(out, "%u%c%02u", cents / 100, mark, cents % 100);
    return out;
}

static PageLayout draw_layout(void) {
    static const int LEAST[] = {3, 8, 24, 6, 8, 4, 8};
    PageLayout layout = {{POSITION, CODE, TEXT, QUANTITY, PRICE, RATE, AMOUNT},
                         .is_centred = !draw(3)};
    for (int i = 0; i < COLUMNS; i++)
        layout.widths[i] = (i < TEXT || i == RATE) && draw(2) ? 0 : LEAST[i] + (int)draw(8);
    int swapped = TEXT + (int)draw(3);
    if (swapped < PRICE)
        layout.order[swapped] = swapped + 1, layout.order[swapped + 1] = swapped;
    return layout;
}

static void write_invoice(Buffer *document, Buffer *expected) {
    PageLayout layout = draw_layout();
    __typeof__(&*LANGUAGES) language = &LANGUAGES[draw(COUNT(LANGUAGES))];
    bool has_amounts_below = !draw(4);
    unsigned sum = 0;
    buffer_add_text(document, "Invoice 4471\n\n");
    write_line(document, &layout, language->above, true);
    write_line(document, &layout, language->names, true);
    for (unsigned i = 0, count = 1 + draw(5); i < count; i++) {
        char cells[5][16];
        unsigned quantity = 1 + draw(12), price = 100 + draw(9000);
        unsigned amount = quantity * price - (draw(4) ? 0 : 50);
        const char *text = TEXTS[draw(COUNT(TEXTS))];
        sprintf(cells[0], "%u", i + 1);
        sprintf(cells[1], "%u%s", quantity, draw(2) ? " pc" : "");
        money(cells[2], price, language->mark);
        money(cells[3], amount, language->mark);
        write_line(document, &layout,
                   (const char *[COLUMNS]){cells[0], draw(2) ? "KR3M" : "70110", text, cells[1],
                                           cells[2], "19 %", has_amounts_below ? "" : cells[3]},
                   false);
        if (has_amounts_below)
            write_line(document, &layout, (const char *[COLUMNS]){[AMOUNT] = cells[3]}, false);
        for (unsigned notes = draw(3); notes > 0; notes--)
            write_line(document, &layout,
                       (const char *[COLUMNS]){[TEXT] = NOTES[draw(COUNT(NOTES))]}, false);
        buffer_printf(expected, "%s|%u|%s|%s\n", text, quantity, money(cells[2], price, '.'),
                      money(cells[4], amount, '.'));
        sum += amount;
    }
    char total[16];
    write_line(document, &layout,
               (const char *[COLUMNS]){
                   [TEXT] = language->total, [AMOUNT] = money(total, sum, language->mark)},
               false);
    write_line(document, &layout,
               (const char *[COLUMNS]){[TEXT] = "Standard rate",
                                       [QUANTITY] = "19",
                                       [AMOUNT] = money(total, sum * 19 / 100, language->mark)},
               false);
    buffer_add_text(expected, "=");
}

static void the_rows_come_back(void **state) {
    (void)state;
    for (unsigned i = 0; i < 300; i++) {
        Buffer document = {0}, expected = {0};
        seed = i;
        write_invoice(&document, &expected);
        run_case(&(void *){&(Case){"", FIELDS, document.data, .expected = expected.data}});
        buffer_free(&document);
        buffer_free(&expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_rows_come_back)};
    return cmocka_run_group_tests(tests, open_reader, close_reader);
}
