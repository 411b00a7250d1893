/* The public calls on jobs: a queue of documents, in order, in front of the schedulers. */
#include <stdlib.h>
#include <string.h>

#include "engine/run/chat.h"
#include "engine/run/crew.h"
#include "engine/schema.h"
#include "engine/text/prompt.h"
#include "engine/values/locale.h"
#include "engine/version.h"

enum {
    /* How far the others may run ahead of a slow document, in batches. */
    QUEUE_BATCHES = 16,
};

struct ExtractJob {
    Setting setting;
    Crew crew;
    Request *oldest, *newest;
    Request *waiting; /* the first that no scheduler has passed */
    Request *taken;
    size_t pending;
};

static bool choose_context(const Model *model, size_t asked, Setting *setting, Error *error) {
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
    setting->context = asked ? asked : affordable;
    setting->remedy = setting->context == most ? "use a model with a longer context"
                      : asked                  ? "raise --ctx-size"
                      : model->budget.is_limit ? "raise --memory"
                                               : "raise --ctx-size, if there is memory for it";
    return true;
}

static bool write_prefix(Setting *setting, const ExtractJobOptions *options, Error *error) {
    TokenLimit limit = request_limit(setting);
    Buffer *prefix = &setting->prefix;
    bool written =
        !setting->grammar || options->bare_prompt
            ? chat_prefix(setting->tokenizer, options->instructions, &limit, prefix, error)
            : prompt_prefix(setting->tokenizer, setting->grammar, options, &limit, prefix, error);
    setting->skipped_tokens = tokens_skipped(&limit, prefix);
    return written;
}

static bool start_job(ExtractJob *job, const Model *model, const ExtractJobOptions *options,
                      Error *error) {
    Setting *setting = &job->setting;
    size_t batch = options->batch > 0 ? (size_t)options->batch : model->budget.batch;
    if (batch > STEP_ROWS)
        return fail(error, "at most %d documents can be in flight; ask for a smaller batch",
                    STEP_ROWS);
    setting->reader = value_reader_open(options->locale, error);
    if (!setting->reader || !choose_context(model, options->context_tokens, setting, error) ||
        !write_prefix(setting, options, error))
        return false;
    for (const Model *copy = model; copy; copy = copy->next)
        batch = budget_batch(copy, batch, setting->context);
    if (!crew_gather(&job->crew, model))
        return fail_memory(error);
    for (Scheduler *scheduler = job->crew.schedulers; model; model = model->next, scheduler++) {
        scheduler->no_draft = options->no_draft || !setting->grammar;
        scheduler->no_snapshot = options->no_prefix_cache;
        if (!scheduler_open(scheduler, model, setting, batch, model->budget.in_flight))
            return placement_fail(model, error);
    }
    return true;
}

static bool check_example(const Grammar *grammar, const ExtractExample *example, Error *error) {
    return !request_check(example->text, example->text_length, error) &&
           grammar_validate(grammar, example->json, example->json_length, error);
}

bool extract_job_check(const ExtractSchema *schema, const ExtractJobOptions *options,
                       ExtractError *error) {
    ExtractJobOptions known;
    if (!options_copy(&known, sizeof known, options, error))
        return false;
    const char *code = known.instructions
                           ? request_check(known.instructions, strlen(known.instructions), error)
                           : NULL;
    if (code && strcmp(code, "empty") != 0)
        return fail(error, "the instructions cannot be used: %s", error->message);
    if ((!schema || known.bare_prompt) && known.example_count > 0)
        return fail(error, "examples need a schema, and a prompt that is not bare");
    for (size_t i = 0; i < known.example_count; i++)
        if (!check_example(schema_grammar(schema), &known.examples[i], error))
            return fail(error, "example %zu cannot be used: %s", i + 1, error->message);
    Locale locale;
    return locale_load(known.locale, &locale, error);
}

