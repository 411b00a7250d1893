/* Layers lie in a page or slot in their order, so a stage's part is one range of its bytes. */
#include "engine/model/spread.h"

#include <stdlib.h>

Spread *spread_new(const Model *model, StateKind kind) {
    Spread *spread = calloc(1, sizeof *spread + model_stages(model) * sizeof *spread->parts);
    if (spread)
        spread->kind = kind;
    return spread;
}

/* Leaves NULL in `part` where the stage's layers keep no such state. */
static bool find_part(const Model *stage, Spread *spread, uint8_t **part) {
    size_t bytes = model_own_state(stage, spread->kind).bytes;
    uint8_t **own = &spread->parts[stage->placement.stage];
    if (!*own && bytes > 0)
        *own = stage->backend->ops->alloc(stage->backend, bytes);
    *part = *own;
    return *own || bytes == 0;
}

bool spread_copy(const Model *stage, Spread *to, Spread *from) {
    uint8_t *target, *source;
    if (!find_part(stage, to, &target) || !find_part(stage, from, &source))
        return false;
    if (target)
        stage->backend->ops->copy(stage->backend, target, source,
                                  model_own_state(stage, to->kind).bytes);
    return true;
}

bool spread_write(const Model *stage, Spread *to, const uint8_t *host) {
    StateRange own = model_own_state(stage, to->kind);
    uint8_t *part;
    if (!find_part(stage, to, &part))
        return false;
    if (part)
        stage->backend->ops->write(stage->backend, part, host + own.start, own.bytes);
    return true;
}

bool spread_read(const Model *stage, uint8_t *host, Spread *from) {
    StateRange own = model_own_state(stage, from->kind);
    Driver *driver = stage->placement.driver;
    uint8_t *part;
    if (!find_part(stage, from, &part))
        return false;
    if (part)
        driver->ops->download(driver, host + own.start, part, own.bytes);
    return !driver_failed(driver);
}

void spread_release(const Model *stage, Spread *spread) {
    uint8_t **own = &spread->parts[stage->placement.stage];
    if (*own)
        stage->backend->ops->release(stage->backend, *own,
                                     model_own_state(stage, spread->kind).bytes);
    *own = NULL;
}

/* Layers count their offsets from the start of the whole, so the device gets the address where that
 * would be. */
static bool find_origin(const Model *stage, void *spread, uint8_t **origin) {
    if (!find_part(stage, spread, origin))
        return false;
    if (*origin)
        *origin -= model_own_state(stage, ((Spread *)spread)->kind).start;
    return true;
}

const Step *spread_step(const Model *stage, StageStep *to, const Step *step) {
    bool has_pages = model_own_state(stage, STATE_PAGE).bytes > 0;
    if (!buffer_reserve(&to->pages, step_table_bytes(step))) {
        buffer_free(&to->pages);
        return NULL;
    }
    uint8_t **table = (void *)to->pages.data;
    for (size_t i = 0; i < step->run_count; i++) {
        const Run *run = &step->runs[i];
        to->runs[i] = *run;
        to->runs[i].pages = has_pages ? table : NULL;
        if (run->slot && !find_origin(stage, run->slot, &to->runs[i].slot))
            return NULL;
        for (size_t page = 0; has_pages && page < run_page_count(run); page++)
            if (!find_origin(stage, run->pages[page], table++))
                return NULL;
    }
    to->step = *step;
    to->step.runs = to->runs;
    return &to->step;
}
