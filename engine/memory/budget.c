/* The budget on the CPU. A GPU's is made in engine/memory/placement.c. */
#include "engine/memory/budget.h"

#include "base/os/machine.h"
#include "engine/memory/state.h"
#include "engine/model/expert_cache.h"
#include "engine/model/forward.h"

/* Code, libraries, documents, and the schema. */
static const double PROCESS_BYTES = 64 << 20;

/* Free memory includes cached files that other programs use. Weights that exceed the page cache
 * even slightly make it thrash. */
static const double SHARE_OF_FREE = 31.0 / 32;

enum {
    SHORT_CONTEXT = 2048,
    CPU_BATCH = 16,
    MIN_IN_FLIGHT = 4, /* experts are evicted to make room for this many documents */
    /* With experts on disk, a step costs the same reading however many rows share it. */
    DISK_BATCH = 64,
    MAX_EXPERT_STEP_ROWS = 2048,
};

static size_t mib(double bytes) {
    return (size_t)ceil(bytes / (1 << 20));
}

static size_t short_state(const Model *model) {
    size_t context = model->shape->context;
    return state_bytes(model, context < SHORT_CONTEXT ? context : SHORT_CONTEXT);
}

size_t min_state_bytes(const Model *model) {
    return short_state(model) + model->slot_bytes;
}

/* One sequence may take seven eighths of the room. */
static double min_room(const Model *model) {
    return (double)min_state_bytes(model) * 8 / 7;
}

Budget budget_of(size_t spare, size_t batch, const ExtractModelOptions *options) {
    return (Budget){spare, spare / 3, batch, options->memory > 0};
}

bool budget_holds(const Model *model, size_t tokens, Error *error) {
    const Budget *budget = &model->budget;
    const char *gpu = model_gpu_names(model);
    size_t needed = state_bytes(model, tokens) + model->slot_bytes;
    return needed <= budget->room || !(gpu || budget->is_limit) ||
           fail_as(
               error, gpu ? EXTRACT_ERROR_DEVICE : EXTRACT_ERROR_MEMORY_LIMIT,
               "a context of %zu tokens does not fit %s: it needs %zu MiB, and %zu MiB are left "
               "beside the model; lower the context size, or %s",
               tokens, gpu ? gpu : "the memory limit", mib((double)needed), budget->room >> 20,
               budget->is_limit ? "raise the memory limit"
                                : "use a smaller model or the CPU back end");
}

bool budget_fits(const Model *model, const char *what, size_t bytes, Error *error) {
    const Budget *budget = &model->budget;
    const char *gpu = model->placement.driver ? model->placement.gpu.name : NULL;
    double charge = model->earlier ? model->placement.charge : 1; /* the user is told real bytes */
    return bytes <= budget->room || !(gpu || budget->is_limit) ||
           fail_as(
               error, gpu ? EXTRACT_ERROR_DEVICE : EXTRACT_ERROR_MEMORY_LIMIT,
               "%s does not fit %s: it needs %zu MiB, and %zu MiB are left beside the model; %s",
               what, gpu ? gpu : "the memory limit", mib((double)bytes / charge),
               (size_t)((double)budget->room / charge) >> 20,
               budget->is_limit ? "raise the memory limit"
                                : "use a smaller model or the CPU back end");
}

void budget_take(Model *model, size_t bytes) {
    Budget *budget = &model->budget;
    double before = (double)budget->room;
    double after = fmax(before - (double)bytes, fmin(before, min_room(model)));
    budget->in_flight = (size_t)((double)budget->in_flight * after / fmax(before, 1));
    budget->room = (size_t)after;
}

size_t budget_context(const Model *model) {
    size_t most = model->shape->context;
    size_t slots = 2 * model->slot_bytes; /* the prefix has one too */
    size_t share = model->budget.room - model->budget.room / 8;
    size_t bytes = share > slots ? share - slots : 0;
    size_t tokens = model->page_bytes ? bytes / model->page_bytes * PAGE_TOKENS : most;
    return tokens < most ? tokens : most;
}

/* The batch whose activations were set aside before the room was measured. */
static size_t planned_batch(const Model *model) {
    return model->placement.driver ? model->placement.batch : CPU_BATCH;
}

size_t budget_batch_bytes(const Model *model, size_t batch) {
    return model_charge(model,
                        activations_bytes(model, model->backend->step_rows, batch + DRAFT_OUTPUTS));
}

size_t budget_bytes(const Model *model) {
    return model->budget.room + budget_batch_bytes(model, planned_batch(model));
}

