/* A queue that reads files on several cores, and gives their documents in the order of the files.
 * For one thread. Plain text is decoded as it is added, and starts neither thread nor process. */
#ifndef CLI_INPUT_READ_AHEAD_H
#define CLI_INPUT_READ_AHEAD_H

#include "cli/input/document.h"

typedef struct ReadAhead ReadAhead;

ReadAhead *read_ahead_open(const Options *options, ExtractReadOptions reading);
/* Whether another file would keep the readers busy, within the bounds on memory. */
bool read_ahead_has_room(ReadAhead *queue);
bool read_ahead_is_empty(const ReadAhead *queue);
/* Takes over the document. One that is a loaded file is read; any other only waits its turn. */
void read_ahead_add(ReadAhead *queue, Document *document, bool must_read);
/* Appends a Document * for each document of the oldest file, if that is ready. With `may_wait`, it
 * first waits until any file is ready, for a fraction of a second at most. */
bool read_ahead_take(ReadAhead *queue, bool may_wait, Buffer *documents);
/* Ends the readings that are under way. */
void read_ahead_close(ReadAhead *queue);

#endif
