/* The values that a leaf could plausibly have in place of its own, whatever the checks say. */
#ifndef EXTRACTION_CHECKS_REPAIR_ALTERNATIVES_H
#define EXTRACTION_CHECKS_REPAIR_ALTERNATIVES_H

#include "extraction/checks/evaluation.h"
#include "extraction/checks/repair/mentions.h"

typedef struct {
    Operand operand;
    const Mention *mention;
    const char *reading; /* one of the mention's, or NULL for its first with a minus */
    /* The document speaks for it: it is a likely reading, or better placed than the leaf's own. */
    bool is_strong;
    bool is_against_model; /* which was sure of the leaf's own */
} Alternative;

typedef LIST(Alternative) Alternatives;

/* Starts with the first two, and serves all of a document's leaves. */
typedef struct {
    Evaluation *evaluation;
    Mentions *mentions;
    uint8_t *claims; /* a bit for each byte of the text: it is some number's evidence */
} AlternativeFinder;

/* Adds those of an operand that has a leaf. */
void alternatives_find(AlternativeFinder *finder, Operand operand, Alternatives *found);
/* What the leaf would hold. False if the field's schema does not allow that. */
bool alternative_content(WorkLimit *limit, const Alternative *alternative, Content *content);

#endif
