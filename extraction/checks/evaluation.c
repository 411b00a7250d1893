/* Binds checks to the parts of a value, and computes them. */
#include "extraction/checks/evaluation.h"

#include <math.h>
#include <string.h>

/* A leaf's part in an instance, or else in a term of an aggregate. */
typedef struct Use {
    struct Use *next;
    Instance *instance;
    Aggregate *aggregate;
    size_t term;
} Use;

/* An item, and how many steps of a path led to it. */
typedef struct {
    ValueNode *item;
    size_t steps;
} Scope;

static ValueNode *climb(Scope scope, size_t steps) {
    for (; scope.steps > steps; scope.steps--)
        scope.item = scope.item->parent;
    return scope.item;
}

static ValueNode *find(Scope scope, const Path *path) {
    ValueNode *node = climb(scope, path->to_item);
    for (size_t i = path->to_item; i < path->steps.count; i++)
        node = node_member(node, path->steps.items[i].key, path->steps.items[i].length);
    return node;
}

/* Adds the items to which the rest of the path leads. */
static void list_items(WorkLimit *limit, Scope from, const Path *path, ValueNodes *items) {
    if (!from.item)
        return;
    if (from.steps == path->to_item) {
        list_add(limit, items, from.item);
        return;
    }
    const PathStep *step = &path->steps.items[from.steps++];
    if (step->key) {
        from.item = node_member(from.item, step->key, step->length);
        list_items(limit, from, path, items);
    } else if (from.item->json->type == JSON_ARRAY) {
        for (size_t i = 0; i < from.item->json->count; i++)
            list_items(limit, (Scope){&from.item->parts[i], from.steps}, path, items);
    }
}

static void list_operands(WorkLimit *limit, const Expression *expression, Scope scope,
                          Operands *operands) {
    if (!expression || expression->kind >= EXPRESSION_SUM)
        return;
    if (expression->kind == EXPRESSION_PATH)
        list_add(limit, operands, {expression, find(scope, &expression->path)});
    list_operands(limit, expression->left, scope, operands);
    list_operands(limit, expression->right, scope, operands);
}

static Scope term_scope(const Aggregate *aggregate, size_t term) {
    return (Scope){aggregate->items.items[term], aggregate->expression->over->to_item};
}

static Aggregate *new_aggregate(Evaluation *evaluation, const Check *check,
                                const Expression *expression, ValueNode *scope) {
    WorkLimit *limit = evaluation->limit;
    Aggregate *aggregate = work_alloc(limit, 1, sizeof *aggregate);
    *aggregate = (Aggregate){check, expression, .scope = scope};
    list_items(limit, (Scope){scope, expression->shared}, expression->over, &aggregate->items);
    aggregate->sums = work_alloc(limit, 2 * aggregate->items.count + 2, sizeof(Quantity));
    for (size_t i = 0; i < aggregate->items.count; i++)
        list_operands(limit, expression->left, term_scope(aggregate, i), &aggregate->operands);
    list_add(limit, &evaluation->aggregates, aggregate);
    return aggregate;
}

static void bind_check(Evaluation *evaluation, const Check *check, ValueNode *object) {
    WorkLimit *limit = evaluation->limit;
    ValueNodes items = {0};
    list_items(limit, (Scope){object, 0}, check->over, &items);
    Instance *instances = work_alloc(limit, items.count + 1, sizeof *instances);
    for (size_t i = 0; i < items.count; i++) {
        Scope scope = {items.items[i], check->over->to_item};
        Instance *instance = &instances[i];
        *instance = (Instance){check, .item = scope.item};
        instance->aggregates = work_alloc(limit, check->aggregates.count + 1, sizeof(Aggregate *));
        for (size_t j = 0; j < check->aggregates.count; j++) {
            const Expression *expression = check->aggregates.items[j];
            ValueNode *shared = climb(scope, expression->shared);
            Aggregate *aggregate = i > 0 ? instances[i - 1].aggregates[j] : NULL;
            if (!aggregate || aggregate->scope != shared)
                aggregate = new_aggregate(evaluation, check, expression, shared);
            list_add(limit, &aggregate->users, instance);
            instance->aggregates[j] = aggregate;
        }
        list_operands(limit, check->left, scope, &instance->operands);
        list_operands(limit, check->right, scope, &instance->operands);
        list_add(limit, &evaluation->instances, instance);
    }
}

static void bind_value(Evaluation *evaluation, const Checks *checks, ValueNode *node,
                       Subschemas schemas) {
    WorkLimit *limit = evaluation->limit;
    const Json *value = node->json;
    if (checks->has_inner)
        schemas = subschemas_applying(limit, schemas, value);
    for (size_t i = 0; i < schemas.count; i++)
        for (size_t j = 0; j < checks->list.count; j++)
            if (checks->list.items[j].owner == schemas.items[i])
                bind_check(evaluation, &checks->list.items[j], node);
    for (size_t i = 0; checks->has_inner && i < value->count; i++)
        if (value->items[i].type == JSON_OBJECT || value->items[i].type == JSON_ARRAY)
            bind_value(evaluation, checks, &node->parts[i],
                       subschemas_of_part(limit, schemas, value, i));
}

