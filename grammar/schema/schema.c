/* Queries on schemas that have been read. */
#include "grammar/schema/schema.h"

#include <stdlib.h>
#include <string.h>

bool site_write_pointer(Buffer *out, Site site) {
    const Schema *schema = site.schema;
    if (schema->parent)
        site_write_pointer(out, (Site){schema->parent, NULL});
    if (schema->path)
        buffer_printf(out, "/%s", schema->path);
    if (schema->step)
        json_write_pointer_step(out, schema->step, strlen(schema->step));
    if (site.keyword)
        json_write_pointer_step(out, site.keyword, strlen(site.keyword));
    return buffer_reserve(out, 0);
}

static int compare_values(const void *left, const void *right) {
    return json_compare(*(const Json *const *)left, *(const Json *const *)right);
}

void values_sort(WorkLimit *limit, Values *values) {
    if (values->count < 2)
        return;
    work_spend(limit, 4 * values->count);
    qsort(values->items, values->count, sizeof(Json *), compare_values);
    size_t last = 0;
    for (size_t i = 1; i < values->count; i++) {
        if (json_compare(values->items[i], values->items[last]) != 0)
            values->items[++last] = values->items[i];
    }
    values->count = last + 1;
}

bool values_have(const Values *sorted, const Json *value) {
    return sorted->count > 0 &&
           bsearch(&value, sorted->items, sorted->count, sizeof(Json *), compare_values);
}

unsigned type_of_value(const Json *value) {
    static const unsigned types[] = {TYPE_NULL,   TYPE_BOOLEAN, TYPE_NUMBER,
                                     TYPE_STRING, TYPE_ARRAY,   TYPE_OBJECT};
    if (value->type != JSON_NUMBER)
        return types[value->type];
    Decimal number = decimal_from_text(value->text, value->length);
    return decimal_is_integer(&number) ? TYPE_INTEGER : TYPE_NUMBER;
}

Schemas schema_in_place(WorkLimit *limit, const Schema *schema) {
    Schemas all = {0};
    const Schemas *lists[] = {&schema->all_of, &schema->any_of, &schema->one_of};
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            list_add(limit, &all, lists[i]->items[j]);
    }
    for (size_t i = 0; i < schema->dependents.count; i++)
        list_add(limit, &all, schema->dependents.items[i].schema);
    Schema *singles[] = {schema->negated, schema->condition, schema->then, schema->otherwise,
                         schema->property_names};
    for (size_t i = 0; i < 5; i++) {
        if (singles[i])
            list_add(limit, &all, singles[i]);
    }
    return all;
}
