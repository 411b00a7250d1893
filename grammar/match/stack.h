/* A stack of fixed capacity with undo. Undoing costs time in proportion to the bytes changed. */
#ifndef GRAMMAR_MATCH_STACK_H
#define GRAMMAR_MATCH_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Sizes are in bytes. Lowering `size` pops. */
typedef struct {
    char *data, *saved;
    size_t size, capacity;
    size_t marked_size; /* at the latest mark */
    size_t untouched;   /* bytes from here to marked_size have their old values in `saved` */
} Stack;

static inline bool stack_init(Stack *stack, size_t capacity) {
    *stack = (Stack){.data = malloc(capacity), .saved = malloc(capacity), .capacity = capacity};
    return stack->data && stack->saved;
}

static inline void stack_free(Stack *stack) {
    free(stack->data);
    free(stack->saved);
}

static inline void stack_mark(Stack *stack) {
    stack->marked_size = stack->untouched = stack->size;
}

static inline void stack_undo(Stack *stack) {
    if (stack->untouched < stack->marked_size)
        memcpy(stack->data + stack->untouched, stack->saved + stack->untouched,
               stack->marked_size - stack->untouched);
    stack->size = stack->marked_size;
}

/* Everything from `offset` up may now be written. */
static inline void *stack_edit(Stack *stack, size_t offset) {
    if (offset < stack->untouched) {
        memcpy(stack->saved + offset, stack->data + offset, stack->untouched - offset);
        stack->untouched = offset;
    }
    return stack->data + offset;
}

/* False if there is no room. */
static inline bool stack_push(Stack *stack, const void *bytes, size_t length) {
    if (length > stack->capacity - stack->size)
        return false;
    memcpy(stack_edit(stack, stack->size), bytes, length);
    stack->size += length;
    return true;
}

static inline void stack_copy(Stack *to, const Stack *from) {
    memcpy(to->data, from->data, from->size);
    to->size = from->size;
}

#endif
