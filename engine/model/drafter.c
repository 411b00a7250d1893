/* Feeds a drafter, and runs it. */
#include "engine/model/drafter.h"

/* The target's activations, with the drafter's angles for the loaded step. */
static Activations with_own_angles(const Model *own, const Activations *a) {
    Activations view = *a;
    view.angles[FULL_ATTENTION] = view.angles[SLIDING_ATTENTION] = a->drafter_angles;
    own->backend->ops->rope_angles(own->backend, a->drafter_angles, &own->ropes[own->layers->kind]);
    return view;
}

void drafter_tap(const Model *target, const Activations *a, size_t layer) {
    const Drafter *drafter = target->drafter;
    const Model *own = &drafter->model;
    const ModelShape *shape = own->shape;
    Backend *b = own->backend;
    size_t tap = 0;
    while (tap < shape->drafter.tap_count && shape->drafter.taps[tap] != layer)
        tap++;
    if (tap == shape->drafter.tap_count)
        return;
    b->ops->to_input(b, a->normed, a->x, NULL, shape->width);
    if (tap == 0)
        b->ops->project(b, &(Projection){drafter->fusion, a->hidden}, 1, a->normed);
    else
        b->ops->project_add(b, a->hidden, &drafter->fusion[tap], a->normed);
    if (tap + 1 < shape->drafter.tap_count)
        return;
    b->ops->norm(b, a->normed, a->hidden, drafter->fusion_norm, shape->width, shape->epsilon);
    Activations view = with_own_angles(own, a);
    for (size_t i = 0; i < shape->layers; i++)
        forward_store_keys(own, &view, &own->layers[i]);
}

/* Where a layer sees the whole block, its window is counted from the block's end. */
void drafter_forward(const Model *target, const Activations *a, const Step *step) {
    const Model *own = &target->drafter->model;
    Backend *b = own->backend;
    Step *causal = &a->output_step->step;
    *causal = *step;
    causal->runs = a->output_step->runs;
    for (size_t i = 0; i < step->run_count; i++) {
        a->output_step->runs[i] = step->runs[i];
        a->output_step->runs[i].visible = 0;
    }
    const Step *steps[ATTENTION_KINDS];
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        steps[kind] = own->shape->drafter.is_causal[kind] ? causal : step;
    b->ops->load_step(b, steps[own->layers->kind]);
    b->ops->embed(b, a->x, &own->embedding, target->shape->embedding_scale);
    Activations view = with_own_angles(own, a);
    for (const Layer *layer = own->layers; layer < own->layers + own->shape->layers; layer++) {
        if (layer > own->layers && steps[layer->kind] != steps[layer[-1].kind])
            b->ops->load_step(b, steps[layer->kind]);
        forward_layer(own, &view, layer, step->rows);
    }
    b->ops->keep_outputs(b, a->x, own->shape->width);
    forward_pick(own, &view, own->final_norm);
}
