/* A deterministic automaton over code points, for all the patterns of one string.
 *
 * PCRE2 can say whether a whole string matches. To steer a model we must also know whether a prefix
 * can still be finished, and in how many characters. PCRE2's partial matching cannot tell: it
 * answers "maybe" to any text once a look-ahead such as (?!.*\.\.) has run to the end. */
#ifndef GRAMMAR_PATTERN_AUTOMATON_H
#define GRAMMAR_PATTERN_AUTOMATON_H

#include "base/json.h"
#include "grammar/pattern/pattern.h"

typedef struct {
    const Pattern *pattern;
    bool negated;
} Condition;

typedef LIST(Condition) Conditions;
typedef LIST(const Json *) Values;

enum { AUTOMATON_START = 1, AUTOMATON_NEVER = UINT16_MAX };

/* State 0 is dead. Code points fall into intervals, and intervals into classes that act alike. */
typedef struct {
    size_t state_count, class_count, interval_count;
    const uint32_t *interval_starts; /* [interval_count + 1] */
    const uint16_t *interval_classes;
    uint16_t ascii_classes[128];
    const uint16_t *next;     /* [state_count][class_count] */
    const uint16_t *shortest; /* [state_count]: characters to acceptance, or AUTOMATON_NEVER */
    /* [state_count] or NULL. Bit n: exactly n more characters can do; bit 63: 63 or more. */
    const uint64_t *lengths;
} Automaton;

/* Accepts the strings that meet all conditions and are not excluded; more than those if a pattern
 * is irregular. NULL if it would be too large. `with_lengths` is needed for a least length. */
const Automaton *automaton_build(WorkLimit *limit, Conditions conditions, Values excluded,
                                 bool with_lengths);

/* The interval that holds the code point. */
size_t automaton_interval(const Automaton *automaton, uint32_t code_point);

static inline uint32_t automaton_next(const Automaton *automaton, uint32_t state,
                                      uint32_t code_point) {
    size_t class = code_point < 128
                       ? automaton->ascii_classes[code_point]
                       : automaton->interval_classes[automaton_interval(automaton, code_point)];
    return automaton->next[state * automaton->class_count + class];
}

/* Whether some `min` to `max` further characters lead to acceptance. */
bool automaton_can_finish(const Automaton *automaton, uint32_t state, size_t min, size_t max);

#endif
