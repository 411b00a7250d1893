/* The forward pass of every family, written once against kernels/backend.h. */
#ifndef ENGINE_MODEL_FORWARD_H
#define ENGINE_MODEL_FORWARD_H

#include "engine/model/model.h"

enum { DRAFT_OUTPUTS = 4 * MAX_DRAFTS }; /* in a step, beside one for each sequence */

/* The output rows of a step, as a step of their own. */
typedef struct {
    Step step;
    Run runs[MAX_STEP_ROWS];
    int32_t tokens[MAX_STEP_ROWS];
    uint32_t outputs[MAX_STEP_ROWS];
    RopePosition positions[MAX_STEP_ROWS];
} OutputStep;

typedef struct Activations Activations;

/* Called by `forward` while a->x is a layer's input. */
typedef void Tap(const Model *model, const Activations *a, size_t layer);

/* Device memory for one step; all but the last two have the back end's step_rows. */
struct Activations {
    void *memory;
    size_t bytes;
    OutputStep *output_step; /* on the host */
    Tap *tap;                /* or NULL */
    float *x, *normed;       /* [width] */
    float *hidden;           /* [width], if there is a multi-token head or a drafter */
    float *embedded;         /* [width], as a product's input, if there are per-layer embeddings */
    float *angles[ATTENTION_KINDS]; /* [rope_size] */
    float *drafter_angles;          /* [its rope_size] */
    float *wide[3];                 /* [widest] */
    float *k, *v;                   /* [kv_heads * head_size] */
    float *alpha, *beta;            /* [delta_value_heads] */
    float *router, *shared;         /* [experts], [1] */
    Route *routes;                  /* [experts_used] */
    float *logits;                  /* [outputs][vocabulary] */
    Pick *picks;                    /* [outputs] */
};

size_t activations_bytes(const Model *model, size_t rows, size_t outputs);
/* For steps with up to `outputs` output rows. False without memory. */
bool activations_alloc(const Model *model, size_t outputs, Activations *a);
void activations_free(const Model *model, Activations *a);

/* Advances the step's sequences, and leaves logits and picks for its output rows. Cannot fail.
 * A stage of a split model runs its own layers, from and to a->x, and finds the features of images
 * in host memory. */
void forward(const Model *model, const Activations *a, const Step *step);
/* The latest layer at which the last stage may start. */
size_t forward_last_cut(const Model *model);

/* Its parts, for a drafter. They work on the step that is loaded. */

/* The mixer and the FFN of a layer without post-norms, on the `rows` of a->x. */
void forward_layer(const Model *model, const Activations *a, const Layer *layer, size_t rows);
/* Those of a->normed, with their values. */
void forward_store_keys(const Model *model, const Activations *a, const Layer *layer);
/* From a->x to logits and picks. */
void forward_pick(const Model *model, const Activations *a, const float *norm);

/* The multi-token head, where model_has_mtp. Each of its rows has the position of a token, and
 * as its own token the one that follows. */

/* After `forward`, with the same runs: stores the head's keys and values, and keeps the states of
 * the output rows. */
void forward_mtp_sync(const Model *model, const Activations *a, const Step *step);
/* With a row and an output for each state that was kept, in order: leaves logits and picks, and
 * keeps the head's own states, from which it can draft the next token. */
void forward_mtp_draft(const Model *model, const Activations *a, const Step *step);

#endif
