/* The part of extract.h that the engine implements. */
#ifndef ENGINE_PUBLIC_H
#define ENGINE_PUBLIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/public.h"

/* Models. A model and its jobs are for one thread at a time. */

typedef struct ExtractModel ExtractModel;

typedef struct {
    size_t size;
    /* "auto", "cpu", "ze[:N]", "cuda[:N]", or GPUs to spread documents over: "ze:0,ze:1". A model
     * that does not fit each is split over them, as any is by "ze:0+ze:1". The default is the
     * variable EXTRACT_DEVICE, or "auto". */
    const char *device;
    const char *cache_dir; /* for packed weights, prefixes and kernels; NULL stores nothing */
    int threads;           /* for generation; default: the physical cores that may be used */
    int threads_batch;     /* for prompts; default: `threads` */
    /* Called while weights are packed, with the share done from 0 to 1. */
    void (*progress)(void *context, double done);
    void *progress_context;
    /* Called, with the same context, before other work that may take long: "checking ze:0". */
    void (*activity)(void *context, const char *doing);
    /* Bytes to use of each GPU's memory, or on the CPU of the machine's; default: what is free.
     * Experts that do not fit stay in the cache folder, or for a GPU in the machine's memory. */
    size_t memory;
    bool mlock; /* on the CPU, locks the weights in memory */
    /* "f16" (the default), or "q8": about half the memory, and slightly other logits. */
    const char *kv_cache;
    /* On a GPU, gives a document the same bytes in any batch, as the CPU always does. Slower. */
    bool batch_invariant;
    /* The DFlash drafter that was made for this model: a GGUF file or a checkpoint's folder. It
     * guesses tokens where a document offers none: the same results, in fewer steps. */
    const char *draft;
} ExtractModelOptions;

typedef struct {
    const char *family;  /* as GGUF names it: "qwen35", "llama" ... */
    const char *device;  /* "cpu", "ze:0", "cuda:0,cuda:1", if it is split "ze:0+ze:1" ... */
    const char *kernels; /* "avx2" ... */
    const char *notice;  /* something that the user should be told about the load, or NULL */
    int threads, threads_batch;
    size_t context_tokens; /* the most that the model was made for */
    size_t weight_bytes;   /* once packed */
    double load_seconds;
    bool has_tower; /* a vision tower, so it can be shown images */
} ExtractModelInfo;

/* `path` is a GGUF file (the first part, if split) or a folder with a safetensors checkpoint or an
 * OpenVINO model. */
ExtractModel *extract_model_open(const char *path, const ExtractModelOptions *options,
                                 ExtractError *error);
/* Lives as long as the model. */
const ExtractModelInfo *extract_model_info(const ExtractModel *model);
void extract_model_close(ExtractModel *model);
/* Tells models apart without loading them: a hash of each file's size and of 64 samples of its
 * bytes. A copy has the same one. */
bool extract_model_fingerprint(const char *path, uint64_t *fingerprint, ExtractError *error);

/* The model is among the files of the highest kind that its folder or repository has. */
typedef enum {
    EXTRACT_FILE_COMPANION,        /* a vision projector, a drafter or quantisation statistics */
    EXTRACT_FILE_MENTIONS_DRAFTER, /* "m-DFlash-Q8_0.gguf": a drafter, or a model named after one */
    EXTRACT_FILE_MODEL,
} ExtractFileKind;

/* Judges a file of weights by its name alone. `path` starts at the folder or repository. */
ExtractFileKind extract_file_kind(const char *path);

/* Devices. */

/* One operation on a GPU, against the CPU's plain C. */
typedef struct {
    const char *name;
    double error, tolerance; /* relative; the error may be NaN */
    bool passed;
    bool is_used; /* matrix units are not, if they disagree with the integer path */
} ExtractCheck;

typedef struct {
    const char *name;        /* "cpu", "ze:0", "npu" ...; "ze" or "cuda" for no device */
    const char *description; /* the CPU's kernels or the chip's name; NULL for no device */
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

/* Energy, from the counters of Level Zero, NVML and RAPL. They count all that a device uses, idle
 * power and other programs included. */

typedef struct ExtractMeter ExtractMeter;

enum { EXTRACT_MAX_ENERGY_PARTS = 34 };

typedef struct {
    char name[32]; /* "ze:0 card", "cpu package" (with an integrated GPU), "cpu dram" ... */
    double joules;
} ExtractEnergyPart;

/* Of one document. */
typedef struct {
    double joules; /* the sum of the parts; NaN if there are none */
    ExtractEnergyPart parts[EXTRACT_MAX_ENERGY_PARTS];
    size_t part_count;    /* 0 unless every device that runs the model was measured */
    ExtractError problem; /* why there are none, or why the CPU is left out; or "" */
} ExtractEnergy;

/* Measures the CPU, and the GPUs of an ExtractModelInfo's `device`, until it is stopped. */
ExtractMeter *extract_meter_start(const char *device);
/* Frees the meter. Whatever went wrong, a start that gave NULL too, is the result's `problem`. */
void extract_meter_stop(ExtractMeter *meter, size_t documents, ExtractEnergy *energy);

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
    ExtractEnergy energy; /* the mean of the timed runs */
} ExtractBench;

/* The result lives until the next benchmark of this model. */
const ExtractBench *extract_bench(ExtractModel *model, const ExtractBenchOptions *options,
                                  ExtractError *error);

/* Counts and times of a job. */

/* A step that mixes prompts and answers has its time shared between them by tokens. */
typedef struct {
    size_t documents, steps;
    size_t prompt_tokens; /* computed */
    size_t reused_tokens; /* prompt tokens served by the shared prefix */
    size_t sampled_tokens, forced_tokens;
    double prefill_seconds, decode_seconds;
    double grammar_seconds; /* part of decode_seconds */
    size_t drafted_tokens, accepted_tokens;
    double draft_seconds; /* spent on drafting them */
    /* Of those, from the model's multi-token head or drafter. Its time is part of the steps'. */
    size_t mtp_drafted_tokens, mtp_accepted_tokens;
} ExtractStats;

#endif
