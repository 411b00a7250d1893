/* Opens a model in any format, and hands out its weights with the conventions undone. */
#include "engine/files/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/float_math.h"
#include "engine/files/checkpoint/checkpoint.h"
#include "engine/files/drafter.h"
#include "engine/files/gguf/gguf.h"
#include "engine/files/inventory.h"
#include "engine/files/openvino/openvino.h"
#include "engine/files/roles.h"
#include "engine/text/chat/template.h"
#include "engine/text/tokenizer_tables.h"

struct Source {
    const char *path;
    StoredModel model;
    Buffer tokenizer_tables;
};

static bool check_chat_template(const Buffer *tables, Error *error) {
    ChatTemplate chat = {0};
    Tokenizer *tokenizer = tokenizer_open(tables->data, tables->length, error);
    bool is_usable = tokenizer && chat_open(&chat, tokenizer, error);
    chat_close(&chat);
    tokenizer_close(tokenizer);
    return is_usable;
}

static bool read_files(const ModelFiles *files, StoredModel *model, Arena *scratch,
                       Vocabulary *vocabulary, Error *error) {
    if (files->is_openvino)
        return openvino_read(files, model, scratch, vocabulary, error);
    return (files->folder ? checkpoint_read : gguf_read)(files, model, scratch, vocabulary, error);
}

/* The tokenizer is built at once, so that nobody waits for weights only to have it refused. */
static bool read_model(Source *source, const char *path, Arena *scratch, Error *error) {
    StoredModel *model = &source->model;
    ModelFiles files;
    Vocabulary vocabulary = {0};
    return locate_model(scratch, path, &files, error) &&
           read_files(&files, model, scratch, &vocabulary, error) &&
           inventory_check(model, error) &&
           tokenizer_build(&vocabulary, &source->tokenizer_tables, error) &&
           check_chat_template(&source->tokenizer_tables, error);
}

static Source *open_as(const char *path, bool is_drafter, Error *error) {
    Source *source = calloc(1, sizeof *source);
    Arena scratch = {0};
    if (source)
        source->path = arena_copy(&source->model.store.arena, path, strlen(path));
    bool opened = !source || !source->path ? fail_memory(error)
                  : is_drafter             ? drafter_read(path, &source->model, &scratch, error)
                                           : read_model(source, path, &scratch, error);
    arena_free(&scratch);
    if (opened)
        return source;
    error_set(error, "%s: %s", path, error->message);
    source_close(source);
    return NULL;
}

Source *source_open(const char *path, Error *error) {
    return open_as(path, false, error);
}

Source *source_open_drafter(const char *path, Error *error) {
    return open_as(path, true, error);
}

void source_close(Source *source) {
    if (!source)
        return;
    store_free(&source->model.store);
    buffer_free(&source->tokenizer_tables);
    free(source);
}

const ModelShape *source_shape(const Source *source) {
    return &source->model.shape;
}

void source_drop_mtp(Source *source) {
    source->model.shape.has_mtp = false;
}

bool source_matrix(const Source *source, TensorRole role, uint32_t layer, uint32_t expert,
                   size_t rows, size_t columns, SourceMatrix *matrix, Error *error) {
    TensorPart part;
    if (!roles_find(&source->model, role, layer, expert, &part, error))
        return fail(error, "%s: %s", source->path, error->message);
    size_t first_column = role == TENSOR_MTP_STATE ? columns : part.first_column;
    columns *= role == TENSOR_MTP_TOKEN || role == TENSOR_MTP_STATE ? 2 : 1;
    if (role == TENSOR_FUSION) {
        first_column = expert * columns;
        columns *= source->model.shape.drafter.tap_count;
    }
    if (part.count != rows || part.columns != columns)
        return fail(error,
                    "%s: tensor %s is %ju x %ju, but the model's settings give %zu x "
                    "%zu" DOWNLOAD_AGAIN,
                    source->path, part.tensor->name, (uintmax_t)part.count, (uintmax_t)part.columns,
                    rows, columns);
    const WeightType *type = part.tensor->type;
    size_t stored_columns = role == TENSOR_PLE_EMBEDDING ? part.tensor->dims[0] : columns;
    size_t row_bytes = stored_columns / type->block_weights * type->block_bytes;
    *matrix = (SourceMatrix){part.tensor->data + part.first * row_bytes,
                             type,
                             row_bytes,
                             part.gptq,
                             first_column,
                             part.tensor->name,
                             part.tensor->affine,
                             part.first};
    return true;
}

bool source_refuse(const Source *source, const SourceMatrix *matrix, const char *holds,
                   Error *error) {
    return fail(error, "%s: the model is damaged: tensor %s holds %s" DOWNLOAD_AGAIN, source->path,
                matrix->name, holds);
}

/* Constants of the forward pass that go into a vector's weights. */
static float folded_factor(const StoredModel *model, TensorRole role) {
    if (role == TENSOR_FINAL_NORM)
        return 1 / model->logit_divisor;
    if (role == TENSOR_ROUTER_NORM)
        return 1 / sqrtf((float)model->shape.width);
    return 1;
}

bool source_vector(const Source *source, TensorRole role, uint32_t layer, size_t count,
                   float *values, Error *error) {
    if (role == TENSOR_FREQUENCIES || role == TENSOR_SLIDING_FREQUENCIES) {
        memcpy(values, source->model.frequencies[role - TENSOR_FREQUENCIES].of_pair,
               count * sizeof *values);
        return true;
    }
    if (roles_is_constant(&source->model, role)) {
        for (size_t i = 0; i < count; i++)
            values[i] = role == TENSOR_Q_NORM ? source->model.query_scale : 1;
        return true;
    }
    SourceMatrix stored;
    if (!source_matrix(source, role, layer, 0, count, 1, &stored, error))
        return false;
    weight_type_decode(stored.type, stored.data, count, values);

    /* DeltaNet's own norm is stored as it is used, in every format. */
    bool is_norm = roles_is_norm(role);
    float factor = folded_factor(&source->model, role);
    bool lacks_one = is_norm && roles_norm_lacks_one(&source->model, role, layer);
    bool is_decay = role == TENSOR_DELTA_DECAY;
    bool possible = true, all_zero = true;
    for (size_t i = 0; i < count; i++) {
        if (lacks_one)
            values[i] += 1;
        values[i] *= factor;
        if (is_decay && !source->model.is_gguf && !source->model.is_openvino)
            values[i] = -float_exp(values[i]);
        possible &= isfinite(values[i]) && !(is_decay && values[i] > 0);
        all_zero &= values[i] == 0;
    }
    /* Download managers give a file its full size first, and leave zeros if they are stopped. */
    if (!possible || ((is_norm || role == TENSOR_LAYER_SCALE) && all_zero))
        return source_refuse(source, &stored, possible ? "only zeros" : "impossible values", error);
    return true;
}

bool source_tokenizer(const Source *source, Buffer *tables, Error *error) {
    return buffer_add(tables, source->tokenizer_tables.data, source->tokenizer_tables.length) ||
           fail_memory(error);
}
