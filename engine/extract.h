/* The public C API: documents to JSON that fits a schema.
 *
 * Nothing here prints, exits or touches the network. A call that can fail returns false or NULL
 * and writes a message, naming cause and remedy, to its ExtractError. Text is UTF-8 with a length
 * in bytes. The _close and _free calls accept NULL.
 *
 * Structures only ever grow at their end. Those that the caller fills start with `size`: write
 * `{.size = sizeof options}`, and every field left at zero takes its default. */
#ifndef EXTRACT_H
#define EXTRACT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EXTRACT_VERSION "0.1.0"
/* That of the library in use, whose structures may be shorter or longer than this header's. */
const char *extract_version(void);

typedef struct ExtractError ExtractError;
#ifndef EXTRACT_ERROR_DEFINED
#define EXTRACT_ERROR_DEFINED
struct ExtractError {
    char message[1024];
};
#endif

/* Models. A model and its jobs are for one thread at a time. */

typedef struct ExtractModel ExtractModel;

typedef struct {
    size_t size;
    /* "auto", "cpu", "ze[:N]", "cuda[:N]", or GPUs to spread documents over: "ze:0,ze:1". The
     * default is the variable EXTRACT_DEVICE, or "auto". */
    const char *device;
    const char *cache_dir; /* for packed weights, prefixes and kernels; NULL stores nothing */
    int threads;           /* for generation; default: the physical cores that may be used */
    int threads_batch;     /* for prompts; default: `threads` */
    /* Called while weights are packed, with the share done from 0 to 1. */
    void (*progress)(void *context, double done);
    void *progress_context;
    /* Called, with the same context, before other work that may take long: "checking ze:0". */
    void (*activity)(void *context, const char *doing);
    /* Bytes to use of the device's memory, or on the CPU of the machine's; default: what is free.
     * Experts that do not fit stay in the cache folder, or for a GPU in the machine's memory. */
    size_t memory;
    bool mlock; /* on the CPU, locks the weights in memory */
    /* "f16" (the default), or "q8": about half the memory, and slightly other logits. */
    const char *kv_cache;
} ExtractModelOptions;

typedef struct {
    const char *family;  /* as GGUF names it: "qwen35", "llama" ... */
    const char *device;  /* "cpu", "ze:0", "cuda:0,cuda:1" ... */
    const char *kernels; /* "avx2" ... */
    const char *notice;  /* something that the user should be told about the load, or NULL */
    int threads, threads_batch;
    size_t context_tokens; /* the most that the model was made for */
    size_t weight_bytes;   /* once packed */
    double load_seconds;
} ExtractModelInfo;

/* `path` is a GGUF file (the first part, if split) or a folder with a safetensors checkpoint. */
ExtractModel *extract_model_open(const char *path, const ExtractModelOptions *options,
                                 ExtractError *error);
/* Lives as long as the model. */
const ExtractModelInfo *extract_model_info(const ExtractModel *model);
void extract_model_close(ExtractModel *model);
/* Tells models apart without loading them: a hash of each file's size and of 64 samples of its
 * bytes. A copy has the same one. */
bool extract_model_fingerprint(const char *path, uint64_t *fingerprint, ExtractError *error);

/* Devices. */

/* One operation on a GPU, against the CPU's plain C. */
typedef struct {
    const char *name;
    double error, tolerance; /* relative; the error may be NaN */
    bool passed;
    bool is_used; /* matrix units are not, if they disagree with the integer path */
} ExtractCheck;

typedef struct {
    const char *name;        /* "cpu", "ze:0" ...; "ze" or "cuda" where there is no such device */
    const char *description; /* the CPU's kernels or the GPU's name; NULL for no device */
    const char *problem;     /* why it cannot be used, and the remedy; or NULL */
    size_t free_bytes;
    unsigned cores;
    const char *driver; /* its version; NULL, and all that follows zero, unless it is a GPU */
    size_t largest_allocation;
    unsigned sub_group_width;
    bool has_matrix_units, is_integrated;
    bool is_too_small;                 /* for "auto" to take it */
    const char *self_test;             /* "passed", "failed", "unfinished" or "untested" */
    const ExtractCheck *const *checks; /* [check_count], of a test in this call */
    size_t check_count;
    double test_seconds;
} ExtractDevice;

/* Calls `visit` for each device, or for the GPUs that `options` name. With `test`, each GPU first
 * runs its self-test, whose end is remembered in the cache folder. */
