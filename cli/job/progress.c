/* Counts a job's documents a little at a time, so that the first result does not wait for that. */
#include "cli/job/progress.h"

#include <unistd.h>

#include "cli/input/paths.h"

static const double SHOW_SECONDS = 0.2, COUNT_SECONDS = 0.02;

void progress_open_counted(Progress *progress, size_t total) {
    *progress = (Progress){isatty(STDERR_FILENO), clock_now(), .shown = -1, .total = total,
                           .total_is_known = total > 0};
}

void progress_open(Progress *progress, const Options *options) {
    Error error;
    progress_open_counted(progress, 0);
    /* Rows are counted by reading them, and files by their names alone. */
    if (progress->on_terminal &&
        (documents_are_rows(options) ? paths_can_repeat(options) : paths_can_list(options)))
        progress->counter = documents_open(options, &error);
}

static void count_more(Progress *progress, double until) {
    while (progress->counter && clock_now() < until) {
        if (documents_skip(progress->counter)) {
            progress->total++;
            continue;
        }
        documents_close(progress->counter);
        progress->counter = NULL;
        progress->total_is_known = true;
    }
}

static void write_duration(Buffer *out, double seconds) {
    long whole = (long)seconds + 1;
    if (whole < 100)
        buffer_printf(out, "%ld s", whole);
    else if (whole < 3600)
        buffer_printf(out, "%ld min", (whole + 30) / 60);
    else
        buffer_printf(out, "%ld h %ld min", whole / 3600, whole / 60 % 60);
}

void progress_update(Progress *progress, size_t done, size_t failed, size_t resumed, size_t surplus,
                     double part) {
    double now = clock_now();
    if (!progress->on_terminal || now - progress->shown < SHOW_SECONDS)
        return;
    progress->shown = now;
    count_more(progress, now + COUNT_SECONDS);
    size_t total = progress->total + surplus;
    bool has_total = progress->total_is_known && done <= total;
    Buffer line = {0};
    buffer_printf(&line, "%zu", done);
    if (has_total)
        buffer_printf(&line, " of %zu", total);
    buffer_printf(&line, " documents done, %zu failed", failed);
    part = part < 1 ? part : 0;
    if (part > 0)
        buffer_printf(&line, ", %d%% of the next", (int)(100 * part));
    if (done > resumed || part > 0) {
        double rate = ((double)(done - resumed) + part) / (now - progress->start);
        buffer_printf(&line, rate < 1 ? ", %.1f/min" : ", %.1f/s", rate < 1 ? rate * 60 : rate);
        if (has_total) {
            buffer_add_text(&line, ", ");
            write_duration(&line, ((double)(total - done) - (total > done ? part : 0)) / rate);
            buffer_add_text(&line, " left");
        }
    }
    progress_show("%s", must_data(&line));
    buffer_free(&line);
}

void progress_close(Progress *progress) {
    if (progress->counter)
        documents_close(progress->counter);
    progress_clear();
}
