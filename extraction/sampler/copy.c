/* A token costs what it takes off the best score that its string could still reach. */
#include "extraction/sampler/copy.h"

#include <math.h>
#include <string.h>

#include "extraction/sampler/penalty.h"

static const float COST_CUT = 6; /* of ending within a word */
/* A small model that changes a word's case goes on to spell it from memory. */
static const float COST_CASE = 1.5F;
/* Of punctuation that the document lacks. Otherwise a model that balks at the next letter is led
 * to write F.O.U.R. */
static const float COST_STRAY = 4;
static const float MAX_COPY_COST = 7.5F;

enum { MAX_PLACES = 1024 }; /* keeps the time for one token apart from the document's length */

Copy copy_start(const Ranking *ranking) {
    return (Copy){
        .ranking = ranking, .reach = ranking ? ranking_free_score(ranking) : 0, .first = NOWHERE};
}

void copy_add(Copy *copy, const char *bytes, size_t length) {
    for (size_t i = 0; i < length && !copy->closed && !copy->lost; i++) {
        char letter = passage_letter(bytes[i]);
        bool escaped = copy->escaped;
        copy->escaped = !escaped && bytes[i] == '\\';
        if (!escaped && bytes[i] == '"') {
            copy->closed = copy->opened;
            copy->opened = true;
        } else if (escaped || !letter) {
            copy->marks++;
            copy->marked = copy->count;
            if (!escaped && !strchr(" ,\\", bytes[i]))
                copy->sign = bytes[i];
            copy->goes_on |= escaped || !strchr(".)!'\\", bytes[i]);
            copy->lost = escaped && bytes[i] == 'u';
        } else if (copy->count < MAX_PASSAGE) {
            copy->letters[copy->count++] = letter;
            copy->last = bytes[i];
            copy->marks = 0;
            copy->sign = 0;
            copy->goes_on = false;
        } else {
            copy->lost = true;
        }
    }
}

/* Of the way in which the copy spells a passage that ends at `end`. */
static float spelling_cost(const Copy *copy, const char *text, size_t end, bool is_cut,
                           bool splits_word) {
    enum { REACH = 16 };
    const char *gap = text + end;
    size_t at = 0;
    while (at < REACH && gap[at] && gap[at] != copy->sign && !passage_letter(gap[at]))
        at++;
    bool is_stray = splits_word || (copy->sign && gap[at] != copy->sign);
    return (copy->closed && is_cut ? COST_CUT : 0) + (gap[-1] != copy->last ? COST_CASE : 0) +
           (is_stray ? COST_STRAY : 0);
}

typedef struct {
    float cost, reach;
    uint32_t first;
} Outlook;

static float reach_of(const Copy *copy, RunWalk walk, bool is_cut) {
    const RunScores *runs = &copy->ranking->runs;
    if (walk.run.count >= MAX_RUN_WORDS)
        return copy->reach;
    if (copy->closed)
        return run_score(runs, &walk);
    if (copy->goes_on && !is_cut)
        return run_grow(runs, &walk) ? run_best(runs, walk) : -INFINITY;
    return walk.run.count == 1 ? runs->words[walk.run.first].best : run_best(runs, walk);
}

static void try_run(const Copy *copy, uint32_t first, bool is_column, Outlook *best) {
    const RunScores *runs = &copy->ranking->runs;
    const WordList *list = runs->list;
    RunWalk walk = run_start(runs, first, is_column);
    long rest = run_follow(runs, &walk, copy->letters, copy->count);
    if (rest < 0)
        return;
    float reach = reach_of(copy, walk, rest > 0);
    bool splits_word = !walk.has_turned &&
                       list->passages->gaps[list->words[first].letter + copy->marked] == GAP_NONE;
    float cost = ranking_cost(copy->ranking, copy->reach, reach) +
                 spelling_cost(copy, list->text, list->words[walk.run.last].end - (size_t)rest,
                               rest > 0, splits_word);
    best->cost = fminf(best->cost, fminf(cost, MAX_COPY_COST));
    if (reach > best->reach || best->first == NOWHERE)
        *best = (Outlook){best->cost, reach, first};
}

static float settle_run(Copy *copy) {
    const WordList *list = copy->ranking->runs.list;
    StartRange range = passages_starting(list->passages, copy->letters, copy->count);
    Outlook best = {COST_UNSUPPORTED, -INFINITY, NOWHERE};
    for (size_t i = range.first; i < range.end && i < range.first + MAX_PLACES; i++) {
        uint32_t first = list->word_of[list->passages->starts[i]];
        try_run(copy, first, false, &best);
        if (list->cell_count > list->line_count)
            try_run(copy, first, true, &best);
    }
    /* The lines of an address may have other columns between them. */
    if (copy->first != NOWHERE)
        try_run(copy, copy->first, true, &best);
    copy->reach = isfinite(best.reach) ? best.reach : copy->reach;
    copy->first = best.first;
    return best.cost;
}

/* Where null is allowed, an empty string is no cheap way to say it. */
static float empty_cost(const Ranking *ranking) {
    return ranking->field->slot->slot.types & TYPE_NULL
               ? fmaxf(ranking->null_cost, ranking->field->max_cost)
               : ranking->null_cost;
}

float copy_settle(Copy *copy, const Analysis *analysis) {
    /* Punctuation is the model's own affair, but it must not be a way to put off the choice. */
    enum { FREE_MARKS = 6 };
    if (copy->marks > FREE_MARKS && !copy->closed && !copy->lost)
        return COST_UNSUPPORTED;
    if (copy->lost || copy->count == 0)
        return copy->closed && copy->ranking ? empty_cost(copy->ranking) : 0;
    if (copy->ranking)
        return settle_run(copy);
    Passage passage = passages_find(&analysis->passages, copy->letters, copy->count,
                                    copy->closed || copy->marks > 0);
    if (passage.before == GAP_NONE)
        return COST_UNSUPPORTED;
    return fminf(spelling_cost(copy, analysis->text, passage.span.end, passage.after == GAP_NONE,
                               passage.gaps[copy->marked] == GAP_NONE),
                 MAX_COPY_COST);
}
