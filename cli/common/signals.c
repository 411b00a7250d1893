/* The handler only removes unfinished files. Each record is one write, so none is torn. */
#include "cli/common/signals.h"

#include <string.h>
#include <unistd.h>

#include "base/os/program.h"
#include "cli/status.h"

/* Each of eval's three outputs has a lock, and a new or a partial file. */
enum { MAX_UNFINISHED = 6 };

static const char *_Atomic exit_message, *_Atomic unfinished_files[MAX_UNFINISHED];
static const char *line_eraser = "";

static void write_stderr(const char *text) {
    if (text)
        (void)!write(STDERR_FILENO, text, strlen(text));
}

static void clean_up(bool is_closed_pipe) {
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        const char *path = unfinished_files[i];
        if (path)
            unlink(path);
    }
    write_stderr(line_eraser);
    if (!is_closed_pipe)
        write_stderr(exit_message);
}

void signals_catch(void) {
    if (isatty(STDERR_FILENO))
        line_eraser = "\r\033[K";
    program_catch_stop(clean_up);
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
