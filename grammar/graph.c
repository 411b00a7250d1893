/* Functions that the compiler and the matcher share. */
#include "grammar/graph.h"

#include "base/utf8.h"

bool array_can_finish(const ArrayRule *array, size_t count, size_t contained) {
    if (count > array->size.max || contained > array->contained.max)
        return false;
    /* Count items wherever that is still needed, or where nothing else may stand. */
    while (count < array->size.min || contained < array->contained.min) {
        const ItemRule *position = array_position(array, count);
        bool plain = position->plain->rules.count > 0, counted = position->counted->rules.count > 0;
        if (count >= array->size.max || (!plain && !counted))
            return false;
        size_t needed = contained < array->contained.min ? array->contained.min - contained : 0;
        if (count + 1 >= array->positions.count) {
            size_t missing = count < array->size.min ? array->size.min - count : 0;
            return array->size.min <= array->size.max &&
                   (needed == 0 || (counted && needed <= array->size.max - count)) &&
                   (plain || missing <= array->contained.max - contained);
        }
        contained += counted && (needed > 0 || !plain);
        if (contained > array->contained.max)
            return false;
        count++;
    }
    return true;
}

uint64_t hash_scalar(const Json *value) {
    /* Seeds lie beyond Unicode, so that no string has the hash of another type's value. */
    uint64_t hash = value->type == JSON_STRING ? 0 : hash_add(0, LAST_CODE_POINT + 1 + value->type);
    if (value->type == JSON_STRING) {
        for (size_t at = 0; at < value->length;)
            hash = hash_add(hash, (uint64_t)utf8_next(value->text, value->length, &at));
    } else if (value->type == JSON_NUMBER) {
        Decimal number = decimal_from_text(value->text, value->length);
        hash = hash_add(hash_add(hash, (uint64_t)number.sign), (uint64_t)number.exponent);
        for (int64_t i = 0; i < number.count; i++)
            hash = hash_add(hash, (uint64_t)decimal_digit(&number, i));
    } else {
        hash = hash_add(hash, value->truth);
    }
    return hash;
}
