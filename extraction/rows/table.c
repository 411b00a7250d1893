/* Places items on rows, in the order of the document. */
#include "extraction/rows/table.h"

#include <math.h>
#include <string.h>

#include "extraction/rows/cut_numbers.h"
#include "extraction/rows/first_row.h"
#include "extraction/rows/item_faults.h"
#include "extraction/rows/items/closing.h"
#include "extraction/rows/items/invoice.h"
#include "extraction/rows/items/receipt.h"

enum { MAX_ROWS_AHEAD = 8, MAX_SKIPS = 2, MAX_REPEATS_IN_TURN = 3, HEAD_START = 1 };

static void find_rows(Table *table) {
    const Analysis *analysis = table->analysis;
    buffer_truncate(&table->rows, 0);
    if (table->model->columns.source == ROWS_OF_RECEIPT) {
        table->adds_up = receipt_rows_find(table->list, analysis, table->body, table->has_only_rows,
                                           &table->rows);
    } else if (table->model->columns.source == ROWS_OF_INVOICE) {
        buffer_truncate(&table->headers, 0);
        table->adds_up = invoice_rows_find(table->list, analysis->text, analysis->length,
                                           table->body, &table->headers, &table->rows);
    } else {
        rows_find(&table->model->pattern, analysis->text, (TextSpan){table->body, analysis->length},
                  table->has_only_rows ? NO_PLACE : table->anchor, &table->rows);
    }
    table->adds_up &= has_line_items(table) && table->is_whole;
    if (table->adds_up)
        closing_add_rows(table->list, analysis->text, analysis->length, &table->rows);
    if (has_line_items(table))
        table->closing = closing_charge(
            analysis->text, analysis->length,
            rows_of(&table->rows)[count_rows(&table->rows) - 1].span.end, table->adds_up);
}

static bool try_source(Table *table, RowSource source) {
    table->model->columns.source = source;
    find_rows(table);
    table->model->columns.source = table->rows.length > 0 ? source : ROWS_BY_PATTERN;
    return table->rows.length > 0;
}

bool table_covers(const Table *table, TextSpan span) {
    for (size_t i = count_items(table); i-- > 0;)
        if (items_of(table)[i].fault == ITEM_SOUND && span_holds(span, items_of(table)[i].place))
            return true;
    return false;
}

/* Whether a line with an amount stands between two rows. It may be a row of another shape. */
static bool has_stray_amount(const char *text, TextSpan gap) {
    for (size_t at = gap.start; at < gap.end;) {
        LineLexemes line;
        line_cut(text, line_next(text, gap.end, &at), &line);
        for (size_t i = 0; i < line.count; i++)
            if (line.items[i].kind == LEXEME_DECIMAL && line_kind(text, &line) <= LINE_SETTLEMENT)
                return true;
    }
    return false;
}

static bool follows_rows(const Table *table) {
    return !table->is_selective && !table->model->shares_rows &&
           table->model->rows_skipped < MAX_SKIPS;
}

RowInTable table_row(const Table *table, Row row) {
    const size_t *headers = (const size_t *)(void *)table->headers.data;
    size_t above =
        PARTITION_POINT(i, table->headers.length / sizeof *headers, headers[i] < row.key);
    return (RowInTable){
        table->list,     table->analysis, row, above > 0 ? headers[above - 1] : NO_PLACE,
        table->may_trim, table->adds_up};
}

static void predict(const Table *table, Row row, ExpectedCell *cells) {
    RowInTable in = table_row(table, row);
    columns_predict(&table->model->columns, &in, cells);
}

