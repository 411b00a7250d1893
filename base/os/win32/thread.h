/* thread.h on Windows, whose locks and condition variables are each a pointer that starts as NULL.
 */
#ifndef BASE_OS_WIN32_THREAD_H
#define BASE_OS_WIN32_THREAD_H

#include <stdbool.h>

typedef void *Thread;
typedef struct {
    void *state;
} Mutex;
typedef struct {
    void *state;
} CondVar;
typedef struct {
    void *state;
} Once;
#define MUTEX_INIT                                                                                 \
    { 0 }
#define CONDVAR_INIT                                                                               \
    { 0 }
#define ONCE_INIT                                                                                  \
    { 0 }

bool thread_start(Thread *thread, void *(*run)(void *argument), void *argument);
void thread_join(Thread thread);
void thread_yield(void);
void run_once(Once *once, void (*run)(void));
void mutex_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);
void condvar_wait(CondVar *condition, Mutex *mutex);
void condvar_wait_for(CondVar *condition, Mutex *mutex, double seconds);
void condvar_signal(CondVar *condition);
void condvar_broadcast(CondVar *condition);

#endif
