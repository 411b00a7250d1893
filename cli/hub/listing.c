/* Asks the hub for a revision's commit and files. */
#include "cli/hub/listing.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

enum { MAX_REPLY_BYTES = 32 << 20, MAX_PAGES = 100, SHA256_DIGITS = 64 };

static bool collect(void *context, uint64_t position, const char *bytes, size_t length,
                    Error *error) {
    if (position + length > MAX_REPLY_BYTES)
        return fail(error, "the hub's listing is over 32 MiB; check HF_ENDPOINT");
    return buffer_add(context, bytes, length) || fail_memory(error);
}

static HttpOutcome refuse_reply(Error *error) {
    error_set(error, "the reply is not that of a Hugging Face hub; check HF_ENDPOINT and whether "
                     "the network wants you to sign in");
    return HTTP_REFUSED;
}

/* `*reply` is NULL unless JSON came. */
static HttpOutcome get_json(Http *http, Arena *arena, const Buffer *path, Buffer *next_query,
                            const Json **reply, Error *error) {
    Buffer body = {0};
    HttpRequest request = {.path = path->failed ? NULL : path->data,
                           .receive = collect,
                           .context = &body,
                           .next_query = next_query};
    HttpOutcome outcome;
    Retries retries = {0};
    do {
        buffer_truncate(&body, 0);
        outcome = http_get(http, &request, error);
    } while (outcome == HTTP_INTERRUPTED && http_wait_to_retry(http, &retries, error));
    *reply =
        outcome == HTTP_DONE && body.data ? json_read(arena, body.data, body.length, error) : NULL;
    buffer_free(&body);
    return outcome;
}

/* Empty if there is none. */
static const char *text_member(const Json *object, const char *key) {
    const Json *value = json_get(object, key);
    return value && value->text ? value->text : "";
}

static HttpOutcome fetch_commit(Http *http, Arena *arena, const HubName *name, Listing *listing,
                                Error *error) {
    Buffer path = {0};
    buffer_printf(&path, "api/models/%s/%s/revision/", name->owner, name->repo);
    http_escape(&path, name->revision, "");
    const Json *reply;
    HttpOutcome outcome = get_json(http, arena, &path, NULL, &reply, error);
    const char *commit = text_member(reply, "sha");
    listing->takes_images = strcmp(text_member(reply, "pipeline_tag"), "image-text-to-text") == 0;
    if (is_hex(commit, COMMIT_DIGITS))
        memcpy(listing->commit, commit, sizeof listing->commit);
    else if (outcome == HTTP_DONE)
        outcome = refuse_reply(error);
    buffer_free(&path);
    return outcome;
}

static void add_file(const Json *entry, Buffer *files) {
    RepoFile file = {.path = text_member(entry, "path"),
                     .size = strtoull(text_member(entry, "size"), NULL, 10)};
    if (!json_is_text(json_get(entry, "type"), "file") || !is_safe_path(file.path))
        return;
    const Json *large = json_get(entry, "lfs");
    bool is_large = large && large->type == JSON_OBJECT;
    const char *checksum = text_member(is_large ? large : entry, "oid");
    if (is_hex(checksum, is_large ? SHA256_DIGITS : COMMIT_DIGITS))
        file.checksum = checksum;
    buffer_add(files, &file, sizeof file);
}

/* Replaces `query` by that of the next page, or empties it after the last. */
static HttpOutcome fetch_page(Http *http, Arena *arena, const HubName *name, const char *commit,
                              Buffer *query, Buffer *files, Error *error) {
    Buffer path = {0};
    buffer_printf(&path, "api/models/%s/%s/tree/%s?%s", name->owner, name->repo, commit,
                  query->data);
    buffer_truncate(query, 0);
    const Json *reply;
    HttpOutcome outcome = get_json(http, arena, &path, query, &reply, error);
    if (reply && reply->type == JSON_ARRAY) {
        for (size_t i = 0; i < reply->count; i++)
            add_file(&reply->items[i], files);
    } else if (outcome == HTTP_DONE) {
        outcome = refuse_reply(error);
    }
    buffer_free(&path);
    return outcome;
}

HttpOutcome listing_fetch(Http *http, Arena *arena, const HubName *name, Listing *listing,
                          Error *error) {
    *listing = (Listing){0};
    HttpOutcome outcome = fetch_commit(http, arena, name, listing, error);
    Buffer query = {0}, files = {0};
    buffer_add_text(&query, "recursive=true");
    for (int page = 0; outcome == HTTP_DONE && query.length > 0; page++)
        outcome = page < MAX_PAGES
                      ? fetch_page(http, arena, name, listing->commit, &query, &files, error)
                      : refuse_reply(error);

    listing->count = files.length / sizeof(RepoFile);
    listing->files = arena_copy(arena, files.data ? files.data : "", files.length);
    if (outcome == HTTP_DONE && (!listing->files || files.failed || query.failed)) {
        (void)fail_memory(error);
        outcome = HTTP_REFUSED;
    }
    buffer_free(&query);
    buffer_free(&files);
    return outcome;
}
