/* The version of the library in use. */
#include "base/public.h"

const char *extract_version(void) {
    return EXTRACT_VERSION;
}
