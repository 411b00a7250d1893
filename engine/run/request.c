/* The checks before a document is run, and after. */
#include "engine/run/request.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "engine/run/chat.h"
#include "engine/run/evidence.h"
#include "engine/text/prompt.h"
#include "grammar/json.h"

enum {
    MAX_DOCUMENT_BYTES = 128 << 20,
    FIRST_PROBE_BYTES = 1 << 20,
    COUNTED_EXCESS_TOKENS = 64 << 10,
    FREE_BLANK_BYTES = 1 << 20,
    MOST_BYTES_PER_TOKEN = 128,
    LEAST_ANSWER_TOKENS = 16,
    /* A table written out with its keys takes several times its own tokens. */
    ANSWER_BASE_TOKENS = 1024,
    ANSWER_TOKENS_PER_TOKEN = 6,
};

/* The message is already in request->error. */
static void refuse(Request *request, const char *code) {
    request->result.error_code = code;
    request->result.error_message = request->error.message;
    request->done = true;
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

static size_t room_for_answer(const Request *request, const Setting *setting) {
    size_t prompt = request->result.prompt_tokens;
    return prompt < setting->context ? setting->context - prompt : 0;
}

/* Refuses before prefill: cutting the text would silently lose fields. */
static void plan_answer(Request *request, const Setting *setting) {
    size_t own = request->tokens.length / sizeof(Token);
    size_t shared = setting->prefix.length / sizeof(Token) + setting->skipped_tokens;
    request->result.prompt_tokens = shared + own;
    size_t room = room_for_answer(request, setting);
    if (room < LEAST_ANSWER_TOKENS) {
        error_set(&request->error,
                  "the document has %zu tokens, which with %s%zu for the schema leave no room for "
                  "an answer in a context of %zu; split it or %s",
                  own, setting->skipped_tokens ? "about " : "", shared, setting->context,
                  setting->remedy);
        refuse(request, "too_long");
    }
    size_t wanted = request->max_tokens
                        ? request->max_tokens
                        : ANSWER_BASE_TOKENS + shared + ANSWER_TOKENS_PER_TOKEN * own;
    request->max_tokens = wanted < room ? wanted : room;
}

TokenLimit request_limit(const Setting *setting) {
    return (TokenLimit){.most = setting->context + COUNTED_EXCESS_TOKENS};
}

/* Tokenises the messages, or else the document's first `length` bytes, and refuses a prompt that is
 * far too long. */
static bool tokenize(Request *request, const Setting *setting, const ExtractRequestOptions *options,
                     size_t length, Error *error) {
    TokenLimit limit = request_limit(setting);
    Buffer *tokens = &request->tokens;
    buffer_truncate(tokens, 0);
    if (!(options->message_count > 0
              ? chat_turns(setting->tokenizer, options->messages, options->message_count, &limit,
                           tokens, error)
              : prompt_document(setting->tokenizer, options->text, length, &limit, tokens, error)))
        return false;
    if (limit.skipped == 0)
        return true;
    limit.skipped += options->length - length;
    error_set(&request->error,
              "the document has about %zu tokens, far more than the context of %zu; split it",
              tokens->length / sizeof(Token) + tokens_skipped(&limit, tokens), setting->context);
    refuse(request, "too_long");
    return true;
}

/* The prompt drops most white space, but finding values takes memory for all of it. */
static void refuse_if_nearly_blank(Request *request, size_t length) {
    size_t tokens = request->tokens.length / sizeof(Token);
    if (length <= FREE_BLANK_BYTES + MOST_BYTES_PER_TOKEN * tokens)
        return;
    error_set(&request->error,
              "the document has %zu bytes, of which nearly all are white space or control "
              "characters; remove those",
              length);
    refuse(request, "too_long");
}

static bool prepare(Request *request, const Setting *setting, const ExtractRequestOptions *options,
                    Error *error) {
    const char *text = options->text;
    size_t length = options->length;
    /* The text is copied to be tokenised, so ever longer starts of a long one are tried first. */
    for (size_t part = FIRST_PROBE_BYTES;
         options->message_count == 0 && part < length / 2 && !request->done; part *= 2) {
        while (U8_IS_TRAIL(text[part]))
            part--;
        if (!tokenize(request, setting, options, part, error))
            return false;
    }
    if (!request->done && !tokenize(request, setting, options, length, error))
        return false;
    request->reading.own_scale = setting->own_scale;
    if (!request->done)
        plan_answer(request, setting);
    if (!request->done)
        refuse_if_nearly_blank(request, length);
    if (request->done)
        buffer_free(&request->tokens);
    return request->done || !setting->grammar ||
           reading_make(&request->reading, setting->reader, setting->has_locale, text, length,
                        error);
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

Request *request_new(const Setting *setting, const ExtractRequestOptions *options, Error *error) {
    Request *request = calloc(1, sizeof *request);
    if (!request) {
        (void)fail_memory(error);
        return NULL;
    }
    request->max_tokens = options->max_tokens ? options->max_tokens : setting->max_tokens;
    request->timeout_seconds =
        options->timeout_seconds > 0 ? options->timeout_seconds : setting->timeout_seconds;
    const char *code = request_check(options->text, options->length, &request->error);
    if (options->message_count > 0 && (!code || (!setting->grammar && strcmp(code, "empty") == 0)))
        code = check_messages(options, &request->error);
    if (code) {
        refuse(request, code);
        return request;
    }
    if (prepare(request, setting, options, error))
        return request;
    request_free(request);
    return NULL;
}

bool request_copy_answer(Request *request, const Setting *setting, const Sampler *sampler) {
    const Buffer *text = &sampler->answer.text;
    buffer_truncate(&request->json, 0);
    return setting->grammar
               ? json_compact(&request->json, text->data, answer_settled_length(&sampler->answer))
               : buffer_add(&request->json, text->data, text->length);
}

bool request_spend(Request *request, double seconds) {
    request->seconds += seconds;
    if (request->timeout_seconds <= 0 || request->seconds < request->timeout_seconds)
        return false;
    error_set(&request->error,
              "the answer was unfinished after %g seconds; raise --timeout, or split the document",
              request->timeout_seconds);
    refuse(request, "timeout");
    return true;
}

void request_stop(Request *request) {
    error_set(&request->error, "the answer was stopped before its end");
    refuse(request, "incomplete");
}

static bool make_result(Request *request, const Setting *setting, const Sampler *sampler,
                        AnswerStatus status, Error *error) {
    size_t tokens = sampler->tokens.length / sizeof(Token);
    request->result.answer_tokens = tokens;
    if (!request_copy_answer(request, setting, sampler))
        return fail_memory(error);
    if (status == ANSWER_INCOMPLETE) {
        const char *remedy = tokens >= room_for_answer(request, setting) ? setting->remedy
                             : tokens >= request->max_tokens
                                 ? "raise --max-tokens, unless the model is repeating itself"
                                 : "try a stronger model or a narrower schema";
        error_set(&request->error, "%s; %s", sampler->why.message, remedy);
        refuse(request, "incomplete");
        return true;
    }
    if (!setting->grammar)
        return true;
    const Buffer *json = &request->json;
    if (!grammar_validate(setting->grammar, json->data, json->length, &request->error)) {
        if (strstr(request->error.message, OUT_OF_MEMORY))
            return fail_memory(error);
        refuse(request, "invalid");
        return true;
    }
    ExtractResult result = request->result;
    result.json = json->data;
    result.json_length = json->length;
    if (!evidence_gather(&sampler->answer, &request->reading, setting->min_confidence,
                         &request->leaves, &result, error))
        return false;
    request->result = result;
    return true;
}

bool request_finish(Request *request, const Setting *setting, const Sampler *sampler,
                    AnswerStatus status, Error *error) {
    if (!make_result(request, setting, sampler, status, error))
        return false;
    request->done = true;
    buffer_free(&request->tokens);
    arena_free(&request->reading.arena);
    return true;
}

void request_abandon(Request *request) {
    error_set(&request->error, "the model stopped before this document was done; run it again");
    refuse(request, "device");
}

void request_free(Request *request) {
    if (!request)
        return;
    buffer_free(&request->tokens);
    buffer_free(&request->json);
    arena_free(&request->reading.arena);
    arena_free(&request->leaves);
    free(request);
}
