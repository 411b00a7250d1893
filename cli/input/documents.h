/* All the documents that the options name, one at a time: whole files, or rows of files. */
#ifndef CLI_INPUT_DOCUMENTS_H
#define CLI_INPUT_DOCUMENTS_H

#include "cli/input/document.h"
#include "cli/input/text/stream.h"

typedef struct DocumentReader DocumentReader;

/* Finds mistakes in the input options without reading a document. */
bool documents_check_options(const Options *options, Error *error);
/* Whether the documents are rows of JSONL or CSV. */
bool documents_are_rows(const Options *options);

DocumentReader *documents_open(const Options *options, Error *error);
/* The next of the shard, for the caller to load, read and release. Never FETCH_FAILED: a file or
 * row that cannot be read is a document with an error. */
Fetch documents_next(DocumentReader *reader, bool may_wait, Document **document);
/* Passes over one document without opening its file; false at the end. */
bool documents_skip(DocumentReader *reader);
void documents_close(DocumentReader *reader);

#endif
