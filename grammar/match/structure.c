/* Whitespace, punctuation, and the beginning and end of every value. */
#include "grammar/match/state.h"

enum { SPACES_AT_ROOT = 16, SPACES_PER_LEVEL = 8 };

size_t structure_space_limit(const State *state) {
    return SPACES_AT_ROOT + SPACES_PER_LEVEL * state_depth(state);
}

bool structure_push(State *state, Candidate candidate) {
    return stack_push(&state->candidates, &candidate, sizeof candidate) ||
           refuse_bound(state, "more than 4096 alternatives of the schema are open at once");
}

bool structure_keep_text(State *state, const void *bytes, size_t length) {
    return stack_push(&state->text, bytes, length) ||
           refuse_bound(state, "a key, or a string with a hard pattern, is longer than 64 KiB");
}

static bool remember(State *state, uint64_t hash) {
    return stack_push(&state->hashes, &hash, sizeof hash) ||
           refuse_bound(state, "more than 16384 keys or items must differ from one another");
}

static Level *edit_level(State *state) {
    return stack_edit(&state->levels, state->levels.size - sizeof(Level));
}

/* Replaces the current group, which ended at `end`, by the candidates pushed since. */
static bool replace_group(State *state, size_t end) {
    size_t first = state->cursor.first_candidate, count = candidates_end(state) - end;
    Candidate *all = edit_candidates(state, first);
    memmove(all + first, all + end, count * sizeof *all);
    return keep_candidates(state, first + count);
}

/* Whether an equal candidate exists. Forks of one candidate are adjacent, and can become equal
 * again. */
static bool has_duplicate(const Candidate *all, size_t first, size_t end,
                          const Candidate *candidate) {
    for (size_t i = end; i-- > first && all[i].rule == candidate->rule;) {
        if (all[i].origin == candidate->origin && all[i].progress == candidate->progress &&
            all[i].expects == candidate->expects)
            return true;
    }
    return false;
}

static bool fork_for_item(State *state) {
    size_t end = candidates_end(state);
    for (size_t i = state->cursor.first_candidate; i < end; i++) {
        Candidate next[2];
        size_t count = container_next_values(state, &candidates(state)[i], next);
        for (size_t j = 0; j < count; j++) {
            if (!has_duplicate(candidates(state), end, candidates_end(state), &next[j]) &&
                !structure_push(state, next[j]))
                return false;
        }
        if (count == 0)
            container_can_continue(state, &candidates(state)[i]); /* sets the refusal */
    }
    return replace_group(state, end);
}

/* Starts a group with those rules of the expected nodes that allow one of the types. */
static bool push_rules(State *state, unsigned types) {
    size_t first = state->cursor.first_candidate, end = candidates_end(state);
    for (size_t i = first; i < end; i++) {
        const Node *node = candidates(state)[i].expects;
        size_t earlier = first;
        while (candidates(state)[earlier].expects != node)
            earlier++;
        for (size_t j = 0; earlier == i && j < node->rules.count; j++) {
            const Rule *rule = node->rules.items[j];
            Candidate candidate = {.rule = rule, .origin = node, .scalar = rule};
            if (rule->kind == RULE_LITERALS)
                candidate.high = (uint32_t)rule->literals.count;
            if ((rule->types & types) && !structure_push(state, candidate))
                return false;
        }
    }
    state->cursor = (Cursor){.first_candidate = (uint32_t)end, .text_start = state->text.size};
    return candidates_end(state) > end;
}

static bool open_container(State *state, bool is_object) {
    Level level = {
        .is_object = is_object,
        .first_candidate = state->cursor.first_candidate,
        .first_hash = state->hashes.size / sizeof(uint64_t),
        .key_start = state->text.size,
        .key_end = state->text.size,
        .hash = hash_add(0, LAST_CODE_POINT + 1 + (is_object ? JSON_OBJECT : JSON_ARRAY)),
    };
    state->cursor.phase = is_object ? BEFORE_FIRST_KEY : BEFORE_FIRST_ITEM;
    return stack_push(&state->levels, &level, sizeof level) ||
           refuse_bound(state, "values are nested more than 64 deep");
}

static unsigned types_starting_with(uint8_t byte) {
    switch (byte) {
    case '"':
        return TYPE_STRING;
    case '{':
        return TYPE_OBJECT;
    case '[':
        return TYPE_ARRAY;
    case 'n':
        return TYPE_NULL;
    case 't':
    case 'f':
        return TYPE_BOOLEAN;
    default:
        return byte == '-' || (byte >= '0' && byte <= '9') ? TYPE_INTEGER | TYPE_NUMBER : 0;
    }
}

static bool begin_value(State *state, uint8_t byte) {
    unsigned types = types_starting_with(byte);
    bool is_item = state_depth(state) > 0 && !state_level(state)->is_object;
    if (!types || (is_item && !fork_for_item(state)) || !push_rules(state, types))
        return false;
    if (types & (TYPE_OBJECT | TYPE_ARRAY))
        return open_container(state, types == TYPE_OBJECT);
    state->cursor.phase = types == TYPE_STRING  ? IN_STRING
                          : types & TYPE_NUMBER ? IN_NUMBER
                                                : IN_WORD;
    if (types == TYPE_STRING)
        return string_begin(state);
    return types & TYPE_NUMBER ? number_take(state, byte) : word_take(state, byte);
}

