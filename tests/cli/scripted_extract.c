/* The program with a scripted engine, for tests that need chosen answers. The Makefile links this
 * ahead of the library, whose model, job and fitting calls it replaces; schemas are the real ones.
 *
 * A model file that holds "broken" fails to open. A document is answered by its own lines:
 *
 *     answer: JSON     the value; without this line it is {"text": the document}
 *     again: JSON      the value in every job but the first
 *     fitted: JSON     the value under a profile that was added with the document
 *     leaf: POINTER CONFIDENCE WARNING QUOTE
 *                      any number of these; "-" is no warning, and the span is where QUOTE first
 *                      stands, if that is before the script
 *     error: CODE      the document fails
 *     steps: N         how many steps it takes; 1 without this line
 *     crash: ANYTHING  the step that would finish it fails */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/json.h"
#include "base/utf8.h"
#include "cli/status.h"
#include "extraction/profile/profile.h"

enum { MAX_PENDING = 4, MAX_LEAVES = 16 };

struct ExtractModel {
    ExtractModelInfo info;
    int jobs;
};

typedef struct {
    Arena arena;
    ExtractResult result;
    long steps;
    bool crashes;
} Script;

struct ExtractJob {
    Script pending[MAX_PENDING], taken;
    size_t count;
    bool is_first;
    ExtractStats stats;
};

ExtractModel *extract_model_open(const char *path, const ExtractModelOptions *options,
                                 ExtractError *error) {
    char content[16] = "";
    FILE *file = must(fopen(path, "r"));
    bool broken = fgets(content, sizeof content, file) && strcmp(content, "broken") == 0;
    fclose(file);
    if (broken) {
        error_set(error, "the model is broken");
        return NULL;
    }
    fprintf(stderr, "model: device=%s threads=%d threads_batch=%d cache=%s\n",
            options->device ? options->device : "-", options->threads, options->threads_batch,
            options->cache_dir ? "yes" : "no");
    ExtractModel *model = must(calloc(1, sizeof *model));
    model->info = (ExtractModelInfo){
        .family = "script", .device = options->device ? options->device : "cpu", .kernels = "none"};
    return model;
}

const ExtractModelInfo *extract_model_info(const ExtractModel *model) {
    return &model->info;
}

void extract_model_close(ExtractModel *model) {
    free(model);
}

ExtractJob *extract_job_open(ExtractModel *model, const ExtractSchema *schema,
                             const ExtractJobOptions *options, ExtractError *error) {
    (void)schema;
    (void)error;
    fprintf(stderr, "job: batch=%d context=%zu max_tokens=%zu\n", options->batch,
            options->context_tokens, options->max_tokens);
    fprintf(stderr, "job: instructions=%s locale=%s plain=%d min_confidence=%g\n",
            options->instructions ? options->instructions : "-",
            options->locale ? options->locale : "-", options->plain, options->min_confidence);
    for (size_t i = 0; i < options->example_count; i++)
        fprintf(stderr, "example: %s -> %s\n", options->examples[i].text,
                options->examples[i].json);
    ExtractJob *job = must(calloc(1, sizeof *job));
    job->is_first = model->jobs++ == 0;
    return job;
}

bool extract_job_has_room(const ExtractJob *job) {
    return job->count < MAX_PENDING;
}

/* The rest of the line after the label, or NULL. */
static const char *find_line(Arena *arena, const char *text, const char *label) {
    const char *start = strstr(text, label);
    if (!start)
        return NULL;
    start += strlen(label);
    return must(arena_copy(arena, start, strcspn(start, "\n")));
}

static const char *echo(Arena *arena, const char *text, size_t length) {
    Buffer json = {0};
    buffer_add_text(&json, "{\"text\":");
    json_write_string(&json, text, length);
    buffer_add_text(&json, "}");
    const char *copy = must_copy(arena, must_data(&json));
    buffer_free(&json);
    return copy;
}

static const ExtractLeaf *read_leaf(Arena *arena, const char *text, const char *line) {
    char *words = (char *)find_line(arena, line, "leaf: ");
    ExtractLeaf *leaf = must_alloc(arena, 1, sizeof *leaf);
    const char **warnings = must_alloc(arena, 2, sizeof *warnings);
    leaf->pointer = must(strsep(&words, " "));
    leaf->pointer_length = strlen(leaf->pointer);
    leaf->confidence = strtod(must(strsep(&words, " ")), NULL);
    leaf->signals[SIGNAL_CONFIDENCE] = odds_signal(leaf->confidence);
    const char *warning = must(strsep(&words, " "));
    warnings[0] = strcmp(warning, "-") == 0 ? NULL : warning;
    leaf->warnings = warnings;
    const char *found = words ? strstr(text, words) : NULL;
    if (!found || found > strstr(text, "answer: "))
        return leaf;
    leaf->found = true;
    leaf->start_byte = (size_t)(found - text);
    leaf->end_byte = leaf->start_byte + strlen(words);
    leaf->start = utf8_count(text, leaf->start_byte);
    leaf->end = utf8_count(text, leaf->end_byte);
    leaf->page = leaf->line = 1;
    for (; text < found; text++) {
        leaf->page += *text == '\f';
        leaf->line += *text == '\n';
    }
    return leaf;
}

