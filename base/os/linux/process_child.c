/* The child's side of process.h: its limits, and its channel to the parent. */
#include "base/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/sanitizer.h"

#if HAS_ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

enum { CHANNEL = STDIN_FILENO };

/* PR_SET_PDEATHSIG would also end the child when the thread that started it ends. */
static void *end_with_parent(void *unused) {
    (void)unused;
    while (poll(&(struct pollfd){CHANNEL, POLLRDHUP, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
    _exit(EXIT_SUCCESS);
}

static void lower_limit(int resource, rlim_t value) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur)
        setrlimit(resource, &(struct rlimit){value, value});
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)
#define REFUSE_CALL(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), REFUSE
#define REFUSE_WRITING(call, flags)                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(flags),                                  \
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, 0, 1), REFUSE, \
        ALLOW

/* Stops a library that a file talks into such a call. It is no jail for injected code. */
static void filter_system_calls(void) {
    struct sock_filter rules[] = {
        LOAD(nr),
        REFUSE_CALL(SYS_socket),
        REFUSE_CALL(SYS_execve),
        REFUSE_CALL(SYS_execveat),
        REFUSE_CALL(SYS_unlinkat),
        REFUSE_CALL(SYS_renameat2),
#ifdef SYS_open
        REFUSE_CALL(SYS_creat),
        REFUSE_CALL(SYS_unlink),
        REFUSE_CALL(SYS_rename),
        REFUSE_WRITING(SYS_open, args[1]),
#endif
        REFUSE_WRITING(SYS_openat, args[2]),
        ALLOW,
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

bool process_confine(size_t max_memory_bytes) {
    struct stat channel;
    pthread_t watcher;
    if (fstat(CHANNEL, &channel) != 0 || !S_ISSOCK(channel.st_mode))
        return false;
    closefrom(STDERR_FILENO + 1);
    if (pthread_create(&watcher, NULL, end_with_parent, NULL) != 0)
        return false;
    lower_limit(RLIMIT_CORE, 0);
    /* The sanitizer reserves terabytes of addresses, and runs a program for its reports. */
    if (!HAS_ADDRESS_SANITIZER) {
        lower_limit(RLIMIT_AS, max_memory_bytes);
        filter_system_calls();
    }
    return true;
}

bool process_receive_from_parent(void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = recv(CHANNEL, (char *)bytes + done, length - done, MSG_WAITALL);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool process_send_to_parent(const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = send(CHANNEL, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

void process_check_leaks(void) {
#if HAS_ADDRESS_SANITIZER
    if (__lsan_do_recoverable_leak_check())
        abort();
#endif
}
