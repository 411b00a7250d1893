/* Pairs the items of a golden array with those of a record's array, in any order. */
#ifndef CLI_SCORE_PAIRING_H
#define CLI_SCORE_PAIRING_H

#include "cli/score/golden.h"

typedef struct {
    const Value *want, *got;
    size_t want_count, got_count;
    /* Twice the pair's right values, plus 1 if it has no mistake. */
    int (*gain)(const Golden *golden, const Value *want, const Value *got);
    const Golden *golden;
} Pairing;

/* Fills `want_of`, [the larger count], by the place in `got`. A place past either count stands for
 * no item.
 *
 * Pairs without a mistake aside, up to 2,000 items get the pairing with the largest gain. More are
 * paired greedily by the values that they share, in about n log n steps. */
void pairing_find(const Pairing *pairing, size_t *want_of);

#endif
