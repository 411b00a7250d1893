/* Compares strings by their letters, and dates and numbers by their readings. */
#include "extraction/rows/occurrences.h"

#include <string.h>

static void add(Occurrences *found, Occurrence occurrence) {
    if (found->count < MAX_OCCURRENCES)
        found->items[found->count++] = occurrence;
}

static bool is_reading(const Json *scalar, const char *reading, bool *is_negated) {
    if (scalar->type == JSON_STRING)
        return strcmp(scalar->text, reading) == 0;
    const char *number = scalar->text + (*scalar->text == '-');
    *is_negated = (*scalar->text == '-') != (*reading == '-');
    reading += *reading == '-';
    return json_compare_numbers(number, strlen(number), reading, strlen(reading)) == 0;
}

static void find_readings(ValueList list, const Json *scalar, TextSpan span, Occurrences *found) {
    for (size_t i = values_from(list, span.start);
         i < list.count && list.items[i].span.start < span.end; i++) {
        const Value *value = &list.items[i];
        Occurrence occurrence = {{value->span, .is_text = false}, value, 0, false};
        while (occurrence.reading < value->count &&
               !is_reading(scalar, value->readings[occurrence.reading], &occurrence.is_negated))
            occurrence.reading++;
        if (occurrence.reading < value->count)
            add(found, occurrence);
    }
}

static bool ends_column(const char *after) {
    return !*after || strchr("\n\r\f\t|", *after) || (after[0] == ' ' && strchr(" |", after[1]));
}

/* The end of the string's letters, if they stand at `start`; otherwise 0. */
static size_t match_letters(const char *text, size_t start, const Json *string) {
    enum { MAX_SKIPPED = 64, MIN_WRAPPED_LETTERS = 6 };
    size_t at = start, letters = 0, wrapped = 0;
    for (size_t i = 0; i < string->length; i++) {
        char letter = passage_letter(string->text[i]);
        if (!letter)
            continue;
        if (letters >= MIN_WRAPPED_LETTERS && !passage_letter(text[at]) &&
            !passage_letter(string->text[i - 1]) && ends_column(text + at + (text[at] == ',')))
            wrapped = wrapped ? wrapped : at;
        for (size_t from = at; text[at] && !passage_letter(text[at]) && at - from < MAX_SKIPPED;)
            at++;
        if (passage_letter(text[at++]) != letter)
            return wrapped;
        letters++;
    }
    return letters > 0 && !passage_letter(text[at]) ? at : wrapped;
}

bool is_free_text(const Analysis *analysis, TextSpan span) {
    Lexeme lexemes[2];
    span.start += analysis->text[span.start] == '#';
    ValueList dates = analysis->values.dates;
    size_t date = values_from(dates, span.start);
    if (date < dates.count && dates.items[date].span.start == span.start &&
        dates.items[date].span.end == span.end)
        return false;
    return lexemes_cut(analysis->text, span, lexemes, 2) != 1 || !lexeme_has_digits(lexemes);
}

/* A sign that is not ASCII, as that of a currency, is a letter to passage_letter. */
static bool starts_word(const char *text, size_t at) {
    return passage_letter(text[at]) && (at == 0 || !passage_letter(text[at - 1]) ||
                                        (text[at - 1] & 0x80 && !(text[at] & 0x80)));
}

bool goes_on_below(const Analysis *analysis, const Json *string, TextSpan span, size_t end) {
    const char *text = analysis->text, *rest = string->text;
    for (size_t at = span.start; at < span.end; at++) {
        while (passage_letter(text[at]) && *rest && !passage_letter(*rest))
            rest++;
        if (passage_letter(text[at]) && passage_letter(*rest++) != passage_letter(text[at]))
            return false;
    }
    size_t words = 0;
    for (size_t at = line_around(text, analysis->length, span.start).end; *rest;) {
        Json word = {JSON_STRING, .text = rest};
        while (passage_letter(rest[word.length]))
            word.length++;
        rest += word.length + (word.length == 0);
        if (word.length == 0)
            continue;
        while (at < end && !(starts_word(text, at) && match_letters(text, at, &word)))
            at++;
        if (at >= end)
            return false;
        at += word.length;
        words++;
    }
    return words > 0;
}

