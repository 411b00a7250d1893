/* Runs of a document's words as candidates. A run's score is a sum over its start, its words, the
 * gaps that it crosses and its end, so scoring all of them takes time linear in the text. */
#ifndef EXTRACTION_CANDIDATES_SCORING_RUNS_H
#define EXTRACTION_CANDIDATES_SCORING_RUNS_H

#include "extraction/candidates/scoring/features.h"

enum { MAX_RUN_WORDS = 40 };

/* At a cell's end a run goes on in reading order, or else down its column. */
typedef struct {
    uint32_t first, last;
    uint32_t count; /* of its words */
    bool is_column;
} WordRun;

/* What a word adds to a run. */
typedef struct {
    float start, end;
    float next, down; /* by going on from it to the next word, or to the cell below */
    float best;       /* the score of the best run that starts with it */
} WordScores;

typedef struct {
    const WordList *list;
    WordScores *words;               /* [list->count] */
    float has[8 * sizeof(ClassSet)]; /* for each class that a run has */
    float length[MAX_RUN_WORDS + 1];
} RunScores;

/* A run that grows word by word. */
typedef struct {
    WordRun run;
    ClassSet classes;
    float sum;
    bool has_turned; /* it has left the reading order */
} RunWalk;

/* `scores->words` has room for the sink's words. */
void runs_score(FeatureSink *sink, RunScores *scores);
void run_features(FeatureSink *sink, WordRun run);

RunWalk run_start(const RunScores *scores, size_t first, bool is_column);
/* False, with the walk unchanged, where it cannot go on. It may pass MAX_RUN_WORDS. */
bool run_grow(const RunScores *scores, RunWalk *walk);
float run_score(const RunScores *scores, const RunWalk *walk);
/* The best score of this run and of those that it can grow to. */
float run_best(const RunScores *scores, RunWalk walk);

/* Grows the walk from its start until it has these letters. Returns how many more its last word
 * has, or -1 if it has others. */
long run_follow(const RunScores *scores, RunWalk *walk, const char *letters, size_t count);

#endif
