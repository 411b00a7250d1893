/* The built-in profile, embedded. `make profile` fits it. */
#include <string.h>

#include "base/os/thread.h"
#include "extraction/profile/profile.h"

__asm__(".pushsection .rodata\nbuiltin_profile: .incbin \"extraction/profile/builtin.json\"\n"
        ".byte 0\n.popsection");
__attribute__((visibility("hidden"))) extern const char builtin_profile[];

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
