/* What kind of thing a field holds, judged from its schema. */
#ifndef EXTRACTION_CANDIDATES_FIELD_KIND_H
#define EXTRACTION_CANDIDATES_FIELD_KIND_H

#include "extraction/profile/profile.h"
#include "grammar/grammar.h"

typedef enum {
    FIELD_OTHER,
    FIELD_ISO_DATE,
    FIELD_PRINTED_DATE, /* the schema asks for the document's own spelling */
    FIELD_DATE,         /* the schema does not say how to spell it */
    FIELD_NUMBER,
    FIELD_AMOUNT, /* of money */
    FIELD_CURRENCY,
    FIELD_COPY,   /* other text that is asked for as printed, or has a role */
    FIELD_OPTION, /* of an enum or a boolean */
    FIELD_KINDS
} FieldKind;

static inline bool kind_is_number(FieldKind kind) {
    return kind == FIELD_NUMBER || kind == FIELD_AMOUNT;
}

/* What a field's candidates are, as far as a profile scores them. */
typedef enum { VALUE_ANY, VALUE_TEXT, VALUE_NUMBER, VALUE_DATE, VALUE_OPTION } ValueType;

ValueType kind_value_type(FieldKind kind);
/* VALUE_ANY for NULL. */
ValueType scorer_value_type(const Scorer *scorer);
/* As a profile spells it. */
const char *value_type_name(ValueType value_type);

/* For a value of the slot that starts with this byte, if its role or its weights call for that
 * type. Never FIELD_OPTION. */
FieldKind field_kind(const Slot *slot, ValueType value_type, char first);
/* The role that its name gives it, or NULL: "total" has one, and "line_total" has none. `parent` is
 * the key of its object, or NULL within a list. `*is_printed` becomes false if the description asks
 * for something other than what its name would label. */
const Scorer *field_role(const ExtractProfile *profile, const Slot *slot, const char *parent,
                         bool *is_printed);

/* How the schema asks for an identifier. */
typedef enum { PREFIX_UNSAID, PREFIX_AS_PRINTED, PREFIX_ASKED } PrefixRule;

PrefixRule field_prefix_rule(const Slot *slot);

typedef enum {
    UNITS_UNSAID,
    UNITS_MONEY, /* by its name, so that the digits alone can only mean the scaled amount */
    UNITS_WHOLE, /* "in whole dollars", "not in thousands" */
    UNITS_OWN,   /* "in millions", or "as printed" */
} Units;

Units field_units(const Slot *slot);
/* Whether a schema's text or an instruction asks for a scale, such as "amounts in millions". */
bool text_asks_for_scale(const char *text);

#endif
