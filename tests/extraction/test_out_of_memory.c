/* Fails each allocation in turn, through the public API. Every call must report the lack of memory
 * or lead to the usual result. The sanitised build also finds what is leaked.
 *
 * The linker sends our own code's calls here (--wrap); those within ICU and PCRE2 do not fail. */
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/arena.h"
#include "extraction/extract.h"
#include "tests/suite.h"

/* Loops make thousands of allocations, so of those with one call stack only the first few fail. */
enum { MAX_ALLOCATIONS = 1 << 16, STACK_FRAMES = 8, MAX_REPEATS = 2 };

static atomic_bool is_armed;
static atomic_long allocations, mappings;
static long failing; /* the number of the allocation that fails, or -1 to record the stacks */
static uint64_t stacks[MAX_ALLOCATIONS];

static bool is_failing(void) {
    if (!is_armed)
        return false;
    long number = allocations++;
    if (failing < 0 && number < MAX_ALLOCATIONS) {
        void *frames[STACK_FRAMES] = {0};
        backtrace(frames, STACK_FRAMES);
        stacks[number] = XXH3_64bits((const void *)frames, sizeof frames);
    }
    if (number == failing)
        errno = ENOMEM;
    return number == failing;
}

static bool is_repeat(long number) {
    int earlier = 0;
    for (long i = number - 1; i >= 0 && earlier < MAX_REPEATS; i--)
        earlier += stacks[i] == stacks[number];
    return earlier == MAX_REPEATS;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
 */
#define WRAP(Type, name, failure, parameters, ...)                                                 \
    Type __real_##name parameters;                                                                 \
    Type __wrap_##name parameters {                                                                \
        return is_failing() ? failure : __real_##name(__VA_ARGS__);                                \
    }

WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, NULL, (void *old, size_t size), old, size)
/* Any call on an arena can be the one that needs a new chunk. */
WRAP(void *, arena_alloc, NULL, (Arena * arena, size_t count, size_t size), arena, count, size)
WRAP(void *, arena_copy, NULL, (Arena * arena, const void *bytes, size_t size), arena, bytes, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(char *, realpath, NULL, (const char *path, char *out), path, out)
WRAP(int, vasprintf, -1, (char **out, const char *format, va_list list), out, format, list)
WRAP(int, __vasprintf_chk, -1, (char **out, int flag, const char *format, va_list list), out, flag,
     format, list)
WRAP(int, scandir, -1,
     (const char *path, struct dirent ***out, int (*keep)(const struct dirent *),
      int (*order)(const struct dirent **, const struct dirent **)),
     path, out, keep, order)
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *how, void *(*work)(void *), void *context), thread,
     how, work, context)

void *__real_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *at, size_t size);

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    void *memory =
        is_failing() ? MAP_FAILED : __real_mmap(at, size, protection, flags, file, offset);
    mappings += memory == MAP_FAILED ? 0 : (long)size;
    return memory;
}

