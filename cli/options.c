/* The table of options, and parsing and describing them by it. */
#include "cli/options.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/path.h"
#include "cli/environment.h"

typedef enum {
    KIND_HEADING,
    KIND_FLAG,    /* bool */
    KIND_SWITCH,  /* Switch, which becomes `most` */
    KIND_TEXT,    /* const char * */
    KIND_TEXTS,   /* Texts */
    KIND_CHOICE,  /* const char *, one of the words in `value` */
    KIND_COUNT,   /* int, from 1 to `most` */
    KIND_SHARE,   /* double, from 0 to 1 */
    KIND_SECONDS, /* double, above 0 */
    KIND_SIZE,    /* size_t: bytes */
    KIND_SHARD,   /* Shard */
} Kind;

typedef struct {
    unsigned commands;
    Kind kind;
    const char *name, *value;
    size_t offset;
    int most;
    const char *help;
} Option;

enum {
    RECORDERS = COMMAND_MAIN | COMMAND_EVAL,
    JOBS = RECORDERS | COMMAND_LEARN,
    SCORERS = COMMAND_SCORE | COMMAND_EVAL,
    ANSWERERS = JOBS | COMMAND_SERVE,
    RUNNERS = ANSWERERS | COMMAND_BENCH,
    REPORTERS = JOBS | COMMAND_SCORE,
    READERS = REPORTERS | COMMAND_READ,
    MAX_TOKENS = 1 << 24,
    MAX_BATCH = 512,
    MAX_SHARDS = 1000000,
};

#define HEADING(text)                                                                              \
    { 0, KIND_HEADING, NULL, NULL, 0, 0, text }
#define FLAG(in, name, field, help)                                                                \
    { in, KIND_FLAG, name, "", offsetof(Options, field), 0, help }
#define SWITCH(in, name, state, field, help)                                                       \
    { in, KIND_SWITCH, name, "", offsetof(Options, field), state, help }
#define TEXT(in, name, value, field, help)                                                         \
    { in, KIND_TEXT, name, value, offsetof(Options, field), 0, help }
#define CHOICE(in, name, words, field, help)                                                       \
    { in, KIND_CHOICE, name, words, offsetof(Options, field), 0, help }
#define COUNT(in, name, most, field, help)                                                         \
    { in, KIND_COUNT, name, "N", offsetof(Options, field), most, help }
#define SHARE(in, name, field, help)                                                               \
    { in, KIND_SHARE, name, "P", offsetof(Options, field), 0, help }

