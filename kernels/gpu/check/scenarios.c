/* The scenarios. What only a product may read is checked through a product. */
#include "kernels/gpu/check/scenarios.h"

#include "kernels/gpu/gpu.h"
#include "kernels/gpu/source/arguments.h"
#include "kernels/gpu/source/shapes.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define VARIANT_NAMES(function, variants)                                                          \
    static const char *function(size_t variant) {                                                  \
        return variant < COUNT(variants) ? (variants)[variant].name : NULL;                        \
    }

enum { MAX_EXPERTS = 300, MAX_USED = 9, OUT_ROWS = 40 };

const Limits SCENARIO_LIMITS = {
    MAX_HARNESS_ROWS, MAX_HARNESS_COLUMNS, MAX_BLOCK, MAX_EXPERTS, 3, MAX_BLOCK, 2, 4};

#define SIXTEEN_LEVELS                                                                             \
    .zero = 128, .has_levels = true,                                                               \
    .levels = {3, 20, 41, 60, 77, 95, 108, 119, 130, 140, 155, 168, 183, 199, 220, 250}
#define EIGHT_LEVELS                                                                               \
    .bits = 3, .groups = 2, .zero = 50, .has_levels = true,                                        \
    .levels = {2, 15, 31, 44, 57, 70, 82, 99}

static const struct {
    const char *name;
    TileFormat format;
} FORMATS[] = {
    {"Q4_K", {.bits = 4, .groups = 1, .has_min = true}},
    {"Q8_0", {.bits = 8, .zero = 128}},
    {"Q5_K", {.bits = 5, .groups = 1, .has_min = true}},
    {"Q6_K", {.bits = 6, .groups = 2, .zero = 32}},
    {"Q4_0", {.bits = 4, .zero = 8}},
    {"Q4_1", {.bits = 4, .has_min = true}},
    {"Q5_0", {.bits = 5, .zero = 16}},
    {"Q5_1", {.bits = 5, .has_min = true}},
    {"IQ4_XS", {.bits = 4, .groups = 1, SIXTEEN_LEVELS}},
    {"MXFP4", {.bits = 4, .shift = 8, SIXTEEN_LEVELS}},
    {"Q2_K", {.bits = 2, .groups = 2, .has_min = true, .has_levels = true, .levels = {0, 1, 2, 3}}},
    {"Q3_K", {EIGHT_LEVELS}},
    {"IQ1_M", {EIGHT_LEVELS, .shift = 3, .index_bits = SIGNED_INDEX_BITS}},
    {"IQ2_XXS", {EIGHT_LEVELS, .index_bits = 8, .shares_sub_scales = true}},
    {"IQ2_XS", {EIGHT_LEVELS, .index_bits = 9}},
    {"IQ3_S", {.bits = 4, .groups = 1, SIXTEEN_LEVELS, .index_bits = 9}},
    {"F32", {.bits = FLOAT_BITS}},
    {"INT4 in groups of 256", {.bits = 4, .has_min = true, .zero_slabs = 8}},
    {"INT4 in groups of 64", {.bits = 4, .has_min = true, .zero_slabs = 2}},
};
VARIANT_NAMES(format_name, FORMATS)

static const TileFormat *const Q4_K = &FORMATS[0].format;
static const TileFormat *const Q8_0 = &FORMATS[1].format;
static const TileFormat *const Q5_K = &FORMATS[2].format;
static const TileFormat *const Q4_0 = &FORMATS[4].format;

static float *room(Harness *h, size_t rows, size_t width) {
    return harness_zeros(h, rows * width * sizeof(float));
}

