/* Only a few short values get one, which bounds its cost. */
#include "extraction/second_look.h"

#include <string.h>

#include "extraction/evidence/evidence.h"
#include "extraction/evidence/warnings.h"
#include "extraction/profile/signals.h"
#include "extraction/sampler/penalty.h"

enum { MAX_VALUE_BYTES = 32 };

static const double DOUBTFUL = 0.3;

/* NULL if the window's answer has none at that pointer. */
static ExtractLeaf *leaf_at(const Window *window, const char *pointer) {
    for (size_t i = 0; i < window->leaf_count; i++)
        if (strcmp(window->leaves[i]->pointer, pointer) == 0)
            return window->leaves[i];
    return NULL;
}

/* 1 for a value that gets no second look. The first one was asked for as if alone. */
static double confidence_in(const Window *window, const GrammarMember *member) {
    const Json *value = json_get(window->value, member->key);
    bool is_short = value && (value->type == JSON_NUMBER || value->type == JSON_STRING) &&
                    value->length <= MAX_VALUE_BYTES;
    const ExtractLeaf *leaf =
        is_short && value != window->value->items ? leaf_at(window, member->pointer) : NULL;
    return leaf ? leaf->confidence : 1;
}

size_t second_looks_choose(const Plan *plan, Window looks[MAX_SECOND_LOOKS]) {
    const GrammarParts *parts = &plan->config->parts;
    const Window *whole = plan->first;
    double confidences[MAX_SECOND_LOOKS];
    size_t count = 0;
    for (const GrammarMember *member = parts->members;
         member < parts->members + parts->member_count; member++) {
        double confidence = confidence_in(whole, member);
        if (confidence >= (count == MAX_SECOND_LOOKS ? confidences[count - 1] : DOUBTFUL))
            continue;
        count += count < MAX_SECOND_LOOKS;
        size_t place = count - 1;
        for (; place > 0 && confidences[place - 1] > confidence; place--) {
            confidences[place] = confidences[place - 1];
            looks[place] = looks[place - 1];
        }
        confidences[place] = confidence;
        looks[place] = (Window){WINDOW_WHOLE, whole->spans, whole->span_count, .member = member};
    }
    return count;
}

/* Leaves the answer as it was if the schema refuses it with the other value. */
static bool replace_value(const Plan *plan, Json *value, const Json *other, Error *why) {
    Json earlier = *value;
    *value = *other;
    if (grammar_validate_value(plan->config->grammar, plan->first->value, why))
        return true;
    *value = earlier;
    return false;
}

/* A value that the model computed or reworded has little confidence, however sure the model was. So
 * one that it was sure of gives way only to one that it is surer of. */
static bool is_better(const ExtractLeaf *second, const ExtractLeaf *first) {
    float odds = first->signals[SIGNAL_MODEL_ODDS];
    return second->found && second->confidence > first->confidence &&
           (odds < odds_signal(SURE) || second->signals[SIGNAL_MODEL_ODDS] > odds);
}

static bool compare_looks(Plan *plan, const GrammarMember *member, const Json *other,
                          const ExtractLeaf *second, bool *is_changed, Error *error) {
    Json *value = (Json *)json_get(plan->first->value, member->key);
    ExtractLeaf *leaf = leaf_at(plan->first, member->pointer);
    bool agrees = json_compare(value, other) == 0;
    Error why = {0};
    if (!agrees && other->count == 0 && is_better(second, leaf) &&
        replace_value(plan, value, other, &why)) {
        bool is_overruled = leaf->signals[SIGNAL_MODEL_ODDS] >= odds_signal(FAIRLY_SURE);
        *leaf = *second;
        *is_changed = true;
        if (is_overruled && !leaf_warn(leaf, "overruled", &plan->arena))
            return fail_memory(error);
    }
    leaf->signals[SIGNAL_SECOND_LOOK] = agrees ? 1 : -1;
    return why.code != EXTRACT_ERROR_OUT_OF_MEMORY || fail_memory(error);
}

bool second_look_take(Plan *plan, const Generation *generation, bool *is_changed, Error *error) {
    if (generation->status != ANSWER_COMPLETE)
        return true;
    Buffer json = {0};
    Error why = {.code = EXTRACT_ERROR_OUT_OF_MEMORY};
    const Json *answer = generation_copy_answer(generation, &json)
                             ? json_read(&plan->arena, json.data, json.length, &why)
                             : NULL;
    buffer_free(&json);
    if (!answer)
        return why.code != EXTRACT_ERROR_OUT_OF_MEMORY || fail_memory(error);
    ExtractLeaf **leaves;
    size_t count;
    return evidence_gather(answer, &generation->sampler.answer, &generation->analysis, &plan->arena,
                           &leaves, &count, error) &&
           compare_looks(plan, generation->window->member, answer->items, leaves[0], is_changed,
                         error);
}
