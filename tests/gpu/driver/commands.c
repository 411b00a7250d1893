/* Command lists, queues and fences. */
#include <pthread.h>
#include <string.h>

#include "base/os/clock.h"
#include "tests/gpu/driver/driver.h"

enum { COMPUTE_GROUP = 1, RESET_CHECK_NANOSECONDS = 500000000 };

typedef struct {
    enum { BARRIER, COPY, FILL, LAUNCH } kind;
    void *to;
    const void *from; /* or the pattern */
    size_t size, global[2], local[2];
    cl_kernel kernel; /* a clone, with the argument as it was when appended */
} Command;

typedef struct {
    Command *at;
    size_t count;
} Commands;

struct _ze_command_list_handle_t {
    ze_context_handle_t context;
    Commands commands;
    bool is_closed, has_run;
    ze_fence_handle_t running; /* until this was waited for */
    ze_command_list_handle_t next_running;
};

struct _ze_command_queue_handle_t {
    ze_context_handle_t context;
    Commands waiting;
    size_t done; /* commands */
};

struct _ze_fence_handle_t {
    ze_command_queue_handle_t queue;
    ze_command_list_handle_t lists;
    size_t end; /* of its commands, among all that the queue was given */
    bool is_used, is_awaited;
    double ready_at, processor_seconds; /* the latter, of the thread as it began to wait */
};

static void add(Commands *commands, Command command) {
    if ((commands->count & (commands->count - 1)) == 0)
        commands->at = must(reallocarray(commands->at, 2 * commands->count + 1, sizeof command));
    commands->at[commands->count++] = command;
}

static ze_result_t list_create(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_list_desc_t *description,
                               ze_command_list_handle_t *out) {
    require(description->commandQueueGroupOrdinal == COMPUTE_GROUP, "a list cannot compute");
    adopt(context, device);
    NEW(*out)->context = context;
    return OK;
}

static ze_result_t list_close(ze_command_list_handle_t list) {
    list->is_closed = true;
    return OK;
}

static ze_result_t list_reset(ze_command_list_handle_t list) {
    require(!list->running, "a running list was reset or destroyed");
    for (size_t i = 0; i < list->commands.count; i++)
        if (list->commands.at[i].kernel)
            clReleaseKernel(list->commands.at[i].kernel);
    free(list->commands.at);
    *list = (struct _ze_command_list_handle_t){.context = list->context};
    return OK;
}

static ze_result_t list_destroy(ze_command_list_handle_t list) {
    list_reset(list);
    list->context->objects--;
    free(list);
    return OK;
}

#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits

static ze_result_t append(ze_command_list_handle_t list, Command command) {
    require(!list->is_closed, "a command was added to a closed list");
    add(&list->commands, command);
    return OK;
}

static ze_result_t list_barrier(ze_command_list_handle_t list, EVENTS) {
    const Commands *commands = &list->commands;
    bool follows_launch = commands->count > 0 && commands->at[commands->count - 1].kind == LAUNCH;
    bool is_dropped = fault("barriers", NULL) || (follows_launch && fault("launch-barriers", NULL));
    return is_dropped ? OK : append(list, (Command){.kind = BARRIER});
}

static ze_result_t list_copy(ze_command_list_handle_t list, void *to, const void *from, size_t size,
                             EVENTS) {
    return append(list, (Command){COPY, to, from, .size = size});
}

static ze_result_t list_fill(ze_command_list_handle_t list, void *to, const void *pattern,
                             size_t pattern_size, size_t size, EVENTS) {
    require(pattern_size == 1, "only bytes are filled here");
    if (fault("nan", NULL))
        return OK;
    return append(list, (Command){FILL, to, pattern, .size = size});
}

static ze_result_t list_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                               const ze_group_count_t *groups, EVENTS) {
    require(kernel->has_argument && kernel->has_indirect_access && groups->groupCountZ == 1,
            "a launch lacks its argument or its access to memory");
    require(groups->groupCountX > 0 && groups->groupCountY > 0, "a launch has no groups");
    ze_device_handle_t device = list->context->device;
    require(!kernel->uses_xmx || device->chip->has_xmx, "this chip has no XMX");
    if ((kernel->uses_xmx && fault("xmx", device)) || (kernel->is_embedding && fault("nan", NULL)))
        return OK;
    size_t threads = kernel->threads;
    return append(list, (Command){.kind = LAUNCH,
                                  .global = {threads * groups->groupCountX, groups->groupCountY},
                                  .local = {threads, 1},
                                  .kernel = must(clCloneKernel(kernel->compiled, NULL))});
}

static ze_result_t queue_create(ze_context_handle_t context, ze_device_handle_t device,
                                const ze_command_queue_desc_t *description,
                                ze_command_queue_handle_t *out) {
    require(description->ordinal == COMPUTE_GROUP, "a queue cannot compute");
    adopt(context, device);
    NEW(*out)->context = context;
    return OK;
}

static ze_result_t queue_destroy(ze_command_queue_handle_t queue) {
    require(!queue->context->device->is_hung, "a hung queue was destroyed");
    queue->context->objects--;
    free(queue->waiting.at);
    free(queue);
    return OK;
}

