/* The graph of an OpenVINO model in IR version 11: an XML file of nodes and edges, and a binary
 * file with the data of its constants. */
#ifndef ENGINE_FILES_OPENVINO_GRAPH_H
#define ENGINE_FILES_OPENVINO_GRAPH_H

#include <string.h>

#include "engine/files/store.h"
#include "engine/files/types/element.h"

enum { MAX_NODE_RANK = 8 };

#define USE_OTHER_FILES "; use another export, or the model's GGUF or safetensors files"

typedef struct Node Node;
struct Node {
    const char *name, *type;
    Node *inputs[2]; /* the first two; NULL where there is none. They stand earlier in the graph. */
    const Node *consumer; /* the last of them. Those that take only its shape do not count. */
    size_t consumers;
    bool is_constant; /* a Const, or computed from those alone */
    bool is_folded;   /* left to the caller: a matrix has taken its factors */

    /* Of its first output. */
    bool is_index; /* of 32-bit or 64-bit integers, or booleans */
    size_t rank;
    uint64_t dims[MAX_NODE_RANK]; /* the contiguous one last; 0 for what is not fixed */
    uint64_t count;               /* their product, below 2^48 */

    const char *element_name; /* of a Const */
    Elements elements;        /* within the binary file, if their type is known */
    bool transposes[2];       /* a MatMul's inputs */
};

typedef struct {
    Node *from, *to;
    size_t port;
} Edge;

/* Starts as {0}. */
typedef struct {
    const char *name; /* of the XML file */
    Arena arena;
    Buffer nodes; /* of Node */
    Buffer edges; /* of Edge */
} Graph;

/* A loop's body is not kept; one that holds weights is refused. Free the graph whatever the result.
 */
bool graph_read(Graph *graph, const MappedFile *xml, const MappedFile *bin, Error *error);
void graph_free(Graph *graph);

static inline Node *graph_nodes(const Graph *graph, size_t *count) {
    *count = graph->nodes.length / sizeof(Node);
    return (Node *)graph->nodes.data;
}

static inline const Edge *graph_edges(const Graph *graph, size_t *count) {
    *count = graph->edges.length / sizeof(Edge);
    return (const Edge *)graph->edges.data;
}

static inline bool node_is(const Node *node, const char *type) {
    return node && strcmp(node->type, type) == 0;
}

#endif
