/* Lowers the terms that are reachable from the root to nodes, and their shapes to rules. */
#include "grammar/compile/compiler.h"

/* Takes the first title, description and role on the way through references and branches. */
static void describe_by_schema(Node *node, const Schema *schema, int *visits_left) {
    node->title = node->title ? node->title : schema->title;
    node->description = node->description ? node->description : schema->description;
    node->role = node->role ? node->role : schema->role;
    const Schemas *lists[] = {&schema->all_of, &schema->any_of, &schema->one_of};
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; j < lists[i]->count && --*visits_left > 0; j++)
            describe_by_schema(node, lists[i]->items[j], visits_left);
    }
}

static void describe(Node *node, const Term *term) {
    int visits_left = 16;
    if (term->kind == TERM_SCHEMA)
        describe_by_schema(node, term->site.schema, &visits_left);
    for (size_t i = 0; term->kind == TERM_ALL && i < term->parts.count; i++)
        describe(node, term->parts.items[i]);
}

/* graph_compile adds the node's rules later. */
static const Node *node_of(Compiler *compiler, Term *term, bool distinct) {
    if (!term->nodes[distinct]) {
        Node *node = work_alloc(compiler->limit, 1, sizeof *node);
        *node = (Node){.term = term, .distinct = distinct};
        describe(node, term);
        list_add(compiler->limit, &compiler->nodes, node);
        term->nodes[distinct] = node;
    }
    return term->nodes[distinct];
}

static Rule *lower_array(Compiler *compiler, const Shape *shape) {
    Rule *rule = rule_new(compiler, RULE_ARRAY, TYPE_ARRAY);
    ArrayRule *array = &rule->array;
    Term *contains = shape->array.contains;
    size_t from = shape->array.contains_from;
    array->size = shape->size;
    array->has_max_items = shape->size.max != UNLIMITED;
    array->unique = shape->array.unique;
    array->contained = contains ? shape->array.contained : (Span){0, UNLIMITED};
    for (size_t i = 0; i <= shape->array.prefix.count || i <= from; i++) {
        Term *plain = shape_item(shape, i), *counted = compiler->nothing;
        if (contains && i >= from) {
            counted = term_and(compiler, plain, contains);
            if (array->contained.max != UNLIMITED)
                plain = term_and(compiler, plain, term_not(compiler, contains));
        }
        list_add(
            compiler->limit, &array->positions,
            {node_of(compiler, plain, array->unique), node_of(compiler, counted, array->unique)});
    }
    return rule;
}

/* Whether to generate only the keys that the schema names. Other keys are allowed if minProperties
 * needs them. */
static bool is_closed(const Compiler *compiler, const Shape *shape) {
    size_t wanted = 0;
    for (size_t i = 0; i < shape->object.properties.count; i++)
        wanted += shape->object.properties.items[i].wanted;
    for (size_t i = 0; i < shape->object.extras.count; i++) {
        if (shape->object.extras.items[i].wanted)
            wanted = UNLIMITED;
    }
    return !compiler->open_objects && shape->object.lists_keys && wanted >= shape->size.min;
}

/* The strings that are not among the object's properties. */
static Term *unlisted_keys(Compiler *compiler, const Shape *shape) {
    ValueSet listed = {0};
    for (size_t i = 0; i < shape->object.properties.count; i++) {
        const Property *property = &shape->object.properties.items[i];
        Json key = {.type = JSON_STRING, .text = property->key, .length = property->key_length};
        list_add(compiler->limit, &listed.scalars, work_copy(compiler->limit, &key, sizeof key));
    }
    values_sort(compiler->limit, &listed.scalars);
    return term_not(compiler, term_of_set(compiler, listed));
}

static Rule *lower_object(Compiler *compiler, const Shape *shape) {
    Rule *rule = rule_new(compiler, RULE_OBJECT, TYPE_OBJECT);
    ObjectRule *object = &rule->object;
    bool closed = is_closed(compiler, shape);
    object->size = shape->size;
    for (size_t i = 0; i < shape->object.properties.count; i++) {
        const Property *property = &shape->object.properties.items[i];
        Term *value = closed && !property->wanted ? compiler->nothing : property->value;
        list_add(compiler->limit, &object->properties,
                 {node_of(compiler, value, false), property->key, property->key_length,
                  .required = property->required});
    }
    Term *unlisted = NULL;
    for (size_t i = 0; i < shape->object.extras.count; i++) {
        const Extra *extra = &shape->object.extras.items[i];
        if ((closed && !extra->wanted) || term_is_empty(compiler, extra->value))
            continue;
        unlisted = unlisted ? unlisted : unlisted_keys(compiler, shape);
        list_add(compiler->limit, &object->extras,
                 {node_of(compiler, term_and(compiler, extra->keys, unlisted), true),
                  node_of(compiler, extra->value, false)});
    }
    /* A shape that requires an extra key is unsatisfiable if none is generated. */
    if (shape->by_extra_key && object->extras.count == 0)
        object->size = (Span){1, 0};
    return rule;
}

static Rule *lower_shape(Compiler *compiler, const Shape *shape) {
    void **slot = table_slot_at(compiler->limit, &compiler->rules, shape);
    if (!*slot) {
        Rule *rule = shape->type == JSON_OBJECT  ? lower_object(compiler, shape)
                     : shape->type == JSON_ARRAY ? lower_array(compiler, shape)
                                                 : lower_scalar_shape(compiler, shape);
        rule->unsupported = shape->unsupported;
        *slot = rule;
    }
    return *slot;
}

static void lower_node(Compiler *compiler, Node *node) {
    *compiler->site = node->term->site;
    ValueSet set = term_expand(compiler, node->term);
    Values scalars = set.scalars;
    scalars.capacity = 0;
    for (size_t i = 0; i < set.shapes.count; i++) {
        /* The matcher can exclude values that were already used only from a list of literals. */
        if (!node->distinct || !shape_enumerate(compiler, set.shapes.items[i], &scalars))
            list_add(compiler->limit, &node->rules, lower_shape(compiler, set.shapes.items[i]));
    }
    if (scalars.count == 0)
        return;
    if (scalars.count > set.scalars.count)
        values_sort(compiler->limit, &scalars);
    void **slot = table_slot(compiler->limit, &compiler->rules,
                             (const void *[]){scalars.items, NULL}, 2 * sizeof(void *));
    if (!*slot)
        *slot = lower_scalars(compiler, scalars);
    list_add(compiler->limit, &node->rules, *slot);
}

void graph_compile(Grammar *grammar, SchemaDocument *document, PatternScratch *scratch,
                   bool open_objects) {
    Compiler compiler = {
        .limit = document->limit,
        .site = &document->site,
        .open_objects = open_objects,
        .scratch = scratch,
    };
    terms_init(&compiler, document->schema_count);
    grammar->root = node_of(&compiler, term_of_schema(&compiler, document->root), false);
    for (size_t i = 0; i < compiler.nodes.count; i++)
        lower_node(&compiler, compiler.nodes.items[i]);
    grammar->outline = graph_prune(&compiler, grammar->root);
    note_empty_schemas(&compiler, document);
    grammar->needs_pcre = compiler.needs_pcre;
}
