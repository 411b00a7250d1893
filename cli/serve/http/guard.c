/* Checks a request's Host, Origin and Authorization. */
#include "cli/serve/http/guard.h"

#include <nettle/memops.h>
#include <string.h>
#include <strings.h>

#include "cli/serve/http/listener.h"
#include "cli/serve/http/mhd.h"

/* Guards against DNS rebinding: a site that points its own name at 127.0.0.1 has the server's
 * origin, and only the Host header shows it. */
static bool names_loopback(const char *host) {
    char name[64];
    bool is_bracketed = *host == '[';
    size_t length = strcspn(host + is_bracketed, is_bracketed ? "]" : ":");
    if (length >= sizeof name)
        return false;
    *(char *)mempcpy(name, host + is_bracketed, length) = '\0';
    return host_is_loopback(name);
}

/* Browsers send an origin with every POST, and with every request whose answer a page can read. */
static bool is_own_origin(const char *origin, const char *host) {
    const char *mark = strstr(origin, "://");
    return mark && host && strcasecmp(mark + strlen("://"), host) == 0;
}

static bool holds_key(const char *authorization, const char *key) {
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    const char *given = authorization + strlen(scheme);
    return strlen(given) == strlen(key) && memeql_sec(given, key, strlen(key));
}

bool guard_admit(Call *call, bool is_public) {
    const char *key = call->server->options->api_key;
    const char *host = call_header(call, "Host"), *origin = call_header(call, "Origin");
    if (!key && host && !names_loopback(host))
        return call_refuse(
            call, MHD_HTTP_FORBIDDEN, "forbidden",
            "without an API key, this server answers only as localhost or by its loopback address");
    if (origin && !is_own_origin(origin, host))
        return call_refuse(call, MHD_HTTP_FORBIDDEN, "forbidden",
                           "other sites' pages cannot call this server");
    if (!key || is_public || holds_key(call_header(call, "Authorization"), key))
        return true;
    call->header = "WWW-Authenticate";
    call->header_value = "Bearer";
    return call_refuse(call, MHD_HTTP_UNAUTHORIZED, "invalid_api_key",
                       "the API key is missing or wrong; give it as --api-key, EXTRACT_API_KEY or "
                       "'Authorization: Bearer KEY'");
}
