/* The user's folders on Windows. */
#include "base/os/environment.h"

const char *environment_home_folder(void) {
    return getenv("USERPROFILE");
}

const char *environment_temporary_folder(void) {
    const char *folder = getenv("TEMP");
    return folder ? folder : ".";
}
