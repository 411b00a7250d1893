/* The settings and the tensors of quantised checkpoints. */
#include "engine/files/checkpoint/checkpoint.h"

#define USE_ANOTHER_FORM "; use a GGUF file, a 4-bit GPTQ checkpoint or the BF16 one"

bool checkpoint_quantisation(const Json *config, GptqSettings *settings, Error *error) {
    const Json *keys = json_get(config, "quantization_config");
    bool is_mlx = is_set(json_get(config, "quantization"));
    if (!is_mlx && !is_set(keys))
        return true;
    const Json *method = json_get(keys, "quant_method");
    if (is_mlx || !json_is_text(method, "gptq"))
        return fail(error, "checkpoints with quantisation %s are not supported" USE_ANOTHER_FORM,
                    is_mlx ? "by MLX" : shown(method));
    double bits = checkpoint_number(json_get(keys, "bits"));
    if (bits != 4)
        return fail(error, "GPTQ with %g bits is not supported" USE_ANOTHER_FORM, bits);
    const Json *format = json_get(keys, "checkpoint_format");
    format = is_set(format) ? format : json_get(keys, "format");
    bool is_marlin = is_true(json_get(keys, "is_marlin_format"));
    if (is_marlin || !is_either(format, "gptq", "gptq_v2"))
        return fail(error, "the GPTQ layout %s is not supported" USE_ANOTHER_FORM,
                    is_marlin ? "marlin" : shown(format));
    double group_size = checkpoint_number(json_get(keys, "group_size"));
    *settings =
        (GptqSettings){true, !json_is_text(format, "gptq_v2"),
                       group_size >= 1 && group_size <= MAX_DIMENSION ? (size_t)group_size : 0};
    return true;
}

static Tensor *use_sibling(const StoredModel *model, const Tensor *codes, const char *ending) {
    Tensor *tensor = store_find_sibling(&model->store, codes->name, ending);
    if (tensor)
        tensor->used = true;
    return tensor;
}

static bool holds(const Tensor *tensor, bool words, uint64_t rows, uint64_t columns) {
    return tensor->type && (tensor->type == weight_type(GGML_I32)) == words &&
           tensor->dims[0] == columns && tensor->dims[1] == rows && tensor->dims[2] == 1 &&
           tensor->dims[3] == 1;
}

/* AutoGPTQ gives every matrix a bias, of zeros where the model has none. */
static void excuse_bias(const StoredModel *model, const Tensor *codes) {
    Tensor *bias = store_find_sibling(&model->store, codes->name, "bias");
    if (!bias || !holds(bias, false, 1, codes->dims[0]))
        return;
    for (size_t i = 0; i < bias->dims[0] * bias->type->block_bytes; i++)
        if (bias->data[i] != 0)
            return;
    bias->used = true;
}

/* GPTQModel 5 may call its layout "gptq" and yet store the symmetric zero point whole, as
 * vLLM's pull request 38966 reports of Qwen3.5-27B. No quantiser gives every group a zero of 9. */
static bool are_all_eight(const Tensor *zeros) {
    for (size_t i = 0; i < 4 * zeros->dims[0] * zeros->dims[1]; i++)
        if (zeros->data[i] != 0x88)
            return false;
    return true;
}

bool checkpoint_gptq(const StoredModel *model, Tensor *codes, TensorPart *part, Error *error) {
    if (!model->gptq.declared)
        return fail(error,
                    "tensor %s is quantised, but config.json does not say how; copy "
                    "quantize_config.json into it as quantization_config",
                    codes->name);
    const Tensor *zeros = use_sibling(model, codes, "qzeros");
    const Tensor *scales = use_sibling(model, codes, "scales");
    const Tensor *order = use_sibling(model, codes, "g_idx");
    if (!zeros || !scales)
        return fail(error, "tensor %s lacks its qzeros or scales" DOWNLOAD_AGAIN, codes->name);
    size_t rows = codes->dims[0], columns = 8 * codes->dims[1], groups = scales->dims[1];
    size_t group_size = model->gptq.group_size ? model->gptq.group_size : columns;
    *part = (TensorPart){codes, 0, rows, columns,
                         .gptq = {rows, columns, groups, codes->data, zeros->data, scales->data,
                                  scales->type, order ? order->data : NULL, group_size,
                                  model->gptq.zeros_lack_one}};
    excuse_bias(model, codes);
    bool sound =
        rows > 0 && rows % 8 == 0 && columns > 0 && holds(codes, true, columns / 8, rows) &&
        holds(zeros, true, groups, rows / 8) && holds(scales, false, groups, rows) &&
        (order ? holds(order, true, 1, columns) : groups == (columns - 1) / group_size + 1);
    part->gptq.zeros_lack_one &= !(sound && are_all_eight(zeros));
    return (sound && gptq_is_sound(&part->gptq)) ||
           fail(error, "tensor %s is damaged or not GPTQ with 4 bits" USE_ANOTHER_FORM,
                codes->name);
}
