/* What a document's pages print, and the roles that their labels suggest. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_PRINTED_H
#define EXTRACTION_EVIDENCE_INVOICE_PRINTED_H

#include "extraction/evidence/invoice/facts.h"

enum {
    PRINTED_TOTAL = 1 << 0,
    PRINTED_TAX = 1 << 1,
    PRINTED_DATE = 1 << 2,
    PRINTED_DUE_DATE = 1 << 3,
    PRINTED_NUMBER = 1 << 4,
};

typedef struct {
    Buffer facts;        /* dates, numbers and invoice numbers, tagged with their PRINTED_ bits */
    const char *letters; /* of the whole text, as in a Fact */
} Printed;

/* It starts as {0}, and also lives in the arena. A NUL follows the text. Fails only for lack of
 * memory; free it either way. */
bool printed_read(Printed *printed, const char *text, size_t length, const ValueReader *reader,
                  Arena *arena, Error *error);
/* For a text, this takes time linear in the document. */
bool printed_has(const Printed *printed, const Fact *fact);
void printed_free(Printed *printed);

#endif
