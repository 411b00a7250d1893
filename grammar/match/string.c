/* Matches strings and keys: decodes UTF-8 and escapes a byte at a time, and checks the rules. */
#include <unicode/utf16.h>

#include "base/utf8.h"
#include "grammar/match/state.h"

/* The result of decoding one byte. */
typedef struct {
    enum { PART_OF_CHARACTER, WHOLE_CHARACTER, CLOSING_QUOTE } kind;
    uint32_t character;
    CharRange ranges[4]; /* the characters that an incomplete one can still become */
    size_t range_count;
    bool in_escape;
    bool needless_escape; /* of printable ASCII, which a pattern takes only as it is */
} Event;

static void add_range(Event *event, uint32_t first, uint32_t last, uint32_t floor,
                      uint32_t ceiling) {
    first = first > floor ? first : floor;
    last = last < ceiling ? last : ceiling;
    if (first <= last)
        event->ranges[event->range_count++] = (CharRange){first, last};
}

static bool complete(Cursor *cursor, Event *event, uint32_t character) {
    cursor->part = AT_CHARACTER;
    cursor->lead_surrogate = 0;
    event->kind = WHOLE_CHARACTER;
    event->character = character;
    event->needless_escape = event->in_escape && character >= ' ' && character <= '~' &&
                             character != '"' && character != '\\';
    return true;
}

static bool continue_utf8(Cursor *cursor, Event *event) {
    static const uint32_t min[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t first = cursor->character << (6 * cursor->missing);
    uint32_t last = first + (1U << (6 * cursor->missing)) - 1;
    add_range(event, first, last, min[cursor->total],
              first <= LAST_SURROGATE && cursor->total == 3 ? FIRST_SURROGATE - 1
                                                            : LAST_CODE_POINT);
    return event->range_count > 0 && (cursor->missing > 0 || complete(cursor, event, first));
}

/* The characters that the hex digits so far, and the lead surrogate if any, can spell. */
static bool continue_hex(Cursor *cursor, Event *event) {
    uint32_t first = cursor->character << (4 * cursor->missing), lead = cursor->lead_surrogate;
    uint32_t last = first + (1U << (4 * cursor->missing)) - 1;
    if (lead) {
        if (last < 0xDC00 || first > 0xDFFF)
            return false;
        first = U16_GET_SUPPLEMENTARY(lead, first > 0xDC00 ? first : 0xDC00);
        last = U16_GET_SUPPLEMENTARY(lead, last < 0xDFFF ? last : 0xDFFF);
        add_range(event, first, last, 0, LAST_CODE_POINT);
        return cursor->missing > 0 || complete(cursor, event, first);
    }
    if (cursor->missing == 0 && !U16_IS_SURROGATE(first))
        return complete(cursor, event, first);
    add_range(event, first, last, 0, FIRST_SURROGATE - 1);
    add_range(event, first, last, LAST_SURROGATE + 1, 0xFFFF);
    if (last >= 0xD800 && first <= 0xDBFF)
        add_range(event, U16_GET_SUPPLEMENTARY(first > 0xD800 ? first : 0xD800, 0xDC00),
                  U16_GET_SUPPLEMENTARY(last < 0xDBFF ? last : 0xDBFF, 0xDFFF), 0, LAST_CODE_POINT);
    if (cursor->missing == 0) {
        cursor->lead_surrogate = (uint16_t)first;
        cursor->part = BEFORE_TRAIL_BACKSLASH;
    }
    return event->range_count > 0;
}

/* Advances towards the four digits of a \u escape. */
static bool expect_hex(Cursor *cursor, Event *event, StringPart part) {
    cursor->part = part;
    cursor->character = 0;
    cursor->missing = 4;
    event->in_escape = true;
    return continue_hex(cursor, event);
}

static bool begin_character(Cursor *cursor, uint8_t byte, Event *event) {
    if (byte == '"') {
        event->kind = CLOSING_QUOTE;
        return true;
    }
    if (byte == '\\')
        return expect_hex(cursor, event, AFTER_BACKSLASH);
    if (byte < 0x80)
        return byte >= ' ' && complete(cursor, event, byte);
    if (byte < 0xC0 || byte >= 0xF8)
        return false;
    cursor->part = IN_UTF8;
    cursor->total = byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
    cursor->missing = cursor->total - 1;
    cursor->character = byte & (0x7FU >> cursor->total);
    return continue_utf8(cursor, event);
}

static bool decode(Cursor *cursor, uint8_t byte, Event *event) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    static const char digits[] = "0123456789abcdefABCDEF";
    const char *found = NULL;
    event->in_escape = cursor->part >= AFTER_BACKSLASH;
    switch (cursor->part) {
    case AT_CHARACTER:
        return begin_character(cursor, byte, event);
    case IN_UTF8:
        cursor->character = cursor->character << 6 | (byte & 0x3FU);
        cursor->missing--;
        return (byte & 0xC0) == 0x80 && continue_utf8(cursor, event);
    case AFTER_BACKSLASH:
        found = memchr(letters, byte, sizeof letters - 1);
        return found ? complete(cursor, event, (uint32_t)meanings[found - letters])
                     : byte == 'u' && expect_hex(cursor, event, IN_HEX);
    case IN_HEX:
        found = memchr(digits, byte, sizeof digits - 1);
        if (!found)
            return false;
        cursor->character =
            cursor->character << 4 | (found - digits - (*found >= 'A' && *found <= 'F' ? 6 : 0));
        cursor->missing--;
        return continue_hex(cursor, event);
    case BEFORE_TRAIL_BACKSLASH:
        return byte == '\\' && expect_hex(cursor, event, BEFORE_TRAIL_U);
    default:
        return byte == 'u' && expect_hex(cursor, event, IN_HEX);
    }
}

