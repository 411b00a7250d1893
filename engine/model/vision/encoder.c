/* A view may have more patches than a step has rows. So each layer passes over a group of views
 * twice: to store all keys and values in pages, and then to attend and feed forward. */
#include "engine/model/vision/encoder.h"

#include <stdlib.h>

#include "engine/model/vision/patches.h"
#include "kernels/bump.h"

enum { MAX_GROUP_VIEWS = 16 };

typedef struct {
    const Tower *tower;
    Backend *b;

    /* Device memory. The first three hold a group, and the others a step. */
    float *x;      /* [patches][width] */
    float *angles; /* [patches][rope_size] */
    uint8_t *pages;
    float *in, *out, *v;
    size_t page_count;

    float *staging; /* on the host, for a step */
    uint8_t **page_table;

    const Encoding *views; /* the group: one view, or those that fit a step together */
    size_t view_count, patches;
    Step step;
    Run runs[MAX_GROUP_VIEWS];
} Encoder;

static const int32_t NO_TOKENS[MAX_STEP_ROWS];

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t token_patches(const Tower *tower) {
    return (size_t)tower->shape->merge * tower->shape->merge;
}

static size_t view_patches(const Tower *tower, const View *view) {
    return (size_t)view->tokens.width * view->tokens.height * token_patches(tower);
}

static size_t lay_out(Encoder *e, void *memory, size_t view_tokens) {
    const Tower *tower = e->tower;
    size_t rows = tower->patch_rows;
    size_t floats = larger(rows * tower->widest, smaller(tower->token_rows, view_tokens) *
                                                     tower_merged_width(tower->shape));
    size_t patches = larger(rows, view_tokens * token_patches(tower));
    e->page_count = patches / PAGE_TOKENS + MAX_GROUP_VIEWS;
    BumpAllocator allocator = {memory, 0};
    e->x = bump_alloc(&allocator, patches * tower->shape->width, sizeof(float));
    e->angles = bump_alloc(&allocator, patches * tower->attention.rope_size, sizeof(float));
    e->pages = bump_alloc(&allocator, e->page_count, attention_page_bytes(&tower->attention));
    e->in = bump_alloc(&allocator, floats, sizeof(float));
    e->out = bump_alloc(&allocator, floats, sizeof(float));
    e->v = bump_alloc(&allocator, rows * tower->layers->v.matrix.rows, sizeof(float));
    return allocator.used;
}

size_t encoder_feature_bytes(const Model *model, size_t tokens) {
    const TowerShape *shape = model->tower->shape;
    return (1 + shape->deepstack_count) * tokens * shape->out_width * sizeof(float);
}

size_t encoder_work_bytes(const Model *model, size_t view_tokens) {
    return lay_out(&(Encoder){.tower = model->tower}, NULL, view_tokens);
}

static size_t pages_for(size_t patches) {
    return (patches + PAGE_TOKENS - 1) / PAGE_TOKENS;
}

static void start_group(Encoder *e, const Encoding *views, size_t count) {
    e->views = views;
    e->view_count = e->patches = 0;
    for (; e->view_count < smaller(count, MAX_GROUP_VIEWS); e->view_count++) {
        size_t patches = view_patches(e->tower, &views[e->view_count].view);
        if (e->view_count > 0 && e->patches + patches > e->tower->patch_rows)
            break;
        e->patches += patches;
    }
}

/* Loads the step that starts at one of the group's patches, with a run for each view. */
static void load_patches(Encoder *e, size_t first) {
    e->step = (Step){.run_count = (uint32_t)e->view_count,
                     .tokens = NO_TOKENS,
                     .runs = e->runs,
                     .has_prompt = true,
                     .is_tower = true};
    uint8_t **pages = e->page_table;
    for (size_t i = 0; i < e->view_count; i++) {
        size_t patches = view_patches(e->tower, &e->views[i].view);
        uint32_t rows = (uint32_t)smaller(patches - first, e->tower->patch_rows);
        e->runs[i] = (Run){e->step.rows,        rows,           (uint32_t)first,
                           .prompt_rows = rows, .pages = pages, .visible = (uint32_t)patches};
        e->step.rows += rows;
        pages += pages_for(patches);
    }
    e->b->ops->load_step(e->b, &e->step);
}

static void write_input(Encoder *e, float *memory, PatchInput *input, size_t width) {
    for (size_t i = 0; i < e->view_count; i++)
        for (size_t r = 0; r < e->runs[i].rows; r++)
            input(e->tower, &e->views[i].view, e->runs[i].position + r,
                  e->staging + (e->runs[i].first_row + r) * width);
    e->b->ops->write(e->b, memory, e->staging, e->step.rows * width * sizeof *memory);
}

static void add_linear(const Encoder *e, float *sum, const Linear *linear, const float *in) {
    e->b->ops->project_add(e->b, sum, &linear->matrix, in);
    e->b->ops->add(e->b, sum, linear->bias, e->step.rows, linear->matrix.rows, 0);
}

/* The product and its GELU, from e->in back to e->in. */
static void widen(const Encoder *e, const Linear *up, bool is_exact) {
    e->b->ops->project(e->b, &(Projection){&up->matrix, e->out}, 1, e->in);
    e->b->ops->gelu(e->b, e->in, e->out, up->bias, up->matrix.rows, is_exact);
}

