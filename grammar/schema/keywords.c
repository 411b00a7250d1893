/* Reads each keyword into its place in a Schema, or refuses it. */
#include <stdlib.h>
#include <string.h>

#include "grammar/schema/reader.h"

static bool is(const Json *value, const char *keyword) {
    return strcmp(value->key, keyword) == 0;
}

static void expect(Reader *reader, const Json *value, JsonType type) {
    static const char *const names[] = {"null",     "true or false", "a number",
                                        "a string", "a list",        "an object"};
    if (value->type != type)
        work_refuse(reader->limit, "expected %s", names[type]);
}

static void note_without_effect(Reader *reader, const Schema *schema, const Json *value) {
    const char *remark = schema_is_constraint(value->key)
                             ? "has no effect there"
                             : "is no JSON Schema keyword and has no effect";
    list_add(reader->limit, &reader->document->notes, {{schema, value->key}, remark});
}

static void refuse(Reader *reader, Schema *schema, const Json *value) {
    (void)schema;
    work_refuse(reader->limit, "this keyword cannot be enforced; %s",
                value->key[0] == '$' ? "use \"$ref\"" : "rewrite it for draft 4 or later");
}

/* Any value */

static unsigned type_named(Reader *reader, const Json *name) {
    static const char *const names[] = {"null",   "boolean", "integer", "number",
                                        "string", "array",   "object"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++) {
        if (json_is_text(name, names[i]))
            return 1U << i == TYPE_NUMBER ? TYPE_NUMBER | TYPE_INTEGER : 1U << i;
    }
    work_refuse(reader->limit, "expected \"string\", \"number\", \"integer\", \"boolean\", "
                               "\"null\", \"array\" or \"object\", or a list of them");
}

static void read_type(Reader *reader, Schema *schema, const Json *value) {
    schema->types = value->type == JSON_ARRAY ? 0 : type_named(reader, value);
    for (size_t i = 0; i < value->count; i++)
        schema->types |= type_named(reader, &value->items[i]);
}

static void read_values(Reader *reader, Schema *schema, const Json *value) {
    bool is_list = is(value, "enum");
    if (is_list)
        expect(reader, value, JSON_ARRAY);
    Values values = {0};
    for (size_t i = 0; i < (is_list ? value->count : 1); i++) {
        const Json *item = is_list ? &value->items[i] : value;
        if (!schema->has_values || values_have(&schema->values, item))
            list_add(reader->limit, &values, item);
    }
    values_sort(reader->limit, &values);
    schema->values = values;
    schema->has_values = true;
}

static void read_flag(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_BOOLEAN);
    *(is(value, "uniqueItems") ? &schema->unique_items : &schema->nullable) = value->truth;
}

static void read_reference(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_STRING);
    list_add(reader->limit, &schema->all_of, reader_resolve(reader, schema, value->text));
}

static void read_list(Reader *reader, Schemas *list, const Json *value) {
    expect(reader, value, JSON_ARRAY);
    for (size_t i = 0; i < value->count; i++)
        list_add(reader->limit, list, reader_use(reader, &value->items[i]));
}

static void read_branches(Reader *reader, Schema *schema, const Json *value) {
    Schemas *choices = is(value, "anyOf") ? &schema->any_of : &schema->one_of;
    read_list(reader, is(value, "allOf") ? &schema->all_of : choices, value);
    if (value->count == 0)
        work_refuse(reader->limit, "the list is empty; add a schema or remove the keyword");
}

static void read_subschema(Reader *reader, Schema *schema, const Json *value) {
    const struct {
        const char *keyword;
        Schema **field;
    } fields[] = {
        {"additionalProperties", &schema->additional_properties},
        {"contains", &schema->contains},
        {"else", &schema->otherwise},
        {"if", &schema->condition},
        {"not", &schema->negated},
        {"propertyNames", &schema->property_names},
        {"then", &schema->then},
        {"unevaluatedItems", &schema->unevaluated_items},
        {"unevaluatedProperties", &schema->unevaluated_properties},
    };
    if ((is(value, "then") || is(value, "else")) && !json_get(schema->source, "if")) {
        note_without_effect(reader, schema, value);
        return;
    }
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (is(value, fields[i].keyword))
            *fields[i].field = reader_use(reader, value);
    }
}

