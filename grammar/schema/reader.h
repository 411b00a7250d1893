/* Declarations shared by the files that read a schema. */
#ifndef GRAMMAR_SCHEMA_READER_H
#define GRAMMAR_SCHEMA_READER_H

#include "grammar/schema/schema.h"

typedef struct {
    SchemaDocument *document;
    WorkLimit *limit;
    int draft;     /* 4, 6, 7, 2019 or 2020; 0 if the schema does not say */
    Table located; /* Json address to Schema */
    Table by_uri;  /* of resources and anchors */
    Schemas queue; /* the schemas reachable from the root; only these are read */
} Reader;

typedef enum { HOLDS_NO_SCHEMA, HOLDS_SCHEMAS, HOLDS_NAMED_SCHEMAS } Holds;

typedef struct {
    const char *name;
    /* NULL for an annotation. The keyword is `value->key`. */
    void (*read)(Reader *reader, Schema *schema, const Json *value);
    Holds holds;    /* HOLDS_SCHEMAS: one, or a list */
    unsigned types; /* that it constrains; 0 for all */
} Keyword;

/* Fills a document in which only `limit` is set. On a refusal, `site` is the keyword at fault. */
void schema_read(SchemaDocument *document, const Json *json);

/* keywords.c */

/* NULL if no draft has it. */
const Keyword *keyword_find(const char *name, size_t length);
void keywords_read(Reader *reader, Schema *schema);

/* desugar.c */

/* Call it after all schemas are read and checked for reference cycles. */
void reader_desugar(Reader *reader, Schema *schema);

/* locate.c */

/* A schema that allows everything, standing at `path` below `parent`. */
Schema *reader_new_schema(Reader *reader, const Schema *parent, const char *path);
/* Records the locations and URIs of the schema and its subschemas. */
Schema *reader_locate(Reader *reader, const Json *json, const Schema *parent, const char *path,
                      const char *step);
/* Returns the Schema for this JSON and queues it to be read. Refuses a value that is not a
 * schema. */
Schema *reader_use(Reader *reader, const Json *json);
Schema *reader_resolve(Reader *reader, const Schema *from, const char *reference);

#endif
