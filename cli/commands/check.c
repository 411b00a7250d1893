/* `extract check`: is the schema usable, and could the sampler produce these texts? */
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/input/text/stream.h"
#include "cli/output/output.h"
#include "cli/session.h"

static void judge(const Session *session, const Json *text, Buffer *out) {
    Error reason;
    if (extract_schema_accepts(session->schema, session->model, text->text, text->length,
                               &reason)) {
        buffer_add_text(out, "accept\n");
        return;
    }
    for (char *c = reason.message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    buffer_printf(out, "reject: %s\n", reason.message);
}

static Status judge_lines(const Session *session, Stream *texts, const char *path) {
    Status status = STATUS_OK;
    Line line;
    Error error;
    Fetch fetch = FETCH_END;
    while (status == STATUS_OK && (fetch = stream_line(texts, true, &line, &error)) == FETCH_ITEM) {
        if (text_is_blank(line.text, line.length))
            continue;
        Arena arena = {0};
        const Json *text = line_as_json(&arena, &line, &error);
        if (text && text->type == JSON_STRING) {
            Buffer verdict = {0};
            judge(session, text, &verdict);
            status = output_print(&verdict);
        } else {
            if (text)
                error_set(&error, "line %zu is not a string", line.number);
            note("%s: %s; each line must be a JSON string that holds a candidate, as in "
                 "\"{\\\"total\\\":7}\"",
                 path, error.message);
            status = STATUS_USAGE;
        }
        arena_free(&arena);
    }
    if (fetch != FETCH_FAILED)
        return status;
    note("%s: %s", path, error.message);
    return STATUS_USAGE;
}

static Status judge_file(Session *session, const char *path) {
    Error error;
    Stream *texts = stream_open(path, NULL, &error);
    if (!texts) {
        note("%s: %s", path, error.message);
        return STATUS_USAGE;
    }
    Status status = session->options->model ? session_load_model(session) : STATUS_OK;
    if (status == STATUS_OK)
        status = judge_lines(session, texts, path);
    stream_close(texts);
    return status;
}

/* With --fields, stdout has the schema. */
static Status show_fields(const Session *session) {
    Error error;
    char *text = extract_schema_fields(session->schema, session->profile.profile, &error);
    if (!text)
        return stop(STATUS_USAGE, &error);
    Buffer table = {0};
    if (session->options->fields)
        fputs(text, stderr);
    else
        buffer_add_text(&table, text);
    free(text);
    return session->options->fields ? STATUS_OK : output_print(&table);
}

Status command_check(const Options *options) {
    if (options->model && !options->schema && !options->fields && !options->profile &&
        options->checks.count == 0 && options->argument_count == 0)
        return command_check_model(options);
    Session session = {.options = options};
    Status status = session_load_schema(&session);
    if (status == STATUS_OK)
        status = session_load_profile(&session);
    ExtractJobOptions job = {.checks = options->checks.items,
                             .check_count = options->checks.count,
                             .profile = session.profile.profile};
    Error error;
    if (status == STATUS_OK && !extract_job_check(session.schema, &job, &error))
        status = stop(STATUS_USAGE, &error);
    if (status == STATUS_OK && options->argument_count > 0) {
        status = judge_file(&session, options->arguments[0]);
    } else if (status == STATUS_OK && options->fields) {
        buffer_add_text(&session.schema_text, "\n");
        status = output_print(&session.schema_text);
    } else if (status == STATUS_OK) {
        note("schema %s is usable", options->schema);
    }
    if (status == STATUS_OK && options->argument_count == 0)
        status = show_fields(&session);
    session_close(&session);
    return status;
}
