/* One sequence of a request: a prompt, and the answer that the model writes for it, in JSON under
 * the grammar or else in prose. A request may own several. */
#ifndef EXTRACTION_GENERATION_H
#define EXTRACTION_GENERATION_H

#include "extraction/job_config.h"
#include "extraction/sampler/sampler.h"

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
    Analysis analysis; /* of the text in which values are looked for; made at the start */
    Sampler sampler;   /* prose uses its text and its tokens alone */
    Buffer draft_scratch;
    AnswerStatus status;
};

/* The caller then fills in the sequence's prompt and limits, and submits it. */
void generation_init(Generation *generation, const JobConfig *config, const GenerationOps *ops,
                     void *owner);
/* Appends what is final of the answer so far; JSON without its whitespace. False without memory. */
bool generation_copy_answer(const Generation *generation, Buffer *out);
/* After the sequence has left the queue. May be called again. */
void generation_free(Generation *generation);

#endif
