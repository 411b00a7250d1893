/* Fuzzes the model readers: a fixture with one file edited is refused with a message, or loads
 * and runs. An input is an Edit and the bytes to put in. Run from the root of the checkout. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "engine/files/store.h"
#include "engine/load.h"
#include "engine/model/vision/image.h"
#include "engine/run/images.h"

enum { HEADER_BYTES = 10000, WINDOW_BYTES = 1500, CUT_REST = UINT16_MAX };

typedef struct {
    uint16_t file, start, removed;
} Edit;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static glob_t paths;
static Store store;
static char folder[] = "/tmp/extract-fuzz-XXXXXX";

static void require(bool holds) {
    if (!holds)
        abort();
}

static void remove_folder(void) {
    rmdir(folder);
}

static void load_fixtures(void) {
    require(glob("tests/fixtures/*/model.gguf", 0, NULL, &paths) == 0 &&
            glob("tests/fixtures/*/checkpoint/*", GLOB_APPEND, NULL, &paths) == 0 &&
            glob("tests/fixtures/vision/*/mmproj.gguf", GLOB_APPEND, NULL, &paths) == 0 &&
            glob("tests/fixtures/vision/*/model.gguf", GLOB_APPEND, NULL, &paths) == 0 &&
            glob("tests/fixtures/vision/*/checkpoint/*", GLOB_APPEND, NULL, &paths) == 0 &&
            mkdtemp(folder) && atexit(remove_folder) == 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        MappedFile file;
        Error error;
        require(store_map(&store, paths.gl_pathv[i], &file, &error));
    }
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Brings an edit within its file, which it returns. */
static const MappedFile *clamp(Edit *edit) {
    if (paths.gl_pathc == 0)
        load_fixtures();
    edit->file %= paths.gl_pathc;
    const MappedFile *file = (const MappedFile *)store.files.data + edit->file;
    edit->start %= least(file->size, HEADER_BYTES);
    if (edit->removed != CUT_REST)
        edit->removed = least(edit->removed, file->size - edit->start);
    return file;
}

/* Often starts afresh from a window of a fixture's own bytes, so that no corpus is needed. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    if (most <= sizeof(Edit) || (size > sizeof(Edit) && rand_r(&seed) % 4 != 0))
        return LLVMFuzzerMutate(data, size, most);
    Edit edit = {rand_r(&seed), rand_r(&seed), 1 + rand_r(&seed) % WINDOW_BYTES};
    if (rand_r(&seed) % 2) /* the settings come first, and the vocabulary is most of the rest */
        edit.start %= WINDOW_BYTES;
    edit.removed = least(edit.removed, most - sizeof edit);
    const MappedFile *file = clamp(&edit);
    memcpy(data, &edit, sizeof edit);
    memcpy(data + sizeof edit, file->data + edit.start, edit.removed);
    /* Binary headers rarely survive a change of length. */
    size_t room = rand_r(&seed) % 4 ? edit.removed : most - sizeof edit;
    return sizeof edit + LLVMFuzzerMutate(data + sizeof edit, edit.removed, room);
}

static void place_of(size_t file, char place[PATH_MAX]) {
    snprintf(place, PATH_MAX, "%s/%s", folder, basename(paths.gl_pathv[file]));
}

static bool same_folder(const char *a, const char *b) {
    size_t length = (size_t)(basename(a) - a);
    return length == (size_t)(basename(b) - b) && memcmp(a, b, length) == 0;
}

/* Links the other files of the edited one's model into the folder, or removes them all. */
static void link_siblings(size_t edited, bool add) {
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char place[PATH_MAX], target[PATH_MAX];
        if (!same_folder(paths.gl_pathv[edited], paths.gl_pathv[i]))
            continue;
        place_of(i, place);
        if (!add)
            require(unlink(place) == 0);
        else if (i != edited)
            require(realpath(paths.gl_pathv[i], target) && symlink(target, place) == 0);
    }
}

static void write_edited(Edit edit, const MappedFile *file, const uint8_t *bytes, size_t size) {
    char place[PATH_MAX];
    place_of(edit.file, place);
    FILE *out = fopen(place, "wbe");
    require(out);
    size_t rest = edit.removed == CUT_REST ? file->size : (size_t)edit.start + edit.removed;
    fwrite(file->data, 1, edit.start, out);
    fwrite(bytes, 1, size, out);
    fwrite(file->data + rest, 1, file->size - rest, out);
    require(fclose(out) == 0);
}

static void run(Model *model) {
    static const uint8_t pixels[5 * 3 * 3];
    static Batch batch;
    State state = {0};
    Error error;
    Buffer tokens = {0};
    Sequence sequence = {0};
    ImageFeed feed = {0};
    if (!image_append(model, &(Image){5, 3, pixels}, 4, &tokens, &sequence.images, &error))
        require(error.message[0] && error.code != EXTRACT_ERROR_OUT_OF_MEMORY);
    require(tokenizer_encode(model->tokenizer, "the total", 9, &tokens, &error));
    buffer_add(&tokens, &(Token){0}, sizeof(Token));
    require(batch_open(&batch, model, 1));
    batch_begin(&batch);
    size_t count = batch_fit(&batch, count_tokens(&tokens));
    require(batch_add(&batch, &state, token_at(&tokens, 0), count, 1, count) &&
            images_feed(&feed, &batch, &state, &sequence));
    batch_run(&batch);
    images_release(&feed, &batch.pool, true);
    buffer_free(&sequence.images);
    state_free(&batch.pool, &state);
    batch_close(&batch);
    buffer_free(&tokens);
}

/* Packing and running take most of the time, so they are kept for new shapes and a sample. */
static bool worth_running(const ModelShape *shape, const uint8_t *data, size_t size) {
    static uint64_t seen[1024];
    uint64_t hash = XXH3_64bits(shape, sizeof *shape), *slot = &seen[hash % 1024];
    bool is_new = *slot != hash;
    *slot = hash;
    return is_new || XXH3_64bits(data, size) % 16 == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Edit edit;
    if (size < sizeof edit)
        return 0;
    memcpy(&edit, data, sizeof edit);
    const MappedFile *file = clamp(&edit);
    write_edited(edit, file, data + sizeof edit, size - sizeof edit);
    link_siblings(edit.file, true);

    Error error = {0};
    ExtractModelOptions options = {.size = sizeof options, .threads = 1};
    bool is_drafter = strstr(paths.gl_pathv[edit.file], "/dflash/") != NULL;
    char place[PATH_MAX];
    place_of(edit.file, place);
    if (is_drafter)
        options.draft = strstr(place, ".gguf") ? place : folder;
    const char *path = is_drafter ? "tests/fixtures/qwen35-ratio3/model.gguf" : folder;
    Source *source =
        is_drafter ? source_open_drafter(options.draft, &error) : source_open(folder, &error);
    bool skipped = source && !strstr(paths.gl_pathv[edit.file], "/vision/") &&
                   !worth_running(source_shape(source), data, size);
    Model *model = source && !skipped ? model_open(path, &options, true, &error) : NULL;
    source_close(source);
    /* Small files must not make us ask for much memory. */
    require(model || skipped || (error.message[0] && !strstr(error.message, "out of memory")));
    if (model)
        run(model);
    extract_model_close(model);
    link_siblings(edit.file, false);
    return 0;
}
