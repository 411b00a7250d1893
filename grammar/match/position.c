/* Reports the matcher's position in the value, and the schema's annotations for it. */
#include "grammar/match/state.h"
#include "grammar/slots.h"

Place matcher_place(const Matcher *matcher) {
    switch (matcher->state.cursor.phase) {
    case IN_KEY:
        return PLACE_KEY;
    case IN_STRING:
        return PLACE_STRING;
    case IN_NUMBER:
        return PLACE_NUMBER;
    default:
        return PLACE_STRUCTURE;
    }
}

size_t matcher_depth(const Matcher *matcher) {
    return state_depth(&matcher->state);
}

bool matcher_may_cut(const Matcher *matcher) {
    const State *state = &matcher->state;
    if (state->cursor.phase != IN_STRING && state->cursor.phase != IN_NUMBER)
        return false;
    for (size_t i = state->cursor.first_candidate; i < candidates_end(state); i++) {
        const Rule *rule = candidates(state)[i].rule;
        const char *format = rule_has_pattern(rule) ? rule->string.format : NULL;
        if (rule->kind == RULE_NUMBER ||
            (rule_has_pattern(rule) && !(format && strcmp(format, "date") == 0)))
            return true;
    }
    return false;
}

static bool write_pointer(const State *state, size_t depth, Buffer *out) {
    const Level *levels = (const Level *)state->levels.data;
    for (size_t i = 1; i <= depth; i++) {
        if (levels[i].is_object)
            json_write_pointer_step(out, state->text.data + levels[i].key_start,
                                    levels[i].key_end - levels[i].key_start);
        else
            buffer_printf(out, "/%u", (unsigned)levels[i].count);
    }
    return buffer_reserve(out, 0);
}

/* The levels whose current member or item the pointer names. */
static size_t pointer_depth(const State *state) {
    Phase phase = state->cursor.phase;
    bool between = phase == BEFORE_FIRST_ITEM || phase == BEFORE_FIRST_KEY || phase == BEFORE_KEY ||
                   phase == IN_KEY || phase == AFTER_VALUE;
    return state_depth(state) - between;
}

bool matcher_pointer(const Matcher *matcher, Buffer *out) {
    return write_pointer(&matcher->state, pointer_depth(&matcher->state), out);
}

bool matcher_refusal_pointer(Matcher *matcher, const char *bytes, size_t length, Buffer *out) {
    State *state = &matcher->ahead;
    state_copy(state, &matcher->state);
    MatchResult result = MATCH_OK;
    for (size_t i = 0; i < length && result == MATCH_OK; i++)
        result = state_try(state, &bytes[i], 1, true);
    /* A comma that is refused because the array is full also ends the number before it. */
    bool names_array = result == MATCH_FULL && state->cursor.phase == IN_NUMBER;
    return write_pointer(state, pointer_depth(state) - names_array, out);
}

bool matcher_slot(const Matcher *matcher, Slot *slot) {
    const State *state = &matcher->state;
    const Level *levels = (const Level *)state->levels.data;
    size_t depth = state_depth(state);
    if (state->cursor.phase != BEFORE_VALUE && state->cursor.phase != BEFORE_FIRST_ITEM)
        return false;
    *slot =
        (Slot){"", "", "", "", .is_item = depth > 0 && !levels[depth].is_object, .depth = depth};
    bool is_open = false;
    for (size_t i = state->cursor.first_candidate; i < candidates_end(state); i++) {
        Candidate next[2];
        size_t count = container_next_values(state, &candidates(state)[i], next);
        for (size_t j = 0; j < count; j++) {
            slot_describe_node(slot, next[j].expects);
            is_open |= slot_describe_rules(slot, next[j].expects);
        }
    }
    slot->is_enum = !is_open && (slot->types & (TYPE_STRING | TYPE_INTEGER | TYPE_NUMBER));
    for (size_t i = 1; i <= depth; i++)
        slot->path = levels[i].is_object
                         ? path_step(slot->path, state->text.data + levels[i].key_start,
                                     levels[i].key_end - levels[i].key_start)
                         : path_step(slot->path, NULL, 0);
    for (; depth > 0 && !levels[depth].is_object; depth--)
        slot_describe_node(slot, candidates(state)[levels[depth].first_candidate].origin);
    if (depth > 0)
        slot->key = state->text.data + levels[depth].key_start;
    return slot->types != 0;
}
