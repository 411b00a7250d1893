/* The public calls on jobs: a group in the model's queue, whose results leave in order. */
#include <stdlib.h>
#include <string.h>

#include "engine/memory/budget.h"
#include "engine/model/cost.h"
#include "engine/model/vision/image.h"
#include "engine/run/queue.h"
#include "extraction/checks/checks.h"
#include "extraction/input_check.h"
#include "extraction/prompt/fit.h"
#include "extraction/prompt/prompt.h"
#include "extraction/request.h"
#include "extraction/sampler/draft.h"
#include "extraction/schema.h"
#include "extraction/values/locale.h"

enum {
    /* How far the others may run ahead of a slow document, in batches. */
    QUEUE_BATCHES = 16,
    MAX_IMAGES_IN_FLIGHT = 64, /* on each device; beyond it the job has no room */
};

/* The job's configuration with another profile. It owns only its arena. */
typedef struct Variant {
    JobConfig config;
    const ExtractProfile *profile; /* as it was given */
    struct Variant *next;
} Variant;

struct ExtractJob {
    JobConfig config;
    const char *instructions;
    Variant *variants;
    SequenceGroup group;
    bool is_queued; /* the group is open */
    size_t devices;
    Request *oldest, *newest;
    Request *taken;
    size_t pending;
};

static bool choose_context(const Model *model, size_t asked, JobConfig *config, Error *error) {
    size_t most = model->shape->context;
    if (asked > most)
        return fail(error, "this model was made for a context of %zu tokens; ask for no more",
                    most);
    size_t affordable = most; /* any device may get the longest document */
    for (const Model *copy = model; copy; copy = copy->next) {
        if (!budget_holds(copy, asked, error))
            return false;
        affordable = budget_context(copy) < affordable ? budget_context(copy) : affordable;
    }
    config->context = asked ? asked : affordable;
    config->remedy = config->context == most  ? "use a model with a longer context"
                     : asked                  ? "raise the context size"
                     : model->budget.is_limit ? "raise the memory limit"
                                              : "raise the context size, if there is memory for it";
    config->remedy_code = config->context == most            ? EXTRACT_ERROR_OTHER
                          : !asked && model->budget.is_limit ? EXTRACT_ERROR_MEMORY_LIMIT
                                                             : EXTRACT_ERROR_CONTEXT_SIZE;
    return true;
}

static bool write_prefix(JobConfig *config, const ExtractJobOptions *options, Error *error) {
    TokenLimit limit = prompt_limit(config);
    Buffer *prefix = &config->group->prefix;
    config->prompt = prompt_open(config->tokenizer, config->grammar, options, error);
    bool written = config->prompt && prompt_prefix(config->prompt, &limit, prefix, error);
    config->prefix_tokens = count_tokens(prefix) + tokens_skipped(&limit, prefix);
    config->is_prefix_cut = limit.skipped > 0;
    return written;
}

/* Where only scans would need the tower, the first of them loads it. */
static bool prepare_images(JobConfig *config, const ExtractJobOptions *options, Error *error) {
    config->pages = options->pages;
    config->image_tokens = options->image_tokens;
    if (config->pages == EXTRACT_PAGES_TEXT)
        return true;
    bool may_wait = config->pages == EXTRACT_PAGES_SCANS && model_has_tower(config->model);
    if (!may_wait && !image_load_tower(config->model, error))
        return false;
    config->drawer = drawer_open();
    return config->drawer || fail_memory(error);
}

/* Of under two billion weights. A row takes two operations for each. */
static bool is_small(const Model *model) {
    Work work = model_work(model);
    return model->shape->experts == 0 && work.row_operations + work.output_operations < 2 * 2e9;
}

