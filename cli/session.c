/* Loads the schema and the model. */
#include "cli/session.h"

#include <stdlib.h>
#include <string.h>

#include "cli/environment.h"
#include "cli/hub/hub.h"
#include "cli/input/documents.h"
#include "cli/input/examples.h"
#include "cli/input/text/stream.h"

static bool read_schema_text(const Options *options, Buffer *text, Error *error) {
    if (options->schema)
        return stream_read_text(options->schema, NULL, text, error);
    char *made = extract_schema_from_fields(options->fields, error);
    if (!made)
        return false;
    buffer_add_text(text, made);
    free(made);
    return true;
}

Status session_load_schema(Session *session) {
    const Options *options = session->options;
    const char *name = options->schema ? options->schema : "from --fields";
    Error error;
    if (!options->schema == !options->fields) {
        note(options->schema ? "give --schema or --fields, not both"
                             : "a schema is needed: give --schema FILE or --fields LIST; see "
                               "'extract --help'");
        return STATUS_USAGE;
    }
    if (read_schema_text(options, &session->schema_text, &error))
        session->schema =
            extract_schema_compile(must_data(&session->schema_text), session->schema_text.length,
                                   options->open_objects ? EXTRACT_OPEN_OBJECTS : 0, &error);
    if (!session->schema) {
        note("schema %s: %s", name, error.message);
        return STATUS_USAGE;
    }
    const char *line = extract_schema_notes(session->schema);
    for (const char *end = NULL; (end = strchr(line, '\n')); line = end + 1)
        note("schema %s: %.*s", name, (int)(end - line), line);
    return STATUS_OK;
}

Status session_load_profile(Session *session) {
    const Options *options = session->options;
    Error error;
    if (options->profile && options->plain) {
        note("give --profile or --plain, not both: a profile sets the aids that --plain turns off");
        return STATUS_USAGE;
    }
    if (options->profile && !profile_file_read(&session->profile, options->profile, &error))
        return stop(STATUS_USAGE, &error);
    return STATUS_OK;
}

Status session_plan_job(Session *session) {
    const Options *options = session->options;
    Error error;
    Status status = session_load_schema(session);
    if (status == STATUS_OK)
        status = session_load_profile(session);
    if (status != STATUS_OK)
        return status;
    if (!documents_check_options(options, &error) ||
        (options->examples && !examples_read(options, &session->arena, &session->examples, &error)))
        return stop(STATUS_USAGE, &error);
    session->job = (ExtractJobOptions){
        .batch = options->batch,
        .no_draft = options->no_draft,
        .context_tokens = (size_t)options->context_tokens,
        .max_tokens = (size_t)options->max_tokens,
        .instructions = options->instructions,
        .examples = (const ExtractExample *)session->examples.data,
        .example_count = session->examples.length / sizeof(ExtractExample),
        .locale = options->locale,
        .plain = options->plain,
        .min_confidence = options->min_confidence > 0 ? options->min_confidence : 0,
        .timeout_seconds = options->timeout,
        .checks = options->checks.items,
        .check_count = options->checks.count,
        .pages = pages_choose(options->pages, false, true), /* until the model is known */
        .image_tokens = (size_t)options->image_tokens,
        .profile = session->profile.profile,
    };
    return extract_job_check(session->schema, &session->job, &error) ? STATUS_OK
                                                                     : stop(STATUS_USAGE, &error);
}

static void show_packing(void *context, double done) {
    (void)context;
    progress_show("packing the model's weights: %.0f%%", done * 100);
}

Status session_find_model(Session *session) {
    Error error;
    if (session->model_path)
        return STATUS_OK;
    if (!session->options->server)
        session->model_path = hub_resolve(session->options->model, &error);
    else if (served_model_find(session->options, &session->arena, &session->served, &error))
        session->model_path = must(strdup(session->served.name));
    return session->model_path ? STATUS_OK : stop(STATUS_SYSTEM, &error);
}

bool session_model_fingerprint(const Session *session, uint64_t *fingerprint, Error *error) {
    *fingerprint = session->served.fingerprint;
    return session->options->server ||
           extract_model_fingerprint(session->model_path, fingerprint, error);
}

const ExtractModelInfo *session_model_info(const Session *session) {
    return session->model ? extract_model_info(session->model) : &session->served.info;
}

static void note_other_model(const Session *session) {
    const ExtractProfile *profile = session->profile.profile;
    uint64_t fitted, used;
    const char *name = profile ? extract_profile_model(profile, &fitted) : NULL;
    if (name && session_model_fingerprint(session, &used, &(Error){0}) && used != fitted)
        note("profile %s was calibrated with another model, %s, so its confidences may not be "
             "probabilities; run 'extract learn' with this one",
             session->options->profile, name);
}

static Status choose_pages(Session *session) {
    const Options *options = session->options;
    session->job.pages = pages_choose(options->pages, session_model_info(session)->has_tower,
                                      options->ocr != SWITCH_OFF);
    return STATUS_OK;
}

Status session_load_model(Session *session) {
    const Options *options = session->options;
    Error error;
    Status status = session_find_model(session);
    if (status == STATUS_OK)
        note_other_model(session);
    if (status != STATUS_OK || options->server)
        return status == STATUS_OK ? choose_pages(session) : status;

    char *cache = options->no_cache ? NULL : own_cache_folder();
    ExtractModelOptions wanted = {
        .device = options->device,
        .cache_dir = cache,
        .threads = options->threads,
        .threads_batch = options->threads_batch,
        .memory = options->memory,
        .kv_cache = options->kv_cache,
        .mlock = options->mlock,
        .batch_invariant = session->batch_invariant,
        .draft = options->draft,
        .progress = show_packing,
        .activity = progress_activity,
    };
    session->model = extract_model_open(session->model_path, &wanted, &error);
    free(cache);
    progress_clear();
    if (!session->model)
        return stop(STATUS_SYSTEM, &error);
    const char *notice = extract_model_info(session->model)->notice;
    if (notice)
        note("%s", remedy_with_flags(EXTRACT_ERROR_DEVICE, notice).message);
    return choose_pages(session);
}

void session_close(Session *session) {
    extract_model_close(session->model);
    extract_schema_free(session->schema);
    profile_file_free(&session->profile);
    free(session->model_path);
    buffer_free(&session->schema_text);
    buffer_free(&session->examples);
    arena_free(&session->arena);
}
