/* Sizes are counted in printed bytes, which need no tokenizer. A window that turns out to have too
 * many tokens is split. */
#include "extraction/windows/plan.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/rows/items/invoice.h"
#include "extraction/windows/cuts.h"

enum {
    MIN_PLANNED_ROWS = 6, /* with fewer, a document is read as a whole */
    WINDOW_ROW_COUNT = 16,
    WINDOW_ROW_BYTES = 2000,
    MAX_WINDOW_TOKENS = 4096, /* of text: attention costs more and finds less in a longer one */
    BYTES_PER_TOKEN = 3,
    MAX_WINDOW_BYTES = 1 << 20, /* with white space */
    MIN_SPLIT_BYTES = 64,
    MAX_CARRIED = 3,
    MAX_WINDOW_IMAGES = 8,
    MAX_COMPARED_IMAGES = 64, /* of a document whose rows are ranked or grouped */
};

static size_t size_of(TextSpan span) {
    return span.end - span.start;
}

static size_t body_bytes(const Window *window) {
    size_t bytes = 0;
    for (size_t i = window->carried; i < window->span_count; i++)
        bytes += size_of(window->spans[i]);
    return bytes;
}

/* `like` has the carried spans, of which those are kept that come before the body and in order. */
static bool add_window(Plan *plan, Window like, const TextSpan *body, size_t count) {
    size_t printed = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        printed += count_printed(plan->text, body[i]);
    if (printed == 0 && like.kind != WINDOW_WHOLE && like.image_count == 0)
        return true;
    Window *window = arena_alloc(&plan->arena, 1, sizeof *window);
    TextSpan *spans = arena_alloc(&plan->arena, like.carried + count, sizeof *spans);
    if (!window || !spans)
        return false;
    for (size_t i = 0; i < like.carried; i++) {
        TextSpan span = like.spans[i];
        span.start =
            kept > 0 && span.start <= spans[kept - 1].end ? spans[kept - 1].end + 1 : span.start;
        if (span.start < span.end && span.end < body->start)
            spans[kept++] = span;
    }
    memcpy(spans + kept, body, count * sizeof *body);
    *window = (Window){like.kind,
                       spans,
                       kept + count,
                       kept,
                       like.table,
                       like.model,
                       like.attempt,
                       .failures = like.failures,
                       .images = like.images,
                       .image_count = like.image_count,
                       .hides_text = like.hides_text};
    *(plan->first ? &plan->last->next : &plan->first) = window;
    plan->last = window;
    plan->pending = plan->pending ? plan->pending : window;
    plan->bytes_planned += body_bytes(window);
    return true;
}

/* A window of text that starts within a table is given the table's header. */
static bool add_text_window(Plan *plan, Window like, const Buffer *body) {
    const TextSpan *spans = (const void *)body->data;
    if (body->failed || body->length == 0)
        return !body->failed;
    size_t table = find_table_start(plan->text, plan->length, spans->start);
    like.carried = table < spans->start && !like.model;
    TextSpan header = like.carried ? find_header(plan->text, table) : (TextSpan){0};
    like.spans = &header;
    return add_window(plan, like, spans, body->length / sizeof *spans);
}

/* The offset at which the text from `start` on has `printed` such bytes, or `end`. */
static size_t advance(const char *text, size_t start, size_t end, size_t printed) {
    size_t at = start;
    for (; at < end && printed > 0 && at - start < MAX_WINDOW_BYTES; at++)
        printed -= (unsigned char)text[at] > ' ';
    return at;
}

static size_t window_tokens(const Plan *plan) {
    size_t tokens = (plan->config->context - plan->config->prefix_tokens) / 2;
    return tokens < MAX_WINDOW_TOKENS ? tokens : MAX_WINDOW_TOKENS;
}

