/* Matches the words of a field's name against those of each term. */
#include "extraction/evidence/invoice/field_terms.h"

#include <string.h>

enum { MAX_NAME_BYTES = 160 };

/* In a list of words, a space stands before and after each. */
#define INVOICE " invoice inv bill document doc receipt rechnung facture factura fattura factuur "
#define NUMBER " number no nr num id identifier nummer numero numéro número "
#define DATE " date datum fecha data "
#define AMOUNT " amount value sum betrag summe montant importe importo bedrag "
#define TOTAL " total totals totale totaal gesamt "
#define VAT " vat tax taxes gst mwst ust steuer tva iva btw moms "
#define WITH " incl including inclusive inc with after inkl "
#define WITHOUT " excl excluding exclusive ex without before pre exkl ohne "
#define RATE " rate percent percentage pct satz taux "
#define SELLER " seller vendor supplier issuer merchant lieferant verkäufer fournisseur vendeur "
#define BUYER " buyer customer client kunde käufer acheteur cliente "
#define BANK " bank account payment payee banking " SELLER
#define LINE " line item position row ligne "

/* These say nothing of a field's meaning. */
static const char FILLERS[] = " the a of on as its is was printed de du la header details info "
                              "information summary general metadata data fields result " INVOICE;
/* A field that is described in such words is no copy of a term. */
static const char REWORKED[] = " cents converted convert calculated calculate computed compute "
                               "rounded thousands masked last previous original ";

typedef struct {
    /* A name has a word of each list, and besides those only `extras` and FILLERS. */
    const char *needs[2], *extras;
    FieldTerms terms;
    const char *unless; /* its description has one of these */
} Rule;

#define GROSS_TERMS                                                                                \
    { TERM(GROSS), TERM(DUE), false }
#define NET_TERMS                                                                                  \
    { TERM(NET), TERM(LINE_SUM), false }
#define NO_GROSS " net excl excluding subtotal weight count quantity discount "
#define NO_ISSUE " due delivery delivered shipping order service payment period "
#define SELLER_IDS (TERM(SELLER_VAT) | TERM(SELLER_TAX_NUMBER))
#define VAT_ID " vatid vatin ustid ustidnr steuernummer "

/* The first rule that fits counts. */
static const Rule HEAD_RULES[] = {
    {{INVOICE, NUMBER}, "", {TERM(NUMBER), 0, false}, " order customer internal "},
    {{" rechnungsnummer rechnungsnr belegnummer factuurnummer "},
     "",
     {TERM(NUMBER), 0, false},
     NULL},
    {{" number nummer numero "}, "", {TERM(NUMBER), 0, true}, " order customer "},
    {{DATE " issued rechnungsdatum belegdatum factuurdatum "},
     " issue at billing ",
     {TERM(ISSUE_DATE), 0, false},
     NO_ISSUE},
    {{" due échéance echeance vencimiento scadenza ", DATE " on by at "},
     " payment ",
     {TERM(DUE_DATE), 0, false},
     " discount "},
    {{" duedate fälligkeitsdatum faelligkeitsdatum fälligkeit vervaldatum "},
     "",
     {TERM(DUE_DATE), 0, false},
     NULL},
    {{" delivery lieferdatum livraison "}, DATE, {TERM(DELIVERY_DATE), 0, true}, NULL},
    {{" currency ccy währung waehrung devise moneda valuta "},
     " code iso ",
     {TERM(CURRENCY), 0, false},
     NULL},
    {{" subtotal sub zwischensumme "},
     AMOUNT TOTAL,
     {TERM(NET) | TERM(LINE_SUM), TERM(GROSS), false},
     NULL},
    {{" net netto nettobetrag nettosumme ht taxable imponibile "}, AMOUNT TOTAL, NET_TERMS, NULL},
    {{WITHOUT, VAT}, AMOUNT TOTAL " net subtotal ", NET_TERMS, NULL},
    {{WITH, VAT}, AMOUNT TOTAL " gross grand ", GROSS_TERMS, NULL},
    {{VAT, RATE}, "", {TERM(TAX_RATE), 0, false}, NULL},
    {{" steuersatz "}, VAT, {TERM(TAX_RATE), 0, false}, NULL},
    {{VAT, NUMBER " reg registration idnr "}, SELLER, {SELLER_IDS, TERM(BUYER_VAT), true}, NULL},
    {{VAT_ID}, SELLER NUMBER, {SELLER_IDS, TERM(BUYER_VAT), true}, NULL},
    {{VAT VAT_ID, BUYER}, NUMBER " reg registration idnr ", {TERM(BUYER_VAT), 0, true}, NULL},
    {{VAT, SELLER}, "", {SELLER_IDS, 0, true}, NULL},
    {{VAT " umsatzsteuer mehrwertsteuer steuerbetrag "},
     AMOUNT TOTAL " sales ",
     {TERM(TAX), TERM(TAX_RATE), false},
     RATE " number id withholding reduced "},
    {{" due payable balance outstanding pay zahlbetrag payer "},
     AMOUNT TOTAL " to à net ",
     {TERM(DUE), TERM(GROSS), false},
     " discount "},
    {{" paid prepaid "}, AMOUNT TOTAL " already ", {TERM(PAID), 0, true}, NULL},
    {{TOTAL " gross brutto ttc gesamtbetrag gesamtsumme rechnungsbetrag bruttobetrag bruttosumme "
            "endbetrag "},
     AMOUNT " grand final price ",
     GROSS_TERMS,
     NO_GROSS},
    {{AMOUNT}, "", {TERM(GROSS), TERM(DUE) | TERM(NET) | TERM(LINE_SUM), true}, NO_GROSS},
    {{" iban "}, BANK NUMBER, {TERM(IBAN), TERM(DEBITED_IBAN), false}, BUYER},
    {{" bic swift "}, BANK " code ", {TERM(BIC), 0, true}, NULL},
    {{SELLER}, " name company legal nom ", {TERM(SELLER), 0, true}, " number id address "},
    {{BUYER}, " name company legal nom ", {TERM(BUYER), 0, true}, " number id address contact "},
    {{" po order bestellnummer commande "}, NUMBER " purchase ", {TERM(ORDER), 0, true}, NULL},
    {{" payment ", " reference ref "}, "", {TERM(PAYMENT_REFERENCE), TERM(NUMBER), true}, NULL},
    {{NULL}, NULL, {0}, NULL},
};