int __wrap_munmap(void *at, size_t size) {
    mappings -= (long)size;
    return __real_munmap(at, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

static const char SCHEMA[] =
    "{\"type\":\"object\",\"required\":[\"date\",\"total\",\"vendor\",\"code\",\"tags\"],"
    "\"$defs\":{\"tag\":{\"anyOf\":[{\"enum\":[\"a\",3]},{\"type\":\"boolean\"}]}},\"properties\":{"
    "\"date\":{\"type\":\"string\",\"format\":\"date\"},"
    "\"total\":{\"type\":\"integer\",\"minimum\":0,\"maximum\":9999,\"titel\":1},"
    "\"vendor\":{\"type\":\"string\",\"maxLength\":4},"
    "\"code\":{\"type\":\"string\",\"pattern\":\"^[A-Z]{2}$\"},"
    "\"tags\":{\"type\":\"array\",\"minItems\":2,\"maxItems\":2,\"uniqueItems\":true,"
    "\"prefixItems\":[{\"$ref\":\"#/$defs/tag\"},{\"type\":\"null\"}]}}}";
static const char EXAMPLE[] =
    "{\"date\":\"2024-01-02\",\"total\":1,\"vendor\":\"X\",\"code\":\"AB\",\"tags\":[3,null]}";
static const char DOCUMENT[] = "Acme Ltd\n1 High St\nDate: 3 May 2025\nTotal: EUR 1,250.00\n";
static const char INVOICE[] = "Invoice date: 2025-05-04\nLine item: name Rope; quantity 1\n";
static const ExtractWord WORD = {0, 4, {0, 0, 1, 1}, 0.5F};

/* Long enough for windows of rows. Its header leads even a model with random weights. */
static const char TABLE_SCHEMA[] =
    "{\"type\":\"object\",\"required\":[\"r\",\"ok\"],\"properties\":{\"r\":{\"type\":\"array\","
    "\"minItems\":1,\"maxItems\":2,\"items\":{\"type\":\"object\",\"required\":[\"x\",\"y\"],"
    "\"properties\":{"
    "\"x\":{\"enum\":[1,2]},\"y\":{\"enum\":[3,4]}}}},\"ok\":{\"type\":\"boolean\"}}}";
#define SIX_ROWS "1;3\n2;4\n1;4\n2;3\n1;3\n2;4\n"
static const char TABLE[] = "Log\nx;y\n" SIX_ROWS SIX_ROWS SIX_ROWS SIX_ROWS "\nOK\n";

enum { RESULT_BYTES = 2048 };

/* What a trial does not make for itself is made once. */
typedef struct {
    const char *path, *draft;
    bool loads, compiles, runs; /* the parts in which allocations fail */
    bool has_cache, is_cold, has_table;
    char folder[64];
    ExtractModel *model;
    ExtractSchema *schema;
} Harness;

static void describe(const ExtractResult *result, char *text) {
    FILE *out = fmemopen(text, RESULT_BYTES, "w");
    fputs(result->json, out);
    for (size_t i = 0; i < result->leaf_count; i++) {
        const ExtractLeaf *leaf = result->leaves[i];
        fprintf(out, " %s %a %zu-%zu", leaf->pointer, leaf->confidence, leaf->start, leaf->end);
        for (const char *const *warning = leaf->warnings; *warning; warning++)
            fprintf(out, " %s", *warning);
    }
    for (size_t i = 0; i < result->warning_count; i++)
        fprintf(out, " %s", result->warnings[i].message);
    fclose(out);
}

static bool extract(ExtractModel *model, const ExtractSchema *schema, bool has_table, char *text,
                    Error *error) {
    ExtractExample example = {"X 1", EXAMPLE, 3, strlen(EXAMPLE)};
    ExtractJobOptions options = {
        .size = sizeof options,
        .batch = 1,
        .locale = "en_GB",
        .examples = &example,
        .example_count = 1,
        .checks = (const char *[]){"total = count(tags) - 3", "date > 2000-12-31"},
        .check_count = 2};
    if (has_table)
        options = (ExtractJobOptions){.size = sizeof options, .batch = 2};
    ExtractJob *job = extract_job_open(model, schema, &options, error);
    ExtractDocument document = {.text = DOCUMENT,
                                .length = strlen(DOCUMENT),
                                .words = &WORD,
                                .word_count = 1,
                                .invoice = INVOICE,
                                .invoice_length = strlen(INVOICE)};
    if (has_table)
        document = (ExtractDocument){.text = TABLE, .length = strlen(TABLE)};
    bool ok = job && extract_job_add_document(job, &document, error);
    const ExtractResult *result = NULL;
    while (ok && !(result = extract_job_take(job)))
        ok = extract_job_step(job, error);
    if (ok && result->json)
        describe(result, text);
    else if (ok)
        snprintf(text, RESULT_BYTES, "%s: %s", result->error_code, result->error_message);
    else if (job && extract_job_pending(job) > 0) {
        result = extract_job_take(job);
        assert_true(result && result->error_code && !result->json);
    }
    extract_job_close(job);
    return ok;
}

static void ignore(void *context, const ExtractCacheFile *file) {
    (void)context;
    (void)file;
}

static ExtractModel *load(const Harness *trial, Error *error) {
    ExtractModelOptions options = {.size = sizeof options,
                                   .device = "cpu",
                                   .threads = trial->loads ? 2 : 1,
                                   .draft = trial->draft,
                                   .cache_dir = trial->has_cache ? trial->folder : NULL};
    return extract_model_open(trial->path, &options, error);
}

/* Leaves `text` as it is after a clean failure. */
static void attempt(Harness *trial, long number, char *text) {
    Error error = {0};
    if (trial->is_cold)
        assert_true(extract_cache_visit(trial->folder, true, ignore, NULL, &error));
    long mapped = mappings;
    failing = number;
    allocations = 0;
    is_armed = true;
    ExtractModel *model = trial->loads ? load(trial, &error) : trial->model;
    ExtractSchema *schema =
        trial->compiles ? extract_schema_compile(SCHEMA, strlen(SCHEMA), 0, &error) : trial->schema;
    is_armed = trial->runs;
    bool ok = model && schema && extract(model, schema, trial->has_table, text, &error);
    is_armed = false;
    if (trial->loads)
        extract_model_close(model);
    if (trial->compiles)
        extract_schema_free(schema);
    assert_int_equal(mappings, mapped);
    if (!ok && !strstr(error.message, "memory"))
        fail_msg("allocation %ld gave \"%s\"", number, error.message);
}

static void each_allocation_may_fail(void **state) {
    Harness *trial = *state;
    Error error;
    strcpy(trial->folder, "/tmp/extract-test-XXXXXX");
    assert_non_null(mkdtemp(trial->folder));
    trial->model = load(trial, &error);
    const char *schema = trial->has_table ? TABLE_SCHEMA : SCHEMA;
    trial->schema = extract_schema_compile(schema, strlen(schema), 0, &error);
    char expected[RESULT_BYTES] = "";
    attempt(trial, MAX_ALLOCATIONS, expected); /* fills the cache */
    attempt(trial, -1, expected);
    /* Any record serves for comparison, but only a value takes the run through its evidence. */
    if (*expected != '{')
        fail_msg("with enough memory it gave \"%s\"", expected);
    if (trial->has_table && !strstr(expected, "cut_by_schema"))
        fail_msg("the items of several windows were not joined: %s", expected);
    long count = allocations, tried = 0, refused = 0;
    assert_in_range(count, 1, MAX_ALLOCATIONS);

    for (long number = 0; number <= count; number++) {
        if (number < count && is_repeat(number))
            continue;
        char found[RESULT_BYTES] = "";
        attempt(trial, number < count ? number : MAX_ALLOCATIONS, found);
        tried += number < count;
        refused += !*found;
        if ((*found || number == count) && strcmp(found, expected) != 0)
            fail_msg("allocation %ld gave\n%s\nin place of\n%s", number, found, expected);
    }
    print_message("of %ld allocations %ld failed, and %ld led to an error\n", count, tried,
                  refused);
    assert_true(refused > 0);

    extract_schema_free(trial->schema);
    extract_model_close(trial->model);
    assert_true(extract_cache_visit(trial->folder, true, ignore, NULL, &error));
    static const char *const kinds[] = {"packed", "prefixes", ""};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        char path[sizeof trial->folder + 16];
        snprintf(path, sizeof path, "%s/%s", trial->folder, kinds[i]);
        rmdir(path);
    }
}

#define TRIAL(name, model, ...)                                                                    \
    {                                                                                              \
        name, each_allocation_may_fail, .initial_state = &(Harness) {                              \
            .path = "tests/fixtures/" model, __VA_ARGS__                                           \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL("packing a GGUF file", "qwen35moe/model.gguf", .loads = true, .has_cache = true,
              .is_cold = true),
        TRIAL("loading from the cache", "qwen35/model.gguf", .loads = true, .has_cache = true),
        TRIAL("loading a checkpoint", "llama/checkpoint", .loads = true),
        TRIAL("loading a drafter", "qwen35-ratio3/model.gguf", .loads = true, .has_cache = true,
              .draft = "tests/fixtures/dflash/model.gguf"),
        TRIAL("compiling a schema", "llama/model.gguf", .compiles = true, .has_cache = true),
        TRIAL("running a document", "qwen35/model.gguf", .runs = true, .has_cache = true),
        TRIAL("running a table in windows", "llama/model.gguf", .runs = true, .has_cache = true,
              .has_table = true),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
