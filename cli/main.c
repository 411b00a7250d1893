/* Finds the command, and answers --help and --version. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/os/program.h"
#include "cli/commands/commands.h"
#include "cli/output/output.h"
#include "extraction/extract.h"

static const Command commands[] = {
    {COMMAND_MAIN, "", "--schema FILE [OPTION]... [FILE|FOLDER]...",
     "Turns documents into JSON that fits a schema, offline. One document on stdin\n"
     "gives one value; files and folders give one record a line, in input order.",
     INT_MAX, command_main},
    {COMMAND_SCORE, "score", "--golden FILE [OPTION]... [RESULTS]",
     "Compares records with the right answers.", 1, command_score},
    {COMMAND_EVAL, "eval", "--schema FILE --golden FILE [OPTION]... [FILE|FOLDER]...",
     "Extracts, scores and times a set of documents.", INT_MAX, command_eval},
    {COMMAND_LEARN, "learn", "--schema FILE --golden FILE --output FILE [OPTION]... FILE|FOLDER...",
     "Fits a profile to corrected documents, for --profile.", INT_MAX, command_learn},
    {COMMAND_READ, "read", "[OPTION]... [FILE|FOLDER]...",
     "Prints the text of documents as the model is given it.", INT_MAX, command_read},
    {COMMAND_CHECK, "check", "[--schema FILE] [--model MODEL] [OPTION]... [TEXTS]",
     "Says whether a schema is usable and could produce texts, or a model is sane.", 1,
     command_check},
    {COMMAND_BENCH, "bench", "[OPTION]...", "Measures a model's speed on this machine.", 0,
     command_bench},
    {COMMAND_SERVE, "serve", "[OPTION]...",
     "Keeps a model loaded, for --server, OpenAI clients and a page.", 0, command_serve},
    {COMMAND_PULL, "pull", "[OPTION]... [OWNER/REPO[:QUANT][@REVISION]]",
     "Downloads a model; without a name, recommends one for this machine.", 1, command_pull},
    {COMMAND_WHICH, "which", "[OPTION]...", "Prints the path of the model that would be used.", 0,
     command_which},
    {COMMAND_DEVICES, "devices", "[OPTION]...", "Lists the CPU and the GPUs, or tests the GPUs.", 0,
     command_devices},
    {COMMAND_CACHE, "cache", "[OPTION]...", "Lists or clears the files in the cache folder.", 0,
     command_cache},
};

static const char epilogue[] =
    "\nEnvironment:\n"
    "  EXTRACT_MODEL    the model, without --model; else the default of 'extract pull'\n"
    "  EXTRACT_CACHE    the cache folder\n"
    "  EXTRACT_DEVICE   the device, without --device\n"
    "  EXTRACT_READER   the program extract-reader, if it is not installed with this one\n"
    "  EXTRACT_SERVER   the server, without --server\n"
    "  EXTRACT_API_KEY  its key, without --api-key\n"
    "\nExit status:\n"
    "  0  every document gave a complete value that is valid under the schema\n"
    "  1  a document failed; the others are still written\n"
    "  2  wrong call, or an unusable schema or golden file\n"
    "  3  model, device or output unusable\n"
    "  4  a gate was missed\n"
    "\nExample:\n"
    "  extract --schema invoice.json < invoice.txt\n";

static const char *space_before(const Command *command) {
    return *command->name ? " " : "";
}

static Status print_help(const Command *command) {
    Buffer text = {0};
    buffer_printf(&text, "Usage: extract%s%s %s\n\n%s\n", space_before(command), command->name,
                  command->synopsis, command->summary);
    if (command->bit == COMMAND_MAIN) {
        buffer_add_text(&text, "\nOther commands, each with its own --help:\n");
        for (size_t i = 1; i < COUNT_OF(commands); i++)
            buffer_printf(&text, "  extract %-7s %s\n", commands[i].name, commands[i].summary);
    }
    options_describe(command, &text);
    if (command->bit == COMMAND_MAIN)
        buffer_add_text(&text, epilogue);
    return output_print(&text);
}

static Status print_version(void) {
    Buffer text = {0};
    buffer_add_text(&text, "extract " EXTRACT_VERSION "\n");
    return output_print(&text);
}

/* A first word that looks like a command, and is no file. */
static bool is_mistyped(const char *word) {
    return *word && *word != '-' && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")] &&
           access(word, F_OK) != 0;
}

static Status refuse_word(const char *word) {
    Buffer names = {0};
    for (size_t i = 1; i < COUNT_OF(commands); i++)
        buffer_printf(&names, "%s%s", i > 1 ? ", " : "", commands[i].name);
    note("'%s' is neither a file nor a command (%s); see 'extract --help'", word,
         must_data(&names));
    buffer_free(&names);
    return STATUS_USAGE;
}

/* An argument that was meant as the command, as in `extract --model M serve`; or NULL. */
static const char *misplaced_command(const Options *options) {
    for (int at = 0; at < options->argument_count; at++)
        for (size_t i = 1; i < COUNT_OF(commands); i++)
            if (option_is(options->arguments[at], commands[i].name) &&
                is_mistyped(commands[i].name))
                return commands[i].name;
    return NULL;
}

/* A GPU's driver waits for its device as it is unloaded, and a hung one never answers. */
static Status bound_exit(Status status) {
    enum { EXIT_SECONDS = 2 };
    fflush(NULL);
    program_exit_within(EXIT_SECONDS, status);
    return status;
}

int main(int argc, char **argv) {
    program_start(&argc, &argv);

    const Command *command = &commands[0];
    for (size_t i = 1; i < COUNT_OF(commands); i++)
        if (argc > 1 && option_is(argv[1], commands[i].name))
            command = &commands[i];
    if (command->bit == COMMAND_MAIN && argc > 1 && is_mistyped(argv[1]))
        return refuse_word(argv[1]);
    int skipped = command->bit == COMMAND_MAIN ? 1 : 2;

    Options options;
    Error error;
    bool is_parsed = options_parse(command, argc - skipped, argv + skipped, &options, &error);
    const char *misplaced = command->bit == COMMAND_MAIN ? misplaced_command(&options) : NULL;
    if (misplaced) {
        note("the command comes first: write 'extract %s', and then its options", misplaced);
        return STATUS_USAGE;
    }
    if (!is_parsed) {
        note("%s; see 'extract%s%s --help'", error.message, space_before(command), command->name);
        return STATUS_USAGE;
    }
    if (options.help)
        return print_help(command);
    if (options.version)
        return print_version();
    return bound_exit(command->run(&options));
}
