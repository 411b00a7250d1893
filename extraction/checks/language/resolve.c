/* Finds a check's fields in the schema, gives its parts their types, and ties them to lists. */
#include <string.h>

#include "extraction/checks/language/syntax.h"

typedef struct {
    WorkLimit *limit;
    Check *check;
    Subschemas object; /* to which the paths are relative */
} Resolver;

#define refuse(resolver, ...) check_refuse((resolver)->limit, (resolver)->check, __VA_ARGS__)
/* For "%.*s". */
#define TEXT_OF(expression) (int)((expression)->end - (expression)->at), (expression)->at

static const Path NO_LIST;

/* The keys of "properties", for a message. */
static const char *list_keys(Resolver *resolver, Subschemas schemas) {
    enum { MAX_LISTED_BYTES = 300 };
    KeywordValues properties = subschemas_get(resolver->limit, schemas, "properties");
    const char *list = "";
    for (size_t i = 0; i < properties.count; i++) {
        for (size_t j = 0; j < properties.items[i]->count; j++) {
            const Json *member = &properties.items[i]->items[j];
            if (strlen(list) + member->key_length > MAX_LISTED_BYTES)
                return work_printf(resolver->limit, "%s ...", list);
            list = work_printf(resolver->limit, "%s%s\"%s\"", list, *list ? ", " : "", member->key);
        }
    }
    return list;
}

static noreturn void refuse_key(Resolver *resolver, Subschemas schemas, const PathStep *step,
                                bool is_first) {
    if (subschemas_of_items(resolver->limit, schemas).count > 0)
        refuse(resolver, step->at,
               "\"%s\" is a field of a list's items; put [] before it, as in items[].%s", step->key,
               step->key);
    const char *keys = list_keys(resolver, schemas);
    if (*keys)
        refuse(resolver, step->at, "the schema has no field \"%s\" there; it has %s", step->key,
               keys);
    refuse(resolver, step->at, "the schema has no field \"%s\" there, nor any other; %s", step->key,
           is_first ? "give the check to an object that has \"properties\""
                    : "name it under \"properties\", or end the path earlier");
}

static void find_field(Resolver *resolver, Path *path) {
    path->schemas = resolver->object;
    for (size_t i = 0; i < path->steps.count; i++) {
        const PathStep *step = &path->steps.items[i];
        Subschemas outer = path->schemas;
        path->schemas =
            step->key ? subschemas_of_property(resolver->limit, outer, step->key, step->length)
                      : subschemas_of_items(resolver->limit, outer);
        if (path->schemas.count == 0 && step->key)
            refuse_key(resolver, outer, step, i == 0);
        if (path->schemas.count == 0)
            refuse(resolver, step->at, "the schema has no list with \"items\" there; remove []");
    }
}

static bool has_format(Resolver *resolver, const Path *path, const char *format) {
    KeywordValues formats = subschemas_get(resolver->limit, path->schemas, "format");
    for (size_t i = 0; i < formats.count; i++)
        if (json_is_text(formats.items[i], format))
            return true;
    return false;
}

/* Whether it is a string with a pattern that allows one of the samples and no word. */
static bool has_pattern_for(Resolver *resolver, const Path *path, const char *const *samples) {
    Json text = {.type = JSON_STRING, .text = "a1", .length = 2};
    if (subschemas_get(resolver->limit, path->schemas, "pattern").count == 0 ||
        subschemas_allow(resolver->limit, path->schemas, &text))
        return false;
    for (; *samples; samples++) {
        text = (Json){.type = JSON_STRING, .text = *samples, .length = strlen(*samples)};
        if (subschemas_allow(resolver->limit, path->schemas, &text))
            return true;
    }
    return false;
}

static void type_field(Resolver *resolver, Expression *field) {
    static const char *const decimals[] = {"1", "1.5", "1.25", "1.125", "1.0625", NULL};
    static const char *const days[] = {"2025-01-31", NULL};
    const Path *path = &field->path;
    unsigned types = subschemas_types(resolver->limit, path->schemas);
    if (types & (TYPE_INTEGER | TYPE_NUMBER) || has_pattern_for(resolver, path, decimals))
        return;
    bool is_day = has_format(resolver, path, "date") || has_pattern_for(resolver, path, days);
    resolver->check->by_day |= is_day;
    field->is_date = is_day || has_format(resolver, path, "date-time");
    if (field->is_date)
        return;
    if (types & TYPE_ARRAY)
        refuse(resolver, field->at, "%.*s is a list; write %.*s[] for each item, or use count()",
               TEXT_OF(field), TEXT_OF(field));
    if (types & TYPE_OBJECT)
        refuse(resolver, field->at, "%.*s is an object; name one of its fields: %s", TEXT_OF(field),
               list_keys(resolver, path->schemas));
    refuse(resolver, field->at, "%.*s is %s; give it the type \"number\", or the format \"date\"",
           TEXT_OF(field), types & TYPE_STRING ? "text" : "neither a number nor a date");
}

