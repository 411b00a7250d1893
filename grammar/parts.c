/* Copies the objects that lead from the root to its lists, and loosens the copies. */
#include "grammar/parts.h"

#include <string.h>

#include "grammar/graph.h"

enum { MAX_COPIED_NODES = 4096, MAX_COPIED_RULES = 8, MAX_COPIED_PROPERTIES = 512 };

typedef struct {
    const Grammar *grammar;
    Arena *arena;
    Rule *null;
    size_t nodes_left;
    /* The way from the root: an object, and the property that is taken in it. */
    const Rule *objects[MAX_LIST_DEPTH];
    size_t properties[MAX_LIST_DEPTH];
    Buffer lists; /* GrammarList */
    bool failed;
} Copier;

static void *copy(Copier *copier, const void *bytes, size_t size) {
    void *made = arena_copy(copier->arena, bytes, size);
    copier->failed |= !made;
    return made;
}

static const Node *node_of(Copier *copier, const Node *like, Rule **rules, size_t count) {
    Node node = *like;
    node.rules.items = copy(copier, rules, count * sizeof(Rule *));
    node.rules.count = count;
    return copy(copier, &node, sizeof node);
}

static const Grammar *grammar_of(Copier *copier, const Node *root) {
    Grammar grammar = {.root = root, .needs_pcre = copier->grammar->needs_pcre};
    return copy(copier, &grammar, sizeof grammar);
}

/* An object that has one property of `object`, with this value. */
static const Node *wrap(Copier *copier, const Rule *object, size_t index, const Node *value) {
    PropertyRule property = object->object.properties.items[index];
    property = (PropertyRule){value, property.key, property.key_length, true, 0, 1};
    Literal key = {0};
    for (size_t i = 0; i < object->object.keys.count; i++)
        if (object->object.keys.items[i].property == index)
            key = object->object.keys.items[i];
    key.property = 0;
    Rule rule = {RULE_OBJECT, TYPE_OBJECT, true, .object.size = {0, UNLIMITED}};
    rule.object.properties.items = copy(copier, &property, sizeof property);
    rule.object.keys.items = copy(copier, &key, sizeof key);
    rule.object.properties.count = rule.object.keys.count = 1;
    Rule *made = copy(copier, &rule, sizeof rule);
    return node_of(copier, &(Node){0}, &made, 1);
}

static unsigned types_of(const Node *node) {
    unsigned types = 0;
    for (size_t i = 0; i < node->rules.count; i++)
        types |= node->rules.items[i]->types;
    return types;
}

static const char *format_of(const Node *node) {
    for (size_t i = 0; i < node->rules.count; i++)
        if (node->rules.items[i]->kind == RULE_STRING && node->rules.items[i]->string.format)
            return node->rules.items[i]->string.format;
    return "";
}

static bool takes_any_string(const Node *node) {
    for (size_t i = 0; i < node->rules.count; i++) {
        const Rule *rule = node->rules.items[i];
        if (rule->kind == RULE_STRING &&
            (rule->string.automaton || rule->string.by_pcre.count || rule->string.excluded.count ||
             rule->string.length.min > 1))
            return false;
        if (rule->kind == RULE_LITERALS && rule->types & TYPE_STRING)
            return false;
    }
    return true;
}

static void list_fields(Copier *copier, const Node *item, GrammarList *list) {
    for (size_t i = 0; i < item->rules.count && !list->fields; i++) {
        const Rule *rule = item->rules.items[i];
        if (rule->kind != RULE_OBJECT || rule->object.properties.count == 0)
            continue;
        ItemField *fields =
            arena_alloc(copier->arena, rule->object.properties.count, sizeof *fields);
        copier->failed |= !fields;
        for (size_t j = 0; fields && j < rule->object.properties.count; j++) {
            const PropertyRule *property = &rule->object.properties.items[j];
            const char *about = property->value->description;
            fields[list->field_count++] =
                (ItemField){property->key, about ? about : "", format_of(property->value),
                            types_of(property->value),
                            item->rules.count == 1 && takes_any_string(property->value)};
        }
        list->fields = fields;
    }
}

static bool is_listed(const Copier *copier, const char *pointer) {
    const GrammarList *lists = (const void *)copier->lists.data;
    for (size_t i = 0; i < copier->lists.length / sizeof *lists; i++)
        if (strcmp(lists[i].pointer, pointer) == 0)
            return true;
    return false;
}

static void add_list(Copier *copier, const Node *node, Rule *rule, size_t depth) {
    const ArrayRule *array = &rule->array;
    GrammarList list = {.depth = depth,
                        .description = node->description ? node->description : "",
                        .max_items = array->size.max,
                        .is_tuple = array->positions.count > 1,
                        .is_unique = array->unique};
    Buffer pointer = {0};
    buffer_reserve(&pointer, 0);
    for (size_t i = 0; i < depth; i++) {
        const PropertyRule *step =
            &copier->objects[i]->object.properties.items[copier->properties[i]];
        list.keys[i] = step->key;
        json_write_pointer_step(&pointer, step->key, step->key_length);
    }
    list.pointer = pointer.failed ? NULL : copy(copier, pointer.data, pointer.length);
    buffer_free(&pointer);
    copier->failed |= !list.pointer;
    if (copier->failed || is_listed(copier, list.pointer))
        return;
    if (!list.is_tuple)
        list_fields(copier, array->positions.items[0].plain, &list);
    const Node *root = node_of(copier, node, &rule, 1);
    for (size_t i = depth; i-- > 0;)
        root = wrap(copier, copier->objects[i], copier->properties[i], root);
    list.alone = grammar_of(copier, root);
    buffer_add(&copier->lists, &list, sizeof list);
}

