/* A JSON Schema of any draft, read into one form with its references resolved. */
#ifndef GRAMMAR_SCHEMA_SCHEMA_H
#define GRAMMAR_SCHEMA_SCHEMA_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json/decimal.h"
#include "grammar/pattern/automaton.h"
#include "grammar/types.h"

enum { ALL_TYPES = 2 * TYPE_OBJECT - 1 };
#define UNLIMITED SIZE_MAX

/* Of characters, items or members. Both ends are included. */
typedef struct {
    size_t min, max;
} Span;

typedef struct {
    Decimal value;
    bool present, exclusive;
    const char *keyword;
} Limit;

typedef struct Schema Schema;
typedef LIST(Schema *) Schemas;

/* A schema that applies to, or because of, a key or the keys that match a pattern. */
typedef struct {
    const char *key;
    size_t key_length;
    const Pattern *pattern;
    Schema *schema;
} Member;

typedef LIST(Member) Members;

struct Schema {
    const Json *source;
    size_t id; /* counts from 0 */
    /* It stands at `path` below `parent`, followed by `step` if that is not NULL. */
    const Schema *parent;
    const char *path, *step;
    const char *base_uri;
    bool queued;
    int in_place_depth; /* 0 until known */

    const char *title, *description, *role; /* or NULL */
    bool never, nullable;
    unsigned types;
    bool has_values;
    Values values; /* enum and const together, in json_compare's order */

    Limit lower, upper;
    Decimal step_size; /* multipleOf, or zero */

    Span length;
    const Pattern *pattern, *format;

    Span item_count, contained;
    Schemas prefix_items;
    Schema *items, *contains, *unevaluated_items;
    bool unique_items;

    Span member_count;
    Members properties, pattern_properties, dependents;
    Values required;
    Schema *additional_properties, *property_names, *unevaluated_properties;
    const Json *named_properties; /* the "properties" object, or NULL */

    Schemas all_of; /* with $ref */
    bool own_keys_first;
    Schemas any_of, one_of;
    const Json *discriminator; /* its key, or NULL */
    Schema *negated, *condition, *then, *otherwise;
};

/* A location in the schema, for messages. */
typedef struct {
    const Schema *schema;
    const char *keyword; /* or NULL */
} Site;

/* A warning about something that is valid but probably unintended. */
typedef struct {
    Site site;
    const char *remark;
} Note;

typedef struct {
    WorkLimit *limit;
    Site site;
    Schema *root;
    size_t schema_count;
    Patterns patterns;
    LIST(Note) notes; /* the most serious last */
} SchemaDocument;

/* Appends the JSON pointer of the keyword, or without one that of the schema. */
bool site_write_pointer(Buffer *out, Site site);
/* Whether the key is a keyword that restricts values. */
bool schema_is_constraint(const char *key);
/* The schemas that apply to the same value as this one, or to its keys. */
Schemas schema_in_place(WorkLimit *limit, const Schema *schema);

/* Sorts by json_compare and keeps the first of equal values. */
void values_sort(WorkLimit *limit, Values *values);
bool values_have(const Values *sorted, const Json *value);
/* The TYPE_ bit of a value. */
unsigned type_of_value(const Json *value);

bool schema_validate(const Schema *schema, const Json *value, Error *error);
/* Appends what grammar_prompt_text returns. */
bool schema_write_prompt(Buffer *out, const Json *schema);

#endif
