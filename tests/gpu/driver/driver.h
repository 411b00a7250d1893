/* A Level Zero driver for tests. The real loader takes it through ZE_ENABLE_ALT_DRIVERS, and it
 * runs SPIR-V on Intel's OpenCL runtime for CPUs. docs/gpu-kernels.md lists its settings.
 *
 * It is as awkward as Level Zero allows. New memory holds NaNs, and the host cannot touch it.
 * Nothing runs until it is waited for, and commands that no barrier separates then run in reverse.
 * What would be undefined on a real driver aborts. */
#ifndef TESTS_GPU_DRIVER_DRIVER_H
#define TESTS_GPU_DRIVER_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <stdbool.h>
#include <stdlib.h>

#define OK ZE_RESULT_SUCCESS
#define NEW(pointer) ((pointer) = must(calloc(1, sizeof *(pointer))))

/* A newer loader's tables only grow at their end. */
#define TABLE(api, Name, type, ...)                                                                \
    ze_result_t api##Get##Name##ProcAddrTable(ze_api_version_t version,                            \
                                              api##_##type##_dditable_t *table) {                  \
        *table = (api##_##type##_dditable_t){__VA_ARGS__};                                         \
        return OK;                                                                                 \
    }

enum { MAX_DEVICES = 8 };

typedef struct {
    const char *name;
    uint32_t id, width, cores;
    bool has_xmx, is_integrated, is_npu;
} Chip;

typedef struct Allocation {
    struct Allocation *next;
    uint8_t *start, *mapping;
    size_t size, mapped;
    bool is_host;
} Allocation;

struct _ze_device_handle_t {
    const Chip *chip;
    unsigned index;
    size_t used;
    Allocation *allocations;
    bool is_lost, is_hung;
};

struct _ze_context_handle_t {
    ze_device_handle_t device; /* that it was first used with */
    unsigned objects;
};

struct _ze_kernel_handle_t {
    ze_module_handle_t module;
    cl_kernel compiled;
    uint32_t threads;
    bool uses_xmx, is_embedding, has_argument, has_indirect_access;
};

/* settings.c */
void *must(void *pointer) __attribute__((returns_nonnull));
_Noreturn void complain(const char *complaint);
#define require(condition, complaint) ((condition) ? (void)0 : complain(complaint))
size_t setting(const char *name, size_t otherwise);
bool setting_is(const char *name, const char *value);
/* Whether ZE_TEST_FAULT names this kind, and `kind:N` has let N chances pass. */
bool fault(const char *kind, ze_device_handle_t device);
/* Adds a line to the file that ZE_TEST_LOG names. */
void log_event(ze_device_handle_t device, const char *event);
uint32_t driver_version(void);

/* devices.c */
/* Level Zero's way of counting and listing. Returns how many the caller wants written. */
uint32_t wanted(uint32_t *count, uint32_t available, const void *out);
size_t free_bytes(ze_device_handle_t device);
size_t largest_allocation(void);
void adopt(ze_context_handle_t context, ze_device_handle_t device);

/* power.c */
ze_result_t power_domains(zes_device_handle_t device, uint32_t *count, zes_pwr_handle_t *out);

/* memory.c */
bool is_allocated(ze_device_handle_t device, const void *start, size_t size);
void expose_memory(ze_device_handle_t device, bool exposed);

/* compiler.c */
cl_command_queue opencl_queue(void);
/* With software in place of the XMX instructions. */
cl_program compile_module(const void *spirv, size_t size, uint32_t width);

#endif
