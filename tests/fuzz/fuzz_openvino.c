/* Fuzzes the reader of OpenVINO graphs: an XML file is refused with a message, or gives tensors
 * that lie within the binary file. Run from the root of the checkout. */
#include <stdlib.h>

#include "engine/files/checkpoint/checkpoint.h"
#include "engine/files/openvino/tensors.h"
#include "engine/files/types/matrix.h"

#define EXPORT "tests/fixtures/openvino/llama-rows"

static StoredModel settings;
static MappedFile bin;

/* The binary file is copied, so that the sanitizer knows its end. */
static void load_fixture(void) {
    Error error;
    Arena *arena = &settings.store.arena;
    if (!checkpoint_settings(&(ModelFiles){.folder = EXPORT}, &settings, arena, &error) ||
        !store_map(&settings.store, EXPORT "/openvino_model.bin", &bin, &error))
        abort();
    uint8_t *copy = malloc(bin.size);
    if (!copy)
        abort();
    bin.data = memcpy(copy, bin.data, bin.size);
}

static void read_last_slab(const Tensor *tensor) {
    size_t columns = tensor->dims[0], rows = tensor->dims[1] * tensor->dims[2];
    if (columns == 0 || columns % SLAB != 0)
        return;
    SourceMatrix matrix = {tensor->data, tensor->type, columns * tensor->type->block_bytes,
                           .affine = tensor->affine};
    TileFormat format = source_format(&matrix);
    float values[SLAB];
    TileBlock block;
    source_floats(&matrix, rows - 1, columns - SLAB, values);
    if (format.bits != FLOAT_BITS)
        source_codes(&matrix, rows - 1, columns - tile_block_columns(&format), &format, &block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!bin.data)
        load_fixture();
    StoredModel model = settings;
    model.store = (Store){0};
    Graph graph = {0};
    Error error = {0};
    bool read = graph_read(&graph, &(MappedFile){"model.xml", data, size}, &bin, &error) &&
                graph_tensors(&graph, "model.", &model, &error);
    if (!read && !error.message[0])
        abort();
    size_t count = 0;
    const Tensor *tensors = store_tensors(&model.store, &count);
    for (size_t i = 0; i < count; i++)
        read_last_slab(&tensors[i]);
    graph_free(&graph);
    store_free(&model.store);
    return 0;
}