static void products(Harness *h, size_t variant, uint32_t rows) {
    const Ops *ops = h->b->ops;
    const TileFormat *format = &FORMATS[variant].format;
    const uint32_t block = (uint32_t)tile_block_columns(format);
    const uint32_t width = ((h->in_bytes ? 12 : 13) * SLAB + block - 1) / block * block;
    const bool adds_in_bytes = h->in_bytes && variant == 2;
    const uint32_t hidden = (adds_in_bytes ? 4 : 3) * SLAB;
    Matrix first = harness_matrix(h, format, 300, width, 1);
    Matrix second = harness_matrix(h, Q8_0, 3, width, 1);
    Matrix gate = harness_matrix(h, format, hidden, width, 1);
    Matrix up = harness_matrix(h, variant % 2 ? Q8_0 : format, hidden, width, 1);
    Matrix down = harness_matrix(h, adds_in_bytes ? Q4_0 : Q8_0, OUT_ROWS, hidden, 1);
    float size = format == Q8_0 ? 150 : 1; /* then the gated product passes the largest half */
    const float *weight = harness_floats(h, width, size, size / 2);
    const float *row_gate = harness_floats(h, rows, 1, 1);
    float *sum = harness_floats(h, (size_t)rows * OUT_ROWS, 0, 1);
    float *x = room(h, rows, width);
    float *normed = room(h, rows, width);
    float *gated = room(h, rows, hidden);
    Projection both[] = {{&first, room(h, rows, first.rows)}, {&second, room(h, rows, 3)}};

    harness_step(h, &(Run){.rows = rows}, 1, first.rows);
    ops->embed(h->b, x, &first, 1.5F);
    ops->norm(h->b, normed, x, weight, width, 1e-6F);
    ops->project(h->b, both, 2, normed);
    ops->gated_up(h->b, gated, &gate, &up, normed,
                  variant % 3 == 2 ? ACTIVATION_GELU : ACTIVATION_SILU, row_gate);
    ops->project_add(h->b, sum, &down, gated);
    ops->norm_floats(h->b, x, x, weight, width, 1e-6F);
    harness_keep(h, x, (size_t)rows * width);
    harness_keep(h, both[0].out, (size_t)rows * first.rows);
    harness_keep(h, both[1].out, (size_t)rows * second.rows);
    harness_keep(h, sum, (size_t)rows * OUT_ROWS);
}

static const struct {
    const char *name;
} MIXTURES[] = {{"3 of 5"}, {"from host memory"}, {"scaled, with GELU"}, {"ungated, by sigmoids"}};
VARIANT_NAMES(mixture_name, MIXTURES)

static void move_to_host(Harness *h, Experts *layer) {
    Matrix *matrices[EXPERT_MATRICES] = {&layer->gate, &layer->up, &layer->down};
    size_t total = 0;
    for (size_t i = 0; i < EXPERT_MATRICES; i++)
        total += layer->count * matrix_bytes(matrices[i]);
    uint8_t *host = h->failed ? NULL : gpu_host_experts(h->b, total);
    h->failed = !host;
    for (size_t i = 0; i < EXPERT_MATRICES; i++) {
        size_t bytes = layer->count * matrix_bytes(matrices[i]);
        const void *tiles = harness_read(h, matrices[i]->tiles, bytes);
        if (!tiles || !host)
            return;
        matrices[i]->tiles = memcpy(host, tiles, bytes);
        host += bytes;
    }
}

/* The step comes often enough to be recorded and replayed, with other routes each time. */
static void experts(Harness *h, size_t variant, uint32_t rows) {
    /* The fetches of earlier runs must leave nothing that would serve this one. */
    h->seed = rows;
    enum { WIDTH = MAX_BLOCK, EXPERT_COUNT = 5, USED = 3, STEPS = 4 };
    const Ops *ops = h->b->ops;
    Experts layer = {.count = EXPERT_COUNT, .used = USED};
    uint32_t hidden = (h->in_bytes ? 4 : 2) * SLAB;
    layer.gate = harness_matrix(h, Q4_K, hidden, WIDTH, EXPERT_COUNT);
    layer.up = harness_matrix(h, h->in_bytes ? Q4_K : Q5_K, hidden, WIDTH, EXPERT_COUNT);
    layer.down =
        harness_matrix(h, h->in_bytes && variant < 2 ? Q4_0 : Q8_0, OUT_ROWS, hidden, EXPERT_COUNT);
    if (variant == 3) {
        layer.gate = (Matrix){.tiles = layer.up.tiles};
        layer.choice_bias = harness_floats(h, EXPERT_COUNT, 0, 0.3F);
        layer.total_weight = 2.5F;
    }
    if (variant % 2 == 1 && !h->is_exact)
        move_to_host(h, &layer);
    if (variant == 2) {
        layer.activation = ACTIVATION_GELU;
        layer.scales = harness_floats(h, EXPERT_COUNT, 1, 0.7F);
        layer.replaces = true;
    }
    const float *x = harness_floats(h, (size_t)rows * WIDTH, 0, 1);
    const float *weight = harness_floats(h, WIDTH, 1, 0.5F);
    float *logits = room(h, rows, EXPERT_COUNT);
    float *normed = room(h, rows, WIDTH);
    float *sum = room(h, rows, OUT_ROWS);
    Route *routes = harness_zeros(h, sizeof(Route) * rows * USED);
    for (size_t i = 0; i < STEPS; i++) {
        const float *drawn = harness_floats(h, (size_t)rows * EXPERT_COUNT, 0, 2);
        if (!h->failed)
            ops->copy(h->b, logits, drawn, sizeof(float) * rows * EXPERT_COUNT);
        harness_step(h, &(Run){.rows = rows}, 1, 1);
        ops->norm(h->b, normed, x, weight, WIDTH, 1e-6F);
        ops->route(h->b, &layer, routes, logits);
        ops->experts_add(h->b, &layer, sum, routes, normed);
    }
    harness_keep(h, sum, (size_t)rows * OUT_ROWS);
}

