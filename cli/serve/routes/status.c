/* /health, /metrics and /v1/models. */
#include <string.h>

#include "cli/common/text.h"
#include "cli/serve/routes/routes.h"

void route_health(Call *call) {
    InferenceState state = inference_state(call->server->inference);
    const char *trouble = state.is_closing ? "stopping" : state.is_broken ? "failing" : NULL;
    buffer_printf(&call->out, "{\"status\":\"%s\"}\n", trouble ? trouble : "ok");
    call_respond(call, trouble ? 503 : 200, "application/json");
}

static void describe_metric(Buffer *out, const char *name, const char *help) {
    buffer_printf(out, "# HELP extract_%s %s\n# TYPE extract_%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

void route_metrics(Call *call) {
    InferenceState state = inference_state(call->server->inference);
    const ExtractStats *stats = &state.stats;
    const struct {
        const char *name, *help;
        double value;
    } metrics[] = {
        {"requests_waiting", "Requests in the queue.", state.waiting},
        {"requests_running", "Requests that the model is working on.", state.running},
        {"uploads_reading", "Uploads that use or await a reader.", call->server->reading},
        {"requests_abandoned_total", "Requests whose client left early.", state.abandoned},
        {"documents_total", "Requests that the model has started.", stats->documents},
        {"steps_total", "Runs of the model.", stats->steps},
        {"prompt_tokens_total", "Prompt tokens computed.", stats->prompt_tokens},
        {"reused_tokens_total", "Prompt tokens served by a shared prefix.", stats->reused_tokens},
        {"answer_tokens_total", "Tokens of answers.", stats->sampled_tokens + stats->forced_tokens},
        {"prefill_seconds_total", "Time spent on prompts.", stats->prefill_seconds},
        {"decode_seconds_total", "Time spent on answers.", stats->decode_seconds},
    };
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        describe_metric(&call->out, metrics[i].name, metrics[i].help);
        buffer_printf(&call->out, "extract_%s %.15g\n", metrics[i].name, metrics[i].value);
    }
    describe_metric(&call->out, "responses_total", "Responses, by HTTP status.");
    for (int status = 0; status < HTTP_STATUSES; status++) {
        size_t count = call->server->responses[status];
        if (count > 0)
            buffer_printf(&call->out, "extract_responses_total{code=\"%d\"} %zu\n", status, count);
    }
    call_respond(call, 200, "text/plain; version=0.0.4; charset=utf-8");
}

static void write_model(Buffer *out, const Server *server) {
    const ExtractModelInfo *model = server->model;
    const char *kv_cache = server->options->kv_cache;
    const char *const texts[][2] = {
        {"id", server->model_name},  {"object", "model"},
        {"owned_by", "extract"},     {"fingerprint", server->fingerprint},
        {"family", model->family},   {"device", model->device},
        {"kernels", model->kernels}, {"kv_cache", kv_cache ? kv_cache : "f16"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_printf(out, "%c\"%s\":", i > 0 ? ',' : '{', texts[i][0]);
        text_write_json(out, texts[i][1]);
    }
    buffer_add_text(out, ",\"profile\":");
    text_write_json(out, server->profile_hash);
    buffer_printf(out, ",\"vision\":%s,\"threads\":%d,\"created\":%lld}",
                  model->has_tower ? "true" : "false", model->threads, server->started);
}

void route_models(Call *call) {
    buffer_add_text(&call->out, "{\"object\":\"list\",\"data\":[");
    write_model(&call->out, call->server);
    buffer_add_text(&call->out, "]}\n");
    call_respond(call, 200, "application/json");
}

void route_model(Call *call) {
    const Server *server = call->server;
    if (strcmp(call->rest, server->model_name) != 0) {
        call_refuse(call, 404, "model_not_found", "this server runs only %s", server->model_name);
        return;
    }
    write_model(&call->out, server);
    buffer_add_text(&call->out, "\n");
    call_respond(call, 200, "application/json");
}
