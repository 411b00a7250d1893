/* The evidence that a file has beyond its text: the boxes of words, the confidence of OCR, and an
 * embedded e-invoice. It is added to a result's finished leaves. */
#ifndef EXTRACTION_EVIDENCE_FILE_EVIDENCE_H
#define EXTRACTION_EVIDENCE_FILE_EVIDENCE_H

#include "base/json.h"
#include "extraction/extract.h"
#include "extraction/job_config.h"

/* Starts as {0}, which stands for plain text. */
typedef struct {
    Buffer words;      /* ExtractWord, in the order of the text */
    Buffer form_feeds; /* size_t: their offsets in the text */
    Buffer invoice;
    Buffer text; /* only beside an invoice */
} FileEvidence;

/* `document` may be NULL. Fails only for lack of memory; free it either way. */
bool file_evidence_copy(FileEvidence *file, const ExtractDocument *document, Error *error);
/* Replaces the result's leaves by new ones in the arena. `value`
 * is the result's JSON, parsed. Fails only for lack of memory. */
bool file_evidence_apply(const FileEvidence *file, const JobConfig *config, const Json *value,
                         Arena *arena, ExtractResult *result, Error *error);
/* May be called again. */
void file_evidence_free(FileEvidence *file);

#endif
