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

const Limits SCENARIO_LIMITS = {TRIAL_ROWS, TRIAL_COLUMNS, MAX_BLOCK, MAX_EXPERTS, 3, MAX_BLOCK};

#define SIXTEEN_LEVELS                                                                             \
    .zero = 128, .has_levels = true,                                                               \
    .levels = {3, 20, 41, 60, 77, 95, 108, 119, 130, 140, 155, 168, 183, 199, 220, 250}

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
    {"IQ1_S", {2, 2, 12, .has_levels = true, .shift = 3, .levels = {1, 9, 16, 25}}},
    {"IQ2_S", {3, 2, 50, .has_levels = true, .levels = {2, 15, 31, 44, 57, 70, 82, 99}}},
    {"F32", {.bits = FLOAT_BITS}},
};
VARIANT_NAMES(format_name, FORMATS)

static const TileFormat *const Q4_K = &FORMATS[0].format;
static const TileFormat *const Q8_0 = &FORMATS[1].format;
static const TileFormat *const Q5_K = &FORMATS[2].format;

static float *room(Trial *t, size_t rows, size_t width) {
    return trial_zeros(t, rows * width * sizeof(float));
}

static void products(Trial *t, size_t variant, uint32_t rows) {
    const Ops *ops = t->b->ops;
    const TileFormat *format = &FORMATS[variant].format;
    const uint32_t width = format->groups ? 2 * MAX_BLOCK : 13 * SLAB;
    const uint32_t hidden = 3 * SLAB;
    Matrix first = trial_matrix(t, format, 300, width, 1);
    Matrix second = trial_matrix(t, Q8_0, 3, width, 1);
    Matrix gate = trial_matrix(t, format, hidden, width, 1);
    Matrix up = trial_matrix(t, variant % 2 ? Q8_0 : format, hidden, width, 1);
    Matrix down = trial_matrix(t, Q8_0, OUT_ROWS, hidden, 1);
    float size = format == Q8_0 ? 150 : 1; /* then the gated product passes the largest half */
    const float *weight = trial_floats(t, width, size, size / 2);
    const float *row_gate = trial_floats(t, rows, 1, 1);
    float *sum = trial_floats(t, (size_t)rows * OUT_ROWS, 0, 1);
    float *x = room(t, rows, width);
    float *normed = room(t, rows, width);
    float *gated = room(t, rows, hidden);
    Projection both[] = {{&first, room(t, rows, first.rows)}, {&second, room(t, rows, 3)}};

    trial_step(t, &(Run){.rows = rows}, 1, first.rows);
    ops->embed(t->b, x, &first);
    ops->norm(t->b, normed, x, weight, width, 1e-6F);
    ops->project(t->b, both, 2, normed);
    ops->gated_up(t->b, gated, &gate, &up, normed, row_gate);
    ops->project_add(t->b, sum, &down, gated);
    ops->norm_floats(t->b, x, x, weight, width, 1e-6F);
    trial_keep(t, x, (size_t)rows * width);
    trial_keep(t, both[0].out, (size_t)rows * first.rows);
    trial_keep(t, both[1].out, (size_t)rows * second.rows);
    trial_keep(t, sum, (size_t)rows * OUT_ROWS);
}

static const struct { const char *name; } MIXTURES[] = {{"3 of 5"}, {"from host memory"}};
VARIANT_NAMES(mixture_name, MIXTURES)

static void move_to_host(Trial *t, Experts *layer) {
    Matrix *matrices[EXPERT_MATRICES] = {&layer->gate, &layer->up, &layer->down};
    size_t total = 0;
    for (size_t i = 0; i < EXPERT_MATRICES; i++)
        total += layer->count * matrix_bytes(matrices[i]);
    uint8_t *host = t->failed ? NULL : gpu_host_experts(t->b, total);
    t->failed = !host;
    for (size_t i = 0; i < EXPERT_MATRICES; i++) {
        size_t bytes = layer->count * matrix_bytes(matrices[i]);
        const void *tiles = trial_read(t, matrices[i]->tiles, bytes);
        if (!tiles || !host)
            return;
        matrices[i]->tiles = memcpy(host, tiles, bytes);
        host += bytes;
    }
}

