/* Takes a line apart from its ends. */
#include "extraction/rows/items/receipt_line.h"

#include <stdio.h>
#include <string.h>

#include "base/ascii.h"
#include "extraction/rows/items/figures.h"
#include "extraction/rows/line_kind.h"

static TextSpan span_of(const Lexeme *lexeme) {
    return (TextSpan){lexeme->start, lexeme->end};
}

static bool is_times(const char *text, const Lexeme *lexeme) {
    const char *word = text + lexeme->start;
    size_t length = lexeme->end - lexeme->start;
    return length == 1 ? strchr("xX@*", *word) != NULL
                       : length == 2 && (memcmp(word, "at", 2) == 0 || memcmp(word, "×", 2) == 0);
}

/* "2", "2x" or "x2". */
static bool is_quantity(const char *text, const Lexeme *lexeme) {
    const char *word = text + lexeme->start;
    size_t length = lexeme->end - lexeme->start, times = (*word | ' ') == 'x';
    size_t digits = strspn(word + times, "0123456789");
    times += !times && (word[digits] | ' ') == 'x';
    return lexeme_has_digits(lexeme) && digits <= 3 && digits + times == length;
}

/* Steps back over marks, gaps and a currency. */
static size_t skip_back(const Analysis *analysis, const LineLexemes *line, size_t end,
                        LineItem *item) {
    ValueList currencies = analysis->values.currencies;
    for (; end > 0; end--) {
        const Lexeme *lexeme = &line->items[end - 1];
        size_t at = values_from(currencies, lexeme->start);
        bool is_currency = at < currencies.count &&
                           currencies.items[at].span.start == lexeme->start &&
                           !lexeme_has_digits(lexeme) && !currencies.items[at].doubtful;
        bool is_attached = end > 1 && lexeme[-1].end == lexeme->start &&
                           lexeme[-1].kind < LEXEME_DELIMITER && !is_currency;
        item->has_times |= is_times(analysis->text, lexeme);
        if (!is_currency && !is_times(analysis->text, lexeme) &&
            !(lexeme_is_punctuation(lexeme) && (lexeme->kind != LEXEME_MARK || !is_attached)))
            break;
    }
    return end;
}

static long long digits_of(const char *text, TextSpan span, size_t after) {
    enum { MAX_DIGITS = 15 };
    long long value = 0;
    for (size_t at = span.start; at < span.end && at - span.start < MAX_DIGITS; at++)
        value = is_digit(text[at]) ? 10 * value + (text[at] - '0') : value;
    return memchr(text + after, '-', span.start - after) || text[span.end] == '-' ? -value : value;
}

/* A unit, a currency sign, or the "x" between a quantity and its price. */
static bool is_filler(const char *text, const Lexeme *lexeme) {
    static const char UNITS[] =
        " kg g lb lbs oz l ml m pc pcs ea each st stk h hr hrs std eur usd rp ";
    char word[sizeof " each "];
    return lexeme_is_punctuation(lexeme) || is_times(text, lexeme) ||
           (lexeme->kind == LEXEME_WORD &&
            memchr(text + lexeme->start, '/', lexeme->end - lexeme->start)) ||
           (snprintf(word, sizeof word, " %.*s ", (int)(lexeme->end - lexeme->start),
                     text + lexeme->start) < (int)sizeof word &&
            strcasestr(UNITS, word));
}

/* The lexeme after the last figure before `end`, if only a few fillers follow that; otherwise 0. */
static size_t figure_before(const char *text, const LineLexemes *line, size_t end) {
    enum { MAX_FILLERS = 2 };
    for (size_t words = 0; end > 0 && words <= MAX_FILLERS; end--) {
        const Lexeme *lexeme = &line->items[end - 1];
        if (!is_filler(text, lexeme))
            return lexeme_has_digits(lexeme) && lexeme->kind != LEXEME_DATE ? end : 0;
        words += lexeme->kind == LEXEME_WORD;
    }
    return 0;
}

/* Takes the two figures before `end` for the quantity and the price if they make the amount, as in
 * "0.845 kg @ 3.60/kg". Returns the lexeme after the first of them, or 0. */
