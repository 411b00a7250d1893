/* Looks a value up as text, and among the readings of the document's dates and numbers. */
#include "extraction/evidence/grounding.h"

#include <string.h>

#include "base/ascii.h"
#include "extraction/candidates/label.h"

enum { ISO_DATE_LENGTH = 10 };

/* How a place fits a value, from best to worst. */
typedef enum { FIT_LIKELY, FIT_UNLIKELY, FIT_BUT_SIGN, FIT_NOT } Fit;

/* A search for one value's best place. */
typedef struct {
    const Analysis *analysis;
    TextIndex *index;
    const Json *value;
    Hints hints;
    Grounding best;
    size_t cost;
} Lookup;

static size_t lines_between(const TextIndex *index, TextSpan a, TextSpan b) {
    if (spans_overlap(a, b))
        return 0;
    size_t from = a.start < b.start ? a.end : b.end;
    size_t to = a.start < b.start ? b.start : a.start;
    return text_position(index, to).line - text_position(index, from).line;
}

/* In an item of a list the row counts most; elsewhere the fit does. */
static size_t place_cost(const Lookup *lookup, TextSpan span, Fit fit, bool doubtful) {
    enum { LINE = 8, TAKEN_IN_ROW = 4, TAKEN_BEFORE = 4 * LINE };
    const Hints *hints = &lookup->hints;
    size_t cost = 0;
    for (size_t i = 0; i < hints->taken_count; i++)
        if (spans_overlap(span, hints->taken[i]))
            cost = i + hints->taken_in_row < hints->taken_count ? TAKEN_BEFORE : TAKEN_IN_ROW;
    if (hints->is_cell && hints->row && !spans_overlap(span, *hints->row))
        cost += LINE;
    if (hints->row)
        return cost + LINE * lines_between(lookup->index, span, *hints->row) + fit + doubtful;
    bool labelled =
        !hints->in_list && label_words_before(lookup->analysis->text, span.start, hints->label) > 0;
    return cost + (size_t)(8 * fit + 4 * (span.start < hints->from) + 2 * doubtful + !labelled);
}

static void offer(Lookup *lookup, TextSpan span, Fit fit, bool doubtful, const char *doubt) {
    size_t cost = place_cost(lookup, span, fit, doubtful);
    if (!lookup->best.found || cost < lookup->cost) {
        lookup->best = (Grounding){true, span, doubt};
        lookup->cost = cost;
    }
}

static Fit fit_of_text(const Value *found, const char *text, size_t length) {
    for (size_t i = 0; i < found->count; i++)
        if (bytes_compare(found->readings[i], strlen(found->readings[i]), text, length) == 0)
            return i < found->likely ? FIT_LIKELY : FIT_UNLIKELY;
    return FIT_NOT;
}

static bool span_has(const Analysis *analysis, TextSpan span, const char *bytes, size_t length) {
    return memmem(analysis->text + span.start, span.end - span.start, bytes, length) != NULL;
}

/* A year printed as 48 may be that of a birth or of a maturity. */
static bool lacks_century(const Analysis *analysis, TextSpan span, const char *day) {
    return day[2] >= '4' && day[2] <= '8' && !span_has(analysis, span, day, strlen("1948"));
}

static void offer_dates_and_currencies(Lookup *lookup) {
    const Values *values = &lookup->analysis->values;
    const char *text = lookup->value->text;
    size_t length = lookup->value->length;
    bool has_time = length > ISO_DATE_LENGTH && text[ISO_DATE_LENGTH] == 'T';
    for (size_t i = 0; i < values->dates.count; i++) {
        const Value *date = &values->dates.items[i];
        Fit fit = fit_of_text(date, text, has_time ? ISO_DATE_LENGTH : length);
        /* Also when the model read it against the locale or the document's other dates. */
        bool ambiguous = date->likely > 1 || fit == FIT_UNLIKELY ||
                         (fit != FIT_NOT && lacks_century(lookup->analysis, date->span, text));
        if (fit != FIT_NOT)
            offer(lookup, date->span, fit, date->doubtful, ambiguous ? "ambiguous_date" : NULL);
    }
    for (size_t i = 0; i < values->currencies.count; i++) {
        const Value *currency = &values->currencies.items[i];
        Fit fit = fit_of_text(currency, text, length);
        if (fit != FIT_NOT)
            offer(lookup, currency->span, fit, currency->doubtful, NULL);
    }
}

/* Whether the place lies between digits of one of the document's numbers. */
static bool is_within_number(const Analysis *analysis, size_t at) {
    enum { MAX_OVERLAPPING = 16 };
    ValueList numbers = analysis->values.numbers;
    size_t after = values_from(numbers, at);
    for (size_t i = after; i-- > 0 && after - i <= MAX_OVERLAPPING;) {
        TextSpan span = numbers.items[i].span;
        while (span.start < span.end && !is_digit(analysis->text[span.start]))
            span.start++;
        while (span.start < span.end && !is_digit(analysis->text[span.end - 1]))
            span.end--;
        if (!numbers.items[i].doubtful && span.start < at && at < span.end)
            return true;
    }
    return false;
}

static bool cuts_number(const Analysis *analysis, TextSpan span) {
    return is_within_number(analysis, span.start) || is_within_number(analysis, span.end);
}

static const char *without_sign(const char *number) {
    return number + (*number == '-');
}

static bool same_digits(const char *a, const char *b) {
    a = without_sign(a);
    b = without_sign(b);
    return json_compare_numbers(a, strlen(a), b, strlen(b)) == 0;
}

