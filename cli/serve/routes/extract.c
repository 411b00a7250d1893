/* /v1/extract: a document and the main job's options in, a record out. */
#include <stdlib.h>
#include <string.h>

#include "cli/input/layout_json.h"
#include "cli/output/html/page.h"
#include "cli/output/text.h"
#include "cli/serve/routes/routes.h"

enum { MAX_SECONDS = 1000000000 };

static bool check_keys(const Json *body, Error *error) {
    static const char *const keys[] = {
        "text",    "id",     "schema",        "fields",         "instructions", "examples",
        "locale",  "plain",  "evidence",      "min_confidence", "max_tokens",   "ctx_size",
        "timeout", "format", "page_not_read", "fingerprint",    "layout",       "checks"};
    for (const Json *item = body->items; item < body->items + body->count; item++) {
        bool is_known = false;
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            is_known |= json_get(body, keys[i]) == item;
        if (!is_known)
            return fail(error, "'%s' is not a key of this request; see serve.md", item->key);
    }
    return true;
}

static bool read_schema(Request *request, const Json *body, Error *error) {
    const Json *schema = member(body, "schema");
    const char *fields = NULL;
    if (!read_text(body, "fields", &request->arena, &fields, error))
        return false;
    if (!schema == !fields)
        return fail(error, "give one of 'schema' and 'fields'");
    if (schema)
        return json_write(&request->schema, schema) || fail_memory(error);
    char *made = extract_schema_from_fields(fields, error);
    if (!made)
        return fail(error, "the fields cannot be used: %s", error->message);
    json_compact(&request->schema, made, strlen(made));
    free(made);
    return true;
}

static bool read_document(Document *document, const Json *body, Error *error) {
    const Json *text = member(body, "text"), *id = member(body, "id");
    if (!text || text->type != JSON_STRING)
        return fail(error, "'text' must be the document, as a string");
    if (id && id->type != JSON_STRING && id->type != JSON_NUMBER)
        return fail(error, "'id' must be a string or a number");
    if (id) {
        buffer_truncate(&document->id, 0);
        json_write(&document->id, id);
    }
    buffer_add(&document->text, text->text, text->length);
    return layout_json_read(member(body, "layout"), document, error) &&
           read_count(body, "page_not_read", &document->unread_page, error);
}

static bool read_examples(Request *request, const Json *list, Error *error) {
    if (!list)
        return true;
    bool is_list = list->type == JSON_ARRAY;
    for (size_t i = 0; is_list && i < list->count; i++) {
        const Json *text = json_get(&list->items[i], "text");
        is_list = text && text->type == JSON_STRING && json_get(&list->items[i], "data");
    }
    if (!is_list)
        return fail(error, "'examples' must be an array of objects with 'text' and 'data'");
    ExtractExample *examples = must_alloc(&request->arena, list->count + 1, sizeof *examples);
    for (size_t i = 0; i < list->count; i++) {
        const Json *text = json_get(&list->items[i], "text");
        Buffer data = {0};
        json_write(&data, json_get(&list->items[i], "data"));
        examples[i] = (ExtractExample){must(arena_copy(&request->arena, text->text, text->length)),
                                       must_copy(&request->arena, must_data(&data)), text->length,
                                       data.length};
        buffer_free(&data);
    }
    request->job.examples = examples;
    request->job.example_count = list->count;
    request->job.no_prefix_cache = list->count > 0; /* examples are documents too */
    return true;
}

static bool read_checks(Request *request, const Json *list, Error *error) {
    if (!list)
        return true;
    const char **checks = must_alloc(&request->arena, list->count + 1, sizeof *checks);
    bool is_list = list->type == JSON_ARRAY;
    for (size_t i = 0; is_list && i < list->count; i++) {
        const Json *check = &list->items[i];
        is_list = check->type == JSON_STRING && strlen(check->text) == check->length;
        checks[i] = is_list ? must_copy(&request->arena, check->text) : NULL;
    }
    request->job.checks = checks;
    request->job.check_count = is_list ? list->count : 0;
    return is_list || fail(error, "'checks' must be an array of strings without NUL characters");
}

