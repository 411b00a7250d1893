/* Finds members by key, and compares JSON values. */
#include "base/json/query.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/decimal.h"

static int compare_keys(const void *left, const void *right) {
    const Json *a = *(const Json *const *)left, *b = *(const Json *const *)right;
    return bytes_compare(a->key, a->key_length, b->key, b->key_length);
}

const Json *json_sort_by_key(const Json **members, size_t count) {
    qsort((void *)members, count, sizeof(Json *), compare_keys);
    for (size_t i = 1; i < count; i++)
        if (compare_keys((const void *)&members[i - 1], (const void *)&members[i]) == 0)
            return members[i];
    return NULL;
}

const Json *json_find(const Json *object, const char *key, size_t key_length) {
    if (!object || object->type != JSON_OBJECT || object->count == 0)
        return NULL;
    const Json *wanted = &(Json){.key = key, .key_length = key_length};
    const Json *const *found = bsearch((const void *)&wanted, (const void *)object->by_key,
                                       object->count, sizeof(Json *), compare_keys);
    return found ? *found : NULL;
}

const Json *json_get(const Json *object, const char *key) {
    return json_find(object, key, strlen(key));
}

bool json_is_text(const Json *value, const char *text) {
    return value && value->type == JSON_STRING &&
           bytes_compare(value->text, value->length, text, strlen(text)) == 0;
}

int json_compare_numbers(const char *a, size_t a_length, const char *b, size_t b_length) {
    Decimal left = decimal_from_text(a, a_length), right = decimal_from_text(b, b_length);
    return decimal_compare(&left, &right);
}

static int compare_containers(const Json *a, const Json *b) {
    int order = (a->count > b->count) - (a->count < b->count);
    for (size_t i = 0; order == 0 && i < a->count; i++) {
        const Json *left = &a->items[i], *right = &b->items[i];
        if (a->type == JSON_OBJECT) {
            left = a->by_key[i];
            right = b->by_key[i];
            order = bytes_compare(left->key, left->key_length, right->key, right->key_length);
        }
        if (order == 0)
            order = json_compare(left, right);
    }
    return order;
}

int json_compare(const Json *a, const Json *b) {
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    if (a->type == JSON_NUMBER)
        return json_compare_numbers(a->text, a->length, b->text, b->length);
    if (a->type == JSON_ARRAY || a->type == JSON_OBJECT)
        return compare_containers(a, b);
    return bytes_compare(a->text, a->length, b->text, b->length);
}
