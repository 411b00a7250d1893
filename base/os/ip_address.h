/* The system's parser of IP addresses. */
#ifndef BASE_OS_IP_ADDRESS_H
#define BASE_OS_IP_ADDRESS_H

#include <arpa/inet.h>
#include <stdbool.h>
#include <stddef.h>

/* A NUL follows the text. */

static inline bool is_ipv4_address(const char *text, size_t length) {
    struct in_addr address;
    return length < INET_ADDRSTRLEN && inet_pton(AF_INET, text, &address) == 1;
}

static inline bool is_ipv6_address(const char *text, size_t length) {
    struct in6_addr address;
    return length < INET6_ADDRSTRLEN && inet_pton(AF_INET6, text, &address) == 1;
}

#endif