static bool start_job(ExtractJob *job, Model *model, const ExtractJobOptions *options,
                      Error *error) {
    JobConfig *config = &job->config;
    size_t batch = options->batch > 0 ? (size_t)options->batch : model->budget.batch;
    if (batch > STEP_ROWS)
        return fail(error, "at most %d documents can be in flight; ask for a smaller batch",
                    STEP_ROWS);
    job->instructions =
        arena_printf(&config->arena, "%s", options->instructions ? options->instructions : "");
    config->has_guidance = options->example_count > 0;
    config->has_small_model = is_small(model);
    if (!job->instructions || !job_config_read_schema(config, job->instructions))
        return fail_memory(error);
    config->reader = value_reader_open(options->locale, error);
    if (!config->reader || !prepare_images(config, options, error) ||
        !choose_context(model, options->context_tokens, config, error) ||
        !checks_compile(config->grammar, options->checks, options->check_count, &config->checks,
                        error) ||
        !write_prefix(config, options, error))
        return false;
    for (const Model *copy = model; copy; copy = copy->next, job->devices++)
        batch = budget_batch(copy, batch, config->context);
    job->group.batch = batch;
    config->windows_at_once = batch * job->devices;
    job->group.draft_rates = FIRST_DRAFT_RATES;
    job->group.no_prefix_cache = options->no_prefix_cache;
    job->is_queued = queue_open_group(model, &job->group, error);
    return job->is_queued;
}

static bool check_example(const Grammar *grammar, const ExtractExample *example, Error *error) {
    return !input_check_text(example->text, example->text_length, error) &&
           grammar_validate(grammar, example->json, example->json_length, error);
}

bool extract_job_check(const ExtractSchema *schema, const ExtractJobOptions *options,
                       ExtractError *error) {
    ExtractJobOptions known = options ? *options : (ExtractJobOptions){0};
    const char *code = known.instructions
                           ? input_check_text(known.instructions, strlen(known.instructions), error)
                           : NULL;
    if (code && strcmp(code, "empty") != 0)
        return fail(error, "the instructions cannot be used: %s", error->message);
    if ((!schema || known.bare_prompt) && known.example_count > 0)
        return fail(error, "examples need a schema, and a prompt that is not bare");
    for (size_t i = 0; i < known.example_count; i++)
        if (!check_example(schema_grammar(schema), &known.examples[i], error))
            return fail(error, "example %zu cannot be used: %s", i + 1, error->message);
    if (schema && known.profile && !profile_suits(known.profile, schema_grammar(schema), error))
        return false;
    Checks *checks;
    if (!checks_compile(schema_grammar(schema), known.checks, known.check_count, &checks, error))
        return false;
    checks_free(checks);
    Locale locale;
    return locale_load(known.locale, &locale, error);
}

ExtractJob *extract_job_open(ExtractModel *model, const ExtractSchema *schema,
                             const ExtractJobOptions *options, ExtractError *error) {
    ExtractJobOptions known = options ? *options : (ExtractJobOptions){0};
    if (!extract_job_check(schema, options, error))
        return NULL;
    ExtractJob *job = calloc(1, sizeof *job);
    if (!job) {
        (void)fail_memory(error);
        return NULL;
    }
    job->config = (JobConfig){
        .model = model,
        .group = &job->group,
        .grammar = schema_grammar(schema),
        .tokenizer = model->tokenizer,
        .max_tokens = known.max_tokens,
        .has_locale = known.locale != NULL,
        .plain = known.plain,
        .profile = known.profile,
        .no_draft = known.no_draft,
        .takes_second_looks = !known.plain && queue_repeats_cheaply(model),
        .min_confidence = known.min_confidence,
        .timeout_seconds = known.timeout_seconds,
    };
    if (start_job(job, model, &known, error))
        return job;
    extract_job_close(job);
    return NULL;
}

static bool has_room_for_images(const ExtractJob *job) {
    size_t count = 0;
    for (const Request *request = job->oldest; job->config.drawer && request;
         request = request->next)
        count += request_image_count(request);
    return count < MAX_IMAGES_IN_FLIGHT * job->devices;
}

bool extract_job_has_room(const ExtractJob *job) {
    return queue_has_room(job->config.model, &job->group) &&
           job->pending < QUEUE_BATCHES * job->devices * job->group.batch &&
           has_room_for_images(job);
}

static Request *add_request(ExtractJob *job, const JobConfig *config,
                            const ExtractRequestOptions *options, Error *error) {
    ExtractRequestOptions known = options ? *options : (ExtractRequestOptions){0};
    ExtractDocument document;
    if (known.document) {
        document = *known.document;
        document.image_count = job->config.drawer ? document.image_count : 0;
        known.document = &document;
        known.text = known.document->text;
        known.length = known.document->length;
    }
    Request *request = request_start(config, &known, error);
    if (!request)
        return NULL;
    *(job->oldest ? &job->newest->next : &job->oldest) = request;
    job->newest = request;
    job->pending++;
    return request;
}