bool extract_devices_visit(const ExtractModelOptions *options, bool test,
                           void (*visit)(void *context, const ExtractDevice *device), void *context,
                           ExtractError *error);

/* Schemas. Immutable, so threads may share one. */

typedef struct ExtractSchema ExtractSchema;

enum {
    EXTRACT_OPEN_OBJECTS = 1, /* allow extra keys wherever the standard does */
};

/* A keyword that cannot be enforced is an error that names it and its JSON pointer. */
ExtractSchema *extract_schema_compile(const char *json, size_t length, unsigned flags,
                                      ExtractError *error);
void extract_schema_free(ExtractSchema *schema);
/* A line for each part of the schema that comes to nothing, such as a misspelt keyword; "" if there
 * is none. Lives as long as the schema. */
const char *extract_schema_notes(const ExtractSchema *schema);
/* The JSON text of the schema for a list like "vendor, date:date, items[]:{name, qty:integer}",
 * with every field nullable. The caller frees it with free(). */
char *extract_schema_from_fields(const char *fields, ExtractError *error);

/* Could the sampler produce this text? Token by token with a model, byte by byte with NULL. */
bool extract_schema_accepts(const ExtractSchema *schema, ExtractModel *model, const char *text,
                            size_t length, ExtractError *reason);

/* Jobs: many documents, one schema. Results come in the order of the documents.
 *
 *     while (documents left || extract_job_pending(job)) {
 *         while (documents left && extract_job_has_room(job))
 *             extract_job_add(job, text, length, &error);
 *         extract_job_step(job, &error);
 *         while ((result = extract_job_take(job)))
 *             ...
 *     } */

typedef struct ExtractJob ExtractJob;

/* A document and its right answer, shown to the model before every other. Never grows. */
typedef struct {
    const char *text, *json;
    size_t text_length, json_length;
} ExtractExample;

typedef struct {
    size_t size;
    int batch;                /* documents in flight, as far as memory allows */
    size_t context_tokens;    /* prompt and answer together; default: what model and memory allow */
    size_t max_tokens;        /* of an answer; default: grows with the document */
    const char *instructions; /* added to the prompt */
    const ExtractExample *examples;
    size_t example_count;
    const char *locale;    /* how documents write 03/04/2025 and 1.234: "en_GB", "de" ... */
    bool plain;            /* the schema alone constrains the model: no candidates, no conversion */
    double min_confidence; /* leaves below it get the warning "low_confidence" */
    bool no_draft;         /* the same results, in more steps */
    bool no_prefix_cache;  /* keep the state after schema and instructions off the disk */
    bool bare_prompt; /* the instructions are the whole system message, without task or schema */
    /* A document fails with "timeout" once the steps that it was part of have taken this long. */
    double timeout_seconds;
} ExtractJobOptions;

/* What is known of one leaf of a result: a scalar, or an empty array or object. */
typedef struct {
    const char *pointer; /* JSON pointer */
    size_t pointer_length;
    double confidence; /* from 0 to 1 */
    bool found;        /* in the document; if not, the fields from here to `line` are 0 */
    size_t start, end; /* in code points, the end excluded */
    size_t start_byte, end_byte;
    size_t page, line; /* from 1; a form feed starts a page */
    /* NULL ends the list: "cut_by_schema", "not_in_document", "ambiguous_date", "ambiguous_number",
     * "ambiguous_currency", "sign_changed", "overruled", "low_confidence" */
    const char *const *warnings;
} ExtractLeaf;

typedef struct {
    /* Compact, complete and valid under the schema; NULL if the document failed. */
    const char *json;
    size_t json_length;
    /* "unreadable", "empty", "too_long", "incomplete", "invalid", "timeout", "device"; or NULL */
    const char *error_code;
    const char *error_message;
    size_t prompt_tokens, answer_tokens;
    /* [leaf_count], in the order of `json`. A container that was cut short counts as a leaf. */
    const ExtractLeaf *const *leaves;
    size_t leaf_count;
} ExtractResult;

/* A step that mixes prompts and answers has its time shared between them by tokens. */
typedef struct {
    size_t documents, steps;
    size_t prompt_tokens; /* computed */
    size_t reused_tokens; /* prompt tokens served by the shared prefix */
    size_t sampled_tokens, forced_tokens;
    double prefill_seconds, decode_seconds;
    double grammar_seconds; /* part of decode_seconds */
    size_t drafted_tokens, accepted_tokens;
    double draft_seconds; /* spent on guessing them */
    /* Of those, from the model's multi-token head. Its time is part of the steps'. */
    size_t mtp_drafted_tokens, mtp_accepted_tokens;
} ExtractStats;

