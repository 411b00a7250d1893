/* Long arrays are shortened by a hash join, which proposes pairs that share values. The Hungarian
 * method pairs what is left. */
#include "cli/score/pairing.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cli/score/assign.h"

/* The Hungarian method takes up to cubic time. */
enum { MIN_JOINED = 256, MAX_ASSIGNED = 2000 };
enum { MAX_GREEDY_JOINS = 6, MAX_PROPOSALS_PER_KEY = 8 };
enum { WANT, GOT, SIDES };
#define UNPAIRED SIZE_MAX

/* Which pairs a join accepts. The first two rarely make the pairing worse than the best one. */
typedef enum { JOIN_IDENTICAL, JOIN_ALL_RIGHT, JOIN_GREEDY } Join;

/* The items of one array that have no partner yet. */
typedef struct {
    const Value *items;
    size_t *places; /* [count], rising */
    size_t count;
    size_t *partners; /* by place */
} Side;

/* Items that share a hash may be alike. */
typedef struct {
    uint64_t hash;
    int side;
    size_t place;
} Key;

typedef struct {
    uint64_t path, hash; /* of the member names down to it; of those and its value */
} Leaf;

typedef struct {
    size_t want, got;
    int gain;
} Proposal;

/* Keys. */

static uint64_t mix(uint64_t seed, uint64_t value) {
    return XXH64(&value, sizeof value, seed);
}

static uint64_t hash_number(const char *text) {
    double number = strtod(text, NULL) + 0.0; /* -0 becomes 0 */
    return XXH64(&number, sizeof number, 0);
}

/* Gives a hash for each reading of a scalar, the likeliest first. Equal scalars share a hash.
 */
static size_t hash_readings(const Value *value, uint64_t hashes[2 * CONVENTIONS + 3]) {
    const ParsedText *parsed = &value->parsed;
    size_t count = 0;
    if (value->json->type == JSON_NUMBER)
        hashes[count++] = hash_number(value->json->text);
    if (value->json->type == JSON_BOOLEAN)
        hashes[count++] = value->json->truth;
    if (value->json->type != JSON_STRING)
        return count;
    if (strcmp(parsed->folded, "true") == 0 || strcmp(parsed->folded, "false") == 0)
        hashes[count++] = parsed->folded[0] == 't';
    for (int convention = 0; convention < CONVENTIONS; convention++) {
        if (parsed->day[convention] && !parsed->has_time)
            hashes[count++] = (uint64_t)parsed->day[convention];
        if (parsed->number[convention])
            hashes[count++] = hash_number(parsed->number[convention]);
    }
    hashes[count++] = words_hash(&parsed->words, true);
    hashes[count++] = words_hash(&parsed->words, false);
    return count;
}

static void add_key(Buffer *keys, Key key, uint64_t hash) {
    key.hash = hash;
    must_push(keys, &key, sizeof key);
}

static uint64_t extend_path(uint64_t path, const Json *item) {
    return item->key ? XXH64(item->key, item->key_length, path) : path;
}

static bool is_labelled(const Value *parent, const Value *item) {
    return item->field || !parent->field; /* a CSV heading may differ from the record's key */
}

/* The same for two values whose labelled scalars are identical but for case and order. */
static uint64_t hash_identity(const Value *value, uint64_t path) {
    const Json *json = value->json;
    if (json->type == JSON_STRING)
        return XXH64(value->parsed.folded, value->parsed.folded_length, path);
    if (json->type == JSON_NUMBER || json->type == JSON_BOOLEAN)
        return XXH64(json->text, json->length, path);
    uint64_t sum = 0;
    for (size_t i = 0; i < json->count; i++)
        if (is_labelled(value, &value->items[i]))
            sum += hash_identity(&value->items[i], extend_path(path, &json->items[i]));
    return sum;
}

/* Adds a key for each reading of each scalar in a labelled field, and lists those scalars. */
static void add_leaf_keys(Buffer *keys, Buffer *leaves, Key key, const Value *value,
                          uint64_t path) {
    for (size_t i = 0; i < value->json->count; i++)
        if (is_labelled(value, &value->items[i]))
            add_leaf_keys(keys, leaves, key, &value->items[i],
                          extend_path(path, &value->json->items[i]));
    uint64_t hashes[2 * CONVENTIONS + 3];
    size_t count = hash_readings(value, hashes);
    for (size_t i = 0; i < count; i++)
        add_key(keys, key, mix(path, hashes[i]));
    if (count > 0)
        must_push(leaves, &(Leaf){path, mix(path, hashes[0])}, sizeof(Leaf));
}

/* Items made of common values differ only as wholes. So an item also has a key for all its values,
 * and one for each way to leave one value out. */
static void add_item_keys(Buffer *keys, Key key, const Value *item) {
    Buffer list = {0};
    add_leaf_keys(keys, &list, key, item, 0);
    const Leaf *leaves = (const Leaf *)must_data(&list);
    size_t count = list.length / sizeof *leaves;
    uint64_t whole = 0;
    for (size_t i = 0; i < count; i++)
        whole += leaves[i].hash;
    add_key(keys, key, whole);
    for (size_t i = 0; count > 2 && i < count; i++)
        add_key(keys, key, mix(leaves[i].path, whole - leaves[i].hash));
    buffer_free(&list);
}

static int order_of(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_hash(const void *first, const void *second) {
    const Key *a = first, *b = second;
    return a->hash != b->hash   ? order_of(a->hash, b->hash)
           : a->side != b->side ? a->side - b->side
                                : order_of(a->place, b->place);
}

/* Sorts a buffer that is used as an array, drops repeats, and gives the number left. */
static size_t sort_uniquely(Buffer *array, size_t size, int (*order)(const void *, const void *)) {
    char *items = must_data(array);
    size_t count = array->length / size, kept = 0;
    qsort(items, count, size, order);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || order(items + (kept - 1) * size, items + i * size) != 0)
            memmove(items + kept++ * size, items + i * size, size);
    return kept;
}

