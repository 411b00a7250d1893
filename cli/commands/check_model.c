/* `extract check --model M`: does the model read a few easy documents rightly? The aids are off,
 * since they would lead even random weights to some right values. */
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/json.h"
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

static const ExtractResult *answer(ExtractJob *job, const Sample *sample, Error *error) {
    Buffer text = {0};
    write_document(sample, &text);
    bool is_running = extract_job_add(job, must_data(&text), text.length, error);
    buffer_free(&text);
    progress_show("reading the document \"%s\"", sample->name);
    const ExtractResult *result = NULL;
    while (is_running && !(result = extract_job_take(job)))
        is_running = extract_job_step(job, error);
    progress_clear();
    return result;
}

static void write_speeds(const ExtractStats *stats, Buffer *out) {
    size_t written = stats->sampled_tokens + stats->forced_tokens;
    if (stats->prefill_seconds > 0 && stats->decode_seconds > 0)
        buffer_printf(out, "speed    %.0f prompt and %.1f answer tokens a second\n",
                      (double)stats->prompt_tokens / stats->prefill_seconds,
                      (double)written / stats->decode_seconds);
}

/* Sane is three quarters of the values, and half of each document's. */
static Status run_samples(ExtractJob *job, size_t context) {
    size_t right = 0, total = 0;
    bool is_sane = true;
    Buffer out = {0};
    for (const Sample *sample = SAMPLES; sample < SAMPLES + COUNT_OF(SAMPLES); sample++) {
        Error error;
        if (sample->ending && context < LONG_CONTEXT_TOKENS) {
            buffer_printf(&out, "%-8s left out: the context is too short\n", sample->name);
        } else {
            const ExtractResult *result = answer(job, sample, &error);
            if (!result)
                return stop(STATUS_SYSTEM, &error);
            size_t found = judge(sample, result, &out);
            is_sane &= 2 * found >= COUNT_OF(KEYS);
            right += found;
            total += COUNT_OF(KEYS);
        }
        if (output_print(&out) != STATUS_OK)
            return STATUS_SYSTEM;
    }
    is_sane &= 4 * right >= 3 * total;
    write_speeds(extract_job_stats(job), &out);
    buffer_printf(&out, "%s: %zu of %zu values are right\n", is_sane ? "sane" : "NOT SANE", right,
                  total);
    Status status = output_print(&out);
    if (status != STATUS_OK || is_sane)
        return status;
    note(
        "if this model answers well in other programs, please send this report to the maintainers");
    return STATUS_DOCUMENT;
}

/* Before the load, so that a refusal comes with it. */
static Status print_heading(Session *session) {
    struct utsname system = {0};
    uname(&system);
    uint64_t fingerprint = 0;
    Error error;
    if (!session_model_fingerprint(session, &fingerprint, &error))
        return stop(STATUS_SYSTEM, &error);
    Buffer out = {0};
    buffer_printf(&out, "extract " EXTRACT_VERSION " on %s %s %s\n", system.sysname, system.release,
                  system.machine);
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
    size_t context = options.context_tokens ? options.context_tokens
                                            : session_model_info(session)->context_tokens;
    status = job ? run_samples(job, context) : stop(STATUS_SYSTEM, &error);
    extract_job_close(job);
    return status;
}

Status command_check_model(const Options *options) {
    Session session = {.options = options};
    Status status = check(&session);
    session_close(&session);
    return status;
}
