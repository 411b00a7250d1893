/* Locates queries, keeps their running softmax, and deals out those of prompts to the threads. */
#include "kernels/cpu/queries.h"

#include <stdatomic.h>
#include <string.h>

#include "base/float_math.h"

void locate_queries(const Attending *work, QueryRange range, Query *out) {
    const Attention *layer = work->layer;
    size_t group = layer->heads / layer->kv_heads;
    for (size_t i = 0; i < range.count; i++) {
        size_t row = (range.first + i) / group;
        size_t head = range.kv_head * group + (range.first + i) % group;
        size_t end = range.run->visible ? range.run->visible : row_position(work->cpu, row) + 1;
        out[i] = (Query){work->q + query_offset(layer, row, head),
                         work->out + (row * layer->heads + head) * layer->head_size,
                         layer->window && end > layer->window ? end - layer->window : 0, end};
    }
}

void finish_query(const Attending *work, const Query *query, const float *sums, float total) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size;
    kernels->scale(query->out, sums, 1 / total, NULL, size);
    size_t gate_offset = work->layer->gated ? size : work->layer->gate_offset;
    if (gate_offset > 0)
        kernels->gate(query->out, query->vector + gate_offset, ACTIVATION_SIGMOID, size);
}

void square_to_halves(const CpuKernels *kernels, Half *out, const ByteSquare *square,
                      bool are_keys) {
    alignas(64) float floats[STRIP * STRIP];
    kernels->expand(floats, square, are_keys);
    kernels->to_halves(out, floats, (size_t)STRIP * STRIP);
}

enum { QUERIES_AHEAD = 4 }; /* that are prefetched */

void softmax_start(const Attending *work, RunningSoftmax *softmax, QueryRange range,
                   RoundQuery *round, void *scratch) {
    softmax->range = range;
    locate_queries(work, range, softmax->items);
    for (size_t i = 0; i < range.count; i++) {
        prefetch_floats(softmax->items[min_size(i + QUERIES_AHEAD, range.count - 1)].vector,
                        work->layer->head_size);
        round(work, scratch, i, softmax->items[i].vector);
        softmax->largest[i] = -INFINITY;
        softmax->totals[i] = 0;
    }
    memset(softmax->sums, 0, range.count * softmax->stride * sizeof(float));
}

void softmax_raise(const Attending *work, RunningSoftmax *softmax, size_t index, float largest) {
    if (!(largest > softmax->largest[index]))
        return;
    if (softmax->totals[index] != 0) {
        float factor = float_exp(softmax->largest[index] - largest);
        float *sums = softmax->sums + index * softmax->stride;
        work->cpu->kernels->scale(sums, sums, factor, NULL, work->layer->head_size);
        softmax->totals[index] *= factor;
    }
    softmax->largest[index] = largest;
}

void softmax_finish(const Attending *work, const RunningSoftmax *softmax) {
    for (size_t i = 0, count = softmax->range.count; i < count; i++) {
        prefetch_floats(softmax->items[min_size(i + QUERIES_AHEAD, count - 1)].out,
                        work->layer->head_size);
        finish_query(work, &softmax->items[i], softmax->sums + i * softmax->stride,
                     softmax->totals[i]);
    }
}

typedef struct {
    const Attending *work;
    AttendRange *attend;
    size_t per_task, tasks_per_head;
    atomic_size_t *next;
} Tasks;

/* The last rows see the most, and so go first. */
static void run_task(const Tasks *tasks, size_t index, void *scratch) {
    const Attending *work = tasks->work;
    const Cpu *cpu = work->cpu;
    size_t kv_heads = work->layer->kv_heads, group = work->layer->heads / kv_heads;
    size_t first = (tasks->tasks_per_head - 1 - index / kv_heads) * tasks->per_task;
    size_t end = min_size(first + tasks->per_task, cpu->rows * group);
    while (first < end) {
        const Run *run = &cpu->step.runs[cpu->row_runs[first / group]];
        size_t prompt_end = min_size(end, (run->first_row + run->prompt_rows) * group);
        if (first < prompt_end)
            tasks->attend(work, (QueryRange){run, index % kv_heads, first, prompt_end - first},
                          scratch);
        first = (run->first_row + run->rows) * group;
    }
}

static void take_tasks(const void *context, size_t thread) {
    const Tasks *tasks = context;
    size_t count = tasks->tasks_per_head * tasks->work->layer->kv_heads;
    for (size_t i; (i = (*tasks->next)++) < count;)
        run_task(tasks, i, thread_scratch(tasks->work->cpu, thread));
}

void attend_prompts(const Attending *work, size_t per_task, AttendRange *attend) {
    const Cpu *cpu = work->cpu;
    size_t per_head = ceil_div(cpu->rows * (work->layer->heads / work->layer->kv_heads), per_task);
    atomic_size_t next = 0;
    parallel_for(cpu->thread_pool, (size_t)cpu->threads, take_tasks,
                 &(Tasks){work, attend, per_task, per_head, &next});
}
