/* What the merging of lists and of single values share. */
#ifndef EXTRACTION_MERGE_MERGER_H
#define EXTRACTION_MERGE_MERGER_H

#include "extraction/windows/plan.h"

typedef enum {
    MERGE_BEST,   /* each single value is its best-supported candidate */
    MERGE_STRICT, /* they all come from the strict or whole window, and no item is dropped */
} MergeMode;

/* What one window answered at the place that is being merged. */
typedef struct {
    const Window *window;
    const Json *value;
} Answered;

typedef struct {
    const Plan *plan;
    MergeMode mode;
    Arena *arena;
    Buffer *json, *leaves;
    Buffer pointer; /* of that place */
    bool failed;    /* memory ran out */
} Merger;

/* A run of a window's leaves. */
typedef struct {
    ExtractLeaf *const *first;
    size_t count;
    size_t prefix; /* bytes of their pointers that name the value which they belong to */
} LeafRun;

/* The leaves at or below the pointer, among those of `within`. */
LeafRun leaves_below(LeafRun within, const char *pointer, size_t length);
/* Copies them for the place that is being merged. Returns the first copy, or NULL. */
ExtractLeaf *merger_add_leaves(Merger *merger, LeafRun run);
/* Adds the leaf that stands for a container itself, if it is empty or was cut short. */
void merger_add_own_leaf(Merger *merger, const Answered *answers, size_t count, bool is_empty,
                         bool is_cut);
void merger_warn(Merger *merger, ExtractLeaf *leaf, const char *code);

static inline LeafRun window_leaves(const Merger *merger, const Window *window) {
    return leaves_below((LeafRun){window->leaves, window->leaf_count, 0}, merger->pointer.data,
                        merger->pointer.length);
}

/* `list` is NULL where the schema has none that could be named in advance. */
void merge_list(Merger *merger, const GrammarList *list, const Answered *answers, size_t count);
void merge_single(Merger *merger, const char *key, const Answered *answers, size_t count);

#endif
