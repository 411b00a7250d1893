/* A member's fit is kept if it made fewer mistakes, or as many with better confidences. */
#include "cli/learn/selection.h"

#include <stdlib.h>
#include <string.h>

/* One verdict of a trial. */
typedef struct {
    ExtractOutcome outcome; /* without a leaf if the result has no such value */
    size_t fold, member;
    Trial trial;
} Judged;

typedef struct {
    const Trials *trials;
    const Answers *answers;
    const Judged *judged;
    size_t count;
    Arena *arena;
} Evidence;

/* What one fold is scored under. */
typedef struct {
    bool *kept; /* [member_count + 1]; the last stands for all that is not labelled */
    ExtractProfile *calibrated;
} Choice;

static int by_pointer(const void *left, const void *right) {
    return strcmp((*(const ExtractLeaf *const *)left)->pointer,
                  (*(const ExtractLeaf *const *)right)->pointer);
}

static void list_verdicts(const Trials *trials, size_t document, Trial trial, Buffer *list) {
    const ExtractResult *result = &trials->results[document][trial];
    const Entry *entry = &trials->cards[trial].entries[document];
    const ExtractLeaf **leaves = must(calloc(result->leaf_count + 1, sizeof(ExtractLeaf *)));
    for (size_t i = 0; i < result->leaf_count; i++)
        leaves[i] = result->leaves[i];
    qsort(leaves, result->leaf_count, sizeof(ExtractLeaf *), by_pointer);
    for (size_t i = 0; i < entry->verdict_count; i++) {
        const Verdict *verdict = &entry->verdicts[i];
        bool has_leaf = verdict->got && (i == 0 || verdict->got != verdict[-1].got);
        const ExtractLeaf *wanted =
            &(ExtractLeaf){.pointer = has_leaf ? verdict->got->pointer : ""};
        const ExtractLeaf **leaf = has_leaf ? bsearch(&wanted, leaves, result->leaf_count,
                                                      sizeof(ExtractLeaf *), by_pointer)
                                            : NULL;
        Judged judged = {{leaf ? *leaf : NULL, verdict->outcome == OUTCOME_RIGHT},
                         trials->set->folds[document],
                         trials->set->answers.member_of_field[verdict->field->index],
                         trial};
        must_push(list, &judged, sizeof judged);
    }
    free(leaves);
}

static double squared_error(double confidence, bool is_right) {
    return (confidence - is_right) * (confidence - is_right);
}

/* By the documents outside the fold. */
static bool *choose_members(const Evidence *evidence, size_t fold) {
    size_t count = evidence->answers->member_count;
    struct {
        double mistakes, squared_error;
    } *gains = must_alloc(evidence->arena, count + 1, sizeof *gains);
    for (const Judged *one = evidence->judged; one < evidence->judged + evidence->count; one++) {
        const ExtractLeaf *leaf = one->outcome.leaf;
        double sign = one->fold == fold ? 0 : one->trial == TRIAL_NONE ? 1 : -1;
        gains[one->member].mistakes += sign * !one->outcome.is_right;
        gains[one->member].squared_error +=
            leaf ? sign * squared_error(leaf->confidence, one->outcome.is_right) : 0;
    }
    const double least_gain = 1e-6;
    bool *kept = must_alloc(evidence->arena, count + 1, sizeof *kept);
    for (size_t i = 0; i < count; i++)
        kept[i] =
            gains[i].mistakes != 0 ? gains[i].mistakes > 0 : gains[i].squared_error > least_gain;
    return kept;
}

static bool is_chosen(const Judged *judged, const bool *kept) {
    return judged->trial == (kept[judged->member] ? TRIAL_FITTED : TRIAL_NONE);
}

/* Whether the members that the other folds choose make more mistakes than no profile does. */
static bool does_harm(const Evidence *evidence, const Choice choices[FOLDS]) {
    size_t chosen = 0, none = 0;
    for (const Judged *one = evidence->judged; one < evidence->judged + evidence->count; one++) {
        chosen += !one->outcome.is_right && is_chosen(one, choices[one->fold].kept);
        none += !one->outcome.is_right && one->trial == TRIAL_NONE;
    }
    return chosen > none;
}

static void list_outcomes(const Evidence *evidence, const bool *kept, size_t fold, Buffer *list) {
    buffer_truncate(list, 0);
    for (const Judged *one = evidence->judged; one < evidence->judged + evidence->count; one++)
        if (one->fold != fold && one->outcome.leaf && is_chosen(one, kept))
            must_push(list, &one->outcome, sizeof one->outcome);
}

static bool calibrate_folds(const Evidence *evidence, Choice choices[FOLDS], Error *error) {
    Buffer list = {0};
    bool is_done = true;
    for (size_t fold = 0; is_done && fold < FOLDS; fold++) {
        list_outcomes(evidence, choices[fold].kept, fold, &list);
        choices[fold].calibrated =
            extract_profile_calibrate(NULL, "", 0, (const ExtractOutcome *)must_data(&list),
                                      list.length / sizeof(ExtractOutcome), error);
        is_done = choices[fold].calibrated;
    }
    buffer_free(&list);
    return is_done;
}