ExtractJob *extract_job_open(ExtractModel *model, const ExtractSchema *schema,
                             const ExtractJobOptions *options, ExtractError *error) {
    ExtractJobOptions known;
    if (!options_copy(&known, sizeof known, options, error) ||
        !extract_job_check(schema, options, error))
        return NULL;
    ExtractJob *job = calloc(1, sizeof *job);
    if (!job) {
        (void)fail_memory(error);
        return NULL;
    }
    job->setting = (Setting){
        .grammar = schema_grammar(schema),
        .tokenizer = model->tokenizer,
        .max_tokens = known.max_tokens,
        .has_locale = known.locale != NULL,
        .plain = known.plain,
        .own_scale = (schema && text_asks_for_scale(grammar_prompt_text(schema_grammar(schema)))) ||
                     (known.instructions && text_asks_for_scale(known.instructions)),
        .min_confidence = known.min_confidence,
        .timeout_seconds = known.timeout_seconds,
    };
    if (start_job(job, model, &known, error))
        return job;
    extract_job_close(job);
    return NULL;
}

bool extract_job_has_room(const ExtractJob *job) {
    size_t queued = 0;
    for (const Request *request = job->waiting; request; request = request->next)
        queued += !request->done;
    return queued < crew_room(&job->crew) &&
           job->pending < QUEUE_BATCHES * job->crew.count * job->crew.schedulers[0].capacity;
}

ExtractRequest *extract_request_add(ExtractJob *job, const ExtractRequestOptions *options,
                                    ExtractError *error) {
    ExtractRequestOptions known;
    if (!options_copy(&known, sizeof known, options, error))
        return NULL;
    Request *request = request_new(&job->setting, &known, error);
    if (!request)
        return NULL;
    *(job->oldest ? &job->newest->next : &job->oldest) = request;
    job->newest = request;
    job->waiting = job->waiting ? job->waiting : request;
    job->pending++;
    return request;
}

bool extract_job_add(ExtractJob *job, const char *text, size_t length, ExtractError *error) {
    ExtractRequestOptions options = {.size = sizeof options, .text = text, .length = length};
    return extract_request_add(job, &options, error);
}

const char *extract_request_answer(ExtractJob *job, ExtractRequest *request, size_t *length) {
    const Sequence *sequence = crew_find(&job->crew, request);
    if (!request->done && !(sequence && sequence->sampler.sampled > 0 &&
                            request_copy_answer(request, &job->setting, &sequence->sampler)))
        return NULL;
    *length = request->json.length;
    return *length > 0 ? request->json.data : "";
}

const ExtractResult *extract_request_result(const ExtractRequest *request) {
    return request->done ? &request->result : NULL;
}

const ExtractResult *extract_request_stop(ExtractJob *job, ExtractRequest *request) {
    crew_withdraw(&job->crew, request);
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
    if (job->waiting == request)
        job->waiting = request->next;
    job->pending--;
    request_free(request);
}

size_t extract_job_pending(const ExtractJob *job) {
    return job->pending;
}

bool extract_job_step(ExtractJob *job, ExtractError *error) {
    if (crew_step(&job->crew, &job->waiting, error))
        return true;
    for (Request *request = job->oldest; request; request = request->next) {
        crew_withdraw(&job->crew, request);
        if (!request->done)
            request_abandon(request);
    }
    job->waiting = NULL;
    return false;
}

const ExtractResult *extract_job_take(ExtractJob *job) {
    Request *request = job->oldest;
    if (!request || !request->done)
        return NULL;
    if (job->waiting == request)
        job->waiting = request->next;
    job->oldest = request->next;
    job->pending--;
    request_free(job->taken);
    job->taken = request;
    return &request->result;
}

const ExtractStats *extract_job_stats(const ExtractJob *job) {
    return &job->crew.stats;
}

void extract_job_close(ExtractJob *job) {
    if (!job)
        return;
    crew_close(&job->crew);
    request_free(job->taken);
    while (job->oldest) {
        Request *next = job->oldest->next;
        request_free(job->oldest);
        job->oldest = next;
    }
    value_reader_close(job->setting.reader);
    buffer_free(&job->setting.prefix);
    free(job);
}
