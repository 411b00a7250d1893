/* Starts a child process and talks to it. Its standard input is one end of a socket pair, which
 * carries both directions and, unlike a pipe, can be written without the risk of SIGPIPE. */
#include "base/os/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/sanitizer.h"

enum { CANCEL_CHECK_MILLISECONDS = 20 };

static const char LIBEXEC[] = "/libexec/extract";

struct Process {
    pid_t id;
    int channel;
};

static bool find_in(const char *folder, const char *subfolder, const char *name, Buffer *path) {
    buffer_truncate(path, 0);
    return buffer_printf(path, "%s%s/%s", folder, subfolder, name) && access(path->data, X_OK) == 0;
}

/* Returns the part that was cut off. */
static const char *cut_last_part(char *path) {
    char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    *slash = '\0';
    return slash + 1;
}

/* `folder` starts as the path of a file, and is cut. */
static bool find_near(char *folder, const char *name, Buffer *path) {
    cut_last_part(folder);
    if (find_in(folder, "", name, path))
        return true;
    const char *part = cut_last_part(folder);
    if (strstr(part, "-linux-")) /* as in lib/x86_64-linux-gnu */
        part = cut_last_part(folder);
    return (strcmp(part, "bin") == 0 || strcmp(part, "lib") == 0 || strcmp(part, "lib64") == 0) &&
           find_in(folder, LIBEXEC, name, path);
}

bool process_find_program(const char *name, Buffer *path) {
    Dl_info library;
    /* In a program, the name is argv[0], which may lead anywhere. */
    bool is_library = dladdr(LIBEXEC, &library) && library.dli_fname &&
                      strcmp(library.dli_fname, program_invocation_name) != 0;
    char file[PATH_MAX];
    char own[PATH_MAX] = ""; /* the link names its folder even when the program has been replaced */
    return (is_library && realpath(library.dli_fname, file) && find_near(file, name, path)) ||
           (readlink("/proc/self/exe", own, sizeof own - 1) > 0 && find_near(own, name, path)) ||
           find_in("/usr/local", LIBEXEC, name, path) || find_in("/usr", LIBEXEC, name, path);
}

/* The functions that return an int return 0 or an errno. */

static int arrange_files(posix_spawn_file_actions_t *actions, int channel) {
    int problem = posix_spawn_file_actions_adddup2(actions, channel, STDIN_FILENO);
    if (!problem)
        problem =
            posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!problem && !HAS_ADDRESS_SANITIZER)
        problem = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
    return problem;
}

static int block_stop_signals(posix_spawnattr_t *attributes) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    int problem = posix_spawnattr_setsigmask(attributes, &blocked);
    return problem ? problem : posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK);
}

static int spawn(const char *path, int channel, pid_t *id) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    problem = posix_spawnattr_init(&attributes);
    if (!problem) {
        char *arguments[] = {(char *)path, NULL};
        problem = arrange_files(&actions, channel);
        if (!problem)
            problem = block_stop_signals(&attributes);
        if (!problem)
            problem = posix_spawn(id, path, &actions, &attributes, arguments, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static int connect_and_spawn(const char *path, Process *process) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    int problem = spawn(path, ends[1], &process->id);
    close(ends[1]);
    if (problem)
        close(ends[0]);
    process->channel = ends[0];
    return problem;
}

Process *process_start(const char *path, Error *error) {
    Process *process = calloc(1, sizeof *process);
    int problem = process ? connect_and_spawn(path, process) : ENOMEM;
    if (!problem)
        return process;
    free(process);
    error_set(error, "cannot start %s: %s", path, strerror(problem));
    return NULL;
}

static ProcessStatus transfer(Process *process, short direction, char *bytes, size_t length,
                              ProcessWait wait) {
    while (length > 0) {
        if (atomic_load(wait.is_cancelled))
            return PROCESS_CANCELLED;
        ssize_t count = direction == POLLIN
                            ? recv(process->channel, bytes, length, MSG_DONTWAIT)
                            : send(process->channel, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0) {
            bytes += count;
            length -= (size_t)count;
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            return PROCESS_ENDED;
        } else if (clock_seconds() >= wait.deadline) {
            return PROCESS_TIMED_OUT;
        } else {
            poll(&(struct pollfd){process->channel, direction, 0}, 1, CANCEL_CHECK_MILLISECONDS);
        }
    }
    return PROCESS_OK;
}

ProcessStatus process_send(Process *process, const void *bytes, size_t length, ProcessWait wait) {
    return transfer(process, POLLOUT, (char *)bytes, length, wait);
}

ProcessStatus process_receive(Process *process, void *bytes, size_t length, ProcessWait wait) {
    return transfer(process, POLLIN, bytes, length, wait);
}

bool process_is_idle(Process *process) {
    return poll(&(struct pollfd){process->channel, POLLIN, 0}, 1, 0) == 0;
}

void process_stop(Process *process) {
    if (!process)
        return;
    /* If the caller's program has reaped the child, its id may be another's by now. */
    if (waitpid(process->id, NULL, WNOHANG) == 0) {
        kill(process->id, SIGKILL);
        while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(process->channel);
    free(process);
}
