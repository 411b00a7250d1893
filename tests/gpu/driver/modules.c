/* Modules and kernels. A native binary is the driver's version, then the SPIR-V. */
#include <stdio.h>
#include <string.h>

#include "tests/gpu/driver/driver.h"

static const uint32_t SPIRV_MAGIC = 0x07230203;
static const char BUILD_LOG[] = "warning: a test\nerror: the test driver refuses\nand more";

struct _ze_module_handle_t {
    ze_context_handle_t context;
    uint32_t *binary;
    size_t spirv_size;
    cl_program program; /* once a kernel is wanted */
    unsigned kernels;
};

static struct _ze_module_build_log_handle_t { char unused; } the_log;

static ze_result_t module_create(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_module_desc_t *description, ze_module_handle_t *out,
                                 ze_module_build_log_handle_t *log) {
    bool is_native = description->format == ZE_MODULE_FORMAT_NATIVE;
    uint32_t version = driver_version();
    size_t skipped = is_native ? sizeof version : 0;
    const uint8_t *spirv = description->pInputModule + skipped;
    bool enlarges = !is_native && strstr(description->pBuildFlags, "-large-grf-kernel embed");
    log_event(device, is_native ? "load" : enlarges ? "recompile" : "compile");
    if (log)
        *log = &the_log;
    require(memcmp(spirv, &SPIRV_MAGIC, sizeof SPIRV_MAGIC) == 0, "a damaged module");
    require(memcmp(description->pInputModule, &version, skipped) == 0, "another driver's module");
    if (fault(is_native ? "load" : "compile", device))
        return is_native ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY
                         : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    adopt(context, device);
    ze_module_handle_t module = NEW(*out);
    module->context = context;
    module->spirv_size = description->inputSize - skipped;
    module->binary = must(malloc(sizeof version + module->spirv_size));
    module->binary[0] = version;
    memcpy(module->binary + 1, spirv, module->spirv_size);
    return OK;
}

static ze_result_t module_binary(ze_module_handle_t module, size_t *size, uint8_t *out) {
    *size = sizeof *module->binary + module->spirv_size;
    if (out)
        memcpy(out, module->binary, *size);
    return OK;
}

static ze_result_t module_destroy(ze_module_handle_t module) {
    require(module->kernels == 0, "a module was destroyed before its kernels");
    module->context->objects--;
    if (module->program)
        clReleaseProgram(module->program);
    free(module->binary);
    free(module);
    return OK;
}

static ze_result_t log_text(ze_module_build_log_handle_t log, size_t *size, char *out) {
    if (out)
        snprintf(out, *size, "%s", BUILD_LOG);
    *size = sizeof BUILD_LOG;
    return OK;
}

static ze_result_t log_destroy(ze_module_build_log_handle_t log) {
    return OK;
}

static ze_result_t kernel_create(ze_module_handle_t module, const ze_kernel_desc_t *description,
                                 ze_kernel_handle_t *out) {
    if (!module->program)
        module->program = compile_module(module->binary + 1, module->spirv_size,
                                         module->context->device->chip->width);
    cl_kernel compiled = clCreateKernel(module->program, description->pKernelName, NULL);
    if (!compiled)
        return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    NEW(*out)->compiled = compiled;
    (*out)->module = module;
    (*out)->uses_xmx = strstr(description->pKernelName, "_matrix");
    (*out)->is_embedding = strcmp(description->pKernelName, "embed") == 0;
    module->kernels++;
    return OK;
}

static ze_result_t kernel_destroy(ze_kernel_handle_t kernel) {
    kernel->module->kernels--;
    clReleaseKernel(kernel->compiled);
    free(kernel);
    return OK;
}

static ze_result_t kernel_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *out) {
    out->spillMemSize = kernel->is_embedding && fault("spill", NULL) ? 64 : 0;
    return OK;
}

static ze_result_t kernel_group_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                     uint32_t z) {
    kernel->threads = x;
    return x <= 1024 && y == 1 && z == 1 ? OK : ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
}

static ze_result_t kernel_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                   const void *value) {
    kernel->has_argument = clSetKernelArg(kernel->compiled, index, size, value) == CL_SUCCESS;
    return kernel->has_argument ? OK : ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
}

static ze_result_t kernel_indirect_access(ze_kernel_handle_t kernel,
                                          ze_kernel_indirect_access_flags_t flags) {
    kernel->has_indirect_access = flags & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
    return OK;
}

TABLE(ze, Module, module, .pfnCreate = module_create, .pfnDestroy = module_destroy,
      .pfnGetNativeBinary = module_binary)
TABLE(ze, ModuleBuildLog, module_build_log, .pfnGetString = log_text, .pfnDestroy = log_destroy)
TABLE(ze, Kernel, kernel, .pfnCreate = kernel_create, .pfnDestroy = kernel_destroy,
      .pfnGetProperties = kernel_properties, .pfnSetGroupSize = kernel_group_size,
      .pfnSetArgumentValue = kernel_argument, .pfnSetIndirectAccess = kernel_indirect_access)
