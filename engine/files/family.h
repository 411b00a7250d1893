/* The model families that we run. */
#ifndef ENGINE_FILES_FAMILY_H
#define ENGINE_FILES_FAMILY_H

#include <math.h>
#include <stdint.h>

#include "base/error.h"

enum { MAX_DIMENSION = (1 << 24) - 1 };

#define USE_ANOTHER "; use another model"

/* As the default of a setting: a model must state it. */
#define REQUIRED NAN

typedef enum {
    WINDOWS_NONE,
    WINDOWS_OPTIONAL,    /* if the model states a window, in all layers unless it lists them */
    WINDOWS_INTERLEAVED, /* all but every SLIDING_PERIOD-th layer, with a RoPE of their own */
    WINDOWS_WITH_ROPE,   /* all but every no_rope_period-th layer, and only they have RoPE */
} Windows;

enum { SLIDING_PERIOD = 6 };

typedef struct {
    const char *name;       /* in GGUF, where the first row of that name counts */
    const char *model_type; /* in config.json, where "_text" may follow it */
    Windows windows;
    uint32_t no_rope_period;   /* every so many layers, one has no RoPE */
    uint32_t rope_sections[3]; /* the default, where images have positions on three axes */
    bool hybrid;               /* DeltaNet layers and gated attention */
    bool routed, qkv_bias, qk_norm, partial_rope, gelu;
    bool permuted_in_gguf; /* the converter reorders Q and K rows for adjacent RoPE pairs */
    bool norms_lack_one;   /* in a checkpoint */
    bool fused_ffn;        /* one tensor holds the gate's rows, then the up rows */
    bool shared_mlp;       /* the FFN is stored as a shared expert, and RoPE is optional */
    bool multipliers;      /* of embeddings, scores, sublayers' outputs and logits */
    bool growing_scores;   /* attention's scale grows with the position */
    bool post_norms;       /* with scaled embeddings, and optionally a soft cap */
    /* Embeddings that are normed instead, query and key norms without weights, an attention gate
     * of its own, and a multiplier of the logits. */
    bool plain_norms;
    /* A layer is just one of Mamba-2, attention without RoPE, and an FFN with a squared ReLU. Any
     * experts are chosen by sigmoids, and stand beside a shared one. */
    bool mamba;
    /* Heads that differ by kind of layer, unscaled scores, normed values and scaled layers;
     * optionally shared keys and values, per-layer embeddings and side experts. */
    bool varied_layers;
    bool is_drafter;
} Family;

/* By either name. NULL, naming it, for another one. */
const Family *family_find(const char *name, Error *error);
/* For a key that config.json lacks. */
double family_default(const Family *family, const char *key, double otherwise);

#endif