static void expect_next_row(Table *table) {
    const Row *rows = rows_of(&table->rows);
    const ItemPlace *last = last_placed(table);
    size_t count = count_rows(&table->rows), next = last ? row_from(table, last->place) : 0;
    while (next < count && table_covers(table, rows[next].span))
        next++;
    table->first_open = next;
    while (next < count && rows[next].is_optional)
        next++;
    table->next = next;
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        table->expected[i].state = CELL_UNKNOWN;
    if (next == count)
        return;
    predict(table, rows[next], table->expected);
    bool is_in_doubt = !follows_rows(table) || table->first_open < next ||
                       (next > 0 && table->model->pattern.lines_below < 2 && !table->adds_up &&
                        has_stray_amount(table->analysis->text, (TextSpan){rows[next - 1].core_end,
                                                                           rows[next].span.start}));
    for (size_t i = 0; is_in_doubt && i < MAX_COLUMNS; i++)
        table->expected[i].cost = table->expected[i].sign_cost = 0;
}

/* Finds the rows before the first item, by what the document calls their cells. */
static bool find_rows_by_names(Table *table) {
    const Analysis *analysis = table->analysis;
    RowPattern *pattern = &table->model->pattern;
    bool has_line_item_fields = is_line_item_list(table->list);
    if (has_line_item_fields && try_source(table, ROWS_OF_INVOICE))
        return true;
    buffer_truncate(&table->headers, 0);
    headers_find(table->list, analysis->text, analysis->length, &table->headers);
    if (table->headers.length > 0)
        table->anchor =
            learn_from_header(pattern, table->list, analysis,
                              *(const size_t *)(void *)table->headers.data, table->body);
    else
        table->anchor = learn_from_labels(pattern, table->list, analysis, table->body);
    if (table->anchor == NO_PLACE && has_line_item_fields && table->is_whole &&
        try_source(table, ROWS_OF_RECEIPT))
        return true;
    find_rows(table);
    return table->anchor != NO_PLACE;
}

bool table_start(Table *table) {
    table->anchor = NO_PLACE;
    for (size_t i = 0; i < table->list->field_count; i++)
        table->model->pattern.has_lists |= (table->list->fields[i].types & TYPE_ARRAY) != 0;
    if (!buffer_reserve(&table->rows, 0) || !buffer_reserve(&table->items, 0))
        return false;
    /* A schema with several tables leaves it to the model which of them a run of rows is. */
    if (!table->model->pattern.is_bounded && !table->has_no_rows && !table->has_only_rows) {
        table->model->is_known = find_rows_by_names(table);
    } else {
        headers_find(table->list, table->analysis->text, table->analysis->length, &table->headers);
        find_rows(table);
    }
    table->expected = arena_alloc(table->arena, MAX_COLUMNS, sizeof *table->expected);
    if (!table->expected || table->rows.failed || table->headers.failed)
        return false;
    expect_next_row(table);
    return true;
}

/* Whether all of the item stands in the lines that come before a row and are no part of one. */
static bool stands_before(const Table *table, const Json *item, size_t index) {
    const Row *rows = rows_of(&table->rows);
    TextSpan gap = {index > 0 ? rows[index - 1].core_end : table->body,
                    index < count_rows(&table->rows) ? rows[index].span.start
                                                     : table->analysis->length};
    return count_members_within(table->analysis, item, gap) == count_given(item);
}

/* The expected row, a later one or the one before, if it holds most of the item. */
static const Row *find_near_row(const Table *table, const Json *item) {
    const Row *rows = rows_of(&table->rows), *best = NULL;
    size_t count = count_rows(&table->rows), given = count_given(item), most = given / 2;
    size_t usual = table->model->usual_cells;
    most = usual >= 2 && usual - 1 < most ? usual - 1 : most;
    for (size_t i = 0; i <= MAX_ROWS_AHEAD && most < given; i++) {
        size_t index = i < MAX_ROWS_AHEAD ? table->first_open + i : table->first_open - 1;
        size_t found =
            index < count ? count_members_within(table->analysis, item, rows[index].span) : 0;
        if (found > most)
            most = found, best = &rows[index];
    }
    bool is_expected =
        best && most == given && best >= rows + table->first_open && best <= rows + table->next;
    bool is_odd_row = best && !is_expected && table->model->rows_written > 0 &&
                      !table->model->shares_rows && stands_before(table, item, table->first_open);
    return is_odd_row ? NULL : best;
}

