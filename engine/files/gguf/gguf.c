/* Opens a model's GGUF files, and reads its family and vocabulary. */
#include "engine/files/gguf/gguf.h"

#include <stdio.h>

#include "engine/files/gguf/settings.h"
#include "engine/files/gguf/vocabulary.h"

static bool read_parts(const ModelFiles *files, Store *store, Arena *scratch, GgufKeys *first,
                       Error *error) {
    for (size_t i = 0; i < files->count; i++) {
        MappedFile file;
        GgufKeys keys;
        if (!store_map(store, files->paths[i], &file, error) ||
            !gguf_parse(store, &file, scratch, &keys, error))
            return false;
        double number = gguf_number(&keys, "split.no", 0);
        double count = fmax(gguf_number(&keys, "split.count", 1), 1);
        if (number != (double)i || count != (double)files->count)
            return fail(error,
                        "%s is part %g of %g, which its name does not say; name the parts "
                        "NAME-00001-of-%05g.gguf and so on",
                        file.name, number + 1, count, count);
        if (i == 0)
            *first = keys;
    }
    size_t found = 0;
    store_tensors(store, &found);
    double expected = gguf_number(first, "split.tensors.count", (double)found);
    return expected == (double)found ||
           fail(error, "the parts hold %zu tensors, not %g; download all parts of one model", found,
                expected);
}

static bool read_family(const GgufKeys *keys, StoredModel *model, Error *error) {
    Spelling architecture = gguf_text(keys, "general.architecture");
    Spelling kind = gguf_text(keys, "general.type");
    if (spelling_is(architecture, "clip") || spelling_is(kind, "mmproj"))
        return fail(error, "this is a vision projector (mmproj); give the model's main GGUF file");
    if (spelling_is(kind, "adapter") || spelling_is(kind, "imatrix"))
        return fail(error, "this is an %.*s file; give a model's GGUF file", SHOWN(kind));
    if (spelling_is(architecture, "dflash") || spelling_is(architecture, "eagle3") ||
        spelling_is(architecture, "dspark"))
        return fail(error, "this is a drafter (%.*s); give the model's main GGUF file",
                    SHOWN(architecture));
    char name[MAX_SHOWN_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", SHOWN(architecture));
    return stored_model_start(model, name, error);
}

bool gguf_read(const ModelFiles *files, StoredModel *model, Arena *scratch, Vocabulary *vocabulary,
               Error *error) {
    GgufKeys keys = {0};
    model->is_gguf = true;
    if (!read_parts(files, &model->store, scratch, &keys, error) ||
        !read_family(&keys, model, error) || !store_sort(&model->store, error))
        return false;

    if (!gguf_vocabulary(&keys, scratch, vocabulary, error))
        return false;
    model->shape.vocabulary = vocabulary->size;
    return gguf_settings(&keys, model, error);
}
