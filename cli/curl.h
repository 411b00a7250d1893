/* The part of libcurl that `pull` and --server use. */
#ifndef CLI_CURL_H
#define CLI_CURL_H

#include <curl/curl.h>

#include "base/os/system.h"
#include "cli/library.h"

/* clang-format off */
#define CURL_FUNCTIONS(X) \
    X(curl_, easy_init) \
    X(curl_, easy_setopt) \
    X(curl_, easy_perform) \
    X(curl_, easy_getinfo) \
    X(curl_, easy_strerror) \
    X(curl_, easy_cleanup) \
    X(curl_, multi_init) \
    X(curl_, multi_add_handle) \
    X(curl_, multi_remove_handle) \
    X(curl_, multi_perform) \
    X(curl_, multi_poll) \
    X(curl_, multi_info_read) \
    X(curl_, multi_cleanup) \
    X(curl_, getdate) \
    X(curl_, slist_append) \
    X(curl_, slist_free_all)
/* clang-format on */

typedef struct {
    CURL_FUNCTIONS(LIBRARY_POINTER)
} Curl;

static inline bool curl_load(Curl *curl, Error *error) {
    static const char *const names[] = {CURL_FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load(BY_SYSTEM("libcurl.so.4", "libcurl.dll"),
                        BY_SYSTEM("install the package libcurl4", "unpack the whole zip again"),
                        names, curl, error);
}

#endif