/* The join. */

/* Among items that share a key, pairs the nth golden one with the record's nth and the next few. */
static void propose_pairs(Buffer *proposals, const Key *keys, size_t count) {
    for (size_t start = 0, middle, end; start < count; start = end) {
        for (middle = end = start; end < count && keys[end].hash == keys[start].hash; end++)
            middle += keys[end].side == WANT;
        size_t gots = end - middle, tries = gots <= MAX_PROPOSALS_PER_KEY ? gots : 1;
        for (size_t i = 0; i < middle - start; i++) {
            for (size_t j = 0; j < tries; j++) {
                Proposal pair = {keys[start + i].place, keys[middle + (i + j) % gots].place, 0};
                must_push(proposals, &pair, sizeof pair);
            }
        }
    }
}

static int by_gain(const void *first, const void *second) {
    const Proposal *a = first, *b = second;
    return a->gain != b->gain   ? b->gain - a->gain
           : a->want != b->want ? order_of(a->want, b->want)
                                : order_of(a->got, b->got);
}

static void drop_paired(Side *side) {
    size_t kept = 0;
    for (size_t i = 0; i < side->count; i++)
        if (side->partners[side->places[i]] == UNPAIRED)
            side->places[kept++] = side->places[i];
    side->count = kept;
}

/* Takes the proposed pairs that have a right value, the best first. */
static void join(const Pairing *pairing, Side sides[SIDES], Join kind) {
    Buffer keys = {0}, list = {0};
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            Key key = {0, side, sides[side].places[i]};
            const Value *item = &sides[side].items[key.place];
            if (kind == JOIN_IDENTICAL)
                add_key(&keys, key, hash_identity(item, 0));
            else
                add_item_keys(&keys, key, item);
        }
    }
    size_t count = sort_uniquely(&keys, sizeof(Key), by_hash);
    propose_pairs(&list, (const Key *)keys.data, count);
    count = sort_uniquely(&list, sizeof(Proposal), by_gain);
    Proposal *pairs = (Proposal *)list.data;
    for (Proposal *pair = pairs; pair < pairs + count; pair++)
        pair->gain =
            pairing->gain(pairing->golden, &pairing->want[pair->want], &pairing->got[pair->got]);
    qsort(pairs, count, sizeof *pairs, by_gain);
    for (const Proposal *pair = pairs; pair < pairs + count && pair->gain > 0; pair++) {
        size_t *got = &sides[WANT].partners[pair->want], *want = &sides[GOT].partners[pair->got];
        if (*got == UNPAIRED && *want == UNPAIRED && (pair->gain % 2 == 1 || kind == JOIN_GREEDY)) {
            *got = pair->got;
            *want = pair->want;
        }
    }
    drop_paired(&sides[WANT]);
    drop_paired(&sides[GOT]);
    buffer_free(&keys);
    buffer_free(&list);
}

/* Items that the joins left unpaired. */

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Gives, for each item left in the record, the number of its partner among the golden ones left.
 * More than MAX_ASSIGNED keep their order. */
static size_t *order_rest(const Pairing *pairing, const Side *want, const Side *got) {
    size_t size = larger(want->count, got->count), *order = must(calloc(size + 1, sizeof *order));
    if (size > MAX_ASSIGNED) {
        for (size_t j = 0; j < size; j++)
            order[j] = j;
        return order;
    }
    int *gains = must(calloc(size * size + 1, sizeof *gains));
    for (size_t i = 0; i < want->count; i++)
        for (size_t j = 0; j < got->count; j++)
            gains[i * size + j] = pairing->gain(pairing->golden, &want->items[want->places[i]],
                                                &got->items[got->places[j]]);
    assign_best(gains, size, order);
    free(gains);
    return order;
}

static Side open_side(const Value *items, size_t count) {
    Side side = {items, must(calloc(count + 1, sizeof(size_t))), count,
                 must(calloc(count + 1, sizeof(size_t)))};
    for (size_t i = 0; i < count; i++) {
        side.places[i] = i;
        side.partners[i] = UNPAIRED;
    }
    return side;
}

void pairing_find(const Pairing *pairing, size_t *want_of) {
    Side sides[SIDES] = {open_side(pairing->want, pairing->want_count),
                         open_side(pairing->got, pairing->got_count)};
    Side *want = &sides[WANT], *got = &sides[GOT];
    for (Join kind = JOIN_IDENTICAL; kind < JOIN_GREEDY; kind++)
        if (larger(want->count, got->count) >= MIN_JOINED)
            join(pairing, sides, kind);
    for (int i = 0; i < MAX_GREEDY_JOINS && larger(want->count, got->count) > MAX_ASSIGNED; i++) {
        size_t unpaired = want->count;
        join(pairing, sides, JOIN_GREEDY);
        if (want->count == unpaired)
            break;
    }
    memcpy(want_of, got->partners, pairing->got_count * sizeof *want_of);
    size_t *order = order_rest(pairing, want, got);
    for (size_t j = 0; j < larger(want->count, got->count); j++) {
        size_t place = j < got->count ? got->places[j] : pairing->got_count + (j - got->count);
        want_of[place] = order[j] < want->count ? want->places[order[j]] : pairing->want_count;
    }
    free(order);
    for (int side = 0; side < SIDES; side++) {
        free(sides[side].places);
        free(sides[side].partners);
    }
}