/* minLength, maxItems and the like. */
static void read_count(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_NUMBER);
    Decimal number = decimal_from_text(value->text, value->length);
    if (number.sign < 0 || !decimal_is_integer(&number))
        work_refuse(reader->limit, "expected a whole number that is not negative");
    size_t count = 0;
    for (int64_t i = 0; i < number.exponent && count <= UINT32_MAX; i++)
        count = count * 10 + (size_t)decimal_digit(&number, i);

    const char *counted = value->key + strlen("min");
    Span *span = strcmp(counted, "Length") == 0       ? &schema->length
                 : strcmp(counted, "Items") == 0      ? &schema->item_count
                 : strcmp(counted, "Properties") == 0 ? &schema->member_count
                                                      : &schema->contained;
    if (strncmp(value->key, "min", 3) == 0)
        span->min = count;
    else if (count < span->max)
        span->max = count;
}

/* Numbers */

static void tighten(Limit *limit, int direction, Limit other) {
    int order = limit->present ? direction * decimal_compare(&other.value, &limit->value) : 1;
    if (order > 0 || (order == 0 && other.exclusive))
        *limit = other;
}

static void read_limit(Reader *reader, Schema *schema, const Json *value) {
    bool is_lower = is(value, "minimum") || is(value, "exclusiveMinimum");
    bool exclusive = value->key[0] == 'e';
    if (exclusive && value->type == JSON_BOOLEAN)
        return; /* draft 4's flag, read with its bound */
    expect(reader, value, JSON_NUMBER);
    const Json *flag = json_get(schema->source, is_lower ? "exclusiveMinimum" : "exclusiveMaximum");
    exclusive |= flag && flag->truth;
    Limit limit = {decimal_from_text(value->text, value->length), true, exclusive, value->key};
    tighten(is_lower ? &schema->lower : &schema->upper, is_lower ? 1 : -1, limit);
}

static void read_multiple(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_NUMBER);
    schema->step_size = decimal_from_text(value->text, value->length);
    if (schema->step_size.sign <= 0 || schema->step_size.count > MAX_STEP_DIGITS)
        work_refuse(reader->limit, "expected a positive number of at most %d digits",
                    MAX_STEP_DIGITS);
}

/* Strings */

static void read_pattern(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_STRING);
    schema->pattern =
        pattern_compile(reader->limit, &reader->document->patterns, value->text, value->length);
}

/* OpenAPI's formats for integers. */
static bool read_integer_format(Schema *schema, const Json *value) {
    static const char *const ranges[][3] = {
        {"int32", "-2147483648", "2147483647"},
        {"int64", "-9223372036854775808", "9223372036854775807"},
        {"uint32", "0", "4294967295"},
        {"uint64", "0", "18446744073709551615"},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (!json_is_text(value, ranges[i][0]))
            continue;
        for (int end = 1; end <= 2; end++) {
            Decimal bound = decimal_from_text(ranges[i][end], strlen(ranges[i][end]));
            tighten(end == 1 ? &schema->lower : &schema->upper, end == 1 ? 1 : -1,
                    (Limit){bound, true, false, "format"});
        }
        return true;
    }
    return false;
}

static void read_format(Reader *reader, Schema *schema, const Json *value) {
    /* These formats are annotations, and restrict no value. */
    static const char *const hints[] = {"binary",         "double",   "float", "password",
                                        "path",           "textarea", "html",  "text",
                                        "directory-path", "file-path"};
    expect(reader, value, JSON_STRING);
    const Format *format = format_find(value->text);
    if (format && (schema->types & TYPE_STRING)) {
        schema->format = pattern_of_format(reader->limit, &reader->document->patterns, format);
        if (format->max_length > 0 && format->max_length < schema->length.max)
            schema->length.max = format->max_length;
        return;
    }
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        if (json_is_text(value, hints[i]))
            return;
    }
    if (read_integer_format(schema, value)) {
        if (!(schema->types & TYPE_INTEGER))
            note_without_effect(reader, schema, value);
        return;
    }
    /* Zod writes out the pattern of each format of its own beside the name. */
    if ((schema->types & TYPE_STRING) && !json_get(schema->source, "pattern"))
        work_refuse(reader->limit,
                    "the format \"%s\" cannot be enforced; add a \"pattern\" for it, or move it "
                    "to the \"description\"",
                    value->text);
    note_without_effect(reader, schema, value);
}

/* Arrays */

static void read_items(Reader *reader, Schema *schema, const Json *value) {
    const Json *items = json_get(schema->source, "items");
    bool has_old_tuple = items && items->type == JSON_ARRAY;
    if (is(value, "prefixItems") && has_old_tuple)
        work_refuse(reader->limit, "\"items\" is a list too; keep one of them");
    if (is(value, "prefixItems") || (value == items && has_old_tuple))
        read_list(reader, &schema->prefix_items, value);
    else if (value == items || has_old_tuple)
        schema->items = reader_use(reader, value);
    else
        note_without_effect(reader, schema, value);
}