void evaluation_bind(Evaluation *evaluation, const Checks *checks) {
    const Subschema *root = grammar_root(checks->grammar);
    bind_value(evaluation, checks, &evaluation->tree.root, (Subschemas){&root, 1, 0});
}

/* Such as "1234.50", which is how schemas carry an exact amount. */
static bool is_decimal(const Content *string) {
    const char *digits = string->text + (*string->text == '-' || *string->text == '+');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    return whole + fraction > 0 &&
           digits + whole + (fraction > 0) + fraction == string->text + string->length;
}

static Quantity read_field(const Evaluation *evaluation, const Check *check,
                           const Expression *field, const ValueNode *node) {
    const Content *content = node ? &node->content : NULL;
    if (!content || content->type == JSON_NULL)
        return (Quantity){.state = field->is_date ? QUANTITY_UNKNOWN : QUANTITY_NULL};
    bool is_string = content->type == JSON_STRING;
    if (field->is_date && is_string)
        return quantity_of_date(content->text, content->length, check->by_day);
    if (field->is_date || !(content->type == JSON_NUMBER || (is_string && is_decimal(content))))
        return (Quantity){.state = QUANTITY_WRONG_TYPE};
    TextSpan span = content->span;
    Quantity quantity =
        quantity_printed(content->text, content->length, evaluation->input.text + span.start,
                         span.end - span.start, evaluation->input.length - span.end);
    quantity.drift = content->drift;
    return quantity;
}

static Quantity combine(const Expression *operation, Quantity left, Quantity right) {
    if (operation->is_date && (left.state == QUANTITY_NULL || right.state == QUANTITY_NULL))
        return (Quantity){.state = QUANTITY_UNKNOWN};
    if (operation->kind == EXPRESSION_MULTIPLY)
        return quantity_multiply(left, right);
    if (operation->kind == EXPRESSION_DIVIDE)
        return quantity_divide(left, right);
    return quantity_add(left, operation->kind == EXPRESSION_ADD ? right : quantity_negate(right));
}

/* `aggregates` is NULL within one. */
static Quantity compute(Evaluation *evaluation, const Check *check, Aggregate *const *aggregates,
                        const Expression *expression, Scope scope) {
    evaluation->steps++;
    if (expression->kind == EXPRESSION_CONSTANT)
        return expression->constant;
    if (expression->kind == EXPRESSION_PATH)
        return read_field(evaluation, check, expression, find(scope, &expression->path));
    if (aggregates && expression->kind >= EXPRESSION_SUM)
        return quantity_add(quantity_exact((Fixed){0}), aggregates[expression->index]->sums[1]);
    Quantity left = compute(evaluation, check, aggregates, expression->left, scope);
    if (expression->right)
        return combine(expression, left,
                       compute(evaluation, check, aggregates, expression->right, scope));
    bool turns = expression->kind == EXPRESSION_NEGATE || fixed_sign(left.value) < 0;
    return turns ? quantity_negate(left) : left;
}

static Quantity compute_term(Evaluation *evaluation, const Aggregate *aggregate, size_t term) {
    const Expression *argument = aggregate->expression->left;
    Scope scope = term_scope(aggregate, term);
    if (aggregate->expression->kind == EXPRESSION_SUM)
        return compute(evaluation, aggregate->check, NULL, argument, scope);
    const ValueNode *node = find(scope, &argument->path);
    return quantity_exact(fixed_from_integer(node && node->content.type != JSON_NULL));
}

static void add_up(Evaluation *evaluation, Aggregate *aggregate, size_t at) {
    evaluation->steps++;
    aggregate->sums[at] = quantity_add(aggregate->sums[2 * at], aggregate->sums[2 * at + 1]);
}

Quantity evaluation_side(Evaluation *evaluation, const Instance *instance, const Expression *side) {
    const Check *check = instance->check;
    return compute(evaluation, check, instance->aggregates, side,
                   (Scope){instance->item, check->over->to_item});
}

static CheckVerdict verdict_on(const Check *check, Quantity left, Quantity right) {
    if (left.state == QUANTITY_NULL || right.state == QUANTITY_NULL)
        return CHECK_SKIPPED;
    QuantityState state = left.state > right.state ? left.state : right.state;
    if (state != QUANTITY_KNOWN)
        return state == QUANTITY_UNKNOWN ? CHECK_SKIPPED : CHECK_FAILS;
    Closeness closeness = quantity_compare(left, right);
    bool is_strict = check->orders == ORDER_LESS || check->orders == ORDER_GREATER;
    int order = closeness.is_close && !is_strict ? 0 : closeness.order;
    return check->orders & 1U << (order + 1) ? CHECK_HOLDS : CHECK_FAILS;
}

