/* The places where a document has a number or a date, and their features. */
#ifndef EXTRACTION_CANDIDATES_SCORING_FIGURES_H
#define EXTRACTION_CANDIDATES_SCORING_FIGURES_H

#include "extraction/candidates/scoring/features.h"

typedef struct {
    const Value *value;
    WordRange words, before, above;
    uint32_t same;    /* the first figure with this value, whatever its sign */
    uint32_t repeats; /* how many have it */
    uint32_t rank;    /* how many different amounts are larger, or dates earlier */
    ClassSet label;
    ClassSet elsewhere;            /* the labels of all that have this value */
    ClassSet first, last, largest; /* the classes among whose figures it is that */
    ClassSet whole;                /* the labels of the sums that it is a part of */
    unsigned sums;
    bool is_partial;
} PlacedValue;

/* The whole values in their order, and then the partial ones. */
typedef struct {
    const PlacedValue *items;
    size_t count;
    bool are_dates, has_money;
} PlacedValues;

/* The result lives in the arena. False without memory. */
bool figures_list(const WordList *list, const Values *values, bool dates, Arena *arena,
                  PlacedValues *figures);

void figure_features(FeatureSink *sink, const PlacedValues *figures, size_t index);

#endif
