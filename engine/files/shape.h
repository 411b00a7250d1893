/* A model's hyperparameters, and the roles of its tensors. */
#ifndef ENGINE_FILES_SHAPE_H
#define ENGINE_FILES_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_LAYERS = 256, MAX_EXPERTS = 1024 };

/* Plain data, stored as it is in the packed model. source_open has checked that the numbers are
 * consistent, below 2^24 (context: 2^31), and that width, the FFN widths, head_size,
 * delta_key_size and delta_value_size are multiples of 32, the last three at most 256. */
typedef struct {
    char family[16]; /* as GGUF names it */
    uint32_t layers; /* without any MTP block */
    uint32_t width, vocabulary, context;
    float epsilon;

    uint32_t heads, kv_heads, head_size;
    uint32_t rope_size; /* leading dimensions of a head that rotate */
    float rope_theta;
    bool rope_adjacent; /* pairs are (2j, 2j+1), not (j, j + rope_size/2) */
    bool qkv_bias, qk_norm;
    bool gated_attention; /* each head's query rows are followed by as many gate rows */

    uint32_t ffn_width; /* of the dense FFN or the shared expert; 0 if there is neither */
    uint32_t experts, experts_used, expert_width; /* 0 in a dense model */

    uint32_t delta_key_heads, delta_value_heads, delta_key_size, delta_value_size;
    uint32_t conv_width;    /* at most 8 */
    bool delta_heads_cycle; /* value head n uses key head n % key_heads, not n / ratio */
    bool is_delta[MAX_LAYERS];

    bool tied_head; /* there is no TENSOR_HEAD */
    bool has_mtp;   /* a multi-token head, whose attention layer has the number `layers` */
} ModelShape;

static inline uint32_t stored_layers(const ModelShape *shape) {
    return shape->layers + shape->has_mtp;
}

/* Matrices are [rows][columns]. C is the convolution's channels, 2 Hk Dk + Hv Dv. */
typedef enum {
    TENSOR_EMBEDDING, /* these three belong to no layer */
    TENSOR_FINAL_NORM,
    TENSOR_HEAD,

    TENSOR_MIXER_NORM,
    TENSOR_FFN_NORM,

    TENSOR_MTP_TOKEN_NORM, /* these five belong to the multi-token head's layer alone */
    TENSOR_MTP_STATE_NORM,
    TENSOR_MTP_FINAL_NORM,
    TENSOR_MTP_TOKEN, /* the left and the right half of its input matrix */
    TENSOR_MTP_STATE,

    TENSOR_Q,
    TENSOR_K,
    TENSOR_V,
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

    TENSOR_FFN_GATE, /* the dense FFN, or the shared expert */
    TENSOR_FFN_UP,
    TENSOR_FFN_DOWN,
    TENSOR_SHARED_GATE, /* a matrix: [1][width] */
    TENSOR_ROUTER,
    TENSOR_EXPERT_GATE, /* a matrix for each expert */
    TENSOR_EXPERT_UP,
    TENSOR_EXPERT_DOWN,

    TENSOR_ROLES
} TensorRole;

#endif