static size_t take_factors(const char *text, const LineLexemes *line, size_t end, LineItem *item) {
    size_t second = figure_before(text, line, end),
           first = second ? figure_before(text, line, second - 1) : 0;
    if (first == 0)
        return 0;
    Figure quantity = figure_read(text, span_of(&line->items[first - 1]));
    Figure price = figure_read(text, span_of(&line->items[second - 1]));
    if (!figures_multiply(quantity, price, figure_read(text, item->parts[PART_AMOUNT])))
        return 0;
    /* The quantity is "x2", or a small whole number after one with decimals. */
    bool is_swapped = is_quantity(text, &line->items[second - 1]) &&
                      price.span.end - price.span.start <= 2 &&
                      (line->items[second - 1].kind == LEXEME_CODE ||
                       line->items[first - 1].kind == LEXEME_DECIMAL);
    item->parts[PART_QUANTITY] = is_swapped ? price.span : quantity.span;
    item->parts[PART_PRICE] = is_swapped ? quantity.span : price.span;
    item->multiplies = true;
    return first;
}

bool receipt_take_factors(const char *text, TextSpan span, LineItem *item) {
    LineLexemes line;
    LineItem tried = *item;
    line_cut(text, span, &line);
    size_t first = take_factors(text, &line, line.count, &tried);
    if (first == 0 || item->parts[PART_PRICE].end > 0)
        return false;
    for (size_t i = 0; i + 1 < first; i++)
        if (!is_filler(text, &line.items[i]))
            return false;
    *item = tried;
    return true;
}

void receipt_line_cut(const Analysis *analysis, TextSpan span, size_t floor, LineLexemes *line) {
    const char *text = analysis->text;
    line_cut(text, span, line);
    size_t amounts = 0, above = line_above(text, span.start, 1);
    for (size_t i = 0; i < line->count; i++)
        amounts += line->items[i].kind == LEXEME_DECIMAL ? 1
                   : is_filler(text, &line->items[i])    ? 0
                                                         : 2;
    if (amounts != 1 || above < floor || above == span.start)
        return;
    LineLexemes words;
    line_cut(text, line_around(text, analysis->length, above), &words);
    if (line_has(&words, LEXEME_DECIMAL) || words.count + line->count > MAX_LINE_LEXEMES ||
        !(line_has(&words, LEXEME_WORD) || line_has(&words, LEXEME_LABEL)))
        return;
    memcpy(words.items + words.count, line->items, line->count * sizeof *line->items);
    words.count += line->count;
    *line = words;
}

