/* Opens jobs as requests need them, and closes them to make room. */
#include "cli/serve/jobs.h"

OpenJob *jobs_find(Jobs *jobs, const Buffer *key) {
    for (OpenJob *place = jobs->places; place < jobs->places + MAX_JOBS; place++)
        if (place->job &&
            bytes_compare(place->key.data, place->key.length, key->data, key->length) == 0)
            return place;
    return NULL;
}

OpenJob *jobs_find_idle(Jobs *jobs) {
    OpenJob *idle = NULL;
    for (OpenJob *place = jobs->places; place < jobs->places + MAX_JOBS; place++)
        if (!job_is_busy(place) && (!idle || place->used < idle->used))
            idle = place;
    return idle;
}

static const ExtractProfile *default_profile(const Jobs *jobs, const ExtractSchema *schema) {
    const ExtractJobOptions options = {.profile = jobs->profile};
    return jobs->profile && extract_job_check(schema, &options, &(Error){0}) ? jobs->profile : NULL;
}

bool jobs_open(Jobs *jobs, OpenJob *place, ExtractModel *model, const Request *request,
               Error *error) {
    ExtractSchema *schema = NULL;
    if (request->schema.length > 0 &&
        !(schema = extract_schema_compile(request->schema.data, request->schema.length, 0, error)))
        return fail(error, "the schema cannot be used: %s", error->message);
    const Buffer *text = &request->profile;
    ExtractProfile *profile =
        text->length > 0 ? extract_profile_parse(text->data, text->length, error) : NULL;
    ExtractJobOptions options = request->job;
    options.profile = text->length > 0 ? profile : default_profile(jobs, schema);
    if ((profile || text->length == 0) && extract_job_check(schema, &options, error)) {
        jobs_close(jobs, place);
        place->job = extract_job_open(model, schema, &options, error);
        if (place->job) {
            place->schema = schema;
            place->profile = profile;
            place->used = clock_now();
            must_push(&place->key, request->key.data, request->key.length);
            return true;
        }
    }
    extract_profile_free(profile);
    extract_schema_free(schema);
    return false;
}

static void add_stats(ExtractStats *sum, const OpenJob *place) {
    if (!place->job)
        return;
    const ExtractStats *stats = extract_job_stats(place->job);
    sum->documents += stats->documents;
    sum->steps += stats->steps;
    sum->prompt_tokens += stats->prompt_tokens;
    sum->reused_tokens += stats->reused_tokens;
    sum->sampled_tokens += stats->sampled_tokens;
    sum->forced_tokens += stats->forced_tokens;
    sum->prefill_seconds += stats->prefill_seconds;
    sum->decode_seconds += stats->decode_seconds;
}

void jobs_close(Jobs *jobs, OpenJob *place) {
    add_stats(&jobs->closed, place);
    extract_job_close(place->job);
    extract_schema_free(place->schema);
    extract_profile_free(place->profile);
    buffer_free(&place->key);
    *place = (OpenJob){0};
}

ExtractStats jobs_stats(const Jobs *jobs) {
    ExtractStats sum = jobs->closed;
    for (size_t i = 0; i < MAX_JOBS; i++)
        add_stats(&sum, &jobs->places[i]);
    return sum;
}
