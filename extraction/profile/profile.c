/* Reads and writes a profile's file. */
#include "extraction/profile/profile.h"

#include <string.h>

#include "extraction/profile/number.h"
#include "grammar/slots.h"

enum { MAX_WEIGHT = 100, MAX_COST = 20, MAX_PROFILE_VALUES = 1 << 20 };

static const char *const MEMBERS[] = {"version", "words",       "kinds", "roles",
                                      "fields",  "calibration", NULL};
static const char *const SCORER_MEMBERS[] = {"kind", "names",   "max_cost", "max_null_lead",
                                             "sure", "weights", NULL};
static const char *const RULE_MEMBERS[] = {"heads", "extras", "needs", "unless", "nested", NULL};

static bool is_object_of(const Json *object, const char *const *members, Error *error) {
    if (object->type != JSON_OBJECT)
        return fail(error, "expected an object");
    for (size_t i = 0; i < object->count; i++) {
        const char *const *known = members;
        while (*known && strcmp(*known, object->items[i].key) != 0)
            known++;
        if (!*known)
            return fail(error, "\"%s\" is not known", object->items[i].key);
    }
    return true;
}

/* Leaves `number` as it is if the value is NULL. */
static bool read_number(const Json *value, int least, int most, float *number, Error *error) {
    if (!value)
        return true;
    double read = value->type == JSON_NUMBER ? number_read(value->text) : NAN;
    if (!(read >= least && read <= most))
        return fail(error, "\"%s\" must be a number from %d to %d", value->key, least, most);
    *number = (float)read;
    return true;
}

static bool read_strings(const Json *list, Arena *arena, const char *const **strings,
                         Error *error) {
    const char **items = arena_alloc(arena, (list ? list->count : 0) + 1, sizeof *items);
    if (!items)
        return fail_memory(error);
    *strings = items;
    bool ok = !list || list->type == JSON_ARRAY;
    for (size_t i = 0; ok && list && i < list->count; i++) {
        items[i] = list->items[i].text;
        ok = list->items[i].type == JSON_STRING && *items[i];
    }
    return ok || fail(error, "\"%s\" must be a list of words", list->key);
}

static bool read_rules(const Json *list, Arena *arena, Scorer *scorer, Error *error) {
    if (!list)
        return true;
    if (list->type != JSON_ARRAY)
        return fail(error, "\"names\" must be a list");
    NameRule *rules = arena_alloc(arena, list->count + 1, sizeof *rules);
    if (!rules)
        return fail_memory(error);
    scorer->rules = rules;
    scorer->rule_count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        const Json *rule = &list->items[i], *nested = json_get(rule, "nested");
        if (!is_object_of(rule, RULE_MEMBERS, error) ||
            !read_strings(json_get(rule, "heads"), arena, &rules[i].heads, error) ||
            !read_strings(json_get(rule, "extras"), arena, &rules[i].extras, error) ||
            !read_strings(json_get(rule, "needs"), arena, &rules[i].needs, error) ||
            !read_strings(json_get(rule, "unless"), arena, &rules[i].unless, error))
            return false;
        if (nested && nested->type != JSON_BOOLEAN)
            return fail(error, "\"nested\" must be true or false");
        rules[i].is_nested = nested && nested->truth;
    }
    return true;
}

static bool read_scorer(const Json *object, Arena *arena, Scorer *scorer, Error *error) {
    const Json *kind = json_get(object, "kind"), *weights = json_get(object, "weights");
    *scorer = (Scorer){object->key, "", .max_cost = 4, .sure = DEFAULT_SURE};
    if (!is_object_of(object, SCORER_MEMBERS, error) ||
        !read_rules(json_get(object, "names"), arena, scorer, error) ||
        !read_number(json_get(object, "max_cost"), 0, MAX_COST, &scorer->max_cost, error) ||
        !read_number(json_get(object, "max_null_lead"), 0, MAX_COST, &scorer->max_null_lead,
                     error) ||
        !read_number(json_get(object, "sure"), 0, 1, &scorer->sure, error))
        return false;
    if (kind && !json_is_text(kind, "number") && !json_is_text(kind, "date") &&
        !json_is_text(kind, "text") && !json_is_text(kind, "option"))
        return fail(error, "\"kind\" must be \"text\", \"number\", \"date\" or \"option\"");
    scorer->kind = kind ? kind->text : "";
    if (!weights || weights->type != JSON_OBJECT)
        return fail(error, "\"weights\" must be an object");
    float unused;
    for (size_t i = 0; i < weights->count; i++)
        if (!read_number(&weights->items[i], -MAX_WEIGHT, MAX_WEIGHT, &unused, error))
            return false;
    return weights_index(weights, arena, &scorer->weights) || fail_memory(error);
}

static bool read_scorers(ExtractProfile *profile, const char *member, Scorers *scorers,
                         Error *error) {
    const Json *object = json_get(profile->json, member);
    if (!object)
        return true;
    if (object->type != JSON_OBJECT || object->count > MAX_SLOTS)
        return fail(error, "\"%s\" must be an object of at most %d members", member, MAX_SLOTS);
    Scorer *items = arena_alloc(&profile->arena, object->count + 1, sizeof *items);
    if (!items)
        return fail_memory(error);
    *scorers = (Scorers){items, object->count};
    for (size_t i = 0; i < object->count; i++)
        if (!read_scorer(&object->items[i], &profile->arena, &items[i], error))
            return fail(error, "in \"%s\" of \"%s\", %s", object->items[i].key, member,
                        error->message);
    return true;
}

