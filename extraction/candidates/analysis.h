/* What code finds in a document before the model sees it. */
#ifndef EXTRACTION_CANDIDATES_ANALYSIS_H
#define EXTRACTION_CANDIDATES_ANALYSIS_H

#include "extraction/candidates/candidates.h"
#include "extraction/candidates/passages.h"

/* How much longer the caller's text is than the analysis's, up to the offset `at` of the latter. */
typedef struct {
    size_t at, bytes, code_points;
} TextShift;

typedef struct {
    Arena arena;
    const char *text; /* with its soft hyphens printed or left out, as the model sees them */
    size_t length;
    const TextShift *shifts; /* [shift_count], one for each soft hyphen */
    size_t shift_count;
    bool own_scale;    /* the schema or the instructions speak of thousands, millions or a scale */
    bool is_seen_scan; /* the text is OCR's, and the model sees the page and may read it better */
    const Conventions *conventions; /* of the document, if the text is a part of one */
    const FieldPlans *plans;        /* or NULL, and then nothing is scored */
    Values values;
    Candidates candidates;
    Passages passages;
    Scored scored;
    Ranking *rankings; /* of the fields that were last asked for */
} Analysis;

/* Both fail only for lack of memory; free the arena either way. */
bool analysis_copy_text(Analysis *analysis, const char *text, size_t length);
/* Finds the values, candidates and passages, which take many times the text's memory. */
bool analysis_run(Analysis *analysis, const ValueReader *reader, bool trust_locale, Error *error);
/* The scores of a field's candidates, or NULL if the field is NULL or has no weights. They are
 * found when first asked for, without allocating, and may change at the next call. */
const Ranking *analysis_ranking(const Analysis *analysis, const FieldPlan *field);
/* The probability that the field's weights alone give to a scalar. The field has weights. */
double analysis_share(const Analysis *analysis, const FieldPlan *field, const Json *value);
TextShift analysis_shift(const Analysis *analysis, size_t offset);

#endif
