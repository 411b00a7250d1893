/* A check that holds multiplies the odds of its leaves. The factors are judged, not fitted. */
#include "extraction/checks/confidence.h"

#include <math.h>

#include "extraction/profile/signals.h"

static const double EQUATION_SUPPORT = 10, INEQUALITY_SUPPORT = 1.5;
static const double CHANGED_CONFIDENCE = 0.4; /* before the support of its check */

/* A number that the document lacks may have been computed from the others, and proves nothing. */
static bool are_grounded(Operands operands) {
    for (size_t i = 0; i < operands.count; i++) {
        const ValueNode *node = operands.items[i].node;
        if (node && node_is_ungrounded(node))
            return false;
    }
    return true;
}

static void support(Operands operands, double factor) {
    for (size_t i = 0; i < operands.count; i++) {
        ValueNode *node = operands.items[i].node;
        if (node)
            node->support = fmax(node->support, factor);
    }
}

static double support_of(const Instance *instance) {
    const Check *check = instance->check;
    if (instance->verdict != CHECK_HOLDS || !are_grounded(instance->operands))
        return 0;
    for (size_t i = 0; i < check->aggregates.count; i++)
        if (!instance->aggregates[i]->is_grounded)
            return 0;
    return check->orders == ORDER_EQUAL ? EQUATION_SUPPORT : INEQUALITY_SUPPORT;
}

static bool is_sum(const Aggregate *aggregate) {
    return aggregate->expression->kind == EXPRESSION_SUM;
}

static void weigh(Evaluation *evaluation) {
    for (size_t i = 0; i < evaluation->aggregates.count; i++) {
        Aggregate *aggregate = evaluation->aggregates.items[i];
        aggregate->is_grounded = !is_sum(aggregate) || are_grounded(aggregate->operands);
    }
    for (size_t i = 0; i < evaluation->aggregates.count; i++) {
        const Aggregate *aggregate = evaluation->aggregates.items[i];
        double factor = 0;
        for (size_t j = 0; is_sum(aggregate) && j < aggregate->users.count; j++)
            factor = fmax(factor, support_of(aggregate->users.items[j]));
        support(aggregate->operands, factor);
    }
    for (size_t i = 0; i < evaluation->instances.count; i++) {
        const Instance *instance = evaluation->instances.items[i];
        support(instance->operands, support_of(instance));
        for (size_t j = 0; instance->verdict == CHECK_FAILS && j < instance->operands.count; j++)
            if (instance->operands.items[j].node)
                instance->operands.items[j].node->is_suspect = true;
    }
}

static void move_evidence(Mentions *mentions, TextSpan span, ExtractLeaf *leaf) {
    TextPosition start = mentions_position(mentions, span.start);
    leaf->found = true;
    leaf->start = start.code_point;
    leaf->end = mentions_position(mentions, span.end).code_point;
    leaf->start_byte = span.start;
    leaf->end_byte = span.end;
    leaf->page = start.page;
    leaf->line = start.line;
}

/* NULL without memory. */
static const ExtractLeaf *updated_leaf(const ValueNode *node, Mentions *mentions, Arena *arena) {
    if (node->support == 0 && !node->is_suspect && !node->is_changed)
        return node->leaf;
    ExtractLeaf leaf = *node->leaf;
    if (node->is_changed) {
        const char *const warnings[] = {"overruled", node->content.doubt, NULL};
        move_evidence(mentions, node->content.span, &leaf);
        leaf.warnings = arena_copy(arena, warnings, sizeof warnings);
        leaf.confidence = CHANGED_CONFIDENCE;
    }
    double factor = node->support > 0 && !node->is_suspect ? node->support : 1;
    leaf.confidence = raise_odds(leaf.confidence, factor);
    leaf.signals[SIGNAL_CHECK] = node->is_suspect ? -1 : (float)log10(factor);
    return leaf.warnings ? arena_copy(arena, &leaf, sizeof leaf) : NULL;
}

bool confidence_update(Evaluation *evaluation, Mentions *mentions, Arena *arena,
                       ExtractResult *result) {
    weigh(evaluation);
    const ExtractLeaf **leaves = arena_alloc(arena, result->leaf_count + 1, sizeof(ExtractLeaf *));
    for (size_t i = 0; leaves && i < result->leaf_count; i++) {
        const ValueNode *node = evaluation->tree.leaves[i];
        leaves[i] = node ? updated_leaf(node, mentions, arena) : result->leaves[i];
        if (!leaves[i])
            return false;
    }
    result->leaves = leaves;
    return leaves;
}
