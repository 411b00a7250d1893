/* A program's signals on Linux. */
#include "base/os/program.h"

#include <signal.h>
#include <unistd.h>

static void (*volatile on_stop)(bool is_closed_pipe);
static volatile sig_atomic_t exit_status;

/* NOLINTNEXTLINE(readability-non-const-parameter) */
void program_start(int *count, char ***words) {
    (void)count, (void)words;
    /* A limit on file sizes is then a failed write, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

static void stop(int number) {
    on_stop(number == SIGPIPE);
    raise(number);
}

void program_catch_stop(void (*clean_up)(bool is_closed_pipe)) {
    on_stop = clean_up;
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction once = {.sa_handler = stop, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction inherited; /* an ignored signal, as under nohup, stays ignored */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &once, NULL);
    }
}

static void exit_now(int number) {
    (void)number;
    _exit(exit_status);
}

void program_exit_within(unsigned seconds, int status) {
    exit_status = (sig_atomic_t)status;
    signal(SIGALRM, exit_now);
    alarm(seconds);
}
