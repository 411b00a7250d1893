/* Follows one value while the model writes it, and says how well the document supports each way
 * of going on. It forbids nothing: the sampler weighs its costs against the model's scores. */
#ifndef EXTRACTION_SAMPLER_PENALTY_H
#define EXTRACTION_SAMPLER_PENALTY_H

#include "extraction/candidates/analysis.h"

/* Costs are in the units of logits. */
#define COST_UNSUPPORTED 8.0F /* of leaving the document */
#define MAX_STEERING 4.6F     /* over one value: odds of a hundred to one */

/* Shares of the probability that the grammar leaves open. */
#define SURE 0.9F
#define FAIRLY_SURE 0.75F
#define LIKELY 0.5F

typedef enum {
    TRACK_LOST,  /* the text is no candidate's spelling, nor the start of one */
    TRACK_OPEN,  /* it may become one */
    TRACK_ENDED, /* it is one, and then bytes that the grammar takes after its value */
} Track;

typedef struct {
    Track track;
    const Candidate *candidate; /* if ended */
    float cost;
} Progress;

/* `text` is all of a value so far; `matcher` stands before it, and is left unchanged. Only
 * candidates whose values the schema takes count. */
Progress track_candidates(CandidateList list, Matcher *matcher, const char *text, size_t length);
/* The same for a value that has not ended within `text`, and for a number that ends with it. */
Progress track_open(CandidateList list, Matcher *matcher, const char *text, size_t length);
Progress track_end(CandidateList list, Matcher *matcher, const char *text, size_t length);

/* Whether the matcher takes a value and then some more bytes. */
bool matcher_takes(Matcher *matcher, const char *value, size_t length, const char *after,
                   size_t after_length);

/* Of null, in a field that the document could fill from this list. */
float null_penalty(CandidateList list);

/* Of any other value. */
float value_penalty(CandidateList list);
/* Of a text that starts as an enum's or a boolean's value does, or goes on past it. `*is_open` says
 * whether some value is longer. */
float option_penalty(const Ranking *ranking, const char *text, size_t length, bool *is_open);

#endif