static const Option table[] = {
    HEADING("What to extract"),
    TEXT(JOBS | COMMAND_CHECK, "--schema", "FILE", schema, "the JSON Schema that each value fits"),
    TEXT(JOBS | COMMAND_CHECK, "--fields", "LIST", fields,
         "or a list, as in 'vendor, date:date, total:number'"),
    FLAG(COMMAND_CHECK, "--open-objects", open_objects, "allow extra keys as the standard does"),
    TEXT(JOBS, "--instructions", "TEXT", instructions, "more guidance for the model"),
    TEXT(JOBS, "--examples", "FILE", examples, "JSONL of documents with their right answers"),
    {JOBS | COMMAND_CHECK, KIND_TEXTS, "--check", "RULE", offsetof(Options, checks), 0,
     "what must hold, as in 'total = net + tax'; repeatable"},
    TEXT(RECORDERS | COMMAND_SERVE | COMMAND_CHECK, "--profile", "FILE", profile,
         "what 'extract learn' made of corrected documents"),
    FLAG(RECORDERS, "--plain", plain, "no aids: the schema alone constrains the model"),

    HEADING("Scoring"),
    TEXT(SCORERS | COMMAND_LEARN, "--golden", "FILE", golden, "the right answers, as JSONL or CSV"),
    FLAG(SCORERS | COMMAND_LEARN, "--strict", strict, "compare exactly, and arrays in order"),
    SHARE(SCORERS, "--min-accuracy", min_accuracy, "exit 4 if field accuracy is below P (0 to 1)"),
    TEXT(SCORERS, "--baseline", "FILE", baseline, "earlier records; exit 4 on a real drop"),
    SHARE(SCORERS, "--max-drop", max_drop, "a larger drop is always real (default 0.02)"),
    COUNT(COMMAND_EVAL, "--repeat", 1000, repeat, "run N times and compare the runs"),

    HEADING("Benchmark"),
    COUNT(COMMAND_BENCH, "--prompt", MAX_TOKENS, prompt_tokens, "prompt tokens (default 512)"),
    COUNT(COMMAND_BENCH, "--gen", MAX_TOKENS, generated_tokens, "generated tokens (default 64)"),
    COUNT(COMMAND_BENCH, "--batch", MAX_BATCH, batch, "sequences at once (default 1)"),
    COUNT(COMMAND_BENCH, "--repeat", 1000, repeat, "report the median of N runs (default 5)"),
    FLAG(COMMAND_BENCH, "--sweep", sweep, "also other prompt lengths and batches"),

    HEADING("Input"),
    CHOICE(JOBS, "--input", "text|jsonl|csv", input, "a document in each file, or in each row"),
    TEXT(JOBS, "--id-column", "NAME", id_column, "the column or key with a row's id (default id)"),
    TEXT(JOBS, "--text-column", "NAME", text_column, "the one with its text (default text)"),
    TEXT(JOBS | COMMAND_READ, "--files-from", "FILE", files_from,
         "paths, one a line or ended by NULs; - is stdin"),
    TEXT(READERS, "--encoding", "NAME", encoding, "of documents without a BOM (default UTF-8)"),
    TEXT(REPORTERS, "--locale", "NAME", locale, "how to read 03/04/2025 and 1.234, as in en-GB"),
    SWITCH(READERS, "--ocr", SWITCH_ON, ocr, "read scans and images (the default)"),
    SWITCH(READERS, "--no-ocr", SWITCH_OFF, ocr, "fail or warn of them instead"),
    TEXT(READERS, "--ocr-language", "NAMES", ocr_language, "as in deu+eng (default eng)"),
    CHOICE(JOBS, "--pages", "text|image|both", pages, "what a model that sees is shown of a page"),
    COUNT(ANSWERERS, "--image-tokens", MAX_TOKENS, image_tokens, "most tokens of a page's image"),
    FLAG(JOBS | COMMAND_READ, "--split", split, "part the invoices or letters that share a file"),
    COUNT(COMMAND_READ, "--threads", 1024, threads, "files at once (default: usable cores)"),
    {COMMAND_READ, KIND_SECONDS, "--timeout", "SECONDS", offsetof(Options, timeout), 0,
     "fail a file that takes longer"},

    HEADING("Output"),
    CHOICE(COMMAND_MAIN, "--format", "json|jsonl|csv|html", format, "of records (default jsonl)"),
    CHOICE(COMMAND_READ, "--format", "text|json", format, "json adds pages, words and boxes"),
    CHOICE(SCORERS, "--format", "text|json|html", format, "of the report (default text)"),
    FLAG(SCORERS | COMMAND_LEARN | COMMAND_BENCH | COMMAND_CACHE | COMMAND_DEVICES | COMMAND_WHICH,
         "--json", json, "print the report as JSON"),
    TEXT(COMMAND_LEARN, "--output", "FILE", output, "where to write the profile"),
    TEXT(RECORDERS | COMMAND_SCORE, "--output", "FILE", output, "write there instead of to stdout"),
    TEXT(SCORERS, "--junit", "FILE", junit, "also write the report as JUnit XML"),
    TEXT(COMMAND_EVAL, "--results", "FILE", results, "also write the records, for --baseline"),
    FLAG(COMMAND_MAIN, "--records", records, "give a record for a document on stdin too"),
    TEXT(COMMAND_MAIN, "--rows", "FIELD", rows, "in CSV, one row for each item of this array"),
    FLAG(RECORDERS, "--evidence", evidence, "add each value's confidence and place"),
    SHARE(RECORDERS, "--min-confidence", min_confidence, "warn of values below P (0 to 1)"),
    FLAG(RECORDERS | COMMAND_READ, "--fail-on-warning", fail_on_warning,
         "exit 4 if any record has a warning"),
    FLAG(JOBS, "--stats", stats, "print load, prefill and decode times on stderr"),

    HEADING("Long jobs"),
    FLAG(COMMAND_MAIN, "--resume", resume, "keep what earlier runs into --output finished"),
    {COMMAND_MAIN, KIND_SHARD, "--shard", "I/N", offsetof(Options, shard), MAX_SHARDS,
     "take every Nth document, from the Ith"},

    HEADING("Server"),
    TEXT(RECORDERS, "--server", "URL", server, "use the model of that 'extract serve'"),
    TEXT(COMMAND_SERVE, "--host", "ADDRESS", host, "where to listen (default 127.0.0.1)"),
    TEXT(COMMAND_SERVE, "--port", "N", port, "default 8080; 0 takes any that is free"),
    TEXT(RECORDERS | COMMAND_SERVE, "--api-key", "KEY", api_key,
         "the server's key; EXTRACT_API_KEY hides it from ps"),

    HEADING("Model"),
    TEXT(RUNNERS | COMMAND_CHECK | COMMAND_WHICH, "--model", "MODEL", model,
         "GGUF file, model folder or pulled name"),
    TEXT(RUNNERS | COMMAND_CHECK | COMMAND_DEVICES | COMMAND_PULL, "--device", "NAME", device,
         "auto (the default), cpu, ze[:N], cuda[:N], or a list"),
    COUNT(RUNNERS | COMMAND_CHECK, "--threads", 1024, threads,
          "threads for generation (default: usable cores)"),
    COUNT(RUNNERS, "--threads-batch", 1024, threads_batch, "threads for prompts"),
    COUNT(ANSWERERS, "--batch", MAX_BATCH, batch, "documents in flight"),
    COUNT(ANSWERERS | COMMAND_CHECK, "--ctx-size", MAX_TOKENS, context_tokens,
          "most tokens of prompt and answer"),
    COUNT(ANSWERERS, "--max-tokens", MAX_TOKENS, max_tokens, "most tokens of an answer"),
    {ANSWERERS, KIND_SECONDS, "--timeout", "SECONDS", offsetof(Options, timeout), 0,
     "fail a document that takes longer"},
    {RUNNERS | COMMAND_CHECK | COMMAND_PULL, KIND_SIZE, "--memory", "SIZE",
     offsetof(Options, memory), 0, "memory to use, as in 12G (default: what is free)"},
    CHOICE(RUNNERS, "--kv-cache", "f16|q8", kv_cache, "q8 halves a long document's memory"),
    FLAG(RUNNERS, "--mlock", mlock, "lock the weights in memory"),
    FLAG(RUNNERS | COMMAND_CHECK | COMMAND_DEVICES, "--no-cache", no_cache,
         "neither read nor write the cache"),
    TEXT(ANSWERERS, "--draft", "FILE", draft, "the model's DFlash drafter: GGUF file or folder"),
    FLAG(ANSWERERS, "--no-draft", no_draft, "do not guess tokens ahead; same output, slower"),
    FLAG(COMMAND_DEVICES, "--test", test, "check each GPU kernel against the CPU"),
    FLAG(COMMAND_CACHE, "--clear", clear, "remove the cached files"),
    FLAG(COMMAND_PULL, "--default", make_default, "use this model when none is named"),

    HEADING("Help"),
    FLAG(UINT_MAX, "--help", help, "print this text"),
    FLAG(UINT_MAX, "--version", version, "print the version"),
};

