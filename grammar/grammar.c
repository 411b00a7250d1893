/* Compiles a schema from its text, and formats the errors and notes. */
#include <stdlib.h>

#include "grammar/grammar.h"
#include "grammar/graph.h"
#include "grammar/schema/reader.h"

enum { MAX_COMPILE_STEPS = 8000000, MAX_NOTES = 10 };

typedef struct {
    Grammar *grammar;
    const Json *json;
    unsigned flags;
    SchemaDocument document;
    PatternScratch *scratch;
} Compilation;

static void compile(void *context) {
    Compilation *compilation = context;
    schema_read(&compilation->document, compilation->json);
    graph_compile(compilation->grammar, &compilation->document, compilation->scratch,
                  compilation->flags & GRAMMAR_OPEN_OBJECTS);
}

static void write_site(Buffer *out, Site site) {
    if (site.keyword)
        buffer_printf(out, "\"%s\" ", site.keyword);
    buffer_add_text(out, "at ");
    size_t before = out->length;
    site_write_pointer(out, site);
    if (out->length == before)
        buffer_add_text(out, "the root");
}

static bool explain(const WorkLimit *limit, Site site, Error *error) {
    Buffer place = {0};
    buffer_reserve(&place, 0);
    if (site.schema) {
        write_site(&place, site);
        buffer_add_text(&place, ": ");
    }
    if (limit->outcome == WORK_NO_MEMORY || place.failed)
        (void)fail_memory(error);
    else if (limit->outcome == WORK_EXHAUSTED)
        error_set(error, "%sthe schema combines into too many cases; simplify it", place.data);
    else
        error_set(error, "%s%s", place.data, limit->problem.message);
    buffer_free(&place);
    return false;
}

static bool write_notes(Buffer *out, const SchemaDocument *document) {
    size_t count = document->notes.count, first = count > MAX_NOTES ? count - MAX_NOTES : 0;
    for (size_t i = first; i < count; i++) {
        Note note = document->notes.items[i];
        buffer_add_text(out, note.site.keyword ? "" : "the schema ");
        write_site(out, note.site);
        buffer_printf(out, " %s\n", note.remark);
    }
    if (first > 0)
        buffer_printf(out, "%zu more notes like these are left out\n", first);
    return buffer_reserve(out, 0);
}

static bool fill(Grammar *grammar, const char *json, size_t length, unsigned flags, Error *error) {
    WorkLimit limit = {.arena = &grammar->arena, .steps = MAX_COMPILE_STEPS};
    Compilation compilation = {.grammar = grammar, .flags = flags, .document.limit = &limit};
    if (length > MAX_SCHEMA_BYTES)
        return fail(error, "the schema has %zu bytes, and the limit is %d; split it", length,
                    MAX_SCHEMA_BYTES);
    compilation.json = json_read(&grammar->arena, json, length, error);
    if (!compilation.json)
        return false;
    compilation.scratch = pattern_scratch_new();
    if (!compilation.scratch)
        return fail_memory(error);
    WorkLimitOutcome outcome = work_run(&limit, compile, &compilation);
    pattern_scratch_free(compilation.scratch);
    grammar->patterns = compilation.document.patterns;
    if (outcome != WORK_DONE)
        return explain(&limit, compilation.document.site, error);
    grammar->schema = compilation.document.root;
    return (schema_write_prompt(&grammar->prompt_text, grammar->schema->source) &&
            write_notes(&grammar->notes, &compilation.document)) ||
           fail_memory(error);
}

Grammar *grammar_compile(const char *json, size_t length, unsigned flags, Error *error) {
    Grammar *grammar = calloc(1, sizeof *grammar);
    if (grammar ? fill(grammar, json, length, flags, error) : fail_memory(error))
        return grammar;
    grammar_free(grammar);
    return NULL;
}

void grammar_free(Grammar *grammar) {
    if (!grammar)
        return;
    patterns_free(&grammar->patterns);
    buffer_free(&grammar->prompt_text);
    buffer_free(&grammar->notes);
    arena_free(&grammar->arena);
    free(grammar);
}

const char *grammar_prompt_text(const Grammar *grammar) {
    return grammar->prompt_text.data;
}

Outline grammar_outline(const Grammar *grammar) {
    return grammar->outline;
}

const char *grammar_notes(const Grammar *grammar) {
    return grammar->notes.data;
}

bool grammar_validate(const Grammar *grammar, const char *json, size_t length, Error *error) {
    Arena arena = {0};
    const Json *value = json_read(&arena, json, length, error);
    bool valid = value && schema_validate(grammar->schema, value, error);
    arena_free(&arena);
    return valid;
}

bool grammar_validate_value(const Grammar *grammar, const Json *value, Error *error) {
    return schema_validate(grammar->schema, value, error);
}
