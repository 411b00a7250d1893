/* The names of a tower's tensors in both formats, and the ways in which they are fused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/path.h"
#include "engine/files/vision/stored_tower.h"

enum { FRAMES = 2 }; /* Qwen's patches span two frames of a video, and an image is both */

typedef enum { IDEFICS3_CHECKPOINT, IDEFICS3_GGUF, QWEN3_CHECKPOINT, QWEN3_GGUF, NAMINGS } Naming;

#define SIGLIP "model.vision_model."
#define SIGLIP_LAYER SIGLIP "encoder.layers.#."
#define VISUAL "model.visual."
#define VISUAL_LAYER VISUAL "blocks.#."

/* Before ".weight" or ".bias". # stands for the layer. */
static const char *const NAMES[TOWER_ROLES][NAMINGS] = {
    [TOWER_PATCH] = {SIGLIP "embeddings.patch_embedding", "v.patch_embd", VISUAL "patch_embed.proj",
                     "v.patch_embd"},
    [TOWER_POSITIONS] = {SIGLIP "embeddings.position_embedding", "v.position_embd",
                         VISUAL "pos_embed", "v.position_embd"},
    [TOWER_ATTENTION_NORM] = {SIGLIP_LAYER "layer_norm1", "v.blk.#.ln1", VISUAL_LAYER "norm1",
                              "v.blk.#.ln1"},
    [TOWER_Q] = {SIGLIP_LAYER "self_attn.q_proj", "v.blk.#.attn_q", VISUAL_LAYER "attn.qkv",
                 "v.blk.#.attn_qkv"},
    [TOWER_K] = {SIGLIP_LAYER "self_attn.k_proj", "v.blk.#.attn_k", VISUAL_LAYER "attn.qkv",
                 "v.blk.#.attn_qkv"},
    [TOWER_V] = {SIGLIP_LAYER "self_attn.v_proj", "v.blk.#.attn_v", VISUAL_LAYER "attn.qkv",
                 "v.blk.#.attn_qkv"},
    [TOWER_ATTENTION_OUT] = {SIGLIP_LAYER "self_attn.out_proj", "v.blk.#.attn_out",
                             VISUAL_LAYER "attn.proj", "v.blk.#.attn_out"},
    [TOWER_FFN_NORM] = {SIGLIP_LAYER "layer_norm2", "v.blk.#.ln2", VISUAL_LAYER "norm2",
                        "v.blk.#.ln2"},
    [TOWER_FFN_UP] = {SIGLIP_LAYER "mlp.fc1", "v.blk.#.ffn_up", VISUAL_LAYER "mlp.linear_fc1",
                      "v.blk.#.ffn_up"},
    [TOWER_FFN_DOWN] = {SIGLIP_LAYER "mlp.fc2", "v.blk.#.ffn_down", VISUAL_LAYER "mlp.linear_fc2",
                        "v.blk.#.ffn_down"},
    [TOWER_MERGER_NORM] = {SIGLIP "post_layernorm", "v.post_ln", VISUAL "merger.norm", "v.post_ln"},
    [TOWER_MERGER_UP] = {NULL, NULL, VISUAL "merger.linear_fc1", "mm.0"},
    [TOWER_MERGER_DOWN] = {"model.connector.modality_projection.proj", "mm.model.fc",
                           VISUAL "merger.linear_fc2", "mm.2"},
};

/* Of a merger's three roles. A checkpoint counts the mergers, and GGUF names their layers. */
static const char *const DEEPSTACK_NAMES[][2] = {
    {VISUAL "deepstack_merger_list.#.norm", "v.deepstack.#.norm"},
    {VISUAL "deepstack_merger_list.#.linear_fc1", "v.deepstack.#.fc1"},
    {VISUAL "deepstack_merger_list.#.linear_fc2", "v.deepstack.#.fc2"},
};

/* llama.cpp's converter once gave SmolVLM's two FFN matrices each other's names. */
static bool swaps_ffn(const StoredTower *tower) {
    const Tensor *down = store_find(&tower->store, "v.blk.0.ffn_down.weight");
    return down && down->dims[0] == tower->shape.width && down->dims[1] != tower->shape.width;
}

static void write_name(const StoredTower *tower, TowerTensor tensor, char full[MAX_TENSOR_NAME]) {
    TowerRole role = tensor.role;
    uint32_t index = tensor.index;
    if ((role == TOWER_FFN_UP || role == TOWER_FFN_DOWN) && swaps_ffn(tower))
        role = role == TOWER_FFN_UP ? TOWER_FFN_DOWN : TOWER_FFN_UP;
    Naming naming = tower->shape.kind == TOWER_QWEN3 ? QWEN3_CHECKPOINT : IDEFICS3_CHECKPOINT;
    const char *name = NAMES[role][naming + tower->is_gguf];
    if (role >= TOWER_MERGER_NORM && index > 0) {
        name = DEEPSTACK_NAMES[role - TOWER_MERGER_NORM][tower->is_gguf];
        index = tower->is_gguf ? tower->shape.deepstack_layers[index - 1] : index - 1;
    }
    const char *mark = strchr(name, '#'), *ending = tensor.is_bias ? "bias" : "weight";
    if (mark)
        snprintf(full, MAX_TENSOR_NAME, "%.*s%u%s.%s", (int)(mark - name), name, index, mark + 1,
                 ending);
    else
        snprintf(full, MAX_TENSOR_NAME, "%s.%s", name, ending);
}

