/* Follows a sample with its table's rows, asks again for missing ones, and splits long windows. */
#include "extraction/windows/plan.h"

#include "extraction/rows/items/invoice.h"
#include "extraction/windows/cuts.h"
#include "extraction/windows/image_windows.h"
#include "extraction/windows/row_windows.h"
#include "extraction/windows/text_windows.h"

enum {
    MIN_PLANNED_ROWS = 6, /* with fewer, a document is read as a whole */
    MIN_SPLIT_BYTES = 64,
};

static const TableModel *keep_model(Plan *plan, const Table *table) {
    return arena_copy(&plan->arena, table->model, sizeof *table->model);
}

/* The span of the row's group, if that is short and not the only one; otherwise empty. */
static TextSpan short_group(const Row *rows, size_t count, size_t index) {
    enum { MAX_GROUP_ROWS = 5 };
    size_t first = index, end = index + 1;
    while (first > 0 && !rows[first].starts_group && end - first <= MAX_GROUP_ROWS)
        first--;
    while (end < count && !rows[end].starts_group && end - first <= MAX_GROUP_ROWS)
        end++;
    return end - first > MAX_GROUP_ROWS || end - first == count
               ? (TextSpan){0}
               : (TextSpan){rows[first].span.start, rows[end - 1].span.end};
}

static bool know_rows(Plan *plan, size_t table, const Row *rows, size_t count, const bool *wanted) {
    for (size_t i = 0; i < count; i++) {
        KnownRow row = {rows[i].span, table, short_group(rows, count, i)};
        if (wanted[i] && !rows[i].is_optional)
            buffer_add(&plan->known_rows, &row, sizeof row);
    }
    return !plan->known_rows.failed;
}

static bool shares_place(WindowList list, const WindowItem *item) {
    for (const WindowItem *other = list.items; other < list.items + list.count; other++)
        if (other != item && other->place == item->place)
            return true;
    return false;
}

/* An item of the sample stands if it alone was led by its row, and the sample has all of that row.
 */
static void keep_sample(Window *sample, const Row *rows, size_t count, bool *wanted) {
    WindowList list = sample->lists[sample->table];
    TextSpan body = window_body(sample);
    for (WindowItem *item = list.items; item < list.items + list.count; item++) {
        size_t i = 0;
        while (i < count && rows[i].span.end <= item->place && rows[i].span.end <= body.end)
            i++;
        item->is_dropped |= !item->was_led || shares_place(list, item) || i == count ||
                            !span_holds(rows[i].span, item->place) ||
                            rows[i].span.start < body.start || rows[i].span.end > body.end ||
                            rows[i].tail.end > 0;
        if (!item->is_dropped)
            wanted[i] = false;
    }
    sample->kind = WINDOW_ROWS;
}

static bool plan_rows(Plan *plan, Window *sample, const Table *table, const Row *rows,
                      size_t count) {
    Window like = {WINDOW_TEXT, .table = sample->table, .model = keep_model(plan, table)};
    bool *wanted = arena_alloc(&plan->arena, count, sizeof *wanted);
    if (!like.model || !wanted || !add_remainder(plan, like, rows, count) ||
        !add_page_windows(plan, 1, false))
        return false;
    plan->table_span = (TextSpan){rows->span.start, rows[count - 1].span.end};
    for (size_t i = 0; i < count; i++)
        wanted[i] = !is_on_image(plan, rows[i].span.start);
    if (!table->is_selective && !know_rows(plan, sample->table, rows, count, wanted))
        return false;
    if (!table->model->shares_rows && sample->lists[sample->table].count > 0)
        keep_sample(sample, rows, count, wanted);
    like.kind = WINDOW_ROWS;
    return add_row_windows(plan, like, rows, count, wanted);
}

/* Returns the start of their first header. */
static size_t find_invoice_rows(const Plan *plan, const GrammarList *list, Buffer *rows) {
    Buffer headers = {0};
    invoice_rows_find(list, plan->text, plan->length, 0, &headers, rows);
    const size_t *starts = (const void *)headers.data;
    size_t first = 0;
    for (size_t i = 0; rows->length > 0 && i < headers.length / sizeof *starts; i++)
        first = starts[i] < rows_of(rows)->key ? starts[i] : first;
    rows->failed |= headers.failed;
    buffer_free(&headers);
    return first;
}

