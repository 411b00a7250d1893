/* A wait sleeps between its polls, except at its start and around its expected end. Short copies
 * end in the first spin, and decode steps, which take equally long, in the second. */
#include "kernels/gpu/wait.h"

#include <math.h>

#include "base/os/clock.h"
#include "kernels/gpu/driver.h"

#define SPIN_SECONDS 150e-6 /* at the start, and on each side of the expected end */
#define MIN_SLEEP 50e-6
#define MAX_SLEEP 5e-3
#define SLEEP_SHARE (1.0 / 32) /* of the time waited: the most that an unexpected end is late */

void wait_begin(Wait *wait) {
    double expected = wait->elapsed > SPIN_SECONDS ? wait->elapsed : wait->expected;
    *wait = (Wait){.start = clock_seconds(), .expected = expected};
}

bool wait_pause(Wait *wait) {
    double elapsed = clock_seconds() - wait->start;
    double early = wait->expected - elapsed;
    if (elapsed > SPIN_SECONDS && fabs(early) > SPIN_SECONDS) {
        double seconds = fmin(fmax(elapsed * SLEEP_SHARE, MIN_SLEEP), MAX_SLEEP);
        seconds = early > 0 ? fmin(seconds, early - SPIN_SECONDS) : seconds;
        clock_sleep(seconds);
    }
    wait->elapsed = clock_seconds() - wait->start;
    return elapsed < MAX_WAIT_SECONDS;
}
