/* Weighs the model's best tokens against the grammar and the document. */
#include "extraction/sampler/choice.h"

#include <math.h>

#include "base/float_math.h"
#include "engine/text/tokenizer_tables.h"

static Spelling spell(const Sampler *sampler, Token token) {
    Spelling spelling;
    spelling.bytes = tokenizer_bytes(sampler->tokenizer, token, &spelling.length);
    return spelling;
}

static MatchResult test(const Sampler *sampler, Spelling token) {
    return token.length ? answer_test(&sampler->answer, token.bytes, token.length) : MATCH_REJECTED;
}

static bool is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

/* Without the layout before it, and the layout and punctuation after it. */
static Spelling core(Spelling token) {
    while (token.length > 0 && is_one_of(token.bytes[0], " \n"))
        token = (Spelling){token.bytes + 1, token.length - 1};
    while (token.length > 0 && is_one_of(token.bytes[token.length - 1], " \n,}]"))
        token.length--;
    return token;
}

/* What follows the core and the layout after it, or 0. */
static char punctuation(Spelling token) {
    Spelling inner = core(token);
    for (const char *at = inner.bytes + inner.length; at < token.bytes + token.length; at++)
        if (!is_one_of(*at, " \n"))
            return *at;
    return 0;
}

/* Tokens that differ only in layout, such as `"` and `",`, say the same. But `",` and `"]` do not
 * where a list may either go on or end. */
static bool says_the_same(Spelling chosen, Spelling other, MatchResult other_result) {
    Spelling a = core(chosen);
    Spelling b = core(other);
    if (other.length == 0 || bytes_compare(a.bytes, a.length, b.bytes, b.length) != 0)
        return false;
    return !punctuation(chosen) || !punctuation(other) ||
           punctuation(chosen) == punctuation(other) || other_result == MATCH_REJECTED;
}

typedef struct {
    Token token;
    bool ends;
    float logit, cost;
} Option;

static Verdict weigh(const Sampler *sampler, Spelling token) {
    return token.length ? answer_weigh(&sampler->answer, token.bytes, token.length)
                        : (Verdict){MATCH_REJECTED, 0};
}

/* How the model's probability is spread between an option and the other tokens. */
typedef struct {
    float same, refused, cost;
    struct {
        float probability, cost;
    } rivals[PICK_TOKENS + 1];
    size_t rival_count;
    bool has_costs; /* the option or a rival has one */
} Spread;

static void add_rival(Spread *spread, float probability, float cost) {
    spread->rivals[spread->rival_count].probability = probability;
    spread->rivals[spread->rival_count++].cost = cost;
    spread->has_costs |= cost != 0;
}

/* What lies beyond the pick counts as allowed, so a share is never too high. It is taken to cost
 * as much as the dearest token that was seen. */
static Spread spread_of(const Sampler *sampler, const Pick *pick, Option option) {
    const float negligible = 0.002F;
    Spelling chosen = spell(sampler, option.token);
    Spread spread = {.same = float_exp(option.logit - pick->log_sum_exp),
                     .cost = option.cost,
                     .has_costs = option.cost != 0};
    float seen = 0, dearest = option.cost;
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        float probability = float_exp(pick->logits[i] - pick->log_sum_exp);
        if (!(probability > negligible * spread.same))
            break;
        if (pick->tokens[i] == option.token)
            continue;
        Spelling other = spell(sampler, pick->tokens[i]);
        Verdict verdict = weigh(sampler, other);
        bool allowed = is_allowed(verdict.result);
        if (option.ends ? !allowed : says_the_same(chosen, other, verdict.result)) {
            spread.same += probability;
        } else if (!allowed && !answer_is_open_ended(&sampler->answer)) {
            spread.refused += probability;
        } else {
            seen += probability;
            add_rival(&spread, probability, verdict.cost);
            dearest = fmaxf(dearest, verdict.cost);
        }
    }
    spread.same = fminf(spread.same, 1);
    add_rival(&spread, fmaxf(1 - spread.same - spread.refused - seen, 0), dearest);
    return spread;
}

static Odds odds_of(Spread spread, float firmness) {
    float same = spread.same, refused = spread.refused, rivals = 0;
    for (size_t i = 0; i < spread.rival_count; i++)
        rivals += spread.rivals[i].probability *
                  float_exp(firmness * (spread.cost - spread.rivals[i].cost));
    return (Odds){.probability = same,
                  .share = same < 1 - refused ? same / (1 - refused) : 1,
                  .backing = rivals > 0 ? same / (same + rivals) : 1,
                  .cost = spread.cost};
}

