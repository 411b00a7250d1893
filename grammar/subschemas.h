/* Finds the parts of a schema that describe a part of its value, for keywords that others read. */
#ifndef GRAMMAR_SUBSCHEMAS_H
#define GRAMMAR_SUBSCHEMAS_H

#include "grammar/grammar.h"
#include "grammar/work_limit.h"

/* Lives as long as its grammar. */
typedef struct Schema Subschema;
typedef LIST(const Subschema *) Subschemas;

const Subschema *grammar_root(const Grammar *grammar);
/* All that have the keyword and can apply to a value; not those under "not", "if" or "contains". */
Subschemas grammar_find_keyword(WorkLimit *limit, const Grammar *grammar, const char *keyword);

/* The keyword's value, or NULL. */
const Json *subschema_get(const Subschema *schema, const char *keyword);
const char *subschema_pointer(WorkLimit *limit, const Subschema *schema, const char *keyword);

/* Without a value. These take in every branch of the schemas that they are given. */

/* The schema, and those of which it is a branch. */
Subschemas subschemas_around(WorkLimit *limit, const Subschema *schema);
/* Empty unless some "properties" names the key. */
Subschemas subschemas_of_property(WorkLimit *limit, Subschemas of, const char *key, size_t length);
Subschemas subschemas_of_items(WorkLimit *limit, Subschemas of);
/* The values of that keyword. */
typedef LIST(const Json *) KeywordValues;
KeywordValues subschemas_get(WorkLimit *limit, Subschemas of, const char *keyword);
/* The TYPE_ bits that they ask for; 0 if they allow any type. */
unsigned subschemas_types(WorkLimit *limit, Subschemas of);

/* With a value. */

/* Whether it is valid under one of them. */
bool subschemas_allow(WorkLimit *limit, Subschemas of, const Json *value);
/* The schemas, under which the value is valid, and those of their branches that apply to it. */
Subschemas subschemas_applying(WorkLimit *limit, Subschemas of, const Json *value);
/* What those that apply to an array or object say of its item or member. */
Subschemas subschemas_of_part(WorkLimit *limit, Subschemas applying, const Json *value,
                              size_t index);

#endif