/* Whether the string can be finished from this state, with one more character than it has now. */
static bool fits(State *state, const StringRule *rule, uint32_t next) {
    size_t count = state->cursor.characters + 1;
    size_t min = rule->length.min > count ? rule->length.min - count : 0;
    if (rule->automaton && !automaton_can_finish(rule->automaton, next, min, UNLIMITED))
        return false;
    if (count <= rule->length.max &&
        (!rule->automaton ||
         automaton_can_finish(rule->automaton, next, min, rule->length.max - count)))
        return true;
    return state->cursor.phase == IN_STRING && refuse_full(state);
}

static bool range_fits(State *state, const StringRule *rule, uint32_t from, uint32_t first,
                       uint32_t last) {
    const Automaton *automaton = rule->automaton;
    const uint16_t *next = automaton->next + from * automaton->class_count;
    for (size_t i = automaton_interval(automaton, first);
         first <= last && automaton->interval_starts[i] <= last; i++) {
        if (fits(state, rule, next[automaton->interval_classes[i]]))
            return true;
    }
    return false;
}

static bool part_fits(State *state, const StringRule *rule, uint32_t from, const Event *event) {
    if (!rule->automaton)
        return fits(state, rule, 0);
    const CharRange escapable[] = {{0, ' ' - 1}, {'"', '"'}, {'\\', '\\'}, {0x7F, LAST_CODE_POINT}};
    for (size_t i = 0; i < event->range_count; i++) {
        for (size_t j = 0; j < sizeof escapable / sizeof *escapable; j++) {
            CharRange a = event->ranges[i], b = escapable[j];
            if (range_fits(state, rule, from, a.first > b.first ? a.first : b.first,
                           a.last < b.last ? a.last : b.last))
                return true;
        }
    }
    return false;
}

/* Asks PCRE2 about the patterns that the automaton does not cover. */
static bool passes_pcre(State *state, const StringRule *rule, bool is_whole) {
    const char *text = state->text.data + state->cursor.text_start;
    size_t length = state->text.size - state->cursor.text_start;
    for (size_t i = 0; i < rule->by_pcre.count; i++) {
        Condition condition = rule->by_pcre.items[i];
        if (condition.negated && !is_whole)
            continue;
        PatternVerdict verdict = (is_whole ? pattern_search : pattern_search_prefix)(
            condition.pattern, state->scratch, text, length);
        if (verdict == PATTERN_GAVE_UP)
            return refuse_bound(state, "a pattern backtracks too much");
        if ((verdict == PATTERN_YES) == condition.negated)
            return false;
    }
    return true;
}