static Tensor *find(const StoredTower *tower, TowerTensor tensor) {
    char name[MAX_TENSOR_NAME];
    write_name(tower, tensor, name);
    return store_find(&tower->store, name);
}

static bool is_fused(const StoredTower *tower, TowerTensor tensor) {
    return tower->shape.kind == TOWER_QWEN3 && tensor.role >= TOWER_Q && tensor.role <= TOWER_V;
}

static bool has_frames(const StoredTower *tower, TowerTensor tensor) {
    return tower->shape.kind == TOWER_QWEN3 && tensor.role == TOWER_PATCH && !tensor.is_bias;
}

/* GGUF stores it apart. */
static const char SECOND_FRAME[] = "v.patch_embd.weight.1";

static bool check_tensor(const StoredTower *tower, TowerTensor tensor, const char *name,
                         Error *error) {
    Tensor *stored = store_find(&tower->store, name);
    if (!stored)
        return fail(error, "tensor %s is missing; download all of the model's files again", name);
    TensorSize size = tower_tensor_size(&tower->shape, tensor);
    bool is_patch = tensor.role == TOWER_PATCH && !tensor.is_bias;
    if (!stored->type || !weight_type_readable(stored->type) ||
        ((is_patch || size.rows == 1) && !stored->type->to_floats))
        return fail(error, "tensor %s has the type %s, which is not supported there", name,
                    stored->type_name);
    uint64_t shares = is_fused(tower, tensor)                        ? 3
                      : has_frames(tower, tensor) && !tower->is_gguf ? FRAMES
                                                                     : 1;
    uint64_t total = shares * size.rows * size.columns;
    uint64_t columns = is_patch ? tower->shape.patch_size : size.rows == 1 ? total : size.columns;
    const uint64_t *dims = stored->dims;
    stored->used = true;
    return (dims[0] == columns && dims[0] * dims[1] * dims[2] * dims[3] == total) ||
           fail(error,
                "tensor %s does not have the shape that the tower's settings give" DOWNLOAD_AGAIN,
                name);
}

static bool belongs_to_tower(const StoredTower *tower, const char *name) {
    return tower->is_gguf || wildcard_matches("model.vis*", name, false) ||
           wildcard_matches("model.connector.*", name, false);
}

bool tower_check_tensors(StoredTower *tower, Error *error) {
    for (size_t i = 0; i < tower_tensor_count(&tower->shape); i++) {
        TowerTensor tensor = tower_tensor_at(i);
        char name[MAX_TENSOR_NAME];
        if (tower_tensor_size(&tower->shape, tensor).rows == 0)
            continue;
        write_name(tower, tensor, name);
        if (!check_tensor(tower, tensor, name, error) ||
            (has_frames(tower, tensor) && tower->is_gguf &&
             !check_tensor(tower, tensor, SECOND_FRAME, error)))
            return false;
    }
    size_t count = 0;
    const Tensor *tensors = store_tensors(&tower->store, &count);
    for (size_t i = 0; i < count; i++)
        if (!tensors[i].used && belongs_to_tower(tower, tensors[i].name))
            return fail(error,
                        "tensor %s is not supported in the vision tower, and answers would be "
                        "wrong without it",
                        tensors[i].name);
    return true;
}

SourceMatrix tower_matrix(const StoredTower *tower, TowerTensor tensor) {
    const Tensor *stored = find(tower, tensor);
    TensorSize size = tower_tensor_size(&tower->shape, tensor);
    size_t row_bytes =
        (size_t)size.columns / stored->type->block_weights * stored->type->block_bytes;
    size_t first_row = is_fused(tower, tensor) ? (size_t)(tensor.role - TOWER_Q) * size.rows : 0;
    return (SourceMatrix){stored->data + first_row * row_bytes, stored->type, row_bytes,
                          .name = stored->name};
}

/* Both frames see the same pixels, so their weights are added up. */
static bool add_frames(const StoredTower *tower, const Tensor *stored, size_t count,
                       float *values) {
    size_t area = (size_t)tower->shape.patch_size * tower->shape.patch_size;
    float *frames = malloc(FRAMES * count * sizeof *frames);
    if (!frames)
        return false;
    weight_type_decode(stored->type, stored->data, tower->is_gguf ? count : FRAMES * count, frames);
    const Tensor *second = tower->is_gguf ? store_find(&tower->store, SECOND_FRAME) : NULL;
    if (second)
        weight_type_decode(second->type, second->data, count, frames + count);
    for (size_t i = 0; i < count; i++) {
        size_t at = second ? i : i + i / area * area;
        values[i] = frames[at] + frames[at + (second ? count : area)];
    }
    free(frames);
    return true;
}

bool tower_floats(const StoredTower *tower, TowerTensor tensor, float *values) {
    TensorSize size = tower_tensor_size(&tower->shape, tensor);
    size_t count = (size_t)size.rows * size.columns;
    if (has_frames(tower, tensor))
        return add_frames(tower, find(tower, tensor), count, values);
    SourceMatrix matrix = tower_matrix(tower, tensor);
    weight_type_decode(matrix.type, matrix.data, count, values);
    return true;
}
