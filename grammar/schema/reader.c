/* Reads a whole schema document: its wrapper, its draft, and what spans several schemas. */
#include "grammar/schema/reader.h"

#include <string.h>

enum { MAX_IN_PLACE_DEPTH = 64, BEING_MEASURED = -1 };

/* Refuses loops and long chains of references, so that later recursion is bounded. */
static void measure_in_place(Reader *reader, Schema *schema, int above) {
    if (schema->in_place_depth == BEING_MEASURED)
        work_refuse(reader->limit, "references go round in a circle and describe no value");
    if (schema->in_place_depth == 0 && above <= MAX_IN_PLACE_DEPTH) {
        schema->in_place_depth = BEING_MEASURED;
        Schemas below = schema_in_place(reader->limit, schema);
        int deepest = 0;
        for (size_t i = 0; i < below.count; i++) {
            reader->document->site =
                (Site){schema, json_get(schema->source, "$ref") ? "$ref" : NULL};
            measure_in_place(reader, below.items[i], above + 1);
            if (below.items[i]->in_place_depth > deepest)
                deepest = below.items[i]->in_place_depth;
        }
        schema->in_place_depth = deepest + 1;
    }
    if (above + schema->in_place_depth > MAX_IN_PLACE_DEPTH)
        work_refuse(reader->limit, "references and combinations are chained more than %d deep",
                    MAX_IN_PLACE_DEPTH);
}

static int draft_of(Reader *reader, const Json *root) {
    static const struct {
        const char *mark;
        int draft;
    } drafts[] = {{"draft-04", 4}, {"draft-05", 4},   {"draft-06", 6},
                  {"draft-07", 7}, {"2019-09", 2019}, {"2020-12", 2020}};
    const Json *uri = json_get(root, "$schema");
    if (!uri || uri->type != JSON_STRING)
        return 0;
    /* An unknown meta-schema could change the meaning of keywords. */
    if (!strstr(uri->text, "json-schema.org") && !strstr(uri->text, "spec.openapis.org"))
        work_refuse(reader->limit,
                    "\"$schema\" at /$schema: \"%s\" is another document, and those are never "
                    "fetched; remove it to use the standard's keywords",
                    uri->text);
    for (size_t i = 0; i < sizeof drafts / sizeof *drafts; i++) {
        if (strstr(uri->text, drafts[i].mark))
            return drafts[i].draft;
    }
    if (strstr(uri->text, "json-schema.org/draft-0"))
        work_refuse(reader->limit, "\"$schema\" at /$schema: drafts before 4 are not read; "
                                   "rewrite the schema for a later one");
    return 0;
}

/* Removes a chat API's wrapper: a response format or a tool, with or without its "type". */
static const Json *unwrap(Reader *reader, const Json *json, const char **path) {
    static const char *const keys[] = {"schema", "parameters", "input_schema"};
    const Json *type = json_get(json, "type");
    const char *kind = json_is_text(type, "function") ? "function" : "json_schema";
    const Json *inner = json_get(json, kind), *schema = NULL;
    for (size_t i = 0; !schema && i < sizeof keys / sizeof *keys; i++)
        schema = json_get(inner ? inner : json, keys[i]);
    if (!schema)
        return json;
    for (size_t i = 0; i < json->count; i++) {
        if (schema_is_constraint(json->items[i].key) && !json_is_text(&json->items[i], kind))
            return json;
    }
    *path = inner ? work_printf(reader->limit, "%s/%s", kind, schema->key) : schema->key;
    return schema;
}

/* Refuses a sample answer or a file of definitions, which as a schema would allow any JSON. */
static void refuse_if_no_schema(Reader *reader, const Json *root) {
    const char *violating = NULL;
    for (size_t i = root->count; i-- > 0;) {
        const Json *member = &root->items[i];
        const Keyword *keyword = keyword_find(member->key, member->key_length);
        if (keyword && keyword->read)
            return;
        if (!keyword || keyword->holds || strcmp(member->key, "components") == 0)
            violating = member->key;
    }
    if (violating)
        work_refuse(reader->limit,
                    "it has \"%s\" but nothing that constrains a value; give it a \"type\" and "
                    "\"properties\", or a \"$ref\" to the definition that you mean",
                    violating);
}

void schema_read(SchemaDocument *document, const Json *json) {
    Reader reader = {.document = document, .limit = document->limit};
    const char *path = NULL;
    json = unwrap(&reader, json, &path);
    reader.draft = draft_of(&reader, json);
    reader_locate(&reader, json, NULL, path, NULL);
    document->root = reader_use(&reader, json);
    for (size_t i = 0; i < reader.queue.count; i++)
        keywords_read(&reader, reader.queue.items[i]);
    for (size_t i = 0; i < reader.queue.count; i++)
        measure_in_place(&reader, reader.queue.items[i], 0);
    for (size_t i = 0; i < reader.queue.count; i++)
        reader_desugar(&reader, reader.queue.items[i]);
    document->site = (Site){document->root, NULL};
    refuse_if_no_schema(&reader, json);
}