/* A search for the best option among the tokens with logits above `floor`. */
typedef struct {
    Option best;
    float floor;
    float firmness; /* what costs are multiplied by; with 0 the likeliest allowed token wins */
} Search;

static float worth(const Search *search, float logit, float cost) {
    return logit - search->firmness * cost;
}

static bool beats_best(const Search *search, float logit, float cost) {
    return worth(search, logit, cost) > worth(search, search->best.logit, search->best.cost);
}

static bool could_win(const Search *search, float logit) {
    return logit > search->floor && beats_best(search, logit, 0);
}

static void offer(const Sampler *sampler, Token id, float logit, Search *search) {
    Verdict verdict = weigh(sampler, spell(sampler, id));
    bool ends = !is_allowed(verdict.result) && answer_is_open_ended(&sampler->answer);
    if (ends)
        verdict = answer_weigh_end(&sampler->answer);
    if (is_allowed(verdict.result) && beats_best(search, logit, verdict.cost))
        search->best = (Option){id, ends, logit, verdict.cost};
}

/* What is known of tokens' first bytes. Most of a row is refused within two. */
typedef struct {
    uint8_t first[256], second[256][256];
} Starts;

static bool can_start(const Sampler *sampler, Starts *starts, Spelling token) {
    enum { UNKNOWN, YES, NO };
    if (token.length == 0)
        return false;
    uint8_t *known = &starts->first[(uint8_t)token.bytes[0]];
    uint8_t *seconds = starts->second[(uint8_t)token.bytes[0]];
    if (*known == UNKNOWN) {
        *known = is_allowed(test(sampler, (Spelling){token.bytes, 1})) ? YES : NO;
        memset(seconds, UNKNOWN, sizeof *starts->second);
    }
    if (*known == NO || token.length == 1)
        return *known == YES;
    known = &seconds[(uint8_t)token.bytes[1]];
    if (*known == UNKNOWN)
        *known = is_allowed(test(sampler, (Spelling){token.bytes, 2})) ? YES : NO;
    return *known == YES;
}

static void search_row(const Sampler *sampler, const float *row, size_t count, Search *search) {
    Starts starts;
    memset(starts.first, 0, sizeof starts.first);
    for (Token id = 0; (size_t)id < count; id++)
        if (could_win(search, row[id]) && can_start(sampler, &starts, spell(sampler, id)))
            offer(sampler, id, row[id], search);
}

/* The logits beyond the pick, fetched for the first search that needs them: those of the allowed
 * tokens if they are few, and else the whole row. After a failure of the device there are none. */
typedef struct {
    const Logits *source;
    bool is_fetched;
    const float *row;
    size_t count;
    float logits[MAX_GATHERED];
} Scores;

void find_allowed(Sampler *sampler) {
    if (!sampler->knows_allowed)
        list_allowed(&sampler->answer, sampler->tokenizer, &sampler->allowed);
    sampler->knows_allowed = true;
}

static void fetch(Sampler *sampler, Scores *scores) {
    const Logits *source = scores->source;
    const AllowedTokens *allowed = &sampler->allowed;
    find_allowed(sampler);
    sampler->recent_listings |= 1;
    size_t count = allowed->count;
    while (count > 0 && (size_t)allowed->tokens[count - 1] >= source->vocabulary)
        count--;
    scores->is_fetched = true;
    scores->row = allowed->are_many ? source->row(source->context, source->index) : NULL;
    bool is_read =
        source->gather(source->context, source->index, allowed->tokens, count, scores->logits);
    scores->count = is_read ? count : 0;
}

static Option find_best(Sampler *sampler, Scores *scores, Search search) {
    const Pick *pick = scores->source->pick;
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        if (!could_win(&search, pick->logits[i]))
            return search.best;
        offer(sampler, pick->tokens[i], pick->logits[i], &search);
    }
    if (!scores->is_fetched)
        fetch(sampler, scores);
    if (scores->row)
        search_row(sampler, scores->row, scores->source->vocabulary, &search);
    for (size_t i = 0; i < scores->count; i++)
        if (could_win(&search, scores->logits[i]))
            offer(sampler, sampler->allowed.tokens[i], scores->logits[i], &search);
    return search.best;
}

