/* Adds up the energy counters of a model's GPUs and of the CPU.
 *
 * A figure that lacked a device which ran the model would mislead, so then there is none. Beside a
 * card, the CPU may be left out. A thread reads the counters that wrap around, which the fastest
 * do in minutes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "engine/device/choice.h"

enum { MAX_CPU_COUNTERS = 64 };

static const double POLL_SECONDS = 0.5;
/* A counter that seems to have moved faster was reset, as by a suspend. */
static const double MAX_WATTS = 5000;

typedef struct {
    EnergyCounter counter;
    char device[MAX_DEVICE_NAME];
    uint64_t last, sum; /* microjoules */
    double last_time;
    const char *fault; /* why the sum is of no use, or NULL */
} Reading;

struct ExtractMeter {
    Reading readings[MAX_CPU_COUNTERS + MAX_GPUS]; /* the CPU's first */
    size_t count, cpu_count;
    bool needs_cpu;             /* the model runs in its package */
    Error cpu_problem, problem; /* the second leaves no figure */
    double start_time;

    Thread poller;
    Mutex mutex;
    CondVar stopping;
    bool is_polling;
};

static void add_counter(ExtractMeter *meter, const char *device, EnergyCounter counter) {
    Reading *reading = &meter->readings[meter->count++];
    reading->counter = counter;
    snprintf(reading->device, sizeof reading->device, "%s", device);
}

static void add_cpu(ExtractMeter *meter) {
    EnergyCounter counters[MAX_CPU_COUNTERS];
    meter->cpu_count = cpu_energy_counters(counters, MAX_CPU_COUNTERS, &meter->cpu_problem);
    for (size_t i = 0; i < meter->cpu_count; i++)
        add_counter(meter, "cpu", counters[i]);
}

/* An integrated GPU lies in the CPU's package, so its own counter would count it twice. */
static void add_gpu(ExtractMeter *meter, const Gpu *gpu) {
    const Vendor *vendor = GPU_VENDORS;
    while (vendor->api != gpu->info.api)
        vendor++;
    EnergyCounter counter;
    Error why;
    bool is_covered = gpu->info.is_integrated && meter->cpu_count > 0;
    if (!is_covered && vendor->energy_counter(gpu->info.index, &counter, &why))
        add_counter(meter, gpu->name, counter);
    else if (gpu->info.is_integrated)
        meter->needs_cpu = true;
    else
        error_set(&meter->problem, "%s: %s", gpu->name, why.message);
}

static void advance(Reading *reading) {
    const EnergyCounter *counter = &reading->counter;
    uint64_t now;
    if (!counter->read(counter, &now)) {
        reading->fault = "could no longer be read; measure again";
        return;
    }
    double seconds = clock_seconds() - reading->last_time;
    uint64_t step = now - reading->last + (now < reading->last ? counter->range : 0);
    if ((double)step / 1e6 > MAX_WATTS * (seconds + POLL_SECONDS))
        reading->fault = "was reset; measure again";
    reading->sum += step;
    reading->last = now;
    reading->last_time += seconds;
}

static void *poll_counters(void *argument) {
    ExtractMeter *meter = argument;
    mutex_lock(&meter->mutex);
    while (meter->is_polling) {
        condvar_wait_for(&meter->stopping, &meter->mutex, POLL_SECONDS);
        for (size_t i = 0; meter->is_polling && i < meter->count; i++)
            if (meter->readings[i].counter.range)
                advance(&meter->readings[i]);
    }
    mutex_unlock(&meter->mutex);
    return NULL;
}

