/* A result's value as a tree whose nodes know their parents and their evidence, and can change. */
#ifndef EXTRACTION_CHECKS_TREE_H
#define EXTRACTION_CHECKS_TREE_H

#include "extraction/checks/language/syntax.h"
#include "extraction/extract.h"
#include "extraction/values/locate.h"

/* What a scalar holds, and where the document has that. */
typedef struct {
    JsonType type;
    const char *text;
    size_t length;
    TextSpan span;     /* empty if the document lacks it */
    const char *doubt; /* of a changed value: a warning beside "overruled", or NULL */
    double drift;      /* what rounding took from it, if a check computes it */
} Content;

typedef struct ValueNode {
    Json *json; /* follows `content` only when told to */
    struct ValueNode *parent;
    struct ValueNode *parts; /* [json->count] */
    const ExtractLeaf *leaf; /* or NULL */
    Content content;
    struct Use *uses; /* once the evaluation has been linked */
    bool is_changed;
    bool is_suspect; /* a check that it is part of fails */
    double support;  /* the factor on its odds, from checks that hold; or 0 */
} ValueNode;

typedef struct {
    ValueNode root;
    ValueNode **leaves; /* [leaf_count] as in the result; NULL for one that names no value */
} ValueTree;

void tree_build(WorkLimit *limit, const ExtractResult *result, ValueTree *tree);

/* NULL if there is no such member, or if `object` is NULL. */
ValueNode *node_member(const ValueNode *object, const char *key, size_t length);
/* The nearest that is an item of a list, which may be the node itself; or NULL. */
const ValueNode *node_item(const ValueNode *node);
/* False if the buffer has failed. */
bool node_write_pointer(Buffer *out, const ValueNode *node);
void node_set_json(ValueNode *node, const Content *content);

static inline bool node_is_found(const ValueNode *node) {
    return node->content.span.end > node->content.span.start;
}

static inline bool node_is_ungrounded(const ValueNode *node) {
    return node->content.type != JSON_NULL && !node_is_found(node);
}

#endif
