/* The file of compiled kernels: the driver's binary, then its checksum. Its name is a hash of all
 * that the binary depends on. */
#include "kernels/gpu/ze/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "kernels/gpu/code.h"

/* These kernels would spill from 128 registers. Asking for 256 halves a core's threads, so the
 * others do without. Part of a name will do. tests/tools/check_isa.py reads the lists. */
#define LARGE_FLAG " -ze-opt-large-grf-kernel "
#define LARGE(kernel) LARGE_FLAG #kernel
static const char FLAGS_16[] = LARGE(wide_matrix) LARGE(slim_matrix) LARGE(bytes_matrix)
    LARGE(prepare_chunks_matrix) LARGE(scan_chunks_matrix) LARGE(recur);
static const char FLAGS_8[] = LARGE(wide_matrix) LARGE(slim_matrix) LARGE(bytes_matrix)
    LARGE(prepare_chunks_matrix) LARGE(scan_chunks_matrix) LARGE(attend_matrix) LARGE(attend_plain)
        LARGE(attend_bytes) LARGE(attend_wide) LARGE(recur);
/* With Debian 12's driver these spill too. Knowing that spares it a second compilation. */
static const char DEBIAN_12_DRIVER[] = "1.3.24595";
static const char DEBIAN_12_FLAGS[] = LARGE(several_dot);

enum { FILE_VERSION = 2, MAX_FILE_BYTES = 1 << 30, MAX_FLAG_BYTES = 64 };

typedef struct {
    ze_context_handle_t context;
    ze_device_handle_t device;
    const char *flags;
    uint64_t key;
    char path[MAX_PATH_BYTES];
} Compiler;

static uint64_t make_key(const GpuDevice *device, const char *flags, GpuCode code) {
    char text[3 * MAX_GPU_NAME + sizeof FLAGS_8 + sizeof FLAGS_16];
    int length = snprintf(text, sizeof text, "%d\n%s\n%s\n%s", FILE_VERSION, device->name,
                          device->driver_version, flags);
    return XXH3_64bits_withSeed(code.bytes, code.size, XXH3_64bits(text, (size_t)length));
}

static ze_result_t create(const Compiler *compiler, ze_module_format_t format, GpuCode code,
                          ze_module_handle_t *module, ze_module_build_log_handle_t *log) {
    ze_module_desc_t description = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = format,
                                    .inputSize = code.size,
                                    .pInputModule = code.bytes,
                                    .pBuildFlags = compiler->flags};
    return ze.ModuleCreate(compiler->context, compiler->device, &description, module, log);
}

/* A driver may crash on a damaged binary, so it sees only one whose checksum is right. */
static ze_module_handle_t load_kept(const Compiler *compiler) {
    int file = file_open(compiler->path, OPEN_READ);
    if (file < 0)
        return NULL;
    uint64_t checksum;
    FileInfo info;
    bool plausible =
        file_info(file, &info) && info.bytes > sizeof checksum && info.bytes < MAX_FILE_BYTES;
    size_t size = plausible ? info.bytes - sizeof checksum : 0;
    uint8_t *binary = plausible ? malloc(size) : NULL;
    ze_module_handle_t module = NULL;
    bool loaded = binary && file_read_at(file, binary, size, 0) == (ptrdiff_t)size &&
                  file_read_at(file, &checksum, sizeof checksum, size) == sizeof checksum &&
                  checksum == XXH3_64bits_withSeed(binary, size, compiler->key) &&
                  create(compiler, ZE_MODULE_FORMAT_NATIVE, (GpuCode){binary, size}, &module,
                         NULL) == ZE_RESULT_SUCCESS;
    free(binary);
    file_close(file);
    return loaded ? module : NULL;
}

static void write_whole(const char *path, const void *bytes, size_t size) {
    char partial[MAX_PATH_BYTES + 16];
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int file = file_create_unique(partial);
    if (file < 0)
        return;
    bool written = file_write_at(file, bytes, size, 0);
    if (!file_close(file) || !written || !path_rename(partial, path))
        path_remove(partial);
}