/* Objects */

static void read_properties(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_OBJECT);
    bool by_name = is(value, "properties");
    if (by_name) {
        schema->named_properties = value;
        schema->own_keys_first = schema->all_of.count == 0;
    }
    for (size_t i = 0; i < value->count; i++) {
        const Json *item = &value->items[i];
        Member member = {item->key, item->key_length, NULL, reader_use(reader, item)};
        if (!by_name)
            member.pattern = pattern_compile(reader->limit, &reader->document->patterns, item->key,
                                             item->key_length);
        list_add(reader->limit, by_name ? &schema->properties : &schema->pattern_properties,
                 member);
    }
}

static void read_required(Reader *reader, Schema *schema, const Json *value) {
    bool is_list = value->type == JSON_ARRAY;
    for (size_t i = 0; is_list && i < value->count; i++) {
        is_list = value->items[i].type == JSON_STRING;
        list_add(reader->limit, &schema->required, &value->items[i]);
    }
    if (!is_list)
        work_refuse(reader->limit,
                    "expected a list of keys, in the schema of the object that has them");
}

static void read_dependents(Reader *reader, Schema *schema, const Json *value) {
    expect(reader, value, JSON_OBJECT);
    for (size_t i = 0; i < value->count; i++) {
        const Json *item = &value->items[i];
        Member member = {.key = item->key, .key_length = item->key_length};
        if (item->type == JSON_ARRAY || is(value, "dependentRequired")) {
            member.schema = reader_new_schema(reader, schema, value->key);
            member.schema->step = item->key;
            read_required(reader, member.schema, item);
        } else {
            member.schema = reader_use(reader, item);
        }
        list_add(reader->limit, &schema->dependents, member);
    }
}

/* OpenAPI requires the property that tells the branches apart, even if it has a default. */
static void read_discriminator(Reader *reader, Schema *schema, const Json *value) {
    const Json *name = value->type == JSON_STRING ? value : json_get(value, "propertyName");
    if (!name || name->type != JSON_STRING)
        work_refuse(reader->limit, "expected an object with a \"propertyName\"");
    list_add(reader->limit, &schema->required, name);
    schema->discriminator = name;
}