bool option_is(const char *option, const char *value) {
    return option && strcmp(option, value) == 0;
}

static const Option *find_option(const char *name, size_t length, unsigned commands) {
    for (const Option *option = table; option < table + COUNT_OF(table); option++)
        if (option->commands & commands && strlen(option->name) == length &&
            memcmp(option->name, name, length) == 0)
            return option;
    return NULL;
}

static bool is_choice(const char *choices, const char *word) {
    for (;;) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && memcmp(choices, word, length) == 0)
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

static bool store_shard(const Option *option, const char *value, Shard *shard, Error *error) {
    char *end = NULL;
    long index = strtol(value, &end, 10);
    long count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || index < 1 || index > count || count > option->most)
        return fail(error, "%s takes I/N with I from 1 to N, such as 2/8, not '%s'", option->name,
                    value);
    *shard = (Shard){(int)index, (int)count};
    return true;
}

/* Every unit is a power of 1024, as with docker and systemd. */
static bool store_size(const Option *option, const char *value, size_t *size, Error *error) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double bytes = strtod(value, &end);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    bool spelt =
        unit && (!end[1] || strcasecmp(end + 1, "B") == 0 || strcasecmp(end + 1, "iB") == 0);
    bytes = spelt ? ldexp(bytes, 10 * (int)(unit - units + 1)) : 0;
    if (!(bytes >= 1 && bytes < 0x1p60))
        return fail(error, "%s takes a size with its unit, such as 12G or 500M, not '%s'",
                    option->name, value);
    *size = (size_t)bytes;
    return true;
}

