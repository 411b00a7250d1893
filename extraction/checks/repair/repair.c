/* Tries the alternatives of a failed check's leaves, one at a time. */
#include "extraction/checks/repair/repair.h"

#include <string.h>

#include "extraction/checks/repair/alternatives.h"
#include "extraction/checks/repair/labels.h"

enum {
    /* Among more alternatives than these, one would make a check hold by chance. */
    MAX_ALTERNATIVES = 24,
    MAX_STRONG_ALTERNATIVES = 64,
    /* Past this much work the other checks only warn, which keeps the time linear. */
    FREE_STEPS = 1 << 20,
    STEPS_PER_STEP = 50,
};

typedef struct {
    ValueNode *node;
    Content content;
} Change;

typedef struct {
    Evaluation *evaluation;
    AlternativeFinder finder;
    Alternatives alternatives;
    bool has_ungrounded; /* one of their operands is a value that the document lacks */
    LIST(Change) undo;
    size_t last_step;
} Repair;

static size_t last_step(const Evaluation *evaluation) {
    return FREE_STEPS + STEPS_PER_STEP * evaluation->steps;
}

static bool states_rounding(Evaluation *evaluation, MentionList numbers, Fixed difference) {
    char size[FIXED_TEXT_SIZE];
    difference.is_negative = false;
    fixed_write(difference, 0, FIXED_DECIMALS, size);
    evaluation->steps += numbers.count / 8;
    for (size_t i = 0; i < numbers.count; i++) {
        const char *reading = numbers.items[i].value->readings[0];
        reading += *reading == '-';
        if (json_compare_numbers(reading, strlen(reading), size, strlen(size)) == 0 &&
            is_labelled_rounding(&numbers.items[i]))
            return true;
    }
    return false;
}

void repair_excuse_rounding(Evaluation *evaluation, Mentions *mentions) {
    size_t last = last_step(evaluation);
    for (size_t i = 0; i < evaluation->instances.count && evaluation->steps < last; i++) {
        Instance *instance = evaluation->instances.items[i];
        const Check *check = instance->check;
        if (instance->verdict != CHECK_FAILS || check->orders != ORDER_EQUAL ||
            check->left->is_date || node_item(instance->item))
            continue;
        Quantity difference =
            quantity_add(evaluation_side(evaluation, instance, check->left),
                         quantity_negate(evaluation_side(evaluation, instance, check->right)));
        for (size_t j = 0; j < instance->operands.count && !instance->is_excused; j++) {
            const ValueNode *node = instance->operands.items[j].node;
            instance->is_excused =
                difference.state == QUANTITY_KNOWN && node && node_is_found(node) &&
                states_rounding(evaluation,
                                mentions_near(mentions, node->content.span.start, false),
                                difference.value);
        }
        instance->verdict = instance->is_excused ? CHECK_HOLDS : CHECK_FAILS;
    }
}

static bool is_spent(const Repair *repair) {
    return repair->evaluation->steps > repair->last_step;
}

static void gather(Repair *repair, Operands operands) {
    for (size_t i = 0; i < operands.count && !is_spent(repair); i++) {
        const ValueNode *node = operands.items[i].node;
        repair->evaluation->steps++;
        repair->has_ungrounded |= node && node_is_ungrounded(node);
        if (node && node->leaf && !node->is_changed && node->json->type < JSON_ARRAY)
            alternatives_find(&repair->finder, operands.items[i], &repair->alternatives);
    }
}

/* Almost any value makes an inequality hold, so there the document must speak for the change and
 * the model not against it. Beside a value that the document lacks, the others are less suspect. */
static bool is_plausible(const Repair *repair, const Check *check, const Alternative *alternative) {
    if (check->orders != ORDER_EQUAL)
        return alternative->is_strong && !alternative->is_against_model;
    return alternative->is_strong ||
           (repair->alternatives.count <= MAX_ALTERNATIVES &&
            (!repair->has_ungrounded || node_is_ungrounded(alternative->operand.node)));
}