void occurrences_find(const Analysis *analysis, const Json *scalar, TextSpan span,
                      Occurrences *found) {
    const char *text = analysis->text;
    found->count = 0;
    if (scalar->type == JSON_NUMBER)
        find_readings(analysis->values.numbers, scalar, span, found);
    if (scalar->type != JSON_STRING)
        return;
    for (size_t at = span.start; at < span.end && found->count < MAX_OCCURRENCES; at++) {
        TextSpan match = {at, starts_word(text, at) ? match_letters(text, at, scalar) : 0};
        if (match.end > 0)
            add(found, (Occurrence){.cell = {match, .is_text = is_free_text(analysis, match)}});
    }
    if (found->count == 0)
        find_readings(analysis->values.dates, scalar, span, found);
    if (found->count == 0)
        find_readings(analysis->values.numbers, scalar, span, found);
}

size_t count_given(const Json *item) {
    size_t count = 0;
    for (size_t i = 0; i < count_columns(item); i++)
        count += item->items[i].type == JSON_STRING || item->items[i].type == JSON_NUMBER;
    return count;
}

size_t count_members_within(const Analysis *analysis, const Json *item, TextSpan span) {
    size_t count = 0;
    for (size_t i = 0; i < count_columns(item); i++) {
        Occurrences found;
        occurrences_find(analysis, &item->items[i], span, &found);
        count += found.count > 0;
    }
    return count;
}

static size_t lines_between(const char *text, size_t a, size_t b) {
    size_t count = 0;
    for (size_t at = a < b ? a : b; at < (a < b ? b : a); at++)
        count += text[at] == '\n';
    return count;
}

/* The first place on a line that has all of the item, or else the first. */
static ItemCell best_place(const Analysis *analysis, const Json *item, const Occurrences *found) {
    size_t given = count_given(item);
    for (const Occurrence *one = found->items; one < found->items + found->count; one++) {
        TextSpan line = line_around(analysis->text, analysis->length, one->cell.span.start);
        if (count_members_within(analysis, item, line) == given)
            return one->cell;
    }
    return found->items[0].cell;
}

/* A member that is long and stands in few places tells most. */
static bool find_anchor(const Analysis *analysis, const Json *item, size_t from, size_t *member,
                        ItemCell *cell) {
    enum { MAX_TELLING_BYTES = 12 };
    double best = 0;
    for (size_t i = 0; i < count_columns(item); i++) {
        Occurrences found;
        occurrences_find(analysis, &item->items[i], (TextSpan){from, analysis->length}, &found);
        size_t length = item->items[i].length;
        double worth = (double)(length < MAX_TELLING_BYTES ? length : MAX_TELLING_BYTES) /
                       (double)(found.count + 1);
        if (found.count > 0 && worth > best)
            best = worth, *member = i, *cell = best_place(analysis, item, &found);
    }
    return best > 0;
}

static size_t locate_from(const Analysis *analysis, const Json *item, size_t from,
                          ItemCell *cells) {
    enum { REACH_BYTES = 1500, MAX_LINES_APART = 30 };
    size_t count = count_columns(item), member = 0, located = 1;
    ItemCell anchor;
    memset(cells, 0, count * sizeof *cells);
    if (!find_anchor(analysis, item, from, &member, &anchor))
        return 0;
    cells[member] = anchor;
    size_t at = anchor.span.start, line = line_around(analysis->text, analysis->length, at).start;
    TextSpan below = {line,
                      analysis->length - at > REACH_BYTES ? at + REACH_BYTES : analysis->length};
    TextSpan above = {line > from + REACH_BYTES ? line - REACH_BYTES : from, line};
    for (size_t i = 0; i < count; i++) {
        size_t least = 4 * (size_t)MAX_LINES_APART;
        ItemCell nearest = cells[i];
        for (int side = 0; side < 2 && i != member; side++) {
            Occurrences found;
            occurrences_find(analysis, &item->items[i], side ? above : below, &found);
            for (const Occurrence *one = found.items; one < found.items + found.count; one++) {
                size_t cost = 4 * lines_between(analysis->text, at, one->cell.span.start) + side +
                              2 * cells_overlap(cells, count, one->cell.span);
                if (cost < least)
                    least = cost, nearest = one->cell;
            }
        }
        located += i != member && nearest.span.end > 0;
        cells[i] = nearest;
    }
    return located;
}

size_t item_locate(const Analysis *analysis, const Json *item, size_t from, ItemCell *cells) {
    ItemCell earlier[MAX_COLUMNS];
    size_t located = locate_from(analysis, item, from, cells);
    size_t anywhere =
        from > 0 && located < count_columns(item) ? locate_from(analysis, item, 0, earlier) : 0;
    if (anywhere <= located)
        return located;
    memcpy(cells, earlier, count_columns(item) * sizeof *cells);
    return anywhere;
}
