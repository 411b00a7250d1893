/* The status file holds one line. Any other content counts as untested. */
#include "engine/device/self_test.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/os/build_id.h"
#include "base/os/file.h"
#include "engine/cache/disk_cache.h"

static const char *const LINES[] = {"", "begun\n", "begun again\n", "failed\n", "passed\n"};

/* Returns the file, locked, or -1. */
static int open_status(const Gpu *gpu, const char *cache_dir, OpenMode mode) {
    if (!cache_dir)
        return -1;
    char text[MAX_DEVICE_NAME + 2 * MAX_GPU_NAME + 2];
    int length = snprintf(text, sizeof text, "%s\n%s\n%s", gpu->name, gpu->info.name,
                          gpu->info.driver_version);
    uint64_t key = XXH3_64bits_withSeed(text, (size_t)length, build_id());
    if (mode == OPEN_UPDATE)
        disk_cache_make_room(cache_dir, CACHE_KERNELS, 0);
    int file = file_open(disk_cache_path(cache_dir, CACHE_KERNELS, key, "test").text, mode);
    if (file >= 0)
        file_lock(file, mode == OPEN_UPDATE);
    return file;
}

static SelfTestStatus read_status(int file) {
    char line[32] = "";
    if (file >= 0 && file_read_at(file, line, sizeof line - 1, 0) > 0)
        for (SelfTestStatus status = UNFINISHED; status <= TEST_PASSED; status++)
            if (strcmp(line, LINES[status]) == 0)
                return status;
    return UNTESTED;
}

static bool write_status(int file, SelfTestStatus status) {
    return file >= 0 && file_truncate(file, 0) &&
           file_write_at(file, LINES[status], strlen(LINES[status]), 0);
}

SelfTestStatus self_test_status(const Gpu *gpu, const char *cache_dir) {
    int file = open_status(gpu, cache_dir, OPEN_READ);
    SelfTestStatus status = read_status(file);
    file_close(file);
    return status;
}

static const char *first_failure(const GpuReport *report) {
    for (const GpuCheck *check = report->checks; check < report->checks + report->count; check++)
        if (!check->passed && gpu_check_counts(report, check))
            return check->name;
    return NULL;
}

static SelfTestStatus run_test(const Gpu *gpu, const char *cache_dir, int file, GpuReport *report,
                               Error *error) {
    SelfTestStatus status = read_status(file);
    status = status == UNFINISHED || status == UNFINISHED_AGAIN ? UNFINISHED_AGAIN : UNFINISHED;
    write_status(file, status);
    *report = (GpuReport){0};
    Driver *driver = gpu_open(gpu, cache_dir, error);
    if (!driver)
        return status;
    if (gpu_self_test(driver, report)) {
        status = TEST_PASSED;
    } else if (driver_failed(driver) || !first_failure(report)) {
        error_set_as(error, EXTRACT_ERROR_DEVICE, "%s: %s", gpu->name,
                     driver_failed(driver) ? driver->failure : "no memory for the self-test");
    } else {
        status = TEST_FAILED;
        error_set_as(error, EXTRACT_ERROR_DEVICE,
                     "%s failed its self-test at '%s'; update its driver, and see the device test",
                     gpu->name, first_failure(report));
    }
    driver->ops->close(driver);
    write_status(file, status);
    return status;
}

SelfTestStatus self_test_run(const Gpu *gpu, const char *cache_dir, GpuReport *report,
                             Error *error) {
    int file = open_status(gpu, cache_dir, OPEN_UPDATE);
    SelfTestStatus status = run_test(gpu, cache_dir, file, report, error);
    file_close(file);
    return status;
}

bool self_test_ensure_passed(const Gpu *gpu, const char *cache_dir, Error *error) {
    if (self_test_status(gpu, cache_dir) == TEST_PASSED)
        return true;
    int file = open_status(gpu, cache_dir, OPEN_UPDATE);
    SelfTestStatus status = read_status(file);
    GpuReport report;
    if (status == UNTESTED || status == UNFINISHED)
        status = run_test(gpu, cache_dir, file, &report, error);
    else
        error_set_as(error, EXTRACT_ERROR_DEVICE,
                     "%s %s its self-test earlier; the device test tries again", gpu->name,
                     status == TEST_FAILED ? "failed" : "did not finish");
    file_close(file);
    return status == TEST_PASSED;
}
