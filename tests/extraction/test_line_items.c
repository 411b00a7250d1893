/* The line items that are found in invoices and receipts, before the model has written any. */
#include "tests/extraction/found_rows.h"

#define FIELDS(nullable, amount)                                                                   \
    {                                                                                              \
        {"description", "", "", TYPE_STRING, true},                                                \
            {"quantity", "", "", ANY_NUMBER | (nullable), true},                                   \
            {"unit_price", "", "", ANY_NUMBER | (nullable), true},                                 \
            {"amount", amount, "", ANY_NUMBER, true}, {                                            \
            0                                                                                      \
        }                                                                                          \
    }
static const ItemField BILLED[] = FIELDS(0, "");
static const ItemField BOUGHT[] = FIELDS(TYPE_NULL, "");
static const ItemField NET[] = FIELDS(0, "Before tax");
static const ItemField GROSS[] = FIELDS(0, "Including VAT");

#define NET_AND_GROSS                                                                              \
    "Item          Qty    Price    Net amount    VAT 20%    Gross amount\n"                        \
    "Oak shelf       2    10.00         20.00       4.00           24.00\n"
#define ADJUSTED                                                                                   \
    "Description     Qty    Price     Amount\n"                                                    \
    "Oak shelf         2    10.00      20.00\n"                                                    \
    "Subtotal                          20.00\n"                                                    \
    "Discount                          -2.00\n"                                                    \
    "Shipping                           5.00\n"                                                    \
    "Total                             23.00\n"
#define WITH_OPTIONS                                                                               \
    "1 Burger 8.00\n  + Bacon 1.50\n  No onion 0.00\n2 Cola 5.00\nSubtotal 14.50\nTax 1.45\n"

