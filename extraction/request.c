/* The checks before a document is run, and after. */
#include "extraction/request.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/json.h"
#include "engine/run/queue.h"
#include "extraction/evidence/evidence.h"
#include "extraction/prompt/prompt.h"

enum {
    MAX_DOCUMENT_BYTES = 128 << 20,
    FIRST_PROBE_BYTES = 1 << 20,
    COUNTED_EXCESS_TOKENS = 64 << 10,
    FREE_BLANK_BYTES = 1 << 20,
    MAX_BYTES_PER_TOKEN = 128,
    MIN_ANSWER_TOKENS = 16,
    /* A table written out with its keys takes several times its own tokens. */
    ANSWER_BASE_TOKENS = 1024,
    ANSWER_TOKENS_PER_TOKEN = 6,
};

/* The message is already in request->error. */
static void refuse(Request *request, const char *code) {
    request->result.error_code = code;
    request->result.error_message = request->error.message;
    request->result.error_cause = request->error.code;
    request->done = true;
    generation_free(&request->generation);
}

const char *request_check(const char *text, size_t length, Error *error) {
    if (length > MAX_DOCUMENT_BYTES) {
        error_set(error, "the document has %zu bytes, and the limit is %d MiB; split it", length,
                  MAX_DOCUMENT_BYTES >> 20);
        return "too_long";
    }
    bool blank = true;
    for (size_t at = 0; at < length;) {
        size_t start = at;
        UChar32 c;
        U8_NEXT(text, at, length, c);
        if (c < 0) {
            error_set(error, "byte %zu is not UTF-8; convert the document", start + 1);
            return "unreadable";
        }
        blank = blank && u_isUWhiteSpace(c);
    }
    if (blank)
        error_set(error, "the document has no text");
    return blank ? "empty" : NULL;
}

static size_t room_for_answer(const Request *request, const JobConfig *config) {
    size_t prompt = request->result.prompt_tokens;
    return prompt < config->context ? config->context - prompt : 0;
}

/* Refuses before prefill: cutting the text would silently lose fields. */
static void plan_answer(Request *request, const JobConfig *config) {
    size_t own = request->generation.sequence.prompt.length / sizeof(Token);
    size_t shared = config->prefix_tokens;
    request->result.prompt_tokens = shared + own;
    size_t room = room_for_answer(request, config);
    if (room < MIN_ANSWER_TOKENS) {
        error_set_as(
            &request->error, config->remedy_code,
            "the document has %zu tokens, which with %s%zu for the schema leave no room for "
            "an answer in a context of %zu; split it or %s",
            own, config->is_prefix_cut ? "about " : "", shared, config->context, config->remedy);
        refuse(request, "too_long");
        return;
    }
    size_t wanted = request->generation.sequence.max_tokens
                        ? request->generation.sequence.max_tokens
                        : ANSWER_BASE_TOKENS + shared + ANSWER_TOKENS_PER_TOKEN * own;
    request->generation.sequence.max_tokens = wanted < room ? wanted : room;
}

TokenLimit request_limit(const JobConfig *config) {
    return (TokenLimit){.most = config->context + COUNTED_EXCESS_TOKENS};
}

/* Tokenises the messages, or else the document's first `length` bytes, and refuses a prompt that is
 * far too long. */
static bool tokenize(Request *request, const JobConfig *config,
                     const ExtractRequestOptions *options, size_t length, Error *error) {
    TokenLimit limit = request_limit(config);
    Buffer *tokens = &request->generation.sequence.prompt;
    buffer_truncate(tokens, 0);
    if (!(options->message_count > 0
              ? prompt_messages(config->tokenizer, options->messages, options->message_count,
                                &limit, tokens, error)
              : prompt_document(config->tokenizer, options->text, length, &limit, tokens, error)))
        return false;
    if (limit.skipped == 0)
        return true;
    limit.skipped += options->length - length;
    error_set(&request->error,
              "the document has about %zu tokens, far more than the context of %zu; split it",
              tokens->length / sizeof(Token) + tokens_skipped(&limit, tokens), config->context);
    refuse(request, "too_long");
    return true;
}

/* The prompt drops most white space, but finding values takes memory for all of it. */
static void refuse_if_nearly_blank(Request *request, size_t length) {
    size_t tokens = request->generation.sequence.prompt.length / sizeof(Token);
    if (length <= FREE_BLANK_BYTES + MAX_BYTES_PER_TOKEN * tokens)
        return;
    error_set(&request->error,
              "the document has %zu bytes, of which nearly all are white space or control "
              "characters; remove those",
              length);
    refuse(request, "too_long");
}

/* The answer to messages is passed on as it is written, so checks must not change it. */
static bool prepare_checks(Request *request, const JobConfig *config,
                           const ExtractRequestOptions *options) {
    request->for_checks = (CheckInput){arena_copy(&request->leaves, options->text, options->length),
                                       options->length, config->reader, config->min_confidence,
                                       config->plain || options->message_count > 0};
    return request->for_checks.text;
}

static bool prepare(Request *request, const JobConfig *config, const ExtractRequestOptions *options,
                    Error *error) {
    const char *text = options->text;
    size_t length = options->length;
    /* The text is copied to be tokenised, so ever longer starts of a long one are tried first. */
    for (size_t part = FIRST_PROBE_BYTES;
         options->message_count == 0 && part < length / 2 && !request->done; part *= 2) {
        while (U8_IS_TRAIL(text[part]))
            part--;
        if (!tokenize(request, config, options, part, error))
            return false;
    }
    if (!request->done && !tokenize(request, config, options, length, error))
        return false;
    if (!request->done)
        plan_answer(request, config);
    if (!request->done)
        refuse_if_nearly_blank(request, length);
    if (!request->done && config->checks && !prepare_checks(request, config, options))
        return fail_memory(error);
    return request->done || !config->grammar ||
           analysis_copy_text(&request->generation.analysis, text, length) || fail_memory(error);
}

