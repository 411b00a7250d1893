/* Reads RAPL through Linux's powercap class, on Intel's and AMD's CPUs.
 *
 * Of its zones, "core" and "uncore" lie inside a package, "psys" holds the packages and more, and
 * those of intel-rapl-mmio are the packages again. So only packages and "dram" are taken. */
#include "base/os/energy.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/machine.h"
#include "base/os/path.h"

#define POWERCAP "/sys/class/powercap"
#define ZONE "intel-rapl:"

enum { MAX_TEXT = 32, TOP_LEVEL = UINT16_MAX };

static bool read_text(const EnergyCounter *counter, const char *name, char text[MAX_TEXT]) {
    char subzone[MAX_TEXT] = "";
    if (counter->zone[1] != TOP_LEVEL)
        snprintf(subzone, sizeof subzone, ":%u", counter->zone[1]);
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s" POWERCAP "/" ZONE "%u%s/%s", machine_system_root(),
             counter->zone[0], subzone, name);
    int file = file_open(path, OPEN_READ);
    ptrdiff_t length = file < 0 ? -1 : file_read_at(file, text, MAX_TEXT - 1, 0);
    file_close(file);
    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}

static bool read_number(const EnergyCounter *counter, const char *name, uint64_t *number) {
    char text[MAX_TEXT];
    char *end;
    if (!read_text(counter, name, text))
        return false;
    *number = strtoull(text, &end, 10);
    errno = EINVAL;
    return end > text;
}

static bool read_energy(const EnergyCounter *counter, uint64_t *microjoules) {
    return read_number(counter, "energy_uj", microjoules);
}

/* Whether the folder is a zone that counts. Its counter moves about once a millisecond. */
static bool describe(const char *folder, EnergyCounter *counter) {
    if (strncmp(folder, ZONE, strlen(ZONE)) != 0)
        return false;
    *counter = (EnergyCounter){.read = read_energy, .min_seconds = 0.01};
    char *rest;
    counter->zone[0] = (uint16_t)strtoul(folder + strlen(ZONE), &rest, 10);
    counter->zone[1] = *rest == ':' ? (uint16_t)strtoul(rest + 1, NULL, 10) : TOP_LEVEL;
    char name[MAX_TEXT];
    read_text(counter, "name", name);
    if (wildcard_matches("package-*", name, false))
        counter->domain = "package";
    else if (strcmp(name, "dram\n") == 0)
        counter->domain = "dram";
    return counter->domain != NULL;
}

static bool check(const char *folder, EnergyCounter *counter, Error *problem) {
    if (read_number(counter, "max_energy_range_uj", &counter->range) &&
        read_energy(counter, &(uint64_t){0}))
        return true;
    return fail(problem, "cannot read " POWERCAP "/%s/energy_uj (%s); %s", folder, strerror(errno),
                errno == EACCES ? "Linux keeps it to root, so run as root, or have root let your "
                                  "user read each zone's"
                                : "see 'dmesg' on intel_rapl");
}

size_t cpu_energy_counters(EnergyCounter *counters, size_t capacity, Error *problem) {
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s" POWERCAP, machine_system_root());
    Arena arena = {0};
    FolderList folders;
    folder_list(&arena, path, &folders);
    size_t count = 0;
    bool has_package = false;
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < folders.count; i++) {
        EnergyCounter counter;
        if (!describe(folders.names[i], &counter))
            continue;
        is_whole = check(folders.names[i], &counter, problem) &&
                   (count < capacity || fail(problem, "it has over %zu RAPL zones", capacity));
        if (is_whole)
            counters[count++] = counter;
        has_package |= strcmp(counter.domain, "package") == 0;
    }
    arena_free(&arena);
    if (is_whole && !has_package)
        error_set(problem, POWERCAP " has no RAPL package, as in most virtual machines and "
                                    "containers; on an x86 host, 'modprobe intel_rapl_msr'");
    return is_whole && has_package ? count : 0;
}
