/* The interface between the engine and a device: a table of coarse operations on a ragged batch.
 *
 * Pointers to weights and activations are device memory. An operation works on the rows of the
 * step that was loaded last, and reports nothing: if the device fails, `read` says so. On the CPU
 * a row's result depends on whether it is a prompt's, but never on the other rows of its step, on
 * how its sequence was cut into steps, or on the thread count. On a GPU its rounding depends on the
 * step's shape, unless gpu_make_batch_invariant was called.
 *
 * What `norm`, `layer_norm`, `to_input`, `gelu`, `squared_relu`, `gated_up`, `attend`, `delta_rule`
 * and `selective_scan` write is only for the `in` of a product, and only what they write may go
 * there: it has the room of floats, in the back end's own layout. */
#ifndef KERNELS_BACKEND_H
#define KERNELS_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/activation.h"
#include "kernels/tile.h"

enum {
    MAX_STEP_ROWS = 4096,
    PAGE_TOKENS = 32,
    MAX_HEAD_SIZE = 256,
    MAX_WIDE_HEAD_SIZE = 512, /* in attention, where GPUs have other kernels for it */
    MAX_CONV_WIDTH = 8,
    MAX_SCAN_KEYS = 128,
    MAX_EXPERTS_USED = 64,
    MAX_PROJECTIONS = 4,
    MAX_DRAFTS = 16,
    PICK_TOKENS = 16,
    MAX_GATHERED = 1024,
};

/* Consecutive rows of one sequence: a prompt chunk, forced tokens, a generated token, drafts.
 *
 * Drafts are speculative tokens, which may be rejected. Pages are simply overwritten then. A slot's
 * recurrent state stops before the drafts and keeps their inputs, from which the sequence's next
 * run first catches up on those that were accepted. */
typedef struct {
    uint32_t first_row, rows;
    uint32_t position;     /* of the first row */
    uint32_t drafts;       /* the last rows: at most MAX_DRAFTS, and fewer than `rows` */
    uint32_t accepted;     /* the accepted drafts of the last run; `position` follows them */
    uint32_t prompt_rows;  /* the first rows; their products may be rounded more coarsely */
    uint8_t *const *pages; /* keys and values of every attention layer, PAGE_TOKENS in each */
    uint8_t *slot;         /* the state of every recurrent layer */
    uint32_t visible;      /* unless 0, every row sees this many positions, later ones too */
} Run;

/* Multi-axis RoPE: time, height and width. In text all three are the same. */
enum { ROPE_AXES = 3 };
typedef struct {
    uint32_t axes[ROPE_AXES];
} RopePosition;

/* The pairs of a head take turns among the axes. Those past an axis' section go by time. */
static inline size_t rope_axis(const uint32_t sections[ROPE_AXES], size_t pair) {
    return pair / ROPE_AXES < sections[pair % ROPE_AXES] ? pair % ROPE_AXES : 0;
}

/* Rows that stand for part of an image. No operation reads this; the forward pass does. */
typedef struct {
    uint32_t first_row, rows;
    const float *features; /* [rows][width], in place of their tokens' embeddings */
    size_t level_floats;   /* from there to what each of the first layers adds, if any do */
} ImageRows;

/* Runs follow one another without gaps, and no sequence has two. */
typedef struct {
    uint32_t rows, run_count, output_count;
    const int32_t *tokens;   /* [rows] */
    const Run *runs;         /* [run_count] */
    const uint32_t *outputs; /* [output_count]: the rows that need logits, ascending */
    bool has_prompt;
    bool is_tower; /* its rows are an image's, whose products may be rounded more coarsely */
    const RopePosition *positions; /* [rows] for rope_angles; NULL for the runs' own positions */
    const uint32_t *rope_sections; /* [ROPE_AXES], with `positions` */
    const ImageRows *images;       /* [image_count] */
    uint32_t image_count;
} Step;

typedef struct {
    const float *weight, *bias; /* [width] */
    uint32_t width;
    float epsilon;
} LayerNorm;

typedef struct {
    const Matrix *matrix;
    float *out; /* [rows][matrix->rows] */
} Projection;

typedef struct {
    uint32_t size;            /* leading dimensions of a head that rotate */
    float magnitude;          /* of the cosines and sines */
    const float *frequencies; /* [size / 2], in radians for each position */
} Rope;

typedef struct {
    uint32_t heads, kv_heads, head_size;
    uint32_t rope_size; /* 0 without RoPE */
    uint32_t window;    /* positions that a row sees, with its own; 0 for all */
    /* Scores are multiplied by scale * (1 + growth * ln(1 + floor(position / growth_period))). */
    float scale, growth;
    uint32_t growth_period; /* 0 without growth */
    bool rope_adjacent;     /* pairs are (2j, 2j+1), not (j, j + rope_size/2) */
    bool gated;             /* in q, each head's query is followed by its gate */
    bool norms_values;      /* each head's, without weights */
    bool byte_cache;        /* keys and values are bytes with a Half for every 32 */
    float epsilon;
    size_t page_offset;
    const float *q_bias, *k_bias, *v_bias, *q_norm, *k_norm; /* each may be NULL */
    size_t gate_offset; /* without `gated`: floats from a query to its gate, or 0 if it has none */
} Attention;

