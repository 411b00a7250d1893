/* The command line: what was asked for, and the table that parsing and --help share. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/status.h"

/* Bits, so that an option can name all the commands that take it. */
typedef enum {
    COMMAND_MAIN = 1 << 0,
    COMMAND_SCORE = 1 << 1,
    COMMAND_EVAL = 1 << 2,
    COMMAND_CHECK = 1 << 3,
    COMMAND_BENCH = 1 << 4,
    COMMAND_PULL = 1 << 5,
    COMMAND_CACHE = 1 << 6,
    COMMAND_SERVE = 1 << 7,
    COMMAND_DEVICES = 1 << 8,
    COMMAND_READ = 1 << 9,
    COMMAND_LEARN = 1 << 10,
    COMMAND_WHICH = 1 << 11,
} CommandBit;

typedef struct {
    int index, count; /* from 1 */
} Shard;

enum { MAX_REPEATS = 100 };

/* Of an option that may be repeated. */
typedef struct {
    const char *items[MAX_REPEATS];
    size_t count;
} Texts;

/* Of a pair of flags, the one that was given last. The journal stores these numbers. */
typedef enum { SWITCH_DEFAULT = 0, SWITCH_ON = 1, SWITCH_OFF = 2 } Switch;

/* An option that was not given is NULL, 0 or false; a share is then negative. Texts point into
 * argv. */
typedef struct {
    char **arguments;
    int argument_count;

    const char *schema, *fields, *instructions, *examples, *profile;
    Texts checks;
    bool plain, open_objects;

    const char *input, *files_from, *encoding, *locale, *id_column, *text_column, *ocr_language;
    const char *pages;
    int image_tokens;
    Switch ocr;
    bool split;

    const char *format, *output, *rows;
    bool records, evidence, fail_on_warning, stats, json;
    double min_confidence;

    bool resume;
    Shard shard;
    double timeout;

    /* These two also come from the environment. */
    const char *server, *api_key;
    const char *host, *port;

    const char *model, *draft, *device, *kv_cache;
    int threads, threads_batch, batch, context_tokens, max_tokens;
    size_t memory;
    bool mlock, no_cache, no_draft, make_default, clear, test;

    const char *golden, *baseline, *results, *junit;
    double min_accuracy, max_drop;
    bool strict;

    int prompt_tokens, generated_tokens, repeat;
    bool sweep;
    bool help, version;
} Options;

typedef struct {
    CommandBit bit;
    const char *name; /* "" for the main job */
    const char *synopsis, *summary;
    int most_arguments;
    Status (*run)(const Options *options);
} Command;

/* Reads the words after the command's name, and moves the arguments among them to the front. */
bool options_parse(const Command *command, int count, char **words, Options *options, Error *error);
/* Appends a line for each option of the command. */
void options_describe(const Command *command, Buffer *out);
/* Whether an option, which may be NULL, has that value. */
bool option_is(const char *option, const char *value);

#endif
