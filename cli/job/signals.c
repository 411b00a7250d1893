/* The handler needs no help from the job: each record goes to its file in one write. */
#include "cli/job/signals.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/status.h"

/* Each of eval's three outputs has a lock, and a new or a partial file. */
enum { MAX_UNFINISHED = 6 };

static const char *_Atomic last_words, *_Atomic unfinished_files[MAX_UNFINISHED];
static const char *line_eraser = "";

static void say(const char *text) {
    if (text)
        (void)!write(STDERR_FILENO, text, strlen(text));
}

static void end_tidily(int number) {
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        const char *path = unfinished_files[i];
        if (path)
            unlink(path);
    }
    say(line_eraser);
    if (number != SIGPIPE)
        say(last_words);
    raise(number);
}

void signals_catch(void) {
    if (isatty(STDERR_FILENO))
        line_eraser = "\r\033[K";
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction once = {.sa_handler = end_tidily, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited; /* nohup has us ignore one */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &once, NULL);
    }
}

void signals_say(const char *line) {
    last_words = line;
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