static bool add_text_windows(Plan *plan, Window like, const TextSpan *spans, size_t count) {
    size_t limit = BYTES_PER_TOKEN * window_tokens(plan);
    Buffer body = {0};
    size_t room = limit, bytes = 0;
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        for (TextSpan span = spans[i]; span.start < span.end && ok;) {
            size_t end = advance(plan->text, span.start, span.end, room);
            bool is_full = end < span.end || bytes > MAX_WINDOW_BYTES;
            if (end < span.end)
                end = room < limit / 2
                          ? span.start
                          : find_cut(plan->text, (TextSpan){(span.start + end) / 2, end});
            TextSpan part = {span.start, end};
            buffer_add(&body, &part, end > span.start ? sizeof part : 0);
            size_t printed = count_printed(plan->text, part);
            room -= printed < room ? printed : room;
            bytes += size_of(part);
            span.start = end;
            if (is_full) {
                ok = add_text_window(plan, like, &body);
                buffer_truncate(&body, 0);
                room = limit, bytes = 0;
            }
        }
    }
    ok = ok && add_text_window(plan, like, &body);
    buffer_free(&body);
    return ok;
}

static int compare_with_image(const void *offset, const void *image) {
    TextSpan span = ((const WindowImage *)image)->span;
    return (*(const size_t *)offset >= span.end) - (*(const size_t *)offset < span.start);
}

static bool is_on_image(const Plan *plan, size_t offset) {
    return plan->image_count > 0 && bsearch(&offset, plan->images, plan->image_count,
                                            sizeof *plan->images, compare_with_image);
}

static bool add_image_window(Plan *plan, Window like, const WindowImage *images, size_t count) {
    TextSpan span = {images->span.start, images[count - 1].span.end};
    like.kind = WINDOW_TEXT;
    like.images = images;
    like.image_count = count;
    like.hides_text |= plan->config->pages == EXTRACT_PAGES_IMAGE;
    return add_text_window(plan, like, &(Buffer){(char *)&span, .length = sizeof span});
}

/* How many of the pages from `first` on go together, at most `most`. */
static size_t count_neighbours(const Plan *plan, size_t first, size_t most) {
    size_t count = 0, tokens = 0;
    for (const WindowImage *page = plan->images + first;
         count < most && first + count < plan->image_count; page++, count++) {
        tokens += page->tokens;
        if (plan->config->pages != EXTRACT_PAGES_IMAGE)
            tokens += count_printed(plan->text, page->span) / BYTES_PER_TOKEN;
        if (count > 0 &&
            (tokens > window_tokens(plan) ||
             count_printed(plan->text, (TextSpan){page[-1].span.end, page->span.start}) > 0))
            break;
    }
    return count;
}

/* Windows of at most `most` images, and with `has_rest` others for the text between them. */
static bool add_page_windows(Plan *plan, size_t most, bool has_rest) {
    const Window like = {.kind = WINDOW_TEXT};
    TextSpan rest = {0};
    for (size_t i = 0, count; i < plan->image_count; i += count) {
        count = count_neighbours(plan, i, most);
        rest.end = plan->images[i].span.start;
        if (!add_text_windows(plan, like, &rest, has_rest) ||
            !add_image_window(plan, like, &plan->images[i], count))
            return false;
        rest.start = plan->images[i + count - 1].span.end;
    }
    rest.end = plan->length;
    return add_text_windows(plan, like, &rest, has_rest);
}

static bool add_whole(Plan *plan) {
    size_t most = plan->config->compares_rows ? MAX_COMPARED_IMAGES : MAX_WINDOW_IMAGES;
    if (plan->image_count > most && !plan->is_fixed)
        return add_page_windows(plan, MAX_WINDOW_IMAGES, true);
    Window like = {WINDOW_WHOLE, .images = plan->images, .image_count = plan->image_count,
                   .hides_text = plan->config->pages == EXTRACT_PAGES_IMAGE};
    return add_window(plan, like, &(TextSpan){0, plan->length}, 1);
}

/* Whether the document is more than one page with an image. */
static bool has_several_pages(const Plan *plan) {
    return plan->image_count != 1 || count_printed(plan->text, (TextSpan){0, plan->length}) >
                                         count_printed(plan->text, plan->images->span);
}

/* The last lines before a row that belong to no row, as a section's heading does. */
static TextSpan heading_before(const Plan *plan, const Row *row, TextSpan otherwise) {
    size_t start = line_above(plan->text, row->span.start, 1);
    TextSpan line = line_around(plan->text, plan->length, start);
    LineLexemes lexemes;
    line_cut(plan->text, line, &lexemes);
    bool is_heading = start >= row[-1].core_end && !span_holds(row[-1].tail, start) &&
                      line_kind(plan->text, &lexemes) == LINE_OTHER;
    return is_heading ? find_header(plan->text, row->span.start) : otherwise;
}