static const Rule LINE_RULES[] = {
    {{" quantity qty menge anzahl quantité quantite cantidad "},
     LINE " billed invoiced ",
     {TERM(QUANTITY), 0, false},
     NULL},
    {{VAT, RATE}, LINE, {TERM(LINE_RATE), 0, false}, NULL},
    {{" unit each unitaire einzelpreis ", " price cost prix einzelpreis "},
     LINE " net per ",
     {TERM(PRICE), 0, false},
     NULL},
    {{AMOUNT TOTAL " gesamtpreis nettobetrag "},
     LINE " net price ht ",
     {TERM(LINE_AMOUNT), 0, false},
     NULL},
    {{" price preis prix "}, LINE " net ", {TERM(PRICE), 0, false}, NULL},
    {{NULL}, NULL, {0}, NULL},
};

/* In lower case, as a list of words. */
typedef struct {
    char text[MAX_NAME_BYTES + 3];
    bool is_cut;
} Name;

/* A word ends at ASCII punctuation, and before a capital that follows a small letter. */
static Name name_of(const char *text, size_t length) {
    Name name = {.text = " "};
    size_t used = 1, at = 0;
    for (; at < length && used < MAX_NAME_BYTES; at++) {
        char byte = text[at];
        bool is_capital = byte >= 'A' && byte <= 'Z';
        bool is_letter = is_capital || (byte >= 'a' && byte <= 'z') ||
                         (byte >= '0' && byte <= '9') || byte & 0x80;
        bool follows_small = at > 0 && text[at - 1] >= 'a' && text[at - 1] <= 'z';
        if ((!is_letter || (is_capital && follows_small)) && name.text[used - 1] != ' ')
            name.text[used++] = ' ';
        if (is_letter)
            name.text[used++] = (char)(is_capital ? byte - 'A' + 'a' : byte);
    }
    if (name.text[used - 1] != ' ')
        name.text[used] = ' ';
    name.is_cut = at < length;
    return name;
}

/* `word` points at the space before it. */
static bool is_listed(const char *word, const char *list) {
    return list && memmem(list, strlen(list), word, strcspn(word + 1, " ") + 2);
}

#define FOR_WORDS(word, name)                                                                      \
    for (const char *(word) = (name)->text; (word)[1]; (word) = strchr((word) + 1, ' '))

static bool has_any(const Name *name, const char *list) {
    FOR_WORDS(word, name) {
        if (is_listed(word, list))
            return true;
    }
    return false;
}

static bool fits(const Name *name, const Rule *rule) {
    FOR_WORDS(word, name) {
        if (!is_listed(word, rule->needs[0]) && !is_listed(word, rule->needs[1]) &&
            !is_listed(word, rule->extras) && !is_listed(word, FILLERS))
            return false;
    }
    return !name->is_cut && has_any(name, rule->needs[0]) &&
           (!rule->needs[1] || has_any(name, rule->needs[1]));
}

static const Rule *find_rule(const Rule *rules, const char *text, size_t length) {
    Name name = name_of(text, length);
    for (; rules->needs[0]; rules++)
        if (fits(&name, rules))
            return rules;
    return NULL;
}

static bool says_before_tax(const Name *description) {
    FOR_WORDS(word, description) {
        const char *next = strchr(word + 1, ' ');
        if (is_listed(word, WITHOUT) && next[1] && is_listed(next, VAT))
            return true;
    }
    return false;
}

FieldTerms field_terms(const char *pointer, const Slot *slot, bool in_line) {
    const Rule *rules = in_line ? LINE_RULES : HEAD_RULES;
    const Rule *rule = find_rule(rules, pointer, strnlen(pointer, MAX_NAME_BYTES + 1));
    /* Within an object that is not recognised, a title or a description may be of another thing. */
    bool is_outermost = !strchr(pointer + (*pointer == '/'), '/');
    if (!rule && is_outermost)
        rule = find_rule(rules, slot->title, strlen(slot->title));
    if (!rule && is_outermost)
        rule = find_rule(rules, slot->description, strcspn(slot->description, ",;(."));
    Name description = name_of(slot->description, strlen(slot->description));
    if (!rule || has_any(&description, rule->unless) || has_any(&description, REWORKED))
        return (FieldTerms){0};
    if (rule->terms.meant == TERM(GROSS) && says_before_tax(&description))
        return (FieldTerms)NET_TERMS;
    return rule->terms;
}

static bool key_has(const char *key, const char *list) {
    Name name = name_of(key, strlen(key));
    return has_any(&name, list);
}

bool names_invoices(const char *key) {
    return !key || key_has(key, " invoices documents bills rechnungen factures ");
}

bool names_line_items(const char *key) {
    return !key ||
           (!key_has(key, VAT) &&
            key_has(key, " items lines rows positions positionen products lignes articles "));
}
