/* Prints the CPU and memory limits of the cgroup under a folder that stands in for the root, this
 * process's default thread count, and the free memory. */
#include <stdio.h>

#include "base/os/machine.h"

int main(int argc, char **argv) {
    const char *root = argc > 1 ? argv[1] : "";
    printf("%g %g %d %g\n", cgroup_cpus(root), cgroup_memory(root), machine_threads(),
           free_memory(root));
    return 0;
}