/* Of all the table's `rows`, those that are `wanted`. */
static bool add_row_windows(Plan *plan, Window like, const Row *rows, size_t count,
                            const bool *wanted) {
    size_t most = like.attempt == 0   ? WINDOW_ROW_COUNT
                  : like.attempt == 1 ? WINDOW_ROW_COUNT / 4
                                      : 1;
    TextSpan body[3 * WINDOW_ROW_COUNT], carried[MAX_CARRIED] = {0}, heading = {0};
    bool is_block = like.model->pattern.lines_above + like.model->pattern.lines_below >= 2;
    bool finds_headings = like.carried == 0 && !is_block;
    size_t header_end = like.carried > 0 ? like.spans[like.carried - 1].end : 0;
    if (like.carried == 0) {
        carried[0] = find_title(plan->text, rows->span.start);
        carried[1] = find_header(plan->text, rows->span.start);
        header_end = carried[1].end;
        like.spans = carried;
        like.carried = MAX_CARRIED;
    }
    size_t spans = 0, taken = 0, bytes = 0;
    for (size_t i = 0; i <= count; i++) {
        size_t more = i < count ? count_printed(plan->text, rows[i].span) : 0;
        if (i > 0 && i < count && finds_headings)
            heading = heading_before(plan, &rows[i], heading);
        bool has_new_heading = heading.start != carried[2].start;
        if (taken > 0 &&
            (i == count || taken == most || bytes + more > WINDOW_ROW_BYTES || has_new_heading)) {
            if (!add_window(plan, like, body, spans))
                return false;
            spans = taken = bytes = 0;
        }
        carried[2] = heading;
        if (i == count || !wanted[i])
            continue;
        /* A statement may print a date only once for all the rows of its day. */
        if (!is_block) {
            body[spans] = find_date_above(plan->text, rows[i].span,
                                          spans > 0 ? body[spans - 1].end : header_end);
            spans += body[spans].end > 0;
        }
        body[spans] = rows[i].span;
        body[spans++].end += is_block && plan->text[rows[i].span.end] == '\n'; /* a blank line */
        if (rows[i].tail.end > 0)
            body[spans++] = rows[i].tail;
        taken++;
        bytes += more;
    }
    return true;
}

/* Whether the line was met lately, as a page's header or footer has been. */
static bool is_seen(const LineLexemes *line, uint64_t *seen, size_t count) {
    uint64_t hash = 1;
    for (size_t i = 0; i < line->count; i++)
        hash = (hash ^ line->items[i].hash) * 0x9E3779B97F4A7C15U;
    uint64_t *slot = &seen[(hash >> 32) % count];
    bool was_there = *slot == hash && line->count < MAX_LINE_LEXEMES;
    *slot = hash;
    return was_there;
}

/* All that is no row, less what each page repeats between rows. */
static bool add_remainder(Plan *plan, Window like, const Row *rows, size_t count) {
    enum { SEEN_LINES = 256 };
    uint64_t seen[SEEN_LINES] = {0};
    Buffer spans = {0};
    TextSpan span = {0};
    for (size_t i = 0; i <= count; i++) {
        size_t at = i > 0 ? rows[i - 1].core_end : 0,
               end = i < count ? rows[i].span.start : plan->length;
        while (at < end) {
            TextSpan line = line_next(plan->text, end, &at);
            LineLexemes lexemes;
            line_cut(plan->text, line, &lexemes);
            LineKind kind = line_kind(plan->text, &lexemes);
            bool is_furniture = kind == LINE_PAGE_NUMBER ||
                                (is_seen(&lexemes, seen, SEEN_LINES) &&
                                 (line_is_summary(kind) || !line_has(&lexemes, LEXEME_DECIMAL)));
            if ((i > 0 && (kind == LINE_BLANK || (i < count && is_furniture))) ||
                is_on_image(plan, line.start))
                continue;
            if (line.start > span.end + strlen("\r\n")) {
                buffer_add(&spans, &span, sizeof span);
                span.start = line.start;
            }
            span.end = line.end;
        }
    }
    bool ok = buffer_add(&spans, &span, sizeof span) &&
              add_text_windows(plan, like, (const void *)spans.data, spans.length / sizeof span);
    buffer_free(&spans);
    return ok;
}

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
