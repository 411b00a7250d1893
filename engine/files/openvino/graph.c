/* Reads an OpenVINO graph, an element at a time:
 *
 *     net / layers / layer / data
 *                          / output / port / dim
 *                          / body / layers / layer / data
 *         / edges / edge
 *
 * OpenVINO writes the layers in topological order, which need not be that of their ids, and then
 * the edges. */
#include "engine/files/openvino/graph.h"

#include <libxml/xmlreader.h>
#include <limits.h>
#include <stdlib.h>

enum { MAX_DEPTH = 7, MAX_BODY_CONSTANT_BYTES = 64 };

static const uint64_t MAX_COUNT = (uint64_t)1 << 48;

typedef struct {
    uint64_t id;
    size_t index;
} LayerId;

typedef struct {
    Graph *graph;
    const MappedFile *bin;
    xmlTextReaderPtr reader;
    const char *path[MAX_DEPTH]; /* the names of the open elements */
    size_t outputs;              /* of the last node, so far */
    Buffer ids;                  /* of LayerId; sorted when the edges start */
    Error *error;
} Parser;

static bool fail_damaged(const Parser *parser, const char *what) {
    return fail(parser->error, "%s is damaged near line %d: %s" DOWNLOAD_AGAIN, parser->graph->name,
                xmlTextReaderGetParserLineNumber(parser->reader), what);
}

static const char *current_text(const Parser *parser) {
    const char *text = (const char *)xmlTextReaderConstValue(parser->reader);
    return text ? text : "";
}

/* Empty if there is none. It lasts until the next call. */
static const char *attribute(const Parser *parser, const char *name) {
    xmlTextReaderMoveToElement(parser->reader);
    bool found = xmlTextReaderMoveToAttribute(parser->reader, (const xmlChar *)name) == 1;
    return found ? current_text(parser) : "";
}

static const char *kept_attribute(const Parser *parser, const char *name) {
    const char *text = attribute(parser, name);
    return arena_copy(&parser->graph->arena, text, strlen(text));
}

/* MAX_COUNT unless it is a smaller whole number. */
static uint64_t parse_count(const char *text) {
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && number < MAX_COUNT ? number : MAX_COUNT;
}

static uint64_t count_attribute(const Parser *parser, const char *name) {
    return parse_count(attribute(parser, name));
}

static Node *last_node(const Parser *parser) {
    size_t count = 0;
    Node *nodes = graph_nodes(parser->graph, &count);
    return &nodes[count - 1];
}

static bool read_net(Parser *parser) {
    const char *version = attribute(parser, "version");
    return strcmp(version, "11") == 0 ||
           fail(parser->error, "%s has the IR version \"%.16s\", not 11" USE_OTHER_FILES,
                parser->graph->name, version);
}

static bool read_layer(Parser *parser) {
    Graph *graph = parser->graph;
    /* Edges point into the array of nodes, which must then stay where it is. */
    if (graph->edges.length > 0)
        return fail_damaged(parser, "a layer follows the edges");
    LayerId id = {count_attribute(parser, "id"), graph->nodes.length / sizeof(Node)};
    if (id.id == MAX_COUNT)
        return fail_damaged(parser, "a layer has no id");
    Node node = {.count = 1, .element_name = "", .elements.type = ELEMENT_UNKNOWN};
    node.name = kept_attribute(parser, "name");
    node.type = kept_attribute(parser, "type");
    parser->outputs = 0;
    return (node.name && node.type && buffer_add(&parser->ids, &id, sizeof id) &&
            buffer_add(&graph->nodes, &node, sizeof node)) ||
           fail_memory(parser->error);
}

