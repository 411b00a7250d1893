/* The user's folders on Linux. */
#include "base/os/environment.h"

#include <pwd.h>
#include <unistd.h>

const char *environment_home_folder(void) {
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : NULL;
}

const char *environment_temporary_folder(void) {
    return "/tmp";
}
