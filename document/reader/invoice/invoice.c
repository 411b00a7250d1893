/* Writes an e-invoice's values under the labels of their business terms. */
#include "document/reader/invoice/invoice.h"

#include <stdio.h>
#include <string.h>

#include "document/reader/invoice/terms.h"
#include "document/reader/markup/xml.h"

enum { MAX_LABEL_BYTES = 200, CII_DATE_DIGITS = 8 };

typedef struct {
    GHashTable *terms; /* Term by path */
    const char *currency;
    Writer head, items, totals;
} Invoice;

typedef enum { AS_LINES, AS_GROUP, AS_LIST } Arrangement;

/* Where an element's values go, and the words that the elements around it give them. */
typedef struct {
    Writer *writer;
    Arrangement arrangement;
    char label[MAX_LABEL_BYTES];
} Place;

static void write_children(Invoice *invoice, const xmlNode *parent, const Place *place);

static const Term *term_of(const Invoice *invoice, const xmlNode *element) {
    char path[MAX_LABEL_BYTES];
    snprintf(path, sizeof path, "%s/%s", xml_name(element->parent), xml_name(element));
    const Term *term = g_hash_table_lookup(invoice->terms, path);
    return term ? term : g_hash_table_lookup(invoice->terms, xml_name(element));
}

static void add_words(Place *place, const char *words) {
    if (*place->label && *words)
        g_strlcat(place->label, " ", sizeof place->label);
    g_strlcat(place->label, words, sizeof place->label);
}

/* "GlobalID" gives "global ID". */
static void add_words_of_name(Place *place, const char *name) {
    g_autoptr(GString) words = g_string_new("");
    for (const char *at = name; *at; at++) {
        bool starts_word = g_ascii_isupper(at[0]) && g_ascii_islower(at[1]);
        if (at > name && (starts_word || (g_ascii_isupper(at[0]) && g_ascii_islower(at[-1]))))
            g_string_append_c(words, ' ');
        g_string_append_c(words, starts_word ? g_ascii_tolower(*at) : *at);
    }
    add_words(place, words->str);
}

static const char *words_of_term(const Term *term, const xmlNode *element) {
    if (term->kind == TERM_ALLOWANCE) {
        const xmlNode *indicator = xml_child(element, "ChargeIndicator");
        const xmlNode *inner = xml_child(indicator, "Indicator");
        const char *value = xml_text(inner ? inner : indicator);
        return value && (strstr(value, "true") || strchr(value, '1')) ? "charge" : "allowance";
    }
    if (term->kind == TERM_TAX_NUMBER) {
        const char *scheme = xml_text(xml_child(xml_child(element, "TaxScheme"), "ID"));
        bool is_vat = g_strcmp0(scheme, "VAT") == 0 ||
                      xml_attribute_is(xml_child(element, "ID"), "schemeID", "VA");
        return is_vat ? "VAT number" : "tax number";
    }
    /* ZUGFeRD 1 has one element for the sums of the invoice and of an item. */
    if (xml_is(element, "LineTotalAmount") &&
        xml_is(element->parent->parent, "ApplicableSupplyChainTradeSettlement"))
        return "sum of line amounts";
    return term->words;
}

/* Moves the value to its place, after its label. */
static void write_labelled(Place *place, Writer *value) {
    Writer *writer = place->writer;
    if (value->text.length == 0)
        return;
    if (place->arrangement == AS_LINES) {
        writer_gap(writer, GAP_LINE);
        place->label[0] = g_ascii_toupper(place->label[0]);
    } else if (writer->text.length > 0) {
        writer_add(writer, place->arrangement == AS_GROUP ? "; " : ", ", TEXT_COLLAPSED);
    }
    if (place->arrangement != AS_LIST && *place->label) {
        writer_add(writer, place->label, TEXT_COLLAPSED);
        writer_add(writer, place->arrangement == AS_LINES ? ": " : " ", TEXT_COLLAPSED);
    }
    writer_append(writer, value);
}

/* Drops the zeros that pad decimals, so that "3.000" is not taken for thousands. */
static void trim_decimals(char *number, size_t kept) {
    char *point = strchr(number, '.'), *end = number + strlen(number);
    while (point && end > point + 1 + kept && end[-1] == '0')
        *--end = '\0';
    if (point && end == point + 1)
        *point = '\0';
}

/* The element's text with dates as in ISO 8601, and numbers unpadded. The caller frees it. */
static char *plain_value(const xmlNode *element) {
    char *text = g_strstrip(g_strdup(xml_text(element)));
    const char *name = xml_name(element);
    if (g_str_has_suffix(name, "Quantity") || strstr(name, "Percent"))
        trim_decimals(text, 0);
    else if (g_str_has_suffix(name, "Amount"))
        trim_decimals(text, 2);
    else if (strstr(name, "Date") && g_str_has_suffix(text, "T00:00:00"))
        *strrchr(text, 'T') = '\0';
    if (!strstr(name, "Date") || strlen(text) != CII_DATE_DIGITS ||
        strspn(text, "0123456789") != CII_DATE_DIGITS)
        return text;
    char *date = g_strdup_printf("%.4s-%.2s-%.2s", text, text + 4, text + 6);
    g_free(text);
    return date;
}

