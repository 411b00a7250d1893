/* Threads on Windows. */
#include "base/os/win32/thread.h"

#include <float.h>

#include "base/os/win32/api.h"

enum { STACK_BYTES = 8 << 20 }; /* as on Linux, whatever the DLL's host has */

typedef struct {
    void *(*run)(void *argument);
    void *argument;
} Start;

static DWORD WINAPI run_thread(void *allocated) {
    Start start = *(Start *)allocated;
    free(allocated);
    _fpreset(); /* MinGW's maths needs all 64 bits of the x87, and a new thread has 53 */
    start.run(start.argument);
    return 0;
}

bool thread_start(Thread *thread, void *(*run)(void *argument), void *argument) {
    Start *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (Start){run, argument};
    *thread =
        CreateThread(NULL, STACK_BYTES, run_thread, start, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!*thread)
        free(start);
    return *thread != NULL;
}

void thread_join(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void thread_yield(void) {
    SwitchToThread();
}

void run_once(Once *once, void (*run)(void)) {
    BOOL is_first = FALSE;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        run();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

void mutex_lock(Mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void mutex_unlock(Mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void condvar_wait(CondVar *condition, Mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void condvar_wait_for(CondVar *condition, Mutex *mutex, double seconds) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              (DWORD)(seconds * 1e3), 0);
}

void condvar_signal(CondVar *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void condvar_broadcast(CondVar *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}
