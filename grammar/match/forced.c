/* Finds the bytes that the schema forces, and adds the layout's whitespace. */
#include "grammar/match/state.h"

enum { NO_BYTE = -1, INDENT = 2 };

/* The only byte of `choices` that can come next, or NO_BYTE. A byte that is refused only by an
 * internal limit, maxLength or maxItems counts as a choice, so that the sampler can detect
 * truncation. */
static int only_choice(State *state, const char *choices) {
    int only = NO_BYTE;
    for (; *choices; choices++) {
        MatchResult result = state_try(state, choices, 1, false);
        if (result == MATCH_REJECTED)
            continue;
        if (result != MATCH_OK || only != NO_BYTE)
            return NO_BYTE;
        only = (uint8_t)*choices;
    }
    return only;
}

/* For a key, string or word in which only literals are left. */
static int shared_literal_byte(const State *state) {
    int only = NO_BYTE;
    for (size_t i = state->cursor.first_candidate; i < candidates_end(state); i++) {
        const Candidate *candidate = &candidates(state)[i];
        const Literal *literals = candidate_literals(candidate)->items;
        int first = (uint8_t)literals[candidate->low].text[state->cursor.bytes];
        int last = (uint8_t)literals[candidate->high - 1].text[state->cursor.bytes];
        if (first != last || (only != NO_BYTE && first != only))
            return NO_BYTE;
        only = first;
    }
    return only;
}

static int forced_in_string(State *state) {
    size_t i = state->cursor.first_candidate;
    while (i < candidates_end(state) && candidate_literals(&candidates(state)[i]))
        i++;
    if (i == candidates_end(state))
        return shared_literal_byte(state);
    /* Digits come first, as two allowed bytes end the search. */
    char choices[0x100] = {0};
    for (int j = 0; j < 0x100 - ' '; j++)
        choices[j] = (char)(' ' + (j + '0' - ' ') % (0x100 - ' '));
    return only_choice(state, choices);
}

static int forced_byte(State *state) {
    if (state_complete(state))
        return NO_BYTE;
    switch (state->cursor.phase) {
    case IN_KEY:
    case IN_STRING:
    case IN_WORD:
        return forced_in_string(state);
    case IN_NUMBER:
        return only_choice(state, "0123456789.eE+-,]}");
    case BEFORE_COLON:
        return ':';
    case BEFORE_KEY:
        return '"';
    case BEFORE_FIRST_KEY:
        return only_choice(state, "\"}");
    case AFTER_VALUE:
        return only_choice(state, ",]}");
    default:
        return only_choice(state, "\"n0123456789-tf{[]");
    }
}

/* The next byte of the whitespace that the layout puts before `next`, or NO_BYTE. Whitespace that
 * is already there is taken as it is, and only an indentation that has begun is completed. */
static int layout_byte(const State *state, Layout layout, int next) {
    const Cursor *cursor = &state->cursor;
    size_t depth = state_depth(state);
    bool closes = (next == '}' || next == ']') &&
                  (cursor->phase == AFTER_VALUE || cursor->phase == IN_NUMBER);
    bool after_colon = cursor->phase == BEFORE_VALUE && state_level(state)->is_object;
    bool after_comma =
        cursor->phase == BEFORE_KEY || (cursor->phase == BEFORE_VALUE && !after_colon);
    bool opens = (cursor->phase == BEFORE_FIRST_KEY || cursor->phase == BEFORE_FIRST_ITEM) &&
                 next != NO_BYTE && next != '}' && next != ']';
    if (layout == LAYOUT_COMPACT || depth == 0 || cursor->spaces >= structure_space_limit(state))
        return NO_BYTE;
    if (after_colon || (after_comma && layout == LAYOUT_SPACED))
        return cursor->spaces == 0 ? ' ' : NO_BYTE;
    if (layout == LAYOUT_SPACED || !(closes || after_comma || opens))
        return NO_BYTE;
    if (cursor->spaces == 0)
        return '\n';
    return cursor->has_newline && cursor->column < INDENT * (depth - closes) ? ' ' : NO_BYTE;
}

size_t matcher_forced(Matcher *matcher, Layout layout, char *bytes, size_t capacity) {
    State *state = &matcher->state;
    size_t count = 0;
    for (int next = forced_byte(state); count < capacity;) {
        int space = layout_byte(state, layout, next);
        if (space == NO_BYTE && next == NO_BYTE)
            break;
        if (count == 0) {
            state_copy(&matcher->ahead, state);
            state = &matcher->ahead;
        }
        bytes[count] = (char)(space != NO_BYTE ? space : next);
        if (state_try(state, &bytes[count], 1, true) != MATCH_OK)
            break;
        count++;
        if (space == NO_BYTE)
            next = forced_byte(state);
    }
    return count;
}
