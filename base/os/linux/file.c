/* The part of file.h that POSIX has no calls for, or that Windows does otherwise. */
#include "base/os/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

int file_create_in_memory(void) {
    return memfd_create("extract", MFD_CLOEXEC);
}

bool file_has_input(int file) {
    return poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0) > 0;
}

void file_await(int file, bool is_output) {
    poll(&(struct pollfd){.fd = file, .events = is_output ? POLLOUT : POLLIN}, 1, -1);
}

/* Some file systems accept the flag, and then refuse the read. */
bool file_use_direct_reads(int file, void *block) {
    if (fcntl(file, F_SETFL, O_DIRECT) == 0 && pread(file, block, DIRECT_READ_ALIGNMENT, 0) > 0)
        return true;
    fcntl(file, F_SETFL, 0);
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    return false;
}

void file_evict(int file, uint64_t offset, uint64_t bytes) {
    posix_fadvise(file, (off_t)offset, (off_t)bytes, POSIX_FADV_DONTNEED);
}
