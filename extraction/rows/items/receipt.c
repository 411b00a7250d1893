/* Adds amounts upwards from each total. */
#include "extraction/rows/items/receipt.h"

#include <string.h>

#include "extraction/rows/items/figures.h"
#include "extraction/rows/items/receipt_line.h"

static bool is_counted(const LineItem *item) {
    return item->parts[PART_QUANTITY].end > 0;
}

/* Items from the start of one line to the end of another. */
typedef struct {
    TextSpan adding_up; /* to the total: of such runs, the one that starts highest */
    TextSpan counted;   /* with a quantity, just above the total */
} Runs;

/* A charge or a subtotal of another name may stand between the items and their total. */
static Runs find_runs(const Analysis *analysis, size_t body, size_t end, long long total) {
    enum { MAX_OTHER_LINES = 3, MAX_ENDS = 4 };
    Runs runs = {{0}, {end, end}};
    struct {
        size_t end;
        long long sum;
    } tries[MAX_ENDS] = {0};
    size_t count = 0;
    for (size_t at = end, others = 0, uncounted = 0; at > body && others <= MAX_OTHER_LINES;) {
        size_t below = at;
        at = line_above(analysis->text, at, 1);
        LineItem item;
        bool is_item =
            at >= body &&
            receipt_item_read(analysis, line_around(analysis->text, end, at), body, &item);
        others = is_item ? 0 : others + 1;
        uncounted =
            is_item && is_counted(&item) && uncounted <= MAX_OTHER_LINES ? 0 : uncounted + 1;
        runs.counted.start = uncounted == 0 ? at : runs.counted.start;
        if (is_item && count < MAX_ENDS)
            tries[count].end = count > 0 ? below : end, count++;
        for (size_t i = count; is_item && i-- > 0;)
            if ((tries[i].sum += item.amount) == total)
                runs.adding_up = (TextSpan){at, tries[i].end};
    }
    return runs;
}

/* An amount that equals those above it by chance is part of a later sum. */
static bool is_by_chance(const Analysis *analysis, size_t at, long long amount) {
    enum { MAX_LINES = 40 };
    long long sum = 2 * amount;
    for (size_t i = 0; i < MAX_LINES && at < analysis->length; i++) {
        LineLexemes line;
        LineItem item;
        line_cut(analysis->text, line_next(analysis->text, analysis->length, &at), &line);
        if (!receipt_line_read(analysis, &line, &item))
            continue;
        if (item.amount == sum || line_kind(analysis->text, &line) >= LINE_SUBTOTAL)
            return item.amount == sum;
        sum += item.amount;
    }
    return false;
}

/* Whether the run is one line that is itself a sum, under a name that is not known in full. */
static bool is_lone_sum(const Analysis *analysis, TextSpan run) {
    TextSpan line = line_around(analysis->text, analysis->length, run.start);
    LineItem item;
    return line_above(analysis->text, run.end, 1) == run.start &&
           line_charge(analysis->text, line) == CHARGE_SUMMARY &&
           receipt_item_read(analysis, line, 0, &item) && !is_counted(&item);
}

/* Of the lines with an amount so far. */
typedef struct {
    size_t count;
    long long amount;
    double quantity;
} Tally;

/* Whether the line is the sum of two or more above it, as in "3 items 35.00". */
static bool is_unnamed_sum(const Analysis *analysis, const LineItem *item, Tally tally,
                           size_t next) {
    Figure quantity = figure_read(analysis->text, item->parts[PART_QUANTITY]);
    return tally.count >= 2 && item->amount == tally.amount &&
           (!is_counted(item) || figure_equals(quantity, tally.quantity)) &&
           !is_by_chance(analysis, next, item->amount);
}

/* The items above the first sum after `*at` that they add up to, which `*at` then moves past. A run
 * that leaves out items with a quantity adds up by chance. Without a sum, tender ends the items. */
static Runs find_section(const Analysis *analysis, size_t *at) {
    enum { MAX_TRIES = 6 };
    const long long wrap = 1LL << 60;
    Runs first = {{0}, {0}};
    Tally tally = {0};
    size_t body = *at;
    for (size_t next = body, sums = 0, tries = 0; next < analysis->length && tries < MAX_TRIES;) {
        TextSpan span = line_next(analysis->text, analysis->length, &next);
        LineLexemes line;
        LineItem item;
        receipt_line_cut(analysis, span, body, &line);
        if (!receipt_line_read(analysis, &line, &item))
            continue;
        LineKind kind = line_kind(analysis->text, &line);
        bool is_named = kind >= LINE_SUBTOTAL;
        bool is_tender = kind == LINE_SETTLEMENT && first.counted.end == 0;
        bool is_sum = is_named || is_tender || is_unnamed_sum(analysis, &item, tally, next) ||
                      (item.amount == tally.amount && line_may_sum(analysis->text, &line));
        if (line_has(&line, LEXEME_DECIMAL))
            tally = (Tally){tally.count + (item.amount != 0), (tally.amount + item.amount) % wrap,
                            tally.quantity +
                                figure_read(analysis->text, item.parts[PART_QUANTITY]).value};
        if (!is_sum)
            continue;
        tries++;
        size_t end = line_around(analysis->text, analysis->length, line.items->start).start;
        Runs runs = find_runs(analysis, body, end, item.amount);
        if (runs.adding_up.end > 0 && runs.adding_up.start <= runs.counted.start &&
            !is_lone_sum(analysis, runs.adding_up) && kind != LINE_SETTLEMENT &&
            (sums == 0 || runs.adding_up.start < first.counted.end)) {
            *at = next;
            return runs;
        }
        if (is_tender || (is_named && sums++ == 0))
            first.counted = runs.counted;
    }
    return first;
}

