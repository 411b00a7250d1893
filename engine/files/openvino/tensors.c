/* Constants lose their names in an export, and equal ones are merged. But each operation is named
 * after the PyTorch module that ran it, as in
 *
 *     __module.model.layers.3.mlp.up_proj/ov_ext::linear/MatMul
 *
 * so a weight is named after the operation that takes it. The forward pass is ours, from
 * config.json. Every weight in the graph must therefore have a place in that. */
#include "engine/files/openvino/tensors.h"

#include <stdio.h>

#include "base/os/path.h"
#include "engine/files/openvino/constants.h"

/* Qwen3.5's widest convolution has 49,152 weights, and all its vectors under 4 million. */
enum { MAX_VECTOR_VALUES = 1 << 24 };
enum { SCALE_PORT = 4 };        /* of ScaledDotProductAttention */
enum { MASKED_SCORE = -65504 }; /* the lowest half; a mask's factor is that or the lowest float */

typedef struct {
    Graph *graph;
    const char *prefix;
    StoredModel *model;
    uint64_t vector_values; /* so far */
    Error *error;
} Reader;

/* A module's path within the language model, such as "layers.3.mlp.up_proj" or "norm". */
typedef struct {
    char text[MAX_TENSOR_NAME / 2];
} Module;

static bool matches(const char *pattern, const char *text) {
    return wildcard_matches(pattern, text, false);
}

/* Empty for a node that no module ran. The wrappers before the layers differ among exports. */
static Module module_of(const Node *node) {
    static const char start[] = "__module.";
    Module module = {""};
    if (strncmp(node->name, start, sizeof start - 1) != 0)
        return module;
    const char *path = node->name + sizeof start - 1, *end = path + strcspn(path, "/");
    for (const char *dot; strncmp(path, "layers.", strlen("layers.")) != 0 &&
                          (dot = memchr(path, '.', (size_t)(end - path)));)
        path = dot + 1;
    snprintf(module.text, sizeof module.text, "%.*s", (int)(end - path), path);
    return module;
}

static bool refuse(const Reader *reader, const char *what, const Node *node) {
    return fail(reader->error, "%s has %s (%.120s), which is not supported" USE_OTHER_FILES,
                reader->graph->name, what, node->name);
}

/* After a failure of constants.h. */
static bool refuse_weights(const Reader *reader, const Node *user) {
    char what[128];
    snprintf(what, sizeof what, "weights %.100s", reader->error->message);
    return refuse(reader, what, user);
}

static bool is_known_operation(const Node *node, const Family *family) {
    static const char known[] =
        " Abs Add Assign BitwiseAnd BitwiseNot BitwiseOr Broadcast Concat Const Convert ConvertLike"
        " Cos CumSum Divide Equal Exp Floor FloorMod Gather GatherElements GatherND Greater"
        " GreaterEqual Less LessEqual Log LogicalAnd LogicalNot LogicalOr MatMul Maximum Minimum"
        " Mod Multiply Negative NonZero NotEqual OneHot Pad Parameter Power Range ReadValue"
        " ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Reshape Result"
        " ScaledDotProductAttention ScatterElementsUpdate ScatterNDUpdate ScatterUpdate Select"
        " ShapeOf Sin Slice SoftMax Split Sqrt Squeeze StridedSlice Subtract Tile Transpose"
        " Unsqueeze VariadicSplit ";
    char word[40];
    snprintf(word, sizeof word, " %.32s ", node->type);
    return strstr(known, word) || strstr(family->gelu ? " Gelu Tanh " : " Swish ", word) ||
           (family->routed && node_is(node, "TopK")) ||
           (family->hybrid && strstr(" GroupConvolution Loop Sigmoid SoftPlus ", word));
}

static bool check_operation(const Reader *reader, const Node *node) {
    if (is_known_operation(node, reader->model->family))
        return true;
    char what[64];
    snprintf(what, sizeof what, "the operation %.32s", node->type);
    bool quantises = node_is(node, "FakeQuantize") || node_is(node, "FakeConvert");
    return refuse(reader, quantises ? "quantised activations" : what, node);
}

static bool add_tensor(const Reader *reader, Tensor tensor, const char *module,
                       const char *ending) {
    Store *store = &reader->model->store;
    const char *prefix = strcmp(module, "lm_head") == 0 ? "" : reader->prefix;
    tensor.name = arena_printf(&store->arena, "%s%s%s", prefix, module, ending);
    return (tensor.name && buffer_add(&store->tensors, &tensor, sizeof tensor)) ||
           fail_memory(reader->error);
}

