/* Fits one scorer's weights to samples, on top of their fields' prior weights. */
#ifndef EXTRACTION_FITTING_TRAINING_H
#define EXTRACTION_FITTING_TRAINING_H

#include "extraction/candidates/scoring/contest.h"

typedef struct {
    double variance;                                /* of the weights before any sample is seen */
    double least;                                   /* smaller weights are left out */
    int rounds;                                     /* of finding rivals and fitting */
    bool has_words;                                 /* features may name the documents' words */
    bool (*keeps)(const Atom *atoms, size_t count); /* which features are fitted; NULL for all */
} Training;

/* Appends the field's values in an answer to `samples`, as Samples. */
void samples_add(const Scored *scored, const FieldPlan *field, const Json *answer, Buffer *samples);

/* Appends the weights as a JSON object. `*missed` gets the count of samples whose values are no
 * candidates, which are passed over. False without memory. */
bool train(const Sample *samples, size_t count, Training training, Buffer *out, size_t *missed);

#endif
