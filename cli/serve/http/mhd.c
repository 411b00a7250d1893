/* Opens libmicrohttpd. */
#include "cli/serve/http/mhd.h"

Mhd mhd;

bool mhd_load(Error *error) {
    static const char *const names[] = {MHD_FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load("libmicrohttpd.so.12", "install the package libmicrohttpd12", names, &mhd,
                        error);
}
