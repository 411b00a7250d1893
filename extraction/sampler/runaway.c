/* Greedy decoding that has gone round many times all but never stops by itself. */
#include "extraction/sampler/runaway.h"

#include <string.h>

#include "engine/run/sequence.h"

enum { RUN_BYTES = 320, MAX_PERIOD = 80, SURE_ROUNDS = 16 };

static const char *last_bytes(const Sampler *sampler, size_t count) {
    return sampler->answer.text.data + sampler->answer.text.length - count;
}

static bool repeats(const Sampler *sampler, size_t length, size_t period) {
    if (sampler->answer.text.length < length)
        return false;
    const char *run = last_bytes(sampler, length);
    return memcmp(run, run + period, length - period) == 0 && !memchr(run, '"', length);
}

/* The shortest, or 0. */
static size_t find_period(const Sampler *sampler) {
    for (size_t period = 1; period <= MAX_PERIOD; period++)
        if (repeats(sampler, RUN_BYTES, period))
            return period;
    return 0;
}

bool is_running_away(const Sampler *sampler) {
    return find_period(sampler) > 0;
}

/* Whether the text has so many bytes in a row that are no letters. */
static bool has_gap(const Analysis *analysis, size_t bytes) {
    const Passages *passages = &analysis->passages;
    size_t start = 0;
    for (size_t i = 0; i < passages->count; start = passages->offsets[i++] + (size_t)1)
        if (passages->offsets[i] - start >= bytes)
            return true;
    return analysis->length - start >= bytes;
}

/* By its letters, or without any by its length, which escapes may have doubled. A run with \u
 * escapes may always be. */
static bool may_be_copied(const char *run, const Analysis *analysis) {
    const Passages *passages = &analysis->passages;
    char letters[RUN_BYTES];
    size_t count = 0;
    for (size_t i = 1; i < RUN_BYTES; i++) {
        bool is_escape = run[i - 1] == '\\';
        if (is_escape && (run[i] == 'u' || (i > 1 && run[i - 2] == '\\' && run[i] != '\\')))
            return true;
        if (!is_escape && passage_letter(run[i]))
            letters[count++] = passage_letter(run[i]);
    }
    return count == 0 ? has_gap(analysis, RUN_BYTES / 2)
                      : memmem(passages->letters, passages->count, letters, count) != NULL;
}

/* Whether the string may end here, and may also go round until the tokens are used up. */
static bool is_unbounded(Sampler *sampler, size_t period) {
    size_t written = count_tokens(&sampler->tokens);
    size_t token_bytes = sampler->answer.text.length / written + 1;
    size_t left = (sampler->max_tokens - written) * token_bytes;
    if (answer_test(&sampler->answer, "\"", 1) != MATCH_OK)
        return false;
    matcher_copy(sampler->scratch, sampler->answer.matcher);
    for (size_t fed = 0; fed < left; fed += period)
        if (matcher_feed(sampler->scratch, last_bytes(sampler, period), period) != MATCH_OK)
            return false;
    return true;
}

bool is_running_to_limit(Sampler *sampler, const Analysis *analysis) {
    size_t period = find_period(sampler);
    return period > 0 && repeats(sampler, SURE_ROUNDS * period, period) &&
           !may_be_copied(last_bytes(sampler, RUN_BYTES), analysis) &&
           is_unbounded(sampler, period);
}