size_t budget_batch(const Model *model, size_t wanted, size_t context) {
    size_t longest = state_bytes(model, context) + model->slot_bytes;
    size_t states = longest > model->budget.in_flight ? longest : model->budget.in_flight;
    while (wanted > planned_batch(model) &&
           budget_batch_bytes(model, wanted) + states > budget_bytes(model))
        wanted--;
    return wanted;
}

/* All but states and activations, which are counted as they are allocated. */
static double fixed_bytes(const Model *model, uint32_t rows) {
    Limits limits = model_limits(model, rows);
    return (double)(model->packed->size + drafter_bytes(model) + cpu_backend_bytes(&limits)) +
           PROCESS_BYTES;
}

static double needed_bytes(const Model *model, uint32_t rows, size_t batch) {
    return fixed_bytes(model, rows) + (double)activations_bytes(model, rows, batch + DRAFT_OUTPUTS);
}

/* In a longer step more rows share the reading of each expert. This is the longest whose buffers
 * take at most an eighth of the memory for states. */
static uint32_t expert_step_rows(const Model *model, double reach) {
    double most =
        needed_bytes(model, STEP_ROWS, CPU_BATCH) + fmin(reach / 8, reach - min_room(model));
    uint32_t rows = STEP_ROWS;
    while (rows < MAX_EXPERT_STEP_ROWS && needed_bytes(model, 2 * rows, CPU_BATCH) < most)
        rows *= 2;
    return rows;
}

/* States have `spare` bytes beside all weights, and `reach` once all experts are evicted. */
static Budget cpu_budget(const Model *model, double spare, double reach,
                         const ExtractModelOptions *options) {
    Budget budget = budget_of((size_t)reach, CPU_BATCH, options);
    double usual = (double)short_state(model);
    if (reach <= spare || spare / 3 >= MIN_IN_FLIGHT * usual) {
        budget.in_flight = (size_t)(fmin(spare, reach) / 3);
        return budget;
    }
    /* A token's share of the reading falls with the batch, until the states have pushed out as much
     * again as was missing. */
    budget.in_flight = (size_t)fmin(fmax(-spare, CPU_BATCH * usual), reach * 2 / 3);
    budget.batch = DISK_BATCH;
    return budget;
}

static void notice_shortage(double total, double spare, double reach, Error *notice) {
    if (reach < 0)
        error_set(notice,
                  "the model needs %zu MiB and %zu MiB are free, so it will be very slow; close "
                  "other programs, or use a smaller model or quantisation",
                  mib(total - reach), mib(total));
    else if (spare < 0)
        error_set(notice,
                  "the model lacks %zu MiB to fit in %zu MiB of memory, so experts are read from "
                  "disk as they are needed; many documents in one run share that cost",
                  mib(-spare), mib(total));
}

bool budget_start_cpu(Model *model, const CpuOptions *cpu, const ExtractModelOptions *options,
                      Error *notice, Error *error) {
    double total =
        options->memory ? (double)options->memory : SHARE_OF_FREE * (double)machine_memory();
    double evictable = (double)expert_cache_evictable_bytes(model);
    double spare = total - needed_bytes(model, STEP_ROWS, CPU_BATCH);
    double lacking = min_room(model) - (spare + evictable);
    if (lacking > 0 && options->memory)
        return fail_as(
            error, EXTRACT_ERROR_MEMORY_LIMIT,
            "the model needs at least %zu MiB, and the memory limit allows %zu; raise it, or use a "
            "smaller model or quantisation",
            mib(total + lacking), options->memory >> 20);
    notice_shortage(total, spare, spare + evictable, notice);

    uint32_t rows = model->shape->experts
                        ? expert_step_rows(model, spare < 0 ? spare + evictable : spare)
                        : STEP_ROWS;
    spare = total - needed_bytes(model, rows, CPU_BATCH);
    /* Where even that is lacking, the kernel pages weights out to make some room for states. */
    model->budget = lacking > 0
                        ? budget_of((size_t)fmax(min_room(model), total / 8), CPU_BATCH, options)
                        : cpu_budget(model, spare, spare + evictable, options);
    Limits limits = model_limits(model, rows);
    model->backend = cpu_backend_open(cpu, &limits);
    if (!model->backend)
        return fail_memory(error);
    model->operations_per_byte =
        cpu_operations_per_byte(model->backend, &model->layers->mixer_out.format);
    model->expert_cache =
        expert_cache_open(model, total - fixed_bytes(model, rows), options->mlock, error);
    return model->expert_cache != NULL;
}