static const char *check_messages(const ExtractRequestOptions *options, Error *error) {
    for (size_t i = 0; i < options->message_count; i++) {
        const ExtractMessage *message = &options->messages[i];
        const char *code = request_check(message->text, message->length, error);
        if (code && strcmp(code, "empty") != 0)
            return code;
        const char *role = message->role ? message->role : "";
        bool is_other = strcmp(role, "system") == 0 || strcmp(role, "assistant") == 0;
        if (strcmp(role, "user") != 0 && !(is_other && i + 1 < options->message_count)) {
            error_set(error, is_other ? "the last message must be the user's"
                                      : "a message's role must be system, user or assistant");
            return "unreadable";
        }
    }
    return NULL;
}

static void refuse_incomplete(Request *request) {
    const Generation *generation = &request->generation;
    size_t tokens = request->result.answer_tokens;
    const JobConfig *config = request->config;
    const char *why = generation->sampler.why.message;
    if (tokens >= room_for_answer(request, config))
        error_set_as(&request->error, config->remedy_code, "%s; %s", why, config->remedy);
    else if (tokens >= generation->sequence.max_tokens)
        error_set_as(&request->error, EXTRACT_ERROR_TOKEN_LIMIT,
                     "%s; raise the token limit, unless the model is repeating itself", why);
    else
        error_set(&request->error, "%s; try a stronger model or a narrower schema", why);
    refuse(request, "incomplete");
}

/* Parses the answer, validates it and finds its evidence. False without memory. */
static bool take_value(Request *request, Error *error) {
    const JobConfig *config = request->config;
    Generation *generation = &request->generation;
    const Buffer *json = &request->json;
    const Json *value =
        json_read(&generation->analysis.arena, json->data, json->length, &request->error);
    if (!value || !grammar_validate_value(config->grammar, value, &request->error)) {
        if (request->error.code == EXTRACT_ERROR_OUT_OF_MEMORY)
            return fail_memory(error);
        refuse(request, "invalid");
        return true;
    }
    ExtractResult result = request->result;
    result.json = json->data;
    result.json_length = json->length;
    if (!evidence_gather(value, &generation->sampler.answer, &generation->analysis,
                         config->min_confidence, &request->leaves, &result, error) ||
        !checks_apply(config->checks, request->for_checks, &request->leaves, &result, error))
        return false;
    if (result.json != json->data) /* a check has changed it */
        value = json_read(&generation->analysis.arena, result.json, result.json_length, error);
    if (!value ||
        !file_evidence_apply(&request->file, config, value, &request->leaves, &result, error))
        return false;
    request->result = result;
    return true;
}

static bool finish(Generation *generation, Error *error) {
    Request *request = generation->owner;
    request->result.answer_tokens = count_tokens(generation->sequence.answer);
    buffer_truncate(&request->json, 0);
    if (!generation_copy_answer(generation, &request->json))
        return fail_memory(error);
    if (generation->status == ANSWER_INCOMPLETE)
        refuse_incomplete(request);
    else if (request->config->grammar && !take_value(request, error))
        return false;
    request->done = true;
    generation_free(generation);
    return true;
}

/* The message is already in request->error. */
static void end_early(Request *request, const char *code) {
    queue_withdraw(request->config->model, &request->generation.sequence);
    request->result.answer_tokens = count_tokens(request->generation.sequence.answer);
    refuse(request, code);
}

void request_abandon(Request *request) {
    error_set(&request->error, "the model stopped before this document was done; run it again");
    end_early(request, "device");
}

void request_stop(Request *request) {
    error_set(&request->error, "the answer was stopped before its end");
    end_early(request, "incomplete");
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
        generation->sequence.timeout_seconds);
    end_early(request, "timeout");
}

Request *request_new(const JobConfig *config, const ExtractRequestOptions *options, Error *error) {
    Request *request = calloc(1, sizeof *request);
    if (!request) {
        (void)fail_memory(error);
        return NULL;
    }
    static const GenerationOps OPS = {finish, interrupt};
    request->config = config;
    generation_init(&request->generation, config, &OPS, request);
    request->generation.sequence.max_tokens =
        options->max_tokens ? options->max_tokens : config->max_tokens;
    request->generation.sequence.timeout_seconds =
        options->timeout_seconds > 0 ? options->timeout_seconds : config->timeout_seconds;
    if (options->document && options->document->error_code) {
        request->error = *options->document->error;
        refuse(request, options->document->error_code);
        return request;
    }
    const char *code = request_check(options->text, options->length, &request->error);
    if (options->message_count > 0 && (!code || (!config->grammar && strcmp(code, "empty") == 0)))
        code = check_messages(options, &request->error);
    if (code) {
        refuse(request, code);
        return request;
    }
    if (prepare(request, config, options, error) &&
        (request->done || file_evidence_copy(&request->file, options->document, error)))
        return request;
    request_free(request);
    return NULL;
}

void request_submit(Request *request) {
    if (!request->done)
        queue_submit(request->config->model, &request->generation.sequence);
}

bool request_copy_answer(Request *request) {
    if (request->done)
        return true;
    buffer_truncate(&request->json, 0);
    return request->generation.sequence.sampled > 0 &&
           generation_copy_answer(&request->generation, &request->json);
}

void request_free(Request *request) {
    if (!request)
        return;
    generation_free(&request->generation);
    file_evidence_free(&request->file);
    buffer_free(&request->json);
    arena_free(&request->leaves);
    free(request);
}