/* Leaves the size in bytes as the elements' count, for check_constant. */
static bool read_data(Parser *parser) {
    Node *node = last_node(parser);
    if (node_is(node, "MatMul")) {
        node->transposes[0] = strcmp(attribute(parser, "transpose_a"), "true") == 0;
        node->transposes[1] = strcmp(attribute(parser, "transpose_b"), "true") == 0;
    }
    if (!node_is(node, "Const"))
        return true;
    const MappedFile *bin = parser->bin;
    uint64_t offset = count_attribute(parser, "offset"), size = count_attribute(parser, "size");
    if (offset == MAX_COUNT || size == MAX_COUNT)
        return fail_damaged(parser, "a constant has no place");
    if (offset + size > bin->size)
        return fail(parser->error,
                    "%s is truncated: its %zu bytes end before the constant %s does" DOWNLOAD_AGAIN,
                    bin->name, bin->size, node->name);
    if (!(node->element_name = kept_attribute(parser, "element_type")))
        return fail_memory(parser->error);
    node->elements = (Elements){bin->data + offset, element_type(node->element_name), size};
    return true;
}

static bool read_output(Parser *parser) {
    const char *type = attribute(parser, "precision");
    if (parser->outputs++ == 0)
        last_node(parser)->is_index =
            strcmp(type, "I64") == 0 || strcmp(type, "I32") == 0 || strcmp(type, "BOOL") == 0;
    return true;
}

static bool read_dim(Parser *parser) {
    if (parser->outputs > 1)
        return true;
    Node *node = last_node(parser);
    const char *text = current_text(parser);
    uint64_t size = strcmp(text, "-1") == 0 ? 0 : parse_count(text);
    if (node->rank == MAX_NODE_RANK || size == MAX_COUNT ||
        __builtin_mul_overflow(node->count, size, &node->count) || node->count >= MAX_COUNT)
        return fail_damaged(parser, "a layer has an impossible shape");
    node->dims[node->rank++] = size;
    return true;
}

static bool read_body_data(Parser *parser) {
    return !*attribute(parser, "offset") ||
           count_attribute(parser, "size") <= MAX_BODY_CONSTANT_BYTES ||
           fail(parser->error, "%s has weights inside the loop %s" USE_OTHER_FILES,
                parser->graph->name, last_node(parser)->name);
}

static int compare_ids(const void *a, const void *b) {
    uint64_t first = ((const LayerId *)a)->id, second = ((const LayerId *)b)->id;
    return (first > second) - (first < second);
}

static bool sort_ids(Parser *parser) {
    LayerId *ids = (LayerId *)parser->ids.data;
    size_t count = parser->ids.length / sizeof *ids;
    if (count == 0)
        return fail_damaged(parser, "it holds no graph");
    qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 1; i < count; i++)
        if (ids[i - 1].id == ids[i].id)
            return fail_damaged(parser, "two layers have one id");
    return true;
}

/* The index of the layer that an attribute names, or SIZE_MAX. */
static size_t find_layer(const Parser *parser, const char *name) {
    const LayerId *found =
        bsearch(&(LayerId){.id = count_attribute(parser, name)}, parser->ids.data,
                parser->ids.length / sizeof *found, sizeof *found, compare_ids);
    return found ? found->index : SIZE_MAX;
}

static bool read_edge(Parser *parser) {
    if (parser->graph->edges.length == 0 && !sort_ids(parser))
        return false;
    size_t count = 0;
    Node *nodes = graph_nodes(parser->graph, &count);
    size_t from = find_layer(parser, "from-layer"), to = find_layer(parser, "to-layer");
    uint64_t port = count_attribute(parser, "to-port");
    if (from >= to || to >= count || port == MAX_COUNT || (port < 2 && nodes[to].inputs[port]))
        return fail_damaged(parser, "an edge joins the wrong layers");
    Edge edge = {&nodes[from], &nodes[to], port};
    if (port < 2)
        edge.to->inputs[port] = edge.from;
    if (!node_is(edge.to, "ShapeOf")) {
        edge.from->consumer = edge.to;
        edge.from->consumers++;
    }
    return buffer_add(&parser->graph->edges, &edge, sizeof edge) || fail_memory(parser->error);
}

static const struct {
    const char *path[MAX_DEPTH + 1];
    bool (*read)(Parser *parser);
} ELEMENTS[] = {
    {{"net"}, read_net},
    {{"net", "layers", "layer"}, read_layer},
    {{"net", "layers", "layer", "data"}, read_data},
    {{"net", "layers", "layer", "output", "port"}, read_output},
    {{"net", "layers", "layer", "output", "port", "dim", "#text"}, read_dim},
    {{"net", "layers", "layer", "body", "layers", "layer", "data"}, read_body_data},
    {{"net", "edges", "edge"}, read_edge},
};

