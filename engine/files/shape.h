/* A model's hyperparameters, and the roles of its tensors. */
#ifndef ENGINE_FILES_SHAPE_H
#define ENGINE_FILES_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_LAYERS = 256, MAX_EXPERTS = 1024 };

typedef enum { FULL_ATTENTION, SLIDING_ATTENTION, ATTENTION_KINDS } AttentionKind;

/* What the attention layers of one kind have in common. */
typedef struct {
    uint32_t kv_heads, head_size;
    uint32_t window;    /* 0 for FULL_ATTENTION */
    uint32_t rope_size; /* leading dimensions of a head that rotate */
    float rope_magnitude;
    bool values_are_keys; /* there is no TENSOR_V */
} HeadShape;

enum { MAX_TAPS = 16 };

/* What a DFlash drafter has beside its layers. All zero in a model. */
typedef struct {
    uint32_t block; /* the rows that it was trained on: a token, then masks */
    uint32_t mask;
    uint32_t tap_count, taps[MAX_TAPS]; /* the target's layers whose inputs it reads, ascending */
    bool is_causal[ATTENTION_KINDS];    /* else a row of such a layer sees the whole block */
} DrafterShape;

/* Plain data, stored as it is in the packed model. source_open has checked that the numbers are
 * consistent, below 2^24 (context: 2^31), and that width, the FFN widths, head_size,
 * delta_key_size and delta_value_size are multiples of 32, the last two at most 256 and head_size
 * at most 512. In Mamba-2, a group's width is that multiple instead of delta_value_size. */
typedef struct {
    char family[16]; /* as GGUF names it */
    uint32_t layers; /* without any MTP block */
    uint32_t width, vocabulary, context;
    float epsilon;

    float embedding_scale;
    float logit_cap;    /* 0 without a soft cap */
    bool gelu;          /* instead of SiLU */
    bool post_norms;    /* a sublayer's output is normed before it is added */
    float post_epsilon; /* of those norms */
    bool norms_embedding;
    bool lacks_mixer[MAX_LAYERS], lacks_ffn[MAX_LAYERS]; /* some layer has a mixer */

    uint32_t heads;
    HeadShape kinds[ATTENTION_KINDS]; /* only those that a layer has are checked */
    bool is_sliding[MAX_LAYERS], lacks_rope[MAX_LAYERS];
    float attention_scale, growth; /* see Attention in kernels/backend.h */
    uint32_t growth_period;
    uint32_t rope_sections[3]; /* pairs for each axis of an image's positions; 0 for one axis */
    bool rope_adjacent;        /* pairs are (2j, 2j+1), not (j, j + rope_size/2) */
    bool qkv_bias, qk_norm;
    bool gated_attention; /* each head's query rows are followed by as many gate rows */
    bool separate_gate;   /* or the gate is a matrix of its own */

    uint32_t ffn_width; /* of the dense FFN or the shared expert; 0 if there is neither */
    uint32_t experts, experts_used, expert_width; /* 0 in a dense model */
    bool squared_relu;                            /* no FFN or expert has a gate */
    float routed_weight; /* unless 0, routing is by sigmoids, and the weights add up to this */

    bool norms_values;  /* in attention, without weights */
    bool scales_layers; /* each has a TENSOR_LAYER_SCALE */
    /* The last layers, which attend to the keys and values of the last other layer of their kind.
     */
    uint32_t sharing_layers, sharing_ffn_width;
    uint32_t ple_width; /* of a per-layer embedding; 0 if there are none */

    uint32_t delta_key_heads, delta_value_heads, delta_key_size, delta_value_size;
    uint32_t conv_width;    /* at most 8 */
    bool delta_heads_cycle; /* value head n uses key head n % key_heads, not n / ratio */
    bool is_delta[MAX_LAYERS];
    bool mamba; /* those layers are Mamba-2's; see Delta in kernels/backend.h */

    bool tied_head; /* there is no TENSOR_HEAD */
    bool has_mtp;   /* a multi-token head, whose attention layer has the number `layers` */
    DrafterShape drafter;
} ModelShape;

static inline uint32_t stored_layers(const ModelShape *shape) {
    return shape->layers + shape->has_mtp;
}

static inline AttentionKind layer_kind(const ModelShape *shape, uint32_t layer) {
    return shape->is_sliding[layer] ? SLIDING_ATTENTION : FULL_ATTENTION;
}

static inline bool has_kind(const ModelShape *shape, AttentionKind kind) {
    for (uint32_t layer = 0; layer < shape->layers; layer++)
        if (layer_kind(shape, layer) == kind)
            return true;
    return false;
}

