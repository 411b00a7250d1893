/* Searches lower-case words for stems. In a list of stems, a space marks the edge of a word. */
#include "extraction/rows/items/vocabulary.h"

#include <string.h>
#include <unicode/uchar.h>

#include "extraction/rows/cells/named_cell.h"
#include "extraction/values/pieces.h"

static const char TEXTS[] = "descri|beschreib|bezeichn|désignation|designa|libellé|omschrijving|"
                            "beskriv|concepto| nazwa | opis | popis |particulars| details ";
static const char VAGUE_TEXTS[] = " item|produ|artikel|article|artícul|articol|service|leistung|"
                                  "prestation| work | name | goods | activity | text ";
static const char QUANTITIES[] =
    " qty |quanti| qté | qte | qtà | q tà | qtd|menge|anzahl| anz | nb | cant |"
    "cantidad|antal| ilość |množství| hours | hrs |stunden| units ";
static const char PRICES[] = "price|preis| prix | pu | p u |precio|prezzo|prijs|pris |preço| rate |"
                             " each |einzel| cena |unitai|unitar| unit cost ";
static const char AMOUNTS[] = "amount| amt |betrag|tota|gesamt|summ| g preis |montant|import|"
                              "entgelt|bedrag|belop|beløp|beløb|wartość|celkem| ext |extended";
static const char CODES[] = " no | nr |numm|number| code | id | ref | sku |#";
static const char TAXES[] = " tax |taxes | vat | gst | hst | mwst | ust |steuer| tva | iva | btw |"
                            "moms| mva | dph | ptu | ppn | pb |pajak|impuesto|imposta";
static const char NET[] = " net |netto| neto | ht |excl|exkl| ex | ohne | zzgl | hors | sin |"
                          " senza | before | without | bez ";
static const char GROSS[] = "gross|brut| ttc |incl|inkl| inc | with | after | con ";
static const char DISCOUNTS[] =
    "discount| disc "
    "|diskon|rabat|rebate|remise|rabais|réduction|descuento|desconto|sconto|korting|nachlass|"
    "abschl|skonto|voucher|coupon| promo |promotion|allowance";
static const char SURCHARGES[] =
    "zuschl|charge |charges| fee | fees "
    "|shipping|delivery|freight|postage|handling|versand|fracht| porto "
    "|frais|livraison|envío|portes|spedizione|verzend|frakt| svc | srv | tip |gratuity";
static const char SUMS[] =
    "total|totaal|subt|summe |summa |gesamt|netto|brutto| due |payable|balance|payer|"
    "zahlbetrag|endbetrag|imponib|razem|celkem|jumlah| rounding|rundung|arrondi";
static const char PAYMENTS[] =
    " cash |tendered| paid |payment|visa|mastercard| amex | debit |zahlung|gegeben|"
    "rückgeld|payé|acompte|espèces| rendu |efectivo|cambio|pagado|contanti| resto |betaald|"
    "tunai|bayar|kembali";

enum { MAX_FOLDED_BYTES = 400 };

/* Letters in lower case, "%" and "#", with one space before and after each word. */
typedef struct {
    char text[MAX_FOLDED_BYTES];
} Folded;

static Folded fold(const char *text, TextSpan span) {
    Folded folded = {" "};
    size_t length = 1;
    for (size_t at = span.start; at < span.end && length + U8_MAX_LENGTH + 2 < MAX_FOLDED_BYTES;) {
        UChar32 character = next_character(text, span.end, &at);
        if (u_isalpha(character) || character == '%' || character == '#')
            U8_APPEND_UNSAFE(folded.text, length, u_tolower(character));
        else if (folded.text[length - 1] != ' ')
            folded.text[length++] = ' ';
    }
    folded.text[length] = folded.text[length - 1] == ' ' ? '\0' : ' ';
    return folded;
}

static Folded fold_all(const char *text) {
    return fold(text, (TextSpan){0, strlen(text)});
}

/* The earliest place of any of the stems, or NULL. */
static const char *find(const char *words, const char *stems) {
    const char *first = NULL;
    for (size_t length, size = strlen(words); *stems; stems += length + (stems[length] == '|')) {
        length = strcspn(stems, "|");
        const char *found = memmem(words, size, stems, length);
        first = found && (!first || found < first) ? found : first;
    }
    return first;
}

static bool is_called(const ItemField *field, const char *name) {
    return name_match(name, field->key, (TextSpan){0, strlen(field->key)}) != NAME_OTHER;
}

Part field_part(const ItemField *field) {
    if (!(field->types & TYPE_INTEGER))
        return is_called(field, "description") || strcmp(field->key, "name") == 0 ||
                       strcmp(field->key, "item") == 0 || strcmp(field->key, "product") == 0
                   ? PART_TEXT
                   : NO_PART;
    if (is_called(field, "tax") || is_called(field, "vat") || is_called(field, "discount"))
        return NO_PART;
    if (is_called(field, "amount") || is_called(field, "total"))
        return PART_AMOUNT;
    return is_called(field, "quantity") ? PART_QUANTITY
           : is_called(field, "price")  ? PART_PRICE
                                        : NO_PART;
}

