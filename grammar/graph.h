/* The compiled grammar: a graph whose nodes list the alternatives for each position in a value.
 *
 * It has no references, combinators or negations, and no unsatisfiable alternatives. So every
 * prefix that the matcher accepts can be completed. */
#ifndef GRAMMAR_GRAPH_H
#define GRAMMAR_GRAPH_H

#include "grammar/number_rule.h"
#include "grammar/schema/schema.h"

typedef struct Rule Rule;

/* A node without rules allows nothing. */
typedef struct Node {
    LIST(Rule *) rules;
    bool distinct; /* its values must differ within their array, or its keys within their object */
    const char *title, *description, *role; /* or NULL */
    struct Term *term;                      /* the term that it was compiled from */
} Node;

/* A scalar or a key as canonical JSON text, quotes included. */
typedef struct {
    const char *text;
    size_t length;
    uint64_t hash;
    size_t property; /* of a key */
} Literal;

/* In byte order. */
typedef LIST(Literal) Literals;

typedef struct {
    Span length;
    const Automaton *automaton; /* or NULL */
    Conditions by_pcre;         /* patterns that the automaton does not enforce exactly */
    Values excluded;            /* sorted; only if there is no automaton to cover them */
    const char *format;         /* or NULL */
} StringRule;

/* The nodes for one array index. An item that matches `counted` counts towards `contains`; any
 * other must match `plain`. */
typedef struct {
    const Node *plain, *counted;
} ItemRule;

typedef struct {
    Span size, contained;
    bool unique, has_max_items;
    LIST(ItemRule) positions; /* the last applies to all later indexes */
} ArrayRule;

typedef struct {
    const Node *value;
    const char *key;
    size_t key_length;
    bool required;
    size_t next_required; /* the first from here on, or the count of properties */
    size_t required_left; /* from here on */
} PropertyRule;

typedef struct {
    const Node *keys, *value;
} ExtraRule;

/* The properties come in their order, and then any extra keys. */
typedef struct {
    Span size;
    LIST(PropertyRule) properties;
    Literals keys;
    LIST(ExtraRule) extras;
    size_t max_extras;
} ObjectRule;

typedef enum { RULE_LITERALS, RULE_NUMBER, RULE_STRING, RULE_ARRAY, RULE_OBJECT } RuleKind;

struct Rule {
    RuleKind kind;
    unsigned types; /* TYPE_ bits */
    bool satisfiable;
    Site unsupported; /* the keyword that this rule fails to enforce, if `schema` is not NULL */
    union {
        Literals literals;
        const NumberRule *number;
        StringRule string;
        ArrayRule array;
        ObjectRule object;
    };
};

typedef struct Grammar {
    Arena arena;
    Patterns patterns;
    const Schema *schema;
    const Node *root;
    Outline outline;
    bool needs_pcre;
    Buffer prompt_text, notes;
} Grammar;

/* Sets `root`, `outline` and `needs_pcre`. On a refusal, the document's `site` is the keyword at
 * fault. */
void graph_compile(Grammar *grammar, SchemaDocument *document, PatternScratch *scratch,
                   bool open_objects);

static inline const ItemRule *array_position(const ArrayRule *array, size_t index) {
    size_t last = array->positions.count - 1;
    return &array->positions.items[index < last ? index : last];
}

static inline bool rule_has_pattern(const Rule *rule) {
    return rule->kind == RULE_STRING && (rule->string.automaton || rule->string.by_pcre.count > 0);
}

/* Whether an array of `count` items, `contained` of which count, can be finished. */
bool array_can_finish(const ArrayRule *array, size_t count, size_t contained);

/* Equal values have equal hashes. A string's is that of its code points, starting from 0. */
static inline uint64_t hash_add(uint64_t hash, uint64_t more) {
    hash = (hash ^ (more + 0x632BE59BD9B4E019U)) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 29);
}

/* A Slot's path, one step on: to the member with that key, or with NULL to an item. */
static inline uint64_t path_step(uint64_t path, const char *key, size_t length) {
    for (size_t i = 0; i < length; i++)
        path = hash_add(path, (unsigned char)key[i]);
    return hash_add(path, key ? 256 : 257);
}

uint64_t hash_scalar(const Json *value);

#endif
