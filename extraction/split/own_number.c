/* Reads the label before or above each figure. It asks more than a profile's role does, since
 * no model stands between a mistake here and the result. */
#include "extraction/split/own_number.h"

#include <stdio.h>

#include "extraction/split/figures.h"
#include "extraction/split/vocabulary.h"

enum { MAX_LABEL_BYTES = 64, MAX_LABEL_WORDS = 7, MAX_SERIES_LETTERS = 3, MAX_ROW_CELLS = 16 };

#define NUMBER_STEMS " no | nr | n | n°| nº| º |num| id |nr |番号|№"

typedef enum { LABEL_NONE, LABEL_BARE /* "Invoice" */, LABEL_FULL /* "Invoice no." */ } LabelKind;

static LabelKind judge_label(const Grid *grid, TextSpan span) {
    if (span.end <= span.start || span.end - span.start > MAX_LABEL_BYTES)
        return LABEL_NONE;
    Words words = grid_words(grid, span), last = words_last(&words);
    if (!words_have(&words, BILL_STEMS) || words_have(&words, MENTION_STEMS) ||
        words_have(&words, " original| urspr| related | corrected ") ||
        words_count(&words) > MAX_LABEL_WORDS)
        return LABEL_NONE;
    bool has_sign = memchr(grid->text + span.start, '#', span.end - span.start);
    if (words_have(&last, NUMBER_STEMS) ||
        (words_start_with(&words, " n| num") && words_have(&last, BILL_STEMS)))
        return LABEL_FULL;
    if (!words_have(&last, BILL_STEMS "| note | memo "))
        return LABEL_NONE;
    return has_sign ? LABEL_FULL : LABEL_BARE;
}

/* As "CS" is in "CS 10012". */
static bool is_series(const Grid *grid, TextSpan word) {
    size_t length = word.end - word.start;
    Words words = grid_words(grid, word);
    return length > 0 && length <= MAX_SERIES_LETTERS &&
           strspn(grid->text + word.start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == length &&
           !words_have(&words, BILL_STEMS "|" NUMBER_STEMS);
}

/* Whether an amount follows on the line, and is not labelled as the document's own. */
static bool is_in_row(const Grid *grid, const Cell *cell, size_t from) {
    for (const Cell *other = cell;
         other < grid->end && other->line == cell->line && other - cell < MAX_ROW_CELLS; other++) {
        TextSpan amount = figure_find_amount(
            grid, (TextSpan){other == cell ? from : other->span.start, other->span.end});
        if (amount.end > 0) {
            Words between = grid_words(grid, (TextSpan){from, amount.start});
            return !words_have(&between, " total| due |betrag");
        }
    }
    return false;
}

/* What may follow "Invoice 1042" in a heading. */
static bool ends_heading(const Grid *grid, TextSpan rest) {
    Words words = grid_words(grid, rest);
    return words_count(&words) == 0 ||
           (words_count(&words) <= 6 &&
            words_start_with(&words, " date| vom | du | del | van | page | seite | cop| kopie"));
}

static bool heads_column(const Grid *grid, const Cell *cell) {
    const Cell *below = grid_below(grid, cell);
    return below && below->right - below->left == cell->right - cell->left &&
           grid_count_digits(grid, below->span) == grid_count_digits(grid, cell->span) &&
           !figure_is_date(grid, below->span);
}

/* `before` is the text in the cell since the last figure. Empty if no label names the value. */
static TextSpan find_label(const Grid *grid, const Cell *cell, TextSpan before, TextSpan value) {
    TextSpan rest = {value.end, cell->span.end}, none = {0, 0};
    LabelKind kind = judge_label(grid, before);
    bool is_long = value.end - value.start >= 3;
    if (kind == LABEL_FULL || (kind == LABEL_BARE && is_long && ends_heading(grid, rest)))
        return before;
    if (before.start > cell->span.start)
        return none;
    bool has_left = cell > grid->cells && cell[-1].line == cell->line;
    if (grid_count_letters(grid, before) > 0) { /* a wide gap may part "Invoice" from "No." */
        TextSpan both = {has_left ? cell[-1].span.start : before.end, before.end};
        return grid_count_letters(grid, before) <= strlen("Number") &&
                       judge_label(grid, both) == LABEL_FULL
                   ? both
                   : none;
    }
    if (has_left) {
        kind = judge_label(grid, cell[-1].span);
        if (kind != LABEL_NONE && (kind == LABEL_FULL || is_long) && ends_heading(grid, rest))
            return cell[-1].span;
    }
    const Cell *above = rest.start == rest.end ? grid_above(grid, cell) : NULL;
    return above && judge_label(grid, above->span) == LABEL_FULL && !heads_column(grid, cell)
               ? above->span
               : none;
}

/* Less a label that touches it, as in "No:1042". */
static TextSpan after_label(const Grid *grid, TextSpan word) {
    for (size_t at = word.start; at < word.end && grid->text[at] > '9'; at++)
        if (grid->text[at + 1] == ':' || grid->text[at + 1] == '#')
            word.start = at + 2;
    word.start += word.start < word.end && strchr(":#", grid->text[word.start]);
    return word;
}

/* False if the cell shows the page to be a list. */
static bool search_cell(const Grid *grid, const Cell *cell, OwnNumber *own) {
    size_t label_start = cell->span.start;
    TextSpan previous = {0, 0};
    for (size_t at = cell->span.start; at < cell->span.end;) {
        TextSpan word = grid_next_word(grid, cell->span, &at), series = previous;
        previous = word;
        if (grid_count_digits(grid, word) == 0 || grid->text[word.start] == '(')
            continue;
        TextSpan value = after_label(grid, word);
        bool is_other = figure_is_date(grid, value) || figure_is_amount(grid, value);
        if (value.start == word.start && is_series(grid, series))
            value.start = series.start;
        if (grid->text[value.end - 1] == '-')
            value.end = grid_next_word(grid, cell->span, &at).end;
        TextSpan before = {label_start, value.start};
        TextSpan label = is_other ? (TextSpan){0, 0} : find_label(grid, cell, before, value);
        label_start = value.end;
        if (label.end == 0 || is_in_row(grid, cell, value.end))
            continue;
        OwnNumber found = {figure_hash(grid, value), figure_hash(grid, label), "", cell};
        snprintf(found.text, sizeof found.text, "%.*s", (int)(value.end - value.start),
                 grid->text + value.start);
        if (!own->value)
            *own = found;
        else if (found.label == own->label && found.value != own->value)
            return false;
    }
    return true;
}

OwnNumber own_number_find(const Grid *grid) {
    OwnNumber own = {0};
    for (const Cell *cell = grid->cells; cell < grid->end; cell++)
        if (!search_cell(grid, cell, &own))
            return (OwnNumber){0};
    return own;
}
