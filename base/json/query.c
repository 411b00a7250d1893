/* Looks into JSON trees and compares them. */
#include "base/json.h"

#include <string.h>

#include "base/json/decimal.h"

const Json *json_find(const Json *object, const char *key, size_t key_length) {
    if (!object || object->type != JSON_OBJECT)
        return NULL;
    size_t low = 0, high = object->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Json *member = object->by_key[middle];
        int order = bytes_compare(key, key_length, member->key, member->key_length);
        if (order == 0)
            return member;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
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
