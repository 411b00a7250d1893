/* Copies a document's text, and runs the finders over it. */
#include "extraction/candidates/analysis.h"

#include "base/search.h"
#include "extraction/candidates/scoring/contest.h"
#include "extraction/values/hyphens.h"

enum { MAX_RANKINGS = 16 };

bool analysis_copy_text(Analysis *analysis, const char *text, size_t length) {
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += is_soft_hyphen(text, length, at);
    char *copy = arena_alloc(&analysis->arena, length + 1, 1);
    TextShift *shifts = arena_alloc(&analysis->arena, count + 1, sizeof *shifts);
    if (!copy || !shifts)
        return false;
    size_t used = 0, left_out = 0;
    count = 0;
    for (size_t at = 0; at < length;) {
        if (!is_soft_hyphen(text, length, at)) {
            copy[used++] = text[at++];
            continue;
        }
        if (soft_hyphen_is_printed(text, length, at))
            copy[used++] = '-';
        else
            left_out++;
        at += SOFT_HYPHEN_BYTES;
        shifts[count++] = (TextShift){used, at - used, left_out};
    }
    analysis->text = copy;
    analysis->length = used;
    analysis->shifts = shifts;
    analysis->shift_count = count;
    return true;
}

static bool list_scored(Analysis *analysis) {
    static const WordClasses NO_CLASSES;
    Scored *scored = &analysis->scored;
    const Values *values = &analysis->values;
    scored->currencies = values->currencies;
    return word_list_read(analysis->text, analysis->length, &analysis->passages, values,
                          analysis->plans ? &analysis->plans->profile->words : &NO_CLASSES,
                          &analysis->arena, &scored->words) &&
           figures_list(&scored->words, values, false, &analysis->arena, &scored->numbers) &&
           figures_list(&scored->words, values, true, &analysis->arena, &scored->dates);
}

static bool open_rankings(Analysis *analysis) {
    const FieldPlans *plans = analysis->plans;
    analysis->rankings = arena_alloc(&analysis->arena, MAX_RANKINGS, sizeof(Ranking));
    bool ok = analysis->rankings;
    for (size_t i = 0; ok && plans && i < plans->scored_count && i < MAX_RANKINGS; i++)
        ok = ranking_open(&analysis->rankings[i], &analysis->scored, plans->most_options,
                          &analysis->arena);
    return ok;
}

const Ranking *analysis_ranking(const Analysis *analysis, const FieldPlan *field) {
    if (!field || (!field->prior && !field->learned))
        return NULL;
    Ranking *ranking = &analysis->rankings[field->order % MAX_RANKINGS];
    if (ranking->field != field) {
        FeatureSink sink = ranking_sink(ranking, &analysis->scored, field);
        ranking_fill(ranking, &analysis->scored, &sink);
    }
    return ranking;
}

double analysis_share(const Analysis *analysis, const FieldPlan *field, const Json *value) {
    Contest contest;
    contest_hold(&(Sample){&analysis->scored, field, value}, analysis_ranking(analysis, field),
                 &contest);
    return contest_share(&contest);
}

bool analysis_run(Analysis *analysis, const ValueReader *reader, bool trust_locale, Error *error) {
    Arena *arena = &analysis->arena;
    bool made = values_find_in_part(reader, analysis->conventions, analysis->text, analysis->length,
                                    arena, &analysis->values, error) &&
                passages_index(analysis->text, analysis->length, arena, &analysis->passages) &&
                list_scored(analysis) &&
                candidates_list(&analysis->scored, &analysis->values, trust_locale, arena,
                                &analysis->candidates) &&
                open_rankings(analysis);
    return made || fail_memory(error);
}

TextShift analysis_shift(const Analysis *analysis, size_t offset) {
    size_t passed = PARTITION_POINT(i, analysis->shift_count, analysis->shifts[i].at <= offset);
    return passed > 0 ? analysis->shifts[passed - 1] : (TextShift){0};
}
