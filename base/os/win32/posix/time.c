/* Clocks and sleep. */
#include "base/os/win32/api.h"

enum { HIGH_RESOLUTION_TIMER = 2 };

static const int64_t NANOSECONDS = 1000000000;

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (clock == CLOCK_REALTIME)
        return _timespec64_get((struct _timespec64 *)now, TIME_UTC) ? 0 : -1;
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    *now = (struct timespec){ticks.QuadPart / rate.QuadPart,
                             (long)(ticks.QuadPart % rate.QuadPart * NANOSECONDS / rate.QuadPart)};
    return 0;
}

/* Sleep waits for the system's next tick, up to 16 ms away: longer than a GPU's whole step. */
int nanosleep(const struct timespec *time, struct timespec *left) {
    (void)left;
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (!timer)
        return api_fail();
    LARGE_INTEGER relative = {.QuadPart = -(time->tv_sec * NANOSECONDS + time->tv_nsec) / 100};
    if (SetWaitableTimer(timer, &relative, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
    return 0;
}
