/* Goes through a field's candidates, and compares each with the right value. */
#include "extraction/candidates/scoring/contest.h"

#include <string.h>

#include "extraction/profile/number.h"

static void keep_best(Entrant *list, size_t *count, size_t most, Entrant entrant) {
    size_t at = *count < most ? (*count)++ : most;
    for (; at > 0 && list[at - 1].score < entrant.score; at--)
        if (at < most)
            list[at] = list[at - 1];
    if (at < most)
        list[at] = entrant;
}

static void enter(Contest *contest, Contender contender, float score, bool is_right) {
    if (is_right)
        keep_best(contest->right, &contest->right_count, MAX_RIGHT, (Entrant){contender, score});
    else
        keep_best(contest->rivals, &contest->rival_count, MAX_RIVALS, (Entrant){contender, score});
}

typedef struct {
    char letters[MAX_PASSAGE];
    size_t count; /* 0 if they are too many */
} Letters;

static Letters letters_of(const char *text, size_t length) {
    Letters found = {.count = 0};
    for (size_t i = 0; i < length; i++) {
        if (found.count == MAX_PASSAGE)
            return (Letters){.count = 0};
        if (passage_letter(text[i]))
            found.letters[found.count++] = passage_letter(text[i]);
    }
    return found;
}

static bool is_figure(const Sample *sample, const PlacedValue *figure, const Letters *wanted) {
    const Value *value = figure->value;
    const Json *right = sample->value;
    for (size_t i = 0; i < value->count && !figure->is_partial; i++)
        if (right->type == JSON_NUMBER
                ? fabs(fabs(number_read(value->readings[i])) / fabs(number_read(right->text)) - 1) <
                          1e-12 ||
                      (number_read(value->readings[i]) == 0 && number_read(right->text) == 0)
                : json_is_text(right, value->readings[i]))
            return true;
    if (right->type != JSON_STRING)
        return false;
    Letters own = letters_of(sample->scored->words.text + value->span.start,
                             value->span.end - value->span.start);
    return bytes_compare(own.letters, own.count, wanted->letters, wanted->count) == 0;
}

static void enter_figures(const Sample *sample, const Ranking *ranking, const Letters *wanted,
                          Contest *contest) {
    const PlacedValues *figures = scored_figures(sample->scored, sample->field);
    for (uint32_t i = 0; i < figures->count; i++)
        enter(contest, (Contender){.index = i}, ranking->place_scores[i],
              is_figure(sample, &figures->items[i], wanted));
}

static void enter_options(const Sample *sample, const Ranking *ranking, Contest *contest) {
    const SchemaSlot *slot = sample->field->slot;
    Buffer right = {0};
    json_write(&right, sample->value);
    for (uint32_t i = 0; i < slot->option_count && !right.failed; i++) {
        OptionMention best = ranking->mentions[i];
        enter(contest, (Contender){i, best.words.first, best.words.end, best.match},
              ranking->scores[i], strcmp(slot->options[i], right.data) == 0);
    }
    buffer_free(&right);
}

/* A start takes part with its best run, and a right start with its other runs too. */
static void enter_start(const RunScores *runs, uint32_t first, bool is_column,
                        const Letters *wanted, Contest *contest) {
    RunWalk walk = run_start(runs, first, is_column), right = walk;
    bool is_right =
        wanted->count > 0 && run_follow(runs, &right, wanted->letters, wanted->count) == 0;
    if (!is_right && contest->rival_count == MAX_RIVALS &&
        runs->words[first].best <= contest->rivals[MAX_RIVALS - 1].score)
        return;
    Entrant best = {.score = -INFINITY};
    do {
        Entrant own = {{first, walk.run.count, walk.run.last, is_column}, run_score(runs, &walk)};
        if (is_column && !walk.has_turned)
            continue;
        if (!is_right)
            best = own.score > best.score ? own : best;
        else if (walk.run.last == right.run.last)
            enter(contest, own.contender, own.score, true);
        else
            keep_best(contest->near_misses, &contest->near_miss_count, MAX_NEAR_MISSES, own);
    } while (walk.run.count < MAX_RUN_WORDS && run_grow(runs, &walk));
    if (isfinite(best.score))
        enter(contest, best.contender, best.score, false);
}

void contest_hold(const Sample *sample, const Ranking *ranking, Contest *contest) {
    const Json *value = sample->value;
    const WordList *list = &sample->scored->words;
    Letters wanted = letters_of(value->text, value->type == JSON_STRING ? value->length : 0);
    contest->right_count = contest->rival_count = contest->near_miss_count = 0;
    if (sample->field->value_type == VALUE_OPTION) {
        enter_options(sample, ranking, contest);
    } else if (sample->field->value_type != VALUE_TEXT) {
        enter_figures(sample, ranking, &wanted, contest);
    } else {
        for (uint32_t i = 0; i < list->count; i++)
            for (int is_column = 0; is_column <= (list->cell_count > list->line_count); is_column++)
                enter_start(&ranking->runs, i, is_column, &wanted, contest);
    }
    if (sample->field->slot->slot.types & TYPE_NULL)
        enter(contest, (Contender){.index = NOWHERE}, ranking->null_score,
              value->type == JSON_NULL);
}

static double sum_odds(const Entrant *entrants, size_t count, float against) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += exp((double)entrants[i].score - against);
    return sum;
}

double contest_share(const Contest *contest) {
    if (contest->right_count == 0)
        return 0;
    float best = contest->right->score;
    double right = sum_odds(contest->right, contest->right_count, best);
    return right / (right + sum_odds(contest->rivals, contest->rival_count, best) +
                    sum_odds(contest->near_misses, contest->near_miss_count, best));
}

void contender_features(FeatureSink *sink, const Scored *scored, Contender contender) {
    if (contender.index == NOWHERE)
        null_features(sink);
    else if (sink->field->value_type == VALUE_OPTION)
        option_features(sink, contender.index,
                        (OptionMention){{contender.first, contender.last}, contender.form});
    else if (sink->field->value_type == VALUE_TEXT)
        run_features(sink,
                     (WordRun){contender.index, contender.last, contender.first, contender.form});
    else
        figure_features(sink, scored_figures(scored, sink->field), contender.index);
}