static const Case CASES[] = {
    {"notes, a header of three lines and a tax table", BILLED,
     "                                       Einzel-                  Gesamt-\n"
     "Pos  Artikel-Nr.  Bezeichnung          preis       Menge        betrag\n"
     "                                       netto                    ohne USt.\n"
     "1    A-17         Eichenregal        1.200,0000     2 Stk\n"
     "     40123456                                                   2.400,00\n"
     "                  Listenpreis: 1.300,0000\n"
     "                  Geliefert wurden 2 von 3 Stück, der Rest folgt zum Preis von 1.200,00\n"
     "\n"
     "2    B4           Leim                   4,0000     5           20,00\n"
     "\n"
     "Steuerart         Basis                Satz        Menge        Steuer\n"
     "Regelsatz         2.420,00               19            1        459,80\n",
     .expected = "Eichenregal|2|1200.0000|2400.00\nLeim|5|4.0000|20.00\n="},
    {"a discount that the amount already has is a note", BOUGHT,
     "Omschrijving        Aantal     Prijs     Bedrag\n"
     "Eiken plank              2     10,00      18,00\n"
     "  Actie van de week                       -2,00\n"
     "Lijm                     1      4,00       4,00\n"
     "Tezamen                                   22,00\n",
     .expected = "Eiken plank|2|10.00|18.00\nLijm|1|4.00|4.00\n="},
    {"a flat amount that the sum needs is a row", BOUGHT,
     "Descrizione          Q.tà     Prezzo     Importo\n"
     "Mensola                 2      10,00       20,00\n"
     "Montaggio                                  20,00\n"
     "Complessivo                                40,00\n"
     "Bollo                                       2,00\n",
     .expected = "Mensola|2|10.00|20.00\nMontaggio|-|-|20.00\n="},
    {"figures in the middle of their rows", BILLED,
     "Concepto              Cantidad     Precio     Importe\n"
     "Estante de roble\n"
     "                             2      10,00       20,00\n"
     "Acabado natural\n"
     "Cola blanca\n"
     "Bote de 1 kg                 1       4,00        4,00\n"
     "Lote 77\n"
     "Base imponible                                  24,00\n",
     .expected = "Estante de roble|2|10.00|20.00\nCola blanca|1|4.00|4.00\n="},
    {"figures below their text", BILLED,
     "Désignation            Qté       P.U. HT     Total HT\n"
     "Étagère en chêne\n"
     "finition huilée\n"
     "                         2      1 200,00     2 400,00\n"
     "Colle\n"
     "                         1          4,00         4,00\n"
     "                               Total HT      2 404,00\n",
     .expected = "Étagère en chêne|2|1200.00|2400.00\nColle|1|4.00|4.00\n="},
    {"sections with headings and subtotals", BILLED,
     "Work                Hours      Rate       Total\n"
     "Design\n"
     "Sketches              1.5     80.00      120.00\n"
     "Subtotal                                 120.00\n"
     "Build\n"
     "Framing                10     50.00      450.00\n"
     "Subtotal                                 450.00\n"
     "Total                  11.5              570.00\n",
     .expected = "Sketches|1.5|80.00|120.00\nFraming|10|50.00|450.00\n="},
    {"a later page has other widths and no header", BILLED,
     "Description                Qty       Price        Amount\n"
     "Oak shelf                    2       10.00         20.00\n"
     "Page 1\n\f"
     "Glue   3   4.00   12.00\n"
     "Total   32.00\n",
     .expected = "Oak shelf|2|10.00|20.00\nGlue|3|4.00|12.00\n="},
    {"names and figures one space apart", BILLED,
     "Nr Bezeichnung       Menge Einzelpreis   Gesamtpreis\n"
     " 1 Eichenregal       2 Stk 1.200,00 €     2.400,00 €\n",
     .expected = "Eichenregal|2|1200.00|2400.00\n"},
    {"a column with an unknown name, and a price that is the amount", BILLED,
     "Produkt          Kpl      Pris per styck     Pris\n"
     "Ekhylla            2              10,00     20,00\n"
     "Lim                3               4,00     12,00\n"
     "Att betala                                  32,00\n",
     .expected = "Ekhylla|2|10.00|20.00\nLim|3|4.00|12.00\n="},
    {"the net amount", NET, NET_AND_GROSS, .expected = "Oak shelf|2|10.00|20.00\n"},
    {"the gross amount", GROSS, NET_AND_GROSS, .expected = "Oak shelf|2|10.00|24.00\n"},
    {"either amount", BILLED, NET_AND_GROSS, .expected = "Oak shelf|2|10.00|?\n"},
    {"adjustments after the subtotal are no rows", BOUGHT, ADJUSTED,
     .expected = "Oak shelf|2|10.00|20.00\n="},
    {"but those that are asked for are", BOUGHT, ADJUSTED,
     .expected = "Oak shelf|2|10.00|20.00\nShipping|-|-|5.00\n=",
     "With shipping, but without discounts"},
    {"a total in any language", BOUGHT,
     "Leipä 2,50\nMaito 1,20\nYhteensä 3,70\nKäteinen 5,00\nTakaisin 1,30\n",
     .expected = "Leipä|?|?|2.50\nMaito|?|?|1.20\n="},
    {"an item may equal the sum of those above it", BOUGHT,
     "Tea 2.00\nJam 3.00\nPie 5.00\nBun 1.00\nTotal 11.00\n",
     .expected = "Tea|?|?|2.00\nJam|?|?|3.00\nPie|?|?|5.00\nBun|?|?|1.00\n="},
    {"quantity and price on a line of their own", BOUGHT,
     "2 x 1,20\nMilch 2,40 A\nÄpfel 1,69 A\n  0,845 kg x 2,00 EUR/kg\nSumme 4,09\n",
     .expected = "Milch|2|1.20|2.40\nÄpfel|0.845|2.00|1.69\n="},
    {"a position is no quantity", BOUGHT, "1 Tea 2 1.50 3.00\n2 Jam 1 4.00 4.00\nTotal 7.00\n",
     .expected = "Tea|2|1.50|3.00\nJam|1|4.00|4.00\n="},
    {"the product tells a quantity from thousands", BOUGHT,
     "Table 2 150,00 300,00\nTente 1 3 200,00 3 200,00\nTotal 3 500,00\n",
     .expected = "Table|2|150.00|300.00\nTente|1|3200.00|3200.00\n="},
    {"and so do amounts without decimals", BOUGHT,
     "Sate 1 95,000\nGurame 2 180,000\nTeh 1 10,000\nTotal 285,000\n",
     .expected = "Sate|1|-|95000\nGurame|2|-|180000\nTeh|1|-|10000\n="},
    {"options are rows", BOUGHT, WITH_OPTIONS,
     .expected = "Burger|1|-|8.00\n+ Bacon|?|?|1.50\n(No onion|?|?|0.00\nCola|2|-|5.00\n="},
    {"unless the schema leaves them out", BOUGHT, WITH_OPTIONS,
     .expected = "Burger|1|-|8.00\nCola|2|-|5.00\n=", "Dishes, not their modifiers"},
    {"amounts on lines of their own", BOUGHT,
     "1 Latte\n3.00\n2 Cake\n5.00\nTOTAL\n8.00\nCASH\n10.00\n",
     .expected = "Latte|1|-|3.00\nCake|2|-|5.00\n="},
    {"a count of items before the total", BOUGHT, "Bun\n2.20 x2 4.40\nTotal items: 2\nTotal 4.40\n",
     .expected = "Bun|2|2.20|4.40\n="},
    {"or as the total", BOUGHT, "2 Soup 6.00\n1 Tea 1.50\n3 Artikel 7.50\nGeg. 10.00\n",
     .expected = "Soup|2|-|6.00\nTea|1|-|1.50\n="},
    {"tender without a total", BOUGHT, "1 Latte 3.00\n1 Cake 2.50\nCASH 6.00\nCHANGE 0.50\n",
     .expected = "Latte|1|-|3.00\nCake|1|-|2.50\n"},
    {"figures that may be either are not named", BOUGHT, "Milk 2.00 3.00\nTotal 3.00\n",
     .expected = "Milk|?|?|3.00\n="},
    {"a receipt in sections", BOUGHT,
     "Tea 2.00\nJam 3.00\nSubtotal 5.00\nSoap 4.00\nSubtotal 4.00\nTax 0.90\nTotal 9.90\n",
     .expected = "Tea|?|?|2.00\nJam|?|?|3.00\nSoap|?|?|4.00\n="},
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    for (size_t i = 0; i < COUNT(CASES); i++)
        tests[i] = (struct CMUnitTest){CASES[i].name, run_case, NULL, NULL, (void *)&CASES[i]};
    return cmocka_run_group_tests(tests, open_reader, close_reader);
}