static Matrix reading_matrix(Harness *h, uint32_t width) {
    return harness_matrix(h, h->reads_halves ? &(TileFormat){.bits = FLOAT_BITS} : Q8_0, OUT_ROWS,
                          width, 1);
}

static void keep_product(Harness *h, const Matrix *matrix, const float *in) {
    float *out = room(h, h->step.rows + 1, matrix->rows);
    h->b->ops->project(h->b, &(Projection){matrix, out}, 1, in);
    harness_keep(h, out, (size_t)h->step.rows * matrix->rows);
}

static const struct { const char *name; } LAYERS[] = {{"a layer with a shared expert"}};
VARIANT_NAMES(layer_name, LAYERS)

/* Operations in the order of a model's, in which a back end fuses them. The routes do not come from
 * the router, whose rounding could change them. The norms are far from 1, and their epsilon counts.
 */
static void layer(Harness *h, size_t variant, uint32_t rows) {
    (void)variant;
    enum { WIDTH = MAX_BLOCK, HIDDEN = 2 * SLAB, EXPERT_COUNT = 5, USED = 3 };
    const Ops *ops = h->b->ops;
    Experts routed = {EXPERT_COUNT, USED, .activation = ACTIVATION_SILU};
    routed.gate = harness_matrix(h, Q4_K, HIDDEN, WIDTH, EXPERT_COUNT);
    routed.up = harness_matrix(h, Q4_K, HIDDEN, WIDTH, EXPERT_COUNT);
    routed.down = harness_matrix(h, Q8_0, WIDTH, HIDDEN, EXPERT_COUNT);
    Matrix mixer = harness_matrix(h, Q4_K, WIDTH, WIDTH, 1);
    Matrix router = harness_matrix(h, &(TileFormat){.bits = FLOAT_BITS}, OUT_ROWS, WIDTH, 1);
    Matrix last = harness_matrix(h, Q5_K, OUT_ROWS, WIDTH, 1);
    const float *weight = harness_floats(h, WIDTH, 1, 0.5F);
    const float *logits = harness_floats(h, (size_t)rows * EXPERT_COUNT, 0, 2);
    float *x = harness_floats(h, (size_t)rows * WIDTH, 0, 2);
    float *mixed = room(h, rows, WIDTH), *normed = room(h, rows, WIDTH),
          *hidden = room(h, rows, HIDDEN);
    Projection scores = {&router, room(h, rows, OUT_ROWS)};
    Route *routes = harness_zeros(h, sizeof(Route) * rows * USED);

    harness_step(h, &(Run){.rows = rows}, 1, 1);
    ops->to_input(h->b, mixed, x, NULL, WIDTH);
    ops->project_add(h->b, x, &mixer, mixed);
    ops->norm(h->b, normed, x, weight, WIDTH, 1);
    ops->project(h->b, &scores, 1, normed);
    ops->route(h->b, &routed, routes, logits);
    ops->gated_up(h->b, hidden, &routed.up, &routed.gate, normed, ACTIVATION_SILU, logits);
    ops->project_add(h->b, x, &routed.down, hidden);
    ops->experts_add(h->b, &routed, x, routes, normed);
    ops->norm(h->b, normed, x, weight, WIDTH, 1);
    keep_product(h, &last, normed);
    harness_keep(h, x, (size_t)rows * WIDTH);
    harness_keep(h, scores.out, (size_t)rows * OUT_ROWS);
}

