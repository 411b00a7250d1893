/* Reads examples: lines of {"text", "data"} or {"file", "data"}. */
#include "cli/input/examples.h"

#include <string.h>

#include "base/os/path.h"
#include "cli/common/in_use.h"
#include "cli/input/lookup.h"
#include "cli/input/text/lines.h"
#include "extraction/extract.h"

typedef struct {
    const Options *options;
    Arena *arena;
    Buffer *list;
} Collector;

/* A relative path starts at the folder of the examples file. */
static bool read_file(const Collector *collector, const char *name, ExtractExample *example,
                      Error *error) {
    const char *listing = collector->options->examples, *slash = strrchr(listing, '/');
    Buffer path = {0};
    if (path_root_length(name) == 0 && slash)
        buffer_add(&path, listing, (size_t)(slash + 1 - listing));
    buffer_add_text(&path, name);
    Document *document = document_read(path_with_slashes(must_data(&path)), collector->options);
    in_use_add_input(path.data);
    bool read = !document->error_code || fail(error, "%s: %s", path.data, document->error.message);
    example->text_length = document->text.length;
    example->text = must(arena_copy(collector->arena, document->text.data, example->text_length));
    document_release(document);
    buffer_free(&path);
    return read;
}

static bool add_example(void *context, const Json *value, size_t line, Error *error) {
    const Collector *collector = context;
    const Json *text = json_get(value, "text"), *data = json_get(value, "data");
    const Json *source = text ? text : json_get(value, "file");
    if (!data || !source || source->type != JSON_STRING)
        return fail(
            error,
            "line %zu must be {\"text\":\"...\",\"data\":...} or {\"file\":\"...\",\"data\":...}",
            line);
    ExtractExample example = {.text_length = source->length};
    if (text)
        example.text = must(arena_copy(collector->arena, text->text, text->length));
    else if (!read_file(collector, source->text, &example, error))
        return false;
    Buffer json = {0};
    json_write(&json, data);
    example.json = must_copy(collector->arena, must_data(&json));
    example.json_length = json.length;
    buffer_free(&json);
    must_push(collector->list, &example, sizeof example);
    return true;
}

bool examples_read(const Options *options, Arena *arena, Buffer *list, Error *error) {
    Stream *stream = stream_open(options->examples, NULL, error);
    bool read = stream &&
                lines_visit(stream, add_example, &(Collector){options, arena, list}, error) &&
                (list->length > 0 || fail(error, "the file is empty"));
    return read || fail(error, "examples %s: %s", options->examples, error->message);
}
