/* The places of a schema that hold a string, a number or a boolean. */
#ifndef GRAMMAR_SLOTS_H
#define GRAMMAR_SLOTS_H

#include "grammar/grammar.h"

enum { MAX_SLOTS = 1024 };

typedef struct {
    Slot slot;                  /* as matcher_slot gives it */
    const char *pointer;        /* with a star for an array's index */
    const char *role;           /* its "x-role", or NULL */
    const char *parent_key;     /* of the object that has it; "" at the root */
    const char *const *options; /* [option_count]: the listed values but null, as JSON */
    size_t option_count;
    bool is_open;     /* it allows more than listed values */
    bool is_repeated; /* it lies within an array */
} SchemaSlot;

typedef struct {
    const SchemaSlot *items;
    size_t count;
    const char *description; /* of the root, or "" */
} SchemaSlots;

/* The first MAX_SLOTS that have a name, in the schema's order, without entering a schema from
 * within itself. The result lives in the arena and refers to the grammar. False without memory. */
bool grammar_slots(const Grammar *grammar, Arena *arena, SchemaSlots *slots);

struct Node;
/* Gives the slot the node's title and description, if it has none. */
void slot_describe_node(Slot *slot, const struct Node *node);
/* Adds the node's types and format. Returns whether it allows more than listed values. */
bool slot_describe_rules(Slot *slot, const struct Node *node);

#endif