bool structure_end_value(State *state, uint64_t hash) {
    Level *level = edit_level(state);
    size_t children = state->cursor.first_candidate, end = candidates_end(state);
    size_t kept = level->first_candidate;
    Candidate *all = edit_candidates(state, kept);
    bool must_differ = false;
    for (size_t i = kept; i < children; i++) {
        size_t child = children;
        while (child < end && all[child].origin != all[i].expects)
            child++;
        if (child == end)
            continue;
        if (all[i].expects->distinct && level_has_seen(state, hash)) {
            refuse_full(state); /* the item would have to be longer than the model intended */
            continue;
        }
        must_differ |= all[i].expects->distinct;
        all[i].expects = NULL;
        if (!has_duplicate(all, level->first_candidate, kept, &all[i]))
            all[kept++] = all[i];
    }
    if (level->is_object) {
        level->hash += hash_add(level->last_hash, hash); /* a sum, as order does not matter */
    } else {
        level->repeats = level->count > 0 && hash == level->last_hash ? level->repeats + 1 : 1;
        level->last_hash = hash;
        level->hash = hash_add(level->hash, hash);
    }
    level->count++;
    state->text.size = level->key_start;
    state->cursor = (Cursor){.phase = state_depth(state) > 0 ? AFTER_VALUE : AT_END,
                             .first_candidate = level->first_candidate};
    return keep_candidates(state, kept) && (!must_differ || remember(state, hash));
}

static bool begin_key(State *state) {
    size_t end = candidates_end(state);
    for (size_t i = state->cursor.first_candidate; i < end; i++) {
        if (!object_push_keys(state, candidates(state)[i]))
            return false;
    }
    state->cursor = (Cursor){.phase = IN_KEY,
                             .first_candidate = state->cursor.first_candidate,
                             .text_start = state->text.size};
    return replace_group(state, end) && string_begin(state);
}

bool structure_end_key(State *state) {
    Level *level = edit_level(state);
    size_t first = state->cursor.first_candidate, kept = first;
    Candidate *all = edit_candidates(state, first);
    bool is_extra = false;
    for (size_t i = first; i < candidates_end(state); i++) {
        if (!all[i].scalar) {
            const ObjectRule *object = &all[i].rule->object;
            size_t property = object->keys.items[all[i].low].property;
            all[i].expects = object->properties.items[property].value;
            all[i].progress = (uint32_t)property + 1;
        } else if (level_has_seen(state, state->cursor.hash)) {
            continue;
        }
        is_extra |= all[i].scalar != NULL;
        if (!has_duplicate(all, first, kept, &all[i]))
            all[kept++] = all[i];
    }
    level->last_hash = state->cursor.hash;
    level->key_end = state->text.size;
    state->cursor = (Cursor){.phase = BEFORE_COLON, .first_candidate = (uint32_t)first};
    return keep_candidates(state, kept) && structure_keep_text(state, "", 1) &&
           (!is_extra || remember(state, level->last_hash));
}

/* Takes a comma, or the byte that closes the top level. */
static bool continue_or_close(State *state, bool closes) {
    size_t kept = state->cursor.first_candidate;
    Candidate *all = edit_candidates(state, kept);
    for (size_t i = kept; i < candidates_end(state); i++) {
        if (closes ? container_can_close(state, &all[i]) : container_can_continue(state, &all[i]))
            all[kept++] = all[i];
    }
    const Level *level = state_level(state);
    if (!keep_candidates(state, kept))
        return false;
    if (!closes) {
        state->cursor.phase = level->is_object ? BEFORE_KEY : BEFORE_VALUE;
        return true;
    }
    state->hashes.size = level->first_hash * sizeof(uint64_t);
    state->levels.size -= sizeof(Level);
    return structure_end_value(state, hash_add(level->hash, level->count));
}

bool structure_take(State *state, uint8_t byte) {
    Cursor *cursor = &state->cursor;
    if (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r') {
        cursor->has_newline |= byte == '\n';
        cursor->column = byte == '\n' ? 0 : cursor->column + 1;
        return cursor->phase != AT_END && ++cursor->spaces <= structure_space_limit(state);
    }
    cursor->spaces = cursor->column = 0;
    cursor->has_newline = false;
    bool closes = byte == (state_level(state)->is_object ? '}' : ']');
    switch (cursor->phase) {
    case BEFORE_FIRST_ITEM:
        return closes ? continue_or_close(state, true) : begin_value(state, byte);
    case BEFORE_VALUE:
        return begin_value(state, byte);
    case BEFORE_FIRST_KEY:
        return closes ? continue_or_close(state, true) : byte == '"' && begin_key(state);
    case BEFORE_KEY:
        return byte == '"' && begin_key(state);
    case BEFORE_COLON:
        cursor->phase = BEFORE_VALUE;
        return byte == ':';
    case AFTER_VALUE:
        return (closes || byte == ',') && continue_or_close(state, closes);
    default:
        return false;
    }
}