static bool calibration_helps(const Evidence *evidence, const Choice choices[FOLDS]) {
    double gain = 0;
    for (const Judged *one = evidence->judged; one < evidence->judged + evidence->count; one++) {
        const ExtractLeaf *leaf = one->outcome.leaf;
        const Choice *choice = &choices[one->fold];
        if (leaf && is_chosen(one, choice->kept))
            gain += squared_error(leaf->confidence, one->outcome.is_right) -
                    squared_error(extract_profile_confidence(choice->calibrated, leaf),
                                  one->outcome.is_right);
    }
    return gain > 0;
}

static bool comes_from(const Evidence *evidence, const Choice *choice, const char *pointer,
                       Trial trial) {
    return choice->kept[answers_find_member(evidence->answers, pointer)] == (trial == TRIAL_FITTED);
}

/* Of two objects. */
static void mix_members(const Evidence *evidence, const Choice *choice, size_t document,
                        Buffer *json) {
    Buffer pointer = {0};
    buffer_add_text(json, "{");
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const Json *data = evidence->trials->cards[trial].entries[document].record.data;
        for (const Json *member = data->items; member < data->items + data->count; member++) {
            buffer_truncate(&pointer, 0);
            json_write_pointer_step(&pointer, member->key, member->key_length);
            if (!comes_from(evidence, choice, must_data(&pointer), trial))
                continue;
            buffer_add(json, ",", json->length > 1);
            json_write_string(json, member->key, member->key_length);
            buffer_add_text(json, ":");
            json_write(json, member);
        }
    }
    buffer_add_text(json, "}");
    buffer_free(&pointer);
}

/* Scores the result that has each member from the trial that was chosen for it. */
static void score_choice(const Evidence *evidence, const Choice *choice, size_t document,
                         Scorecard *card) {
    const ExtractResult *results = evidence->trials->results[document];
    Trial whole =
        memchr(choice->kept, true, evidence->answers->member_count) ? TRIAL_FITTED : TRIAL_NONE;
    bool is_mixed = evidence->answers->members[0].key;
    for (size_t trial = 0; trial < TRIALS; trial++)
        is_mixed &= results[trial].json && *results[trial].json == '{';
    Buffer json = {0}, leaves = {0};
    ExtractResult mixed = results[whole];
    if (is_mixed) {
        mix_members(evidence, choice, document, &json);
        mixed.json = must_data(&json);
        mixed.json_length = json.length;
    }
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < results[trial].leaf_count; i++) {
            const ExtractLeaf *leaf = results[trial].leaves[i];
            if (is_mixed ? !comes_from(evidence, choice, leaf->pointer, trial) : trial != whole)
                continue;
            ExtractLeaf *copy = must(arena_copy(evidence->arena, leaf, sizeof *leaf));
            if (choice->calibrated)
                copy->confidence = extract_profile_confidence(choice->calibrated, leaf);
            must_push(&leaves, &copy, sizeof(ExtractLeaf *));
        }
    }
    mixed.leaves = (const ExtractLeaf *const *)must_data(&leaves);
    mixed.leaf_count = leaves.length / sizeof(ExtractLeaf *);
    trials_score(card, evidence->trials->set->documents[document], &mixed);
    buffer_free(&json);
    buffer_free(&leaves);
}

static void choose(Selection *selection, const Evidence *evidence, Choice choices[FOLDS]) {
    size_t count = evidence->answers->member_count;
    for (size_t fold = 0; fold < FOLDS; fold++)
        choices[fold].kept = choose_members(evidence, fold);
    selection->kept = choose_members(evidence, NO_FOLD);
    if (does_harm(evidence, choices))
        memset(selection->kept, 0, count * sizeof *selection->kept);
    for (size_t i = 0; i < count; i++)
        selection->kept_count += selection->kept[i];
    for (size_t fold = 0; fold < FOLDS && selection->kept_count == 0; fold++)
        choices[fold].kept = selection->kept;
    list_outcomes(evidence, selection->kept, NO_FOLD, &selection->outcomes);
}

bool selection_make(Selection *selection, const Trials *trials, Error *error) {
    TrainingSet *set = trials->set;
    Buffer list = {0};
    for (size_t i = 0; i < set->count; i++)
        for (size_t trial = 0; trial < TRIALS; trial++)
            list_verdicts(trials, i, trial, &list);
    const Evidence evidence = {trials, &set->answers, (const Judged *)must_data(&list),
                               list.length / sizeof(Judged), &selection->arena};
    Choice choices[FOLDS] = {0};
    choose(selection, &evidence, choices);
    bool is_made = calibrate_folds(&evidence, choices, error);
    selection->keeps_calibration = is_made && calibration_helps(&evidence, choices);
    scorecard_open(&selection->expected, &set->golden);
    for (size_t i = 0; is_made && i < set->count; i++) {
        Choice choice = choices[set->folds[i]];
        choice.calibrated = selection->keeps_calibration ? choice.calibrated : NULL;
        score_choice(&evidence, &choice, i, &selection->expected);
    }
    scorecard_count(&selection->expected);
    for (size_t fold = 0; fold < FOLDS; fold++)
        extract_profile_free(choices[fold].calibrated);
    buffer_free(&list);
    return is_made;
}

void selection_free(Selection *selection) {
    scorecard_free(&selection->expected);
    buffer_free(&selection->outcomes);
    arena_free(&selection->arena);
}
