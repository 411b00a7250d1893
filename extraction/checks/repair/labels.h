/* What the label before a number or a date says of it. */
#ifndef EXTRACTION_CHECKS_REPAIR_LABELS_H
#define EXTRACTION_CHECKS_REPAIR_LABELS_H

#include "extraction/checks/repair/mentions.h"

enum { FIT_OF_LABEL = 2 };

/* What a field's label would say. */
typedef struct {
    const char *role; /* one of those that a label shows, or NULL */
    Words words;      /* the telling ones of its name */
    bool is_rate;
} FieldName;

/* Only a field outside lists has a role. */
FieldName field_name(const char *key, const char *description, bool is_in_list);
/* 0 unless the mention is labelled as that field; else FIT_OF_LABEL, or more for a final total. */
int label_fit(const FieldName *name, const Mention *mention);

/* As a discount or a refund, which is often printed without its sign. */
bool is_labelled_credit(const Mention *mention);
bool is_labelled_rounding(const Mention *mention);

#endif
