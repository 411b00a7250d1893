/* The line on a terminal that shows how far a job is, how fast it goes and how long it has left. */
#ifndef CLI_JOB_PROGRESS_H
#define CLI_JOB_PROGRESS_H

#include "cli/input/documents.h"

typedef struct {
    bool on_terminal;
    double start, shown;
    DocumentReader *counter; /* runs ahead of the job; NULL once it has ended, or for a pipe */
    size_t total;
    bool total_is_known;
} Progress;

void progress_open(Progress *progress, const Options *options);
/* For documents that have been counted. */
void progress_open_counted(Progress *progress, size_t total);
/* `resumed` of the `done` came from the journal, and do not count towards the rate. The total
 * grows by the `surplus` of documents that containers were found to hold. `part` of the next
 * document is done too. */
void progress_update(Progress *progress, size_t done, size_t failed, size_t resumed, size_t surplus,
                     double part);
void progress_close(Progress *progress);

#endif
