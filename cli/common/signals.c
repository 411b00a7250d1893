/* The handler only removes unfinished files. Each record is one write, so none is torn. */
#include "cli/common/signals.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/status.h"

/* Each of eval's three outputs has a lock, and a new or a partial file. */
enum { MAX_UNFINISHED = 6 };

static const char *_Atomic exit_message, *_Atomic unfinished_files[MAX_UNFINISHED];
static const char *line_eraser = "";

static void write_stderr(const char *text) {
    if (text)
        (void)!write(STDERR_FILENO, text, strlen(text));
}

static void clean_up_and_exit(int number) {
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        const char *path = unfinished_files[i];
        if (path)
            unlink(path);
    }
    write_stderr(line_eraser);
    if (number != SIGPIPE)
        write_stderr(exit_message);
    raise(number);
}

void signals_catch(void) {
    if (isatty(STDERR_FILENO))
        line_eraser = "\r\033[K";
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction once = {.sa_handler = clean_up_and_exit, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited; /* an ignored signal, as under nohup, stays ignored */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &once, NULL);
    }
}

void signals_set_message(const char *line) {
    exit_message = line;
}

static void replace_unfinished(const char *old, const char *path) {
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        if (unfinished_files[i] == old) {
            unfinished_files[i] = path;
            return;
        }
    }
}

void signals_remove(const char *path) {
    replace_unfinished(NULL, path);
}

void signals_keep(const char *path) {
    replace_unfinished(path, NULL);
}
