/* What a job's documents share. */
#ifndef EXTRACTION_JOB_CONFIG_H
#define EXTRACTION_JOB_CONFIG_H

#include "engine/run/sequence.h"
#include "extraction/candidates/field_plan.h"
#include "extraction/values/values.h"
#include "grammar/parts.h"

enum { MAX_TABLES = 32 };

typedef struct {
    Model *model;
    SequenceGroup *group;
    const Grammar *grammar; /* NULL for prose */
    Tokenizer *tokenizer;
    struct Prompt *prompt;
    size_t prefix_tokens; /* with an estimate of the rest, if it is far too long */
    bool is_prefix_cut;   /* so that the count is an estimate */
    size_t context;       /* tokens of prompt and answer together */
    size_t max_tokens;    /* of an answer; 0 lets it grow with the document */
    const char *remedy;   /* for a context that is too short */
    ExtractErrorCode remedy_code;
    ValueReader *reader;
    const ExtractProfile *profile; /* job_config_read_schema puts the built-in one for NULL */
    struct Checks *checks;         /* or NULL */
    bool has_locale, plain, no_draft;
    bool takes_second_looks;
    bool has_small_model;
    bool own_scale; /* as in an Analysis */
    bool asks_for_cents;
    double min_confidence, timeout_seconds;

    ExtractPages pages;
    size_t image_tokens;       /* the most for one image, or 0 */
    struct PageDrawer *drawer; /* NULL if the pages are text */

    Arena arena;
    GrammarParts parts;
    FieldPlans plans;
    const GrammarList *tables[MAX_TABLES]; /* the lists of objects */
    size_t table_count;
    bool selects_rows, wants_totals; /* by its instructions */
    bool has_guidance;               /* instructions or examples */
    bool compares_rows;              /* by them or by a table's description */
    size_t windows_at_once;          /* of one document */
} JobConfig;

/* Fills in what follows from the grammar and the instructions, which may be NULL. False without
 * memory; free the arena either way. */
bool job_config_read_schema(JobConfig *config, const char *instructions);

#endif
