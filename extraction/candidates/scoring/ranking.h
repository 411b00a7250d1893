/* Scores a field's candidates in one document by a log-linear model, and turns scores to costs. */
#ifndef EXTRACTION_CANDIDATES_SCORING_RANKING_H
#define EXTRACTION_CANDIDATES_SCORING_RANKING_H

#include "extraction/candidates/scoring/figures.h"
#include "extraction/candidates/scoring/options.h"
#include "extraction/candidates/scoring/runs.h"

/* What is scored of a document, whatever the field. */
typedef struct {
    WordList words;
    PlacedValues numbers, dates;
    ValueList currencies;
} Scored;

/* Costs are in the units of logits. */
#define COST_NULL                                                                                  \
    1.0F /* where nothing more is known: small models give it for a value that is there */

typedef struct {
    const FieldPlan *field;
    uint8_t *matches;
    RunScores runs;
    float *scores;       /* of each option, or of each figure that is the first with its value */
    float *place_scores; /* of each figure by itself */
    OptionMention *mentions; /* of each option, the first that has its score */
    float best;              /* of the candidates other than null */
    float null_score;
    float null_cost, value_cost; /* of which at most one is above 0 */
} Ranking;

/* Makes room for any field with up to that many options. False without memory. */
bool ranking_open(Ranking *ranking, const Scored *scored, size_t options, Arena *arena);
/* A sink for the field's features, with the profile's weights. */
FeatureSink ranking_sink(Ranking *ranking, const Scored *scored, const FieldPlan *field);
/* Scores all of the sink's field's candidates. Allocates nothing. */
void ranking_fill(Ranking *ranking, const Scored *scored, FeatureSink *sink);

const PlacedValues *scored_figures(const Scored *scored, const FieldPlan *field);
void null_features(FeatureSink *sink);

/* The score from which on a candidate costs nothing. */
float ranking_free_score(const Ranking *ranking);
float ranking_cost(const Ranking *ranking, float free_score, float score);

#endif