ExtractRequest *extract_request_add(ExtractJob *job, const ExtractRequestOptions *options,
                                    ExtractError *error) {
    return add_request(job, &job->config, options, error);
}

/* NULL without memory. */
static const JobConfig *config_with(ExtractJob *job, const ExtractProfile *profile) {
    for (const Variant *known = job->variants; known; known = known->next)
        if (known->profile == profile)
            return &known->config;
    Variant *variant = arena_alloc(&job->config.arena, 1, sizeof *variant);
    if (!variant)
        return NULL;
    *variant = (Variant){job->config, profile, job->variants};
    JobConfig *config = &variant->config;
    config->profile = profile;
    config->arena = (Arena){0};
    config->table_count = 0;
    if (!job_config_read_schema(config, job->instructions)) {
        arena_free(&config->arena);
        return NULL;
    }
    job->variants = variant;
    return config;
}

bool extract_job_add_with_profiles(ExtractJob *job, const ExtractDocument *document,
                                   const ExtractProfile *const *profiles, size_t count,
                                   ExtractError *error) {
    Request *leader = NULL;
    for (size_t i = 0; i < count; i++) {
        const JobConfig *config = config_with(job, profiles[i]);
        if (!config)
            return fail_memory(error);
        Request *request =
            add_request(job, config, &(ExtractRequestOptions){.document = document}, error);
        if (!request)
            return false;
        if (leader)
            request_follow(request, leader);
        leader = request;
    }
    return true;
}

bool extract_job_add(ExtractJob *job, const char *text, size_t length, ExtractError *error) {
    ExtractRequestOptions options = {.text = text, .length = length};
    return extract_request_add(job, &options, error);
}

bool extract_job_add_document(ExtractJob *job, const ExtractDocument *document,
                              ExtractError *error) {
    return extract_request_add(job, &(ExtractRequestOptions){.document = document}, error);
}

bool extract_request_is_waiting(const ExtractRequest *request) {
    return request_is_waiting(request);
}

const char *extract_request_answer(ExtractJob *job, ExtractRequest *request, size_t *length) {
    (void)job;
    return request_answer(request, length);
}

const ExtractResult *extract_request_result(const ExtractRequest *request) {
    return request->done ? &request->result : NULL;
}

const ExtractResult *extract_request_stop(ExtractJob *job, ExtractRequest *request) {
    (void)job;
    if (!request->done)
        request_stop(request);
    return &request->result;
}

void extract_request_remove(ExtractJob *job, ExtractRequest *request) {
    extract_request_stop(job, request);
    Request *before = NULL;
    for (Request *other = job->oldest; other != request; other = other->next)
        before = other;
    *(before ? &before->next : &job->oldest) = request->next;
    if (job->newest == request)
        job->newest = before;
    job->pending--;
    request_free(request);
}

size_t extract_job_pending(const ExtractJob *job) {
    return job->pending;
}

double extract_job_progress(const ExtractJob *job) {
    return job->oldest ? request_progress(job->oldest) : 0;
}

bool extract_job_step(ExtractJob *job, ExtractError *error) {
    if (queue_step(job->config.model, error))
        return true;
    for (Request *request = job->oldest; request; request = request->next)
        if (!request->done)
            request_abandon(request);
    return false;
}

const ExtractResult *extract_job_take(ExtractJob *job) {
    Request *request = job->oldest;
    if (!request || !request->done)
        return NULL;
    job->oldest = request->next;
    job->pending--;
    request_free(job->taken);
    job->taken = request;
    return &request->result;
}

const ExtractStats *extract_job_stats(const ExtractJob *job) {
    return &job->group.stats;
}

void extract_job_close(ExtractJob *job) {
    if (!job)
        return;
    request_free(job->taken);
    while (job->oldest)
        extract_request_remove(job, job->oldest);
    if (job->is_queued)
        queue_close_group(job->config.model, &job->group);
    value_reader_close(job->config.reader);
    drawer_close(job->config.drawer);
    checks_free(job->config.checks);
    prompt_close(job->config.prompt);
    for (Variant *variant = job->variants; variant; variant = variant->next)
        arena_free(&variant->config.arena);
    arena_free(&job->config.arena);
    buffer_free(&job->group.prefix);
    free(job);
}
