/* What kind of thing a field holds, judged from its schema. */
#ifndef EXTRACTION_CANDIDATES_FIELD_KIND_H
#define EXTRACTION_CANDIDATES_FIELD_KIND_H

#include "extraction/candidates/cues/cues.h"
#include "grammar/grammar.h"

typedef enum {
    FIELD_OTHER,
    FIELD_ISO_DATE,
    FIELD_PRINTED_DATE, /* the schema asks for the document's own spelling */
    FIELD_DATE,         /* the schema does not say how to spell it */
    FIELD_NUMBER,
    FIELD_AMOUNT, /* of money */
    FIELD_CURRENCY,
    FIELD_COPY, /* other text that the schema asks for as printed, or a name, address or number */
    FIELD_KINDS
} FieldKind;

static inline bool kind_is_number(FieldKind kind) {
    return kind == FIELD_NUMBER || kind == FIELD_AMOUNT;
}

/* For a value of the slot that starts with this byte. */
FieldKind field_kind(const Slot *slot, Role role, char first);
/* Only a field whose whole name says so has a role: "total" does, and "line_total" does not. */
Role field_role(const Slot *slot);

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
