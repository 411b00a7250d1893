/* What the words of a schema, a header or a line say about line items. */
#ifndef EXTRACTION_ROWS_ITEMS_VOCABULARY_H
#define EXTRACTION_ROWS_ITEMS_VOCABULARY_H

#include "extraction/rows/cells/names.h"

typedef enum { PART_TEXT, PART_QUANTITY, PART_PRICE, PART_AMOUNT, NO_PART } Part;

Part field_part(const ItemField *field);
/* The list's first field for the part, or NULL. */
const ItemField *part_field(const GrammarList *list, Part part);
/* Whether the list's fields have the names of a line item's. */
bool is_line_item_list(const GrammarList *list);

typedef enum { TAX_UNSTATED, TAX_EXCLUDED, TAX_INCLUDED } TaxBasis;

typedef struct {
    Part part;
    bool is_vague; /* as "Item" is, which may as well head an article number */
    TaxBasis basis;
    bool is_position; /* as "Pos" and "No." are */
} ColumnName;

ColumnName column_name(const char *text, TextSpan name);
TaxBasis field_basis(const ItemField *field);

typedef enum {
    CHARGE_GOODS,      /* or anything else */
    CHARGE_ADJUSTMENT, /* a discount, a surcharge or delivery */
    CHARGE_SUMMARY,    /* a sum, a tax or a payment */
} Charge;

/* One word decides, so this is for lines that already stand apart from the items. */
Charge line_charge(const char *text, TextSpan line);

typedef enum {
    LIST_INCLUDES,
    LIST_IS_SILENT,
    LIST_NEEDS_QUANTITY, /* it is silent on adjustments, but they would lack a field */
    LIST_EXCLUDES,
} ListWish;

/* What the list's description says of the line's kind of adjustment; of the kind that it wants
 * most; and of the options that are listed under an item. */
ListWish wish_for_adjustment(const GrammarList *list, const char *text, TextSpan line);
ListWish wish_for_adjustments(const GrammarList *list);
ListWish wish_for_add_ons(const GrammarList *list);

#endif
