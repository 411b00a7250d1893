/* A page or slot of a split model: each GPU holds the part that belongs to its layers. */
#ifndef ENGINE_MODEL_SPREAD_H
#define ENGINE_MODEL_SPREAD_H

#include "engine/model/model.h"

typedef struct {
    StateKind kind;
    uint8_t *parts[]; /* [stages], each allocated as its stage first needs it */
} Spread;

/* On the host alone. NULL without memory; free it once each stage has released its part. */
Spread *spread_new(const Model *model, StateKind kind);

/* These work on one stage's part. They are false or NULL if that has no memory. `host` has the
 * layout of the whole. */
bool spread_copy(const Model *stage, Spread *to, Spread *from);
bool spread_write(const Model *stage, Spread *to, const uint8_t *host);
bool spread_read(const Model *stage, uint8_t *host, Spread *from);
void spread_release(const Model *stage, Spread *spread);

/* A step whose pages and slots are one stage's. Starts as {0}; free `pages`. */
typedef struct {
    Step step;
    Run runs[MAX_STEP_ROWS];
    Buffer pages;
} StageStep;

/* Of a step whose pages and slots are Spreads. */
const Step *spread_step(const Model *stage, StageStep *to, const Step *step);

static inline size_t run_page_count(const Run *run) {
    return run->pages ? (run->position + run->rows + PAGE_TOKENS - 1) / PAGE_TOKENS : 0;
}

/* Of the page tables of all its runs. */
static inline size_t step_table_bytes(const Step *step) {
    size_t pages = 0;
    for (size_t i = 0; i < step->run_count; i++)
        pages += run_page_count(&step->runs[i]);
    return pages * sizeof(uint8_t *);
}

#endif