/* An item none of whose strings is in the document says nothing of what rows look like. */
static bool has_text_in_place(const ItemPlace *item) {
    bool has_text = false;
    for (size_t i = 0; i < count_columns(item->value); i++) {
        if (item->value->items[i].type == JSON_STRING && item->cells[i].span.end > 0)
            return true;
        has_text |= item->value->items[i].type == JSON_STRING;
    }
    return !has_text;
}

/* Finds the item's cells without the help of rows, and learns the pattern from them. */
static const Row *locate_freely(Table *table, ItemPlace *item, ItemCell *cells) {
    const Analysis *analysis = table->analysis;
    const ItemPlace *last = last_placed(table);
    size_t from =
        last ? line_around(analysis->text, analysis->length, last->place).end : table->body;
    item->cell_count = item_locate(analysis, item->value, from, cells);
    if (item->cell_count < 2 && item->cell_count < count_given(item->value))
        return NULL;
    ItemCell found[MAX_COLUMNS];
    size_t count = 0;
    item->row.start = analysis->length;
    for (size_t i = 0; i < count_columns(item->value); i++) {
        if (cells[i].span.end == 0)
            continue;
        TextSpan line = line_around(analysis->text, analysis->length, cells[i].span.start);
        item->row.start = line.start < item->row.start ? line.start : item->row.start;
        item->row.end = line.end > item->row.end ? line.end : item->row.end;
        found[count++] = cells[i];
    }
    if (count == 0)
        return NULL;
    RowPattern pattern = table->model->pattern;
    item->place = pattern_learn(&pattern, analysis->text, analysis->length, found, count);
    if (item->place < table->body) {
        item->fault = ITEM_CARRIED;
    } else if (item_is_summary(table, item)) {
        item->fault = ITEM_SUMMARY;
    } else if (pattern.line_count > table->model->pattern.line_count && count >= 2 &&
               has_text_in_place(item) && table->model->columns.source != ROWS_OF_INVOICE) {
        table->model->pattern = pattern;
        table->anchor = table->anchor == NO_PLACE ? item->place : table->anchor;
        find_rows(table);
    }
    size_t index = row_from(table, item->place);
    const Row *row = index < count_rows(&table->rows) ? &rows_of(&table->rows)[index] : NULL;
    size_t end = row && table->model->pattern.lines_below > 0 ? row->core_end : 0;
    end = row && has_line_items(table) && table->adds_up ? row->span.end : end;
    bool is_on_row =
        row && !item->fault &&
        (row->key == item->place || span_holds((TextSpan){row->span.start, end}, item->place));
    return is_on_row ? row : NULL;
}

static void put_on_row(Table *table, ItemPlace *item, const Row *row, ItemCell *cells) {
    TableModel *model = table->model;
    size_t index = (size_t)(row - rows_of(&table->rows));
    item->cell_count = count_members_within(table->analysis, item->value, row->span);
    if (table_covers(table, row->span)) {
        bool is_whole = item->cell_count == count_given(item->value) ||
                        (item->cell_count >= 2 && item->cell_count >= model->usual_cells);
        bool is_note = table->adds_up && wish_for_adjustments(table->list) != LIST_INCLUDES &&
                       wish_for_add_ons(table->list) != LIST_INCLUDES;
        bool is_own = is_whole && !is_note && item_has_own_value(table, item);
        item->fault = is_own || model->shares_rows ? ITEM_SOUND : ITEM_REPEATED;
        model->shares_rows |= is_own && model->rows_written < 2 && !has_line_items(table);
        return;
    }
    item->was_led = index == table->next && (model->is_known || model->rows_written > HEAD_START);
    RowInTable in = table_row(table, *row);
    columns_learn(&model->columns, &in, item->value, item->was_led, cells);
    for (size_t i = 0; i < count_columns(item->value); i++)
        cells[i].is_wrapped =
            cells[i].is_text &&
            goes_on_below(table->analysis, &item->value->items[i], cells[i].span, row->span.end);
    model->rows_skipped += model->rows_written > 0 && index > table->next && !table->has_only_rows;
    if (model->rows_written++ == 0 || item->cell_count < model->usual_cells)
        model->usual_cells = item->cell_count;
}