static bool follow_sample(Plan *plan, Window *sample, const Table *tables) {
    const Table *table = tables;
    for (const Table *other = tables; other < tables + plan->config->table_count; other++)
        table = other->model->rows_written > table->model->rows_written ? other : table;
    Buffer rows = {0};
    if (table->model->columns.source == ROWS_OF_INVOICE)
        find_invoice_rows(plan, table->list, &rows);
    else if (table->anchor != NO_PLACE && table->model->pattern.line_count > 0)
        rows_find(&table->model->pattern, plan->text, (TextSpan){0, plan->length},
                  window_offset(sample, table->anchor), &rows);
    bool is_long = count_rows(&rows) >= MIN_PLANNED_ROWS;
    sample->table = (size_t)(table - tables);
    bool ok =
        !rows.failed && (is_long ? plan_rows(plan, sample, table, rows_of(&rows), count_rows(&rows))
                                 : add_whole(plan));
    sample->value = sample->kind == WINDOW_ROWS ? sample->value : NULL;
    buffer_free(&rows);
    return ok;
}

static bool is_missing(const Plan *plan, const Table *tables, const Row *row) {
    for (size_t i = 0; i < plan->config->table_count; i++)
        if (table_covers(&tables[i], row->span))
            return false;
    return !row->is_optional;
}

/* Rows are asked for again by their text alone. That would repeat, with OCR's mistakes, an item
 * that the model has read otherwise in the image. */
static bool may_ask_by_text(const Plan *plan, const Window *window, const Table *table) {
    for (size_t i = 0; window_shows_scan(window) && i < count_items(table); i++)
        if (items_of(table)[i].place == NO_PLACE)
            return false;
    return window->image_count == 0 || plan->config->pages != EXTRACT_PAGES_IMAGE;
}

static bool ask_again(Plan *plan, const Window *window, const Table *tables, size_t index) {
    const Table *table = &tables[index];
    size_t count = count_rows(&table->rows), missing = 0;
    for (size_t i = 0; i < count; i++)
        missing += is_missing(plan, tables, &rows_of(&table->rows)[i]);
    if (missing == 0 || table->is_selective || count_items(table) >= table->list->max_items)
        return true;
    Row *rows = arena_alloc(&plan->arena, count, sizeof *rows);
    bool *wanted = arena_alloc(&plan->arena, count, sizeof *wanted);
    bool has_rows = window->kind == WINDOW_ROWS;
    Window like = {WINDOW_ROWS,
                   window->spans,
                   .carried = has_rows ? window->carried : 0,
                   .table = index,
                   .model = has_rows ? window->model : keep_model(plan, table),
                   .attempt = window->attempt + 1};
    if (!rows || !wanted || !like.model)
        return false;
    for (size_t i = 0; i < count; i++) {
        Row row = rows_of(&table->rows)[i];
        wanted[i] = is_missing(plan, tables, &row);
        rows[i] = (Row){window_span(window, row.span), window_offset(window, row.key),
                        .core_end = window_offset(window, row.core_end),
                        .starts_group = row.starts_group};
    }
    if (!has_rows && !know_rows(plan, index, rows, count, wanted))
        return false;
    /* A model that declines all the rows that it is asked for again has its reason. */
    bool is_worth_it = window->attempt == 0 || (window->attempt == 1 && missing < count);
    return plan->is_fixed || !is_worth_it || !may_ask_by_text(plan, window, table) ||
           add_row_windows(plan, like, rows, count, wanted);
}

bool plan_follow_up(Plan *plan, Window *window, const Table *tables) {
    plan->bytes_done += body_bytes(window);
    if (window->kind == WINDOW_SAMPLE)
        return follow_sample(plan, window, tables);
    for (size_t i = 0; i < plan->config->table_count && window->kind != WINDOW_STRICT; i++)
        if (!ask_again(plan, window, tables, i))
            return false;
    return true;
}

/* An invoice is long by the count of its rows, whatever its other lines look like. */
static bool find_sample(const Plan *plan, TextSpan *sample, bool *failed) {
    enum { MANY_ROWS = 24, MANY_BYTES = 4000, SAMPLE_ROWS = 4 };
    const GrammarList *list = plan->config->tables[0];
    Buffer found = {0};
    size_t header = plan->config->table_count == 1 && is_line_item_list(list)
                        ? find_invoice_rows(plan, list, &found)
                        : 0;
    const Row *rows = rows_of(&found);
    size_t count = count_rows(&found);
    bool is_long =
        count >= MANY_ROWS ||
        (count >= MIN_PLANNED_ROWS &&
         count_printed(plan->text, (TextSpan){rows->key, rows[count - 1].span.end}) >= MANY_BYTES);
    if (is_long)
        *sample = (TextSpan){header, rows[SAMPLE_ROWS - 1].span.end};
    *failed = found.failed;
    buffer_free(&found);
    return count > 0 ? is_long : find_long_table(plan->text, plan->length, sample);
}