ExtractMeter *extract_meter_start(const char *device) {
    ExtractMeter *meter = malloc(sizeof *meter);
    if (!meter)
        return NULL;
    *meter = (ExtractMeter){.mutex = MUTEX_INIT, .stopping = CONDVAR_INIT};
    DeviceChoice choice;
    if (!device_choose(device, &choice, &meter->problem))
        return meter;
    if (choice.is_automatic) {
        error_set(&meter->problem, "'auto' does not say what to measure; name the model's device");
        return meter;
    }
    meter->needs_cpu = choice.count == 0;
    add_cpu(meter);
    for (size_t i = 0; i < choice.count; i++)
        add_gpu(meter, &choice.gpus[i]);
    meter->start_time = clock_seconds();
    for (Reading *reading = meter->readings; reading < meter->readings + meter->count; reading++) {
        if (!reading->counter.read(&reading->counter, &reading->last))
            reading->fault = "could no longer be read; measure again";
        reading->last_time = meter->start_time;
    }
    meter->is_polling = meter->count > 0;
    if (meter->is_polling && !thread_start(&meter->poller, poll_counters, meter)) {
        meter->is_polling = false;
        error_set(&meter->problem, "no thread could be started to read the counters; end others");
    }
    return meter;
}

static void stop_polling(ExtractMeter *meter) {
    if (!meter->is_polling)
        return;
    mutex_lock(&meter->mutex);
    meter->is_polling = false;
    condvar_signal(&meter->stopping);
    mutex_unlock(&meter->mutex);
    thread_join(meter->poller);
}

/* Some CPUs without a sensor for their memory still show its counter. */
static bool is_absent(const Reading *reading) {
    return reading->sum == 0 && strcmp(reading->counter.domain, "dram") == 0;
}

static void take_last_readings(ExtractMeter *meter) {
    double seconds = clock_seconds() - meter->start_time;
    for (size_t i = 0; i < meter->count; i++) {
        Reading *reading = &meter->readings[i];
        advance(reading);
        if (reading->sum == 0 && !reading->fault && !is_absent(reading))
            reading->fault = "stands still, as in some virtual machines; measure on the host";
        Error why = {0};
        if (seconds < reading->counter.min_seconds)
            error_set(&why, "its counter needs %g s of work; measure more documents or repeats",
                      reading->counter.min_seconds);
        else if (reading->fault)
            error_set(&why, "its %s's counter %s", reading->counter.domain, reading->fault);
        if (*why.message && i < meter->cpu_count)
            meter->cpu_problem = why;
        else if (*why.message && !*meter->problem.message)
            error_set(&meter->problem, "%s: %s", reading->device, why.message);
    }
}

/* The sockets of a CPU make one part. */
static void add_part(ExtractEnergy *energy, const Reading *reading, size_t documents) {
    ExtractEnergyPart own = {0};
    snprintf(own.name, sizeof own.name, "%s %s", reading->device, reading->counter.domain);
    ExtractEnergyPart *part = energy->parts;
    while (part < energy->parts + energy->part_count && strcmp(part->name, own.name) != 0)
        part++;
    if (part == energy->parts + energy->part_count)
        energy->parts[energy->part_count++] = own;
    double joules = (double)reading->sum / 1e6 / (double)documents;
    part->joules += joules;
    energy->joules += joules;
}

static void add_up(const ExtractMeter *meter, size_t documents, ExtractEnergy *energy) {
    _Static_assert(EXTRACT_MAX_ENERGY_PARTS >= MAX_GPUS + 2, "each GPU, the packages and the DRAM");
    const char *cpu_problem = meter->cpu_problem.message;
    if (*meter->problem.message) {
        energy->problem = meter->problem;
    } else if (*cpu_problem && meter->needs_cpu) {
        error_set(&energy->problem, "cpu: %s", cpu_problem);
    } else if (documents == 0) {
        error_set(&energy->problem, "there were no documents");
    } else {
        if (*cpu_problem)
            error_set(&energy->problem, "cpu: %s", cpu_problem);
        energy->joules = 0;
        for (size_t i = *cpu_problem ? meter->cpu_count : 0; i < meter->count; i++)
            if (!is_absent(&meter->readings[i]))
                add_part(energy, &meter->readings[i], documents);
    }
}

void extract_meter_stop(ExtractMeter *meter, size_t documents, ExtractEnergy *energy) {
    *energy = (ExtractEnergy){.joules = NAN};
    if (!meter) {
        (void)fail_memory(&energy->problem);
        return;
    }
    stop_polling(meter);
    take_last_readings(meter);
    add_up(meter, documents, energy);
    free(meter);
}
