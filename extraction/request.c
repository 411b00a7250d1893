/* Runs the windows of a document's plan, a batch of them at a time. */
#include "extraction/request.h"

#include <stdlib.h>
#include <string.h>

#include "engine/model/vision/image.h"
#include "engine/run/queue.h"
#include "extraction/evidence/judgement.h"
#include "extraction/input_check.h"
#include "extraction/merge/result.h"
#include "extraction/prompt/fit.h"
#include "extraction/prompt/images.h"
#include "extraction/window_answer.h"

enum {
    MIN_WINDOW_CONTEXT = 192, /* beside the prefix; with less, a document is not cut */
    USUAL_ANSWER_TOKENS = 384,
    MAX_WINDOWS_AFTER_LOOPS = 2,
    MAX_IMAGES_AT_ONCE = 16, /* beyond which no further window starts */
    CONVENTION_BYTES = 128 << 10,
};

static void drop_generation(Request *request, Generation *generation) {
    Generation **link = &request->running;
    while (*link != generation)
        link = &(*link)->next;
    *link = generation->next;
    request->has_started |= generation->sequence.has_started;
    request->result.answer_tokens += count_tokens(generation->sequence.answer);
    queue_withdraw(request->config->model, &generation->sequence);
    generation_free(generation);
}

static void end(Request *request) {
    while (request->running)
        drop_generation(request, request->running);
    plan_free(&request->plan);
    arena_free(&request->source.arena);
    file_evidence_free(&request->file);
    request->done = true;
}

/* The message is already in request->error. */
static void refuse(Request *request, const char *code) {
    request->result.error_code = code;
    request->result.error_message = request->error.message;
    request->result.error_cause = request->error.code;
    end(request);
}

static bool can_split(const Request *request, const Window *window) {
    const JobConfig *config = request->config;
    return config->context >= config->prefix_tokens + MIN_WINDOW_CONTEXT &&
           plan_can_split(&request->plan, window);
}

static bool finish(Generation *generation, Error *error);
static void interrupt(Generation *generation, Interruption why);

static void submit(Request *request, Generation *generation) {
    Sequence *sequence = &generation->sequence;
    sequence->timeout_seconds = request->timeout_seconds;
    sequence->seconds = request->seconds;
    sequence->is_continuation = request->has_started || request->running;
    generation->next = request->running;
    request->running = generation;
    request->running_count++;
    queue_submit(request->config->model, sequence);
}

/* `options` has the caller's messages, or is NULL. */
static bool start_window(Request *request, Window *window, const ExtractRequestOptions *options,
                         Error *error) {
    static const GenerationOps OPS = {finish, interrupt};
    const JobConfig *config = request->config;
    Generation *generation = generation_new(config, &OPS, request, &request->source, window);
    if (!generation)
        return fail_memory(error);
    Sequence *sequence = &generation->sequence;
    ExtractRequestOptions prompt = options ? *options : generation_prompt(generation);
    prompt.max_tokens = request->max_tokens;
    generation->may_repeat = options || request->max_tokens;
    size_t room = MIN_ANSWER_TOKENS;
    if (can_split(request, window)) {
        room = (config->context - config->prefix_tokens) / 4;
        room = room < USUAL_ANSWER_TOKENS ? room : USUAL_ANSWER_TOKENS;
    }
    PromptFit fit = prompt_fit(config, &prompt, window, room, sequence, &request->error);
    bool is_split = fit == PROMPT_TOO_LONG && can_split(request, window);
    if (!is_split && count_tokens(&sequence->prompt) > 0)
        request->result.prompt_tokens +=
            count_tokens(&sequence->prompt) +
            (request->result.prompt_tokens ? 0 : config->prefix_tokens);
    if (fit == PROMPT_FITS) {
        size_t most = request->max_tokens ? SIZE_MAX : window_answer_limit(window);
        sequence->max_tokens = most < sequence->max_tokens ? most : sequence->max_tokens;
        submit(request, generation);
        return true;
    }
    generation_free(generation);
    if (is_split)
        return plan_split(&request->plan, window) || fail_memory(error);
    if (fit == PROMPT_FAILED)
        *error = request->error;
    else
        refuse(request, "too_long");
    return fit != PROMPT_FAILED;
}