/* NULL on failure. */
static const float *compute_vector(Reader *reader, const Node *vector, const Node *user) {
    reader->vector_values += vector->count;
    if (reader->vector_values > MAX_VECTOR_VALUES) {
        refuse(reader, "too many weights outside its matrices", user);
        return NULL;
    }
    float *values = arena_alloc(&reader->model->store.arena, vector->count, sizeof *values);
    if (!values)
        (void)fail_memory(reader->error);
    else if (constant_values(vector, values, reader->error))
        return values;
    else
        refuse_weights(reader, user);
    return NULL;
}

static bool add_vector(Reader *reader, const Edge *edge, const char *module, const char *ending) {
    const float *values = compute_vector(reader, edge->from, edge->to);
    const WeightType *type = weight_type(GGML_F32);
    Tensor tensor = {.type_name = type->name,
                     .type = type,
                     .data = (const uint8_t *)values,
                     .dims = {edge->from->count, 1, 1, 1}};
    return values && add_tensor(reader, tensor, module, ending);
}

static bool is_awq_product(const Node *node) {
    return node_is(node, "Multiply") && matches("*/awq_mul*", node->name);
}

/* Where AWQ cannot move its factors into the matrix before, it multiplies the activation by them.
 * That feeds the next matrix, at once or through a gate, and nothing else. NULL if there is none.
 */
static Node *find_awq_product(const Node *matmul, uint64_t columns) {
    Node *input = matmul->inputs[0], *found = input;
    if (node_is(input, "Multiply") && !is_awq_product(input))
        found = input->inputs[is_awq_product(input->inputs[1])];
    if (!is_awq_product(found) || found->consumers != 1 || input->consumers != 1)
        return NULL;
    const Node *factors = found->inputs[1];
    bool fits = factors && factors->is_constant && factors->count == columns && factors->rank > 0 &&
                factors->dims[factors->rank - 1] == columns;
    return fits ? found : NULL;
}

static bool add_matrix(Reader *reader, const Edge *edge, const char *module, const char *ending) {
    Tensor tensor;
    AffineMatrix *affine = arena_alloc(&reader->model->store.arena, 1, sizeof *affine);
    if (!affine)
        return fail_memory(reader->error);
    if (!constant_matrix(edge->from, &tensor, affine, reader->error))
        return refuse_weights(reader, edge->to);
    Node *awq = tensor.affine ? find_awq_product(edge->to, affine->columns) : NULL;
    if (awq) {
        awq->is_folded = true;
        if (!(affine->factors = compute_vector(reader, awq->inputs[1], awq)))
            return false;
    }
    return add_tensor(reader, tensor, module, ending);
}

/* One module runs all three products of the experts, so their neighbours tell them apart. */
static bool add_experts(Reader *reader, const Edge *edge, Module module) {
    const Node *matmul = edge->to;
    const char *ending = node_is(matmul->inputs[0], "Multiply")  ? ".experts.down_proj"
                         : node_is(matmul->consumer, "Swish")    ? ".experts.gate_proj"
                         : node_is(matmul->consumer, "Multiply") ? ".experts.up_proj"
                                                                 : NULL;
    if (matches("*.experts", module.text))
        *strrchr(module.text, '.') = '\0';
    if (!ending || matmul->consumers != 1)
        return refuse(reader, "experts in another arrangement", matmul);
    return add_matrix(reader, edge, module.text, ending);
}

static bool add_product(Reader *reader, const Edge *edge, Module module) {
    const Node *matmul = edge->to;
    /* Some releases name a graph's last node after its output. */
    if (strcmp(matmul->name, "logits") == 0)
        module = (Module){"lm_head"};
    if (!*module.text)
        return refuse(reader, "a product outside the model's layers, as LoRA correction adds",
                      matmul);
    if (edge->port != 1 || matmul->transposes[0] || !matmul->transposes[1])
        return refuse(reader, "transposed weights", matmul);
    return edge->from->rank == 3 ? add_experts(reader, edge, module)
                                 : add_matrix(reader, edge, module.text, ".weight");
}

/* An export may have rounded the value to 16 bits. */
static bool is_near(float stored, float expected) {
    return fabsf(stored - expected) <= expected / 128 + 0x1p-24F;
}

static bool refuse_settings(const Reader *reader, const char *what) {
    return fail(reader->error,
                "%s, its .bin file and config.json disagree on %s; one of them is incomplete, "
                "edited or another export's, so download or export the model again",
                reader->graph->name, what);
}

static bool check_routing(const Reader *reader, const Node *node) {
    uint64_t used = node_is(node, "TopK") && node->rank > 0 ? node->dims[node->rank - 1] : 0;
    return used == 0 || used == reader->model->shape.experts_used ||
           refuse_settings(reader, "how many experts a token takes");
}

/* LongRoPE's exports choose between two sets of frequencies, in a Select. NNCF may take them for
 * a matrix and quantise them, and then those of config.json are the better ones. */
