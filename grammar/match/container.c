/* Decides what may come next in an array or object, so that it can still be completed. */
#include "grammar/match/state.h"

bool level_has_seen(const State *state, uint64_t hash) {
    const uint64_t *hashes = (const uint64_t *)state->hashes.data;
    for (size_t i = state_level(state)->first_hash; i < state->hashes.size / sizeof hash; i++) {
        if (hashes[i] == hash)
            return true;
    }
    return false;
}

static bool has_unused_value(const State *state, const Node *node) {
    if (!node->distinct || node->rules.count != 1 || node->rules.items[0]->kind != RULE_LITERALS)
        return node->rules.count > 0;
    const Literals *literals = &node->rules.items[0]->literals;
    if (literals->count > state_level(state)->count)
        return true;
    for (size_t i = 0; i < literals->count; i++) {
        if (!level_has_seen(state, literals->items[i].hash))
            return true;
    }
    return false;
}

size_t container_next_values(const State *state, const Candidate *candidate, Candidate next[2]) {
    if (!candidate->rule || candidate->rule->kind == RULE_OBJECT) {
        next[0] = *candidate;
        return 1;
    }
    const ArrayRule *array = &candidate->rule->array;
    size_t index = state_level(state)->count, count = 0;
    const ItemRule *position = array_position(array, index);
    for (uint32_t counts = 0; counts < 2; counts++) {
        Candidate option = *candidate;
        option.expects = counts ? position->counted : position->plain;
        /* Without maxContains, matches beyond minContains need no counting. */
        if (counts && array->contained.max == UNLIMITED && option.progress >= array->contained.min)
            break;
        option.progress += counts;
        if (has_unused_value(state, option.expects) &&
            array_can_finish(array, index + 1, option.progress))
            next[count++] = option;
    }
    return count;
}

/* The first required property from `next` on, or the count of properties. */
static size_t next_required(const ObjectRule *object, size_t next) {
    return next < object->properties.count ? object->properties.items[next].next_required
                                           : object->properties.count;
}

bool object_allows_property(const State *state, const Candidate *candidate, size_t property) {
    const ObjectRule *object = &candidate->rule->object;
    if (property < candidate->progress || property > next_required(object, candidate->progress))
        return false;
    const PropertyRule *rule = &object->properties.items[property];
    size_t count = state_level(state)->count + 1, later = object->properties.count - property - 1;
    return count + rule->required_left - rule->required <= object->size.max &&
           count + later + object->max_extras >= object->size.min;
}

static bool allows_listed_key(const State *state, const Candidate *candidate) {
    const ObjectRule *object = &candidate->rule->object;
    size_t required = next_required(object, candidate->progress);
    return (candidate->progress < object->properties.count &&
            object_allows_property(state, candidate, candidate->progress)) ||
           (required < object->properties.count &&
            object_allows_property(state, candidate, required));
}

static bool allows_extra_key(const State *state, const Candidate *candidate, const Node *keys) {
    const ObjectRule *object = &candidate->rule->object;
    size_t count = state_level(state)->count;
    return next_required(object, candidate->progress) == object->properties.count &&
           count < object->size.max && count + object->max_extras >= object->size.min &&
           has_unused_value(state, keys);
}

bool object_push_keys(State *state, Candidate candidate) {
    const ObjectRule *object = &candidate.rule->object;
    candidate.scalar = NULL;
    candidate.expects = NULL;
    if (allows_listed_key(state, &candidate) && !structure_push(state, candidate))
        return false;
    for (size_t i = 0; i < object->extras.count; i++) {
        const ExtraRule *extra = &object->extras.items[i];
        if (!allows_extra_key(state, &candidate, extra->keys))
            continue;
        for (size_t j = 0; j < extra->keys->rules.count; j++) {
            Candidate key = {candidate.rule, candidate.origin, extra->value,
                             (uint32_t)object->properties.count,
                             .scalar = extra->keys->rules.items[j]};
            if (!structure_push(state, key))
                return false;
        }
    }
    return true;
}

static bool array_can_continue(State *state, const Candidate *candidate) {
    const ArrayRule *array = &candidate->rule->array;
    const Level *level = state_level(state);
    Candidate next[2];
    if (container_next_values(state, candidate, next) == 0) {
        bool is_full = level->count >= array->size.max &&
                       array_position(array, level->count)->plain->rules.count > 0;
        return is_full && refuse_full(state);
    }
    if (level->repeats >= MAX_REPEATS && !array->has_max_items && level->count >= array->size.min)
        return refuse_bound(state, "an array repeats one item more than 256 times in a row");
    return true;
}

bool container_can_continue(State *state, const Candidate *candidate) {
    if (candidate->rule->kind == RULE_ARRAY)
        return array_can_continue(state, candidate);
    const ObjectRule *object = &candidate->rule->object;
    for (size_t i = 0; i < object->extras.count; i++) {
        if (allows_extra_key(state, candidate, object->extras.items[i].keys))
            return true;
    }
    bool is_full = state_level(state)->count >= object->size.max &&
                   (object->extras.count > 0 || candidate->progress < object->properties.count);
    return allows_listed_key(state, candidate) || (is_full && refuse_full(state));
}

bool container_can_close(const State *state, const Candidate *candidate) {
    size_t count = state_level(state)->count;
    const Rule *rule = candidate->rule;
    if (rule->kind == RULE_ARRAY)
        return count >= rule->array.size.min && candidate->progress >= rule->array.contained.min;
    return count >= rule->object.size.min &&
           next_required(&rule->object, candidate->progress) == rule->object.properties.count;
}