/* So that every window reads 03/04 and 1.250 as the whole document would. */
static bool find_conventions(Request *request, Error *error) {
    Analysis *source = &request->source;
    if (source->conventions)
        return true;
    Arena arena = {0};
    Values values;
    bool ok = values_find(request->config->reader, source->text,
                          source->length < CONVENTION_BYTES ? source->length : CONVENTION_BYTES,
                          &arena, &values, error);
    arena_free(&arena);
    source->conventions =
        ok ? arena_copy(&source->arena, &values.shown, sizeof values.shown) : NULL;
    return source->conventions || fail_memory(error);
}

size_t request_image_count(const Request *request) {
    size_t count = 0;
    for (const Generation *one = request->running; one; one = one->next)
        count += one->window->image_count;
    return count;
}

static bool has_room_for_window(const Request *request) {
    return request->running_count == 0 ||
           (request->running_count < request->config->windows_at_once &&
            request_image_count(request) < MAX_IMAGES_AT_ONCE);
}

static bool start_windows(Request *request, Error *error) {
    while (!request->done && has_room_for_window(request)) {
        Window *window = plan_take(&request->plan);
        if (!window)
            break;
        if ((window->kind != WINDOW_WHOLE && !find_conventions(request, error)) ||
            !start_window(request, window, NULL, error))
            return false;
    }
    return true;
}

static bool take_result(Request *request, Error *error) {
    const JobConfig *config = request->config;
    Plan *plan = &request->plan;
    bool is_one_window = plan->first == plan->last;
    if (!is_one_window || request->is_changed)
        buffer_truncate(&request->json, 0);
    ExtractResult result = request->result;
    const Json *value = result_assemble(plan, &request->source, &request->json, &request->leaves,
                                        &result, &request->error);
    if (!value && request->error.code == EXTRACT_ERROR_OUT_OF_MEMORY)
        return fail_memory(error);
    if (!value && !is_one_window && !request->has_asked_strictly) {
        request->has_asked_strictly = true;
        return (plan_add_strict(plan) || fail_memory(error)) && start_windows(request, error) &&
               (request->done || request->running_count > 0 || take_result(request, error));
    }
    if (!value) {
        refuse(request, "invalid");
        return true;
    }
    result.json = request->json.data;
    result.json_length = request->json.length;
    if (!checks_apply(config->checks, request->for_checks, &request->leaves, &result, error))
        return false;
    if (result.json != request->json.data) /* a check has changed it */
        value = json_read(&plan->arena, result.json, result.json_length, error);
    if (!value ||
        !file_evidence_apply(&request->file, config, value, &request->leaves, &result, error))
        return false;
    if (!leaves_judge(config, &request->leaves, &result))
        return fail_memory(error);
    request->result = result;
    end(request);
    return true;
}

static void refuse_incomplete(Request *request, const Generation *generation) {
    const JobConfig *config = request->config;
    size_t tokens = count_tokens(generation->sequence.answer);
    const char *why = generation->sampler.why.message;
    if (tokens >= prompt_room(config, &generation->sequence))
        error_set_as(&request->error, config->remedy_code, "%s; %s", why, config->remedy);
    else if (tokens >= generation->sequence.max_tokens)
        error_set_as(&request->error, EXTRACT_ERROR_TOKEN_LIMIT,
                     "%s; raise the token limit, unless the model is repeating itself", why);
    else
        error_set(&request->error, "%s; try a stronger model or a narrower schema", why);
    refuse(request, "incomplete");
}

/* Smaller windows have shorter answers, and a model that repeats itself in one may not in them. */
static bool retry(Request *request, const Generation *generation, Error *error) {
    Window *window = generation->window;
    bool has_lists = request->config->parts.list_count > 0;
    const Sequence *sequence = &generation->sequence;
    size_t tokens =
        generation->was_cut_short ? sequence->max_tokens : count_tokens(sequence->answer);
    bool is_out_of_room = tokens >= prompt_room(request->config, sequence);
    bool may_help = window->kind != WINDOW_WHOLE || (is_out_of_room && has_lists);
    bool has_tries = window->kind == WINDOW_ROWS || window->failures++ < MAX_WINDOWS_AFTER_LOOPS;
    /* One row that cannot be answered is reported as missing, and does not cost the others. */
    if (window->kind == WINDOW_ROWS && window->span_count == window->carried + 1 &&
        !request->max_tokens && !is_out_of_room)
        return true;
    if (may_help && has_tries && can_split(request, window))
        return plan_split(&request->plan, window) || fail_memory(error);
    refuse_incomplete(request, generation);
    return true;
}