static ze_result_t queue_execute(ze_command_queue_handle_t queue, uint32_t count,
                                 ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
    ze_device_handle_t device = queue->context->device;
    require(fence && !fence->is_used, "a submission needs a fence that was reset");
    if (device->is_lost)
        return ZE_RESULT_ERROR_DEVICE_LOST;
    if (fault("submit", device))
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    log_event(device, "submit");
    for (uint32_t i = 0; i < count; i++) {
        ze_command_list_handle_t list = lists[i];
        require(list->is_closed && !list->running, "a list is open, or runs already");
        if (list->has_run)
            log_event(device, "replay");
        list->has_run = true;
        list->running = fence;
        list->next_running = fence->lists;
        fence->lists = list;
        for (size_t c = 0; c < list->commands.count; c++)
            add(&queue->waiting, list->commands.at[c]);
    }
    fence->is_used = true;
    fence->end = queue->done + queue->waiting.count;
    return OK;
}

static void run(ze_device_handle_t device, const Command *command) {
    if (command->kind == LAUNCH) {
        require(clEnqueueNDRangeKernel(opencl_queue(), command->kernel, 2, NULL, command->global,
                                       command->local, 0, NULL, NULL) == CL_SUCCESS &&
                    clFinish(opencl_queue()) == CL_SUCCESS,
                "a launch failed; are its threads those that the kernel requires?");
        return;
    }
    require(is_allocated(device, command->to, command->size) &&
                (command->kind == FILL || is_allocated(device, command->from, command->size)),
            "a copy or fill leaves its allocation");
    if (command->kind == FILL)
        memset(command->to, *(const uint8_t *)command->from, command->size);
    else
        memcpy(command->to, command->from, command->size);
}

/* Runs the first `count` waiting commands, and those that may overlap with them. */
static void run_waiting(ze_command_queue_handle_t queue, size_t count) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    ze_device_handle_t device = queue->context->device;
    Commands *waiting = &queue->waiting;
    size_t start = 0;
    pthread_mutex_lock(&turn);
    expose_memory(device, true);
    while (start < count) {
        size_t end = start;
        while (end < waiting->count && waiting->at[end].kind != BARRIER)
            end++;
        for (size_t i = end; i-- > start;)
            run(device, &waiting->at[i]);
        start = end < waiting->count ? end + 1 : end;
    }
    expose_memory(device, false);
    pthread_mutex_unlock(&turn);
    waiting->count -= start;
    memmove(waiting->at, waiting->at + start, waiting->count * sizeof *waiting->at);
    queue->done += start;
}

static ze_result_t fence_create(ze_command_queue_handle_t queue, const ze_fence_desc_t *description,
                                ze_fence_handle_t *out) {
    NEW(*out)->queue = queue;
    return OK;
}

static double processor_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* A submission takes ZE_TEST_DELAY milliseconds from the first wait for it. As in Intel's driver, a
 * timeout is spent spinning. */
static bool is_ready(ze_fence_handle_t fence, uint64_t nanoseconds) {
    double delay = (double)setting("ZE_TEST_DELAY", 0) / 1e3;
    if (!fence->is_awaited) {
        fence->ready_at = clock_seconds() + delay;
        fence->processor_seconds = processor_seconds();
    }
    fence->is_awaited = true;
    double end = clock_seconds() + (double)nanoseconds / 1e9;
    while (clock_seconds() < fence->ready_at)
        if (clock_seconds() > end)
            return false;
    bool has_spun = processor_seconds() - fence->processor_seconds > delay / 4;
    if (delay > 0)
        log_event(fence->queue->context->device, has_spun ? "spin" : "sleep");
    return true;
}

/* As in Intel's driver, only a call that lasts half a second notices a reset. A hang does not take
 * the time that it is given. */
static ze_result_t fence_wait(ze_fence_handle_t fence, uint64_t nanoseconds) {
    ze_command_queue_handle_t queue = fence->queue;
    ze_device_handle_t device = queue->context->device;
    require(fence->is_used, "a wait that would never end");
    if (!fence->is_awaited) {
        require(!device->is_hung, "a second wait for a hung device");
        device->is_hung = fault("hang", device);
        device->is_lost |= fault("lose", device);
    }
    require(!device->is_hung || nanoseconds < 3600000000000, "a hang met a wait without limit");
    if (device->is_lost && nanoseconds > RESET_CHECK_NANOSECONDS)
        return ZE_RESULT_ERROR_DEVICE_LOST;
    if (!is_ready(fence, nanoseconds) || device->is_hung || device->is_lost)
        return ZE_RESULT_NOT_READY;
    if (fence->end > queue->done)
        run_waiting(queue, fence->end - queue->done);
    for (; fence->lists; fence->lists = fence->lists->next_running)
        fence->lists->running = NULL;
    return OK;
}

static ze_result_t fence_reset(ze_fence_handle_t fence) {
    require(!fence->lists, "a fence was reset or destroyed while its lists ran");
    fence->is_used = fence->is_awaited = false;
    return OK;
}

static ze_result_t fence_destroy(ze_fence_handle_t fence) {
    fence_reset(fence);
    free(fence);
    return OK;
}

TABLE(ze, CommandList, command_list, .pfnCreate = list_create, .pfnDestroy = list_destroy,
      .pfnClose = list_close, .pfnReset = list_reset, .pfnAppendBarrier = list_barrier,
      .pfnAppendMemoryCopy = list_copy, .pfnAppendMemoryFill = list_fill,
      .pfnAppendLaunchKernel = list_launch)
TABLE(ze, CommandQueue, command_queue, .pfnCreate = queue_create, .pfnDestroy = queue_destroy,
      .pfnExecuteCommandLists = queue_execute)
TABLE(ze, Fence, fence, .pfnCreate = fence_create, .pfnDestroy = fence_destroy,
      .pfnHostSynchronize = fence_wait, .pfnReset = fence_reset)
