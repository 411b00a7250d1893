/* Runs documents against a model that is sure, and right about all that a window shows it.
 *
 * Each line of the input has "schema" and "text" as strings, "context", "newest_first" and "known".
 * That is the right value, in which a list's item or a single value is [offset, its JSON as a
 * string] and a list is {"[]": [items]}. Each line of the output is a result. */
#include <stdlib.h>
#include <string.h>

#include "tests/extraction/scripted_case.h"

static size_t number_of(const Json *number) {
    return strtoul(number->text, NULL, 10);
}

static bool is_shown(const Window *window, const Json *fact) {
    size_t offset = number_of(fact->items);
    for (size_t i = window->carried; i < window->span_count; i++)
        if (span_holds(window->spans[i], offset))
            return true;
    return window->kind == WINDOW_WHOLE;
}

/* `keys` lead to the one list that is asked for, or are NULL. */
static void write_known(Buffer *out, const Window *window, const Json *known,
                        const char *const *keys) {
    const Json *list = json_get(known, "[]");
    size_t written = 0;
    if (known->type == JSON_ARRAY) {
        bool is_given = is_shown(window, known) || window->kind == WINDOW_STRICT;
        buffer_add_text(out, is_given ? known->items[1].text : "null");
        return;
    }
    buffer_add_text(out, list ? "[" : "{");
    for (size_t i = 0; list && i < list->count; i++)
        if (is_shown(window, &list->items[i]))
            buffer_printf(out, "%s%s", written++ ? ", " : "", list->items[i].items[1].text);
    for (size_t i = 0; !list && i < known->count; i++) {
        if (keys && strcmp(*keys, known->items[i].key) != 0)
            continue;
        buffer_printf(out, "%s\"%s\": ", written++ ? ", " : "", known->items[i].key);
        write_known(out, window, &known->items[i], keys ? keys + 1 : NULL);
    }
    buffer_add_text(out, list ? "]" : "}");
}

/* Returns whether the model was made to write something else. */
static bool answer(Generation *generation, const Json *known) {
    const JobConfig *config = generation->config;
    const Window *window = generation->window;
    bool is_alone =
        window->kind == WINDOW_ROWS || (window->kind == WINDOW_SAMPLE && config->table_count == 1);
    Buffer right = {0}, fed = {0};
    write_known(&right, window, known, is_alone ? config->tables[window->table]->keys : NULL);
    const Buffer *tokens = &generation->sampler.tokens;
    bool is_overruled = false;
    for (size_t seen = 0; generation->status == ANSWER_OPEN;) {
        size_t before = fed.length, length;
        for (; seen < count_tokens(tokens); seen++) {
            const char *bytes = tokenizer_bytes(tokenizer, *token_at(tokens, seen), &length);
            buffer_add(&fed, bytes, length);
        }
        is_overruled |= fed.length > before &&
                        strncmp(right.data + before, fed.data + before, fed.length - before) != 0;
        char next[16];
        snprintf(next, sizeof next, "%.15s", is_overruled ? "]" : right.data + fed.length);
        float row[VOCABULARY];
        for (size_t i = 0; i < VOCABULARY; i++)
            row[i] = i == '}' || i == '"' ? -19 : -20;
        row[longest_token(next)] = 0;
        generation->status = step_with_logits(&generation->sampler, row);
    }
    if (is_overruled)
        fprintf(stderr, "wanted %s\nwrote  %s\n", right.data, fed.data);
    Error error;
    assert_true(generation->sequence.ops->finish(&generation->sequence, &error));
    buffer_free(&right);
    buffer_free(&fed);
    return is_overruled;
}

static void print_result(const ExtractResult *result, size_t windows, size_t overruled) {
    printf("{\"windows\":%zu,\"overruled\":%zu,\"data\":%s,\"warnings\":[\"%s\"", windows,
           overruled, result->json ? result->json : "null", result->json ? "" : result->error_code);
    for (size_t i = 0; i < result->warning_count; i++)
        printf(",\"%s %zu\"", result->warnings[i].code,
               result->warnings[i].line_count > 0 ? *result->warnings[i].lines : 0);
    for (size_t i = 0; i < result->leaf_count; i++)
        for (const char *const *warning = result->leaves[i]->warnings; *warning; warning++)
            printf(",\"%s %s\"", *warning, result->leaves[i]->pointer);
    puts("]}");
}

static void run(const Json *test) {
    Error error;
    Grammar *grammar = compile(json_get(test, "schema")->text);
    JobConfig config = {.grammar = grammar,
                        .tokenizer = tokenizer,
                        .prompt = bare_prompt,
                        .context = number_of(json_get(test, "context")),
                        .remedy = "",
                        .reader = value_reader_open(NULL, &error),
                        .windows_at_once = 4};
    assert_true(job_config_read_schema(&config, NULL));
    const Json *text = json_get(test, "text");
    Request *request = request_start(
        &config, &(ExtractRequestOptions){.text = text->text, .length = text->length}, &error);
    size_t windows = 0, overruled = 0;
    for (; !request->done; windows++)
        overruled +=
            answer(start_queued(json_get(test, "newest_first")->truth), json_get(test, "known"));
    print_result(&request->result, windows, overruled);
    request_free(request);
    value_reader_close(config.reader);
    arena_free(&config.arena);
    grammar_free(grammar);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    assert_int_equal(open_vocabulary(NULL), 0);
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = {0};
        Error error;
        const Json *test = json_read(&arena, line, (size_t)length, &error);
        assert_non_null(test);
        run(test);
        arena_free(&arena);
    }
    free(line);
    return close_vocabulary(NULL);
}
