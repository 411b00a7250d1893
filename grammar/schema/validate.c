/* Validates a finished value by walking the schema as the standard describes. It uses neither the
 * compiled graph nor the automata, so a fault in those cannot let a wrong value through. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "grammar/schema/schema.h"

enum { MAX_CHECKS = 20000000, MAX_DEPTH = 2000 };

static const char NO_MEMORY[] = "out of memory";

typedef struct {
    PatternScratch *scratch;
    size_t checks;
    int depth;
    const char *gave_up; /* why there is no verdict, or NULL */
    Site failed;         /* the latest failure, and the value at fault */
    const Json *culprit;
} Validator;

static bool check(Validator *validator, const Schema *schema, const Json *value);

static bool reject(Validator *validator, const Schema *schema, const char *keyword,
                   const Json *value) {
    validator->failed = (Site){schema, keyword};
    validator->culprit = value;
    return false;
}

static bool matches(Validator *validator, const Pattern *pattern, const char *text, size_t length) {
    if (validator->gave_up)
        return false;
    PatternVerdict verdict = pattern_search(pattern, validator->scratch, text, length);
    if (verdict == PATTERN_GAVE_UP)
        validator->gave_up = "a pattern backtracks too much; simplify it";
    return verdict == PATTERN_YES;
}

/* The keyword that a count breaks, or NULL. */
static const char *outside(Span span, size_t count, const char *too_few, const char *too_many) {
    return count < span.min ? too_few : count > span.max ? too_many : NULL;
}

static bool breaks(const Limit *limit, int direction, const Decimal *number) {
    return limit->present && direction * decimal_compare(number, &limit->value) < limit->exclusive;
}

static const char *broken_by_number(const Schema *schema, const Json *value) {
    Decimal number = decimal_from_text(value->text, value->length);
    if (breaks(&schema->lower, 1, &number))
        return schema->lower.keyword;
    if (breaks(&schema->upper, -1, &number))
        return schema->upper.keyword;
    if (schema->step_size.sign && !decimal_is_multiple(&number, &schema->step_size))
        return "multipleOf";
    return NULL;
}

static const char *broken_by_string(Validator *validator, const Schema *schema, const Json *value) {
    if (schema->pattern && !matches(validator, schema->pattern, value->text, value->length))
        return "pattern";
    if (schema->format && !matches(validator, schema->format, value->text, value->length))
        return "format";
    return outside(schema->length, utf8_count(value->text, value->length), "minLength",
                   "maxLength");
}

static int compare_items(const void *a, const void *b) {
    return json_compare(a, b);
}

static bool has_equal_items(Validator *validator, const Json *array) {
    Buffer copy = {0};
    bool equal = false;
    if (buffer_add(&copy, array->items, array->count * sizeof(Json))) {
        Json *items = (Json *)copy.data;
        qsort(items, array->count, sizeof(Json), compare_items);
        for (size_t i = 1; i < array->count && !equal; i++)
            equal = json_compare(&items[i - 1], &items[i]) == 0;
    } else {
        validator->gave_up = NO_MEMORY;
    }
    buffer_free(&copy);
    return equal;
}

static bool check_array(Validator *validator, const Schema *schema, const Json *array) {
    size_t contained = 0;
    for (size_t i = 0; i < array->count; i++) {
        const Schema *item =
            i < schema->prefix_items.count ? schema->prefix_items.items[i] : schema->items;
        if (item && !check(validator, item, &array->items[i]))
            return false;
        contained += schema->contains && check(validator, schema->contains, &array->items[i]);
    }
    const char *broken = outside(schema->item_count, array->count, "minItems", "maxItems");
    if (!broken && schema->contains)
        broken = outside(schema->contained, contained, "contains", "maxContains");
    if (!broken && schema->unique_items && has_equal_items(validator, array))
        broken = "uniqueItems";
    return !broken || reject(validator, schema, broken, array);
}

static bool is_named(const Schema *schema, const Json *member) {
    if (schema->named_properties)
        return json_find(schema->named_properties, member->key, member->key_length);
    /* A rewritten unevaluatedProperties has only the list. */
    for (size_t i = 0; i < schema->properties.count; i++) {
        const Member *named = &schema->properties.items[i];
        if (bytes_compare(named->key, named->key_length, member->key, member->key_length) == 0)
            return true;
    }
    return false;
}

static bool check_member(Validator *validator, const Schema *schema, const Json *member) {
    const Json key = {.type = JSON_STRING, .text = member->key, .length = member->key_length};
    if (schema->property_names && !check(validator, schema->property_names, &key))
        return reject(validator, schema, "propertyNames", member);
    bool additional = schema->additional_properties && !is_named(schema, member);
    for (size_t i = 0; i < schema->pattern_properties.count; i++) {
        const Member *rule = &schema->pattern_properties.items[i];
        if (!matches(validator, rule->pattern, key.text, key.length))
            continue;
        additional = false;
        if (!check(validator, rule->schema, member))
            return false;
    }
    return !additional || check(validator, schema->additional_properties, member);
}