const ItemField *part_field(const GrammarList *list, Part part) {
    for (size_t i = 0; i < count_fields(list); i++)
        if (field_part(&list->fields[i]) == part)
            return &list->fields[i];
    return NULL;
}

bool is_line_item_list(const GrammarList *list) {
    size_t counts[NO_PART + 1] = {0};
    for (size_t i = 0; i < count_fields(list); i++)
        counts[field_part(&list->fields[i])]++;
    return counts[PART_TEXT] == 1 && counts[PART_AMOUNT] == 1 && counts[PART_PRICE] <= 1 &&
           counts[PART_QUANTITY] <= 1;
}

static TaxBasis basis_of(const char *words) {
    bool is_net = find(words, NET), is_gross = find(words, GROSS);
    return is_net == is_gross ? TAX_UNSTATED : is_net ? TAX_EXCLUDED : TAX_INCLUDED;
}

ColumnName column_name(const char *text, TextSpan name) {
    Folded folded = fold(text, name);
    const char *words = folded.text;
    TaxBasis basis = basis_of(words);
    if (find(words, TEXTS))
        return (ColumnName){PART_TEXT, false, .basis = basis};
    if (basis == TAX_UNSTATED &&
        (find(words, TAXES) || find(words, DISCOUNTS) || find(words, SURCHARGES)))
        return (ColumnName){NO_PART, true, .basis = basis};
    if (find(words, QUANTITIES))
        return (ColumnName){PART_QUANTITY, false, .basis = basis};
    if (find(words, AMOUNTS) && !find(words, " unit|einzel"))
        return (ColumnName){PART_AMOUNT, false, .basis = basis};
    if (find(words, PRICES))
        return (ColumnName){PART_PRICE, find(words, " pour | per |basis|einheit"), .basis = basis};
    if (find(words, " net |netto|brutto| gross | value | valor | cost "))
        return (ColumnName){PART_AMOUNT, true, .basis = basis};
    bool is_text = find(words, VAGUE_TEXTS) && !find(words, CODES);
    return (ColumnName){is_text ? PART_TEXT : NO_PART, true, basis, strstr(" pos nr no # ", words)};
}

TaxBasis field_basis(const ItemField *field) {
    Folded about = fold_all(field->description);
    if (find(about.text, " cents |convert|thousand|calculat|comput|discount"))
        return TAX_UNSTATED;
    return find(about.text, TAXES) || find(about.text, " net | gross ")
               ? basis_of(about.text)
               : basis_of(fold_all(field->key).text);
}

Charge line_charge(const char *text, TextSpan line) {
    Folded folded = fold(text, line);
    if (find(folded.text, SUMS))
        return CHARGE_SUMMARY;
    if (find(folded.text, DISCOUNTS) || find(folded.text, SURCHARGES))
        return CHARGE_ADJUSTMENT;
    LineLexemes lexemes;
    line_cut(text, line, &lexemes);
    return line_kind(text, &lexemes) >= LINE_SETTLEMENT || find(folded.text, TAXES) ||
                   find(folded.text, PAYMENTS) || strchr(folded.text, '%')
               ? CHARGE_SUMMARY
               : CHARGE_GOODS;
}

/* A denial holds from its word to the end of its clause, and "excluded" for all of that. */
static ListWish wish_for(const GrammarList *list, const char *stems) {
    static const char DENIALS[] = " no | not |without|exclud|except| omit| skip|ignor|leave| ohne ";
    ListWish wish = LIST_IS_SILENT;
    for (const char *at = list->description; *at;) {
        size_t length = strcspn(at, ";.");
        Folded clause = fold(at, (TextSpan){0, length});
        const char *word = find(clause.text, stems), *denial = find(clause.text, DENIALS);
        if (word && ((denial && denial < word) || find(word, "excluded| are not | is not ")))
            wish = wish == LIST_INCLUDES ? wish : LIST_EXCLUDES;
        else if (word)
            wish = LIST_INCLUDES;
        at += length + (at[length] != '\0');
    }
    return wish;
}

static ListWish wish_for_kind(const GrammarList *list, const char *stems) {
    const ItemField *quantity = part_field(list, PART_QUANTITY);
    ListWish wish = wish_for(list, stems);
    return wish == LIST_IS_SILENT && quantity && !(quantity->types & TYPE_NULL)
               ? LIST_NEEDS_QUANTITY
               : wish;
}

ListWish wish_for_adjustment(const GrammarList *list, const char *text, TextSpan line) {
    return wish_for_kind(list, find(fold(text, line).text, SURCHARGES) ? SURCHARGES : DISCOUNTS);
}

ListWish wish_for_adjustments(const GrammarList *list) {
    ListWish discounts = wish_for_kind(list, DISCOUNTS),
             surcharges = wish_for_kind(list, SURCHARGES);
    return discounts < surcharges ? discounts : surcharges;
}

ListWish wish_for_add_ons(const GrammarList *list) {
    return wish_for(list, " add on| addon| option|modifier|topping| extras | sub item| subitem");
}
