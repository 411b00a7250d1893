/* Vectors are small, and are computed as the graph says. Matrices are matched with the pattern that
 * NNCF writes, in which any value may pass through a Convert:
 *
 *     Reshape(Multiply(Subtract(codes, zeros), scales))
 *
 * Codes are [rows][groups][group_size], and the others [rows][groups][1]. Symmetric codes have no
 * Subtract, and whole rows no groups and no Reshape. Experts have one more dimension in front. */
#include "engine/files/openvino/constants.h"

#include "base/float_math.h"

enum { MAX_OPERATIONS = 16 }; /* for one value */

typedef enum { READ, COPY, EXP, NEGATE, ADD, SUBTRACT, MULTIPLY, UNKNOWN } Operation;

/* A Convert to integers would round. */
static Operation operation_of(const Node *node) {
    static const struct {
        const char *type;
        Operation operation;
    } operations[] = {{"Const", READ},       {"Convert", COPY}, {"Reshape", COPY},
                      {"Unsqueeze", COPY},   {"Squeeze", COPY}, {"Exp", EXP},
                      {"Negative", NEGATE},  {"Add", ADD},      {"Subtract", SUBTRACT},
                      {"Multiply", MULTIPLY}};
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (node_is(node, operations[i].type))
            return node->is_index && operations[i].operation != READ ? UNKNOWN
                                                                     : operations[i].operation;
    return UNKNOWN;
}

static bool refuse_node(const Node *node, Error *error) {
    if (node_is(node, "Const"))
        return fail(error, "of the type %.32s", node->element_name);
    if (node_is(node, "Gather"))
        return fail(error, "from a codebook");
    return fail(error, "computed by a %.32s", node->type);
}

/* The size of a dimension, counted from the last. */
static uint64_t dim_from_end(const Node *node, size_t i) {
    return i < node->rank ? node->dims[node->rank - 1 - i] : 1;
}

static bool broadcasts_to(const Node *input, const Node *node) {
    for (size_t i = 0; i < MAX_NODE_RANK; i++)
        if (dim_from_end(input, i) != 1 && dim_from_end(input, i) != dim_from_end(node, i))
            return false;
    return true;
}

/* A node with its inputs, checked. */
typedef struct Term {
    const Node *node;
    Operation operation;
    const struct Term *inputs[2];
} Term;

typedef struct {
    Term terms[MAX_OPERATIONS];
    size_t count;
} Formula;

/* NULL on failure. */
static const Term *add_term(Formula *formula, const Node *node, Error *error) {
    Operation operation = operation_of(node);
    bool known = formula->count < MAX_OPERATIONS && operation != UNKNOWN &&
                 (operation != READ || node->elements.type != ELEMENT_UNKNOWN);
    size_t inputs = operation == READ ? 0 : operation < ADD ? 1 : 2;
    for (size_t i = 0; i < inputs; i++)
        known = known && node->inputs[i] &&
                (inputs == 1 ? node->inputs[i]->count == node->count
                             : broadcasts_to(node->inputs[i], node));
    if (!known) {
        refuse_node(node, error);
        return NULL;
    }
    Term *term = &formula->terms[formula->count++];
    *term = (Term){.node = node, .operation = operation};
    for (size_t i = 0; i < inputs; i++)
        if (!(term->inputs[i] = add_term(formula, node->inputs[i], error)))
            return NULL;
    return term;
}

static uint64_t broadcast_index(const Node *input, const Node *node, uint64_t index) {
    uint64_t found = 0, stride = 1;
    for (size_t i = 0; i < node->rank; i++) {
        found += index % dim_from_end(input, i) * stride;
        stride *= dim_from_end(input, i);
        index /= dim_from_end(node, i);
    }
    return found;
}

static float value_at(const Term *term, uint64_t index) {
    if (term->operation == READ)
        return element_at(&term->node->elements, index);
    if (term->operation < ADD) {
        float value = value_at(term->inputs[0], index);
        return term->operation == EXP      ? float_exp(value)
               : term->operation == NEGATE ? -value
                                           : value;
    }
    float a = value_at(term->inputs[0], broadcast_index(term->inputs[0]->node, term->node, index));
    float b = value_at(term->inputs[1], broadcast_index(term->inputs[1]->node, term->node, index));
    return term->operation == ADD ? a + b : term->operation == SUBTRACT ? a - b : a * b;
}