static bool can_close(State *state, const StringRule *rule, uint32_t at) {
    const Json text = {.type = JSON_STRING,
                       .text = state->text.data + state->cursor.text_start,
                       .length = state->text.size - state->cursor.text_start};
    return state->cursor.characters >= rule->length.min &&
           (!rule->automaton || rule->automaton->shortest[at] == 0) &&
           !values_have(&rule->excluded, &text) && passes_pcre(state, rule, true);
}

/* Whether this character completes a duplicate key or unique item that cannot be made longer. */
static bool is_repeat(const State *state, const Candidate *candidate, uint32_t character) {
    if (state->cursor.phase != IN_KEY && !candidate->origin->distinct)
        return false;
    const StringRule *rule = &candidate->scalar->string;
    const Automaton *automaton = rule->automaton;
    size_t room = rule->length.max - state->cursor.characters - 1;
    if (room > 0 && !automaton)
        return false;
    for (size_t i = 0; room > 0 && i < automaton->class_count; i++) {
        uint32_t next = automaton->next[candidate->low * automaton->class_count + i];
        if (automaton_can_finish(automaton, next, 0, room - 1))
            return false;
    }
    return level_has_seen(state, hash_add(state->cursor.hash, character));
}

static bool rule_takes(State *state, Candidate *candidate, const Event *event) {
    const StringRule *rule = &candidate->scalar->string;
    if (event->kind == CLOSING_QUOTE)
        return can_close(state, rule, candidate->low);
    if (event->kind == PART_OF_CHARACTER)
        return part_fits(state, rule, candidate->low, event);
    if (rule->automaton) {
        if (event->needless_escape)
            return false;
        candidate->low = automaton_next(rule->automaton, candidate->low, event->character);
    }
    return fits(state, rule, candidate->low) && !is_repeat(state, candidate, event->character) &&
           passes_pcre(state, rule, false);
}

bool string_begin(State *state) {
    size_t kept = state->cursor.first_candidate;
    Candidate *all = edit_candidates(state, kept);
    state->cursor.keeps_text = state->cursor.phase == IN_KEY;
    for (size_t i = kept; i < candidates_end(state); i++) {
        const Literals *literals = candidate_literals(&all[i]);
        all[i].low = literals ? 0 : AUTOMATON_START;
        all[i].high = literals ? (uint32_t)literals->count : 0;
        if (!literals)
            state->cursor.keeps_text |=
                all[i].scalar->string.by_pcre.count || all[i].scalar->string.excluded.count;
        if (!literals || literals_take(state, &all[i], '"'))
            all[kept++] = all[i];
    }
    state->cursor.bytes = 1;
    return keep_candidates(state, kept);
}

bool string_take(State *state, uint8_t byte) {
    Cursor *cursor = &state->cursor;
    Event event = {0};
    char bytes[4];
    if (!decode(cursor, byte, &event))
        return false;
    if (event.kind == WHOLE_CHARACTER && cursor->keeps_text &&
        !structure_keep_text(state, bytes, utf8_put(bytes, event.character)))
        return false;
    size_t kept = cursor->first_candidate;
    Candidate *all = edit_candidates(state, kept);
    for (size_t i = kept; i < candidates_end(state); i++) {
        if (candidate_literals(&all[i]) ? literals_take(state, &all[i], byte)
                                        : rule_takes(state, &all[i], &event))
            all[kept++] = all[i];
    }
    if (!keep_candidates(state, kept))
        return false;
    cursor->bytes++;
    if (event.kind == WHOLE_CHARACTER) {
        cursor->characters++;
        cursor->hash = hash_add(cursor->hash, event.character);
    }
    if (event.kind != CLOSING_QUOTE)
        return true;
    return cursor->phase == IN_KEY ? structure_end_key(state)
                                   : structure_end_value(state, cursor->hash);
}
