/* `extract check --model M`: does the model read a few easy documents rightly? The aids are off,
 * since they would lead even random weights to some right values. */
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/os/machine.h"
#include "cli/commands/commands.h"
#include "cli/hub/hub.h"
#include "cli/output/output.h"
#include "cli/session.h"

enum { MAX_ANSWER_TOKENS = 96, FILLER_LINES = 44, LONG_CONTEXT_TOKENS = 2048 };

static const char SCHEMA[] =
    "{\"type\": \"object\", \"properties\": {\"invoice_number\": {\"type\": \"string\"}, "
    "\"customer\": {\"type\": \"string\"}, \"city\": {\"type\": \"string\"}, "
    "\"total\": {\"type\": \"number\"}}, "
    "\"required\": [\"invoice_number\", \"customer\", \"city\", \"total\"]}";
static const char *const KEYS[] = {"invoice_number", "customer", "city", "total"};

typedef struct {
    const char *name, *text;
    const char *values[COUNT_OF(KEYS)];
    const char *ending; /* after so many lines that a sliding window has lost the text */
} Sample;

static const Sample SAMPLES[] = {
    {"labels",
     "INVOICE\nInvoice number: #1042\nCustomer: Maria Keller\nCity: Boston\nTotal: 318.75",
     .values = {"#1042", "Maria Keller", "Boston", "318.75"}},
    {"prose",
     "Our customer Peter Walsh, who lives in Dublin, has not yet paid invoice A-7731. Its total is "
     "96 euros.",
     .values = {"A-7731", "Peter Walsh", "Dublin", "96"}},
    {"accents",
     "Total: 54.20\nCity: K\u00F6ln\nCustomer: Zo\u00EB M\u00FCller\nInvoice number: RE-2209",
     .values = {"RE-2209", "Zo\u00EB M\u00FCller", "K\u00F6ln", "54.20"}},
    {"long",
     "Invoice number: INV-5583\nCustomer: Anna Lindqvist\nCity: Oslo\n",
     {"INV-5583", "Anna Lindqvist", "Oslo", "742.10"},
     "\nTotal: 742.10"},
};

/* Drawn on a page, of which the model gets only the image. */
static const Sample PAGE = {"image",
                            "(Invoice number: 6284) ' (Customer: John Baker) ' (City: Paris) ' "
                            "(Total: 75.30) '",
                            .values = {"6284", "John Baker", "Paris", "75.30"}};

static void write_pdf(const Sample *sample, Buffer *pdf) {
    Buffer drawing = {0}, stream = {0};
    buffer_printf(&drawing, "BT /F 14 Tf 22 TL 14 110 Td %s ET", sample->text);
    buffer_printf(&stream, "<</Length %zu>>\nstream\n%s\nendstream", drawing.length,
                  must_data(&drawing));
    const char *const objects[] = {
        "<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 180 120]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        must_data(&stream)};
    size_t starts[COUNT_OF(objects)];
    buffer_add_text(pdf, "%PDF-1.4\n");
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        starts[i] = pdf->length;
        buffer_printf(pdf, "%zu 0 obj\n%s\nendobj\n", i + 1, objects[i]);
    }
    size_t table = pdf->length, size = COUNT_OF(objects) + 1;
    buffer_printf(pdf, "xref\n0 %zu\n0000000000 65535 f \n", size);
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        buffer_printf(pdf, "%010zu 00000 n \n", starts[i]);
    buffer_printf(pdf, "trailer\n<</Size %zu/Root 1 0 R>>\nstartxref\n%zu\n%%%%EOF\n", size, table);
    buffer_free(&drawing);
    buffer_free(&stream);
}

static void write_document(const Sample *sample, Buffer *text) {
    static const char *const GOODS[] = {"paper", "chairs", "lamps", "cables", "paint"};
    static const char *const WAYS[] = {"rail", "road", "sea"};
    buffer_add_text(text, sample->text);
    for (size_t i = 0; sample->ending && i < FILLER_LINES; i++)
        buffer_printf(text,
                      "\nThe next part of the order, a box of %s, was packed with care and sent by "
                      "%s, and it arrived in good time.",
                      GOODS[i % COUNT_OF(GOODS)], WAYS[i % COUNT_OF(WAYS)]);
    buffer_add_text(text, sample->ending ? sample->ending : "");
}

static bool is_right(const Json *value, const char *wanted) {
    if (value && value->type == JSON_NUMBER)
        return json_compare_numbers(value->text, value->length, wanted, strlen(wanted)) == 0;
    return json_is_text(value, wanted) || (*wanted == '#' && json_is_text(value, wanted + 1));
}

/* Writes the document's line, and returns how many of its values are right. */
static size_t judge(const Sample *sample, const ExtractResult *result, Buffer *out) {
    Arena arena = {0};
    Error error;
    const Json *answer =
        result->json ? json_read(&arena, result->json, result->json_length, &error) : NULL;
    size_t right = 0;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        right += is_right(json_get(answer, KEYS[i]), sample->values[i]);
    buffer_printf(out, "%-8s %zu of %zu right, %zu + %zu tokens: %s\n", sample->name, right,
                  COUNT_OF(KEYS), result->prompt_tokens, result->answer_tokens,
                  result->json ? result->json : result->error_message);
    arena_free(&arena);
    return right;
}

typedef struct {
    size_t right, total;
    bool has_bad_document;
} Tally;

