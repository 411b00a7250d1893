/* One sequence of a request: a prompt, and the answer that the model writes for it, in JSON under
 * the grammar or else in prose. A request may own several. */
#ifndef EXTRACTION_GENERATION_H
#define EXTRACTION_GENERATION_H

#include "extraction/job_config.h"
#include "extraction/prompt/drawing.h"
#include "extraction/sampler/sampler.h"
#include "extraction/windows/window.h"

typedef struct Generation Generation;

/* How a generation reports to its request. */
typedef struct {
    /* The answer is complete or incomplete, as `status` says. False without memory. */
    bool (*finish)(Generation *generation, Error *error);
    void (*interrupt)(Generation *generation, Interruption why);
} GenerationOps;

struct Generation {
    Sequence sequence; /* first, so that a pointer to it is one to the generation */
    const GenerationOps *ops;
    void *owner;
    const JobConfig *config;
    Window *window;
    Buffer text;       /* of a window that is not the whole document, after a note that says so */
    Buffer shown;      /* what the model is given in its place, beside images */
    size_t body;       /* the offset in the analysis's text of what is not carried */
    Analysis analysis; /* of the text in which values are looked for; made at the start */
    Sampler sampler;   /* prose uses its text and its tokens alone */
    RowTracker rows;
    Drawing drawing;
    Buffer draft_scratch;
    AnswerStatus status;
    bool may_repeat;    /* the caller's messages or limit of tokens may call for that */
    bool was_cut_short; /* it would have gone round until the limit */
    bool lacks_image;   /* so it is incomplete, as the sampler's `why` says */
    Generation *next;   /* for its owner */
};

/* `source` has the document's text, and outlives it. The caller then fills in the sequence's prompt
 * and limits, and submits it. NULL without memory. */
Generation *generation_new(const JobConfig *config, const GenerationOps *ops, void *owner,
                           const Analysis *source, Window *window);
/* What the model is shown of the window. */
ExtractRequestOptions generation_prompt(const Generation *generation);
/* Appends what is final of the answer so far; JSON without its whitespace. False without memory. */
bool generation_copy_answer(const Generation *generation, Buffer *out);
/* That its answer is written under. */
const Grammar *generation_grammar(const Generation *generation);
/* After the sequence has left the queue. */
void generation_free(Generation *generation);

#endif
