/* Runs a GPU's self-test, and caches its status for one chip, driver and build of the engine. */
#ifndef ENGINE_DEVICE_SELF_TEST_H
#define ENGINE_DEVICE_SELF_TEST_H

#include "engine/device/choice.h"
#include "kernels/gpu/gpu.h"

/* An unfinished test was interrupted by Ctrl-C, or by a driver that crashed the program. */
typedef enum { UNTESTED, UNFINISHED, UNFINISHED_AGAIN, TEST_FAILED, TEST_PASSED } SelfTestStatus;

static inline bool gpu_check_counts(const GpuReport *report, const GpuCheck *check) {
    return report->matrix_units || !check->uses_matrix_units;
}

/* Without a cache folder, which is NULL, nothing is remembered. */
SelfTestStatus self_test_status(const Gpu *gpu, const char *cache_dir);

/* Runs the test and caches its status. Unless it passed, `error` says why. */
SelfTestStatus self_test_run(const Gpu *gpu, const char *cache_dir, GpuReport *report,
                             Error *error);

/* Whether the test has passed. Runs it if it is untested, or was unfinished once. Processes that
 * start together test once.
 */
bool self_test_ensure_passed(const Gpu *gpu, const char *cache_dir, Error *error);

#endif