static Fit fit_of_number(const Value *found, const char *number) {
    Fit fit = FIT_NOT;
    for (size_t i = 0; i < found->count && fit > FIT_UNLIKELY; i++) {
        const char *analysis = found->readings[i];
        if (!same_digits(analysis, number))
            continue;
        bool same_sign = (*analysis == '-') == (*number == '-') || same_digits(number, "0");
        fit = !same_sign ? FIT_BUT_SIGN : i < found->likely ? FIT_LIKELY : FIT_UNLIKELY;
    }
    return fit;
}

static const char *number_doubt(const Lookup *lookup, const Value *found, const char *number,
                                Fit fit) {
    const Analysis *analysis = lookup->analysis;
    const char *likeliest = found->readings[0];
    if (found->scale != SCALE_NONE && lookup->hints.own_scale && !same_digits(likeliest, number))
        likeliest = found->readings[found->likely];
    if (fit == FIT_BUT_SIGN || (*found->readings[0] == '-' && *number != '-'))
        return "sign_changed";
    /* Dollars and pounds have no decimal comma, so $1,234 needs no warning. */
    TextSpan priced = {found->span.start - (found->span.start < 3 ? found->span.start : 3),
                       found->span.end};
    bool has_point = span_has(analysis, priced, "$", 1) || span_has(analysis, priced, "\u00A3", 2);
    bool ambiguous =
        found->likely > 1 ? !has_point || strchr(number, '.') : !same_digits(likeliest, number);
    bool is_part = found->is_partial || (found->doubtful && cuts_number(analysis, found->span));
    return ambiguous || is_part ? "ambiguous_number" : NULL;
}

static void offer_numbers(Lookup *lookup) {
    ValueList numbers = lookup->analysis->values.numbers;
    const char *number = lookup->value->text;
    for (size_t i = 0; i < numbers.count; i++) {
        const Value *found = &numbers.items[i];
        Fit fit = fit_of_number(found, number);
        if (fit != FIT_NOT)
            offer(lookup, found->span, fit, found->doubtful,
                  number_doubt(lookup, found, number, fit));
    }
}

/* As 200 stands in 100,200,300. */
static bool could_be_listed(const Analysis *analysis, TextSpan span) {
    return (!is_within_number(analysis, span.start) || analysis->text[span.start - 1] == ',') &&
           (!is_within_number(analysis, span.end) || analysis->text[span.end] == ',');
}

/* Part of a word or a number is no support: it is what a value that was cut short looks like. */
static bool offer_occurrences(Lookup *lookup, Error *error) {
    enum { MAX_TRIED = 16, BEFORE_ROW = 400 };
    const Hints *hints = &lookup->hints;
    size_t from = hints->from;
    if (hints->row && hints->row->start > from + BEFORE_ROW)
        from = hints->row->start - BEFORE_ROW;
    for (size_t tried = 0; tried < MAX_TRIED && !(lookup->best.found && lookup->cost == 0);
         tried++) {
        TextMatch match;
        if (!text_locate(lookup->index, lookup->value->text, lookup->value->length, from, &match,
                         error))
            return false;
        if (!match.found || !match.whole_words)
            break;
        if (!cuts_number(lookup->analysis, match.span))
            offer(lookup, match.span, FIT_LIKELY, false, NULL);
        else if (hints->in_list && could_be_listed(lookup->analysis, match.span))
            offer(lookup, match.span, FIT_BUT_SIGN, true, "ambiguous_number");
        if (match.span.start < from)
            break;
        from = match.span.end;
    }
    return true;
}

/* Points between digits, without which 1.5 mg would be 15 mg. */
static size_t count_points(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 2; i < length; i++)
        count += is_digit(text[i - 2]) && text[i - 1] == '.' && is_digit(text[i]);
    return count;
}

/* With other punctuation, as where the lines of an address are joined by commas. */
static void offer_passage(Lookup *lookup) {
    const Json *value = lookup->value;
    char letters[MAX_PASSAGE];
    size_t count = 0;
    for (size_t i = 0; i < value->length; i++) {
        char letter = passage_letter(value->text[i]);
        if (letter && count == MAX_PASSAGE)
            return;
        if (letter)
            letters[count++] = letter;
    }
    if (count == 0)
        return;
    Passage passage = passages_find(&lookup->analysis->passages, letters, count, true);
    if (passage.before != GAP_NONE && passage.after != GAP_NONE &&
        !cuts_number(lookup->analysis, passage.span) &&
        count_points(value->text, value->length) ==
            count_points(lookup->analysis->text + passage.span.start,
                         passage.span.end - passage.span.start))
        offer(lookup, passage.span, FIT_LIKELY, false, NULL);
}

/* Such as "1234.50", which is how schemas carry an exact amount. */
static bool is_decimal(const Json *string) {
    const char *digits = without_sign(string->text);
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    return whole > 0 && (whole == 1 || *digits != '0') &&
           digits + whole + (fraction > 0) + fraction == string->text + string->length;
}

bool grounding_find(const Analysis *analysis, TextIndex *index, const Json *value, Hints hints,
                    Grounding *grounding, Error *error) {
    Lookup lookup = {analysis, index, value, .hints = hints};
    bool is_number = value->type == JSON_NUMBER || is_decimal(value);
    bool has_decimals = is_number && strchr(value->text, '.');
    if (value->type == JSON_NUMBER || has_decimals)
        offer_numbers(&lookup);
    else
        offer_dates_and_currencies(&lookup);
    if (!lookup.best.found && !offer_occurrences(&lookup, error))
        return false;
    if (!lookup.best.found && value->type == JSON_STRING && is_number && !has_decimals)
        offer_numbers(&lookup);
    if (!lookup.best.found && value->type == JSON_STRING && !has_decimals)
        offer_passage(&lookup);
    *grounding = lookup.best;
    return true;
}
