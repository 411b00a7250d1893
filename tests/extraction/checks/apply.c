/* Applies checks to results without a model. Each line of stdin is an object with "schema",
 * "checks", "text", "value", "leaves" (each [pointer, confidence, start, end, warning or null], in
 * bytes), "plain" and "rows_missing". Each gives a line of stdout. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "extraction/checks/checks.h"
#include "extraction/evidence/warnings.h"

static void *must(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

static const char *text_of(Arena *arena, const Json *value) {
    Buffer text = {0};
    json_write(&text, value);
    const char *copy = must(arena_copy(arena, text.data, text.length));
    buffer_free(&text);
    return copy;
}

static const ExtractLeaf *read_leaf(Arena *arena, const Json *parts) {
    ExtractLeaf *leaf = must(arena_alloc(arena, 1, sizeof *leaf));
    const char **warnings = must(arena_alloc(arena, 2, sizeof *warnings));
    warnings[0] = parts[4].type == JSON_STRING ? parts[4].text : NULL;
    *leaf = (ExtractLeaf){parts[0].text,
                          parts[0].length,
                          strtod(parts[1].text, NULL),
                          .start_byte = strtoul(parts[2].text, NULL, 10),
                          .end_byte = strtoul(parts[3].text, NULL, 10),
                          .warnings = warnings};
    leaf->found = leaf->end_byte > 0;
    return leaf;
}

static ExtractResult read_result(Arena *arena, const Json *question) {
    const Json *given = json_get(question, "leaves");
    const ExtractLeaf **leaves = must(arena_alloc(arena, given->count + 1, sizeof(ExtractLeaf *)));
    for (size_t i = 0; i < given->count; i++)
        leaves[i] = read_leaf(arena, given->items[i].items);
    const char *json = text_of(arena, json_get(question, "value"));
    ExtractResult result = {json, strlen(json), .leaves = leaves, .leaf_count = given->count};
    if (json_get(question, "rows_missing")->truth)
        result_warn(&result, arena, (ExtractWarning){"rows_missing", "", .message = ""});
    return result;
}

static void write_leaf(Buffer *out, const ExtractLeaf *leaf) {
    json_write_string(out, leaf->pointer, leaf->pointer_length);
    buffer_printf(out,
                  ":{\"confidence\":%.17g,\"bytes\":[%zu,%zu],\"span\":[%zu,%zu],\"page\":%zu,"
                  "\"line\":%zu,\"warnings\":[",
                  leaf->confidence, leaf->start_byte, leaf->end_byte, leaf->start, leaf->end,
                  leaf->page, leaf->line);
    for (const char *const *code = leaf->warnings; *code; code++)
        buffer_printf(out, "%s\"%s\"", code > leaf->warnings ? "," : "", *code);
    buffer_add_text(out, "]}");
}

static void write_result(Buffer *out, const ExtractResult *result) {
    buffer_printf(out, "{\"data\":%s,\"warnings\":[", result->json);
    for (size_t i = 0; i < result->warning_count; i++) {
        const ExtractWarning *warning = &result->warnings[i];
        buffer_printf(out, "%s{\"code\":\"%s\",\"pointer\":", i > 0 ? "," : "", warning->code);
        json_write_string(out, warning->pointer, warning->pointer_length);
        buffer_add_text(out, ",\"message\":");
        json_write_string(out, warning->message, strlen(warning->message));
        buffer_add_text(out, ",\"lines\":[");
        for (size_t j = 0; j < warning->line_count; j++)
            buffer_printf(out, "%s%zu", j > 0 ? "," : "", warning->lines[j]);
        buffer_add_text(out, "]}");
    }
    buffer_add_text(out, "],\"leaves\":{");
    for (size_t i = 0; i < result->leaf_count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        write_leaf(out, result->leaves[i]);
    }
    buffer_add_text(out, "}}");
}

static void answer(Arena *arena, const Json *question, const ValueReader *reader, Buffer *out) {
    Error error;
    const char *schema = text_of(arena, json_get(question, "schema"));
    Grammar *grammar = grammar_compile(schema, strlen(schema), 0, &error);
    const Json *given = json_get(question, "checks"), *text = json_get(question, "text");
    const char **texts = must(arena_alloc(arena, given->count + 1, sizeof *texts));
    for (size_t i = 0; i < given->count; i++)
        texts[i] = given->items[i].text;
    CheckInput input = {text->text, text->length, reader, json_get(question, "plain")->truth};
    ExtractResult result = read_result(arena, question);
    Checks *checks = NULL;
    if (grammar && checks_compile(grammar, texts, given->count, &checks, &error) &&
        checks_apply(checks, input, arena, &result, &error)) {
        write_result(out, &result);
    } else {
        buffer_add_text(out, "{\"error\":");
        json_write_string(out, error.message, strlen(error.message));
        buffer_add_text(out, "}");
    }
    checks_free(checks);
    grammar_free(grammar);
}

int main(void) {
    Error error;
    ValueReader *reader = must(value_reader_open(NULL, &error));
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = {0};
        Buffer out = {0};
        answer(&arena, must((void *)json_read(&arena, line, (size_t)length, &error)), reader, &out);
        puts(must(out.data));
        fflush(stdout);
        buffer_free(&out);
        arena_free(&arena);
    }
    free(line);
    value_reader_close(reader);
    return 0;
}
