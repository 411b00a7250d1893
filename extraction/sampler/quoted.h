/* Small models write an amount as a string, "$19.31", whatever the schema says. Refusing the quote
 * leaves them in a place that they have never seen, so they may write it, and it is taken off. */
#ifndef EXTRACTION_SAMPLER_QUOTED_H
#define EXTRACTION_SAMPLER_QUOTED_H

#include "extraction/sampler/penalty.h"

typedef struct {
    MatchResult result;
    float cost;
    size_t lead;             /* bytes of the opening quote and any currency */
    size_t end;              /* just past the closing quote, or 0 before it */
    char bare[MAX_SPELLING]; /* if ended: the number as JSON spells it, or null */
    size_t bare_length;
    bool is_valid;              /* as it is */
    const Candidate *candidate; /* that it spells, or NULL */
} Quoted;

/* `text` is all of the value so far, from its quote on; `matcher` stands before it, and is left
 * unchanged. The digits are one of `numbers`, or any number that the schema takes. */
Quoted quoted_follow(CandidateList numbers, CandidateList currencies, Matcher *matcher,
                     const char *text, size_t length);

#endif
