/* The built-in profile, embedded. `make profile` fits it. */
#include <string.h>

#include "base/os/embed.h"
#include "base/os/thread.h"
#include "extraction/profile/profile.h"

EMBED_TEXT(builtin_profile, "extraction/profile/builtin.json");

const ExtractProfile *profile_builtin(void) {
    static Mutex mutex = MUTEX_INIT;
    static const ExtractProfile *parsed;
    Error unused;
    mutex_lock(&mutex);
    if (!parsed)
        parsed = extract_profile_parse(builtin_profile, strlen(builtin_profile), &unused);
    const ExtractProfile *profile = parsed;
    mutex_unlock(&mutex);
    return profile;
}
