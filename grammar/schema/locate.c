/* Finds the schemas in a document, and resolves $id, anchors and $ref among them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "grammar/schema/reader.h"

Schema *reader_new_schema(Reader *reader, const Schema *parent, const char *path) {
    const Span any = {0, UNLIMITED};
    Schema *schema = work_alloc(reader->limit, 1, sizeof *schema);
    *schema = (Schema){
        .id = reader->document->schema_count++,
        .parent = parent,
        .path = path,
        .base_uri = parent ? parent->base_uri : "",
        .types = ALL_TYPES,
        .length = any,
        .item_count = any,
        .member_count = any,
        .contained = {1, UNLIMITED},
    };
    return schema;
}

/* Removes "." and ".." from the path in place. */
static void remove_dot_segments(char *path) {
    char *out = path;
    for (const char *in = path; *in;) {
        size_t length = strcspn(in, "/");
        bool is_dots = length > 0 && length <= 2 && strspn(in, ".") == length;
        size_t whole = length + (in[length] == '/');
        if (!is_dots) {
            memmove(out, in, whole);
            out += whole;
        } else if (length == 2 && out > path + 1) {
            out--;
            while (out > path && out[-1] != '/')
                out--;
        }
        in += whole;
    }
    *out = '\0';
}

/* The length of a URI's scheme with its colon; 0 if it has none. */
static size_t scheme_length(const char *uri) {
    size_t length = strcspn(uri, ":/?#");
    return uri[length] == ':' ? length + 1 : 0;
}

/* RFC 3986, section 5.2, for a reference whose fragment is left off. */
static const char *join_uri(WorkLimit *limit, const char *base, const char *reference) {
    int length = (int)strcspn(reference, "#");
    if (length == 0)
        return base;
    size_t scheme = scheme_length(base), origin = scheme;
    if (strncmp(base + scheme, "//", 2) == 0)
        origin += 2 + strcspn(base + scheme + 2, "/");
    if (scheme_length(reference) > 0)
        return work_copy(limit, reference, (size_t)length);
    if (strncmp(reference, "//", 2) == 0)
        return work_printf(limit, "%.*s%.*s", (int)scheme, base, length, reference);

    const char *slash = reference[0] == '/' ? NULL : strrchr(base + origin, '/');
    size_t kept = slash ? (size_t)(slash + 1 - base) : origin;
    const char *joint = !slash && reference[0] != '/' && origin > scheme ? "/" : "";
    char *uri = work_printf(limit, "%.*s%s%.*s", (int)kept, base, joint, length, reference);
    remove_dot_segments(uri + origin);
    return uri;
}

/* If two schemas have the same URI, the first is kept. */
static void register_uri(Reader *reader, Schema *schema, const char *anchor) {
    const char *uri = work_printf(reader->limit, "%s#%s", schema->base_uri, anchor);
    void **slot = table_slot(reader->limit, &reader->by_uri, uri, strlen(uri));
    if (!*slot)
        *slot = schema;
}

static const char *text_of(const Json *object, const char *key) {
    const Json *value = json_get(object, key);
    return value && value->type == JSON_STRING ? value->text : NULL;
}

static void register_uris(Reader *reader, Schema *schema) {
    const char *id = text_of(schema->source, "$id");
    if (!id && reader->draft <= 4)
        id = text_of(schema->source, "id");
    bool hidden_by_ref = reader->draft > 0 && reader->draft <= 7 && schema->parent &&
                         json_get(schema->source, "$ref");
    if (id && !hidden_by_ref) {
        const char *fragment = strchr(id, '#');
        schema->base_uri = join_uri(reader->limit, schema->base_uri, id);
        register_uri(reader, schema, fragment ? fragment + 1 : "");
    }
    if (!schema->parent)
        register_uri(reader, schema, "");
    const char *anchors[] = {text_of(schema->source, "$anchor"),
                             text_of(schema->source, "$dynamicAnchor")};
    for (size_t i = 0; i < 2; i++) {
        if (anchors[i])
            register_uri(reader, schema, anchors[i]);
    }
}

