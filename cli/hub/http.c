/* Talks to the hub through libcurl. */
#include "cli/hub/http.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/curl.h"
#include "cli/hub/folders.h"
#include "extraction/extract.h"

enum { MIN_TIMEOUT_SECONDS = 60, CONNECT_SECONDS = 20, MAX_REDIRECTS = 10 };

struct Http {
    Curl calls;
    CURL *curl;
    Arena arena;
    const char *endpoint, *token;
    RetryAdvice advice; /* of the last reply */
    char detail[CURL_ERROR_SIZE];
};

typedef struct {
    Http *http;
    const HttpRequest *request;
    uint64_t received;
    bool stopped; /* by the receiver */
    Error *error;
} Transfer;

static bool load_curl(Http *http, Error *error) {
    if (!curl_load(&http->calls, error))
        return false;
    http->curl = http->calls.easy_init();
    return http->curl || fail(error, "libcurl did not start; reinstall the package libcurl4");
}

static const char *first_setting(const char *variable, const char *other) {
    const char *value = setting(variable);
    return value ? value : setting(other);
}

static bool read_endpoint(Http *http, Error *error) {
    const char *endpoint = setting("HF_ENDPOINT");
    if (!endpoint)
        endpoint = "https://huggingface.co";
    if (strncasecmp(endpoint, "https://", 8) != 0 && strncasecmp(endpoint, "http://", 7) != 0)
        return fail(error, "HF_ENDPOINT must start with https:// or http://");
    size_t length = strlen(endpoint);
    while (endpoint[length - 1] == '/')
        length--;
    http->endpoint = arena_copy(&http->arena, endpoint, length);
    return http->endpoint || fail_memory(error);
}

static bool read_token(Http *http, Error *error) {
    const char *token = first_setting("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN");
    if (!token)
        token = read_first_line(&http->arena, token_file(&http->arena));
    if (!token)
        return true;
    /* A token pasted from a file often brings its line ending along. */
    token += strspn(token, " \t\r\n");
    size_t length = strcspn(token, " \t\r\n");
    if (token[length + strspn(token + length, " \t\r\n")])
        return fail(error, "the Hugging Face token has white space inside it; check HF_TOKEN");
    if (length == 0)
        return true;
    http->token = arena_copy(&http->arena, token, length);
    return http->token || fail_memory(error);
}

static long status_of(const Http *http) {
    long status = 0;
    http->calls.easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    const HttpRequest *request = transfer->request;
    long status = status_of(transfer->http);
    size_t length = size * count;
    if (status != 200 && status != 206)
        return length;
    uint64_t position = (status == 206 ? request->offset : 0) + transfer->received;
    transfer->received += length;
    transfer->stopped =
        !request->receive(request->context, position, bytes, length, transfer->error);
    return transfer->stopped ? 0 : length;
}

/* Of `Link: <https://host/path?cursor=x>; rel="next"` only the query is kept: a mirror passes on
 * the hub's own address, where the token must not go. */
static size_t on_header(const char *line, size_t size, size_t count, void *context) {
    const Transfer *transfer = context;
    Buffer *next_query = transfer->request->next_query;
    size_t length = size * count;
    retry_read_header(&transfer->http->advice, &transfer->http->calls, line, length);
    if (!next_query || length < 5 || strncasecmp(line, "link:", 5) != 0)
        return length;
    const char *relation = memmem(line, length, "rel=\"next\"", 10);
    const char *end = relation ? memrchr(line, '>', (size_t)(relation - line)) : NULL;
    const char *query = end ? memrchr(line, '?', (size_t)(end - line)) : NULL;
    if (query) {
        buffer_truncate(next_query, 0);
        buffer_add(next_query, query + 1, (size_t)(end - query - 1));
    }
    return length;
}