static bool read_format(Request *request, const Json *format, Error *error) {
    request->is_html = json_is_text(format, "html");
    request->evidence |= request->is_html;
    return !format || request->is_html || json_is_text(format, "json") ||
           fail(error, "'format' must be \"json\" or \"html\"");
}

static bool read_request(Request *request, const Json *body, Error *error) {
    ExtractJobOptions *job = &request->job;
    Arena *arena = &request->arena;
    return check_keys(body, error) && read_schema(request, body, error) &&
           read_document(request->document, body, error) &&
           read_examples(request, member(body, "examples"), error) &&
           read_checks(request, member(body, "checks"), error) &&
           read_text(body, "instructions", arena, &job->instructions, error) &&
           read_text(body, "locale", arena, &job->locale, error) &&
           read_text(body, "fingerprint", arena, &request->fingerprint, error) &&
           read_flag(body, "plain", &job->plain, error) &&
           read_flag(body, "evidence", &request->evidence, error) &&
           read_format(request, member(body, "format"), error) &&
           read_number(body, "min_confidence", 1, &job->min_confidence, error) &&
           read_number(body, "timeout", MAX_SECONDS, &request->options.timeout_seconds, error) &&
           read_count(body, "max_tokens", &request->options.max_tokens, error) &&
           read_count(body, "ctx_size", &job->context_tokens, error);
}

static void write_summary(Buffer *out, const Completion *completion, const Record *record) {
    buffer_printf(
        out,
        "<p id=\"timings\"><b>%.2f s</b> <span class=\"dim\">Waiting: %.2f s. Prompt of %zu "
        "tokens: %.2f s. Answer of %zu tokens: %.2f s.</span></p>\n",
        completion->ended - completion->arrived, completion->started - completion->arrived,
        completion->prompt_tokens, completion->answering - completion->started,
        completion->answer_tokens, completion->ended - completion->answering);
    if (!record->data)
        return;
    Buffer json = {0};
    json_write_spaced(&json, record->data);
    buffer_add_text(out, "<details><summary>JSON</summary><pre>");
    text_write_markup(out, must_data(&json), json.length);
    buffer_add_text(out, "</pre></details>\n");
    buffer_free(&json);
}

static void respond_with_page(Call *call, int status) {
    const Document *document = call->request.document;
    Record record;
    Error error;
    Page page = {0};
    Buffer summary = {0};
    if (record_read(&record, document, &call->completion.record, &error)) {
        page_add(&page, &(PageItem){.name = record.id->text,
                                    .record = &record,
                                    .text = document->text.data,
                                    .text_length = document->text.length});
        write_summary(&summary, &call->completion, &record);
        page_write(&page, must_data(&summary), &call->out);
        call_respond(call, status, "text/html; charset=utf-8");
    } else {
        call_refuse(call, 500, "invalid", "%s", error.message);
    }
    buffer_free(&summary);
    page_free(&page);
    record_free(&record);
}

void route_extract(Call *call) {
    if (!call_enter(call, read_request) || !call_reach(call, STAGE_DONE))
        return;
    Completion *completion = &call->completion;
    int status = completion->ending == ENDED_WHOLE ? 200 : 422;
    call->header = "Server-Timing";
    call->header_value = must(arena_printf(&call->request.arena,
                                           "waiting;dur=%.1f, prompt;dur=%.1f, answer;dur=%.1f",
                                           (completion->started - completion->arrived) * 1e3,
                                           (completion->answering - completion->started) * 1e3,
                                           (completion->ended - completion->answering) * 1e3));
    if (call->request.is_html) {
        respond_with_page(call, status);
        return;
    }
    buffer_printf(&call->out, "%s\n", must_data(&completion->record));
    call_respond(call, status, "application/json");
}
