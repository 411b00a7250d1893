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

/* A string that should be copied, from its opening quote on. Starts as {0}. */
typedef struct {
    char letters[MAX_PASSAGE];
    size_t count;
    char last;     /* the last letter, in the model's case */
    size_t marks;  /* bytes since the last letter */
    size_t marked; /* letters before the latest such byte */
    char sign; /* the latest of them since the last letter, but for spaces, commas and escapes */
    bool escaped, opened, closed;
    bool in_bracket; /* one has opened since the last letter */
    bool lost;       /* too long to follow, or with \u escapes */
} Copy;

void copy_add(Copy *copy, const char *bytes, size_t length);
float copy_cost(const Copy *copy, const Analysis *analysis, CandidateList phrases);

#endif