/* The step comes often enough to be recorded and replayed, with other routes each time. */
static void experts(Trial *t, size_t variant, uint32_t rows) {
    /* The fetches of earlier trials must leave nothing that would serve this one. */
    t->seed = rows;
    enum { WIDTH = MAX_BLOCK, EXPERT_COUNT = 5, USED = 3, STEPS = 4 };
    const Ops *ops = t->b->ops;
    Experts layer = {.count = EXPERT_COUNT, .used = USED};
    layer.gate = trial_matrix(t, Q4_K, 2 * SLAB, WIDTH, EXPERT_COUNT);
    layer.up = trial_matrix(t, Q5_K, 2 * SLAB, WIDTH, EXPERT_COUNT);
    layer.down = trial_matrix(t, Q8_0, OUT_ROWS, 2 * SLAB, EXPERT_COUNT);
    if (variant == 1 && !t->is_exact)
        move_to_host(t, &layer);
    const float *x = trial_floats(t, (size_t)rows * WIDTH, 0, 1);
    const float *weight = trial_floats(t, WIDTH, 1, 0.5F);
    float *logits = room(t, rows, EXPERT_COUNT);
    float *normed = room(t, rows, WIDTH);
    float *sum = room(t, rows, OUT_ROWS);
    Route *routes = trial_zeros(t, sizeof(Route) * rows * USED);
    for (size_t i = 0; i < STEPS; i++) {
        const float *drawn = trial_floats(t, (size_t)rows * EXPERT_COUNT, 0, 2);
        if (!t->failed)
            ops->copy(t->b, logits, drawn, sizeof(float) * rows * EXPERT_COUNT);
        trial_step(t, &(Run){.rows = rows}, 1, 1);
        ops->norm(t->b, normed, x, weight, WIDTH, 1e-6F);
        ops->route(t->b, &layer, routes, logits);
        ops->experts_add(t->b, &layer, sum, routes, normed);
    }
    trial_keep(t, sum, (size_t)rows * OUT_ROWS);
}

static Matrix reading_matrix(Trial *t, uint32_t width) {
    return trial_matrix(t, t->reads_halves ? &(TileFormat){.bits = FLOAT_BITS} : Q8_0, OUT_ROWS,
                        width, 1);
}

static void keep_product(Trial *t, const Matrix *matrix, const float *in) {
    float *out = room(t, t->step.rows + 1, matrix->rows);
    t->b->ops->project(t->b, &(Projection){matrix, out}, 1, in);
    trial_keep(t, out, (size_t)t->step.rows * matrix->rows);
}

static const struct {
    const char *name;
    Attention layer;
} ATTENTIONS[] = {
    {"heads of 96, biased", {6, 2, 96, 96, .rope_adjacent = true}},
    {"heads of 256, gated", {3, 1, 256, 64, .gated = true, .epsilon = 1e-6F}},
    {"heads of 96, 8-bit cache", {3, 3, 96, 32, .byte_cache = true}},
};
VARIANT_NAMES(attention_name, ATTENTIONS)

static Attention attention_layer(Trial *t, size_t variant) {
    Attention layer = ATTENTIONS[variant].layer;
    layer.page_offset = attention_page_bytes(&layer);
    if (layer.gated) {
        layer.q_norm = trial_floats(t, layer.head_size, 1.5F, 0.5F);
        layer.k_norm = trial_floats(t, layer.head_size, 1, 0.5F);
    } else {
        layer.q_bias = trial_floats(t, (size_t)layer.heads * layer.head_size, 0, 1);
        layer.k_bias = trial_floats(t, (size_t)layer.kv_heads * layer.head_size, 0, 1);
        layer.v_bias = trial_floats(t, (size_t)layer.kv_heads * layer.head_size, 0, 0.1F);
    }
    return layer;
}

/* One sequence gets a past longer than a span. Then it takes `rows` beside a new sequence. For
 * a few rows the past repeats some of its pages, and so is long enough for many splits. */