static const struct {
    const char *name;
    uint32_t width;
} WIDTHS[] = {{"of 96", 96}, {"of 1,120", 1120}};
VARIANT_NAMES(width_name, WIDTHS)

static void row_operations(Harness *h, size_t variant, uint32_t rows) {
    const Ops *ops = h->b->ops;
    uint32_t width = WIDTHS[variant].width;
    size_t count = (size_t)rows * width;
    Matrix matrix = reading_matrix(h, width);
    const float *in = harness_floats(h, count, 0, 3);
    const float *weight = harness_floats(h, width, 1, 0.5F);
    float *sum = harness_floats(h, count, 0, 1);
    float *logits = harness_floats(h, count, 0, 90);
    float *input = room(h, rows, width);
    harness_step(h, &(Run){.rows = rows}, 1, 1);
    ops->norm_add(h->b, sum, in, weight, width, 0.5F, 0.7F);
    harness_keep(h, sum, count);
    ops->to_input(h->b, input, sum, NULL, width);
    keep_product(h, &matrix, input);
    ops->to_input(h->b, input, sum, in, width);
    keep_product(h, &matrix, input);
    ops->squared_relu(h->b, input, in, width);
    keep_product(h, &matrix, input);
    ops->soft_cap(h->b, logits, width - 1, 30);
    harness_keep(h, logits, count);
}

typedef struct {
    const char *name;
    Attention layer;
} NamedAttention;

static const NamedAttention ATTENTIONS[] = {
    {"heads of 96, biased", {6, 2, 96, 96, .rope_adjacent = true}},
    {"heads of 256, gated", {3, 1, 256, 64, .gated = true, .epsilon = 1e-6F}},
    {"heads of 96, 8-bit cache", {3, 3, 96, 32, .byte_cache = true}},
};
VARIANT_NAMES(attention_name, ATTENTIONS)

static const NamedAttention RARE_ATTENTIONS[] = {
    {"window of 22, no RoPE", {2, 1, 32, 0, .window = 22, .growth = 0.2F, .growth_period = 139}},
    {"heads of 512, window", {2, 1, 512, 512, .window = 261, .norms_values = true}},
    {"heads of 288, 8-bit cache", {1, 1, 288, 32, .byte_cache = true}},
    {"gates apart", {2, 1, 32, 32, .gate_offset = (size_t)MAX_HARNESS_ROWS * 2 * SLAB}},
};
VARIANT_NAMES(rare_attention_name, RARE_ATTENTIONS)

static Rope scaled_rope(Harness *h, uint32_t size) {
    float frequencies[MAX_WIDE_HEAD_SIZE / 2] = {0};
    for (uint32_t j = 0; j < size / 2; j++)
        frequencies[j] = powf(1e4F, -2 * (float)j / (float)size);
    float *on_device = harness_zeros(h, sizeof frequencies);
    if (!h->failed)
        h->b->ops->write(h->b, on_device, frequencies, sizeof frequencies);
    return (Rope){size, 1.1F, on_device};
}

static Attention attention_layer(Harness *h, const NamedAttention *variant) {
    Attention layer = variant->layer;
    layer.page_offset = attention_page_bytes(&layer);
    layer.scale = 0.8F / sqrtf((float)layer.head_size);
    if (layer.gated) {
        layer.q_norm = harness_floats(h, layer.head_size, 1.5F, 0.5F);
        layer.k_norm = harness_floats(h, layer.head_size, 1, 0.5F);
    } else if (!layer.norms_values) {
        layer.q_bias = harness_floats(h, (size_t)layer.heads * layer.head_size, 0, 1);
        layer.k_bias = harness_floats(h, (size_t)layer.kv_heads * layer.head_size, 0, 1);
        layer.v_bias = harness_floats(h, (size_t)layer.kv_heads * layer.head_size, 0, 0.1F);
    }
    return layer;
}

/* Fills them with NaN, which shows in the result even under a weight of zero. */
static void spoil_pages(Harness *h, const Attention *layer, uint8_t *const *pages, size_t count) {
    uint8_t ones[2 * PAGE_TOKENS * SLAB * sizeof(Half)];
    memset(ones, 0xFF, sizeof ones);
    for (size_t i = 0; !h->failed && i < count; i++)
        for (size_t at = 0; at + sizeof ones <= attention_page_bytes(layer); at += sizeof ones)
            h->b->ops->write(h->b, pages[i] + layer->page_offset + at, ones, sizeof ones);
}