static void embed_patches(Encoder *e) {
    const Tower *tower = e->tower;
    uint32_t width = tower->shape->width, rope_size = tower->attention.rope_size;
    for (size_t first = 0; first < e->patches; first += tower->patch_rows) {
        load_patches(e, first);
        if (rope_size > 0)
            write_input(e, e->angles + first * rope_size, patch_angles, rope_size);
        write_input(e, e->x + first * width, patch_position, width);
        write_input(e, e->out, patch_pixels, tower->patch.matrix.columns);
        e->b->ops->to_input(e->b, e->in, e->out, NULL, tower->patch.matrix.columns);
        add_linear(e, e->x + first * width, &tower->patch, e->in);
    }
}

static void run_layer(Encoder *e, const TowerLayer *layer) {
    Backend *b = e->b;
    size_t width = e->tower->shape->width, rows = e->tower->patch_rows;
    Attention attention = e->tower->attention;
    attention.q_bias = layer->q.bias;
    attention.k_bias = layer->k.bias;
    attention.v_bias = layer->v.bias;
    for (size_t first = 0; first < e->patches; first += rows) {
        const Projection projections[] = {{&layer->k.matrix, e->out}, {&layer->v.matrix, e->v}};
        load_patches(e, first);
        b->ops->layer_norm(b, e->in, e->x + first * width, &layer->attention_norm, 1);
        b->ops->project(b, projections, 2, e->in);
        b->ops->rope_store(b, &attention, NULL, e->out, e->v,
                           e->angles + first * attention.rope_size);
    }
    for (size_t first = 0; first < e->patches; first += rows) {
        float *x = e->x + first * width;
        if (e->patches > rows) {
            load_patches(e, first);
            b->ops->layer_norm(b, e->in, x, &layer->attention_norm, 1);
        }
        b->ops->project(b, &(Projection){&layer->q.matrix, e->out}, 1, e->in);
        b->ops->rope_store(b, &attention, e->out, NULL, NULL,
                           e->angles + first * attention.rope_size);
        b->ops->attend(b, &attention, e->in, e->out);
        add_linear(e, x, &layer->out, e->in);
        b->ops->layer_norm(b, e->in, x, &layer->ffn_norm, 1);
        widen(e, &layer->up, false);
        add_linear(e, x, &layer->down, e->in);
    }
}

/* Here a step's rows are tokens. */
static void merge_rows(Encoder *e, const Merger *merger, float *out, const float *x,
                       uint32_t rows) {
    Backend *b = e->b;
    const Linear *down = &merger->down;
    e->runs[0] = (Run){.rows = rows, .prompt_rows = rows};
    e->step = (Step){rows, 1, .tokens = NO_TOKENS, .runs = e->runs, .has_prompt = true};
    b->ops->load_step(b, &e->step);
    b->ops->layer_norm(b, e->in, x, &merger->norm, down->matrix.columns / merger->norm.width);
    if (merger->up.matrix.rows > 0)
        widen(e, &merger->up, true);
    b->ops->project(b, &(Projection){&down->matrix, out}, 1, e->in);
    if (down->bias)
        b->ops->add(b, out, down->bias, rows, down->matrix.rows, 0);
}

static void merge_level(Encoder *e, size_t level) {
    const Tower *tower = e->tower;
    const float *x = e->x;
    for (const Encoding *view = e->views; view < e->views + e->view_count; view++) {
        float *out = view->features + level * view->level_floats;
        for (size_t left = view_patches(tower, &view->view) / token_patches(tower); left > 0;) {
            size_t rows = smaller(left, tower->token_rows);
            merge_rows(e, &tower->mergers[level], out, x, (uint32_t)rows);
            out += rows * tower->shape->out_width;
            x += rows * tower_merged_width(tower->shape);
            left -= rows;
        }
    }
}

static void encode_group(Encoder *e) {
    const TowerShape *shape = e->tower->shape;
    embed_patches(e);
    for (size_t i = 0, level = 0; i < shape->layers; i++) {
        run_layer(e, &e->tower->layers[i]);
        if (level < shape->deepstack_count && shape->deepstack_layers[level] == i)
            merge_level(e, ++level);
    }
    merge_level(e, 0);
}

bool encode(const Model *model, const Encoding *views, size_t count, void *work,
            size_t view_tokens) {
    const Tower *tower = model->tower;
    Encoder e = {.tower = tower, .b = model->backend};
    lay_out(&e, work, view_tokens);
    size_t columns = larger(tower->patch.matrix.columns, tower->shape->width);
    e.staging = malloc(tower->patch_rows * columns * sizeof *e.staging);
    e.page_table = malloc(e.page_count * sizeof *e.page_table);
    bool has_memory = e.staging && e.page_table;
    for (size_t i = 0; has_memory && i < e.page_count; i++)
        e.page_table[i] = e.pages + i * attention_page_bytes(&tower->attention);
    for (size_t done = 0; has_memory && done < count; done += e.view_count) {
        start_group(&e, views + done, count - done);
        encode_group(&e);
    }
    free(e.staging);
    free(e.page_table);
    return has_memory;
}