static Status answer(ExtractJob *job, const Sample *sample, const ExtractDocument *document,
                     Tally *tally) {
    Error error;
    bool is_running = extract_job_add_document(job, document, &error);
    progress_show("reading the document \"%s\"", sample->name);
    const ExtractResult *result = NULL;
    while (is_running && !(result = extract_job_take(job)))
        is_running = extract_job_step(job, &error);
    progress_clear();
    if (!result)
        return stop(STATUS_SYSTEM, &error);
    Buffer out = {0};
    size_t right = judge(sample, result, &out);
    tally->has_bad_document |= 2 * right < COUNT_OF(KEYS);
    tally->right += right;
    tally->total += COUNT_OF(KEYS);
    return output_print(&out);
}

static Status leave_out(const Sample *sample, const char *reason) {
    Buffer out = {0};
    buffer_printf(&out, "%-8s left out: %s\n", sample->name, reason);
    return output_print(&out);
}

static Status run_text(ExtractJob *job, const Sample *sample, size_t context, Tally *tally) {
    if (sample->ending && context < LONG_CONTEXT_TOKENS)
        return leave_out(sample, "the context is too short");
    Buffer text = {0};
    write_document(sample, &text);
    ExtractDocument document = {.text = must_data(&text), .length = text.length};
    Status status = answer(job, sample, &document, tally);
    buffer_free(&text);
    return status;
}

static Status run_page(const Session *session, ExtractJobOptions options, Tally *tally) {
    Error error;
    options.pages = EXTRACT_PAGES_IMAGE;
    ExtractJob *job = extract_job_open(session->model, session->schema, &options, &error);
    if (!job)
        return session_model_info(session)->has_tower ? stop(STATUS_SYSTEM, &error)
                                                      : leave_out(&PAGE, error.message);
    Buffer pdf = {0};
    write_pdf(&PAGE, &pdf);
    ExtractReader *reader = must(extract_reader_open(&error));
    ExtractReadOptions reading = {.no_ocr = true, .pages = options.pages};
    ExtractFile *file =
        must(extract_reader_read(reader, must_data(&pdf), pdf.length, &reading, &error));
    const ExtractDocument *page = file->documents[0];
    Status status =
        page->error_code ? stop(STATUS_SYSTEM, page->error) : answer(job, &PAGE, page, tally);
    extract_job_close(job);
    extract_file_free(file);
    extract_reader_close(reader);
    buffer_free(&pdf);
    return status;
}

static void write_speeds(const ExtractStats *stats, Buffer *out) {
    size_t written = stats->sampled_tokens + stats->forced_tokens;
    if (stats->prefill_seconds > 0 && stats->decode_seconds > 0)
        buffer_printf(out, "speed    %.0f prompt and %.1f answer tokens a second\n",
                      (double)stats->prompt_tokens / stats->prefill_seconds,
                      (double)written / stats->decode_seconds);
}

/* Sane is three quarters of the values, and half of each document's. */
static Status run_samples(const Session *session, ExtractJob *job, ExtractJobOptions options) {
    size_t context = options.context_tokens ? options.context_tokens
                                            : session_model_info(session)->context_tokens;
    Tally tally = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(SAMPLES); i++)
        status = run_text(job, &SAMPLES[i], context, &tally);
    Buffer out = {0};
    write_speeds(extract_job_stats(job), &out);
    if (status == STATUS_OK)
        status = run_page(session, options, &tally);
    if (status != STATUS_OK) {
        buffer_free(&out);
        return status;
    }
    bool is_sane = !tally.has_bad_document && 4 * tally.right >= 3 * tally.total;
    buffer_printf(&out, "%s: %zu of %zu values are right\n", is_sane ? "sane" : "NOT SANE",
                  tally.right, tally.total);
    status = output_print(&out);
    if (status != STATUS_OK || is_sane)
        return status;
    note(
        "if this model answers well in other programs, please send this report to the maintainers");
    return STATUS_DOCUMENT;
}

/* Before the load, so that a refusal comes with it. */
static Status print_heading(Session *session) {
    MachineName machine = machine_name();
    uint64_t fingerprint = 0;
    Error error;
    if (!session_model_fingerprint(session, &fingerprint, &error))
        return stop(STATUS_SYSTEM, &error);
    Buffer out = {0};
    buffer_printf(&out, "extract " EXTRACT_VERSION " on %s %s\n", machine.system,
                  machine.architecture);
    buffer_printf(&out, "model    %s, fingerprint %016" PRIx64 "\n",
                  (char *)must(hub_model_name(&session->arena, session->model_path)), fingerprint);
    return output_print(&out);
}

static Status print_model(const ExtractModelInfo *info) {
    Buffer out = {0};
    buffer_printf(&out, "family   %s, %.0f MB packed, context %zu\n", info->family,
                  (double)info->weight_bytes / 1e6, info->context_tokens);
    buffer_printf(&out, "device   %s, kernels %s, threads %d\n", info->device, info->kernels,
                  info->threads);
    return output_print(&out);
}

static Status check(Session *session) {
    Status status = session_find_model(session);
    if (status == STATUS_OK)
        status = print_heading(session);
    if (status == STATUS_OK)
        status = session_load_model(session);
    if (status == STATUS_OK)
        status = print_model(session_model_info(session));
    if (status != STATUS_OK)
        return status;
    Error error;
    ExtractJobOptions options = {.batch = 1,
                                 .context_tokens = (size_t)session->options->context_tokens,
                                 .max_tokens = MAX_ANSWER_TOKENS,
                                 .plain = true,
                                 .no_prefix_cache = true};
    session->schema = extract_schema_compile(SCHEMA, strlen(SCHEMA), 0, &error);
    ExtractJob *job = session->schema
                          ? extract_job_open(session->model, session->schema, &options, &error)
                          : NULL;
    status = job ? run_samples(session, job, options) : stop(STATUS_SYSTEM, &error);
    extract_job_close(job);
    return status;
}

Status command_check_model(const Options *options) {
    Session session = {.options = options};
    Status status = check(&session);
    session_close(&session);
    return status;
}