static bool is_at(const Parser *parser, size_t depth, const char *const *path) {
    if (!path[depth] || path[depth + 1])
        return false;
    for (size_t i = 0; i <= depth; i++)
        if (strcmp(parser->path[i], path[i]) != 0)
            return false;
    return true;
}

static bool read_item(Parser *parser) {
    int kind = xmlTextReaderNodeType(parser->reader), depth = xmlTextReaderDepth(parser->reader);
    if (kind == XML_READER_TYPE_DOCUMENT_TYPE)
        return fail_damaged(parser, "it declares a document type");
    if ((kind != XML_READER_TYPE_ELEMENT && kind != XML_READER_TYPE_TEXT) || depth < 0 ||
        depth >= MAX_DEPTH)
        return true;
    /* Names last as long as the reader. */
    if (!(parser->path[depth] = (const char *)xmlTextReaderConstName(parser->reader)))
        return fail_memory(parser->error);
    for (size_t i = 0; i < sizeof ELEMENTS / sizeof *ELEMENTS; i++)
        if (is_at(parser, (size_t)depth, ELEMENTS[i].path))
            return ELEMENTS[i].read(parser);
    return true;
}

static bool read_items(Parser *parser) {
    int status = 0;
    while ((status = xmlTextReaderRead(parser->reader)) == 1)
        if (!read_item(parser))
            return false;
    if (status != 0)
        return fail_damaged(parser, "it is truncated, or not XML");
    return parser->graph->edges.length > 0 || fail_damaged(parser, "it holds no graph");
}

static bool check_constant(const Graph *graph, Node *node, Error *error) {
    size_t bytes = node->elements.count;
    node->elements.count = node->count;
    /* OpenVINO may give a constant without elements a byte. */
    return node->elements.type == ELEMENT_UNKNOWN || node->count == 0 ||
           elements_bytes(&node->elements) == bytes ||
           fail(error, "%s is damaged: the constant %s has the wrong size" DOWNLOAD_AGAIN,
                graph->name, node->name);
}

static int compare_targets(const void *a, const void *b) {
    const Edge *first = a, *second = b;
    if (first->to != second->to)
        return first->to < second->to ? -1 : 1;
    return (first->port > second->port) - (first->port < second->port);
}

/* A ReadValue's input is only the first value of its state. */
static bool find_constants(const Graph *graph, Error *error) {
    size_t count = 0, edge_count = 0;
    Node *nodes = graph_nodes(graph, &count);
    const Edge *edge = graph_edges(graph, &edge_count), *end = edge + edge_count;
    qsort(graph->edges.data, edge_count, sizeof *edge, compare_targets);
    for (Node *node = nodes; node < nodes + count; node++) {
        bool is_const = node_is(node, "Const");
        node->is_constant = is_const || (node->inputs[0] && !node_is(node, "ReadValue"));
        for (; edge < end && edge->to == node; edge++)
            node->is_constant &= edge->from->is_constant;
        if (is_const && !check_constant(graph, node, error))
            return false;
    }
    return true;
}

bool graph_read(Graph *graph, const MappedFile *xml, const MappedFile *bin, Error *error) {
    graph->name = xml->name;
    if (xml->size > INT_MAX)
        return fail(error, "%s is over the limit of 2 GiB" DOWNLOAD_AGAIN, xml->name);
    xmlInitParser();
    int options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOBLANKS |
                  XML_PARSE_IGNORE_ENC;
    Parser parser = {graph, bin, .error = error};
    parser.reader =
        xmlReaderForMemory((const char *)xml->data, (int)xml->size, NULL, "UTF-8", options);
    if (!parser.reader)
        return fail_memory(error);
    bool read = read_items(&parser);
    xmlFreeTextReader(parser.reader);
    buffer_free(&parser.ids);
    return read && find_constants(graph, error);
}

void graph_free(Graph *graph) {
    buffer_free(&graph->nodes);
    buffer_free(&graph->edges);
    arena_free(&graph->arena);
}
