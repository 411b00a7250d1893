/* Measures a value in the making against the document's candidates and passages. */
#include "extraction/sampler/penalty.h"

#include <math.h>
#include <string.h>

#include "base/ascii.h"

static const float COST_SIGN = 2, COST_UNSCALED = 2;

enum { MAX_TRIED = 256 }; /* keeps the time for one token apart from the document's length */

bool matcher_takes(Matcher *matcher, const char *value, size_t length, const char *after,
                   size_t after_length) {
    char text[4 * MAX_SPELLING];
    if (length + after_length > sizeof text)
        return false;
    memcpy(mempcpy(text, value, length), after, after_length);
    return matcher_test(matcher, text, length + after_length) == MATCH_OK;
}

static bool takes(Matcher *matcher, const char *value, const char *after, size_t after_length) {
    return matcher_takes(matcher, value, strlen(value), after, after_length);
}

static bool goes_on_as_number(char byte) {
    return is_digit(byte) || byte == '.' || byte == 'e' || byte == 'E';
}

static const Candidate *ended_at(CandidateList list, Matcher *matcher, const char *text, size_t end,
                                 size_t length) {
    if (text[0] != '"' && (end == length || goes_on_as_number(text[end])))
        return NULL;
    CandidateList run = candidates_starting(list, text, end);
    for (size_t i = 0; i < run.count && run.items[i].spelling[end] == '\0'; i++)
        if (candidate_applies(list, &run.items[i]) &&
            takes(matcher, run.items[i].value, text + end, length - end))
            return &run.items[i];
    return NULL;
}

static float figure_cost(CandidateList list, uint32_t figure) {
    const Ranking *ranking = list.ranking;
    if (!ranking || figure == NOWHERE)
        return ranking ? ranking->null_cost : 0;
    return ranking_cost(ranking, ranking_free_score(ranking), ranking->scores[figure]);
}

float null_penalty(CandidateList list) {
    return list.ranking ? list.ranking->null_cost : COST_NULL;
}

float value_penalty(CandidateList list) {
    return list.ranking ? list.ranking->value_cost : 0;
}

float option_penalty(const Ranking *ranking, const char *text, size_t length, bool *is_open) {
    const SchemaSlot *slot = ranking->field->slot;
    float best = -INFINITY;
    *is_open = false;
    if (*text == 'n')
        return ranking->null_cost;
    for (size_t i = 0; i < slot->option_count; i++) {
        size_t own = strlen(slot->options[i]);
        if (memcmp(slot->options[i], text, own < length ? own : length) != 0)
            continue;
        best = fmaxf(best, ranking->scores[i]);
        *is_open |= own > length;
    }
    return ranking->value_cost + ranking_cost(ranking, ranking_free_score(ranking), best);
}

static float candidate_cost(CandidateList list, const Candidate *candidate) {
    if (candidate->origin == UNSCALED && list.facts & MAY_SCALE)
        return figure_cost(list, candidate->figure) + COST_UNSCALED;
    return figure_cost(list, candidate->figure) + (candidate->origin == SIGN_CHANGED ? COST_SIGN
                                                   : candidate->origin == GUESSED
                                                       ? COST_UNSUPPORTED / 2
                                                       : 0);
}

/* A space ends a number, so that its bounds are checked; at the root nothing may follow it. */
static bool fits_schema(Matcher *matcher, const char *value) {
    return takes(matcher, value, " ", *value != '"') ||
           (*value != '"' && matcher_completed_by(matcher, value, strlen(value)));
}

/* The cost of a text that the model may have read from a partial date; `ended` if it is whole. */
static float partial_date_cost(CandidateList list, const char *text, size_t length, bool *ended) {
    float cost = COST_UNSUPPORTED;
    for (size_t i = 0; i < list.partial->count && i < MAX_TRIED; i++) {
        const char *known = list.partial->items[i].spelling;
        size_t at = 0;
        while (at < length && known[at] &&
               (known[at] == '?' ? is_digit(text[at]) : known[at] == text[at]))
            at++;
        if (at == length || !known[at]) {
            cost = fminf(cost, figure_cost(list, list.partial->items[i].figure));
            *ended = !known[at];
        }
    }
    return cost;
}

