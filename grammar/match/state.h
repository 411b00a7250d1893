/* The matcher's state, shared by its files.
 *
 * Token boundaries do not depend on the schema, so one lexer serves all alternatives. Each open
 * container is a level with its own candidates: the rules that it may still satisfy, each with the
 * node that it expects next. The current value has a candidate for each rule of those nodes. When
 * it ends, the parent candidates whose node it did not satisfy are dropped. So the cost is the sum
 * of the levels' candidates, not their product. */
#ifndef GRAMMAR_MATCH_STATE_H
#define GRAMMAR_MATCH_STATE_H

#include "grammar/grammar.h"
#include "grammar/graph.h"
#include "grammar/match/stack.h"

enum {
    MAX_DEPTH = 64,
    MAX_REPEATS = 256,
    MAX_CANDIDATES = 4096,
    MAX_KEPT_TEXT = 1 << 16,
    MAX_DISTINCT = 1 << 14,
};

typedef struct {
    const Rule *rule;    /* NULL at the root level */
    const Node *origin;  /* the node that `rule` belongs to */
    const Node *expects; /* for a container's next value; NULL in a listed key */
    uint32_t progress;   /* an object's next property; the items that an array's contains counted */
    /* For a scalar, `scalar` is `rule`. In a key it is the rule of an extra key, or NULL. */
    const Rule *scalar;
    uint32_t low, high; /* the literals that still fit; `low` is also an automaton's state */
} Candidate;

typedef struct {
    bool is_object;
    uint32_t first_candidate, first_hash;
    uint32_t count;   /* finished items or members */
    uint32_t repeats; /* of the last item, in a row */
    uint32_t key_start, key_end;
    uint64_t hash, last_hash; /* last_hash: of the last item or key */
} Level;

typedef enum {
    BEFORE_VALUE,
    BEFORE_FIRST_ITEM,
    BEFORE_FIRST_KEY,
    BEFORE_KEY,
    BEFORE_COLON,
    AFTER_VALUE,
    IN_KEY,
    IN_STRING,
    IN_NUMBER,
    IN_WORD,
    AT_END,
} Phase;

typedef enum {
    AT_CHARACTER,
    IN_UTF8,
    AFTER_BACKSLASH,
    IN_HEX,
    BEFORE_TRAIL_BACKSLASH,
    BEFORE_TRAIL_U,
} StringPart;

typedef enum {
    BEFORE_DIGITS,
    AFTER_MINUS,
    AFTER_ZERO,
    IN_WHOLE,
    AFTER_POINT,
    IN_FRACTION,
    AFTER_E,
    AFTER_EXPONENT_SIGN,
    IN_EXPONENT,
    NOT_NUMBER,
} NumberPart;

/* The part of the state that changes with every byte. It is saved by copying. */
typedef struct {
    uint8_t phase, part;
    uint8_t missing, total; /* bytes or hex digits of a character; total also counts digits */
    bool keeps_text;        /* of this string */
    bool has_newline;       /* in this run of whitespace */
    uint16_t spaces, column;
    uint16_t lead_surrogate;
    uint32_t character;       /* its bits so far */
    uint32_t first_candidate; /* of the key or scalar in progress, else of the top level */
    uint32_t text_start;
    uint32_t bytes, characters; /* of the key or scalar */
    uint64_t hash;
} Cursor;

typedef struct {
    const Grammar *grammar;
    Cursor cursor;
    Stack levels, candidates;
    Stack text;   /* the key of each open object with a NUL after it, then a scalar */
    Stack hashes; /* of the keys or items that each level may not repeat */
    MatchResult refusal;
    const char *bound;
    PatternScratch *scratch;
} State;

struct Matcher {
    State state;
    State ahead; /* a copy for lookahead of more than one undo */
    /* Caches the result for a token's first two bytes, which repeat when the whole vocabulary is
     * searched. */
    size_t tests;
    bool has_row[256];
    uint8_t pairs[256][256];
};

static inline size_t state_depth(const State *state) {
    return state->levels.size / sizeof(Level) - 1;
}

static inline const Level *state_level(const State *state) {
    return (const Level *)state->levels.data + state_depth(state);
}

static inline size_t candidates_end(const State *state) {
    return state->candidates.size / sizeof(Candidate);
}

static inline const Candidate *candidates(const State *state) {
    return (const Candidate *)state->candidates.data;
}

/* Returns the whole array, of which those from `first` on may be changed. */
static inline Candidate *edit_candidates(State *state, size_t first) {
    stack_edit(&state->candidates, first * sizeof(Candidate));
    return (Candidate *)state->candidates.data;
}

/* Truncates the candidates at `end`, and returns whether the current group has any left. */
static inline bool keep_candidates(State *state, size_t end) {
    state->candidates.size = end * sizeof(Candidate);
    return end > state->cursor.first_candidate;
}

/* These note why a byte is refused, and return false. */
static inline bool refuse_bound(State *state, const char *bound) {
    state->refusal = MATCH_BOUND;
    state->bound = bound;
    return false;
}

static inline bool refuse_full(State *state) {
    if (state->refusal != MATCH_BOUND)
        state->refusal = MATCH_FULL;
    return false;
}

/* Every function below that takes a byte returns false to refuse it. The state must then be
 * undone. */

/* matcher.c */

void state_copy(State *to, const State *from);
/* Takes all of the bytes, if `keep` is set and they are allowed. */
MatchResult state_try(State *state, const char *bytes, size_t length, bool keep);
bool state_complete(const State *state);

/* structure.c */

bool structure_take(State *state, uint8_t byte);
/* Ends the value whose surviving candidates are the current group. */
bool structure_end_value(State *state, uint64_t hash);
bool structure_end_key(State *state);
size_t structure_space_limit(const State *state);
bool structure_push(State *state, Candidate candidate);
bool structure_keep_text(State *state, const void *bytes, size_t length);

/* container.c */

/* Whether the top level already has this key, or this item if it is an array with uniqueItems. */
bool level_has_seen(const State *state, uint64_t hash);
/* Writes the candidates that can expect the top level's next value, and returns their count. */
size_t container_next_values(const State *state, const Candidate *candidate, Candidate next[2]);
bool object_allows_property(const State *state, const Candidate *candidate, size_t property);
/* Pushes a candidate for each way in which the next key can be matched. */
bool object_push_keys(State *state, Candidate candidate);
bool container_can_continue(State *state, const Candidate *candidate);
bool container_can_close(const State *state, const Candidate *candidate);

/* scalar.c */

/* The literals that a candidate is matched against, or NULL. */
const Literals *candidate_literals(const Candidate *candidate);
/* Keeps the literals that have this byte next; byte 0 keeps one that has ended. */
bool literals_take(const State *state, Candidate *candidate, uint8_t byte);
bool word_take(State *state, uint8_t byte);
bool number_take(State *state, uint8_t byte);
/* Whether a number at the root could end here. */
bool number_is_whole(const State *state);

/* string.c */

/* Takes the opening quote. */
bool string_begin(State *state);
bool string_take(State *state, uint8_t byte);

#endif
