/* The stems that several parts of the splitter look for, as words_have takes them. */
#ifndef EXTRACTION_SPLIT_VOCABULARY_H
#define EXTRACTION_SPLIT_VOCABULARY_H

#include <string.h>

#include "extraction/candidates/grid.h"

#define BILL_STEMS                                                                                 \
    " invoice | inv |rechnung | rechnungsn| rechnungs n| facture | factura | factuur | factuurn|"  \
    " fattura | faktura | fakturan| fatura | receipt | bill | credit note | debit note |"          \
    " credit memo | gutschrift| avoir | kreditnota | creditnota | quittung | kassenbon | recibo |" \
    " ricevuta | scontrino | kvitto | lasku |請求書|領収書|发票"
/* With these, a text mentions a bill or names a part of one, and is not its heading. */
#define MENTION_STEMS                                                                               \
    " to | for | your | this | the | on | per | see | re | with | by | and | is | of | ihre|"       \
    " zu | zur | für | auf | diese| votre | sur | uw | su | against| previous| last | paid | pay|" \
    " date|datum| total| amount|betrag| address|adress| period| order| ref| item| line| detail|"    \
    " summary| terms"

static inline size_t words_count(const Words *words) {
    size_t count = 0;
    for (const char *at = words->text + 1; *at; at++)
        count += *at == ' ';
    return count;
}

/* Whether the text starts with one of the stems, each of which starts with a space. */
static inline bool words_start_with(const Words *words, const char *stems) {
    while (*stems) {
        size_t size = strcspn(stems, "|");
        if (strncmp(words->text, stems, size) == 0)
            return true;
        stems += size + (stems[size] == '|');
    }
    return false;
}

#endif
