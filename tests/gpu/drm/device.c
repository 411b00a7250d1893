/* The cards, and the calls of the C library through which a driver reaches one. */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libdrm/drm.h>
#include <linux/fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/gpu/drm/drm.h"

#define EXPORTED __attribute__((visibility("default")))
#define GIB(count) ((uint64_t)(count) << 30)

static const Card CARDS[] = {
    {"a770", "i915", 0x56a0, 8, 8, 32, 16, GIB(16), GIB(3), i915_ioctl},
    {"b580", "xe", 0xe20b, 0, 5, 20, 8, GIB(12), GIB(3), xe_ioctl},
};

void die(const char *reason, uint64_t value) {
    fprintf(stderr, "DRM stand-in: %s (0x%" PRIx64 ")\n", reason, value);
    abort();
}

const Card *card(void) {
    const char *name = getenv("DRM_TEST_CARD");
    for (size_t i = 0; name && i < sizeof CARDS / sizeof *CARDS; i++)
        if (strcmp(name, CARDS[i].name) == 0)
            return &CARDS[i];
    die("DRM_TEST_CARD names no card", 0);
}

uint32_t new_id(void) {
    static uint32_t last;
    return ++last;
}

size_t hardware_table(void *out) {
    enum { SLICES = 1, CORES, EUS_PER_CORE, THREADS_PER_EU = 15, LOCAL_KIB = 65 };
    const uint32_t table[][3] = {{SLICES, 1, card()->slices},
                                 {CORES, 1, card()->cores},
                                 {EUS_PER_CORE, 1, card()->eus_per_core},
                                 {THREADS_PER_EU, 1, 8},
                                 {LOCAL_KIB, 1, 128}};
    if (out)
        memcpy(out, table, sizeof table);
    return sizeof table;
}

static bool is_device_path(const char *path) {
    return strncmp(path, "/dev/dri/", strlen("/dev/dri/")) == 0;
}

/* The machine's own cards are hidden. */
static int open_path(const char *path, int flags, unsigned mode) {
    if (!is_device_path(path))
        return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (strcmp(path, "/dev/dri/renderD128") == 0)
        return dup(memory_file());
    errno = ENOENT;
    return -1;
}

EXPORTED int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & (O_CREAT | __O_TMPFILE) ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    return open_path(path, flags, mode);
}

EXPORTED int open_checked(const char *path, int flags) __asm__("__open_2");
int open_checked(const char *path, int flags) {
    return open_path(path, flags, 0);
}

EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORTED int open64_checked(const char *path, int flags) __asm__("__open64_2")
    __attribute__((alias("__open_2")));

EXPORTED DIR *opendir(const char *name) {
    int file = open_path(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    return file < 0 ? NULL : fdopendir(file);
}

static int answer(unsigned long request, void *argument) {
    if (request == DRM_IOCTL_VERSION) {
        struct drm_version *version = argument;
        strncpy(version->name, card()->kernel_driver, version->name_len);
        version->name_len = strlen(card()->kernel_driver);
        return 0;
    }
    if (request == DRM_IOCTL_GEM_CLOSE) {
        object_close(((struct drm_gem_close *)argument)->handle);
        return 0;
    }
    unsigned number = _IOC_NR(request);
    return number < DRM_COMMAND_BASE ? EINVAL : card()->ioctl(number - DRM_COMMAND_BASE, argument);
}

EXPORTED int ioctl(int file, unsigned long request, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return (int)syscall(SYS_ioctl, file, request, argument);
    pthread_mutex_lock(&lock);
    int error = answer((uint32_t)request, argument);
    pthread_mutex_unlock(&lock);
    errno = error;
    return error ? -1 : 0;
}