/* One sequence gets a context longer than a span. Then it takes `rows` beside a new sequence. For
 * a few rows the context repeats some of its pages, and so is long enough for many splits. A layer
 * with a window is followed by one that shares its pages. */
static void attend(Harness *h, const NamedAttention *variant, uint32_t rows) {
    enum { PAST = 275, PAGES = 12, REPEATS = 32, REPEATED = 7 };
    const Ops *ops = h->b->ops;
    Attention layer = attention_layer(h, variant);
    uint32_t width = layer.heads * layer.head_size;
    size_t kv_width = (size_t)layer.kv_heads * layer.head_size;
    Matrix matrix = reading_matrix(h, width);
    uint8_t *table[REPEATS + PAGES];
    uint8_t **pages = table + REPEATS;
    for (size_t i = 0; i < PAGES; i++)
        pages[i * 5 % PAGES] = harness_zeros(h, 2 * layer.page_offset);
    for (size_t i = 0; i < REPEATS; i++)
        table[i] = pages[i % REPEATED];
    uint32_t repeats = rows < SEVERAL_TOKENS ? REPEATS : 0;
    Rope rope = scaled_rope(h, layer.rope_size);
    float *angles = room(h, PAST, rope.size + 1);
    float *out = room(h, PAST, width);
    const Run steps[2][2] = {
        {{.rows = PAST, .pages = pages}},
        {{.rows = rows, .position = PAST + repeats * PAGE_TOKENS, .pages = pages - repeats},
         {.rows = 2, .pages = pages + PAGES - 1}},
    };
    for (uint32_t i = 0; i < 2; i++) {
        size_t count = steps[i][0].rows + steps[i][1].rows;
        float *q =
            harness_floats(h, count * width * (layer.gated ? 2 : 1) + layer.gate_offset, 0, 2);
        float *k = harness_floats(h, count * kv_width, 0, 2);
        float *v = layer.norms_values ? k : harness_floats(h, count * kv_width, 0, 2);
        harness_step(h, steps[i], i + 1, 1);
        ops->rope_angles(h->b, angles, &rope);
        ops->rope_store(h->b, &layer, q, k, v, angles);
        if (i == 1)
            ops->attend(h->b, &layer, out, q);
        else if (layer.window)
            spoil_pages(h, &layer, pages, (PAST + 1 - layer.window) / PAGE_TOKENS);
    }
    keep_product(h, &matrix, out);
    if (!layer.window)
        return;
    float *q = harness_floats(h, (size_t)(rows + 2) * width, 0, 2);
    ops->rope_store(h->b, &layer, q, NULL, NULL, angles);
    ops->attend(h->b, &layer, out, q);
    keep_product(h, &matrix, out);
}

static void attention(Harness *h, size_t variant, uint32_t rows) {
    attend(h, &ATTENTIONS[variant], rows);
}

static void rare_attention(Harness *h, size_t variant, uint32_t rows) {
    attend(h, &RARE_ATTENTIONS[variant], rows);
}

/* A row that is not finite must spoil the rows after it, but not the next sequence in its page.
 * The results are 1 for a finite row and -1 for another, and the exact ones are known. */
static void broken_row(Harness *h, size_t variant, uint32_t rows) {
    enum { BROKEN = 3 };
    const Ops *ops = h->b->ops;
    Attention layer = attention_layer(h, &ATTENTIONS[variant]);
    uint32_t width = layer.heads * layer.head_size;
    size_t kv_width = (size_t)layer.kv_heads * layer.head_size;
    Matrix matrix = reading_matrix(h, width);
    uint8_t *page = harness_zeros(h, 2 * layer.page_offset);
    Rope rope = scaled_rope(h, layer.rope_size);
    float *angles = room(h, rows, rope.size + 1);
    float *mixed = room(h, rows, width);
    float *out = room(h, rows, OUT_ROWS);
    const uint32_t lengths[] = {rows, BROKEN};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        float *q = harness_floats(h, (size_t)2 * rows * width, 0, 2);
        float *k = harness_floats(h, rows * kv_width, 0, 2);
        float *v = harness_floats(h, rows * kv_width, 0, 2);
        if (!h->failed) {
            ops->write(h->b, k + BROKEN * kv_width, &(float){NAN}, sizeof(float));
            ops->write(h->b, v + BROKEN * kv_width, &(float){NAN}, sizeof(float));
        }
        harness_step(h, &(Run){.rows = lengths[i], .pages = &page}, 1, 1);
        ops->rope_angles(h->b, angles, &rope);
        ops->rope_store(h->b, &layer, q, k, v, angles);
        ops->attend(h->b, &layer, mixed, q);
        ops->project(h->b, &(Projection){&matrix, out}, 1, mixed);
        const float *found = harness_read(h, out, sizeof(float) * lengths[i] * OUT_ROWS);
        float *signs = harness_result(h, lengths[i]);
        for (size_t r = 0; found && signs && r < lengths[i]; r++)
            signs[r] = (h->is_exact ? r < BROKEN : isfinite(found[r * OUT_ROWS]) != 0) ? 1 : -1;
    }
}