static bool store_value(const Option *option, const char *value, void *field, Error *error) {
    char *end = NULL;
    if (option->kind == KIND_COUNT) {
        long count = strtol(value, &end, 10);
        if (*end || count < 1 || count > option->most)
            return fail(error, "%s takes a whole number from 1 to %d, not '%s'", option->name,
                        option->most, value);
        *(int *)field = (int)count;
    } else if (option->kind == KIND_SHARE) {
        double share = strtod(value, &end);
        if (*end || !(share >= 0 && share <= 1))
            return fail(error, "%s takes a number from 0 to 1, such as 0.9, not '%s'", option->name,
                        value);
        *(double *)field = share;
    } else if (option->kind == KIND_SECONDS) {
        double seconds = strtod(value, &end);
        if (*end || !(seconds > 0 && isfinite(seconds)))
            return fail(error, "%s takes a number of seconds above 0, not '%s'", option->name,
                        value);
        *(double *)field = seconds;
    } else if (option->kind == KIND_SIZE) {
        return store_size(option, value, field, error);
    } else if (option->kind == KIND_SHARD) {
        return store_shard(option, value, field, error);
    } else if (option->kind == KIND_TEXTS) {
        Texts *texts = field;
        if (texts->count == MAX_REPEATS)
            return fail(error, "%s can be given %d times at most", option->name, MAX_REPEATS);
        texts->items[texts->count++] = value;
    } else if (option->kind == KIND_CHOICE && !is_choice(option->value, value)) {
        return fail(error, "%s takes %s, not '%s'", option->name, option->value, value);
    } else {
        *(const char **)field = value;
    }
    return true;
}

/* Reads the option at words[*at], with its value after "=" or in the next word. */
static bool parse_option(const Command *command, int count, char **words, int *at, Options *options,
                         Error *error) {
    const char *word = option_is(words[*at], "-h") ? "--help" : words[*at];
    size_t length = strcspn(word, "=");
    const Option *option = find_option(word, length, command->bit);
    if (!option)
        return fail(error, "%.*s is not an option%s", (int)length, word,
                    find_option(word, length, UINT_MAX) ? " of this command" : "");
    void *field = (char *)options + option->offset;
    const char *value = word[length] ? word + length + 1 : NULL;
    if (option->kind == KIND_FLAG)
        *(bool *)field = true;
    if (option->kind == KIND_SWITCH)
        *(Switch *)field = (Switch)option->most;
    if (option->kind == KIND_FLAG || option->kind == KIND_SWITCH)
        return !value || fail(error, "%s takes no value", option->name);
    if (!value && *at + 1 < count && !find_option(words[*at + 1], strlen(words[*at + 1]), UINT_MAX))
        value = words[++*at];
    if (!value || !*value)
        return fail(error, "%s needs a value: %s %s", option->name, option->name, option->value);
    if (option_is(option->value, "FILE"))
        path_with_slashes(words[*at]); /* the word that holds the value */
    return store_value(option, value, field, error);
}

static bool complete_server_options(const Command *command, Options *options, Error *error) {
    if (!options->server && command->bit & RECORDERS)
        options->server = setting("EXTRACT_SERVER");
    if (options->server && options->draft)
        return fail(error,
                    "the server runs the model, so give --draft to 'extract serve', or leave "
                    "out --server and EXTRACT_SERVER");
    if (!options->api_key && (options->server || command->bit == COMMAND_SERVE))
        options->api_key = setting("EXTRACT_API_KEY");
    for (const char *c = options->api_key; c && *c; c++)
        if (*c <= ' ' || *c > '~')
            return fail(error, "the API key must be ASCII without white space");
    return true;
}

bool options_parse(const Command *command, int count, char **words, Options *options,
                   Error *error) {
    *options =
        (Options){.arguments = words, .min_confidence = -1, .min_accuracy = -1, .max_drop = -1};
    bool only_arguments = false;
    for (int at = 0; at < count; at++) {
        if (only_arguments || words[at][0] != '-' || option_is(words[at], "-"))
            words[options->argument_count++] = path_with_slashes(words[at]);
        else if (option_is(words[at], "--"))
            only_arguments = true;
        else if (!parse_option(command, count, words, &at, options, error))
            return false;
    }
    if (options->argument_count > command->most_arguments)
        return fail(error, "'%s' is one argument too many", words[command->most_arguments]);
    if (options->draft && options->no_draft)
        return fail(error,
                    "give --draft or --no-draft, not both: --no-draft turns the drafter off");
    options->evidence |= option_is(options->format, "html");
    return complete_server_options(command, options, error);
}

void options_describe(const Command *command, Buffer *out) {
    enum { HELP_COLUMN = 31 };
    const char *heading = NULL;
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (option->kind == KIND_HEADING)
            heading = option->help;
        if (!(option->commands & command->bit))
            continue;
        if (heading)
            buffer_printf(out, "\n%s:\n", heading);
        heading = NULL;
        buffer_printf(out, "  %s %-*s  %s\n", option->name,
                      HELP_COLUMN - 3 - (int)strlen(option->name), option->value, option->help);
    }
}