static void attention(Trial *t, size_t variant, uint32_t rows) {
    enum { PAST = 275, PAGES = 12, REPEATS = 32, REPEATED = 7 };
    const Ops *ops = t->b->ops;
    Attention layer = attention_layer(t, variant);
    uint32_t width = layer.heads * layer.head_size;
    size_t kv_width = (size_t)layer.kv_heads * layer.head_size;
    Matrix matrix = reading_matrix(t, width);
    uint8_t *table[REPEATS + PAGES];
    uint8_t **pages = table + REPEATS;
    for (size_t i = 0; i < PAGES; i++)
        pages[i * 5 % PAGES] = trial_zeros(t, 2 * layer.page_offset);
    for (size_t i = 0; i < REPEATS; i++)
        table[i] = pages[i % REPEATED];
    uint32_t repeats = rows < SEVERAL_TOKENS ? REPEATS : 0;
    float *angles = room(t, PAST, layer.rope_size);
    float *out = room(t, PAST, width);
    const Run steps[2][2] = {
        {{.rows = PAST, .pages = pages}},
        {{.rows = rows, .position = PAST + repeats * PAGE_TOKENS, .pages = pages - repeats},
         {.rows = 2, .pages = pages + PAGES - 1}},
    };
    for (uint32_t i = 0; i < 2; i++) {
        size_t count = steps[i][0].rows + steps[i][1].rows;
        float *q = trial_floats(t, count * width * (layer.gated ? 2 : 1), 0, 2);
        float *k = trial_floats(t, count * kv_width, 0, 2);
        float *v = trial_floats(t, count * kv_width, 0, 2);
        trial_step(t, steps[i], i + 1, 1);
        ops->rope_angles(t->b, angles, layer.rope_size, 1e4F);
        ops->rope_store(t->b, &layer, q, k, v, angles);
        if (i == 1)
            ops->attend(t->b, &layer, out, q);
    }
    keep_product(t, &matrix, out);
}

/* A row that is not finite must spoil the rows after it, but not the next sequence in its page.
 * The results are 1 for a finite row and -1 for another, and the exact ones are known. */
static void broken_row(Trial *t, size_t variant, uint32_t rows) {
    enum { BROKEN = 3 };
    const Ops *ops = t->b->ops;
    Attention layer = attention_layer(t, variant);
    uint32_t width = layer.heads * layer.head_size;
    size_t kv_width = (size_t)layer.kv_heads * layer.head_size;
    Matrix matrix = reading_matrix(t, width);
    uint8_t *page = trial_zeros(t, 2 * layer.page_offset);
    float *angles = room(t, rows, layer.rope_size);
    float *mixed = room(t, rows, width);
    float *out = room(t, rows, OUT_ROWS);
    const uint32_t lengths[] = {rows, BROKEN};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        float *q = trial_floats(t, (size_t)2 * rows * width, 0, 2);
        float *k = trial_floats(t, rows * kv_width, 0, 2);
        float *v = trial_floats(t, rows * kv_width, 0, 2);
        if (!t->failed) {
            ops->write(t->b, k + BROKEN * kv_width, &(float){NAN}, sizeof(float));
            ops->write(t->b, v + BROKEN * kv_width, &(float){NAN}, sizeof(float));
        }
        trial_step(t, &(Run){.rows = lengths[i], .pages = &page}, 1, 1);
        ops->rope_angles(t->b, angles, layer.rope_size, 1e4F);
        ops->rope_store(t->b, &layer, q, k, v, angles);
        ops->attend(t->b, &layer, mixed, q);
        ops->project(t->b, &(Projection){&matrix, out}, 1, mixed);
        const float *found = trial_read(t, out, sizeof(float) * lengths[i] * OUT_ROWS);
        float *signs = trial_result(t, lengths[i]);
        for (size_t r = 0; found && signs && r < lengths[i]; r++)
            signs[r] = (t->is_exact ? r < BROKEN : isfinite(found[r * OUT_ROWS]) != 0) ? 1 : -1;
    }
}

static const struct {
    const char *name;
    Delta layer;
} DELTAS[] = {
    {"heads of 128", {2, 4, 128, 128, 4, .heads_cycle = true}},
    {"heads of 32 by 96", {2, 4, 32, 96, 2, .heads_cycle = false}},
    {"heads of 224 by 32", {1, 2, 224, 32, 7, .heads_cycle = false}},
};
VARIANT_NAMES(delta_name, DELTAS)