static bool read_parts(const Analysis *analysis, const LineLexemes *line, LineItem *item) {
    const char *text = analysis->text;
    const Lexeme *all = line->items;
    size_t first = 0, end = line->count;
    *item = (LineItem){0};
    while (end > 0 && !lexeme_has_digits(&all[end - 1]) && line->count - end < 3 &&
           (lexeme_is_punctuation(&all[end - 1]) || all[end - 1].end - all[end - 1].start <= 2))
        end--;
    if (end < 2 || all[end - 1].kind > LEXEME_DECIMAL || text[all[end - 1].end] == '%')
        return false;
    item->parts[PART_AMOUNT] = span_of(&all[--end]);
    end = skip_back(analysis, line, end, item);
    item->amount =
        digits_of(text, item->parts[PART_AMOUNT], end > 0 ? all[end - 1].end : all->start);
    LineItem product = *item;
    size_t factors = take_factors(text, line, end, &product);
    /* The line's first number is its quantity in "1 Pizza No 1 9.00 9.00", and its position in
     * "3 Tea 2 1.50 3.00". */
    bool is_numbered = factors > 1 && is_quantity(text, all);
    if (factors > 0 &&
        !(is_numbered && figures_multiply(figure_read(text, span_of(all)),
                                          figure_read(text, product.parts[PART_PRICE]),
                                          figure_read(text, item->parts[PART_AMOUNT])))) {
        *item = product;
        end = skip_back(analysis, line, factors - 1, &(LineItem){0});
        first = is_numbered && end > 1 ? 1 + lexeme_is_punctuation(all + 1) : 0;
        if (first < end)
            item->parts[PART_TEXT] = (TextSpan){all[first].start, all[end - 1].end};
        return true;
    }
    if (end > 0 && all[end - 1].kind == LEXEME_DECIMAL) {
        item->parts[PART_PRICE] = span_of(&all[--end]);
        item->has_times = false;
        end = skip_back(analysis, line, end, item);
    }
    if (end > 0 && is_quantity(text, all)) {
        item->parts[PART_QUANTITY] = span_of(&all[first++]);
        while (first < end && (all[first].kind == LEXEME_GAP || is_times(text, &all[first])))
            first++;
    } else if (end > 0 && is_quantity(text, &all[end - 1])) {
        item->parts[PART_QUANTITY] = span_of(&all[--end]);
        end = skip_back(analysis, line, end, &(LineItem){0});
    }
    if (first < end)
        item->parts[PART_TEXT] = (TextSpan){all[first].start, all[end - 1].end};
    bool has_quantity = item->parts[PART_QUANTITY].end > 0;
    item->is_unsure = item->has_times && has_quantity && item->parts[PART_PRICE].end == 0;
    /* One figure before the amount may be a quantity as well. */
    if (!has_quantity && first < end &&
        digits_of(text, item->parts[PART_PRICE], item->parts[PART_PRICE].start) != item->amount)
        item->parts[PART_PRICE] = (TextSpan){0};
    /* A lone "2 x 3.50" explains the amount of another line. */
    return first < end || !item->has_times || item->parts[PART_PRICE].end > 0;
}

/* Joins the last number such as "200,00" before the lexeme `end` to the "3" that a space parts it
 * from. Returns the index of the joined lexeme, or 0. */
static size_t join_thousands(const char *text, LineLexemes *line, size_t end) {
    Lexeme *all = line->items;
    while (end > 0 && !lexeme_has_digits(&all[end - 1]))
        end--;
    if (end < 3)
        return 0;
    Lexeme *head = &all[end - 2], *tail = head + 1;
    if (head->kind != LEXEME_INTEGER || head->end - head->start > 3 ||
        tail->left != head->right + 1 || tail->kind != LEXEME_DECIMAL ||
        tail->end - tail->start != strlen("200,00") || is_digit(text[tail->start + 3]))
        return 0;
    *head = (Lexeme){head->start, tail->end, 0, head->left, tail->right, LEXEME_DECIMAL};
    memmove(tail, tail + 1, (line->count-- - end) * sizeof *tail);
    return end - 2;
}

/* Spaces part thousands where the product says so, and in a sum. */
bool receipt_line_read(const Analysis *analysis, const LineLexemes *line, LineItem *item) {
    if (!read_parts(analysis, line, item))
        return false;
    LineLexemes joined = *line;
    for (size_t end = joined.count, i = 0; i < 2 && !item->multiplies; i++) {
        LineItem other;
        end = join_thousands(analysis->text, &joined, end);
        if (end == 0 || !read_parts(analysis, &joined, &other))
            break;
        if (other.multiplies || line_kind(analysis->text, line) != LINE_OTHER) {
            *item = other;
            break;
        }
        item->is_unsure = true;
    }
    return true;
}

bool receipt_item_read(const Analysis *analysis, TextSpan span, size_t floor, LineItem *item) {
    LineLexemes line;
    receipt_line_cut(analysis, span, floor, &line);
    if (line_kind(analysis->text, &line) != LINE_OTHER || !receipt_line_read(analysis, &line, item))
        return false;
    if (item->parts[PART_TEXT].end > 0)
        return true;
    size_t above = line_above(analysis->text, span.start, 1);
    line_cut(analysis->text, line_around(analysis->text, analysis->length, above), &line);
    if (above < floor || above == span.start || line.count == 0 ||
        line.items[line.count - 1].kind == LEXEME_DECIMAL)
        return false;
    item->parts[PART_TEXT] = (TextSpan){line.items->start, line.items[line.count - 1].end};
    return true;
}