static const Node *loosen(Copier *copier, const Node *node, size_t depth, bool is_required);

static void loosen_object(Copier *copier, Rule *rule, size_t depth) {
    ObjectRule *object = &rule->object;
    PropertyRule *properties =
        copy(copier, object->properties.items, object->properties.count * sizeof *properties);
    object->properties.items = properties;
    copier->objects[depth] = rule;
    for (size_t i = 0; i < object->properties.count && !copier->failed; i++) {
        copier->properties[depth] = i;
        properties[i].value =
            loosen(copier, properties[i].value, depth + 1, properties[i].required);
    }
}

static const Node *loosen(Copier *copier, const Node *node, size_t depth, bool is_required) {
    if (copier->nodes_left == 0 || node->rules.count > MAX_COPIED_RULES) {
        return node;
    }
    copier->nodes_left--;
    Rule *rules[MAX_COPIED_RULES + 1];
    size_t count = node->rules.count;
    bool is_single = false;
    for (size_t i = 0; i < count; i++) {
        Rule *rule = rules[i] = node->rules.items[i];
        bool is_spine = rule->kind == RULE_OBJECT && depth < MAX_LIST_DEPTH &&
                        rule->object.properties.count > 0 &&
                        rule->object.properties.count <= MAX_COPIED_PROPERTIES;
        if (rule->kind != RULE_ARRAY && !is_spine) {
            is_single |= rule->types != TYPE_NULL;
            continue;
        }
        rule = rules[i] = copy(copier, rule, sizeof *rule);
        if (copier->failed)
            return node;
        if (is_spine) {
            loosen_object(copier, rule, depth);
        } else if (rule->array.positions.count > 1) {
            is_single = true;
            add_list(copier, node, rule, depth);
        } else {
            rule->array.size.min = rule->array.contained.min = 0;
            add_list(copier, node, rule, depth);
        }
    }
    if (is_single && is_required && !(types_of(node) & TYPE_NULL))
        rules[count++] = copier->null;
    return node_of(copier, node, rules, count);
}

static bool is_open_scalar(const Node *node) {
    bool is_open = false;
    for (size_t i = 0; i < node->rules.count; i++)
        is_open |= node->rules.items[i]->kind != RULE_LITERALS;
    return is_open && !(types_of(node) & (TYPE_ARRAY | TYPE_OBJECT));
}

static void list_members(Copier *copier, const Node *root, GrammarParts *parts) {
    const Rule *rule = root->rules.count == 1 ? root->rules.items[0] : NULL;
    size_t count = rule && rule->kind == RULE_OBJECT ? rule->object.properties.count : 0;
    count = count <= MAX_COPIED_PROPERTIES ? count : 0;
    GrammarMember *members = arena_alloc(copier->arena, count + 1, sizeof *members);
    copier->failed |= !members;
    parts->members = members;
    parts->member_count = 0;
    for (size_t i = 0; i < count && !copier->failed; i++) {
        const PropertyRule *property = &rule->object.properties.items[i];
        if (!is_open_scalar(property->value) || strlen(property->key) != property->key_length)
            continue;
        Buffer pointer = {0};
        copier->failed |= !json_write_pointer_step(&pointer, property->key, property->key_length);
        members[parts->member_count++] = (GrammarMember){
            property->key, copier->failed ? NULL : copy(copier, pointer.data, pointer.length),
            grammar_of(copier, wrap(copier, rule, i, property->value))};
        buffer_free(&pointer);
    }
}

bool grammar_parts(const Grammar *grammar, Arena *arena, GrammarParts *parts) {
    Copier copier = {grammar, arena, .nodes_left = MAX_COPIED_NODES};
    Literal word = {"null", strlen("null"), hash_scalar(&(Json){.type = JSON_NULL}), 0};
    Rule null = {RULE_LITERALS, TYPE_NULL, true, .literals.count = 1};
    null.literals.items = copy(&copier, &word, sizeof word);
    copier.null = copy(&copier, &null, sizeof null);
    buffer_reserve(&copier.lists, 0);
    parts->partial = grammar_of(&copier, loosen(&copier, grammar->root, 0, true));
    parts->list_count = copier.lists.length / sizeof *parts->lists;
    parts->lists =
        copier.lists.failed ? NULL : copy(&copier, copier.lists.data, copier.lists.length);
    buffer_free(&copier.lists);
    list_members(&copier, grammar->root, parts);
    return parts->lists && !copier.failed;
}

const Json *grammar_list_value(const GrammarList *list, const Json *answer) {
    for (size_t i = 0; i < list->depth; i++)
        answer = json_get(answer, list->keys[i]);
    return answer && answer->type == JSON_ARRAY ? answer : NULL;
}
