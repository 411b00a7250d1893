/* Gathers the tensors of an export's graphs. */
#include "engine/files/openvino/openvino.h"

#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"
#include "engine/files/openvino/tensors.h"

/* `paths` are those of the XML file and the binary one. */
static bool read_graph(const char *const *paths, const char *prefix, StoredModel *model,
                       Error *error) {
    MappedFile xml, bin;
    Graph graph = {0};
    bool read = store_map(&model->store, paths[0], &xml, error) &&
                store_map(&model->store, paths[1], &bin, error) &&
                graph_read(&graph, &xml, &bin, error) &&
                graph_tensors(&graph, prefix, model, error);
    graph_free(&graph);
    return read;
}

/* Answers do not depend on the multi-token head, so one that we cannot read is left out. */
static void read_mtp(const char *const *paths, StoredModel *model) {
    size_t length = model->store.tensors.length;
    Error unused;
    if (!read_graph(paths, "mtp.", model, &unused))
        buffer_truncate(&model->store.tensors, length);
}

static bool read_graphs(const ModelFiles *files, StoredModel *model, Error *error) {
    for (size_t i = 0; i < files->count; i += 2) {
        if (strcmp(path_file_name(files->paths[i]), OPENVINO_MTP ".xml") == 0)
            read_mtp(files->paths + i, model);
        else if (!read_graph(files->paths + i, "model.", model, error))
            return false;
    }
    return store_sort(&model->store, error);
}

bool openvino_read(const ModelFiles *files, StoredModel *model, Arena *scratch,
                   Vocabulary *vocabulary, Error *error) {
    model->is_openvino = true;
    if (!checkpoint_settings(files, model, scratch, error))
        return false;
    const Family *family = model->family;
    if (family->varied_layers || family->mamba || family->plain_norms)
        return fail(error, "OpenVINO exports of %s are not supported" USE_OTHER_FILES,
                    family->name);
    if (!read_graphs(files, model, error))
        return false;
    /* A graph has its head even if that is tied. */
    if (!store_find(&model->store, "lm_head.weight"))
        return fail(error, "the graph computes no logits; use an export for text generation");
    return checkpoint_text(files, model, scratch, vocabulary, error);
}
