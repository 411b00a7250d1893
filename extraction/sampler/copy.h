/* Follows a string that should be copied from the document, while the model writes it. */
#ifndef EXTRACTION_SAMPLER_COPY_H
#define EXTRACTION_SAMPLER_COPY_H

#include "extraction/candidates/analysis.h"

/* From its opening quote on. */
typedef struct {
    char letters[MAX_PASSAGE];
    size_t count;
    char last;     /* the last letter, in the model's case */
    size_t marks;  /* bytes since the last letter */
    size_t marked; /* letters before the latest such byte */
    char sign; /* the latest of them since the last letter, but for spaces, commas and escapes */
    bool escaped, opened, closed;
    bool goes_on; /* one of them is such as no value ends in */
    bool lost;    /* too long to follow, or with \u escapes */

    const Ranking *ranking; /* or NULL */
    /* As of the last token that was taken: the best score that it could still reach, and the first
     * word of the run that has that. */
    float reach;
    uint32_t first;
} Copy;

Copy copy_start(const Ranking *ranking);
void copy_add(Copy *copy, const char *bytes, size_t length);
/* Of what has been added since the last call, which this takes as settled. */
float copy_settle(Copy *copy, const Analysis *analysis);

#endif
