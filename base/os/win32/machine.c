/* Asks Windows for the cores and the memory. */
#include "base/os/machine.h"

#include "base/os/shared_library.h"
#include "base/os/win32/api.h"

enum { MAX_RELATIONS = 1024 };

/* Within this process's group of up to 64 processors. */
int machine_threads(void) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION relations[MAX_RELATIONS];
    DWORD bytes = sizeof relations;
    DWORD_PTR allowed = 0, all;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) || !allowed)
        allowed = ~(DWORD_PTR)0;
    int cores = 0;
    if (GetLogicalProcessorInformation(relations, &bytes))
        for (size_t i = 0; i < bytes / sizeof *relations; i++)
            cores += relations[i].Relationship == RelationProcessorCore &&
                     relations[i].ProcessorMask & allowed;
    return cores > 0 ? cores : 1;
}

/* Windows promises no memory beyond its limit on commitments. */
size_t machine_memory(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return memory.ullAvailPhys < memory.ullAvailPageFile ? memory.ullAvailPhys
                                                         : memory.ullAvailPageFile;
}

/* Windows 11 is the first with the call, and with AMX. */
bool machine_enable_amx(void) {
    const DWORD64 tile_data = (DWORD64)1 << 18;
    BOOL(WINAPI * enable)(DWORD64 features);
    return GetEnabledXStateFeatures() & tile_data &&
           shared_library_find(GetModuleHandleW(L"kernel32.dll"),
                               "EnableProcessOptionalXStateFeatures", (void *)&enable) &&
           enable(tile_data);
}

/* GetVersionEx gives 6.2 to a program without a manifest. */
MachineName machine_name(void) {
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    LONG(WINAPI * get_version)(OSVERSIONINFOW *);
    if (shared_library_find(GetModuleHandleW(L"ntdll.dll"), "RtlGetVersion", (void *)&get_version))
        get_version(&version);
    MachineName name = {.architecture = "x86_64"};
    snprintf(name.system, sizeof name.system, "Windows %lu.%lu.%lu", version.dwMajorVersion,
             version.dwMinorVersion, version.dwBuildNumber);
    return name;
}
