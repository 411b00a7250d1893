/* One run's records, matched with the golden labels and counted. */
#ifndef CLI_SCORE_SCORECARD_H
#define CLI_SCORE_SCORECARD_H

#include "cli/output/record.h"
#include "cli/score/compare.h"

/* Counts of values. Mistakes come in clusters, a document at a time, so the interval needs the
 * sums of squares and products of each document's counts too. */
typedef struct {
    size_t counts[OUTCOMES], total, documents;
    double right_squares, products, total_squares;
} Tally;

typedef struct {
    double low, high;
} Interval;

/* The record and the verdicts for one label. */
typedef struct {
    const char *id; /* of its record; NULL if there is none */
    Record record;
    const char *text; /* of the document, if it was kept */
    size_t text_length, text_start;
    const Verdict *verdicts;
    size_t verdict_count, mistakes, missed_rows;
} Entry;

typedef struct {
    Golden *golden;
    Arena arena;
    bool keeps_text;
    Entry *entries; /* [golden->label_count] */
    Tally *fields;  /* [golden->field_count] */
    Tally values, documents;
    size_t failed, missing, unlabelled, ambiguous;
} Scorecard;

/* Open, add records, count, free. */
void scorecard_open(Scorecard *card, Golden *golden);
/* Copies the record. Fails if its label already has one. */
bool scorecard_add(Scorecard *card, const Record *record, Error *error);
/* Only the matching of scorecard_add: gives the id's entry, or NULL if it has no label. */
bool scorecard_claim(Scorecard *card, const char *id, Entry **entry, Error *error);
/* Adds the records of a file. */
bool scorecard_read(Scorecard *card, const char *path, Error *error);
void scorecard_count(Scorecard *card);
void scorecard_free(Scorecard *card);

/* Adds one document's counts. */
void tally_add(Tally *tally, const size_t counts[OUTCOMES]);
double tally_accuracy(const Tally *tally);
/* The size of a sample of independent values with the same variance as this ratio has over
 * documents. Where all are right or all wrong there is no variance, and each document counts once.
 */
double tally_effective_size(const Tally *tally);
/* Wilson's 95% interval, at the tally's effective sample size. */
Interval tally_interval(const Tally *tally);
/* The effective size at which a tally without a mistake has its interval above that accuracy. */
size_t tally_size_needed(double accuracy);

#endif
