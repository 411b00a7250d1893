/* Chooses among the windows' candidates for a single value. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "extraction/candidates/label.h"
#include "extraction/merge/merger.h"
#include "extraction/profile/signals.h"

/* A window that lacks a value is as likely to give false, or a text from nowhere, as null. A
 * document's first page says most about the whole. */
static double support_of(const Merger *merger, const char *key, Answered answer, LeafRun run) {
    const double unfounded = 0.1, denied = 0.01, by_label = 3, by_place = 2;
    const Json *value = answer.value;
    if (value->type == JSON_NULL || run.count == 0)
        return 0;
    const ExtractLeaf *leaf = run.first[0];
    double support = fmax(leaf->confidence * leaf->confidence, 1e-6);
    if (leaf->found && label_words_before(merger->plan->text, leaf->start_byte, key) > 0)
        support *= by_label;
    if (!leaf->found)
        support *= value->type == JSON_BOOLEAN && !value->truth ? denied : unfounded;
    return window_body(answer.window).start == 0 ? support * by_place : support;
}

static bool is_same(const Json *a, const Json *b) {
    return a->type == JSON_STRING && b->type == JSON_STRING && a->length == b->length
               ? strncasecmp(a->text, b->text, a->length) == 0
               : json_compare(a, b) == 0;
}

void merge_single(Merger *merger, const char *key, const Answered *answers, size_t count) {
    const double rival_share = 0.5;
    struct {
        double own, total; /* its support, and that of all with its value */
        LeafRun leaves;
    } *candidates = arena_alloc(merger->arena, count, sizeof *candidates);
    merger->failed |= !candidates;
    if (!candidates)
        return;
    for (size_t i = 0; i < count; i++) {
        candidates[i].leaves = window_leaves(merger, answers[i].window);
        candidates[i].own = support_of(merger, key, answers[i], candidates[i].leaves);
    }
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count && candidates[i].own > 0; j++)
            candidates[i].total +=
                is_same(answers[i].value, answers[j].value) ? candidates[j].own : 0;
        if (candidates[i].total != candidates[best].total
                ? candidates[i].total > candidates[best].total
                : candidates[i].own > candidates[best].own)
            best = i;
    }
    double rival = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_same(answers[i].value, answers[best].value))
            rival = fmax(rival, candidates[i].total);
    json_write(merger->json, answers[best].value);
    ExtractLeaf *leaf = merger_add_leaves(merger, candidates[best].leaves);
    if (!leaf || rival == 0)
        return;
    leaf->confidence *= candidates[best].total / (candidates[best].total + rival);
    leaf->signals[SIGNAL_OTHER_WINDOWS] = (float)(rival / candidates[best].total);
    if (rival >= rival_share * candidates[best].total)
        merger_warn(merger, leaf, "windows_disagree");
}
