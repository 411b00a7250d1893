/* A value's score is the log of its odds, summed over the places where it stands. */
#include "extraction/candidates/scoring/ranking.h"

#include <math.h>

#include "base/float_math.h"

/* A list has room for many values, so those not far behind its best cost nothing. */
static const float LIST_SLACK = 3;

bool ranking_open(Ranking *ranking, const Scored *scored, size_t options, Arena *arena) {
    size_t words = scored->words.count + 1;
    size_t figures = scored->numbers.count + scored->dates.count + 1;
    *ranking = (Ranking){
        .matches = arena_alloc(arena, words, 1),
        .runs.words = arena_alloc(arena, words, sizeof(WordScores)),
        .scores = arena_alloc(arena, figures + options, sizeof(float)),
        .place_scores = arena_alloc(arena, figures, sizeof(float)),
        .mentions = arena_alloc(arena, options + 1, sizeof(OptionMention)),
    };
    return ranking->matches && ranking->runs.words && ranking->scores && ranking->place_scores &&
           ranking->mentions;
}

FeatureSink ranking_sink(Ranking *ranking, const Scored *scored, const FieldPlan *field) {
    ranking->field = field;
    match_name(&scored->words, field, ranking->matches);
    return (FeatureSink){&scored->words,
                         field,
                         ranking->matches,
                         {field->prior ? &field->prior->weights : NULL,
                          field->learned ? &field->learned->weights : NULL},
                         .has_words = field->learned != NULL};
}

const PlacedValues *scored_figures(const Scored *scored, const FieldPlan *field) {
    return field->value_type == VALUE_DATE ? &scored->dates : &scored->numbers;
}

void null_features(FeatureSink *sink) {
    EMIT(sink, ATOM("null"));
    if (sink->field->value_type == VALUE_OPTION)
        EMIT(sink, ATOM("null"), sink->field->is_stated ? ATOM("stated") : ATOM("judged"));
}

static float log_add(float a, float b) {
    float high = fmaxf(a, b), low = fminf(a, b);
    return low > high - 16 ? high + float_log1p(float_exp(low - high)) : high;
}

static size_t score_figures(Ranking *ranking, const PlacedValues *figures, FeatureSink *sink) {
    for (size_t i = 0; i < figures->count; i++) {
        float *same = &ranking->scores[figures->items[i].same];
        ranking->scores[i] = -INFINITY;
        figure_features(sink, figures, i);
        float score = ranking->place_scores[i] = take_score(sink);
        /* Where the weights know only labels, a value is no likelier for being repeated. */
        *same =
            sink->field->role || sink->field->learned ? log_add(*same, score) : fmaxf(*same, score);
    }
    return figures->count;
}

static size_t score_options(Ranking *ranking, const Scored *scored, FeatureSink *sink) {
    size_t count = sink->field->slot->option_count;
    for (size_t i = 0; i < count; i++) {
        OptionMention mentions[MAX_MENTIONS];
        ranking->scores[i] = -INFINITY;
        for (size_t j = option_mentions(sink, scored->currencies, i, mentions); j-- > 0;) {
            option_features(sink, i, mentions[j]);
            float score = take_score(sink);
            if (score >= ranking->scores[i]) {
                ranking->scores[i] = score;
                ranking->mentions[i] = mentions[j];
            }
        }
    }
    return count;
}

static float clamp(float value, float least, float most) {
    return fminf(fmaxf(value, least), most);
}

void ranking_fill(Ranking *ranking, const Scored *scored, FeatureSink *sink) {
    const FieldPlan *field = sink->field;
    bool is_text = field->value_type == VALUE_TEXT, is_option = field->value_type == VALUE_OPTION;
    if (is_text)
        runs_score(sink, &ranking->runs);
    size_t count = is_text     ? scored->words.count
                   : is_option ? score_options(ranking, scored, sink)
                               : score_figures(ranking, scored_figures(scored, field), sink);
    float all = ranking->best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        float score = is_text ? ranking->runs.words[i].best : ranking->scores[i];
        ranking->best = fmaxf(ranking->best, score);
        all = log_add(all, score);
    }
    null_features(sink);
    ranking->null_score = take_score(sink);
    float lead = (field->null_meets_best ? ranking->best : all) - ranking->null_score;
    bool is_nullable = field->slot->slot.types & TYPE_NULL;
    bool knows_null = field->role || field->learned || is_option;
    ranking->null_cost = !knows_null ? COST_NULL : clamp(lead, 0, field->max_cost);
    ranking->value_cost = is_nullable && knows_null ? clamp(-lead, 0, field->max_null_lead) : 0;
    if (is_option && ranking->value_cost > 0 && !field->learned && !options_share_script(sink))
        ranking->value_cost = 0;
    if (is_text && ranking->value_cost == 0)
        ranking->null_cost = fmaxf(ranking->null_cost, fminf(COST_NULL, field->max_cost));
}

float ranking_free_score(const Ranking *ranking) {
    return ranking->best - (ranking->field->slot->is_repeated ? LIST_SLACK : 0);
}

float ranking_cost(const Ranking *ranking, float free_score, float score) {
    return clamp(free_score - score, 0, ranking->field->max_cost);
}