bool plan_start(Plan *plan) {
    enum { LINES_BEFORE_SAMPLE = 16 };
    TextSpan sample;
    bool failed = false;
    if (plan->is_fixed || plan->config->table_count == 0 || plan->config->compares_rows ||
        !find_sample(plan, &sample, &failed) || size_of(sample) > MAX_WINDOW_BYTES || failed)
        return !failed && add_whole(plan);
    if (is_on_image(plan, sample.start))
        return has_several_pages(plan) ? add_page_windows(plan, 1, true) : add_whole(plan);
    sample.start = line_above(plan->text, sample.start, LINES_BEFORE_SAMPLE);
    TextSpan title = find_title(plan->text, sample.start);
    sample.start =
        count_printed(plan->text, (TextSpan){title.end, sample.start}) > 0 ? sample.start : 0;
    return add_window(plan, (Window){WINDOW_SAMPLE, &title, .carried = 1}, &sample, 1);
}

Window *plan_take(Plan *plan) {
    Window *window = plan->pending;
    plan->pending = window ? window->next : NULL;
    return window;
}

static bool is_one_page(const Plan *plan, const Window *window) {
    return window->kind == WINDOW_WHOLE ? !has_several_pages(plan) : window->image_count == 1;
}

/* One page is not cut, since each part would have all of it in the image. It goes without its
 * text. */
static bool split_pages(Plan *plan, Window like) {
    size_t half = like.image_count / 2;
    if (is_one_page(plan, &like)) {
        like.hides_text = true;
        return add_window(plan, like, like.spans + like.carried, 1);
    }
    if (like.kind == WINDOW_WHOLE)
        return add_page_windows(plan, like.image_count - half, true);
    return add_image_window(plan, like, like.images, half) &&
           add_image_window(plan, like, like.images + half, like.image_count - half);
}

bool plan_can_split(const Plan *plan, const Window *window) {
    if (window->image_count > 0)
        return !plan->is_fixed && window->kind != WINDOW_STRICT &&
               (!is_one_page(plan, window) ||
                (!window->hides_text && count_printed(plan->text, window_body(window)) > 0));
    bool is_one_row = window->kind == WINDOW_ROWS && window->span_count == window->carried + 1;
    return !plan->is_fixed && window->kind != WINDOW_STRICT &&
           (window->carried > 0 || (!is_one_row && body_bytes(window) >= MIN_SPLIT_BYTES));
}

bool plan_split(Plan *plan, const Window *window) {
    const TextSpan *body = window->spans + window->carried;
    size_t count = window->span_count - window->carried, bytes = body_bytes(window);
    Window like = *window;
    plan->bytes_planned -= bytes;
    if (window->kind == WINDOW_SAMPLE)
        return add_whole(plan);
    if (window->image_count > 0)
        return split_pages(plan, like);
    like.kind = window->kind == WINDOW_WHOLE ? WINDOW_TEXT : window->kind;
    size_t limit = BYTES_PER_TOKEN * (plan->config->context - plan->config->prefix_tokens) / 2;
    if (window->kind == WINDOW_WHOLE &&
        (bytes > MAX_WINDOW_BYTES || count_printed(plan->text, *body) > limit))
        return add_text_windows(plan, like, body, 1);
    if (count > 1)
        return add_window(plan, like, body, count / 2) &&
               add_window(plan, like, body + count / 2, count - count / 2);
    if (window->kind == WINDOW_ROWS || bytes < MIN_SPLIT_BYTES) {
        like.carried = 0;
        return add_window(plan, like, body, 1);
    }
    size_t cut =
        find_cut(plan->text, (TextSpan){body->start + bytes / 4, body->start + bytes * 3 / 5});
    return add_window(plan, like, &(TextSpan){body->start, cut}, 1) &&
           add_window(plan, like, &(TextSpan){cut, body->end}, 1);
}

bool plan_add_strict(Plan *plan) {
    const Window *first = NULL;
    for (const Window *window = plan->first; window; window = window->next)
        if (window->value && window->kind == WINDOW_TEXT &&
            (!first || window_body(window).start < window_body(first).start))
            first = window;
    return !first || add_window(plan,
                                (Window){WINDOW_STRICT, first->spans, .carried = first->carried,
                                         .images = first->images, .image_count = first->image_count,
                                         .hides_text = first->hides_text},
                                first->spans + first->carried, first->span_count - first->carried);
}

void plan_free(Plan *plan) {
    arena_free(&plan->arena);
    buffer_free(&plan->known_rows);
    plan->first = plan->last = plan->pending = NULL;
}
