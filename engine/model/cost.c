/* Adds up a model's matrices. */
#include "engine/model/cost.h"

/* Counts the experts of one row. */
static void add_roles(const Model *model, size_t layer, TensorRole first, TensorRole last,
                      Pass *pass) {
    for (TensorRole role = first; role <= last; role++) {
        const PackedTensor *tensor = packed_tensor(model->packed, layer, role);
        Matrix matrix = {NULL, tensor->rows, tensor->columns, tensor->format};
        double copies = role >= TENSOR_EXPERT_GATE ? model->shape->experts_used : 1;
        pass->bytes += copies * (double)matrix_bytes(&matrix);
        pass->row_operations += copies * 2 * matrix.rows * matrix.columns;
    }
}

static void add_mtp(const Model *model, Work *work) {
    size_t layer = model->shape->layers;
    add_roles(model, layer - 1, TENSOR_FFN_GATE, TENSOR_EXPERT_DOWN, &work->speculator_sync);
    add_roles(model, layer, TENSOR_MTP_TOKEN, TENSOR_MTP_STATE, &work->speculator_sync);
    add_roles(model, layer, TENSOR_K, TENSOR_V, &work->speculator_sync);
    add_roles(model, layer, TENSOR_MTP_TOKEN, TENSOR_EXPERT_DOWN, &work->speculator_draft);
}

static void add_drafter(const Model *drafter, Work *work) {
    for (size_t tap = 0; tap < drafter->shape->drafter.tap_count; tap++)
        add_roles(drafter, 0, TENSOR_FUSION, TENSOR_FUSION, &work->speculator_sync);
    for (size_t layer = 0; layer < drafter->shape->layers; layer++) {
        add_roles(drafter, layer, TENSOR_K, TENSOR_V, &work->speculator_sync);
        add_roles(drafter, layer, TENSOR_Q, TENSOR_FFN_DOWN, &work->speculator_draft);
    }
}

Work model_work(const Model *model) {
    const ModelShape *shape = model->shape;
    Work work = {
        .output_operations = 2.0 * model->head.rows * model->head.columns,
        .shared_bytes = (double)matrix_bytes(&model->head),
        .window = shape->kinds[SLIDING_ATTENTION].window,
    };
    for (size_t layer = 0; layer < shape->layers; layer++) {
        const Attention *attention = &model->layers[layer].attention;
        Pass *token = &work.token[model->layers[layer].kind];
        if (shape->is_delta[layer]) {
            work.recurrent_bytes += (double)sizeof(float) * shape->delta_value_heads *
                                    shape->delta_key_size * shape->delta_value_size;
        } else {
            token->row_operations += 4.0 * attention->heads * attention->head_size;
            token->bytes += (double)attention_page_bytes(attention) / PAGE_TOKENS;
        }
        for (TensorRole role = TENSOR_MIXER_NORM; role < TENSOR_ROLES; role++) {
            if (role == TENSOR_PLE_EMBEDDING)
                continue;
            const PackedTensor *tensor = packed_tensor(model->packed, layer, role);
            Matrix matrix = {NULL, tensor->rows, tensor->columns, tensor->format};
            bool routed = role >= TENSOR_EXPERT_GATE;
            bool follows_state =
                role >= TENSOR_FFN_GATE || ((role == TENSOR_Q || role == TENSOR_ATTENTION_GATE ||
                                             role == TENSOR_ATTENTION_OUT) &&
                                            !model_has_mtp(model));
            bool only_outputs = layer + follows_state > last_stateful_layer(shape);
            *(only_outputs ? &work.output_operations : &work.row_operations) +=
                2.0 * matrix.rows * matrix.columns * (routed ? shape->experts_used : 1);
            *(routed ? &work.expert_bytes : &work.shared_bytes) +=
                (double)matrix_bytes(&matrix) * tensor->copies;
        }
    }
    TensorRole head = shape->tied_head ? TENSOR_EMBEDDING : TENSOR_HEAD;
    add_roles(model, 0, head, head, &work.speculator_draft);
    if (model->drafter)
        add_drafter(&model->drafter->model, &work);
    else if (shape->has_mtp)
        add_mtp(model, &work);
    return work;
}
