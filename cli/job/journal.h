/* The records of a job's finished documents, kept beside its output for --resume.
 *
 * The first line is JSON: the format's version and hashes of schema, model and options. Each other
 * line is `CHECKSUM KEY RECORD`, where the key is a hash of the document's id and bytes, and the
 * checksum covers the rest of the line. A run only adds lines until it ends. Failures are not kept.
 * A key that starts with "L" belongs to a container, and has a listing in place of a record. One
 * that starts with "S" is a stamp, a hash of a file's id, size, inode and times, and has the key of
 * the file's bytes at that time. A reader may ignore both kinds.
 */
#ifndef CLI_JOB_JOURNAL_H
#define CLI_JOB_JOURNAL_H

#include "cli/input/document.h"
#include "cli/input/text/stream.h"
#include "cli/output/output.h"
#include "cli/session.h"

typedef struct Journal Journal;

/* Call once the model is found. With --resume it loads an earlier journal and the output's own
 * records, or refuses a journal of another job. Without, it starts afresh. `*opened` stays NULL
 * where none can be kept. Prints what goes wrong. */
Status journal_open(Journal **opened, const Output *output, const Session *session);

/* The rest accept NULL. */

/* Gives a file that is yet to be loaded its stamp. If an earlier run met that stamp, also gives it
 * the key of its bytes, appends its record if there is one, and returns true. */
bool journal_find_unchanged(Journal *journal, Document *file, Buffer *record);
/* Notes the stamp of the document's file, if it has one. */
bool journal_add_stamp(Journal *journal, const Document *document, Error *error);
/* Gives a document that is not yet converted its key. Appends the record that an earlier run made
 * of it, if there is one; for a file that is gone, the last one with its id. */
bool journal_find(Journal *journal, Document *document, Buffer *record);
/* For a document that failed: appends its earlier record, unless the journal shows that the
 * document has changed since. */
bool journal_find_fallback(Journal *journal, const Document *document, Buffer *record);
bool journal_add(Journal *journal, const Document *document, const Buffer *record, Error *error);
/* The same for a line of JSON that lists the members of the container with that key. */
bool journal_find_listing(Journal *journal, const char *key, Buffer *listing);
bool journal_add_listing(Journal *journal, const char *key, const Buffer *listing, Error *error);
/* Notes that this run has that record for the document's id. */
bool journal_mark_seen(Journal *journal, const Document *document, const Buffer *record,
                       Error *error);
/* After the last document: appends the next earlier record whose id this run has not seen. */
Fetch journal_next_unseen(Journal *journal, Buffer *record, Error *error);
/* Call once the output is replaced. Without --resume, removes the lines of earlier runs. */
void journal_drop_superseded(Journal *journal);
/* Call before the output is closed. `remove` applies only to a journal that this run wrote. */
void journal_close(Journal *journal, bool remove);

#endif