/* The steps to the last list that both paths go through. */
static size_t common_steps(const Path *a, const Path *b) {
    size_t common = 0;
    for (size_t i = 0; i < a->to_item && i < b->to_item; i++) {
        const PathStep *x = &a->steps.items[i], *y = &b->steps.items[i];
        if (!x->key != !y->key || (x->key && bytes_compare(x->key, x->length, y->key, y->length)))
            break;
        common = x->key ? common : i + 1;
    }
    return common;
}

/* Keeps in `over` the path into the innermost list, on the way to which all others must lie. */
static void go_over(Resolver *resolver, const Expression *field, const Path **over) {
    const Path *path = &field->path;
    size_t common = common_steps(path, *over);
    if (common < path->to_item && common < (*over)->to_item)
        refuse(resolver, field->at,
               "%.*s is in another list than a field before it; give each list its own sum()",
               TEXT_OF(field));
    *over = path->to_item > (*over)->to_item ? path : *over;
}

static void resolve(Resolver *resolver, Expression *expression, const Path **over);

static void resolve_counted(Resolver *resolver, Expression *field, const Path **over) {
    Path *path = &field->path;
    if (field->kind != EXPRESSION_PATH)
        refuse(resolver, field->at, "count takes a list or a field of its items: count(items)");
    find_field(resolver, path);
    if (path->steps.items[path->steps.count - 1].key &&
        subschemas_types(resolver->limit, path->schemas) & TYPE_ARRAY) {
        list_add(resolver->limit, &path->steps, {.at = field->at});
        path->to_item = path->steps.count;
    }
    go_over(resolver, field, over);
}

static void resolve_aggregate(Resolver *resolver, Expression *aggregate, bool is_nested) {
    if (is_nested)
        refuse(resolver, aggregate->at,
               "sum and count cannot be nested; sum(orders[].items[].amount) goes through both "
               "lists");
    aggregate->over = &NO_LIST;
    if (aggregate->kind == EXPRESSION_COUNT)
        resolve_counted(resolver, aggregate->left, &aggregate->over);
    else
        resolve(resolver, aggregate->left, &aggregate->over);
    if (aggregate->over == &NO_LIST)
        refuse(resolver, aggregate->left->at,
               "%.*s is in no list; write as in sum(items[].amount) or count(items)",
               TEXT_OF(aggregate->left));
    aggregate->index = resolver->check->aggregates.count;
    list_add(resolver->limit, &resolver->check->aggregates, aggregate);
}

static void type_operation(Resolver *resolver, Expression *operation) {
    bool left = operation->left->is_date, right = operation->right && operation->right->is_date;
    bool is_allowed = operation->kind == EXPRESSION_ADD        ? !(left && right)
                      : operation->kind == EXPRESSION_SUBTRACT ? left || !right
                                                               : !left && !right;
    if (!is_allowed)
        refuse(resolver, operation->at,
               "%.*s has no meaning for a date; add days to one, or take one from another",
               TEXT_OF(operation));
    operation->is_date = left != right;
}

static void resolve(Resolver *resolver, Expression *expression, const Path **over) {
    if (expression->kind == EXPRESSION_CONSTANT) {
        resolver->check->by_day |= expression->is_date;
        return;
    }
    if (expression->kind == EXPRESSION_PATH) {
        find_field(resolver, &expression->path);
        type_field(resolver, expression);
        go_over(resolver, expression, over);
        return;
    }
    if (expression->kind >= EXPRESSION_SUM) {
        resolve_aggregate(resolver, expression, over != &resolver->check->over);
    } else {
        resolve(resolver, expression->left, over);
        if (expression->right)
            resolve(resolver, expression->right, over);
    }
    type_operation(resolver, expression);
}

/* An aggregate stays within the check's own item, but always runs over its innermost list. */
static size_t shared_steps(const Path *aggregate, const Path *check) {
    size_t shared = common_steps(aggregate, check);
    if (shared < aggregate->to_item)
        return shared;
    do
        shared--;
    while (shared > 0 && aggregate->steps.items[shared - 1].key);
    return shared;
}

void check_resolve(WorkLimit *limit, Check *check) {
    Resolver resolver = {limit, check, subschemas_around(limit, check->owner)};
    check->over = &NO_LIST;
    resolve(&resolver, check->left, &check->over);
    resolve(&resolver, check->right, &check->over);
    if (check->left->is_date != check->right->is_date)
        refuse(&resolver, check->right->at,
               "a date is compared with a number; write a day as 2025-01-31, or take one date "
               "from another for the days between them");
    for (size_t i = 0; i < check->aggregates.count; i++) {
        Expression *aggregate = check->aggregates.items[i];
        aggregate->shared = shared_steps(aggregate->over, check->over);
    }
}
