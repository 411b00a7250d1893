/* Preloaded, it makes nanosleep advance the monotonic clock instead of sleeping, so that a test
 * need not sit out the wait for a GPU that was reset or hangs. */
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const int64_t SECOND = 1000000000;
static _Thread_local int64_t skipped; /* nanoseconds */

#pragma GCC visibility push(default)

int skip_sleep(const struct timespec *duration, struct timespec *left) __asm__("nanosleep");
int skip_sleep(const struct timespec *duration, struct timespec *left) {
    (void)left;
    skipped += duration->tv_sec * SECOND + duration->tv_nsec;
    return 0;
}

int read_clock(clockid_t clock, struct timespec *now) __asm__("clock_gettime");
int read_clock(clockid_t clock, struct timespec *now) {
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && clock == CLOCK_MONOTONIC) {
        int64_t total = now->tv_sec * SECOND + now->tv_nsec + skipped;
        *now = (struct timespec){total / SECOND, total % SECOND};
    }
    return status;
}
