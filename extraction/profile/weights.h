/* The weights of sparse features. A feature's name is a few atoms with spaces between them, such as
 * "before @total", and it is looked up by a hash of those. */
#ifndef EXTRACTION_PROFILE_WEIGHTS_H
#define EXTRACTION_PROFILE_WEIGHTS_H

#include <stdint.h>

#include "base/json.h"

typedef uint64_t Feature; /* never 0 */

typedef struct {
    const char *text;
    size_t length;
    uint64_t hash;
} Atom;

static inline Atom atom_of(const char *text, size_t length) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001B3U;
    return (Atom){text, length, hash};
}

/* The feature with one more atom in its name. A name starts from 0. */
static inline Feature feature_add(Feature feature, const Atom *atom) {
    feature = (feature * 31 + atom->hash) * 0x9E3779B97F4A7C15U;
    return (feature ^ feature >> 32) | UINT64_C(1) << 63;
}

typedef struct {
    Feature feature; /* 0 in an empty slot */
    float weight;
} Weight;

/* A hash table with open addressing; {0} is an empty one. */
typedef struct {
    const Weight *slots; /* [mask + 1] */
    size_t mask;
} Weights;

static inline float weight_of(const Weights *weights, Feature feature) {
    for (size_t at = feature; weights->slots; at++) {
        const Weight *slot = &weights->slots[at & weights->mask];
        if (slot->feature == feature || !slot->feature)
            return slot->weight;
    }
    return 0;
}

/* From an object of names and numbers. False without memory. */
bool weights_index(const Json *object, Arena *arena, Weights *weights);

#endif
