/* The algebra that turns a schema into the matcher's graph.
 *
 * A term names a set of JSON values: a schema, a constant, or the intersection or complement of
 * terms. Expanding it gives a union of scalars and shapes, each shape of one type, whose items and
 * members are terms again. Those are expanded only when needed, which lets schemas be recursive. */
#ifndef GRAMMAR_COMPILE_COMPILER_H
#define GRAMMAR_COMPILE_COMPILER_H

#include "grammar/graph.h"

typedef struct Term Term;

typedef struct {
    const char *key;
    size_t key_length;
    Term *value;
    bool required;
    bool declared; /* in "properties", which gives it its place in the order */
    bool wanted;   /* named by the schema itself, not only by a negation */
} Property;

/* A class of keys. An object's classes cover all strings and do not overlap. */
typedef struct {
    Term *keys, *value;
    bool wanted;
} Extra;

typedef struct {
    JsonType type;
    Span size; /* in characters, items or members */
    /* If `unsupported.schema` is set, a negation left a subset of these values that a shape cannot
     * express. `by_extra_key`: every value in that subset has an unlisted key. */
    Site unsupported;
    bool by_extra_key;
    union {
        NumberRange number;
        struct {
            Conditions conditions;
            Values excluded; /* sorted */
        } string;
        struct {
            LIST(Term *) prefix;
            Term *rest;
            bool unique;
            Term *contains; /* or NULL. It counts the items from `contains_from` on. */
            size_t contains_from;
            Span contained;
        } array;
        struct {
            LIST(Property) properties;
            Table *by_key;      /* of properties; NULL if there are few */
            LIST(Extra) extras; /* for keys that are not among the properties */
            bool lists_keys;    /* it has "properties" or "patternProperties" */
        } object;
    };
} Shape;

/* Shapes never change once they are in a set. */
typedef struct {
    Values scalars; /* sorted */
    LIST(const Shape *) shapes;
} ValueSet;

typedef enum { TERM_GIVEN, TERM_SCHEMA, TERM_CONSTANT, TERM_ALL, TERM_NOT } TermKind;

struct Term {
    TermKind kind;
    Site site; /* its origin; for TERM_SCHEMA, the schema */
    const Json *constant;
    LIST(Term *) parts;
    enum { UNEXPANDED, EXPANDING, EXPANDED } state;
    ValueSet set;
    Term *negation;
    size_t search;
    Node *nodes[2]; /* by Node.distinct */
};

typedef struct {
    WorkLimit *limit;
    Site *site;
    bool open_objects, needs_pcre;
    PatternScratch *scratch;
    Term *anything, *nothing, *any_string;
    const Shape *any[JSON_OBJECT + 1]; /* for numbers, strings, arrays and objects */
    Term **schema_terms;               /* by Schema.id */
    Table intersections, automata, rules;
    int depth, probe_depth;
    size_t search;
    LIST(Node *) nodes;
} Compiler;

/* term.c */

void terms_init(Compiler *compiler, size_t schema_count);
/* NULL stands for the schema that allows anything. */
Term *term_of_schema(Compiler *compiler, const Schema *schema);
Term *term_of_constant(Compiler *compiler, const Json *value);
Term *term_of_set(Compiler *compiler, ValueSet set);
Term *term_and(Compiler *compiler, Term *a, Term *b);
Term *term_not(Compiler *compiler, Term *term);
ValueSet term_expand(Compiler *compiler, Term *term);
/* Conservative: also false if the answer depends on a term that cannot be expanded yet. */
bool term_is_empty(Compiler *compiler, Term *term);

/* expand.c */

ValueSet expand_schema(Compiler *compiler, const Schema *schema);
ValueSet expand_constant(Compiler *compiler, const Json *value);

/* shape.c */

/* A modifiable copy of `like`. */
Shape *shape_copy(Compiler *compiler, const Shape *like);
/* The objects that satisfy this one property. */
const Shape *shape_with_property(Compiler *compiler, Property property);
/* Call it once an object's properties are complete. */
void shape_index_keys(Compiler *compiler, Shape *object);
/* NULL if it is not listed. */
const Property *shape_find(const Shape *object, const char *key, size_t length);
/* The constraints on the key, whether it is listed or not. */
Property shape_property(Compiler *compiler, const Shape *object, const char *key, size_t length);
Term *shape_item(const Shape *array, size_t index);
bool shape_admits(Compiler *compiler, const Shape *shape, const Json *scalar);
/* Conservative: also false if the answer depends on a term that cannot be expanded yet. */
bool shape_is_empty(Compiler *compiler, const Shape *shape);
/* NULL if it would be too large. */
const Automaton *shape_automaton(Compiler *compiler, const Shape *string);

/* A NULL shape adds nothing. Refuses too many alternatives. */
void set_add(Compiler *compiler, ValueSet *set, const Shape *shape);
/* Leaves the scalars unsorted; call values_sort afterwards. */
void set_add_all(Compiler *compiler, ValueSet *set, ValueSet more);
ValueSet set_of(Compiler *compiler, const Shape *shape);
bool set_admits(Compiler *compiler, ValueSet set, const Json *scalar);

/* intersect.c, subtract.c */

/* NULL if it is known to be empty. Keys come in the order of `a`, then of `b`. */
const Shape *shape_intersect(Compiler *compiler, const Shape *a, const Shape *b);
ValueSet set_intersect(Compiler *compiler, ValueSet a, ValueSet b);
ValueSet set_subtract(Compiler *compiler, ValueSet a, ValueSet b);

/* lower.c, lower_scalar.c, prune.c */

Rule *rule_new(Compiler *compiler, RuleKind kind, unsigned types);
Literal literal_of(Compiler *compiler, const Json *scalar);
void literals_sort(Literals *literals);
Rule *lower_scalars(Compiler *compiler, Values scalars);
/* For a number or string. */
Rule *lower_scalar_shape(Compiler *compiler, const Shape *shape);
/* Adds all of the shape's values if they are few; else adds nothing and returns false. */
bool shape_enumerate(Compiler *compiler, const Shape *shape, Values *values);
/* Removes unsatisfiable rules. Refuses a schema that is unsatisfiable or cannot be enforced. */
Outline graph_prune(Compiler *compiler, const Node *root);
/* After graph_prune: adds a note for each subschema whose keywords unintentionally allow no value,
 * or only null. */
void note_empty_schemas(Compiler *compiler, SchemaDocument *document);

#endif
