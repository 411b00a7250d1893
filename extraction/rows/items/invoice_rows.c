/* Walks down from each header, and keeps the sum of the amounts. A line with a quantity and a price
 * is a row; one that lacks either is a row if the sum needs it. */
#include <string.h>

#include "extraction/rows/items/invoice.h"
#include "extraction/rows/items/invoice_line.h"
#include "extraction/rows/items/row_tops.h"

typedef struct {
    double priced, all; /* without and with the lines that lack a quantity or a price */
} Sum;

typedef struct {
    const GrammarList *list;
    const char *text;
    size_t length;
    Buffer *rows;
    InvoiceHeader header;
    InvoiceLine last; /* the key line of the last row that had both */
    Sum section, total;
    size_t section_start; /* the index of the first row after the last sum */
    size_t header_start;  /* and after the header */
    size_t lines;         /* with text, since the last row or the header */
    bool is_open;         /* no sum and no other table has come since the last row */
    bool is_growing;      /* the last row takes the lines that come */
    bool has_whole_row;   /* with all the factors that the header names */
    bool adds_up, has_total;
} Walk;

static Row *last_row(const Walk *walk) {
    return &rows_of(walk->rows)[count_rows(walk->rows) - 1];
}

static void add_row(Walk *walk, TextSpan span, const InvoiceLine *line, bool is_priced) {
    Row row = {span, span.start, span.end, .is_optional = !is_priced};
    if (!buffer_add(walk->rows, &row, sizeof row))
        return;
    double amount = line->figures[PART_AMOUNT].value;
    for (int i = 0; i < 2; i++) {
        Sum *sum = i ? &walk->total : &walk->section;
        sum->all += amount;
        sum->priced += is_priced ? amount : 0;
    }
    walk->last = is_priced ? *line : walk->last;
    walk->is_open = walk->is_growing = true;
    walk->adds_up = walk->has_total = false;
    walk->lines = 0;
}

/* Of the rows that lack a quantity or a price, those that the sum does not need become notes of the
 * row above. Of adjustments the schema decides, or else the model; but a percentage has no
 * quantity. */
static void settle_section(Walk *walk, bool are_needed, bool are_spare) {

    Row *rows = rows_of(walk->rows);
    size_t kept = walk->section_start;
    for (size_t i = kept; i < count_rows(walk->rows); i++) {
        Row row = rows[i];
        TextSpan line = line_around(walk->text, walk->length, row.key);
        Charge charge = row.is_optional ? line_charge(walk->text, line) : CHARGE_GOODS;
        ListWish wish = charge == CHARGE_ADJUSTMENT
                            ? wish_for_adjustment(walk->list, walk->text, line)
                            : LIST_IS_SILENT;
        bool is_excluded =
            wish == LIST_EXCLUDES || (wish == LIST_NEEDS_QUANTITY &&
                                      memchr(walk->text + line.start, '%', line.end - line.start));
        if (row.is_optional && are_spare && kept > walk->section_start)
            rows[kept - 1].span.end = rows[kept - 1].core_end = row.span.end;
        if (row.is_optional && (are_spare || (charge == CHARGE_SUMMARY && !are_needed) ||
                                (charge == CHARGE_ADJUSTMENT && is_excluded)))
            continue;
        row.is_optional &= !are_needed || charge == CHARGE_SUMMARY ||
                           (charge == CHARGE_ADJUSTMENT && wish != LIST_INCLUDES);
        rows[kept++] = row;
    }
    buffer_truncate(walk->rows, kept * sizeof *rows);
    walk->section_start = kept;
    walk->header_start = walk->header_start < kept ? walk->header_start : kept;
    walk->total.all = walk->total.priced = are_spare ? walk->total.priced : walk->total.all;
    walk->section = (Sum){0};
}

/* Settles the section if the figure is its sum. */
static bool take_sum(Walk *walk, Figure figure) {
    bool has_all =
        figure_equals(figure, walk->section.all) || figure_equals(figure, walk->total.all);
    bool has_priced =
        figure_equals(figure, walk->section.priced) || figure_equals(figure, walk->total.priced);
    if (walk->section_start == count_rows(walk->rows) || !(has_all || has_priced) ||
        (figure.value == 0 && walk->total.all != 0))
        return false;
    settle_section(walk, has_all && !has_priced, !has_all);
    return walk->adds_up = true;
}

/* Below the table, a sum may stand in any column. */
static void look_for_sum(Walk *walk, const LineLexemes *lexemes) {
    Chunks chunks;
    chunks_cut(lexemes, BY_GAPS, &chunks);
    for (size_t i = 0; i < chunks.count; i++)
        take_sum(walk, figure_read(walk->text, chunks.items[i].span));
}

static bool ends_alike(const InvoiceLine *a, const InvoiceLine *b) {
    for (Part part = PART_QUANTITY; part < NO_PART; part++)
        if (a->rights[part] > b->rights[part] + 1 || b->rights[part] > a->rights[part] + 1)
            return false;
    return true;
}

/* Whether the line starts a row by its quantity or price. Fills in an amount from below, and moves
 * `at` past that. */