/* libcurl reads the proxy variables itself, but leaves the certificate ones to its callers. */
static void configure(Http *http) {
    CURL *curl = http->curl;
    const char *timeout = setting("HF_HUB_DOWNLOAD_TIMEOUT");
    long seconds = timeout ? strtol(timeout, NULL, 10) : 0;
    http->calls.easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                            seconds > MIN_TIMEOUT_SECONDS ? seconds : (long)MIN_TIMEOUT_SECONDS);
    http->calls.easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    http->calls.easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    http->calls.easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    http->calls.easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    bool secure = strncasecmp(http->endpoint, "https", 5) == 0;
    http->calls.easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, secure ? "https" : "http,https");
    http->calls.easy_setopt(curl, CURLOPT_USERAGENT, "extract/" EXTRACT_VERSION);
    http->calls.easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
    http->calls.easy_setopt(curl, CURLOPT_ERRORBUFFER, http->detail);
    http->calls.easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    http->calls.easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);

    const char *bundle = first_setting("CURL_CA_BUNDLE", "SSL_CERT_FILE");
    if (!bundle)
        bundle = setting("REQUESTS_CA_BUNDLE");
    if (bundle)
        http->calls.easy_setopt(curl, CURLOPT_CAINFO, bundle);
    if (setting("SSL_CERT_DIR"))
        http->calls.easy_setopt(curl, CURLOPT_CAPATH, setting("SSL_CERT_DIR"));
    if (http->token) {
        http->calls.easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        http->calls.easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, http->token);
    }
}

Http *http_open(Error *error) {
    Http *http = calloc(1, sizeof *http);
    if (!http) {
        (void)fail_memory(error);
        return NULL;
    }
    if (!read_endpoint(http, error) || !read_token(http, error) || !load_curl(http, error)) {
        http_close(http);
        return NULL;
    }
    configure(http);
    return http;
}

void http_close(Http *http) {
    if (!http)
        return;
    if (http->curl)
        http->calls.easy_cleanup(http->curl);
    arena_free(&http->arena);
    free(http);
}

static HttpOutcome explain_status(const Http *http, long status, Error *error) {
    bool passing = status == 408 || status == 429 || status >= 500;
    const char *remedy = "check HF_ENDPOINT";
    if (status == 429 && !http->token)
        remedy = "try again later, or set HF_TOKEN for a higher rate limit";
    else if (passing)
        remedy = "try again later";
    else if (status == 404)
        remedy = "check the name and the revision";
    else if ((status == 401 || status == 403) && http->token)
        remedy = "check the name, and that your token is valid and has access to the model";
    else if (status == 401 || status == 403)
        remedy = "check the name; a private or gated model needs HF_TOKEN";
    error_set(error, "the hub answered HTTP %ld; %s", status, remedy);
    return passing ? HTTP_INTERRUPTED : HTTP_REFUSED;
}

static HttpOutcome explain_failure(const Http *http, CURLcode code, Error *error) {
    bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    error_set(error, "cannot reach the hub (%s); %s",
              *http->detail ? http->detail : http->calls.easy_strerror(code),
              untrusted ? "install ca-certificates, or name your own in SSL_CERT_FILE"
                        : "check the network, HTTPS_PROXY and HF_ENDPOINT");
    return untrusted ? HTTP_REFUSED : HTTP_INTERRUPTED;
}

HttpOutcome http_get(Http *http, const HttpRequest *request, Error *error) {
    const char *url = path_join(&http->arena, http->endpoint, request->path);
    if (!url) {
        (void)fail_memory(error);
        return HTTP_REFUSED;
    }
    char range[32];
    snprintf(range, sizeof range, "%" PRIu64 "-", request->offset);
    Transfer transfer = {.http = http, .request = request, .error = error};
    http->calls.easy_setopt(http->curl, CURLOPT_URL, url);
    http->calls.easy_setopt(http->curl, CURLOPT_RANGE, request->offset > 0 ? range : NULL);
    http->calls.easy_setopt(http->curl, CURLOPT_WRITEDATA, &transfer);
    http->calls.easy_setopt(http->curl, CURLOPT_HEADERDATA, &transfer);

    http->advice = (RetryAdvice){0};
    CURLcode code = http->calls.easy_perform(http->curl);
    if (transfer.stopped)
        return HTTP_REFUSED;
    if (code != CURLE_OK)
        return explain_failure(http, code, error);
    long status = status_of(http);
    return status == 200 || status == 206 ? HTTP_DONE : explain_status(http, status, error);
}

bool http_wait_to_retry(const Http *http, Retries *retries, Error *error) {
    return retry_wait(retries, &http->advice, error);
}

void http_escape(Buffer *path, const char *text, const char *keep) {
    for (const char *at = text; *at; at++) {
        if (isalnum((unsigned char)*at) || strchr("-._~", *at) || strchr(keep, *at))
            buffer_add(path, at, 1);
        else
            buffer_printf(path, "%%%02X", (unsigned char)*at);
    }
}
