/* The documents that have golden values, in folds, and the profiles that are fitted to them. */
#ifndef CLI_LEARN_TRAINING_SET_H
#define CLI_LEARN_TRAINING_SET_H

#include "cli/input/document.h"
#include "cli/learn/answers.h"

enum { MIN_DOCUMENTS = 10, FOLDS = 10, NO_FOLD = FOLDS };

/* Starts as {0}. The golden file keeps only the labels that have a readable document. */
typedef struct {
    const Session *session;
    Golden golden;
    Answers answers;
    size_t count;
    Document **documents; /* [count], beside the labels */
    size_t *folds;        /* [count]; documents with equal texts share theirs */
    size_t unreadable;
} TrainingSet;

/* These print what goes wrong. Free the set either way. */
Status training_set_read_golden(TrainingSet *set, const Session *session);
Status training_set_read_documents(TrainingSet *set);

/* Fits the chosen members to the documents outside the fold. */
ExtractProfile *training_set_fit(const TrainingSet *set, const bool *chosen, size_t fold,
                                 Error *error);
void training_set_free(TrainingSet *set);

#endif
