/* The document's own number and date, among those of orders, deliveries and accounts. */
#include <string.h>

#include "extraction/candidates/cues/cues.h"

#define DOCUMENT                                                                                   \
    " invoice| inv |rechnung| factu| fattura| faktur| fatura| receipt| bill | credit note| memo |" \
    " gutschrift| avoir| kreditnota| quittung|請求書|发票"
#define ANOTHER                                                                                    \
    " order| po |bestell|auftrag| commande| pedido| ordine| deliver|liefer|livraison| ship|"       \
    " original| against| previous|abrechnung"

static const char NOT_ITS_NUMBER[] =
    ANOTHER "| date|datum| total|betrag|summe| to | customer| client|kunde|klant| account|adress|"
            " address|empf";
static const char ISSUED[] = DOCUMENT "| date|datum| issue| fecha| data | dato |発行日|日期";
#define DUE " due |llig|zahlbar|chéance| verval| vencim| scadenza|forfall|rfall| payable|期限"
static const char ANOTHER_DAY[] = ANOTHER
    "|" DUE "| pay| by | until| bis | period|zeitraum|leistung| service| prestation| expir| valid|"
    " arriv| depart";

static unsigned due_cue(const Label *label) {
    return words_have(&label->before, DUE "| pay by") || words_have(&label->above, DUE) ? CUE_DUE
                                                                                        : 0;
}

void cues_of_dates(const Grid *grid, ValueList dates, unsigned *cues) {
    unsigned first = CUE_FIRST_DATE;
    for (size_t i = 0; i < dates.count; i++) {
        Label label = grid_label(grid, dates.items[i].span);
        bool issued = words_have(&label.before, ISSUED) ||
                      (words_have(&label.above, ISSUED) && !words_have(&label.above, ANOTHER_DAY));
        cues[i] = due_cue(&label);
        if (dates.items[i].doubtful || words_have(&label.before, ANOTHER_DAY) ||
            (!issued && words_have(&label.above, ANOTHER_DAY)))
            continue;
        cues[i] |= CUE_PLAIN_DATE | first | (issued ? CUE_ISSUED : 0);
        first = 0;
    }
}

unsigned cues_of_partial_date(const Grid *grid, TextSpan span) {
    Label label = grid_label(grid, span);
    Words last = words_last(&label.before);
    return words_have(&last, ISSUED) && !words_have(&label.before, ANOTHER_DAY) ? ROLE_ISSUE_DATE
                                                                                : due_cue(&label);
}

/* Less a label that touches it, as in "No:1042". */
static TextSpan after_label(const Grid *grid, TextSpan word) {
    for (size_t at = word.start; at < word.end; at++)
        if (grid->text[at] == ':' || grid->text[at] == '#')
            word.start = at + 1;
    return word;
}

/* As "CS" is in "CS 10012". */
static bool is_series(const Grid *grid, TextSpan word) {
    size_t length = word.end - word.start;
    Words words = grid_words(grid, word);
    return length > 0 && length <= 3 && !words_have(&words, DOCUMENT "| no | nr | n | id ") &&
           strspn(grid->text + word.start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == length;
}

/* As "Invoice" and "Credit note no." do, and "Invoice for project" does not. */
static bool names_number(const Words *label) {
    Words last = words_last(label);
    return words_have(label, DOCUMENT) && !words_have(label, NOT_ITS_NUMBER) &&
           words_have(&last, DOCUMENT "| note | no | nr | n | n°| nº| º |num| id | ref |番号");
}

void find_document_numbers(const Grid *grid, const Values *values, Buffer *phrases) {
    unsigned first = CUE_FIRST_NUMBER;
    for (const Cell *cell = grid->cells; cell < grid->end; cell++) {
        TextSpan previous = {0, 0};
        for (size_t at = cell->span.start; at < cell->span.end;) {
            TextSpan word = after_label(grid, grid_next_word(grid, cell->span, &at));
            TextSpan series = previous;
            previous = word;
            if (grid_count_digits(grid, word) == 0 || grid->text[word.start] == '(' ||
                values_claim(values, word))
                continue;
            word.start = is_series(grid, series) ? series.start : word.start;
            Label label = grid_label(grid, word);
            if (!names_number(&label.before) && !names_number(&label.above))
                continue;
            add_phrase(phrases, word, CUE_NUMBER | first);
            first = 0;
        }
    }
}
