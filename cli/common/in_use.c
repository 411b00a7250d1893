/* Compares files by device and inode. */
#include "cli/common/in_use.h"

#include <unistd.h>

#include "cli/common/io.h"

static OpenOutput *open_outputs;
static Buffer added_inputs; /* [struct stat] */

void in_use_add_output(OpenOutput *output) {
    output->next = open_outputs;
    open_outputs = output;
}

void in_use_remove_output(OpenOutput *output) {
    OpenOutput **link = &open_outputs;
    while (*link != output)
        link = &(*link)->next;
    *link = output->next;
}

void in_use_add_input(const char *path) {
    struct stat file;
    if (stat(path, &file) == 0)
        must_push(&added_inputs, &file, sizeof file);
}

bool in_use_as_output(const struct stat *file) {
    struct stat standard;
    for (OpenOutput *output = open_outputs; output; output = output->next) {
        if (is_same_file(file, &output->identity)) {
            output->is_among_inputs = true;
            return true;
        }
    }
    return (fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(file, &standard)) ||
           (fstat(STDERR_FILENO, &standard) == 0 && is_same_file(file, &standard));
}

bool in_use(const struct stat *file, const Options *options) {
    const char *inputs[] = {options->schema,   options->examples, options->files_from, "-",
                            options->baseline, options->golden,   options->profile};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (names_file(inputs[i], file))
            return true;
    for (int i = 0; i < options->argument_count; i++)
        if (names_file(options->arguments[i], file))
            return true;
    for (size_t i = 0; i < added_inputs.length / sizeof *file; i++)
        if (is_same_file(file, (const struct stat *)added_inputs.data + i))
            return true;
    for (const OpenOutput *output = open_outputs; output; output = output->next)
        if (is_same_file(file, &output->identity))
            return true;
    return false;
}
