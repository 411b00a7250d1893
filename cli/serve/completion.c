/* Turns the model's growing answer into text that can be sent, and its result into a record. */
#include "cli/serve/completion.h"

#include <string.h>

#include "base/utf8.h"
#include "cli/output/record.h"

enum { MAX_CHARACTER_BYTES = 4 };

/* Cuts the answer at the first stop string. Until there is one, the last `*held` bytes are
 * withheld, since they could start it. */
static bool find_stop(const Completion *completion, const char *answer, size_t *length,
                      size_t *held) {
    const Request *request = completion->request;
    size_t first = *length;
    for (size_t i = 0; i < request->stop_count; i++) {
        size_t size = strlen(request->stops[i]);
        const char *found = memmem(answer + completion->passed, *length - completion->passed,
                                   request->stops[i], size);
        if (found && (size_t)(found - answer) < first)
            first = (size_t)(found - answer);
        *held = size - 1 > *held ? size - 1 : *held;
    }
    bool stopped = first < *length;
    *length = first;
    return stopped;
}

static void pass_on(Completion *completion, const char *answer, size_t length, bool is_all,
                    Buffer *text) {
    while (completion->passed < length) {
        size_t start = completion->passed, end = start;
        if (utf8_next(answer, length, &end) >= 0)
            buffer_add(text, answer + start, end - start);
        else if (is_all || length - start >= MAX_CHARACTER_BYTES)
            buffer_add_text(text, "\uFFFD");
        else
            break;
        completion->passed = end;
    }
}

static void take_result(Completion *completion, const ExtractResult *result, bool stopped) {
    const Request *request = completion->request;
    completion->prompt_tokens = result->prompt_tokens;
    completion->answer_tokens = result->answer_tokens;
    if (request->schema.length > 0)
        record_write(&completion->record, completion->document, result, request->evidence);
    if (!result->error_code || stopped)
        return;
    completion->ending = strcmp(result->error_code, "incomplete") == 0 ? ENDED_CUT : ENDED_FAILED;
    completion->error_code = result->error_code;
    completion->error = remedy_with_flags(result->error_cause, result->error_message);
}

bool completion_advance(Completion *completion, Buffer *text) {
    const Request *request = completion->request;
    ExtractJob *job = completion->job->job;
    const ExtractResult *result = extract_request_result(completion->queued);
    if (!result && completion->answering > 0 && !request->stream && request->stop_count == 0)
        return false;
    size_t length = 0, held = 0;
    const char *answer = extract_request_answer(job, completion->queued, &length);
    if (!answer)
        return false;
    if (completion->answering == 0)
        completion->answering = clock_now();
    bool stopped = find_stop(completion, answer, &length, &held);
    if (!result && !stopped)
        length = length > held ? length - held : 0;
    if (request->is_chat)
        pass_on(completion, answer, length, result || stopped, text);
    if (stopped)
        result = extract_request_stop(job, completion->queued);
    if (result)
        take_result(completion, result, stopped);
    return result;
}
