/* A loaded model: its weights as the back end takes them, and its tokenizer. */
#ifndef ENGINE_MODEL_MODEL_H
#define ENGINE_MODEL_MODEL_H

#include "engine/device/choice.h"
#include "engine/device/upload.h"
#include "engine/packed/packed.h"
#include "engine/public.h"
#include "engine/text/tokenizer.h"
#include "kernels/backend.h"

/* Every back end takes at least this many rows in a step. Longer prompts go in chunks. */
enum { STEP_ROWS = 512 };

/* A per-layer embedding: the token's own row and a projection of its first embedding, which the
 * layer's output gates. */
typedef struct {
    Matrix embedding, projection, gate, out;
    const float *norm, *post_norm;
} Ple;

/* For has_side_experts. */
typedef struct {
    const float *router, *experts, *experts_post, *dense_post;
} SideNorms;

/* A matrix that the layer lacks has no rows, and such a vector is NULL. */
typedef struct {
    const float *mixer_norm, *ffn_norm;
    const float *mixer_post_norm, *ffn_post_norm;
    float scale; /* of the residual stream, after a layer with post-norms */
    bool is_delta;
    AttentionKind kind;
    Attention attention;
    Matrix q, k, v, attention_gate;
    Delta delta;
    Matrix qkv, delta_gate, alpha, beta;
    Matrix mixer_out;

    Matrix gate, up, down; /* the dense FFN, or the shared expert */
    Matrix shared_gate, router;
    Experts experts;
    SideNorms side_norms;
    Ple ple;
} Layer;

/* The multi-token head: from a token's final state and the next token, it predicts the one after.
 */
typedef struct {
    const Layer *layer; /* NULL if the model has none */
    const float *token_norm, *state_norm, *final_norm;
    Matrix from_token, from_state;
} Mtp;

/* The GPU that holds the model, set by memory/placement.h. All zero on the CPU. */
typedef struct {
    Gpu gpu;
    Driver *driver;
    Upload upload;
    Limits limits;
    bool batch_invariant;
} Placement;

/* What a job may plan with, set by memory/budget.h. */
typedef struct {
    size_t room;      /* bytes for the states of all jobs, at the very most */
    size_t in_flight; /* bytes of one job's states, as they are expected to grow */
    size_t batch;     /* documents in flight, by default */
    bool is_limit;    /* the user has set it, so no job may plan beyond it */
} Budget;

typedef struct Drafter Drafter;
typedef struct ExpertCache ExpertCache;
typedef struct Queue Queue;
typedef struct Tower Tower;
typedef struct Vision Vision;

typedef struct ExtractModel {
    const PackedHeader *packed;
    int packed_file; /* that it maps, or -1 */
    const ModelShape *shape;
    Backend *backend;
    Tokenizer *tokenizer;
    char *cache_dir; /* or NULL */
    bool byte_cache; /* for keys and values */
    Placement placement;
    Budget budget;
    double operations_per_byte; /* as cpu_operations_per_byte; 0 on a GPU */
    Queue *queue;              /* of all devices, while a job is open; NULL in the further copies */
    ExpertCache *expert_cache; /* NULL on a GPU */
    Vision *vision;            /* the tower's file; NULL in the further copies */
    Tower *tower;              /* NULL until an image needs it */
    Drafter *drafter;          /* or NULL. It takes the place of a multi-token head. */
    /* The same model on a further GPU. It shares `packed`, the tokenizer and `cache_dir`. */
    struct ExtractModel *next;

    Matrix embedding, head;
    const float *embedding_norm, *final_norm;
    Rope ropes[ATTENTION_KINDS]; /* of no size, for a kind that no layer has */
    Layer *layers;
    Mtp mtp;
    uint32_t widest;               /* row of any activation but the logits */
    size_t page_bytes, slot_bytes; /* of a sequence's state, over all layers */

    ExtractModelInfo info;
    Buffer device_names;
    Error notice;
    ExtractBench bench;
} Model;

/* See drafter.h. */
struct Drafter {
    Model model;             /* on the target's back end */
    Matrix fusion[MAX_TAPS]; /* their products add up to what the keys and values are made from */
    const float *fusion_norm;
    bool owns_packed;
};

/* Fills in the shape, the layers and their sizes. Call it again after an upload. */
bool model_bind(Model *model, Error *error);
Limits model_limits(const Model *model, uint32_t rows);

static inline size_t drafter_bytes(const Model *model) {
    return model->drafter ? model->drafter->model.packed->size : 0;
}

static inline bool model_has_mtp(const Model *model) {
    return model->mtp.layer != NULL;
}

#endif