/* A gated delta rule layer. Its channels are [q: key heads | k: key heads | v: value heads].
 *
 * Or a Mamba-2 layer, whose groups are the key heads and whose state size is the key size. Its
 * channels are [x: value heads | B: groups | C: groups]. */
typedef struct {
    uint32_t key_heads, value_heads, key_size, value_size, conv_width;
    bool heads_cycle; /* value head n uses key head n % key_heads, not n / ratio */
    float epsilon;
    size_t slot_offset;
    const float *conv;            /* [conv_width][channels] */
    const float *decay, *dt_bias; /* [value_heads] */
    const float *norm;            /* [value_size]; in Mamba-2 [value_heads][value_size] */
    const float *conv_bias;       /* Mamba-2: [channels] */
    const float *skip;            /* Mamba-2's D: [value_heads] */
} Delta;

/* Each matrix is expert 0's; the other experts' follow it in memory. */
typedef struct {
    uint32_t count, used;
    Matrix gate, up, down; /* with a gate of no rows, the activation is the squared ReLU of `up` */
    Activation activation;
    const float *scales; /* [count]: of each expert's weight in a route; may be NULL */
    bool replaces;       /* `experts_add` takes the sum to be zero */
    /* Unless it is NULL, scores are sigmoids, this is added to them only to choose, and a row's
     * weights add up to `total_weight`. */
    const float *choice_bias; /* [count] */
    float total_weight;
} Experts;

typedef struct {
    uint32_t expert;
    float weight;
} Route;

/* The best tokens of a row, best first and the lower id on a tie; -1 where there are no more. */
typedef struct {
    int32_t tokens[PICK_TOKENS];
    float logits[PICK_TOKENS];
    float log_sum_exp; /* over the whole row; not finite if a logit is not */
} Pick;

/* The largest step and shapes that a back end will be given. */
typedef struct {
    uint32_t rows;
    uint32_t columns; /* of any matrix */
    uint32_t width, experts, experts_used, expert_width;
    uint32_t delta_key_heads, delta_value_heads;
} Limits;

typedef struct {
    double read_bytes_s, int8_ops_s;
} Peaks;

typedef struct Backend Backend;