static bool check_object(Validator *validator, const Schema *schema, const Json *object) {
    for (size_t i = 0; i < schema->required.count; i++) {
        if (!json_find(object, schema->required.items[i]->text, schema->required.items[i]->length))
            return reject(validator, schema, "required", object);
    }
    for (size_t i = 0; i < schema->properties.count; i++) {
        const Member *property = &schema->properties.items[i];
        const Json *member = json_find(object, property->key, property->key_length);
        if (member && !check(validator, property->schema, member))
            return false;
    }
    for (size_t i = 0; i < object->count; i++) {
        if (!check_member(validator, schema, &object->items[i]))
            return false;
    }
    for (size_t i = 0; i < schema->dependents.count; i++) {
        const Member *dependent = &schema->dependents.items[i];
        if (json_find(object, dependent->key, dependent->key_length) &&
            !check(validator, dependent->schema, object))
            return false;
    }
    const char *broken =
        outside(schema->member_count, object->count, "minProperties", "maxProperties");
    return !broken || reject(validator, schema, broken, object);
}

/* Stops counting at `enough`. */
static size_t count_passing(Validator *validator, const Schemas *schemas, const Json *value,
                            size_t enough) {
    size_t passing = 0;
    for (size_t i = 0; i < schemas->count && passing < enough; i++)
        passing += check(validator, schemas->items[i], value);
    return passing;
}

static bool check_combinations(Validator *validator, const Schema *schema, const Json *value) {
    for (size_t i = 0; i < schema->all_of.count; i++) {
        if (!check(validator, schema->all_of.items[i], value))
            return false;
    }
    if (schema->any_of.count && count_passing(validator, &schema->any_of, value, 1) == 0)
        return reject(validator, schema, "anyOf", value);
    if (schema->one_of.count && count_passing(validator, &schema->one_of, value, 2) != 1)
        return reject(validator, schema, "oneOf", value);
    if (schema->negated && check(validator, schema->negated, value))
        return reject(validator, schema, "not", value);
    if (!schema->condition)
        return true;
    const Schema *branch =
        check(validator, schema->condition, value) ? schema->then : schema->otherwise;
    return !branch || check(validator, branch, value);
}

static bool check_own(Validator *validator, const Schema *schema, const Json *value) {
    if (schema->never)
        return reject(validator, schema, NULL, value);
    if (!(schema->types & type_of_value(value)))
        return reject(validator, schema, "type", value);
    if (schema->has_values && !values_have(&schema->values, value))
        return reject(validator, schema, json_get(schema->source, "enum") ? "enum" : "const",
                      value);
    if (value->type == JSON_ARRAY)
        return check_array(validator, schema, value);
    if (value->type == JSON_OBJECT)
        return check_object(validator, schema, value);
    const char *broken = value->type == JSON_NUMBER   ? broken_by_number(schema, value)
                         : value->type == JSON_STRING ? broken_by_string(validator, schema, value)
                                                      : NULL;
    return !broken || reject(validator, schema, broken, value);
}

static bool check(Validator *validator, const Schema *schema, const Json *value) {
    if (++validator->checks > MAX_CHECKS || validator->depth == MAX_DEPTH)
        validator->gave_up = "the schema branches too much; simplify it";
    if (validator->gave_up)
        return false;
    if (schema->nullable && value->type == JSON_NULL)
        return true;
    validator->depth++;
    bool valid =
        check_own(validator, schema, value) && check_combinations(validator, schema, value);
    validator->depth--;
    return valid;
}

/* Appends the pointer of `wanted` if it lies within `value`. */
static bool write_pointer(Buffer *out, const Json *value, const Json *wanted) {
    size_t start = out->length;
    for (size_t i = 0; value != wanted && i < value->count; i++) {
        const Json *item = &value->items[i];
        if (item->key)
            json_write_pointer_step(out, item->key, item->key_length);
        else
            buffer_printf(out, "/%zu", i);
        if (write_pointer(out, item, wanted))
            return true;
        buffer_truncate(out, start);
    }
    return value == wanted;
}

bool schema_validate(const Schema *schema, const Json *value, Error *error) {
    Validator validator = {.scratch = pattern_scratch_new()};
    if (!validator.scratch)
        return fail_memory(error);
    bool valid = check(&validator, schema, value);
    pattern_scratch_free(validator.scratch);
    if (validator.gave_up == NO_MEMORY)
        return fail_memory(error) ||
               fail(error, "the value could not be validated: %s", error->message);
    if (validator.gave_up)
        return fail(error, "the value could not be validated: %s", validator.gave_up);
    if (valid)
        return true;

    Buffer message = {0};
    buffer_add_text(&message, validator.culprit == value ? "the value" : "the value at ");
    write_pointer(&message, value, validator.culprit);
    buffer_add_text(&message, " breaks the schema at ");
    site_write_pointer(&message, validator.failed);
    error_set(error, "%s", message.failed ? "the value breaks the schema" : message.data);
    buffer_free(&message);
    return false;
}
