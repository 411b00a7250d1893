/* The JSON text of an answer, as it grows from the bytes that the model writes.
 *
 * The two differ where the model spells a candidate the document's way, as in 1.234,56. Such bytes
 * are held until the value ends, and the candidate's own value then goes into the text. */
#ifndef EXTRACTION_SAMPLER_ANSWER_H
#define EXTRACTION_SAMPLER_ANSWER_H

#include "extraction/sampler/copy.h"
#include "extraction/sampler/penalty.h"
#include "extraction/sampler/row_tracker.h"

/* How the model stood to some tokens. */
typedef struct {
    float probability;
    float share;       /* of the probability that the grammar left open */
    float steering;    /* by how much their logits fell short of the model's own choices */
    float backing;     /* their share once the costs have been taken off all logits */
    float cost;        /* the highest of their own */
    float rival_share; /* the most that one of them left to other tokens, as for `backing` */
    bool is_overruled; /* one of them took the place of what the model was fairly sure of */
} Odds;

#define CERTAIN ((Odds){.probability = 1, .share = 1, .backing = 1})

/* One for each value of the text, containers too, in the order of their starts. */
typedef struct {
    Odds odds;
    bool listed;       /* by enum or const */
    const char *doubt; /* the warning that its conversion calls for, or NULL */
    bool is_tracked;
    bool own_scale;        /* a number that is asked for in thousands, say, or as printed */
    const FieldPlan *plan; /* or NULL */
} Field;

enum { MAX_HELD = 4 * MAX_SPELLING, MAX_CELL_TEXT = 4 * MAX_CELL_BYTES };

typedef struct {
    Matcher *matcher; /* after `text` */
    Buffer text;
    Buffer fields; /* Field */
    Buffer cuts;   /* JSON pointers of what the schema cut short, each with a NUL after it */
    const Analysis *analysis; /* NULL without aids */
    RowTracker *rows;         /* NULL unless the schema has a list of objects */

    FieldKind following;   /* FIELD_OTHER unless a guide follows the current value */
    CandidateList offered; /* to that value */
    char held[MAX_HELD];
    size_t held_length;
    size_t held_lead; /* bytes before the digits of a number in quotes; otherwise 0 */
    Copy copy;
    size_t value_start; /* in `text` */
    char decimal_mark;  /* that an earlier number took where the document leaves it open, or 0 */
    /* Within a string that may yet get its prefix, or give way to null: where its letters start in
     * `text`, and the matcher before its quote. Otherwise the start is 0. */
    size_t identifier_start;
    Matcher *before_identifier;
    Odds next_odds; /* of tokens that lead up to the next value */
} Answer;

typedef struct {
    MatchResult result;
    float cost; /* of going against the document */
} Verdict;

/* False without memory; close it all the same. */
bool answer_open(Answer *answer, const Grammar *grammar);
void answer_close(Answer *answer);
void answer_start(Answer *answer, const Analysis *analysis);

/* Whether these bytes can come next. The answer stays as it is. */
MatchResult answer_test(const Answer *answer, const char *bytes, size_t length);
Verdict answer_weigh(const Answer *answer, const char *bytes, size_t length);
/* The part of that cost which is for leaving the cell that a table's row has for the value. */
float answer_row_cost(const Answer *answer, const char *bytes, size_t length);
/* Adds bytes that can come next. */
void answer_add(Answer *answer, const char *bytes, size_t length, Odds odds);
/* Of the tokens chosen so far for the value that is being written or led up to. */
Odds answer_odds(const Answer *answer);

/* That value's plan, or NULL. */
const FieldPlan *answer_field_plan(const Answer *answer);

/* What its row has for the member that is being written, if that has been copied so far; then
 * `text` [MAX_CELL_TEXT] gets the member's bytes. Otherwise NULL. */
const ExpectedCell *answer_cell(const Answer *answer, char *text, size_t *length);

/* How much of the text will not change any more. A string that may be revised is left out whole. */
size_t answer_settled_length(const Answer *answer);

/* Whether the latest value is one that the schema lists. */
bool answer_in_enum(const Answer *answer);
bool answer_is_in_number(const Answer *answer);
/* A number at the root has no closing byte: it ends when the model writes something else. */
bool answer_is_open_ended(const Answer *answer);
Verdict answer_weigh_end(const Answer *answer);
void answer_end(Answer *answer, Odds odds);

/* As matcher_may_cut. */
bool answer_may_cut(const Answer *answer);
/* Records that the model wanted these bytes, for which the schema had no room. */
void answer_note_cut(Answer *answer, const char *bytes, size_t length);

static inline bool answer_failed(const Answer *answer) {
    return answer->text.failed || answer->fields.failed || answer->cuts.failed ||
           (answer->rows && answer->rows->failed);
}

#endif
