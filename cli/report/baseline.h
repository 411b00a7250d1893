/* What changed between an earlier run and this one, and whether that is a real drop. */
#ifndef CLI_REPORT_BASELINE_H
#define CLI_REPORT_BASELINE_H

#include "cli/score/scorecard.h"

/* A value that is a mistake in one run and not in the other, or another mistake in each. */
typedef struct {
    const Label *label;
    const Verdict *mistake;
    const Value *before, *now; /* NULL where a run has no value */
} Change;

typedef struct {
    Buffer worse, better;                     /* [Change] */
    Buffer changed;                           /* [Change], mistakes in both runs */
    size_t documents_worse, documents_better; /* by their number of mistakes */
    double p_value;                           /* of the sign test */
    bool dropped;
    Error reason; /* if it dropped */
} Comparison;

/* Both cards are counted, against the same golden file. A lost or emptied record and a lost array
 * item are always a drop. So is a fall of more than `max_drop`, over all fields or in one, and a
 * smaller one beyond chance. Only documents that have data in `before` count towards a drop. */
void baseline_compare(Comparison *comparison, const Scorecard *before, const Scorecard *now,
                      double max_drop);
void baseline_free(Comparison *comparison);

#endif