static bool read_members(ExtractProfile *profile, Error *error) {
    return is_object_of(profile->json, MEMBERS, error) &&
           word_classes_read(json_get(profile->json, "words"), &profile->arena, &profile->words,
                             error) &&
           calibration_read(json_get(profile->json, "calibration"), &profile->calibration, error) &&
           read_scorers(profile, "kinds", &profile->kinds, error) &&
           read_scorers(profile, "roles", &profile->roles, error) &&
           read_scorers(profile, "fields", &profile->fields, error);
}

static bool read_profile(ExtractProfile *profile, const char *json, size_t length, Error *error) {
    if (length > MAX_PROFILE_BYTES)
        return fail(error, "this is no profile: it has over %d MiB", MAX_PROFILE_BYTES >> 20);
    profile->json = json_read_within(&profile->arena, json, length, MAX_PROFILE_VALUES, error);
    const Json *version = json_get(profile->json, "version");
    double number = version && version->type == JSON_NUMBER ? number_read(version->text) : 0;
    if (version && number > PROFILE_VERSION)
        return fail(error,
                    "the profile has version %.20s, and this program reads version %d; upgrade the "
                    "program, or learn the profile again",
                    version->text, PROFILE_VERSION);
    if (profile->json && number != PROFILE_VERSION)
        return fail(error, "this is no profile: it lacks \"version\": %d", PROFILE_VERSION);
    if (profile->json && read_members(profile, error))
        return true;
    return error->code != EXTRACT_ERROR_OUT_OF_MEMORY &&
           fail(error, "the profile is damaged: %s; restore it, or learn it again", error->message);
}

ExtractProfile *extract_profile_parse(const char *json, size_t length, ExtractError *error) {
    ExtractProfile *profile = calloc(1, sizeof *profile);
    if (profile ? read_profile(profile, json, length, error) : fail_memory(error))
        return profile;
    extract_profile_free(profile);
    return NULL;
}

void extract_profile_free(ExtractProfile *profile) {
    if (profile)
        arena_free(&profile->arena);
    free(profile);
}

static void write_key(Buffer *out, const char *key, size_t length, bool is_first, int depth) {
    buffer_printf(out, "%s\n%*s", is_first ? "{" : ",", depth + 1, "");
    json_write_string(out, key, length);
    buffer_add_text(out, ": ");
}

/* A line for each member of an object, so that a change to one weight is a change to one line. */
static void write_value(Buffer *out, const Json *value, int depth) {
    if (value->type != JSON_OBJECT || value->count == 0) {
        json_write_spaced(out, value);
        return;
    }
    for (size_t i = 0; i < value->count; i++) {
        write_key(out, value->items[i].key, value->items[i].key_length, i == 0, depth);
        write_value(out, &value->items[i], depth + 1);
    }
    buffer_printf(out, "\n%*s}", depth, "");
}

char *extract_profile_json(const ExtractProfile *profile, ExtractError *error) {
    Buffer out = {0};
    write_value(&out, profile->json, 0);
    if (buffer_add_text(&out, "\n") || fail_memory(error))
        return out.data;
    buffer_free(&out);
    return NULL;
}

ExtractProfile *profile_with(const ExtractProfile *profile, const char *member, const char *json,
                             Error *error) {
    Buffer out = {0};
    const Json *root = profile->json;
    size_t count = root->count + !json_get(root, member);
    for (size_t i = 0; i < count; i++) {
        const char *key = i < root->count ? root->items[i].key : member;
        write_key(&out, key, strlen(key), i == 0, 0);
        if (strcmp(key, member) == 0)
            buffer_add_text(&out, json);
        else
            json_write(&out, &root->items[i]);
    }
    ExtractProfile *copy = buffer_add_text(&out, "}") || fail_memory(error)
                               ? extract_profile_parse(out.data, out.length, error)
                               : NULL;
    buffer_free(&out);
    return copy;
}

const Scorer *scorer_named(Scorers scorers, const char *name) {
    for (size_t i = 0; i < scorers.count; i++)
        if (strcmp(scorers.items[i].name, name) == 0)
            return &scorers.items[i];
    return NULL;
}

bool profile_suits(const ExtractProfile *profile, const Grammar *grammar, Error *error) {
    const Json *offsets = profile->calibration.offsets;
    const char *example = profile->fields.count > 0 ? profile->fields.items[0].name : NULL;
    for (size_t i = 0; !example && offsets && i < offsets->count; i++)
        example = strchr(offsets->items[i].key, '/');
    if (!example)
        return true;
    Arena arena = {0};
    SchemaSlots slots;
    bool is_listed = grammar_slots(grammar, &arena, &slots), suits = false;
    for (size_t i = 0; is_listed && i < slots.count; i++)
        suits |= scorer_named(profile->fields, slots.items[i].pointer) ||
                 json_get(offsets, slots.items[i].pointer);
    arena_free(&arena);
    if (!is_listed)
        return fail_memory(error);
    return suits || (slots.count == 0 && profile->fields.count == 0) ||
           fail(error,
                "the profile was fitted to fields such as \"%s\", and this schema has none "
                "of them; use the schema that it was learned with, or learn it again",
                example);
}

double extract_profile_confidence(const ExtractProfile *profile, const ExtractLeaf *leaf) {
    return calibration_apply(&profile->calibration, leaf);
}

const char *extract_profile_model(const ExtractProfile *profile, uint64_t *fingerprint) {
    *fingerprint = profile->calibration.fingerprint;
    return profile->calibration.model;
}
