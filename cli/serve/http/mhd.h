/* The part of libmicrohttpd that the server uses. */
#ifndef CLI_SERVE_HTTP_MHD_H
#define CLI_SERVE_HTTP_MHD_H

#include <microhttpd.h>

#include "cli/library.h"

/* clang-format off */
#define MHD_FUNCTIONS(X) \
    X(MHD_, start_daemon) \
    X(MHD_, stop_daemon) \
    X(MHD_, lookup_connection_value) \
    X(MHD_, get_connection_info) \
    X(MHD_, create_post_processor) \
    X(MHD_, post_process) \
    X(MHD_, destroy_post_processor) \
    X(MHD_, create_response_from_buffer) \
    X(MHD_, create_response_from_callback) \
    X(MHD_, add_response_header) \
    X(MHD_, queue_response) \
    X(MHD_, destroy_response)
/* clang-format on */

typedef struct {
    MHD_FUNCTIONS(LIBRARY_POINTER)
} Mhd;

/* Filled by mhd_load. */
extern Mhd mhd;

bool mhd_load(Error *error);

#endif