static bool take_answer(Request *request, const Generation *generation, Error *error) {
    if (generation->window->member)
        return second_look_take(&request->plan, generation, &request->is_changed, error);
    buffer_truncate(&request->json, 0);
    if (!generation_copy_answer(generation, &request->json))
        return fail_memory(error);
    if (generation->lacks_image) {
        request->error = generation->sampler.why;
        refuse(request, request->error.code == EXTRACT_ERROR_TIME_LIMIT ? "timeout" : "unreadable");
        return true;
    }
    if (generation->status == ANSWER_INCOMPLETE)
        return retry(request, generation, error);
    if (!request->config->grammar) {
        end(request);
        return true;
    }
    if (window_take_answer(&request->plan, generation, &request->json, &request->is_changed,
                           &request->error))
        return plan_follow_up(&request->plan, generation->window, generation->rows.tables) ||
               fail_memory(error);
    if (request->error.code == EXTRACT_ERROR_OUT_OF_MEMORY)
        return fail_memory(error);
    refuse(request, "invalid");
    return true;
}

static bool start_second_looks(Request *request, const Sequence *first, Error *error) {
    static const GenerationOps OPS = {finish, interrupt};
    size_t count = second_looks_choose(&request->plan, request->looks);
    for (Window *look = request->looks; look < request->looks + count; look++) {
        Generation *generation =
            generation_new(request->config, &OPS, request, &request->source, look);
        if (!generation)
            return fail_memory(error);
        Sequence *sequence = &generation->sequence;
        if (!buffer_add(&sequence->prompt, first->prompt.data, first->prompt.length)) {
            generation_free(generation);
            return fail_memory(error);
        }
        sequence->max_tokens =
            first->max_tokens < MAX_SECOND_LOOK_TOKENS ? first->max_tokens : MAX_SECOND_LOOK_TOKENS;
        sequence->repeats_prompt = true;
        submit(request, generation);
    }
    return true;
}

static bool may_look_again(const Request *request, const Generation *generation) {
    const Plan *plan = &request->plan;
    return request->config->takes_second_looks && !plan->is_fixed &&
           generation->window == plan->first && plan->first == plan->last &&
           plan->first->kind == WINDOW_WHOLE && plan->first->image_count == 0;
}

/* After a failure the queue interrupts the sequence, so its generation stays until the end. */
static bool finish(Generation *generation, Error *error) {
    Request *request = generation->owner;
    request->seconds = generation->sequence.seconds;
    request->has_started = true;
    if (!take_answer(request, generation, error))
        return false;
    if (request->done)
        return true;
    request->running_count--;
    bool ok = start_windows(request, error);
    if (ok && !request->done && may_look_again(request, generation))
        ok = start_second_looks(request, &generation->sequence, error);
    if (ok && !request->done && request->running_count == 0)
        ok = take_result(request, error);
    if (ok && !request->done)
        drop_generation(request, generation);
    return ok;
}

void request_abandon(Request *request) {
    error_set(&request->error, "the model stopped before this document was done; run it again");
    refuse(request, "device");
}

void request_stop(Request *request) {
    error_set(&request->error, "the answer was stopped before its end");
    refuse(request, "incomplete");
}

static void interrupt(Generation *generation, Interruption why) {
    Request *request = generation->owner;
    if (why == INTERRUPTED_BY_FAILURE) {
        request_abandon(request);
        return;
    }
    error_set_as(
        &request->error, EXTRACT_ERROR_TIME_LIMIT,
        "the answer was unfinished after %g seconds; raise the time limit, or split the document",
        request->timeout_seconds);
    refuse(request, "timeout");
}

/* The images are shown unasked, and the document may well fit without them. */
static bool offer_text(Error *error) {
    if (error->code == EXTRACT_ERROR_MEMORY_LIMIT || error->code == EXTRACT_ERROR_DEVICE)
        error_set_as(error, error->code, "%s, or give the pages as text", error->message);
    return false;
}

static bool refuse_images(Request *request, Error *error) {
    if (request->error.code == EXTRACT_ERROR_OUT_OF_MEMORY)
        return fail_memory(error);
    offer_text(&request->error);
    refuse(request, "too_long");
    return true;
}