/* The same for a number. `ended` is set if the text goes on past it, or is set already. */
static float partial_number_cost(CandidateList list, const char *text, size_t length, bool *ended) {
    size_t start = text[0] == '-', end = start;
    while (end < length && (is_digit(text[end]) || text[end] == '.'))
        end++;
    *ended |= end < length;
    const char *point = memchr(text, '.', end);
    size_t whole = (point ? (size_t)(point - text) : end) - start;
    char digits[MAX_NUMBER_DIGITS + 1];
    significant_digits(text, end, digits);
    size_t count = strlen(digits), zeros = 0;
    for (size_t at = end; count > 0 && at > start && (text[at - 1] == '0' || text[at - 1] == '.');
         at--)
        zeros += text[at - 1] == '0';

    /* Otherwise zeros would be free without end. */
    enum { MAX_LEADING_BYTES = 4, MAX_SCALE_ZEROS = 12, MAX_DECIMAL_ZEROS = 2 };
    if (count == 0 ? end - start > MAX_LEADING_BYTES
                   : zeros > (point ? MAX_DECIMAL_ZEROS : MAX_SCALE_ZEROS))
        return COST_UNSUPPORTED;

    float cost = COST_UNSUPPORTED;
    CandidateList run = candidates_starting(*list.partial, digits, count);
    for (size_t i = 0; i < run.count && i < MAX_TRIED && end > start; i++) {
        const Candidate *partial = &run.items[i];
        const char *rest = partial->spelling + count;
        bool has_digits = !*rest || (!*ended && strspn(rest, "0") >= zeros);
        bool has_size = whole >= partial->least_whole || (!*ended && !point && count > 0);
        if (has_digits && has_size && candidate_applies(list, partial))
            cost = fminf(cost, figure_cost(list, partial->figure));
    }
    return cost;
}

/* Lowers the cost of a text that may be the model's own reading of something half understood. */
static Progress allow_partial(Progress progress, CandidateList list, Matcher *matcher,
                              const char *text, size_t length, bool ended) {
    if (!list.partial || list.partial->count == 0 || progress.cost == 0 || length == 0)
        return progress;
    float cost = text[0] == '"' ? partial_date_cost(list, text, length, &ended)
                                : partial_number_cost(list, text, length, &ended);
    if (cost >= progress.cost || matcher_test(matcher, text, length) != MATCH_OK)
        return progress;
    progress.cost = cost;
    if (progress.track == TRACK_LOST && !ended)
        progress.track = TRACK_OPEN;
    return progress;
}

static Progress open_candidates(CandidateList list, Matcher *matcher, const char *text,
                                size_t length) {
    bool is_string = text[0] == '"';
    Progress progress = {TRACK_LOST, NULL, COST_UNSUPPORTED};
    CandidateList run = candidates_starting(list, text, length);
    for (size_t i = 0; i < run.count && i < MAX_TRIED && progress.cost > 0; i++) {
        const Candidate *candidate = &run.items[i];
        bool open = !is_string || candidate->spelling[length] != '\0';
        if (open && candidate_applies(list, candidate) &&
            candidate_cost(list, candidate) < progress.cost &&
            fits_schema(matcher, candidate->value))
            progress = (Progress){TRACK_OPEN, NULL, candidate_cost(list, candidate)};
    }
    return progress;
}

Progress track_open(CandidateList list, Matcher *matcher, const char *text, size_t length) {
    return allow_partial(open_candidates(list, matcher, text, length), list, matcher, text, length,
                         false);
}

Progress track_candidates(CandidateList list, Matcher *matcher, const char *text, size_t length) {
    Progress progress = open_candidates(list, matcher, text, length);
    size_t end = length < MAX_SPELLING ? length : MAX_SPELLING - 1;
    for (; end > 0 && progress.track == TRACK_LOST; end--) {
        const Candidate *candidate = ended_at(list, matcher, text, end, length);
        if (candidate)
            progress = (Progress){TRACK_ENDED, candidate, candidate_cost(list, candidate)};
    }
    return allow_partial(progress, list, matcher, text, length, false);
}

Progress track_end(CandidateList list, Matcher *matcher, const char *text, size_t length) {
    CandidateList run = candidates_starting(list, text, length);
    for (size_t i = 0; i < run.count && run.items[i].spelling[length] == '\0'; i++)
        if (candidate_applies(list, &run.items[i]) && fits_schema(matcher, run.items[i].value))
            return (Progress){TRACK_ENDED, &run.items[i], candidate_cost(list, &run.items[i])};
    return allow_partial((Progress){TRACK_LOST, NULL, COST_UNSUPPORTED}, list, matcher, text,
                         length, true);
}
