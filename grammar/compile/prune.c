/* Removes the rules that no finite value satisfies, and reports the cause if the root has none
 * left. */
#include "grammar/compile/compiler.h"

enum { MAX_CAUSE_DEPTH = 32 };

static bool is_live(const Node *node) {
    return node->rules.count > 0;
}

/* How many different values the node has, if it has only literals. */
static size_t count_values(const Node *node) {
    if (node->rules.count == 1 && node->rules.items[0]->kind == RULE_LITERALS)
        return node->rules.items[0]->literals.count;
    return is_live(node) ? UINT32_MAX : 0;
}

static bool array_is_satisfiable(const ArrayRule *array) {
    const ItemRule *rest = array_position(array, UNLIMITED);
    size_t max_unique =
        array->positions.count - 1 + count_values(rest->plain) + count_values(rest->counted);
    return array_can_finish(array, 0, 0) && array->contained.min <= array->contained.max &&
           (!array->unique || array->size.min <= max_unique);
}

static size_t count_extras(const ObjectRule *object) {
    size_t count = 0;
    for (size_t i = 0; i < object->extras.count; i++) {
        if (is_live(object->extras.items[i].value))
            count += count_values(object->extras.items[i].keys);
    }
    return count;
}

static bool object_is_satisfiable(const ObjectRule *object) {
    size_t required = 0, possible = count_extras(object);
    for (size_t i = 0; i < object->properties.count; i++) {
        const PropertyRule *property = &object->properties.items[i];
        if (property->required && !is_live(property->value))
            return false;
        required += property->required;
        possible += is_live(property->value);
    }
    return object->size.min <= object->size.max && required <= object->size.max &&
           possible >= object->size.min;
}

/* A node's first `count` rules are those known to be satisfiable; `total` is how many it has. */
static bool admit_rules(Compiler *compiler, Node *node, size_t total) {
    size_t before = node->rules.count;
    for (size_t i = before; i < total; i++) {
        Rule *rule = node->rules.items[i];
        work_spend(compiler->limit,
                   1 + (rule->kind == RULE_OBJECT ? rule->object.properties.count / 8 : 0));
        if (rule->kind == RULE_ARRAY && !rule->satisfiable)
            rule->satisfiable = array_is_satisfiable(&rule->array);
        if (rule->kind == RULE_OBJECT && !rule->satisfiable)
            rule->satisfiable = object_is_satisfiable(&rule->object);
        if (rule->satisfiable) {
            node->rules.items[i] = node->rules.items[node->rules.count];
            node->rules.items[node->rules.count++] = rule;
        }
    }
    return node->rules.count > before;
}

/* Drops the keys that can have no value, and builds the matcher's lookup tables. */
static void finish_object(Compiler *compiler, ObjectRule *object) {
    object->max_extras = count_extras(object);
    size_t extras = 0, count = 0;
    for (size_t i = 0; i < object->extras.count; i++) {
        if (is_live(object->extras.items[i].keys) && is_live(object->extras.items[i].value))
            object->extras.items[extras++] = object->extras.items[i];
    }
    object->extras.count = extras;
    for (size_t i = 0; i < object->properties.count; i++) {
        if (is_live(object->properties.items[i].value))
            object->properties.items[count++] = object->properties.items[i];
    }
    object->properties.count = count;

    size_t next_required = count, required_left = 0;
    for (size_t i = count; i-- > 0;) {
        PropertyRule *property = &object->properties.items[i];
        property->next_required = next_required = property->required ? i : next_required;
        property->required_left = required_left += property->required;
        Literal key = literal_of(
            compiler,
            &(Json){.type = JSON_STRING, .text = property->key, .length = property->key_length});
        key.property = i;
        list_add(compiler->limit, &object->keys, key);
    }
    literals_sort(&object->keys);
}

typedef struct {
    Table seen;
    LIST(Rule *) rules;
} Walk;

static void visit(Compiler *compiler, Walk *walk, const Node *node) {
    for (size_t i = 0; i < node->rules.count; i++) {
        void **seen = table_slot_at(compiler->limit, &walk->seen, node->rules.items[i]);
        if (!*seen)
            list_add(compiler->limit, &walk->rules, node->rules.items[i]);
        *seen = walk;
    }
}

static Outline outline_of(const Node *root, const Walk *walk) {
    Outline outline = {0};
    for (size_t i = 0; i < root->rules.count; i++)
        outline.root_types |= root->rules.items[i]->types;
    for (size_t r = 0; r < walk->rules.count; r++) {
        const Rule *rule = walk->rules.items[r];
        outline.has_null |= (rule->types & TYPE_NULL) != 0;
        for (size_t i = 0; rule->kind == RULE_OBJECT && i < rule->object.properties.count; i++)
            outline.has_optional |= !rule->object.properties.items[i].required;
    }
    return outline;
}

