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

typedef enum { STATE_PAGE, STATE_SLOT, STATE_KINDS } StateKind;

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
    size_t state_start[STATE_KINDS]; /* the bytes that the layers before it keep */
} Layer;

/* The multi-token head: from a token's final state and the next token, it predicts the one after.
 */
typedef struct {
    const Layer *layer; /* NULL if the model has none */
    const float *token_norm, *state_norm, *final_norm;
    Matrix from_token, from_state;
} Mtp;

/* The GPU that holds the model or a stage of it, set by memory/placement.h. All zero on the CPU. */
typedef struct {
    Gpu gpu;
    Driver *driver;
    Upload upload;
    Limits limits;
    bool batch_invariant;
    size_t batch;  /* the documents in flight that it has rows of logits for */
    size_t stage;  /* how many are `earlier` */
    double charge; /* see model_charge */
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
typedef struct Pipeline Pipeline;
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
    Tower *tower;     /* NULL until an image needs it; all stages point to the last one's */
    Drafter *drafter; /* or NULL. It takes the place of a multi-token head. */
    /* The same model on a further GPU. It shares `packed`, the tokenizer and `cache_dir`. */
    struct ExtractModel *next;
    /* A model that is split by layers is its own last stage, and this is the stage before. That
     * shares what a copy does. Each stage has all `layers`, and the tensors of its own. */
    struct ExtractModel *earlier;
    Pipeline *pipeline; /* in the last stage */

    Matrix embedding, head;
    const float *embedding_norm, *final_norm;
    Rope ropes[ATTENTION_KINDS]; /* of no size, for a kind that no layer has */
    Layer *layers;
    Mtp mtp;
    uint32_t widest;               /* row of any activation but the logits */
    size_t page_bytes, slot_bytes; /* of a sequence's state, over all layers */

    ExtractModelInfo info;
    Buffer device_names, kernel_names;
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

/* The stages before the last have only its fusion. */
static inline size_t drafter_bytes(const Model *model) {
    if (!model->drafter)
        return 0;
    const PackedHeader *packed = model->drafter->model.packed;
    const PackedTensor *fusion = packed_tensor(packed, 0, TENSOR_FUSION);
    return model->placement.upload.layers_after > 0 ? fusion->copies * packed_copy_bytes(fusion)
                                                    : packed->size;
}

static inline size_t model_state_bytes(const Model *model, StateKind kind) {
    return kind == STATE_PAGE ? model->page_bytes : model->slot_bytes;
}

/* A model that is not split is its own only stage. */

static inline size_t model_stages(const Model *model) {
    return model->placement.stage + 1;
}

static inline size_t model_first_layer(const Model *stage) {
    return stage->placement.upload.layers_before;
}

/* Without the multi-token head's. */
static inline size_t model_end_layer(const Model *stage) {
    size_t after = stage->placement.upload.layers_after;
    return after > 0 ? stored_layers(stage->shape) - after : stage->shape->layers;
}

typedef struct {
    size_t start, bytes;
} StateRange;

/* The part of a page or slot that the stage's layers keep. */
StateRange model_own_state(const Model *stage, StateKind kind);
/* The most of any state's bytes that lie on the stage: 0 to 1. */
double model_state_share(const Model *stage);

/* A split model's budget counts bytes of states, which lie on all stages. This is what it is
 * charged for memory on the last stage alone. */
static inline size_t model_charge(const Model *model, size_t bytes) {
    return model->earlier ? (size_t)((double)bytes * model->placement.charge) : bytes;
}

static inline bool model_has_mtp(const Model *model) {
    return model->mtp.layer != NULL;
}

/* Of a running model: its GPU, or all that it is split over. NULL on the CPU. */
static inline const char *model_gpu_names(const Model *model) {
    return model->earlier            ? model->device_names.data
           : model->placement.driver ? model->placement.gpu.name
                                     : NULL;
}

#endif