static bool is_priced_row(const Walk *walk, InvoiceLine *line, bool may_sum, size_t *at) {
    Figure *figures = line->figures;
    bool has_all = has_all_factors(&walk->header, line);
    bool has_both = has_figure(figures[PART_QUANTITY]) && has_figure(figures[PART_PRICE]);
    size_t next = *at;
    if (has_all && !has_figure(figures[PART_AMOUNT])) {
        figures[PART_AMOUNT] = amount_below(&walk->header, walk->text, walk->length, &next);
        line->multiplies =
            figures_multiply(figures[PART_QUANTITY], figures[PART_PRICE], figures[PART_AMOUNT]);
    }
    bool has_any = has_figure(figures[PART_QUANTITY]) || has_figure(figures[PART_PRICE]);
    bool is_row = walk->is_open ? has_both || (has_any && has_figure(figures[PART_AMOUNT]))
                                : has_all && ends_alike(line, &walk->last);
    bool is_far = walk->has_total && !ends_alike(line, &walk->last);
    is_row = line->multiplies ? !is_far : is_row && !may_sum;
    *at = is_row ? next : *at;
    return is_row;
}

/* An amount that equals those above it by chance is followed by twice as much. */
static bool is_doubled_below(const Walk *walk, Figure amount, size_t at) {
    enum { MAX_LINES = 6 };
    for (size_t i = 0; i < MAX_LINES && at < walk->length; i++) {
        InvoiceLine line;
        invoice_line_read(&walk->header, walk->text, line_next(walk->text, walk->length, &at),
                          &line);
        if (figure_equals(line.figures[PART_AMOUNT], 2 * amount.value))
            return true;
    }
    return false;
}

/* Whether the line has a quantity alone, and may be an item all the same. */
static bool is_unpriced(const Walk *walk, const InvoiceLine *line) {
    return has_figure(line->figures[PART_QUANTITY]) &&
           part_field(walk->list, PART_AMOUNT)->types & TYPE_NULL;
}

static void take_line(Walk *walk, TextSpan span, size_t *at) {
    enum { MAX_ROW_LINES = 40 };
    LineLexemes lexemes;
    InvoiceLine line;
    line_cut(walk->text, span, &lexemes);
    LineKind kind = line_kind(walk->text, &lexemes);
    if (kind == LINE_BLANK)
        return;
    invoice_line_read(&walk->header, walk->text, span, &line);
    bool is_sum = line_is_summary(kind), has_rows = count_rows(walk->rows) > walk->header_start;
    bool may_sum = kind != LINE_OTHER || line_may_sum(walk->text, &lexemes);
    if (is_priced_row(walk, &line, is_sum || (may_sum && !has_all_factors(&walk->header, &line)),
                      at)) {
        if (line.figures[PART_AMOUNT].span.end > span.end)
            span.end =
                line_around(walk->text, walk->length, line.figures[PART_AMOUNT].span.end).end;
        bool is_whole = line.multiplies || has_all_factors(&walk->header, &line);
        walk->has_whole_row |= is_whole;
        add_row(walk, span, &line, is_whole || !walk->has_whole_row);
        return;
    }
    Figure amount = line.figures[PART_AMOUNT];
    walk->lines++;
    if (!walk->is_open || is_sum) {
        look_for_sum(walk, &lexemes);
        walk->is_open &= kind == LINE_CARRIED;
        walk->has_total |= kind == LINE_TOTAL;
    } else if (has_figure(amount) && !has_rows && figure_equals(amount, walk->total.all)) {
        return; /* it is brought forward */
    } else if (line.names_columns || walk->lines > MAX_ROW_LINES ||
               (has_figure(amount) && (may_sum || !is_doubled_below(walk, amount, *at)) &&
                take_sum(walk, amount))) {
        walk->is_open = false;
    } else if (line.text.span.end > 0 && kind != LINE_PAGE_NUMBER &&
               (has_figure(amount) || is_unpriced(walk, &line))) {
        add_row(walk, span, &line, false);
        return;
    }
    walk->is_growing &= walk->is_open && !is_sum && kind != LINE_PAGE_NUMBER;
    if (walk->is_growing && has_rows)
        last_row(walk)->span.end = last_row(walk)->core_end = span.end;
}

static void end_header(Walk *walk) {
    if (count_rows(walk->rows) > walk->header_start)
        rows_take_lines_above(&walk->header, walk->text, walk->length,
                              rows_of(walk->rows) + walk->header_start,
                              count_rows(walk->rows) - walk->header_start);
}

bool invoice_rows_find(const GrammarList *list, const char *text, size_t length, size_t body,
                       Buffer *headers, Buffer *rows) {
    Walk walk = {list, text, length, .rows = rows};
    bool has_priced_row = false;
    for (size_t at = 0; at < length && !rows->failed;) {
        TextSpan line = line_next(text, length, &at);
        InvoiceHeader header;
        if (invoice_header_read(list, text, length, line, &header)) {
            end_header(&walk);
            buffer_add(headers, &line.start, sizeof line.start);
            at = header.span.end;
            walk.header = header;
            walk.header.span.end = at > body ? at : body - 1;
            walk.header_start = count_rows(rows);
            walk.lines = 0;
            walk.is_open = true;
            walk.is_growing = walk.has_total = false;
        } else if (walk.header.count > 0 && line.start >= body) {
            take_line(&walk, line, &at);
            has_priced_row |= walk.last.rights[PART_QUANTITY] + walk.last.rights[PART_PRICE] > 0;
            walk.is_growing &= text[line.end] != '\f';
        }
    }
    settle_section(&walk, false, false);
    end_header(&walk);
    buffer_truncate(rows, has_priced_row ? rows->length : 0);
    return walk.adds_up && has_priced_row;
}