/* Two sequences, whose drafts stand in part, wholly, or not at all. */
static void delta_rule(Trial *t, size_t variant, uint32_t rows) {
    const Ops *ops = t->b->ops;
    Delta layer = DELTAS[variant].layer;
    size_t channels = delta_channels(&layer);
    uint32_t width = layer.value_heads * layer.value_size;
    layer.epsilon = 1e-6F;
    layer.slot_offset = 256;
    layer.conv = trial_floats(t, layer.conv_width * channels, 0, 1);
    layer.decay = trial_floats(t, layer.value_heads, -0.1F, 0.09F);
    layer.dt_bias = trial_floats(t, layer.value_heads, 0, 1);
    layer.norm = trial_floats(t, layer.value_size, 1, 0.5F);
    Matrix matrix = reading_matrix(t, width);
    uint8_t *a = trial_zeros(t, layer.slot_offset + delta_slot_bytes(&layer));
    uint8_t *b = trial_zeros(t, layer.slot_offset + delta_slot_bytes(&layer));
    const Run steps[][2] = {
        {{0, rows, 0, 0, 0, .slot = a}, {0, 4, 0, 3, 0, .slot = b}},
        {{0, 3, rows, 2, 0, .slot = a}, {0, MAX_DRAFTS + 3, 2, MAX_DRAFTS, 1, .slot = b}},
        {{0, 2, rows + 3, 1, 2, .slot = a}, {0, 1, 16, 0, 11, .slot = b}},
        {{0, 1, rows + 4, 0, 0, .slot = a}, {0, 1, 0, 0, 0, .slot = b}},
    };
    for (size_t i = 0; i < COUNT(steps); i++) {
        size_t count = steps[i][0].rows + steps[i][1].rows;
        const float *in = trial_floats(t, count * channels, 0, 2);
        const float *gate = trial_floats(t, count * width, 0, 2);
        const float *alpha = trial_floats(t, count * layer.value_heads, 0, 6);
        const float *beta = trial_floats(t, count * layer.value_heads, 0, 3);
        float *convolved = room(t, count, channels);
        float *out = room(t, count, width);
        trial_step(t, steps[i], 2, 1);
        ops->convolve(t->b, &layer, convolved, in);
        ops->delta_rule(t->b, &layer, out, convolved, gate, alpha, beta);
        keep_product(t, &matrix, out);
    }
}

static const struct {
    const char *name;
    uint32_t count;
    float spread; /* around 64, where floats are 2^-17 apart */
} LOGITS[] = {{"of 5,003", 5003, 8}, {"of 5,003 with ties", 5003, 0x1p-10F}, {"of 11", 11, 8}};
VARIANT_NAMES(logits_name, LOGITS)

static void keep_picks(Trial *t, const Pick *memory, size_t rows) {
    const Pick *picks = trial_read(t, memory, rows * sizeof *picks);
    float *tokens = trial_result(t, rows * PICK_TOKENS);
    float *logits = trial_result(t, rows * PICK_TOKENS);
    for (size_t i = 0; picks && tokens && logits && i < rows * PICK_TOKENS; i++) {
        const Pick *pick = &picks[i / PICK_TOKENS];
        tokens[i] = (float)pick->tokens[i % PICK_TOKENS];
        logits[i] = fmaxf(pick->logits[i % PICK_TOKENS] - pick->log_sum_exp, -20);
    }
}

static void keep_routes(Trial *t, const Route *memory, size_t count) {
    const Route *routes = trial_read(t, memory, count * sizeof *routes);
    float *chosen = trial_result(t, count);
    float *weights = trial_result(t, count);
    for (size_t i = 0; routes && chosen && weights && i < count; i++) {
        chosen[i] = (float)routes[i].expert;
        weights[i] = routes[i].weight;
    }
}

static void choices(Trial *t, size_t variant, uint32_t rows) {
    const Ops *ops = t->b->ops;
    uint32_t count = LOGITS[variant].count;
    Experts layer = {.count = count < MAX_EXPERTS ? count : MAX_EXPERTS, .used = MAX_USED};
    float *logits = trial_floats(t, (size_t)rows * count, 64, LOGITS[variant].spread);
    Pick *picks = trial_zeros(t, rows * sizeof(Pick));
    Route *routes = trial_zeros(t, sizeof(Route) * rows * MAX_USED);
    trial_step(t, &(Run){.rows = rows}, 1, 1);
    ops->keep_outputs(t->b, logits, count);
    ops->pick(t->b, picks, logits, count);
    ops->route(t->b, &layer, routes, logits);
    keep_picks(t, picks, t->step.output_count);
    keep_routes(t, routes, (size_t)t->step.output_count * MAX_USED);
}

const Scenario PRODUCTS = {products, format_name};
const Scenario EXPERTS = {experts, mixture_name};
const Scenario ATTENTION = {attention, attention_name};
const Scenario BROKEN_ROW = {broken_row, attention_name};
const Scenario DELTA_RULE = {delta_rule, delta_name};
const Scenario CHOICES = {choices, logits_name};