static Outline finish_reachable(Compiler *compiler, const Node *root) {
    Walk walk = {0};
    visit(compiler, &walk, root);
    for (size_t r = 0; r < walk.rules.count; r++) {
        Rule *rule = walk.rules.items[r];
        if (rule->unsupported.schema) {
            *compiler->site = rule->unsupported;
            work_refuse(compiler->limit,
                        "this cannot be enforced while writing, as it demands %s; use anyOf, or "
                        "tell the cases apart by a required key or a \"const\"",
                        rule->kind == RULE_OBJECT ? "some key that the schema does not list"
                                                  : "equal items, or several kinds of items");
        }
        for (size_t i = 0; rule->kind == RULE_ARRAY && i < rule->array.positions.count; i++) {
            visit(compiler, &walk, rule->array.positions.items[i].plain);
            visit(compiler, &walk, rule->array.positions.items[i].counted);
        }
        if (rule->kind != RULE_OBJECT)
            continue;
        finish_object(compiler, &rule->object);
        for (size_t i = 0; i < rule->object.properties.count; i++)
            visit(compiler, &walk, rule->object.properties.items[i].value);
        for (size_t i = 0; i < rule->object.extras.count; i++)
            visit(compiler, &walk, rule->object.extras.items[i].value);
    }
    return outline_of(root, &walk);
}

/* An unsatisfiable child that the node's first rule requires, or NULL. */
static const Node *unsatisfiable_child(const Node *node) {
    const Rule *rule = node->rules.items ? node->rules.items[0] : NULL;
    if (rule && rule->kind == RULE_ARRAY && rule->array.size.min > 0 &&
        !is_live(rule->array.positions.items[0].plain))
        return rule->array.positions.items[0].plain;
    for (size_t i = 0; rule && rule->kind == RULE_OBJECT && i < rule->object.properties.count;
         i++) {
        const PropertyRule *property = &rule->object.properties.items[i];
        if (property->required && !is_live(property->value))
            return property->value;
    }
    return NULL;
}

static noreturn void refuse_unsatisfiable(Compiler *compiler, const Node *node) {
    int depth = 0;
    for (const Node *part = unsatisfiable_child(node);
         part && part->term != compiler->nothing && depth < MAX_CAUSE_DEPTH;
         part = unsatisfiable_child(part), depth++)
        node = part;
    *compiler->site = (Site){node->term->site.schema, NULL};
    if (depth == MAX_CAUSE_DEPTH)
        work_refuse(compiler->limit, "no value satisfies the schema, as \"required\" or "
                                     "\"minItems\" makes it contain itself without end");
    const Json *source = compiler->site->schema->source;
    const char *keywords = "";
    for (size_t i = 0; source && i < source->count; i++) {
        if (schema_is_constraint(source->items[i].key))
            keywords = work_printf(compiler->limit, "%s%s\"%s\"", keywords,
                                   *keywords ? ", " : "; check ", source->items[i].key);
    }
    work_refuse(compiler->limit, "no value satisfies the schema%s", keywords);
}

Outline graph_prune(Compiler *compiler, const Node *root) {
    size_t count = compiler->nodes.count;
    size_t *totals = work_alloc(compiler->limit, count, sizeof *totals);
    for (size_t i = 0; i < count; i++) {
        totals[i] = compiler->nodes.items[i]->rules.count;
        compiler->nodes.items[i]->rules.count = 0;
    }
    for (bool changed = true; changed;) {
        changed = false;
        work_spend(compiler->limit, count / 8);
        for (size_t i = count; i-- > 0;)
            changed |= admit_rules(compiler, compiler->nodes.items[i], totals[i]);
    }
    if (!is_live(root))
        refuse_unsatisfiable(compiler, root);
    return finish_reachable(compiler, root);
}

static bool is_intentionally_empty(const Schema *schema) {
    bool only_null = schema->types == TYPE_NULL ||
                     (schema->values.count == 1 && schema->values.items[0]->type == JSON_NULL);
    /* The target of a reference gets its own note. */
    return schema->never || schema->negated || only_null || json_get(schema->source, "$ref");
}

static unsigned types_left(Compiler *compiler, const Term *term) {
    const Node *node = term->nodes[0] ? term->nodes[0] : term->nodes[1];
    unsigned types = 0;
    for (size_t i = 0; node && i < node->rules.count; i++)
        types |= node->rules.items[i]->types;
    for (size_t i = 0; !node && i < term->set.scalars.count; i++)
        types |= type_of_value(term->set.scalars.items[i]);
    for (size_t i = 0; !node && i < term->set.shapes.count; i++)
        types |= shape_is_empty(compiler, term->set.shapes.items[i]) ? 0 : ALL_TYPES;
    return types;
}

void note_empty_schemas(Compiler *compiler, SchemaDocument *document) {
    for (size_t id = 0; id < document->schema_count; id++) {
        const Term *term = compiler->schema_terms[id];
        if (!term || term->state != EXPANDED || !term->site.schema->source ||
            is_intentionally_empty(term->site.schema))
            continue;
        unsigned types = types_left(compiler, term);
        const char *remark = types ? "allows only null, as its keywords rule out all else"
                                   : "allows no value, as its keywords contradict each other";
        if (!(types & ~(unsigned)TYPE_NULL))
            list_add(compiler->limit, &document->notes, {{term->site.schema, NULL}, remark});
    }
}