bool constant_values(const Node *node, float *values, Error *error) {
    Formula formula = {0};
    const Term *term = add_term(&formula, node, error);
    for (uint64_t i = 0; term && i < node->count; i++)
        values[i] = value_at(term, i);
    return term != NULL;
}

/* The node whose values these are, in the same order. */
static const Node *original(const Node *node) {
    for (size_t i = 0; i < MAX_OPERATIONS && operation_of(node) == COPY && node->inputs[0] &&
                       node->inputs[0]->count == node->count;
         i++)
        node = node->inputs[0];
    return node;
}

static bool is_binary(const Node *node, Operation operation) {
    return operation_of(node) == operation && node->inputs[0] && node->inputs[1];
}

static bool take_elements(const Node *node, Elements *elements, Error *error) {
    node = original(node);
    *elements = node->elements;
    return (node_is(node, "Const") && elements->type != ELEMENT_UNKNOWN) ||
           refuse_node(node, error);
}

static bool is_for_each_group(const Node *node, const Node *product) {
    return broadcasts_to(node, product) && dim_from_end(node, 0) == 1 &&
           node->count * dim_from_end(product, 0) == product->count;
}

static bool is_narrow(const Elements *elements) {
    return element_bits(elements->type) <= 8 && elements->type != ELEMENT_F8E8M0;
}

static bool match_affine(const Node *product, AffineMatrix *matrix, Error *error) {
    const Node *levels = product->inputs[0], *scales = product->inputs[1];
    const Node *codes = original(levels), *zeros = NULL;
    bool fits = broadcasts_to(levels, product) && is_for_each_group(scales, product);
    if (is_binary(codes, SUBTRACT)) {
        zeros = codes->inputs[1];
        fits &= broadcasts_to(codes, product) && broadcasts_to(codes->inputs[0], product) &&
                (zeros->count == 1 || is_for_each_group(zeros, product));
        codes = codes->inputs[0];
    }
    if (!take_elements(codes, &matrix->codes, error) ||
        !take_elements(scales, &matrix->scales, error) ||
        (zeros && !take_elements(zeros, &matrix->zeros, error)))
        return false;
    if (!is_narrow(&matrix->codes))
        return fail(error, "with scaled codes of the type %s", original(codes)->element_name);
    if (zeros && matrix->zeros.type > ELEMENT_I8)
        return fail(error, "with zero points of the type %s", original(zeros)->element_name);
    matrix->group_size = dim_from_end(product, 0);
    return (fits && codes->count == product->count && matrix->columns % matrix->group_size == 0) ||
           fail(error, "whose groups do not lie along the rows");
}

bool constant_matrix(const Node *node, Tensor *tensor, AffineMatrix *affine, Error *error) {
    if (node->rank < 2 || node->rank > 3 || node->count == 0)
        return fail(error, "that are no matrix");
    *tensor = (Tensor){0};
    for (size_t i = 0; i < MAX_RANK; i++)
        tensor->dims[i] = dim_from_end(node, i);
    const Node *stored = original(node);
    if (is_binary(stored, MULTIPLY)) {
        *affine = (AffineMatrix){.columns = tensor->dims[0]};
        if (!match_affine(stored, affine, error))
            return false;
        tensor->type = &AFFINE_TYPE;
        tensor->affine = affine;
        tensor->data = affine->codes.data;
    } else {
        ElementType type = stored->elements.type;
        if (type != ELEMENT_F32 && type != ELEMENT_F16 && type != ELEMENT_BF16)
            return refuse_node(stored, error);
        tensor->type = weight_type(type == ELEMENT_F32   ? GGML_F32
                                   : type == ELEMENT_F16 ? GGML_F16
                                                         : GGML_BF16);
        tensor->data = stored->elements.data;
    }
    tensor->type_name = tensor->type->name;
    return true;
}