/* The answer to messages is passed on as it is written, so nothing may change it later. */
static bool prepare(Request *request, const ExtractRequestOptions *options, Error *error) {
    const JobConfig *config = request->config;
    Analysis *source = &request->source;
    bool is_fixed = !config->grammar || options->message_count > 0;
    if (config->checks)
        request->for_checks =
            (CheckInput){arena_copy(&source->arena, options->text, options->length),
                         options->length, config->reader, config->plain || is_fixed};
    if ((config->checks && !request->for_checks.text) ||
        !analysis_copy_text(source, options->text, config->grammar ? options->length : 0))
        return fail_memory(error);
    request->plan = (Plan){config, source->text, source->length, .is_fixed = is_fixed};
    if (options->document && options->document->image_count > 0) {
        if (!image_load_tower(config->model, error))
            return offer_text(error);
        if (!images_plan(&request->plan, options->document, source, &request->error))
            return refuse_images(request, error);
    }
    if (!plan_start(&request->plan))
        return fail_memory(error);
    return file_evidence_copy(&request->file, options->document, error) &&
           (is_fixed ? start_window(request, plan_take(&request->plan), options, error)
                     : start_windows(request, error));
}

Request *request_start(const JobConfig *config, const ExtractRequestOptions *options,
                       Error *error) {
    Request *request = calloc(1, sizeof *request);
    if (!request) {
        (void)fail_memory(error);
        return NULL;
    }
    request->config = config;
    request->max_tokens = options->max_tokens ? options->max_tokens : config->max_tokens;
    request->timeout_seconds =
        options->timeout_seconds > 0 ? options->timeout_seconds : config->timeout_seconds;
    const char *code = input_check_request(options, !config->grammar, &request->error);
    if (code) {
        refuse(request, code);
    } else if (!prepare(request, options, error)) {
        end(request);
        request_free(request);
        return NULL;
    } else if (!request->done && !request->running) {
        error_set(&request->error, "the document has no text but control characters");
        refuse(request, "empty");
    }
    return request;
}

void request_follow(Request *request, Request *leader) {
    for (Generation *one = request->running, *other = leader->running; one && other;
         one = one->next, other = other->next) {
        const Buffer *a = &one->sequence.prompt, *b = &other->sequence.prompt;
        if (bytes_compare(a->data, a->length, b->data, b->length) == 0)
            sequence_follow(&one->sequence, &other->sequence);
    }
}

bool request_is_waiting(const Request *request) {
    bool has_started = request->done || request->has_started;
    for (const Generation *one = request->running; one; one = one->next)
        has_started |= one->sequence.has_started;
    return !has_started;
}

double request_progress(const Request *request) {
    const Plan *plan = &request->plan;
    size_t total = plan->bytes_planned > plan->length ? plan->bytes_planned : plan->length;
    return request->done ? 1 : total > 0 ? (double)plan->bytes_done / (double)total : 0;
}

static const char *text_so_far(const Request *request, size_t *length) {
    *length = request->json.length;
    return *length > 0 ? request->json.data : "";
}

static size_t length_before_number(const Buffer *json) {
    size_t at = 0;
    for (bool in_string = false; at < json->length; at++) {
        char byte = json->data[at];
        if (!in_string && strchr("-0123456789", byte))
            return at;
        in_string ^= byte == '"';
        at += byte == '\\';
    }
    return json->length;
}

const char *request_answer(Request *request, size_t *length) {
    *length = 0;
    if (request->done)
        return text_so_far(request, length);
    const JobConfig *config = request->config;
    const Generation *generation = request->running;
    bool will_stand =
        request->plan.is_fixed ||
        (generation->window->kind == WINDOW_WHOLE && config->parts.list_count == 0 &&
         !config->checks && !(config->takes_second_looks && config->parts.member_count > 0));
    if (!will_stand)
        return generation->sequence.sampled > 0 || request->has_started ? "" : NULL;
    buffer_truncate(&request->json, 0);
    bool is_copied = (generation->sequence.sampled > 0 || request->has_started) &&
                     generation_copy_answer(generation, &request->json);
    /* A number may yet be repaired. */
    if (is_copied && !request->plan.is_fixed && !config->plain)
        buffer_truncate(&request->json, length_before_number(&request->json));
    return is_copied ? text_so_far(request, length) : NULL;
}

void request_free(Request *request) {
    if (!request)
        return;
    buffer_free(&request->json);
    arena_free(&request->leaves);
    free(request);
}
