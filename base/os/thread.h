/* Threads, mutexes and condition variables. Inline, because the CPU kernels wait with them. */
#ifndef BASE_OS_THREAD_H
#define BASE_OS_THREAD_H

#ifdef _WIN32
#include "base/os/win32/thread.h"
#else

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <time.h>

typedef pthread_t Thread;

/* These three start with their initialisers, and need no closing. */
typedef pthread_mutex_t Mutex;
typedef pthread_cond_t CondVar;
typedef pthread_once_t Once;
#define MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define CONDVAR_INIT PTHREAD_COND_INITIALIZER
#define ONCE_INIT PTHREAD_ONCE_INIT

/* False if the system refuses another thread. What `run` returns is ignored. */
static inline bool thread_start(Thread *thread, void *(*run)(void *argument), void *argument) {
    return pthread_create(thread, NULL, run, argument) == 0;
}

static inline void thread_join(Thread thread) {
    pthread_join(thread, NULL);
}

static inline void thread_yield(void) {
    sched_yield();
}

static inline void run_once(Once *once, void (*run)(void)) {
    pthread_once(once, run);
}

static inline void mutex_lock(Mutex *mutex) {
    pthread_mutex_lock(mutex);
}

static inline void mutex_unlock(Mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

/* May return without a signal. */
static inline void condvar_wait(CondVar *condition, Mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

/* The same for less than a second at most. */
static inline void condvar_wait_for(CondVar *condition, Mutex *mutex, double seconds) {
    const long second = 1000000000;
    struct timespec until;
    timespec_get(&until, TIME_UTC);
    until.tv_nsec += (long)(seconds * 1e9);
    until = (struct timespec){until.tv_sec + until.tv_nsec / second, until.tv_nsec % second};
    pthread_cond_timedwait(condition, mutex, &until);
}

static inline void condvar_signal(CondVar *condition) {
    pthread_cond_signal(condition);
}

static inline void condvar_broadcast(CondVar *condition) {
    pthread_cond_broadcast(condition);
}

#endif
#endif
