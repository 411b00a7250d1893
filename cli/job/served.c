/* Learns which model the server runs. */
#include "cli/job/served.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/environment.h"
#include "cli/hub/hub.h"
#include "cli/job/http_client.h"

enum { PAUSE_MICROSECONDS = 250000 };

static const char *text_of(const Json *model, const char *key) {
    const Json *value = json_get(model, key);
    return value && (value->type == JSON_STRING || value->type == JSON_NUMBER) ? value->text : NULL;
}

static bool read_model(Arena *arena, ServedModel *served, Buffer *response, Error *error) {
    const Json *list =
        json_get(json_read(arena, must_data(response), response->length, error), "data");
    const Json *model = list && list->count > 0 ? list->items : NULL;
    const char *name = text_of(model, "id"), *fingerprint = text_of(model, "fingerprint");
    const char *threads = text_of(model, "threads");
    ExtractModelInfo *info = &served->info;
    info->family = text_of(model, "family");
    info->device = text_of(model, "device");
    info->kernels = text_of(model, "kernels");
    if (!name || !fingerprint || !threads || !info->family || !info->device || !info->kernels)
        return false;
    info->threads = (int)strtol(threads, NULL, 10);
    const Json *vision = json_get(model, "vision");
    info->has_tower = vision && vision->truth;
    served->fingerprint = strtoull(fingerprint, NULL, 16);
    served->kv_cache = text_of(model, "kv_cache");
    served->profile_hash = text_of(model, "profile");
    served->name = name;
    return true;
}

/* A model that is not on this machine can only be known by its name. */
static bool check_wanted(const Options *options, Arena *arena, ServedModel *served, Error *error) {
    const char *wanted = options->model ? options->model : setting("EXTRACT_MODEL");
    if (!wanted)
        return true;
    uint64_t fingerprint;
    char *path = hub_resolve(wanted, error);
    bool is_same = path && extract_model_fingerprint(path, &fingerprint, error)
                       ? fingerprint == served->fingerprint
                       : strcmp(must(hub_model_name(arena, wanted)), served->name) == 0 ||
                             strcmp(wanted, served->name) == 0;
    free(path);
    return is_same || fail(error,
                           "the server runs %s, which is not %s; leave out --model and "
                           "EXTRACT_MODEL, or use another server",
                           served->name, wanted);
}

static bool ask_for_models(HttpClient *client, Exchange *exchange, Error *error) {
    for (;; usleep(PAUSE_MICROSECONDS)) {
        client_send(client, exchange, "/v1/models");
        while (!client_next(client, true))
            if (!client_is_alive(client, error))
                return false;
        if (!client_should_retry(client, exchange))
            return true;
    }
}

bool served_model_find(const Options *options, Arena *arena, ServedModel *served, Error *error) {
    HttpClient *client = client_open(options, error);
    if (!client)
        return false;
    Exchange exchange = {0};
    bool is_found =
        ask_for_models(client, &exchange, error) &&
        ((exchange.status == 200 && read_model(arena, served, &exchange.response, error)) ||
         client_explain(client, &exchange, error));
    client_drop(client, &exchange);
    client_close(client);
    return is_found && check_wanted(options, arena, served, error);
}