/* If this fails, the next start compiles again. */
static void keep(const Compiler *compiler, ze_module_handle_t module) {
    size_t size = 0;
    if (ze.ModuleGetNativeBinary(module, &size, NULL) != ZE_RESULT_SUCCESS)
        return;
    uint8_t *bytes = malloc(size + sizeof(uint64_t));
    if (bytes && ze.ModuleGetNativeBinary(module, &size, bytes) == ZE_RESULT_SUCCESS) {
        uint64_t checksum = XXH3_64bits_withSeed(bytes, size, compiler->key);
        memcpy(bytes + size, &checksum, sizeof checksum);
        write_whole(compiler->path, bytes, size + sizeof checksum);
    }
    free(bytes);
}

static void report_build(Driver *d, ze_result_t status, ze_module_build_log_handle_t log) {
    size_t size = 0;
    char *text = log && ze.ModuleBuildLogGetString(log, &size, NULL) == ZE_RESULT_SUCCESS
                     ? calloc(size + 1, 1)
                     : NULL;
    if (text)
        ze.ModuleBuildLogGetString(log, &size, text);
    char *error = text ? strcasestr(text, "error") : NULL;
    driver_fail(
        d,
        "the driver cannot compile the kernels (status 0x%x, %.250s); update " ZE_DRIVER_PACKAGE
        ", or use the CPU back end",
        (unsigned)status, error ? strsep(&error, "\n") : "no log");
    free(text);
}

static ze_module_handle_t compile_once(Driver *d, const Compiler *compiler, GpuCode code) {
    ze_module_handle_t module = NULL;
    ze_module_build_log_handle_t log = NULL;
    ze_result_t status = create(compiler, ZE_MODULE_FORMAT_IL_SPIRV, code, &module, &log);
    if (status != ZE_RESULT_SUCCESS)
        report_build(d, status, log);
    if (log)
        ze.ModuleBuildLogDestroy(log);
    return status == ZE_RESULT_SUCCESS ? module : NULL;
}

ze_kernel_properties_t ze_kernel_properties(ze_module_handle_t module, KernelId id) {
    ze_kernel_desc_t description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                    .pKernelName = GPU_KERNEL_NAMES[id]};
    ze_kernel_properties_t is = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    ze_kernel_handle_t kernel;
    if (ze.KernelCreate(module, &description, &kernel) == ZE_RESULT_SUCCESS) {
        ze.KernelGetProperties(kernel, &is);
        ze.KernelDestroy(kernel);
    }
    return is;
}

/* Which further kernels spill depends on the compiler's release. If any does, the module is
 * compiled again with 256 registers for those too. */
static ze_module_handle_t compile(Driver *d, const Compiler *compiler, GpuCode code) {
    char flags[sizeof FLAGS_8 + sizeof FLAGS_16 + sizeof DEBIAN_12_FLAGS +
               (size_t)KERNEL_COUNT * MAX_FLAG_BYTES];
    bool is_debian_12 = strcmp(d->device.driver_version, DEBIAN_12_DRIVER) == 0;
    char *known = stpcpy(stpcpy(flags, compiler->flags), is_debian_12 ? DEBIAN_12_FLAGS : "");
    Compiler adapted = *compiler;
    adapted.flags = flags;
    ze_module_handle_t module = compile_once(d, &adapted, code);
    char *end = known;
    for (KernelId id = 0; module && id < KERNEL_COUNT; id++)
        if (ze_kernel_properties(module, id).spillMemSize > 0 &&
            !strstr(flags, GPU_KERNEL_NAMES[id]))
            end += snprintf(end, MAX_FLAG_BYTES, LARGE_FLAG "%s", GPU_KERNEL_NAMES[id]);
    if (end == known)
        return module;
    ze.ModuleDestroy(module);
    return compile_once(d, &adapted, code);
}

ze_module_handle_t ze_module_load(Driver *d, ze_context_handle_t context, const ZeDevice *device,
                                  const char *folder) {
    GpuCode code = gpu_spirv(d->device.width);
    const char *flags = d->device.width == 8 ? FLAGS_8 : FLAGS_16;
    Compiler compiler = {context, device->handle, flags, make_key(&d->device, flags, code), ""};
    if (!folder)
        return compile(d, &compiler, code);
    snprintf(compiler.path, sizeof compiler.path, "%s/%016" PRIx64 ".ze", folder, compiler.key);
    ze_module_handle_t module = load_kept(&compiler);
    if (!module && (module = compile(d, &compiler, code)))
        keep(&compiler, module);
    return module;
}