/* A small number may stand in another item's row by chance. If that row has little else of the
 * item, the item's own text says where it is. */
static bool place_by_text(const Table *table, ItemPlace *item, const Row *row) {
    const Analysis *analysis = table->analysis;
    if (!table_covers(table, row->span) ||
        (table->adds_up && span_holds(row->span, item->row.end - 1)) ||
        2 * count_members_within(analysis, item->value, row->span) >= count_given(item->value))
        return false;
    for (size_t i = 0; i < count_columns(item->value); i++) {
        size_t start = item->cells[i].span.start;
        if (item->cells[i].is_text && start >= row->core_end) {
            item->row = line_around(analysis->text, analysis->length, start);
            item->place = item->row.start;
            item->fault = item_is_summary(table, item) ? ITEM_SUMMARY : ITEM_SOUND;
            return true;
        }
    }
    return false;
}

bool table_add_item(Table *table, const char *json, size_t length) {
    Error error;
    ItemPlace item = {NO_PLACE, .value = json_read(table->arena, json, length, &error)};
    if (!item.value)
        return error.code != EXTRACT_ERROR_OUT_OF_MEMORY;
    ItemCell *cells = arena_alloc(table->arena, count_columns(item.value) + 1, sizeof *cells);
    if (!cells || !cut_numbers_complete(table, item.value))
        return false;
    item.cells = cells;
    table->model->longest_item =
        length > table->model->longest_item ? length : table->model->longest_item;
    const Row *row = find_near_row(table, item.value);
    row = row ? row : locate_freely(table, &item, cells);
    if (row && place_by_text(table, &item, row))
        row = NULL;
    if (row) {
        item.place = row->key;
        item.row = row->span;
        item.is_on_row = true;
    }
    if (!row && !item.fault && (table->rows.length > 0 || table->has_no_rows) &&
        item_is_called_summary(table, item.value))
        item.fault = ITEM_SUMMARY;
    if (!row && !item.fault && item_is_surplus(table, &item))
        item.fault = ITEM_SUMMARY;
    if (item.place != NO_PLACE && !item.fault && item_is_repeat(table, &item))
        item.fault = ITEM_REPEATED;
    if (row && !item.fault)
        put_on_row(table, &item, row, cells);
    bool may_lack_row = item_may_lack_row(table, &item);
    if (may_lack_row && item.fault == ITEM_REPEATED)
        item.fault = ITEM_SOUND;
    bool is_astray = !row && !may_lack_row && item_adds_nothing(table, &item);
    table->repeats = item.fault || is_astray ? table->repeats + 1 : 0;
    if (!buffer_add(&table->items, &item, sizeof item) || table->rows.failed)
        return false;
    expect_next_row(table);
    return true;
}

static size_t count_sound_within(const Table *tables, size_t count, TextSpan span) {
    size_t found = 0;
    for (const Table *table = tables; table < tables + count; table++)
        for (size_t i = 0; i < count_items(table); i++)
            found += !items_of(table)[i].fault && span_holds(span, items_of(table)[i].place);
    return found;
}

