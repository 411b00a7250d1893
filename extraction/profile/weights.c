/* Builds the hash table of a scorer's weights. */
#include "extraction/profile/weights.h"

#include <string.h>

#include "extraction/profile/number.h"

static Feature feature_named(const char *name) {
    Feature feature = 0;
    for (size_t length;; name += length + 1) {
        Atom atom = atom_of(name, length = strcspn(name, " "));
        feature = feature_add(feature, &atom);
        if (!name[length])
            return feature;
    }
}

bool weights_index(const Json *object, Arena *arena, Weights *weights) {
    *weights = (Weights){0};
    if (object->count == 0)
        return true;
    size_t size = 4;
    while (size < 3 * object->count)
        size *= 2;
    Weight *slots = arena_alloc(arena, size, sizeof *slots);
    for (size_t i = 0; slots && i < object->count; i++) {
        Feature feature = feature_named(object->items[i].key);
        size_t at = feature & (size - 1);
        while (slots[at].feature)
            at = (at + 1) & (size - 1);
        slots[at] = (Weight){feature, (float)number_read(object->items[i].text)};
    }
    *weights = (Weights){slots, size - 1};
    return slots;
}