typedef struct {
    const char *name;
    Delta layer;
} NamedDelta;

static const NamedDelta DELTAS[] = {
    {"heads of 128", {2, 4, 128, 128, 4, .heads_cycle = true}},
    {"heads of 32 by 96", {2, 4, 32, 96, 2, .heads_cycle = false}},
    {"heads of 224 by 96", {1, 2, 224, 96, 7, .heads_cycle = false}},
};
VARIANT_NAMES(delta_name, DELTAS)

static const NamedDelta SCANS[] = {
    {"heads of 128 by 48", {2, 4, 128, 48, .conv_width = 4}},
    {"heads of 32 by 144", {1, 4, 32, 144, .conv_width = 6}},
};
VARIANT_NAMES(scan_name, SCANS)

/* Two sequences, whose drafts are accepted in part, wholly, or not at all. Short runs leave
 * deferred rows to short and to long ones. */
static void recur(Harness *h, Delta layer, bool is_mamba, uint32_t rows) {
    const Ops *ops = h->b->ops;
    size_t channels = delta_channels(&layer);
    uint32_t width = layer.value_heads * layer.value_size;
    layer.epsilon = 1e-6F;
    layer.slot_offset = 256;
    layer.conv = harness_floats(h, layer.conv_width * channels, 0, 1);
    layer.decay = harness_floats(h, layer.value_heads, -0.1F, 0.09F);
    layer.dt_bias = harness_floats(h, layer.value_heads, 0, 1);
    layer.norm = harness_floats(h, is_mamba ? width : layer.value_size, 1, 0.5F);
    if (is_mamba) {
        layer.conv_bias = harness_floats(h, channels, 0, 1);
        layer.skip = harness_floats(h, layer.value_heads, 10, 5);
    }
    size_t slot_bytes = layer.slot_offset + (is_mamba ? scan_slot_bytes : delta_slot_bytes)(&layer);
    Matrix matrix = reading_matrix(h, width);
    uint8_t *a = harness_zeros(h, slot_bytes);
    uint8_t *b = harness_zeros(h, slot_bytes);
    const Run steps[][2] = {
        {{0, rows, 0, 0, 0, .slot = a}, {0, 4, 0, 3, 0, .slot = b}},
        {{0, 3, rows, 2, 0, .slot = a}, {0, MAX_DRAFTS + 3, 2, MAX_DRAFTS, 1, .slot = b}},
        {{0, 2, rows + 3, 1, 2, .slot = a}, {0, 1, 16, 0, 11, .slot = b}},
        {{0, 3, rows + 4, 2, 0, .slot = a}, {0, 1, 0, 0, 0, .slot = b}},
        {{0, 1, rows + 5, 0, 0, .slot = a}, {0, 2, 1, 1, 0, .slot = b}},
        {{0, rows, rows + 6, 3, 0, .slot = a}, {0, CHUNK_ROWS, 3, 0, 1, .slot = b}},
        {{0, 1, 2 * rows + 5, 0, 2, .slot = a}, {0, 1, CHUNK_ROWS + 3, 0, 0, .slot = b}},
    };
    for (size_t i = 0; i < COUNT(steps); i++) {
        size_t count = steps[i][0].rows + steps[i][1].rows;
        const float *in = harness_floats(h, count * channels, 0, 2);
        const float *gate = harness_floats(h, count * width, 0, 2);
        const float *alpha = harness_floats(h, count * layer.value_heads, 0, 6);
        const float *beta = harness_floats(h, count * layer.value_heads, 0, 3);
        float *convolved = room(h, count, is_mamba ? scan_row_floats(&layer) : channels);
        float *out = room(h, count, width);
        harness_step(h, steps[i], 2, 1);
        if (is_mamba) {
            ops->selective_scan(h->b, &layer, out, convolved, in, gate, alpha);
        } else {
            ops->convolve(h->b, &layer, convolved, in);
            ops->delta_rule(h->b, &layer, out, convolved, gate, alpha, beta);
        }
        keep_product(h, &matrix, out);
    }
}

