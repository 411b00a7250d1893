/* A job's documents, in order: each is read, or has the record that an earlier run made of it. */
#ifndef CLI_JOB_INTAKE_H
#define CLI_JOB_INTAKE_H

#include "cli/job/journal.h"

typedef struct Intake Intake;

/* `journal` may be NULL. With `joins`, each file gives one document, as document_join makes it. */
Intake *intake_open(const Options *options, ExtractReadOptions reading, Journal *journal,
                    bool joins, Error *error);
/* Starts to read more files, as far as there is room. Never waits. */
void intake_read_ahead(Intake *intake);
/* The next document, for the caller to release. Never FETCH_FAILED. FETCH_LATER also after a short
 * wait for a file that is being read. */
Fetch intake_next(Intake *intake, bool may_wait, Document **document);
/* Call once the document's record is in the journal. After a file's last document, it notes the
 * file's stamp and members there, so that a later run need not open it to know that it is done. */
bool intake_finish(Intake *intake, const Document *document, Error *error);
/* How many more documents than files there have been so far. */
size_t intake_surplus(const Intake *intake);
void intake_close(Intake *intake);

#endif
