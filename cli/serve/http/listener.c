/* Binds the address that --host and --port name. */
#include "cli/serve/http/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/serve/limits.h"

bool host_is_loopback(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

bool listener_plan(Listener *listener, const Options *options, Error *error) {
    bool is_local = !options->host || strcasecmp(options->host, "localhost") == 0;
    const char *host = is_local ? "127.0.0.1" : options->host;
    const char *port = options->port ? options->port : "8080";
    if (port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
        return fail(error, "--port takes a number from 0 to %d, not '%s'", UINT16_MAX, port);
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM,
                                    .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    if (getaddrinfo(host, port, &wanted, &listener->address) != 0)
        return fail(error, "--host takes an address, such as 127.0.0.1, 0.0.0.0 or ::, not '%s'",
                    host);
    return options->api_key || host_is_loopback(host) ||
           fail(error, "other machines can reach %s, so an API key is needed: set EXTRACT_API_KEY",
                host);
}

static void name_address(Listener *listener, const struct sockaddr *address, socklen_t length) {
    char host[64] = "", port[8] = "";
    getnameinfo(address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->url, sizeof listener->url,
             strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

bool listener_open(Listener *listener, Error *error) {
    const struct addrinfo *address = listener->address;
    name_address(listener, address->ai_addr, address->ai_addrlen);
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    int file = listener->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (file < 0 || setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(file, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(file, MAX_CONNECTIONS) != 0 ||
        getsockname(file, (struct sockaddr *)&bound, &length) != 0)
        return fail(error, "cannot listen on %s: %s; choose another --%s", listener->url,
                    strerror(errno), errno == EADDRINUSE || errno == EACCES ? "port" : "host");
    name_address(listener, (struct sockaddr *)&bound, length);
    return true;
}

void listener_close(Listener *listener) {
    if (listener->socket >= 0)
        close(listener->socket);
    if (listener->address)
        freeaddrinfo(listener->address);
}
