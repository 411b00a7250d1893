/* What this process may use of the machine. */
#ifndef BASE_OS_MACHINE_H
#define BASE_OS_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* Physical cores in the affinity mask, within the cgroup's quota. At least 1. */
int machine_threads(void);
/* The memory that is free, or that only caches files, within the cgroup's limit. */
size_t machine_memory(void);
/* Asks for the use of x86's AMX tile registers. False if the CPU or the system lacks them. */
bool machine_enable_amx(void);
#ifdef __aarch64__
/* Whether the CPU has Arm's dot products of bytes, and whether also their matrix products. */
bool machine_has_dotprod(void);
bool machine_has_i8mm(void);
#endif

typedef struct {
    char system[160]; /* with its release, as in "Linux 6.8.0" */
    char architecture[80];
} MachineName;

MachineName machine_name(void);

/* The rest is for Linux alone. */

/* What stands before /proc, /sys and /dev: "", unless a test sets EXTRACT_SYSTEM_ROOT. */
const char *machine_system_root(void);

/* The tightest limits of this process's cgroup and its ancestors, version 1 or 2; infinite where
 * there is none. `root` stands before /proc and /sys, and is "" outside tests. */
double cgroup_cpus(const char *root);
double cgroup_memory(const char *root); /* less what is in use, but for cached files */
/* As machine_memory. */
double free_memory(const char *root);

#endif
