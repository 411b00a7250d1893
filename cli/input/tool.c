/* Runs pdftotext and its kin. Their three streams are files in memory, so no pipe can fill up. */
#include "cli/input/tool.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/input/text/stream.h"

/* A damaged file can make a converter loop; it must not stop the night's work. */
enum { MAX_CPU_SECONDS = 600 };

static void read_back(int file, Buffer *out) {
    char chunk[1 << 16];
    ssize_t length;
    for (off_t at = 0; (length = pread(file, chunk, sizeof chunk, at)) > 0; at += length)
        buffer_add(out, chunk, (size_t)length);
    must_data(out);
}

static int spawn(const char *const *command, const int files[3], pid_t *child) {
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    for (int i = 0; i < 3 && !problem; i++)
        problem = posix_spawn_file_actions_adddup2(&actions, files[i], i);
    if (!problem)
        problem = posix_spawnp(child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static bool explain_failure(const char *program, int status, int messages, Error *error) {
    if (WIFSIGNALED(status))
        return fail(error, "%s was stopped: %s", program, strsignal(WTERMSIG(status)));
    Buffer words = {0};
    read_back(messages, &words);
    enum { MAX_QUOTED = 400 };
    char *tail = words.data + (words.length > MAX_QUOTED ? words.length - MAX_QUOTED : 0);
    size_t length = strlen(tail);
    while (length > 0 && tail[length - 1] == '\n')
        tail[--length] = '\0';
    for (char *end = tail; (end = strchr(end, '\n'));)
        *end = ' ';
    error_set(error, "%s failed: %s", program, tail);
    buffer_free(&words);
    return false;
}

/* Kills a child that is still there at the deadline. */
static bool wait_for(pid_t child, double deadline, int *status) {
    enum { PAUSE_MICROSECONDS = 2000 };
    for (;;) {
        bool in_time = deadline > 0 && clock_now() < deadline;
        if (deadline > 0 && !in_time)
            kill(child, SIGKILL);
        pid_t ended = waitpid(child, status, in_time ? WNOHANG : 0);
        if (ended > 0 || (ended < 0 && errno != EINTR))
            return ended > 0;
        usleep(PAUSE_MICROSECONDS);
    }
}

static bool run_on_files(const char *const *command, const char *package, double deadline,
                         const int files[3], Buffer *output, Error *error) {
    pid_t child = 0;
    int problem = spawn(command, files, &child);
    if (problem == ENOENT)
        return fail(error, "%s is not installed; install the package %s", command[0], package);
    if (problem)
        return fail(error, "cannot start %s: %s", command[0], strerror(problem));
    prlimit(child, RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS + 1}, NULL);
    prlimit(child, RLIMIT_FSIZE, &(struct rlimit){MAX_INPUT_BYTES, MAX_INPUT_BYTES}, NULL);

    int status = 0;
    if (!wait_for(child, deadline, &status))
        return fail(error, "cannot wait for %s: %s", command[0], strerror(errno));
    if (status != 0)
        return explain_failure(command[0], status, files[STDERR_FILENO], error);
    if (lseek(files[STDOUT_FILENO], 0, SEEK_END) >= MAX_INPUT_BYTES)
        return fail(error, "%s gave more than %d MiB; split the file", command[0], MAX_INPUT_MIB);
    read_back(files[STDOUT_FILENO], output);
    return true;
}

bool tool_run(const char *const *command, const char *package, double deadline, const Buffer *input,
              Buffer *output, Buffer *complaints, Error *error) {
    int files[3];
    bool ready = true;
    for (int i = 0; i < 3; i++) {
        files[i] = memfd_create("extract", MFD_CLOEXEC);
        ready = ready && files[i] >= 0;
    }
    ready = ready &&
            pwrite(files[STDIN_FILENO], input->data, input->length, 0) == (ssize_t)input->length;
    bool ran = ready ? run_on_files(command, package, deadline, files, output, error)
                     : fail(error, "cannot hand the file to %s: %s", command[0], strerror(errno));
    if (ran && complaints)
        read_back(files[STDERR_FILENO], complaints);
    for (int i = 0; i < 3; i++)
        if (files[i] >= 0)
            close(files[i]);
    return ran;
}
