/* Feeds bytes to the state, and undoes them after a test or a refusal. */
#include "grammar/match/state.h"

enum { TESTS_BEFORE_CACHING = 64, PAIR_UNKNOWN = 0xFF };

static bool state_init(State *state, const Grammar *grammar) {
    state->grammar = grammar;
    state->bound = "";
    state->scratch = grammar->needs_pcre ? pattern_scratch_new() : NULL;
    return (state->scratch || !grammar->needs_pcre) &&
           stack_init(&state->levels, (MAX_DEPTH + 1) * sizeof(Level)) &&
           stack_init(&state->candidates, MAX_CANDIDATES * sizeof(Candidate)) &&
           stack_init(&state->text, MAX_KEPT_TEXT) &&
           stack_init(&state->hashes, MAX_DISTINCT * sizeof(uint64_t));
}

static void state_free(State *state) {
    pattern_scratch_free(state->scratch);
    stack_free(&state->levels);
    stack_free(&state->candidates);
    stack_free(&state->text);
    stack_free(&state->hashes);
}

void state_copy(State *to, const State *from) {
    to->cursor = from->cursor;
    stack_copy(&to->levels, &from->levels);
    stack_copy(&to->candidates, &from->candidates);
    stack_copy(&to->text, &from->text);
    stack_copy(&to->hashes, &from->hashes);
}

static bool take(State *state, uint8_t byte) {
    switch (state->cursor.phase) {
    case IN_KEY:
    case IN_STRING:
        return string_take(state, byte);
    case IN_NUMBER:
        return number_take(state, byte);
    case IN_WORD:
        return word_take(state, byte);
    default:
        return structure_take(state, byte);
    }
}

MatchResult state_try(State *state, const char *bytes, size_t length, bool keep) {
    Cursor before = state->cursor;
    stack_mark(&state->levels);
    stack_mark(&state->candidates);
    stack_mark(&state->text);
    stack_mark(&state->hashes);
    MatchResult result = MATCH_OK;
    for (size_t i = 0; i < length && result == MATCH_OK; i++) {
        state->refusal = MATCH_REJECTED;
        if (!take(state, (uint8_t)bytes[i]))
            result = state->refusal;
    }
    if (result != MATCH_OK || !keep) {
        state->cursor = before;
        stack_undo(&state->levels);
        stack_undo(&state->candidates);
        stack_undo(&state->text);
        stack_undo(&state->hashes);
    }
    return result;
}

bool state_complete(const State *state) {
    return state->cursor.phase == AT_END ||
           (state->cursor.phase == IN_NUMBER && state_depth(state) == 0 && number_is_whole(state));
}

Matcher *matcher_new(const Grammar *grammar) {
    Matcher *matcher = calloc(1, sizeof *matcher);
    if (!matcher || !state_init(&matcher->state, grammar) ||
        !state_init(&matcher->ahead, grammar)) {
        matcher_free(matcher);
        return NULL;
    }
    matcher_reset(matcher);
    return matcher;
}

void matcher_free(Matcher *matcher) {
    if (!matcher)
        return;
    state_free(&matcher->state);
    state_free(&matcher->ahead);
    free(matcher);
}

void matcher_reset(Matcher *matcher) {
    State *state = &matcher->state;
    matcher->tests = 0;
    state->cursor = (Cursor){.phase = BEFORE_VALUE};
    state->levels.size = state->candidates.size = state->text.size = state->hashes.size = 0;
    stack_push(&state->levels, &(Level){0}, sizeof(Level));
    structure_push(state, (Candidate){.expects = state->grammar->root});
}

void matcher_copy(Matcher *to, const Matcher *from) {
    if (to != from)
        state_copy(&to->state, &from->state);
    to->tests = 0;
}

/* Fast path for printable ASCII in a string without a pattern. False if it does not apply. */
static bool test_free_text(const State *state, const char *bytes, size_t length,
                           MatchResult *result) {
    if (state->cursor.phase != IN_STRING || state->cursor.part != AT_CHARACTER ||
        state->cursor.keeps_text)
        return false;
    const Candidate *first = &candidates(state)[state->cursor.first_candidate];
    if (first->rule->kind != RULE_STRING || first->rule->string.automaton)
        return false;
    size_t room = first->rule->string.length.max - state->cursor.characters;
    bool has_alternatives = candidates_end(state) > state->cursor.first_candidate + 1;
    /* The last character that fits may make a unique item equal to an earlier one. */
    if ((length >= room && first->origin->distinct) || (length > room && has_alternatives))
        return false;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            return false;
    }
    *result = length > room ? MATCH_FULL : MATCH_OK;
    return true;
}

static MatchResult test_pair(Matcher *matcher, const char *bytes) {
    uint8_t first = (uint8_t)bytes[0], *known = &matcher->pairs[first][(uint8_t)bytes[1]];
    if (!matcher->has_row[first]) {
        bool rejected = state_try(&matcher->state, bytes, 1, false) == MATCH_REJECTED;
        memset(matcher->pairs[first], rejected ? MATCH_REJECTED : PAIR_UNKNOWN, 256);
        matcher->has_row[first] = true;
    }
    if (*known == PAIR_UNKNOWN)
        *known = (uint8_t)state_try(&matcher->state, bytes, 2, false);
    return *known;
}

MatchResult matcher_test(Matcher *matcher, const char *bytes, size_t length) {
    MatchResult result;
    if (test_free_text(&matcher->state, bytes, length, &result))
        return result;
    if (++matcher->tests == TESTS_BEFORE_CACHING)
        memset(matcher->has_row, 0, sizeof matcher->has_row);
    if (matcher->tests >= TESTS_BEFORE_CACHING && length >= 2) {
        result = test_pair(matcher, bytes);
        if (result == MATCH_REJECTED || result == MATCH_FULL)
            return result;
    }
    return state_try(&matcher->state, bytes, length, false);
}

MatchResult matcher_feed(Matcher *matcher, const char *bytes, size_t length) {
    matcher->tests = 0;
    return state_try(&matcher->state, bytes, length, true);
}

const char *matcher_bound(const Matcher *matcher) {
    return matcher->state.bound;
}

bool matcher_complete(const Matcher *matcher) {
    return state_complete(&matcher->state);
}

bool matcher_completed_by(Matcher *matcher, const char *bytes, size_t length) {
    state_copy(&matcher->ahead, &matcher->state);
    return state_try(&matcher->ahead, bytes, length, true) == MATCH_OK &&
           state_complete(&matcher->ahead);
}

bool matcher_finished(const Matcher *matcher) {
    return matcher->state.cursor.phase == AT_END;
}