CheckVerdict evaluation_verdict(Evaluation *evaluation, const Instance *instance) {
    const Check *check = instance->check;
    return verdict_on(check, evaluation_side(evaluation, instance, check->left),
                      evaluation_side(evaluation, instance, check->right));
}

static bool judge_all(Evaluation *evaluation) {
    for (size_t i = 0; i < evaluation->aggregates.count; i++) {
        Aggregate *aggregate = evaluation->aggregates.items[i];
        size_t count = aggregate->items.count;
        for (size_t term = 0; term < count; term++)
            aggregate->sums[count + term] = compute_term(evaluation, aggregate, term);
        for (size_t at = count; at-- > 1;)
            add_up(evaluation, aggregate, at);
    }
    bool fails = false;
    for (size_t i = 0; i < evaluation->instances.count; i++) {
        Instance *instance = evaluation->instances.items[i];
        if (!instance->is_excused)
            instance->verdict = evaluation_verdict(evaluation, instance);
        fails |= instance->verdict == CHECK_FAILS;
    }
    return fails;
}

/* Where a check shows a field to be a rounded product, notes what the rounding took. */
static bool note_drift(Evaluation *evaluation, const Instance *instance) {
    const Check *check = instance->check;
    bool is_left = check->left->kind == EXPRESSION_PATH;
    const Expression *field = is_left ? check->left : check->right;
    if (instance->verdict != CHECK_HOLDS || check->orders != ORDER_EQUAL ||
        field->kind != EXPRESSION_PATH)
        return false;
    ValueNode *node = instance->operands.items[is_left ? 0 : instance->operands.count - 1].node;
    Quantity printed = evaluation_side(evaluation, instance, field);
    Quantity computed = evaluation_side(evaluation, instance, is_left ? check->right : check->left);
    double drift = fixed_to_double(quantity_compare(computed, printed).difference);
    if (computed.products == 0 || drift == 0 || fabs(drift) > printed.unit * 0.500001)
        return false;
    node->content.drift = drift;
    return true;
}

bool evaluation_judge(Evaluation *evaluation) {
    if (!judge_all(evaluation))
        return false;
    bool has_drift = false;
    for (size_t i = 0; i < evaluation->instances.count; i++)
        has_drift |= note_drift(evaluation, evaluation->instances.items[i]);
    return !has_drift || judge_all(evaluation);
}

static void add_use(WorkLimit *limit, ValueNode *node, Use use) {
    if (!node)
        return;
    use.next = node->uses;
    node->uses = work_copy(limit, &use, sizeof use);
}

void evaluation_link(Evaluation *evaluation) {
    for (size_t i = 0; i < evaluation->instances.count; i++) {
        Instance *instance = evaluation->instances.items[i];
        for (size_t j = 0; j < instance->operands.count; j++)
            add_use(evaluation->limit, instance->operands.items[j].node,
                    (Use){.instance = instance});
    }
    for (size_t i = 0; i < evaluation->aggregates.count; i++) {
        Aggregate *aggregate = evaluation->aggregates.items[i];
        Operands operands = aggregate->operands;
        for (size_t j = 0; j < operands.count; j++)
            add_use(evaluation->limit, operands.items[j].node,
                    (Use){.aggregate = aggregate,
                          .term = j / (operands.count / aggregate->items.count)});
    }
}

void evaluation_change(Evaluation *evaluation, ValueNode *node, Content content) {
    node->content = content;
    for (const Use *use = node->uses; use; use = use->next) {
        evaluation->steps++;
        if (!use->aggregate)
            continue;
        size_t at = use->aggregate->items.count + use->term;
        use->aggregate->sums[at] = compute_term(evaluation, use->aggregate, use->term);
        while ((at /= 2) > 0)
            add_up(evaluation, use->aggregate, at);
    }
}

/* Judges the instances that depend on the node, and returns whether one has come to fail. */
static bool judge_users(Evaluation *evaluation, const ValueNode *node, bool stores) {
    const Aggregate *previous = NULL;
    for (Use *use = node->uses; use; previous = use->aggregate, use = use->next) {
        if (use->aggregate && use->aggregate == previous)
            continue;
        Instances users =
            use->aggregate ? use->aggregate->users : (Instances){&use->instance, 1, 0};
        for (size_t i = 0; i < users.count; i++) {
            CheckVerdict verdict = evaluation_verdict(evaluation, users.items[i]);
            if (verdict == CHECK_FAILS && users.items[i]->verdict != CHECK_FAILS)
                return true;
            if (stores)
                users.items[i]->verdict = verdict;
        }
    }
    return false;
}

bool evaluation_is_broken(Evaluation *evaluation, const ValueNode *node) {
    return judge_users(evaluation, node, false);
}

void evaluation_commit(Evaluation *evaluation, const ValueNode *node) {
    judge_users(evaluation, node, true);
}
