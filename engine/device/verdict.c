/* A verdict's file holds one line. Anything else in it counts as no verdict. */
#include "engine/device/verdict.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/os/build_id.h"
#include "base/os/file.h"
#include "engine/cache/disk_cache.h"

static const char *const LINES[] = {"", "begun\n", "begun again\n", "failed\n", "passed\n"};

/* Returns the file, locked, or -1. */
static int open_verdict(const Gpu *gpu, const char *cache_dir, OpenMode mode) {
    if (!cache_dir)
        return -1;
    char text[DEVICE_NAME + 2 * GPU_NAME + 2];
    int length =
        snprintf(text, sizeof text, "%s\n%s\n%s", gpu->name, gpu->is.name, gpu->is.driver_version);
    uint64_t key = XXH3_64bits_withSeed(text, (size_t)length, build_id());
    if (mode == OPEN_UPDATE)
        disk_cache_make_room(cache_dir, CACHE_KERNELS, 0);
    int file = file_open(disk_cache_path(cache_dir, CACHE_KERNELS, key, "test").text, mode);
    if (file >= 0)
        file_lock(file, mode == OPEN_UPDATE);
    return file;
}

static Verdict read_verdict(int file) {
    char line[32] = "";
    if (file >= 0 && file_read_at(file, line, sizeof line - 1, 0) > 0)
        for (Verdict verdict = CUT_SHORT; verdict <= TEST_PASSED; verdict++)
            if (strcmp(line, LINES[verdict]) == 0)
                return verdict;
    return UNTESTED;
}

static bool write_verdict(int file, Verdict verdict) {
    return file >= 0 && file_truncate(file, 0) &&
           file_write_at(file, LINES[verdict], strlen(LINES[verdict]), 0);
}

Verdict verdict_recall(const Gpu *gpu, const char *cache_dir) {
    int file = open_verdict(gpu, cache_dir, OPEN_READ);
    Verdict verdict = read_verdict(file);
    file_close(file);
    return verdict;
}

static const char *first_failure(const GpuReport *report) {
    for (const GpuCheck *check = report->checks; check < report->checks + report->count; check++)
        if (!check->passed && gpu_check_counts(report, check))
            return check->name;
    return NULL;
}

static Verdict run_test(const Gpu *gpu, const char *cache_dir, int file, GpuReport *report,
                        Error *error) {
    Verdict verdict = read_verdict(file);
    verdict = verdict == CUT_SHORT || verdict == CUT_SHORT_AGAIN ? CUT_SHORT_AGAIN : CUT_SHORT;
    write_verdict(file, verdict);
    *report = (GpuReport){0};
    Driver *driver = gpu_open(gpu, cache_dir, error);
    if (!driver)
        return verdict;
    if (gpu_self_test(driver, report)) {
        verdict = TEST_PASSED;
    } else if (driver_failed(driver) || !first_failure(report)) {
        error_set_as(error, EXTRACT_ERROR_DEVICE, "%s: %s", gpu->name,
                     driver_failed(driver) ? driver->failure : "no memory for the self-test");
    } else {
        verdict = TEST_FAILED;
        error_set_as(error, EXTRACT_ERROR_DEVICE,
                     "%s failed its self-test at '%s'; update its driver, and see the device test",
                     gpu->name, first_failure(report));
    }
    driver->ops->close(driver);
    write_verdict(file, verdict);
    return verdict;
}

Verdict verdict_test(const Gpu *gpu, const char *cache_dir, GpuReport *report, Error *error) {
    int file = open_verdict(gpu, cache_dir, OPEN_UPDATE);
    Verdict verdict = run_test(gpu, cache_dir, file, report, error);
    file_close(file);
    return verdict;
}

bool verdict_trusts(const Gpu *gpu, const char *cache_dir, Error *error) {
    if (verdict_recall(gpu, cache_dir) == TEST_PASSED)
        return true;
    int file = open_verdict(gpu, cache_dir, OPEN_UPDATE);
    Verdict verdict = read_verdict(file);
    GpuReport report;
    if (verdict == UNTESTED || verdict == CUT_SHORT)
        verdict = run_test(gpu, cache_dir, file, &report, error);
    else
        error_set_as(error, EXTRACT_ERROR_DEVICE,
                     "%s %s its self-test earlier; the device test tries again", gpu->name,
                     verdict == TEST_FAILED ? "failed" : "did not finish");
    file_close(file);
    return verdict == TEST_PASSED;
}