static void read_leaves(Arena *arena, const char *text, ExtractResult *result) {
    const ExtractLeaf **leaves = must_alloc(arena, MAX_LEAVES, sizeof(ExtractLeaf *));
    for (const char *line = text;
         result->leaf_count < MAX_LEAVES && (line = strstr(line, "leaf: ")); line++)
        leaves[result->leaf_count++] = read_leaf(arena, text, line);
    result->leaves = leaves;
}

bool extract_job_add(ExtractJob *job, const char *text, size_t length, ExtractError *error) {
    if (!extract_job_has_room(job))
        return fail(error, "a document was added to a full job");
    Script *script = &job->pending[job->count++];
    *script = (Script){0};
    Arena *arena = &script->arena;
    const char *lines = must(arena_copy(arena, text, length));
    const char *steps = find_line(arena, lines, "steps: ");
    script->steps = steps ? strtol(steps, NULL, 10) : 1;
    script->crashes = find_line(arena, lines, "crash: ");

    ExtractResult *result = &script->result;
    result->error_code = find_line(arena, lines, "error: ");
    result->error_message = "the script says so";
    if (result->error_code)
        return true;
    result->json = job->is_first ? NULL : find_line(arena, lines, "again: ");
    if (!result->json)
        result->json = find_line(arena, lines, "answer: ");
    if (!result->json)
        result->json = echo(arena, text, length);
    result->json_length = strlen(result->json);
    read_leaves(arena, lines, result);
    return true;
}

bool extract_job_add_document(ExtractJob *job, const ExtractDocument *document,
                              ExtractError *error) {
    if (document->word_count > 0 || document->invoice)
        fprintf(stderr, "document: words=%zu invoice=%zu\n", document->word_count,
                document->invoice_length);
    return extract_job_add(job, document->text, document->length, error);
}

bool extract_job_add_with_profiles(ExtractJob *job, const ExtractDocument *document,
                                   const ExtractProfile *const *profiles, size_t count,
                                   ExtractError *error) {
    for (size_t i = 0; i < count; i++) {
        if (!extract_job_add_document(job, document, error))
            return false;
        Script *script = &job->pending[job->count - 1];
        const char *fitted = find_line(&script->arena, document->text, "fitted: ");
        if (profiles[i] && fitted) {
            script->result.json = fitted;
            script->result.json_length = strlen(fitted);
        }
    }
    return true;
}

/* Prints the answers, and gives the built-in profile. */
ExtractProfile *extract_profile_fit(const ExtractSchema *schema, const ExtractJobOptions *options,
                                    const ExtractExample *documents, size_t count,
                                    ExtractError *error) {
    (void)schema, (void)options;
    fputs("fit: [", stderr);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "%s%s", i > 0 ? "," : "", documents[i].json);
    fputs("]\n", stderr);
    return profile_with(must((void *)profile_builtin()), "fields", "{}", error);
}

size_t extract_job_pending(const ExtractJob *job) {
    return job->count;
}

double extract_job_progress(const ExtractJob *job) {
    (void)job;
    return 0;
}

bool extract_job_step(ExtractJob *job, ExtractError *error) {
    job->stats.steps++;
    bool crashed = false;
    for (Script *script = job->pending; script < job->pending + job->count; script++)
        crashed |= --script->steps == 0 && script->crashes;
    for (Script *script = job->pending; crashed && script < job->pending + job->count; script++) {
        if (script->steps > 0 || script->crashes)
            script->result = (ExtractResult){.error_code = "device", .error_message = "unfinished"};
        script->steps = 0;
    }
    return !crashed || fail(error, "the device was lost");
}

const ExtractResult *extract_job_take(ExtractJob *job) {
    if (job->count == 0 || job->pending[0].steps > 0)
        return NULL;
    arena_free(&job->taken.arena);
    job->taken = job->pending[0];
    memmove(job->pending, job->pending + 1, --job->count * sizeof *job->pending);
    return &job->taken.result;
}

const ExtractStats *extract_job_stats(const ExtractJob *job) {
    return &job->stats;
}

void extract_job_close(ExtractJob *job) {
    if (!job)
        return;
    for (size_t i = 0; i < job->count; i++)
        arena_free(&job->pending[i].arena);
    arena_free(&job->taken.arena);
    free(job);
}

/* With STOP_AT_HELD_LOCK set, the process stops itself at a lock that another holds, so that a test
 * can act while it waits. */
int flock(int fd, int operation) {
    if (getenv("STOP_AT_HELD_LOCK") && syscall(SYS_flock, fd, operation) != 0)
        raise(SIGSTOP);
    return (int)syscall(SYS_flock, fd, operation);
}
