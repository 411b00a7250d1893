/* The program with scripted answers to a server's requests; model and jobs are the real ones. The
 * Makefile links this ahead of the library. Each request takes the next of its document's lines
 * like these, and the first again after the last:
 *
 *     says: TEXT       a whole answer
 *     says: cut TEXT   one that a bound has cut
 *     says: late       the error "timeout"
 *     says: echo       {"text", "max_tokens", "messages": [[role, text], ...]} of the request
 *
 * An answer counts as 10 tokens. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/status.h"
#include "extraction/extract.h"

enum { TOKENS = 10 };

struct ExtractRequest {
    Buffer answer;
    ExtractResult result;
};

static const char MARK[] = "says: ";

/* A retry has more text but the same script, and goes on in it. */
static const char *next_line(const char *text) {
    static Buffer script;
    static size_t at;
    Buffer lines = {0};
    for (const char *line = text; (line = strstr(line, MARK)); line++)
        buffer_printf(&lines, "%.*s\n", (int)strcspn(line, "\n"), line);
    if (strcmp(must(lines.data), must_data(&script)) != 0 || at == script.length)
        at = 0;
    buffer_free(&script);
    script = lines;
    const char *line = script.data + at;
    at += strcspn(line, "\n") + 1;
    return line + strlen(MARK);
}

static void echo(const ExtractRequestOptions *options, Buffer *out) {
    buffer_add_text(out, "{\"text\":");
    json_write_string(out, options->document->text, options->document->length);
    buffer_printf(out, ",\"max_tokens\":%zu,\"messages\":[", options->max_tokens);
    for (size_t i = 0; i < options->message_count; i++) {
        buffer_printf(out, "%s[\"%s\",", i > 0 ? "," : "", options->messages[i].role);
        json_write_string(out, options->messages[i].text, options->messages[i].length);
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "]}");
}

static bool takes_word(const char **line, const char *word) {
    bool has_it = strncmp(*line, word, strlen(word)) == 0;
    *line += has_it ? strlen(word) : 0;
    return has_it;
}

ExtractRequest *extract_request_add(ExtractJob *job, const ExtractRequestOptions *options,
                                    ExtractError *error) {
    (void)job, (void)error;
    ExtractRequest *request = must(calloc(1, sizeof *request));
    const char *line = next_line(options->document->text);
    const char *code = takes_word(&line, "cut ") ? "incomplete" : NULL;
    code = takes_word(&line, "late") ? "timeout" : code;
    if (takes_word(&line, "echo"))
        echo(options, &request->answer);
    buffer_add(&request->answer, line, strcspn(line, "\n"));
    request->result = (ExtractResult){
        .json = code ? NULL : must_data(&request->answer),
        .json_length = request->answer.length,
        .error_code = code,
        .error_message = "the script says so",
        .answer_tokens = TOKENS,
    };
    return request;
}

bool extract_request_is_waiting(const ExtractRequest *request) {
    (void)request;
    return false;
}

const char *extract_request_answer(ExtractJob *job, ExtractRequest *request, size_t *length) {
    (void)job;
    *length = request->answer.length;
    return must_data(&request->answer);
}

const ExtractResult *extract_request_result(const ExtractRequest *request) {
    return &request->result;
}

void extract_request_remove(ExtractJob *job, ExtractRequest *request) {
    (void)job;
    buffer_free(&request->answer);
    free(request);
}