static void locate_children(Reader *reader, const Schema *schema, const Json *value, Holds holds) {
    if (holds == HOLDS_SCHEMAS && value->type != JSON_ARRAY) {
        reader_locate(reader, value, schema, value->key, NULL);
        return;
    }
    for (size_t i = 0; i < value->count; i++) {
        const Json *item = &value->items[i];
        reader_locate(reader, item, schema, value->key,
                      item->key ? item->key : work_printf(reader->limit, "%zu", i));
    }
}

Schema *reader_locate(Reader *reader, const Json *json, const Schema *parent, const char *path,
                      const char *step) {
    void **slot = table_slot_at(reader->limit, &reader->located, json);
    if (*slot)
        return *slot;
    Schema *schema = reader_new_schema(reader, parent, path);
    *slot = schema;
    schema->source = json;
    schema->step = step;
    register_uris(reader, schema);
    for (size_t i = 0; json->type == JSON_OBJECT && i < json->count; i++) {
        const Keyword *keyword = keyword_find(json->items[i].key, json->items[i].key_length);
        if (keyword && keyword->holds != HOLDS_NO_SCHEMA)
            locate_children(reader, schema, &json->items[i], keyword->holds);
    }
    return schema;
}

Schema *reader_use(Reader *reader, const Json *json) {
    Schema *schema = *table_slot_at(reader->limit, &reader->located, json);
    if (json->type != JSON_OBJECT && json->type != JSON_BOOLEAN) {
        if (schema && schema->step)
            reader->document->site = (Site){schema, NULL};
        work_refuse(reader->limit, "expected a schema, such as {\"type\": \"string\"}");
    }
    if (!schema->queued)
        list_add(reader->limit, &reader->queue, schema);
    schema->queued = true;
    return schema;
}

static char *decode_percents(WorkLimit *limit, const char *text) {
    char *decoded = work_copy(limit, text, strlen(text)), *out = decoded;
    for (; *text; text++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
    return decoded;
}

/* The child that one step of a JSON pointer names, or NULL. */
static const Json *follow_step(WorkLimit *limit, const Json *json, const char *step,
                               size_t length) {
    if (json->type == JSON_ARRAY) {
        size_t index = strtoul(step, NULL, 10);
        bool is_index = length > 0 && strspn(step, "0123456789") == length;
        return is_index && index < json->count ? &json->items[index] : NULL;
    }
    char *key = work_alloc(limit, length + 1, 1), *out = key;
    for (size_t i = 0; i < length; i++) {
        if (step[i] == '~' && (step[i + 1] == '0' || step[i + 1] == '1'))
            *out++ = step[++i] == '0' ? '~' : '/';
        else
            *out++ = step[i];
    }
    return json_get(json, key);
}

static Schema *follow_pointer(Reader *reader, Schema *resource, const char *pointer) {
    const Json *json = resource->source;
    for (const char *at = pointer; json && *at;) {
        size_t length = strcspn(++at, "/");
        json = follow_step(reader->limit, json, at, length);
        at += length;
    }
    return json ? reader_locate(reader, json, resource, pointer + 1, NULL) : NULL;
}

Schema *reader_resolve(Reader *reader, const Schema *from, const char *reference) {
    WorkLimit *limit = reader->limit;
    const char *hash = strchr(reference, '#');
    const char *fragment = decode_percents(limit, hash ? hash + 1 : "");
    const char *uri = work_printf(limit, "%s#", join_uri(limit, from->base_uri, reference));
    Schema *target = table_get(&reader->by_uri, uri, strlen(uri));
    if (!target)
        work_refuse(limit,
                    "\"%s\" is in another document, and those are never fetched; copy it into "
                    "\"$defs\"",
                    reference);
    if (*fragment == '/') {
        target = follow_pointer(reader, target, fragment);
    } else {
        uri = work_printf(limit, "%s%s", uri, fragment);
        target = table_get(&reader->by_uri, uri, strlen(uri));
    }
    if (!target)
        work_refuse(limit, "nothing in the schema is at \"%s\"", reference);
    return reader_use(reader, target->source);
}
