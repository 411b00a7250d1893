/* Matches literals, numbers, true, false and null. */
#include "grammar/match/state.h"

#include "base/search.h"

const Literals *candidate_literals(const Candidate *candidate) {
    if (!candidate->scalar)
        return &candidate->rule->object.keys;
    return candidate->scalar->kind == RULE_LITERALS ? &candidate->scalar->literals : NULL;
}

/* The first literal from `low` on whose byte at `offset` is at least `byte`. */
static uint32_t lower_bound(const Literal *literals, uint32_t low, uint32_t high, size_t offset,
                            unsigned byte) {
    return low +
           (uint32_t)PARTITION_POINT(i, high - low, (uint8_t)literals[low + i].text[offset] < byte);
}

static bool is_available(const State *state, const Candidate *candidate, const Literal *literal) {
    if (!candidate->scalar)
        return object_allows_property(state, candidate, literal->property);
    bool must_differ = state->cursor.phase == IN_KEY || candidate->origin->distinct;
    return !must_differ || !level_has_seen(state, literal->hash);
}

bool literals_take(const State *state, Candidate *candidate, uint8_t byte) {
    const Literal *literals = candidate_literals(candidate)->items;
    size_t offset = state->cursor.bytes;
    uint32_t low = lower_bound(literals, candidate->low, candidate->high, offset, byte);
    uint32_t high = lower_bound(literals, low, candidate->high, offset, byte + 1U);
    /* Keeps both ends of the range on available literals, because forced bytes are found from
     * them. */
    while (low < high && !is_available(state, candidate, &literals[low]))
        low++;
    while (high > low + 1 && !is_available(state, candidate, &literals[high - 1]))
        high--;
    candidate->low = low;
    candidate->high = high;
    return low < high;
}

bool word_take(State *state, uint8_t byte) {
    size_t kept = state->cursor.first_candidate;
    Candidate *all = edit_candidates(state, kept);
    for (size_t i = kept; i < candidates_end(state); i++) {
        if (literals_take(state, &all[i], byte))
            all[kept++] = all[i];
    }
    if (!keep_candidates(state, kept))
        return false;
    const Literal *word = &all[kept - 1].rule->literals.items[all[kept - 1].low];
    return ++state->cursor.bytes < word->length || structure_end_value(state, word->hash);
}

static NumberPart next_part(NumberPart part, uint8_t byte) {
    if (byte >= '0' && byte <= '9') {
        if (part <= AFTER_MINUS)
            return byte == '0' ? AFTER_ZERO : IN_WHOLE;
        if (part <= IN_WHOLE)
            return part == IN_WHOLE ? IN_WHOLE : NOT_NUMBER;
        return part <= IN_FRACTION ? IN_FRACTION : IN_EXPONENT;
    }
    bool after_whole = part == AFTER_ZERO || part == IN_WHOLE;
    if (byte == '.' && after_whole)
        return AFTER_POINT;
    if ((byte == 'e' || byte == 'E') && (after_whole || part == IN_FRACTION))
        return AFTER_E;
    if ((byte == '+' || byte == '-') && part == AFTER_E)
        return AFTER_EXPONENT_SIGN;
    return byte == '-' && part == BEFORE_DIGITS ? AFTER_MINUS : NOT_NUMBER;
}

static bool can_end_number(const State *state, Candidate candidate) {
    NumberPart part = state->cursor.part;
    if (part != AFTER_ZERO && part != IN_WHOLE && part != IN_FRACTION && part != IN_EXPONENT)
        return false;
    if (candidate.rule->kind == RULE_LITERALS)
        return literals_take(state, &candidate, 0);
    return number_rule_allows(candidate.rule->number, state->text.data + state->cursor.text_start,
                              state->cursor.bytes);
}

bool number_is_whole(const State *state) {
    for (size_t i = state->cursor.first_candidate; i < candidates_end(state); i++) {
        if (can_end_number(state, candidates(state)[i]))
            return true;
    }
    return false;
}

static bool end_number(State *state) {
    size_t kept = state->cursor.first_candidate;
    Candidate *all = edit_candidates(state, kept);
    for (size_t i = kept; i < candidates_end(state); i++) {
        if (can_end_number(state, all[i]))
            all[kept++] = all[i];
    }
    Json number = {.type = JSON_NUMBER,
                   .text = state->text.data + state->cursor.text_start,
                   .length = state->cursor.bytes};
    return keep_candidates(state, kept) && structure_end_value(state, hash_scalar(&number));
}

/* The bound that the number would pass with this part, or NULL. */
static const char *count_digit(Cursor *cursor, NumberPart part) {
    bool is_digit = part == AFTER_ZERO || part == IN_WHOLE || part == IN_FRACTION;
    if (cursor->total <= MAX_DIGITS)
        cursor->total += is_digit;
    cursor->missing += part == IN_EXPONENT && cursor->missing <= MAX_EXPONENT_DIGITS;
    if (cursor->total + (part == AFTER_POINT) > MAX_DIGITS)
        return "a number has more than 64 digits";
    return cursor->missing > MAX_EXPONENT_DIGITS ? "an exponent has more than 3 digits" : NULL;
}

bool number_take(State *state, uint8_t byte) {
    Cursor *cursor = &state->cursor;
    NumberPart part = next_part(cursor->part, byte);
    if (part == NOT_NUMBER)
        return byte != 0 && strchr(",]} \n\t\r", byte) && end_number(state) &&
               structure_take(state, byte);
    if (!structure_keep_text(state, &byte, 1))
        return false;
    const char *text = state->text.data + cursor->text_start, *bound = count_digit(cursor, part);
    size_t kept = cursor->first_candidate;
    Candidate *all = edit_candidates(state, kept);
    for (size_t i = kept; i < candidates_end(state); i++) {
        const Rule *rule = all[i].rule;
        if (rule->kind == RULE_LITERALS ? literals_take(state, &all[i], byte)
            : bound                     ? refuse_bound(state, bound)
                    : number_rule_allows_start(rule->number, text, cursor->bytes + 1))
            all[kept++] = all[i];
    }
    cursor->part = part;
    cursor->bytes++;
    return keep_candidates(state, kept);
}
