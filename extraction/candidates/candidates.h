/* What a field could hold according to the document: texts that the model may write, each with
 * the JSON value that it then stands for. */
#ifndef EXTRACTION_CANDIDATES_CANDIDATES_H
#define EXTRACTION_CANDIDATES_CANDIDATES_H

#include "extraction/candidates/scoring/ranking.h"

enum { MAX_SPELLING = 96 };

/* Of equal spellings, the first of these counts. */
typedef enum {
    AS_READ,
    CONVERTED,
    SCALED,       /* by its word, or by its table's heading where the schema asks for that */
    BY_HEADING,   /* scaled by its table's heading, where the schema does not say */
    UNSCALED,     /* where neither of those applies */
    MUST_SCALE,   /* where the schema refuses the digits alone, as an integer does 3.75 */
    BY_LOCALE,    /* a date that the model read the other way */
    PROPOSED,     /* converted unless the model is sure of it as JSON, as it may be of 1.759 */
    GUESSED,      /* the likeliest of the currencies that share a sign */
    SIGN_CHANGED, /* as a credit note may call for */
} Origin;

/* What holds for the field that is being written. A candidate counts only if its needs do. */
enum {
    MAY_BE_POINT = 1 << 0, /* the answer's earlier numbers leave "." open as the decimal mark */
    MAY_BE_COMMA = 1 << 1,
    IS_POINT = 1 << 2, /* they have settled it */
    IS_COMMA = 1 << 3,
    SCALES_BY_WORD = 1 << 4,
    SCALES_BY_HEADING = 1 << 5,
    ASKS_WHOLE_UNITS = 1 << 6,
    HAS_OWN_SCALE = 1 << 7, /* such as millions, to which the model must convert */
    IS_NO_AMOUNT = 1 << 8,
    MAY_SCALE = 1 << 9,
    NEVER = 1 << 10,
};

/* Strings have their quotes. */
typedef struct {
    const char *spelling, *value;
    Origin origin;
    uint32_t figure; /* the first with its value, or NOWHERE */
    unsigned needs;
    size_t least_whole; /* of a partial number: digits before the point */
} Candidate;

/* In byte order of the spellings, then by origin. */
typedef struct CandidateList {
    const Candidate *items;
    size_t count;
    /* What is known of texts that were understood only in part: a number's significant digits, or
     * a day with question marks. The model's own reading of those is as good as a candidate. */
    const struct CandidateList *partial;
    unsigned facts;
    const Ranking *ranking; /* of the field that they are offered to, or NULL */
} CandidateList;

typedef struct {
    CandidateList kinds[FIELD_KINDS];
    CandidateList partial_numbers, partial_dates;
} Candidates;

/* `trust_locale` lets the user's locale overrule a model that reads 03/04 the other way.
 * The result lives in the arena. False without memory. */
bool candidates_list(const Scored *scored, const Values *values, bool trust_locale, Arena *arena,
                     Candidates *candidates);

CandidateList candidates_for(const Candidates *candidates, FieldKind kind, const Ranking *ranking,
                             unsigned facts);

static inline bool candidate_applies(CandidateList list, const Candidate *candidate) {
    return (candidate->needs & ~list.facts) == 0;
}

/* The run of candidates whose spellings start with these bytes. */
CandidateList candidates_starting(CandidateList list, const char *bytes, size_t length);

#endif
