/* The sequences that wait for a place on any device, oldest first, and the groups of all. */
#ifndef ENGINE_RUN_WAITING_H
#define ENGINE_RUN_WAITING_H

#include "engine/run/sequence.h"

/* Starts as {0}. */
typedef struct {
    Sequence *first, *last;
    size_t count;
    SequenceGroup *groups;
} WaitingList;

/* Inserts the sequence before `next`, or with NULL at the end. */
static inline void waiting_insert(WaitingList *list, Sequence *sequence, Sequence *next) {
    sequence->next = next;
    sequence->previous = next ? next->previous : list->last;
    *(sequence->previous ? &sequence->previous->next : &list->first) = sequence;
    *(next ? &next->previous : &list->last) = sequence;
    sequence->is_waiting = true;
    sequence->group->waiting++;
    list->count++;
}

static inline void waiting_remove(WaitingList *list, Sequence *sequence) {
    *(sequence->previous ? &sequence->previous->next : &list->first) = sequence->next;
    *(sequence->next ? &sequence->next->previous : &list->last) = sequence->previous;
    sequence->is_waiting = false;
    sequence->group->waiting--;
    list->count--;
}

#endif
