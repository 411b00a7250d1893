/* /v1/extract: a text or a file and the main job's options in, a record for each document out. */
#include <math.h>

#include "cli/common/text.h"
#include "cli/input/parts.h"
#include "cli/output/html/page.h"
#include "cli/serve/routes/routes.h"
#include "cli/serve/routes/upload.h"

/* Of all the documents together. Times are by clock_now. */
typedef struct {
    double received, arrived, started, answering, ended;
    size_t prompt_tokens, answer_tokens;
    bool has_failure;
} Totals;

static Totals add_up(const Call *call, double received) {
    Totals totals = {received, call->completions->arrived, .started = INFINITY,
                     .answering = INFINITY};
    for (size_t i = 0; i < call->completion_count; i++) {
        const Completion *completion = &call->completions[i];
        totals.started = fmin(totals.started, completion->started);
        if (completion->answer_tokens > 0 && completion->answering > 0)
            totals.answering = fmin(totals.answering, completion->answering);
        totals.ended = fmax(totals.ended, completion->ended);
        totals.prompt_tokens += completion->prompt_tokens;
        totals.answer_tokens += completion->answer_tokens;
        totals.has_failure |= completion->ending != ENDED_WHOLE;
    }
    totals.answering = fmin(totals.answering, totals.ended);
    return totals;
}

static void set_timing_header(Call *call, const Totals *totals) {
    Buffer value = {0};
    buffer_printf(&value, "waiting;dur=%.1f, prompt;dur=%.1f, answer;dur=%.1f",
                  (totals->started - totals->arrived) * 1e3,
                  (totals->answering - totals->started) * 1e3,
                  (totals->ended - totals->answering) * 1e3);
    if (call->request.has_file)
        buffer_printf(&value, ", reading;dur=%.1f", (totals->arrived - totals->received) * 1e3);
    call->header = "Server-Timing";
    call->header_value = must_copy(&call->request.arena, must_data(&value));
    buffer_free(&value);
}

static void write_timings(Buffer *out, const Totals *totals, bool has_file) {
    buffer_printf(out, "<p id=\"timings\"><b>%.2f s</b> <span class=\"dim\">",
                  totals->ended - (has_file ? totals->received : totals->arrived));
    if (has_file)
        buffer_printf(out, "Reading: %.2f s. ", totals->arrived - totals->received);
    buffer_printf(out,
                  "Waiting: %.2f s. Prompt of %zu tokens: %.2f s. Answer of %zu tokens: %.2f s."
                  "</span></p>\n",
                  totals->started - totals->arrived, totals->prompt_tokens,
                  totals->answering - totals->started, totals->answer_tokens,
                  totals->ended - totals->answering);
}

typedef struct {
    Call *call;
    Page page;
    Buffer values; /* a line of JSON for each document that has data */
    bool has_failed;
    Error error;
} Review;

static void add_records(void *context) {
    Review *review = context;
    for (size_t i = 0; i < review->call->completion_count && !review->has_failed; i++) {
        Completion *completion = &review->call->completions[i];
        const Document *document = completion->document;
        Record record;
        review->has_failed = !record_read(&record, document, &completion->record, &review->error);
        if (!review->has_failed)
            page_add(&review->page, &(PageItem){.name = record.id->text,
                                                .record = &record,
                                                .text = document->text.data,
                                                .text_length = document->text.length,
                                                .text_start = document->place.start,
                                                .document = document});
        if (record.data) {
            buffer_add_text(&review->values, review->values.length > 0 ? "\n" : "");
            json_write_spaced(&review->values, record.data);
        }
        record_free(&record);
    }
}

/* False if the client has left, or after an error response. */
static bool fill_review(Review *review) {
    Call *call = review->call;
    Images *images = &review->page.images;
    bool is_wanted = true;
    if (call->request.has_file) {
        *images = (Images){call->request.reading, must(extract_reader_open(&review->error)),
                           .max_bytes = (size_t)MAX_RESPONSE_IMAGES_MIB << 20};
        is_wanted = upload_run(call, images->reader, add_records, review, false);
        images->reader = NULL;
    } else {
        add_records(review);
    }
    if (is_wanted && review->has_failed)
        return call_refuse(call, 500, "invalid", "%s", review->error.message);
    return is_wanted && (images->bytes == 0 || call_hold(call, images->bytes));
}

static void respond_with_page(Call *call, int status, const Totals *totals) {
    Review review = {.call = call,
                     .page.editor = {&call->request.schema, .locale = call->request.job.locale}};
    Buffer summary = {0};
    if (fill_review(&review)) {
        write_timings(&summary, totals, call->request.has_file);
        if (review.values.length > 0) {
            buffer_add_text(&summary, "<details><summary>JSON</summary><pre>");
            text_write_markup(&summary, must_data(&review.values), review.values.length);
            buffer_add_text(&summary, "</pre></details>\n");
        }
        page_write(&review.page, must_data(&summary), &call->out);
        call_respond(call, status, "text/html; charset=utf-8");
    }
    buffer_free(&summary);
    buffer_free(&review.values);
    page_free(&review.page);
}

static bool split_documents(Call *call) {
    Request *request = &call->request;
    if (!request->has_file) {
        must_push(&request->uploaded, &request->document, sizeof(Document *));
        request->document = document_new("-");
    }
    parts_split(&request->uploaded);
    size_t count = request_document_count(request);
    return count <= MAX_UPLOAD_DOCUMENTS ||
           call_refuse(call, 413, "too_long",
                       "the request holds %zu documents, and the server's limit is %d; send fewer, "
                       "or run 'extract --split --server' on them",
                       count, MAX_UPLOAD_DOCUMENTS);
}

static bool take_documents(Call *call) {
    bool is_form = call->form;
    Buffer file = {0};
    bool is_taken =
        (!is_form || upload_take_form(call, &file)) && call_parse(call, extract_read_request);
    if (is_taken && call->request.has_file)
        is_taken = is_form ? upload_read(call, &file)
                           : call_refuse(call, 400, "invalid_request",
                                         "'file' needs a multipart form, as curl -F file=@a.pdf "
                                         "sends one");
    buffer_free(&file);
    return is_taken && (!call->request.split || split_documents(call));
}

void route_extract(Call *call) {
    double received = clock_now();
    if (!take_documents(call) || !call_submit(call) || !call_finish(call))
        return;
    Totals totals = add_up(call, received);
    int status = totals.has_failure ? 422 : 200;
    set_timing_header(call, &totals);
    if (call->request.is_html) {
        respond_with_page(call, status, &totals);
        return;
    }
    for (size_t i = 0; i < call->completion_count; i++)
        buffer_printf(&call->out, "%s\n", must_data(&call->completions[i].record));
    call_respond(call, status,
                 call->completion_count > 1 ? "application/x-ndjson" : "application/json");
}