/* In strcmp's order. */
static const Keyword keywords[] = {
    {.name = "$anchor"},
    {.name = "$comment"},
    {"$defs", NULL, .holds = HOLDS_NAMED_SCHEMAS},
    {.name = "$dynamicAnchor"},
    {"$dynamicRef", .read = refuse},
    {.name = "$id"},
    {.name = "$recursiveAnchor"},
    {"$recursiveRef", .read = refuse},
    {"$ref", .read = read_reference},
    {.name = "$schema"},
    {.name = "$vocabulary"},
    {"additionalItems", read_items, .holds = HOLDS_SCHEMAS},
    {"additionalProperties", read_subschema, .holds = HOLDS_SCHEMAS},
    {"allOf", read_branches, .holds = HOLDS_SCHEMAS},
    {"anyOf", read_branches, .holds = HOLDS_SCHEMAS},
    {.name = "components"},
    {"const", .read = read_values},
    {"contains", read_subschema, HOLDS_SCHEMAS, .types = TYPE_ARRAY},
    {.name = "contentEncoding"},
    {.name = "contentMediaType"},
    {.name = "contentSchema"},
    {.name = "default"},
    {"definitions", NULL, .holds = HOLDS_NAMED_SCHEMAS},
    {"dependencies", read_dependents, .holds = HOLDS_NAMED_SCHEMAS},
    {"dependentRequired", .read = read_dependents},
    {"dependentSchemas", read_dependents, .holds = HOLDS_NAMED_SCHEMAS},
    {.name = "deprecated"},
    {.name = "description"},
    {"disallow", .read = refuse},
    {"discriminator", .read = read_discriminator},
    {"divisibleBy", .read = refuse},
    {"else", read_subschema, .holds = HOLDS_SCHEMAS},
    {"enum", .read = read_values},
    {.name = "example"},
    {.name = "examples"},
    {"exclusiveMaximum", .read = read_limit, .types = TYPE_INTEGER},
    {"exclusiveMinimum", .read = read_limit, .types = TYPE_INTEGER},
    {"extends", .read = refuse},
    {.name = "externalDocs"},
    {"format", .read = read_format},
    {.name = "id"},
    {"if", read_subschema, .holds = HOLDS_SCHEMAS},
    {"items", read_items, HOLDS_SCHEMAS, .types = TYPE_ARRAY},
    {"maxContains", .read = read_count},
    {"maxItems", .read = read_count, .types = TYPE_ARRAY},
    {"maxLength", .read = read_count, .types = TYPE_STRING},
    {"maxProperties", .read = read_count, .types = TYPE_OBJECT},
    {"maximum", .read = read_limit, .types = TYPE_INTEGER},
    {"minContains", .read = read_count},
    {"minItems", .read = read_count, .types = TYPE_ARRAY},
    {"minLength", .read = read_count, .types = TYPE_STRING},
    {"minProperties", .read = read_count, .types = TYPE_OBJECT},
    {"minimum", .read = read_limit, .types = TYPE_INTEGER},
    {"multipleOf", .read = read_multiple, .types = TYPE_INTEGER},
    {"not", read_subschema, .holds = HOLDS_SCHEMAS},
    {"nullable", .read = read_flag},
    {"oneOf", read_branches, .holds = HOLDS_SCHEMAS},
    {"pattern", .read = read_pattern, .types = TYPE_STRING},
    {"patternProperties", read_properties, HOLDS_NAMED_SCHEMAS, .types = TYPE_OBJECT},
    {"prefixItems", read_items, HOLDS_SCHEMAS, .types = TYPE_ARRAY},
    {"properties", read_properties, HOLDS_NAMED_SCHEMAS, .types = TYPE_OBJECT},
    {"propertyNames", read_subschema, HOLDS_SCHEMAS, .types = TYPE_OBJECT},
    {.name = "readOnly"},
    {"required", .read = read_required, .types = TYPE_OBJECT},
    {"then", read_subschema, .holds = HOLDS_SCHEMAS},
    {.name = "title"},
    {"type", .read = read_type},
    {"unevaluatedItems", read_subschema, .holds = HOLDS_SCHEMAS},
    {"unevaluatedProperties", read_subschema, .holds = HOLDS_SCHEMAS},
    {"uniqueItems", .read = read_flag, .types = TYPE_ARRAY},
    {.name = "writeOnly"},
    {"x-nullable", .read = read_flag},
    {.name = "xml"},
};

static int compare_name(const void *name, const void *keyword) {
    return strcmp(name, ((const Keyword *)keyword)->name);
}

const Keyword *keyword_find(const char *name, size_t length) {
    if (strlen(name) != length)
        return NULL;
    return bsearch(name, keywords, sizeof keywords / sizeof *keywords, sizeof *keywords,
                   compare_name);
}

bool schema_is_constraint(const char *key) {
    const Keyword *keyword = keyword_find(key, strlen(key));
    return keyword && keyword->read;
}

static void read_keyword(Reader *reader, Schema *schema, const Json *value, bool only_reference) {
    const Keyword *keyword = keyword_find(value->key, value->key_length);
    reader->document->site = (Site){schema, value->key};
    if (!keyword) {
        if (strncmp(value->key, "x-", 2) != 0 || is(value, "x-check") || is(value, "x-roles"))
            note_without_effect(reader, schema, value);
        if (value->type == JSON_STRING && is(value, "x-role"))
            schema->role = value->text;
    } else if (!keyword->read) {
        if (value->type == JSON_STRING && (is(value, "title") || is(value, "description")))
            *(is(value, "title") ? &schema->title : &schema->description) = value->text;
    } else if (only_reference && !is(value, "$ref") && !strstr(value->key, "nullable")) {
        note_without_effect(reader, schema, value);
    } else {
        if (keyword->types && !(keyword->types & schema->types))
            note_without_effect(reader, schema, value);
        keyword->read(reader, schema, value);
    }
}

void keywords_read(Reader *reader, Schema *schema) {
    const Json *source = schema->source, *type = json_get(source, "type");
    schema->never = source->type == JSON_BOOLEAN && !source->truth;
    /* Up to draft 7, the siblings of $ref are ignored. */
    bool only_reference = reader->draft > 0 && reader->draft <= 7 && json_get(source, "$ref");
    /* What a format means depends on the type. */
    if (type)
        read_keyword(reader, schema, type, only_reference);
    for (size_t i = 0; i < source->count; i++) {
        if (&source->items[i] != type)
            read_keyword(reader, schema, &source->items[i], only_reference);
    }
}