/* Whether the line is an option of the item above: it is marked as one, is set in further, or lacks
 * the quantity that the item has. */
static bool is_add_on(const char *text, TextSpan line, const LineItem *item, TextSpan above,
                      const LineItem *parent) {
    size_t indent = strspn(text + line.start, " ");
    size_t start = item->parts[PART_TEXT].start, other = parent->parts[PART_TEXT].start;
    if (start < line.start || other < above.start)
        return false;
    return (strchr("+->", text[line.start + indent]) && text[start] != text[other]) ||
           (indent > strspn(text + above.start, " ") && start - line.start > other - above.start) ||
           (is_counted(parent) && !is_counted(item));
}

/* Gives the row the line above or below it, if that has its quantity and price. */
static void take_factors(const Analysis *analysis, Row *row, size_t floor, LineItem *item) {
    const char *text = analysis->text;
    size_t above = line_above(text, row->span.start, 1), at = row->key;
    line_next(text, analysis->length, &at);
    TextSpan below = line_next(text, analysis->length, &at);
    if (above >= floor && above < row->span.start &&
        receipt_take_factors(text, line_around(text, analysis->length, above), item))
        row->span.start = above;
    else if (receipt_take_factors(text, below, item))
        row->span.end = row->core_end = below.end;
}

static void add_rows(const GrammarList *list, const Analysis *analysis, size_t body, TextSpan run,
                     bool adds_up, Buffer *rows) {
    const char *text = analysis->text;
    ListWish add_ons = wish_for_add_ons(list);
    LineItem parent = {0};
    TextSpan parent_line = {0};
    for (size_t at = run.start; at < run.end;) {
        TextSpan line = line_next(text, run.end, &at);
        LineItem item;
        Row *last = parent_line.end > 0 ? &rows_of(rows)[count_rows(rows) - 1] : NULL;
        size_t floor = last ? last->core_end : body;
        bool is_row = line.start >= floor && receipt_item_read(analysis, line, floor, &item);
        Row row = {line, line.start, .core_end = line.end};
        bool is_option = false;
        if (is_row) {
            row.span.start = line_around(text, line.end, item.parts[PART_TEXT].start).start;
            take_factors(analysis, &row, floor, &item);
            bool is_adjustment = !is_counted(&item) &&
                                 (item.amount < 0 || line_charge(text, line) == CHARGE_ADJUSTMENT);
            ListWish adjustments =
                is_adjustment ? wish_for_adjustment(list, text, line) : LIST_IS_SILENT;
            is_option =
                last && !is_adjustment && is_add_on(text, line, &item, parent_line, &parent);
            is_row = (adds_up || is_counted(&item)) && !(is_option && add_ons == LIST_EXCLUDES) &&
                     !(is_adjustment && adjustments == LIST_EXCLUDES);
            row.is_optional = (is_option && item.amount == 0 && add_ons != LIST_INCLUDES) ||
                              (is_adjustment && adjustments != LIST_INCLUDES);
        }
        if (last && (!is_row || last->span.end > row.span.start))
            last->span.end = is_row ? row.span.start - 1 : line.end;
        if (is_row && buffer_add(rows, &row, sizeof row) && !is_option)
            parent = item, parent_line = line;
    }
}

/* After a subtotal, more items may come with a subtotal of their own. */
static bool is_next_section(const Analysis *analysis, Runs runs, size_t end) {
    LineLexemes line;
    line_cut(analysis->text,
             line_around(analysis->text, analysis->length, line_above(analysis->text, end, 1)),
             &line);
    return runs.adding_up.end > 0 && line_kind(analysis->text, &line) != LINE_TOTAL &&
           line_charge(analysis->text, line_around(analysis->text, analysis->length,
                                                   runs.adding_up.start)) == CHARGE_GOODS;
}

bool receipt_rows_find(const GrammarList *list, const Analysis *analysis, size_t body,
                       bool takes_all, Buffer *rows) {
    size_t at = body;
    Runs runs = takes_all ? (Runs){{body, analysis->length}, {0}} : find_section(analysis, &at);
    bool adds_up = runs.adding_up.end > 0;
    add_rows(list, analysis, body, adds_up ? runs.adding_up : runs.counted, adds_up, rows);
    for (bool goes_on = adds_up && !takes_all; goes_on;) {
        size_t start = at;
        runs = find_section(analysis, &at);
        goes_on = is_next_section(analysis, runs, at);
        if (goes_on)
            add_rows(list, analysis, start, runs.adding_up, true, rows);
    }
    return adds_up && !takes_all;
}

void receipt_cells(const GrammarList *list, const Analysis *analysis, Row row, NamedCell *cells) {
    LineItem item;
    if (!receipt_item_read(analysis, line_around(analysis->text, analysis->length, row.key),
                           row.span.start, &item))
        return;
    for (size_t at = row.span.start; at < row.core_end;) {
        TextSpan line = line_next(analysis->text, row.core_end, &at);
        if (line.start != row.key)
            receipt_take_factors(analysis->text, line, &item);
    }
    if (item.is_unsure)
        return;
    for (size_t i = 0; i < count_fields(list); i++) {
        Part part = field_part(&list->fields[i]);
        if (part != NO_PART && item.parts[part].end > 0)
            cells[i] = (NamedCell){CELL_PRESENT, item.parts[part], .match = NAME_SAME,
                                   .is_exact = item.multiplies};
        else if (part == PART_PRICE && is_counted(&item))
            cells[i] = (NamedCell){CELL_ABSENT, .match = NAME_SAME};
    }
}