static bool check_frequencies(Reader *reader, const Edge *edge) {
    const Node *stored = node_is(edge->from, "Convert") ? edge->from->inputs[0] : edge->from;
    if (!node_is(stored, "Const") ||
        (!node_is(edge->to, "MatMul") && !node_is(edge->to, "Broadcast")))
        return true;
    const float *values = compute_vector(reader, edge->from, edge->to);
    if (!values)
        return false;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++) {
        const Frequencies *expected = &reader->model->frequencies[kind];
        bool agree = expected->pairs == edge->from->count;
        for (size_t i = 0; agree && i < expected->pairs; i++)
            agree = is_near(values[i], expected->of_pair[i]);
        if (agree)
            return true;
    }
    return refuse_settings(reader, "RoPE's frequencies");
}

/* An export of Phi-3 shortens the context in config.json, from which LongRoPE's factor follows. */
static bool take_rope_magnitude(const Reader *reader, float magnitude) {
    HeadShape *kinds = reader->model->shape.kinds;
    bool has_one_rope = reader->model->family->windows != WINDOWS_INTERLEAVED;
    if (has_one_rope && isfinite(magnitude) && magnitude > 0)
        kinds[FULL_ATTENTION].rope_magnitude = kinds[SLIDING_ATTENTION].rope_magnitude = magnitude;
    return is_near(magnitude, kinds[FULL_ATTENTION].rope_magnitude) ||
           refuse_settings(reader, "RoPE's attention factor");
}

/* The model's own scalars follow from its settings. Others are in nodes that no PyTorch operator,
 * such as aten::mul, stands behind. */
static bool read_scalar(Reader *reader, const Edge *edge, const Module *module) {
    const Node *node = edge->to;
    bool adds = node_is(node, "Add") || node_is(node, "Subtract");
    bool scales = node_is(node, "Multiply") || node_is(node, "Divide");
    bool is_attention = node_is(node, "ScaledDotProductAttention") && edge->port == SCALE_PORT;
    if (!adds && !scales && !is_attention)
        return true;
    const float *value = compute_vector(reader, edge->from, node);
    if (!value)
        return false;
    const StoredModel *model = reader->model;
    float epsilon = model->shape.epsilon * model->residual_scale * model->residual_scale;
    if (is_attention)
        return is_near(*value, model->shape.attention_scale) ||
               refuse_settings(reader, "attention's scale");
    if (adds && matches("*norm*", module->text))
        return is_near(*value, epsilon) || refuse_settings(reader, "the norms' epsilon");
    if (scales && node_is(node->inputs[0], "Cos"))
        return take_rope_magnitude(reader, *value);
    bool is_mask = scales && *value <= MASKED_SCORE;
    return strstr(node->name, "::") || is_mask || *value == (adds ? 0.0F : 1.0F) ||
           refuse(reader, "an added step", node);
}

static bool read_input(Reader *reader, const Edge *edge) {
    const Node *node = edge->to;
    Module module = module_of(node);
    if (edge->from->count == 1)
        return read_scalar(reader, edge, &module);
    if (matches("*rotary_emb*", module.text))
        return check_frequencies(reader, edge);
    if (node_is(node, "MatMul"))
        return add_product(reader, edge, module);
    if (node_is(node, "Gather") && edge->port == 0 && matches("*::embedding/*", node->name))
        return add_matrix(reader, edge, *module.text ? module.text : "embed_tokens", ".weight");

    static const struct {
        const char *type, *module, *ending;
    } vectors[] = {{"Multiply", "*norm*", ".weight"},
                   {"Add", "*_proj", ".bias"},
                   {"GroupConvolution", "*.linear_attn", ".conv1d.weight"},
                   {"Multiply", "*.linear_attn", ".A_log"},
                   {"Add", "*.linear_attn", ".dt_bias"}};
    for (size_t i = 0; !is_awq_product(node) && i < sizeof vectors / sizeof *vectors; i++)
        if (node_is(node, vectors[i].type) && matches(vectors[i].module, module.text))
            return add_vector(reader, edge, module.text, vectors[i].ending);
    return node->is_folded || refuse(reader, "weights in an unknown place", node);
}

bool graph_tensors(Graph *graph, const char *prefix, StoredModel *model, Error *error) {
    Reader reader = {graph, prefix, model, .error = error};
    size_t count = 0;
    const Node *nodes = graph_nodes(graph, &count);
    for (size_t i = 0; i < count; i++)
        if (!check_operation(&reader, &nodes[i]) || !check_routing(&reader, &nodes[i]))
            return false;
    /* Backwards, so that a matrix takes AWQ's factors before their own node is met. */
    const Edge *edges = graph_edges(graph, &count);
    for (size_t i = count; i-- > 0;) {
        const Node *from = edges[i].from;
        bool is_empty = node_is(from, "Const") && from->count == 0;
        if (from->is_constant && !from->is_index && !is_empty && !edges[i].to->is_constant &&
            !read_input(&reader, &edges[i]))
            return false;
    }
    return true;
}
