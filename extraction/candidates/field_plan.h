/* How each field of a schema is scored under a profile. */
#ifndef EXTRACTION_CANDIDATES_FIELD_PLAN_H
#define EXTRACTION_CANDIDATES_FIELD_PLAN_H

#include "extraction/candidates/field_kind.h"
#include "grammar/slots.h"

enum { MAX_NAME_WORDS = 7, MAX_ABOUT_WORDS = 12 };

typedef struct {
    const SchemaSlot *slot;
    ValueType value_type;
    const Scorer *role;    /* or NULL */
    const Scorer *prior;   /* its role's or its kind's, or NULL */
    const Scorer *learned; /* its own, or NULL */
    size_t order;          /* among the fields that have either */
    float max_cost, max_null_lead, sure;
    float firmness;       /* what its costs are multiplied by */
    double weights_part;  /* in a value's confidence, from 0 to 1; the rest is the model's */
    bool bounds_steering; /* an answer that the model thinks likely gives way only so far */
    bool null_meets_best; /* null is weighed against the best candidate, not against all together */
    uint32_t name[MAX_NAME_WORDS], about[MAX_ABOUT_WORDS]; /* stems of its key and description */
    size_t name_count, about_count;
    bool is_stated;          /* it asks what the document says, and for null if that is nothing */
    ClassSet answer_classes; /* those that affirm or deny */
} FieldPlan;

typedef struct {
    const ExtractProfile *profile;
    bool copies_text; /* a free string is taken for a run of the document's words */
    bool has_small_model;
    const FieldPlan *items;
    size_t count, scored_count;
    size_t most_options;
} FieldPlans;

/* Whether its weights know what it means, and score rivals for one value: the items of a list are
 * not one another's rivals. */
static inline bool field_is_known(const FieldPlan *field) {
    return (field->learned || (field->role && field->prior)) && !field->slot->is_repeated;
}

/* `plans` starts with its first three members. The rest lives in the arena, and refers to grammar
 * and profile. False without memory. */
bool field_plans_make(const Grammar *grammar, Arena *arena, FieldPlans *plans);
/* `plans` may be NULL. NULL for a slot that the schema does not name. */
const FieldPlan *field_plans_find(const FieldPlans *plans, const Slot *slot);

/* Fails for an "x-role" that the built-in profile lacks, or that does not suit its field's type. */
bool field_roles_check(const Grammar *grammar, Error *error);

#endif
