/* Reads affinity, topology and cgroup limits from Linux. */
#include "base/os/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The number after the key that starts a line; NaN if there is none. */
static double read_entry(const char *folder, const char *name, const char *key) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    double value = NAN;
    for (char line[128]; isnan(value) && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtod(line + strlen(key), NULL);
    fclose(file);
    return value;
}

/* The file's first or second word as a number; NaN for "max", -1 or a missing file. */
static double read_number(const char *folder, const char *name, bool second) {
    char line[128] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && second)
        word = strchr(word, ' ');
    char *end = word;
    double value = word ? strtod(word, &end) : NAN;
    return end == word || value < 0 ? NAN : value;
}

static double folder_cpus(const char *folder) {
    return fmin(read_number(folder, "cpu.max", false) / read_number(folder, "cpu.max", true),
                read_number(folder, "cpu.cfs_quota_us", false) /
                    read_number(folder, "cpu.cfs_period_us", false));
}

static double folder_memory(const char *folder) {
    double limit = fmin(
        fmin(read_number(folder, "memory.max", false), read_number(folder, "memory.high", false)),
        read_number(folder, "memory.limit_in_bytes", false));
    if (isnan(limit))
        return NAN;
    double used = fmin(read_number(folder, "memory.current", false),
                       read_number(folder, "memory.usage_in_bytes", false));
    /* Version 1 counts the groups below only in its totals. */
    double cached = fmax(read_entry(folder, "memory.stat", "active_file ") +
                             read_entry(folder, "memory.stat", "inactive_file "),
                         read_entry(folder, "memory.stat", "total_active_file ") +
                             read_entry(folder, "memory.stat", "total_inactive_file "));
    return fmax(0, limit - fmax(0, used - cached));
}

static double tightest(const char *root, double (*folder_limit)(const char *folder)) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return INFINITY;
    double limit = INFINITY;
    while (fgets(line, sizeof line, file)) { /* id:controllers:path; version 2 names none */
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        for (char *end = path ? strchr(path, '\n') : NULL; end; end = strrchr(path, '/')) {
            char folder[2 * PATH_MAX - NAME_MAX];
            *end = '\0';
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
            limit = fmin(limit, folder_limit(folder));
        }
    }
    fclose(file);
    return limit;
}

double cgroup_cpus(const char *root) {
    return tightest(root, folder_cpus);
}

double cgroup_memory(const char *root) {
    return tightest(root, folder_memory);
}

/* A core's second hardware thread shares its vector units, and only adds waiting. */
static int allowed_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (int)sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        char folder[64];
        snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/topology", cpu);
        double first_sibling = read_number(folder, "thread_siblings_list", false);
        CPU_SET(isnan(first_sibling) ? cpu : (int)first_sibling, &cores);
    }
    return CPU_COUNT(&cores);
}

int machine_threads(void) {
    return (int)fmax(1, fmin(allowed_cores(), round(cgroup_cpus(""))));
}

double free_memory(const char *root) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double available = 1024 * read_entry(root, "proc/meminfo", "MemAvailable:");
    return fmin(fmin(physical, available), cgroup_memory(root));
}

const char *machine_system_root(void) {
    const char *root = getenv("EXTRACT_SYSTEM_ROOT");
    return root ? root : "";
}

size_t machine_memory(void) {
    return (size_t)free_memory(machine_system_root());
}

MachineName machine_name(void) {
    struct utsname names = {0};
    uname(&names);
    MachineName name;
    snprintf(name.system, sizeof name.system, "%s %s", names.sysname, names.release);
    snprintf(name.architecture, sizeof name.architecture, "%s", names.machine);
    return name;
}

bool machine_enable_amx(void) {
#ifdef __x86_64__
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}

#ifdef __aarch64__
bool machine_has_dotprod(void) {
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}

bool machine_has_i8mm(void) {
    return machine_has_dotprod() && getauxval(AT_HWCAP2) & HWCAP2_I8MM;
}
#endif
