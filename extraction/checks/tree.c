/* Reads a result's JSON into a tree of its own, and hangs the leaves on it. */
#include "extraction/checks/tree.h"

#include <stdlib.h>
#include <string.h>

static void grow(WorkLimit *limit, ValueNode *node, Json *json) {
    node->json = json;
    node->content = (Content){.type = json->type, .text = json->text, .length = json->length};
    node->parts = json->count > 0 ? work_alloc(limit, json->count, sizeof *node) : NULL;
    for (size_t i = 0; i < json->count; i++) {
        node->parts[i].parent = node;
        grow(limit, &node->parts[i], (Json *)&json->items[i]);
    }
}

ValueNode *node_member(const ValueNode *object, const char *key, size_t length) {
    const Json *member = object ? json_find(object->json, key, length) : NULL;
    return member ? &object->parts[member - object->json->items] : NULL;
}

/* Overwrites the pointer. */
static ValueNode *follow(ValueNode *node, char *pointer, const char *end) {
    while (node && pointer < end) {
        char *key = pointer;
        size_t length = 0;
        for (pointer++; pointer < end && *pointer != '/'; pointer++) {
            bool is_escape = *pointer == '~' && pointer + 1 < end;
            pointer += is_escape;
            key[length++] = (char)(!is_escape ? *pointer : *pointer == '0' ? '~' : '/');
        }
        key[length] = '\0';
        size_t index = strtoul(key, NULL, 10);
        node = node->json->type == JSON_OBJECT ? node_member(node, key, length)
               : index < node->json->count     ? &node->parts[index]
                                               : NULL;
    }
    return node;
}

void tree_build(WorkLimit *limit, const ExtractResult *result, ValueTree *tree) {
    Error error;
    const Json *value = json_read(limit->arena, result->json, result->json_length, &error);
    if (!value)
        work_stop(limit, WORK_NO_MEMORY);
    grow(limit, &tree->root, (Json *)value);
    tree->leaves = work_alloc(limit, result->leaf_count + 1, sizeof(ValueNode *));
    for (size_t i = 0; i < result->leaf_count; i++) {
        const ExtractLeaf *leaf = result->leaves[i];
        char *pointer = work_copy(limit, leaf->pointer, leaf->pointer_length);
        ValueNode *node = follow(&tree->root, pointer, pointer + leaf->pointer_length);
        tree->leaves[i] = node;
        if (node) {
            node->leaf = leaf;
            node->content.span = (TextSpan){leaf->start_byte, leaf->end_byte};
        }
    }
}

const ValueNode *node_item(const ValueNode *node) {
    while (node->parent && node->parent->json->type != JSON_ARRAY)
        node = node->parent;
    return node->parent ? node : NULL;
}

bool node_write_pointer(Buffer *out, const ValueNode *node) {
    if (!node->parent)
        return buffer_reserve(out, 0);
    node_write_pointer(out, node->parent);
    return node->json->key ? json_write_pointer_step(out, node->json->key, node->json->key_length)
                           : buffer_printf(out, "/%zu", (size_t)(node - node->parent->parts));
}

void node_set_json(ValueNode *node, const Content *content) {
    node->json->type = content->type;
    node->json->text = content->text;
    node->json->length = content->length;
}