/* Finds the mistakes in a job's options that need no model: a locale, an example's answer. */
bool extract_job_check(const ExtractSchema *schema, const ExtractJobOptions *options,
                       ExtractError *error);
/* Model and schema must outlive the job. */
ExtractJob *extract_job_open(ExtractModel *model, const ExtractSchema *schema,
                             const ExtractJobOptions *options, ExtractError *error);
/* Whether another document would be of use now. Adding only then keeps memory flat. */
bool extract_job_has_room(const ExtractJob *job);
/* Copies the text. A bad document is no failure of this call: its result carries the error. */
bool extract_job_add(ExtractJob *job, const char *text, size_t length, ExtractError *error);
/* Documents added and not yet taken. */
size_t extract_job_pending(const ExtractJob *job);
/* Runs the model once if there is work, or a few times on several devices. After a failure every
 * pending document has a result, the unfinished ones "device"; take them, and close the job.
 * The jobs of a model share its memory. A step does nothing while other jobs hold what it needs, so
 * step them in turn. A job that is left unstepped loses its memory, and later computes it again. */
bool extract_job_step(ExtractJob *job, ExtractError *error);
/* The oldest document's result, or NULL if that is not ready. Lives until the next take. */
const ExtractResult *extract_job_take(ExtractJob *job);
const ExtractStats *extract_job_stats(const ExtractJob *job);
void extract_job_close(ExtractJob *job);

/* Requests: a job's documents one by one, for a server whose callers come and go. They are added
 * and removed in place of extract_job_add and extract_job_take.
 *
 * A job that is opened with NULL for its schema answers in prose. Its prompt is bare, and its
 * results have no `json`. */

typedef struct ExtractRequest ExtractRequest;

/* Never grows. */
typedef struct {
    const char *role; /* "system", "user" or "assistant" */
    const char *text;
    size_t length;
} ExtractMessage;

typedef struct {
    size_t size;
    const char *text; /* the document */
    size_t length;
    /* If there are any, the model is shown these in its place, and `text` is only where values are
     * looked for. The last is the user's. */
    const ExtractMessage *messages;
    size_t message_count;
    size_t max_tokens;      /* default: the job's */
    double timeout_seconds; /* default: the job's */
} ExtractRequestOptions;

/* As extract_job_add. The request lives until it is removed or the job is closed. */
ExtractRequest *extract_request_add(ExtractJob *job, const ExtractRequestOptions *options,
                                    ExtractError *error);
/* What has been written so far, or NULL before the model has read the prompt. It only grows, may
 * end inside a character, and lives until the next call on the job. Prose need not be UTF-8. */
const char *extract_request_answer(ExtractJob *job, ExtractRequest *request, size_t *length);
/* NULL until the request is done. */
const ExtractResult *extract_request_result(const ExtractRequest *request);
/* Ends the request now. Unless it was done, its result is the error "incomplete". */
const ExtractResult *extract_request_stop(ExtractJob *job, ExtractRequest *request);
/* Frees the request, done or not, and its place in the batch. */
void extract_request_remove(ExtractJob *job, ExtractRequest *request);

/* The cache folder. Its files can be removed at any time. */

typedef struct {
    const char *kind; /* "packed", "prefixes" or "kernels" */
    const char *path;
    const char *model; /* the path of the one that it belongs to, or "" */
    unsigned long long bytes;
    long long last_used; /* in seconds since 1970 */
} ExtractCacheFile;

/* Calls `visit` for each file, after removing it if `remove` is set. */
bool extract_cache_visit(const char *folder, bool remove,
                         void (*visit)(void *context, const ExtractCacheFile *file), void *context,
                         ExtractError *error);

/* Benchmarks: random tokens, with no shortcut that depends on the text. */

typedef struct {
    size_t size;
    int prompt_tokens, generated_tokens, batch; /* defaults: 512, 64, 1 */
    int repeats;                                /* the median is reported; default 5 */
} ExtractBenchOptions;

typedef struct {
    double prefill_tok_s, decode_tok_s, docs_s;
    double read_gb_s, int8_gop_s; /* the device's measured limits */
    double prefill_peak_share;    /* of int8_gop_s, 0 to 1 */
    double decode_bandwidth_share;
} ExtractBench;

/* The result lives until the next benchmark of this model. */
const ExtractBench *extract_bench(ExtractModel *model, const ExtractBenchOptions *options,
                                  ExtractError *error);

#ifdef __cplusplus
}
#endif

#endif