static void write_value(const Invoice *invoice, const xmlNode *element, TermKind kind,
                        Place *place) {
    g_autofree char *text = plain_value(element);
    const char *unit = xml_attribute(element, "unitCode");
    const char *currency = xml_attribute(element, "currencyID");
    if (!*text || term_is_default(kind, text))
        return;
    Writer value = {0};
    writer_add(&value, term_code_name(kind, text), TEXT_COLLAPSED);
    if (strstr(xml_name(element), "Percent"))
        writer_add(&value, "%", TEXT_COLLAPSED);
    writer_gap(&value, GAP_SPACE);
    if (unit)
        writer_add(&value, term_unit_name(unit), TEXT_COLLAPSED);
    /* The label tells another currency, so that one label never has two amounts. */
    if (currency && !invoice->currency) {
        writer_add(&value, currency, TEXT_COLLAPSED);
    } else if (currency && !strstr(invoice->currency, currency)) {
        add_words(place, "in");
        add_words(place, currency);
    }
    write_labelled(place, &value);
}

/* Writes the element's values as one. A group within another stands in brackets. */
static void write_joined(Invoice *invoice, const xmlNode *element, Arrangement arrangement,
                         Place *place) {
    Writer joined = {0}, value = {0};
    write_children(invoice, element, &(Place){.writer = &joined, .arrangement = arrangement});
    bool is_inner = place->arrangement == AS_GROUP && joined.text.length > 0;
    writer_add(&value, is_inner ? "(" : "", TEXT_COLLAPSED);
    writer_append(&value, &joined);
    writer_add(&value, is_inner ? ")" : "", TEXT_COLLAPSED);
    write_labelled(place, &value);
}

static void write_element(Invoice *invoice, const xmlNode *element, Place place) {
    const Term *term = term_of(invoice, element);
    TermKind kind = term ? term->kind : TERM_PLAIN;
    if (kind == TERM_OMITTED || xml_is_opaque(element))
        return;
    if (term)
        add_words(&place, words_of_term(term, element));
    else
        add_words_of_name(&place, xml_name(element));
    if (place.arrangement == AS_LINES && (kind == TERM_ITEM || kind == TERM_TOTALS))
        place.writer = kind == TERM_ITEM ? &invoice->items : &invoice->totals;
    if (!xml_child(element, NULL))
        write_value(invoice, element, kind, &place);
    else if (kind == TERM_GROUP || kind == TERM_ITEM || kind == TERM_ALLOWANCE)
        write_joined(invoice, element, AS_GROUP, &place);
    else if (kind == TERM_LIST)
        write_joined(invoice, element, AS_LIST, &place);
    else
        write_children(invoice, element, &place);
}

/* CII puts the postcode first, and an envelope puts it before the city. */
static void write_children(Invoice *invoice, const xmlNode *parent, const Place *place) {
    const xmlNode *city = xml_child(parent, "CityName");
    const xmlNode *postcode = city ? xml_child(parent, "PostcodeCode") : NULL;
    FOR_CHILDREN(child, parent, NULL) {
        if (child == city && postcode)
            write_element(invoice, postcode, *place);
        if (child != postcode)
            write_element(invoice, child, *place);
    }
}

static bool is_invoice(const xmlNode *root) {
    return xml_is_any(root, " CrossIndustryInvoice CrossIndustryDocument ") ||
           xml_child(root, "HeaderExchangedDocument") ||
           (xml_is_any(root, " Invoice CreditNote ") && root->ns &&
            xmlStrstr(root->ns->href, (const xmlChar *)"oasis:names:specification:ubl"));
}

bool invoice_write(const xmlNode *root, Writer *writer) {
    if (!is_invoice(root))
        return false;
    const xmlNode *currency = xml_child(root, "DocumentCurrencyCode");
    Invoice invoice = {.terms = g_hash_table_new(g_str_hash, g_str_equal),
                       .currency =
                           xml_text(currency ? currency : xml_find(root, "InvoiceCurrencyCode"))};
    for (size_t i = 0; i < TERM_COUNT; i++)
        g_hash_table_insert(invoice.terms, (void *)TERMS[i].path, (void *)&TERMS[i]);
    if (xml_is(root, "CreditNote") && !xml_child(root, "CreditNoteTypeCode"))
        writer_add(&invoice.head, "Document type: credit note", TEXT_COLLAPSED);
    write_children(&invoice, root, &(Place){.writer = &invoice.head});
    Writer *parts[] = {&invoice.head, &invoice.items, &invoice.totals};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        writer_gap(writer, GAP_LINE);
        writer_append(writer, parts[i]);
    }
    g_hash_table_destroy(invoice.terms);
    return true;
}

bool invoice_xml_read(Bytes bytes, Buffer *text) {
    g_autoptr(xmlDoc) tree = xml_parse(bytes, NULL, &(Error){0});
    Writer writer = {0};
    bool is_read = invoice_write(xml_root(tree), &writer) && !writer.is_full;
    if (is_read && buffer_add(text, writer.text.data, writer.text.length))
        buffer_add_text(text, "\n");
    buffer_free(&writer.text);
    return is_read;
}