static inline bool shares_kv(const ModelShape *shape, uint32_t layer) {
    return layer < shape->layers && layer + shape->sharing_layers >= shape->layers;
}

/* The layer whose keys and values a sharing layer reads, or MAX_LAYERS if there is none. */
static inline uint32_t kv_owner(const ModelShape *shape, uint32_t layer) {
    for (uint32_t owner = layer; owner-- > 0;)
        if (!shares_kv(shape, owner) && shape->is_sliding[owner] == shape->is_sliding[layer])
            return owner;
    return MAX_LAYERS;
}

/* The last layer that keeps any state. After its mixer, only the rows with logits go on. */
static inline uint32_t last_stateful_layer(const ModelShape *shape) {
    uint32_t layer = shape->layers - shape->sharing_layers - 1;
    while (shape->lacks_mixer[layer])
        layer--;
    return layer;
}

/* With post_norms, the experts stand beside the dense FFN, and each of the two has its own norms.
 */
static inline bool has_side_experts(const ModelShape *shape) {
    return shape->post_norms && shape->experts > 0;
}

static inline bool has_shared_gate(const ModelShape *shape) {
    return shape->ffn_width > 0 && shape->experts > 0 && !has_side_experts(shape) &&
           !shape->squared_relu;
}

/* Matrices are [rows][columns]. C is the convolution's channels, 2 Hk Dk + Hv Dv. */
typedef enum {
    TENSOR_EMBEDDING,   /* these eight belong to no layer */
    TENSOR_FREQUENCIES, /* of RoPE, for each AttentionKind; computed, not stored */
    TENSOR_SLIDING_FREQUENCIES,
    TENSOR_EMBEDDING_NORM, /* ones; not stored */
    TENSOR_FINAL_NORM,
    TENSOR_FUSION, /* a drafter's: a matrix for each tap */
    TENSOR_FUSION_NORM,
    TENSOR_HEAD,

    TENSOR_MIXER_NORM,
    TENSOR_FFN_NORM,
    TENSOR_MIXER_POST_NORM,
    TENSOR_FFN_POST_NORM,
    TENSOR_LAYER_SCALE, /* one factor, for the residual stream after the layer */

    TENSOR_PLE_EMBEDDING, /* the layer's share of these two tensors */
    TENSOR_PLE_PROJECTION,
    TENSOR_PLE_NORM,
    TENSOR_PLE_GATE,
    TENSOR_PLE_OUT,
    TENSOR_PLE_POST_NORM,

    TENSOR_MTP_TOKEN_NORM, /* these five belong to the multi-token head's layer alone */
    TENSOR_MTP_STATE_NORM,
    TENSOR_MTP_FINAL_NORM,
    TENSOR_MTP_TOKEN, /* the left and the right half of its input matrix */
    TENSOR_MTP_STATE,

    TENSOR_Q,
    TENSOR_K,
    TENSOR_V,
    TENSOR_ATTENTION_GATE,
    TENSOR_ATTENTION_OUT,
    TENSOR_Q_BIAS,
    TENSOR_K_BIAS,
    TENSOR_V_BIAS,
    TENSOR_Q_NORM,
    TENSOR_K_NORM,

    TENSOR_DELTA_QKV,
    TENSOR_DELTA_GATE,
    TENSOR_DELTA_ALPHA,
    TENSOR_DELTA_BETA,
    TENSOR_DELTA_OUT,
    TENSOR_DELTA_CONV,  /* a vector: [C][conv_width] */
    TENSOR_DELTA_DECAY, /* A, which is negative */
    TENSOR_DELTA_DT_BIAS,
    TENSOR_DELTA_NORM,
    TENSOR_MAMBA_CONV_BIAS,
    TENSOR_MAMBA_SKIP,

    TENSOR_FFN_GATE, /* the dense FFN, or the shared expert */
    TENSOR_FFN_UP,
    TENSOR_FFN_DOWN,
    TENSOR_SHARED_GATE,     /* a matrix: [1][width] */
    TENSOR_DENSE_POST_NORM, /* these five are for has_side_experts */
    TENSOR_EXPERTS_NORM,
    TENSOR_EXPERTS_POST_NORM,
    TENSOR_ROUTER_NORM,
    TENSOR_EXPERT_SCALES,
    TENSOR_ROUTER_BIAS,
    TENSOR_ROUTER,
    TENSOR_EXPERT_GATE, /* a matrix for each expert */
    TENSOR_EXPERT_UP,
    TENSOR_EXPERT_DOWN,

    TENSOR_ROLES
} TensorRole;

#endif