typedef struct {
    /* Zeroed and aligned memory, or NULL. `release` accepts NULL. */
    void *(*alloc)(Backend *b, size_t bytes);
    void (*release)(Backend *b, void *memory, size_t bytes);
    void (*copy)(Backend *b, void *to, const void *from, size_t bytes);
    void (*write)(Backend *b, void *memory, const void *host, size_t bytes);
    /* Starts the work that was queued. NULL where operations are done when they return. */
    void (*flush)(Backend *b);
    /* Waits for the device; the host may read the result until the next step is loaded.
     * NULL once the device has failed. */
    const void *(*read)(Backend *b, const void *memory, size_t bytes);
    /* Reads memory[indices[i]] to host[i], for up to MAX_GATHERED. False as `read` is NULL. */
    bool (*gather)(Backend *b, float *host, const float *memory, const int32_t *indices,
                   size_t count);
    bool (*measure)(Backend *b, Peaks *peaks);
    void (*close)(Backend *b);

    /* The step's arrays stay unchanged until its results have been read. */
    void (*load_step)(Backend *b, const Step *step);
    /* Moves the output rows of x to its front. Later operations see only those. */
    void (*keep_outputs)(Backend *b, float *x, uint32_t width);

    void (*embed)(Backend *b, float *out, const Matrix *embedding, float scale);
    void (*norm)(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
                 float epsilon);
    /* As `norm`, but to plain floats, which may be `in`. */
    void (*norm_floats)(Backend *b, float *out, const float *in, const float *weight,
                        uint32_t width, float epsilon);
    /* sum = (sum + the norm of `in`) * scale */
    void (*norm_add)(Backend *b, float *sum, const float *in, const float *weight, uint32_t width,
                     float epsilon, float scale);
    /* in * gelu(gate), or `in` itself if `gate` is NULL. */
    void (*to_input)(Backend *b, float *out, const float *in, const float *gate, uint32_t width);
    /* max(in, 0) squared. `out` is not `in`. */
    void (*squared_relu)(Backend *b, float *out, const float *in, uint32_t width);
    void (*project)(Backend *b, const Projection *projections, size_t count, const float *in);
    void (*project_add)(Backend *b, float *sum, const Matrix *matrix, const float *in);
    /* activation(gate in) * (up in), times sigmoid(row_gate[row]) unless that is NULL. */
    void (*gated_up)(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                     Activation activation, const float *row_gate);

    /* angles: [rows][cosines, then sines: rope->size] */
    void (*rope_angles)(Backend *b, float *angles, const Rope *rope);
    /* Biases, norms and rotates in place, then stores k and v in the pages. v may be k. Both are
     * NULL in a layer that reads the pages of an earlier one, and q is NULL to store them ahead. */
    void (*rope_store)(Backend *b, const Attention *layer, float *q, float *k, float *v,
                       const float *angles);
    void (*attend)(Backend *b, const Attention *layer, float *out, const float *q);

    /* Causal convolution, silu, and q and k to unit length. Advances the slot. `out` is only for
     * the `qkv` of the next operation, to which a back end may leave the work: `in` stays till
     * then. */
    void (*convolve)(Backend *b, const Delta *layer, float *out, const float *in);
    /* The recurrence and its gated norm. Advances the slot. */
    void (*delta_rule)(Backend *b, const Delta *layer, float *out, const float *qkv,
                       const float *gate, const float *alpha, const float *beta);
    /* All of Mamba-2 between its products: the convolution of `in`, the recurrence, the gate, and a
     * norm for each group. Advances the slot. `prepared` is room for [rows][scan_row_floats]. */
    void (*selective_scan)(Backend *b, const Delta *layer, float *out, float *prepared,
                           const float *in, const float *gate, const float *steps);

    /* routes: [rows][used], with weights that add up to 1 before the experts' scales. */
    void (*route)(Backend *b, const Experts *experts, Route *routes, const float *logits);
    void (*experts_add)(Backend *b, const Experts *experts, float *sum, const Route *routes,
                        const float *in);

    /* For vision towers. A row has `parts` of the norm's width, each normed by itself. */
    void (*layer_norm)(Backend *b, float *out, const float *in, const LayerNorm *norm,
                       uint32_t parts);
    /* Of in + bias: by erf if `is_exact`, and else by tanh. `out` is not `in`. */
    void (*gelu)(Backend *b, float *out, const float *in, const float *bias, uint32_t width,
                 bool is_exact);
    /* To `rows` rows of any step. Those of `in` are `stride` floats apart: 0 adds a bias. */
    void (*add)(Backend *b, float *sum, const float *in, uint32_t rows, uint32_t width,
                uint32_t stride);

    void (*head)(Backend *b, float *logits, const Matrix *head, const float *in);
    /* logits = cap * tanh(logits / cap) */
    void (*soft_cap)(Backend *b, float *logits, uint32_t vocabulary, float cap);
    void (*pick)(Backend *b, Pick *picks, const float *logits, uint32_t vocabulary);
} Ops;

struct Backend {
    const Ops *ops;
    const char *device, *kernels;
    uint32_t step_rows;  /* Limits.rows */
    const char *failure; /* cause and remedy, once `read` has returned NULL */
};

/* One layer's share of a page and of a slot. Their layout is the back end's own. */
static inline size_t attention_page_bytes(const Attention *layer) {
    size_t slab = layer->byte_cache ? SLAB + sizeof(Half) : SLAB * sizeof(Half);
    return slab * 2 * PAGE_TOKENS * layer->kv_heads * (layer->head_size / SLAB);
}

static inline size_t delta_channels(const Delta *layer) {
    return (size_t)2 * layer->key_heads * layer->key_size +
           (size_t)layer->value_heads * layer->value_size;
}

/* The convolution's inputs are kept in a ring, long enough to undo rejected drafts. */
static inline size_t delta_ring_rows(const Delta *layer) {
    return layer->conv_width - 1 + MAX_DRAFTS;
}

/* The state, the ring, and for each draft at least a key, a value and two gates for each value
 * head. The CPU keeps the rows of an unfinished chunk in that room. */
static inline size_t delta_slot_bytes(const Delta *layer) {
    size_t state = (size_t)layer->value_heads * layer->key_size * layer->value_size;
    size_t by_head = (size_t)layer->value_heads * (layer->key_size + layer->value_size);
    size_t draft = (by_head > delta_channels(layer) ? by_head : delta_channels(layer)) +
                   (size_t)2 * layer->value_heads;
    return sizeof(float) *
           (state + delta_ring_rows(layer) * delta_channels(layer) + MAX_DRAFTS * draft);
}

static inline size_t scan_columns(const Delta *layer) {
    return (size_t)layer->value_heads * layer->value_size;
}

/* A prepared row holds the convolved channels, then a step and a decay for each SCAN_UNIT of x. */
static inline size_t scan_row_floats(const Delta *layer) {
    return delta_channels(layer) + scan_columns(layer) / SCAN_UNIT * 2;
}

/* The state, the ring, and a prepared row for each draft. */
static inline size_t scan_slot_bytes(const Delta *layer) {
    return sizeof(float) *
           (scan_columns(layer) * layer->key_size + delta_ring_rows(layer) * delta_channels(layer) +
            MAX_DRAFTS * scan_row_floats(layer));
}

#endif