/* An item is doubted only if its row is then sure to be asked for. */
void table_review(Table *table, const Table *tables, size_t count) {

    if (count_items(table) >= table->list->max_items)
        return;
    for (size_t i = 0; i < count_items(table) && follows_rows(table); i++) {
        ItemPlace *item = &items_of(table)[i];
        size_t index = row_from(table, item->place);
        if (!item->is_on_row || item->was_led || item->fault || index == count_rows(&table->rows))
            continue;
        Row row = rows_of(&table->rows)[index];
        if (row.is_optional || count_sound_within(tables, count, row.span) != 1)
            continue;
        predict(table, row, table->expected);
        for (size_t j = 0; j < count_columns(item->value); j++) {
            const Json *member = &item->value->items[j];
            size_t column = column_of(table->list, member->key);
            const ExpectedCell *cell = column < MAX_COLUMNS ? &table->expected[column] : NULL;
            if (cell && cell->cost >= COST_CONFIRMED && !cell_agrees(cell, member) &&
                (cell->state == CELL_PRESENT ||
                 (cell->state == CELL_ABSENT && table->list->fields[column].types & TYPE_NULL)))
                item->fault = ITEM_DOUBTED;
        }
    }
}

/* Whether nothing but a total follows the item. */
static bool ends_table(const Table *table, const ItemPlace *item) {
    const Analysis *analysis = table->analysis;
    size_t at = item->row.end;
    if (item->is_on_row)
        at = rows_of(&table->rows)[row_from(table, item->place)].core_end;
    at += strspn(analysis->text + at, " \t\r\n\f-=_*");
    if (at == analysis->length)
        return item->is_on_row;
    LineKind kind = line_kind_at(analysis, at);
    return !table->keeps_totals &&
           (kind == LINE_TOTAL || (kind == LINE_CARRIED && item->is_on_row));
}

static const float LIKELY = 30, VERY_LIKELY = 200, ALL_BUT_SURE = 10000;

/* Once all the line items that make the sum are written, the lines after them decide. */
static ListAdvice advice_after_sum(const Table *table) {
    ListWish wish = wish_for_adjustments(table->list);
    if (table->closing == CHARGE_SUMMARY || table->repeats > 0 ||
        (table->closing == CHARGE_ADJUSTMENT && wish >= LIST_NEEDS_QUANTITY))
        return (ListAdvice){LIST_ENDS, ALL_BUT_SURE};
    if (wish == LIST_INCLUDES)
        return (ListAdvice){LIST_EITHER, 0};
    return (ListAdvice){LIST_ENDS, table->closing == CHARGE_ADJUSTMENT ? VERY_LIKELY : LIKELY};
}

ListAdvice table_advice(const Table *table) {
    const ItemPlace *last = last_placed(table);
    bool is_confirmed = table->model->rows_written >= 2 && !table->model->shares_rows;
    if (table->next < count_rows(&table->rows) && table->repeats < MAX_REPEATS_IN_TURN)
        return (ListAdvice){follows_rows(table) ? LIST_GOES_ON : LIST_EITHER, LIKELY};
    if (table->repeats >= MAX_REPEATS_IN_TURN)
        return (ListAdvice){LIST_ENDS, INFINITY};
    if (table->first_open < table->next && table->repeats == 0)
        return (ListAdvice){LIST_EITHER, 0};
    if (table->adds_up && !table->keeps_totals && !table->is_selective)
        return advice_after_sum(table);
    if (table->has_only_rows && is_confirmed)
        return (ListAdvice){LIST_ENDS, ALL_BUT_SURE};
    if (!last)
        return (ListAdvice){table->has_no_rows ? LIST_ENDS : LIST_EITHER, LIKELY};
    if (table->repeats > 0 || (!table->model->shares_rows && ends_table(table, last)))
        return (ListAdvice){LIST_ENDS, is_confirmed ? VERY_LIKELY : LIKELY};
    return (ListAdvice){LIST_EITHER, 0};
}

bool table_next_row_has(const Table *table, const Json *scalar) {
    Occurrences found = {.count = 0};
    if (table->next < count_rows(&table->rows))
        occurrences_find(table->analysis, scalar, rows_of(&table->rows)[table->next].span, &found);
    return found.count > 0;
}

void table_free(Table *table) {
    buffer_free(&table->headers);
    buffer_free(&table->rows);
    buffer_free(&table->items);
}