static void delta_rule(Harness *h, size_t variant, uint32_t rows) {
    recur(h, DELTAS[variant].layer, false, rows);
}

static void selective_scan(Harness *h, size_t variant, uint32_t rows) {
    recur(h, SCANS[variant].layer, true, rows);
}

static const struct {
    const char *name;
    uint32_t count;
    float spread; /* around 64, where floats are 2^-17 apart */
} LOGITS[] = {{"of 5,003", 5003, 8}, {"of 5,003 with ties", 5003, 0x1p-10F}, {"of 11", 11, 8}};
VARIANT_NAMES(logits_name, LOGITS)

static void keep_picks(Harness *h, const Pick *memory, size_t rows) {
    const Pick *picks = harness_read(h, memory, rows * sizeof *picks);
    float *tokens = harness_result(h, rows * PICK_TOKENS);
    float *logits = harness_result(h, rows * PICK_TOKENS);
    for (size_t i = 0; picks && tokens && logits && i < rows * PICK_TOKENS; i++) {
        const Pick *pick = &picks[i / PICK_TOKENS];
        tokens[i] = (float)pick->tokens[i % PICK_TOKENS];
        logits[i] = fmaxf(pick->logits[i % PICK_TOKENS] - pick->log_sum_exp, -20);
    }
}

static void keep_routes(Harness *h, const Route *memory, size_t count) {
    const Route *routes = harness_read(h, memory, count * sizeof *routes);
    float *chosen = harness_result(h, count);
    float *weights = harness_result(h, count);
    for (size_t i = 0; routes && chosen && weights && i < count; i++) {
        chosen[i] = (float)routes[i].expert;
        weights[i] = routes[i].weight;
    }
}

static void keep_gathered(Harness *h, const float *memory, uint32_t floats) {
    int32_t indices[MAX_GATHERED - 1];
    size_t count = sizeof indices / sizeof *indices;
    for (size_t i = 0; i < count; i++)
        indices[i] = (int32_t)(i * 37 % floats);
    float *gathered = harness_result(h, count);
    h->failed |= !gathered || !memory || !h->b->ops->gather(h->b, gathered, memory, indices, count);
}

static void choices(Harness *h, size_t variant, uint32_t rows) {
    const Ops *ops = h->b->ops;
    uint32_t count = LOGITS[variant].count;
    Experts layer = {.count = count < MAX_EXPERTS ? count : MAX_EXPERTS, .used = MAX_USED};
    float *logits = harness_floats(h, (size_t)rows * count, 64, LOGITS[variant].spread);
    Pick *picks = harness_zeros(h, rows * sizeof(Pick));
    Route *routes = harness_zeros(h, sizeof(Route) * rows * MAX_USED);
    harness_step(h, &(Run){.rows = rows}, 1, 1);
    ops->keep_outputs(h->b, logits, count);
    ops->pick(h->b, picks, logits, count);
    ops->route(h->b, &layer, routes, logits);
    keep_picks(h, picks, h->step.output_count);
    keep_gathered(h, logits, count);
    keep_routes(h, routes, (size_t)h->step.output_count * MAX_USED);
}

const Scenario PRODUCTS = {products, format_name};
const Scenario EXPERTS = {experts, mixture_name};
const Scenario LAYER = {layer, layer_name};
const Scenario ROW_OPERATIONS = {row_operations, width_name};
const Scenario ATTENTION = {attention, attention_name};
const Scenario RARE_ATTENTION = {rare_attention, rare_attention_name};
const Scenario BROKEN_ROW = {broken_row, attention_name};
const Scenario DELTA_RULE = {delta_rule, delta_name};
const Scenario SELECTIVE_SCAN = {selective_scan, scan_name};
const Scenario CHOICES = {choices, logits_name};
