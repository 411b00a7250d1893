/* A field's right value in one document, and the candidates that come closest to beating it. */
#ifndef EXTRACTION_CANDIDATES_SCORING_CONTEST_H
#define EXTRACTION_CANDIDATES_SCORING_CONTEST_H

#include "extraction/candidates/scoring/ranking.h"

enum { MAX_RIGHT = 12, MAX_RIVALS = 20, MAX_NEAR_MISSES = 10 };

typedef struct {
    const Scored *scored;
    const FieldPlan *field;
    const Json *value; /* a scalar */
} Sample;

/* Equal candidates have equal bytes. */
typedef struct {
    uint32_t index;       /* of a figure or an option, or a run's first word; NOWHERE for null */
    uint32_t first, last; /* of an option's mention, or a run's count and last word */
    uint32_t form;        /* the mention's match, or whether the run goes down its column */
} Contender;

typedef struct {
    Contender contender;
    float score;
} Entrant;

/* Each list has its best first. */
typedef struct {
    Entrant right[MAX_RIGHT], rivals[MAX_RIVALS];
    Entrant near_misses[MAX_NEAR_MISSES]; /* runs that start right and end wrong */
    size_t right_count, rival_count, near_miss_count;
} Contest;

/* The ranking is that of the sample's field. No candidate is right if the document lacks the value.
 */
void contest_hold(const Sample *sample, const Ranking *ranking, Contest *contest);
/* The probability that the weights give to the right candidates. */
double contest_share(const Contest *contest);
void contender_features(FeatureSink *sink, const Scored *scored, Contender contender);

#endif