static Alternatives plausible_alternatives(Repair *repair, const Instance *instance) {
    Alternatives *all = &repair->alternatives;
    all->count = 0;
    repair->has_ungrounded = false;
    gather(repair, instance->operands);
    for (size_t i = 0; i < instance->check->aggregates.count; i++)
        if (instance->aggregates[i]->expression->kind == EXPRESSION_SUM)
            gather(repair, instance->aggregates[i]->operands);
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (is_plausible(repair, instance->check, &all->items[i]))
            all->items[kept++] = all->items[i];
    all->count = kept <= MAX_STRONG_ALTERNATIVES ? kept : 0;
    return *all;
}

static bool would_mend(Evaluation *evaluation, const Instance *instance, Change change) {
    Content before = change.node->content;
    evaluation_change(evaluation, change.node, change.content);
    bool mends = evaluation_verdict(evaluation, instance) == CHECK_HOLDS &&
                 !evaluation_is_broken(evaluation, change.node);
    evaluation_change(evaluation, change.node, before);
    return mends;
}

static bool is_same_change(const Change *a, const Change *b) {
    const Content *x = &a->content, *y = &b->content;
    return a->node == b->node &&
           (x->type == JSON_NUMBER ? json_compare_numbers(x->text, x->length, y->text, y->length)
                                   : strcmp(x->text, y->text)) == 0;
}

/* False unless exactly one change mends the check. */
static bool find_change(Repair *repair, const Instance *instance, Change *only) {
    Evaluation *evaluation = repair->evaluation;
    Alternatives alternatives = plausible_alternatives(repair, instance);
    *only = (Change){0};
    for (size_t i = 0; i < alternatives.count && !is_spent(repair); i++) {
        Change change = {.node = alternatives.items[i].operand.node};
        if (!alternative_content(evaluation->limit, &alternatives.items[i], &change.content) ||
            (only->node && is_same_change(only, &change)) ||
            !would_mend(evaluation, instance, change))
            continue;
        if (only->node)
            return false;
        *only = change;
    }
    return only->node && !is_spent(repair);
}

static void mend(Repair *repair, const Instance *instance) {
    Change change;
    if (is_spent(repair) || !find_change(repair, instance, &change))
        return;
    list_add(repair->evaluation->limit, &repair->undo, {change.node, change.node->content});
    evaluation_change(repair->evaluation, change.node, change.content);
    evaluation_commit(repair->evaluation, change.node);
    node_set_json(change.node, &change.content);
    change.node->is_changed = true;
}

/* Each change fits its own field. Together they may break what spans fields, such as "if". */
static bool keep_if_valid(Repair *repair, const Grammar *grammar) {
    Error why;
    if (grammar_validate_value(grammar, repair->evaluation->tree.root.json, &why))
        return true;
    if (why.code == EXTRACT_ERROR_OUT_OF_MEMORY)
        work_stop(repair->evaluation->limit, WORK_NO_MEMORY);
    for (size_t i = 0; i < repair->undo.count; i++) {
        Change change = repair->undo.items[i];
        change.node->content = change.content;
        change.node->is_changed = false;
        node_set_json(change.node, &change.content);
    }
    return false;
}

bool repair_values(Evaluation *evaluation, Mentions *mentions, const Grammar *grammar,
                   bool lacks_rows) {
    Repair repair = {evaluation, {evaluation, mentions, NULL}, .last_step = last_step(evaluation)};
    evaluation_link(evaluation);
    /* Rows come before sums, since a sum with two wrong rows has no single remedy. */
    for (int has_sum = 0; has_sum <= !lacks_rows; has_sum++) {
        for (size_t i = 0; i < evaluation->instances.count; i++) {
            const Instance *instance = evaluation->instances.items[i];
            if (instance->verdict == CHECK_FAILS &&
                (instance->check->aggregates.count > 0) == has_sum)
                mend(&repair, instance);
        }
    }
    if (repair.undo.count == 0)
        return false;
    bool is_kept = keep_if_valid(&repair, grammar);
    evaluation_judge(evaluation);
    return is_kept;
}
