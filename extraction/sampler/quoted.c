/* Reads a string as a number, or as null. */
#include "extraction/sampler/quoted.h"

#include <ctype.h>
#include <string.h>

static const char *const NO_VALUE[] = {"\"\"", "\"N/A\"", "\"null\"", "\"None\""};

static bool follow_null(Matcher *matcher, const char *text, size_t length, Quoted *quoted) {
    for (size_t i = 0; i < sizeof NO_VALUE / sizeof *NO_VALUE; i++) {
        size_t end = strlen(NO_VALUE[i]);
        size_t common = length < end ? length : end;
        if (memcmp(text, NO_VALUE[i], common) == 0 &&
            matcher_takes(matcher, "null", 4, text + common, length - common)) {
            *quoted = (Quoted){MATCH_OK,       .lead = length,   .end = length < end ? 0 : end,
                               .bare = "null", .bare_length = 4, .is_valid = true};
            return true;
        }
    }
    return false;
}

/* A dollar sign, or a currency of the document or the start of one that ends the text. */
static size_t lead_length(CandidateList currencies, const char *text, size_t length) {
    size_t lead = 1 + (length > 1 && text[1] == '$');
    for (size_t end = 2; end <= length; end++) {
        CandidateList run = candidates_starting(currencies, text, end);
        if (run.count == 0 || text[end - 1] == '"')
            break;
        if (end == length || run.items->spelling[end] == '"')
            lead = end;
    }
    return lead + (lead > 1 && lead < length && text[lead] == ' ');
}

static bool is_plain_number(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!text[i] || !strchr("-0123456789.", text[i]))
            return false;
    return true;
}

/* Spells 1,200.00 or 22,50 as JSON does, or as much of an unfinished one as is clear. 0 if it is
 * neither. */
static size_t respell(const char *digits, size_t count, bool is_whole, char out[MAX_SPELLING]) {
    size_t length = 0;
    bool is_grouped = false;
    for (size_t i = 0; i < count && count < MAX_SPELLING; i++) {
        size_t run = 0;
        while (digits[i] == ',' && i + run + 1 < count &&
               isdigit((unsigned char)digits[i + run + 1]))
            run++;
        bool is_last = i + run + 1 == count;
        if (digits[i] == ',' && (length == 0 || memchr(out, '.', length)))
            return 0;
        if (digits[i] != ',')
            out[length++] = digits[i];
        else if (run == 3)
            is_grouped = true;
        else if (run < 3 && is_last && !is_whole)
            break;
        else if (run > 0 && run < 3 && is_last && !is_grouped)
            out[length++] = '.';
        else
            return 0;
    }
    return is_plain_number(out, length) ? length : 0;
}

/* Whether the digits after an unfinished number's last comma can become its decimals or a group. */
static bool can_finish(Matcher *matcher, const char *digits, size_t count, const Quoted *quoted) {
    const char *comma = memrchr(digits, ',', count);
    size_t run = comma ? (size_t)(digits + count - comma) - 1 : 3;
    if (run >= 3)
        return true;
    char decimals[] = ".0", group[] = "000";
    memcpy(group, comma + 1, run);
    decimals[1] = group[0];
    return matcher_takes(matcher, quoted->bare, quoted->bare_length, group, 3) ||
           (memchr(digits, ',', count) == comma &&
            matcher_takes(matcher, quoted->bare, quoted->bare_length, decimals, 2) &&
            (run < 2 || matcher_takes(matcher, quoted->bare, quoted->bare_length,
                                      (char[]){'.', group[0], group[1]}, 3)));
}

Quoted quoted_follow(CandidateList numbers, CandidateList currencies, Matcher *matcher,
                     const char *text, size_t length) {
    Quoted quoted = {.result = MATCH_OK};
    if (follow_null(matcher, text, length, &quoted)) {
        quoted.cost = length > 1 ? null_penalty(numbers) : 0;
        return quoted;
    }
    quoted.lead = lead_length(currencies, text, length);
    if (quoted.lead == length)
        return quoted;
    const char *digits = text + quoted.lead;
    const char *quote = memchr(digits, '"', length - quoted.lead);
    size_t count = quote ? (size_t)(quote - digits) : length - quoted.lead;
    Progress progress = quote ? track_end(numbers, matcher, digits, count)
                              : track_open(numbers, matcher, digits, count);
    quoted.cost = progress.cost;
    quoted.bare_length = respell(digits, count, quote != NULL, quoted.bare);
    if (progress.track == TRACK_LOST)
        quoted.result =
            quoted.bare_length > 0 && (quote || can_finish(matcher, digits, count, &quoted))
                ? matcher_test(matcher, quoted.bare, quoted.bare_length)
                : MATCH_REJECTED;
    if (!quote || quoted.result != MATCH_OK)
        return quoted;
    quoted.end = quoted.lead + count + 1;
    quoted.candidate = progress.candidate;
    /* The space ends the number, as the quote did. */
    char after[MAX_SPELLING] = " ";
    size_t rest = length - quoted.end;
    if (rest >= sizeof after)
        return (Quoted){.result = MATCH_REJECTED};
    memcpy(after + 1, quote + 1, rest);
    quoted.is_valid = quoted.bare_length > 0 && !(quoted.candidate && memchr(digits, ',', count)) &&
                      matcher_takes(matcher, quoted.bare, quoted.bare_length, after, rest + 1);
    const char *value = quoted.candidate ? quoted.candidate->value : NULL;
    if (!(value ? matcher_takes(matcher, value, strlen(value), after, rest + 1) : quoted.is_valid))
        quoted.result = MATCH_REJECTED;
    return quoted;
}
