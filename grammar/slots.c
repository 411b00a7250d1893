/* Walks a grammar's named properties and items. */
#include "grammar/slots.h"

#include <string.h>

#include "grammar/graph.h"

enum { MAX_SLOT_DEPTH = 8, MAX_VISITS = 16 * MAX_SLOTS, MAX_OPTIONS = 512 };

void slot_describe_node(Slot *slot, const Node *node) {
    if (node->title && !*slot->title)
        slot->title = node->title;
    if (node->description && !*slot->description)
        slot->description = node->description;
}

bool slot_describe_rules(Slot *slot, const Node *node) {
    bool is_open = false;
    for (size_t i = 0; i < node->rules.count; i++) {
        const Rule *rule = node->rules.items[i];
        slot->types |= rule->types;
        is_open |= rule->kind != RULE_LITERALS;
        slot->has_pattern |= rule_has_pattern(rule);
        if (rule->kind == RULE_STRING && rule->string.format && !*slot->format)
            slot->format = rule->string.format;
    }
    return is_open;
}

typedef struct {
    Arena *arena;
    Buffer slots; /* SchemaSlot */
    size_t visits;
    const Node *open[MAX_SLOT_DEPTH];
    bool failed;
} Walk;

static void add_options(Walk *walk, const Node *node, SchemaSlot *listed) {
    Buffer options = {0};
    for (size_t i = 0; i < listed->option_count; i++)
        buffer_add(&options, &listed->options[i], sizeof(char *));
    for (size_t i = 0; i < node->rules.count; i++) {
        const Rule *rule = node->rules.items[i];
        for (size_t j = 0; rule->kind == RULE_LITERALS && j < rule->literals.count; j++) {
            const Literal *literal = &rule->literals.items[j];
            const char *text = arena_copy(walk->arena, literal->text, literal->length);
            walk->failed |= !text;
            if (text && *text != 'n')
                buffer_add(&options, &text, sizeof text);
        }
    }
    size_t count = options.length / sizeof(char *);
    listed->options = arena_copy(walk->arena, options.data, options.length);
    listed->option_count = listed->options && count <= MAX_OPTIONS ? count : 0;
    walk->failed |= options.failed || !listed->options;
    buffer_free(&options);
}

/* The branches of a schema may each have a property of the same name. */
static void add_slot(Walk *walk, const Node *node, SchemaSlot found) {
    SchemaSlot *slots = (void *)walk->slots.data;
    size_t count = walk->slots.length / sizeof found, at = 0;
    while (at < count && slots[at].slot.path != found.slot.path)
        at++;
    SchemaSlot *listed = at < count ? &slots[at] : &found;
    listed->is_open |= slot_describe_rules(&listed->slot, node);
    listed->slot.is_enum = !listed->is_open && listed->slot.types & (TYPE_STRING | TYPE_INTEGER);
    add_options(walk, node, listed);
    if (at == count && count < MAX_SLOTS &&
        found.slot.types & (TYPE_BOOLEAN | TYPE_INTEGER | TYPE_STRING))
        buffer_add(&walk->slots, &found, sizeof found);
}

static void visit(Walk *walk, const Node *node, SchemaSlot here);

static void visit_member(Walk *walk, const PropertyRule *property, const SchemaSlot *object) {
    Buffer pointer = {0};
    buffer_add_text(&pointer, object->pointer);
    json_write_pointer_step(&pointer, property->key, property->key_length);
    SchemaSlot member = {
        {property->key, "", "", "", .depth = object->slot.depth + 1,
         .path = path_step(object->slot.path, property->key, property->key_length)},
        pointer.failed ? NULL : arena_copy(walk->arena, pointer.data, pointer.length),
        .parent_key = object->slot.key,
        .is_repeated = object->is_repeated};
    buffer_free(&pointer);
    visit(walk, property->value, member);
}

static void visit_item(Walk *walk, const Node *node, SchemaSlot item) {
    item.slot.depth++;
    item.slot.path = path_step(item.slot.path, NULL, 0);
    item.slot.is_item = item.is_repeated = true;
    item.pointer = arena_printf(walk->arena, "%s/*", item.pointer);
    visit(walk, node, item);
}

static void visit(Walk *walk, const Node *node, SchemaSlot here) {
    size_t depth = here.slot.depth;
    walk->failed |= !here.pointer;
    if (!node || walk->failed || depth == MAX_SLOT_DEPTH || ++walk->visits > MAX_VISITS)
        return;
    for (size_t i = 0; i < depth; i++)
        if (walk->open[i] == node)
            return;
    walk->open[depth] = node;
    here.slot.title = node->title ? node->title : here.slot.title;
    here.slot.description = node->description ? node->description : here.slot.description;
    here.role = node->role ? node->role : here.role;
    add_slot(walk, node, here);
    for (size_t i = 0; i < node->rules.count; i++) {
        const Rule *rule = node->rules.items[i];
        for (size_t j = 0; rule->kind == RULE_OBJECT && j < rule->object.properties.count; j++)
            visit_member(walk, &rule->object.properties.items[j], &here);
        for (size_t j = 0; rule->kind == RULE_ARRAY && j < rule->array.positions.count; j++)
            visit_item(walk, rule->array.positions.items[j].plain, here);
    }
}

bool grammar_slots(const Grammar *grammar, Arena *arena, SchemaSlots *slots) {
    Walk walk = {.arena = arena};
    visit(&walk, grammar->root, (SchemaSlot){{"", "", "", .format = ""}, "", .parent_key = ""});
    const char *about = grammar->root->description;
    *slots = (SchemaSlots){arena_copy(arena, walk.slots.data, walk.slots.length),
                           walk.slots.length / sizeof(SchemaSlot), about ? about : ""};
    bool ok = !walk.failed && !walk.slots.failed && slots->items;
    buffer_free(&walk.slots);
    return ok;
}
