/* Runs tasks on the threads' matrix units. */
#include "kernels/cpu/unit.h"

#include <stdatomic.h>

typedef struct {
    const Cpu *cpu;
    UnitTask *task;
    const void *context;
    size_t count;
    atomic_size_t *next;
} Loop;

static void take_tasks(const void *context, size_t thread) {
    const Loop *loop = context;
    loop->cpu->kernels->matrix_unit->acquire();
    for (size_t index; (index = (*loop->next)++) < loop->count;)
        loop->task(loop->context, index, unit_scratch(loop->cpu, thread));
    loop->cpu->kernels->matrix_unit->release();
}

void parallel_on_unit(const Cpu *cpu, size_t count, UnitTask *task, const void *context) {
    atomic_size_t next = 0;
    parallel_for(cpu->thread_pool, min_size(count, (size_t)cpu->threads), take_tasks,
                 &(Loop){cpu, task, context, count, &next});
}
