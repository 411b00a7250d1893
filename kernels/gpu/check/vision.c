/* The scenarios of what vision towers add. */
#include "kernels/gpu/check/scenarios.h"

enum { OUT_ROWS = 40 };

static float *room(Harness *h, size_t rows, size_t width) {
    return harness_zeros(h, rows * width * sizeof(float));
}

static void keep_product(Harness *h, const float *in, uint32_t width) {
    const TileFormat format = {.bits = h->reads_halves ? FLOAT_BITS : 8, .zero = 128};
    Matrix matrix = harness_matrix(h, &format, OUT_ROWS, width, 1);
    float *out = room(h, h->step.rows + 1, OUT_ROWS);
    if (!h->failed)
        h->b->ops->project(h->b, &(Projection){&matrix, out}, 1, in);
    harness_keep(h, out, (size_t)h->step.rows * OUT_ROWS);
}

static void row_operations(Harness *h, uint32_t rows) {
    enum { WIDTH = 35 * SLAB, PARTS = 5 };
    const Ops *ops = h->b->ops;
    LayerNorm norm = {harness_floats(h, WIDTH, 1, 0.5F), harness_floats(h, WIDTH, 0, 1), WIDTH, 1};
    float *x = harness_floats(h, (size_t)rows * WIDTH, -1, 3);
    const float *addend = harness_floats(h, (size_t)rows * WIDTH, 0, 1);
    float *in = room(h, rows, WIDTH);
    harness_step(h, &(Run){.rows = rows}, 1, 1);
    for (uint32_t parts = 1; parts <= PARTS; parts += PARTS - 1) {
        norm.width = WIDTH / parts;
        ops->layer_norm(h->b, in, x, &norm, parts);
        keep_product(h, in, WIDTH);
    }
    for (int is_exact = 0; is_exact < 2; is_exact++) {
        ops->gelu(h->b, in, x, norm.bias, WIDTH, is_exact);
        keep_product(h, in, WIDTH);
    }
    ops->add(h->b, x, norm.bias, h->step.rows, WIDTH, 0);
    ops->add(h->b, x, addend, h->step.rows / 2, WIDTH, WIDTH);
    harness_keep(h, x, (size_t)rows * WIDTH);
}

/* Keys for more than a span come first. Then the first `rows` of them ask, and see them all. */
static void whole_attention(Harness *h, uint32_t rows) {
    enum { PATCHES = 275, PAGES = 9, HEADS = 2, SIZE = 96, ROPE_SIZE = 72 };
    static const uint32_t sections[ROPE_AXES] = {17, 11, 8};
    const Ops *ops = h->b->ops;
    Attention layer = {HEADS, HEADS, SIZE, .rope_size = ROPE_SIZE, .scale = 0.1F};
    const uint32_t width = HEADS * SIZE;
    layer.q_bias = harness_floats(h, width, 0, 1);
    layer.k_bias = harness_floats(h, width, 0, 1);
    Rope rope = {ROPE_SIZE, 1, harness_floats(h, ROPE_SIZE / 2, 0.5F, 0.4F)};
    uint8_t *pages[PAGES];
    for (size_t i = 0; i < PAGES; i++)
        pages[i] = harness_zeros(h, attention_page_bytes(&layer));
    RopePosition positions[PATCHES];
    for (uint32_t i = 0; i < PATCHES; i++)
        positions[i] = (RopePosition){{i % 7, i / 25, i % 25}};
    float *angles = room(h, PATCHES, ROPE_SIZE), *out = room(h, rows, width);
    float *q = harness_floats(h, (size_t)rows * width, 0, 2);
    float *k = harness_floats(h, (size_t)PATCHES * width, 0, 2);
    float *v = harness_floats(h, (size_t)PATCHES * width, 0, 2);

    harness_step(h, &(Run){.rows = PATCHES, .pages = pages, .visible = PATCHES}, 1, 1);
    h->step.positions = positions;
    h->step.rope_sections = sections;
    ops->load_step(h->b, &h->step);
    ops->rope_angles(h->b, angles, &rope);
    ops->rope_store(h->b, &layer, NULL, k, v, angles);
    harness_keep(h, angles, (size_t)PATCHES * ROPE_SIZE);
    harness_step(h, &(Run){.rows = rows, .pages = pages, .visible = PATCHES}, 1, 1);
    ops->rope_store(h->b, &layer, q, NULL, NULL, angles);
    ops->attend(h->b, &layer, out, q);
    keep_product(h, out, width);
}

static void tower(Harness *h, size_t variant, uint32_t rows) {
    (variant == 0 ? row_operations : whole_attention)(h, rows);
}

static const char *tower_name(size_t variant) {
    return variant == 0 ? "norms and GELU" : variant == 1 ? "attention" : NULL;
}

const Scenario TOWER = {tower, tower_name};