/* A model that sees the page may read it better than OCR did. The costs that only choose among the
 * page's values are smaller, and still hold. A long text is seldom likely as a whole, so there a
 * sure token is enough. After a guess at a value's start it is not. */
static bool trusts_its_reading(const Sampler *sampler, float cost, Odds odds, Odds so_far) {
    enum { LONG_COPY_LETTERS = 12 };
    const float two_to_one = 2.0F / 3;
    const Answer *answer = &sampler->answer;
    if (!answer->analysis || !answer->analysis->is_seen_scan || cost <= COST_UNSUPPORTED / 2)
        return false;
    bool is_long = answer->following == FIELD_COPY && answer->copy.count >= LONG_COPY_LETTERS;
    return (odds.share >= two_to_one && so_far.share * odds.share >= LIKELY) ||
           (odds.share >= SURE && is_long);
}

Choice choose(Sampler *sampler, const Logits *logits) {
    Scores scores; /* too large to clear as a whole */
    scores.source = logits;
    scores.is_fetched = false;
    Option own =
        find_best(sampler, &scores, (Search){{NO_TOKEN, .logit = -INFINITY}, -INFINITY, 0});
    if (own.token == NO_TOKEN)
        return (Choice){.token = NO_TOKEN};
    Spread spread = spread_of(sampler, logits->pick, own);
    /* A plan only says how costs count, and between values it takes a search. */
    const FieldPlan *field = spread.has_costs ? answer_field_plan(&sampler->answer) : NULL;
    float firmness = field ? field->firmness : 1;
    Odds odds = odds_of(spread, firmness);
    Odds so_far = answer_odds(&sampler->answer);
    /* A row's cell is better known than a candidate, so only its cost bounds the lead. */
    Spelling spelling = spell(sampler, own.token);
    float off_row =
        own.ends ? 0 : answer_row_cost(&sampler->answer, spelling.bytes, spelling.length);
    if (trusts_its_reading(sampler, off_row > 0 ? INFINITY : own.cost, odds, so_far))
        return (Choice){own.token, own.ends, odds};
    if (off_row > 0) {
        Option best = find_best(sampler, &scores, (Search){own, own.logit - off_row, 1});
        return (Choice){best.token, best.ends, odds_of(spread_of(sampler, logits->pick, best), 1)};
    }
    /* A model that is sure, and was not guessing at the value before, may know better than the
     * document: the value may be computed, translated or spelled otherwise. */
    float sure = field ? field->sure : SURE;
    if (own.cost == 0 || (odds.share >= sure && so_far.share >= LIKELY))
        return (Choice){own.token, own.ends, odds};

    /* An answer that the model thinks likely never gives way to a most unlikely one, unless the
     * weights were fitted to documents like this, or the model is small. */
    bool bounded = (!field || field->bounds_steering) &&
                   (so_far.steering > 0 || so_far.share * odds.share >= LIKELY);
    float floor =
        own.logit - (bounded ? MAX_STEERING - so_far.steering : COST_UNSUPPORTED * firmness);
    Option best = find_best(sampler, &scores, (Search){own, floor, firmness});
    bool is_overruled = best.token != own.token && so_far.share * odds.share >= FAIRLY_SURE &&
                        sampler->answer.following != FIELD_COPY;
    odds = odds_of(spread_of(sampler, logits->pick, best), firmness);
    odds.is_overruled = is_overruled;
    odds.steering = bounded ? own.logit - best.logit : 0;
    return (Choice){best.token, best.ends, odds};
}

static bool goes_on(const Sampler *sampler, Spelling token) {
    if (token.length == 0)
        return false;
    if (answer_is_in_number(&sampler->answer))
        return is_one_of(token.bytes[0], "0123456789.");
    return !memchr(token.bytes, '"', token.length);
}

Token choice_cut_off(const Sampler *sampler, const Pick *pick, const Choice *choice) {
    bool ends_value = choice->ends || !goes_on(sampler, spell(sampler, choice->token));
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        if (pick->tokens[i] == choice->token && !choice->ends)
            break;
        Spelling token = spell(sampler, pick->tokens[i]);
        MatchResult result = test(sampler, token);
        if (result == MATCH_FULL || (result == MATCH_REJECTED && ends_value &&
                                     goes_on(sampler, token) && answer_may_cut(&sampler->answer)))
            return pick->tokens[i];
        if (pick->tokens[i] == choice->token)
            break;
    }
    return NO_TOKEN;
}
