/* Lays out the review page. Records may come from a file, so no part of one is trusted. */
#include "cli/output/html/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/embed.h"
#include "base/search.h"
#include "base/utf8.h"
#include "cli/common/text.h"

EMBED_TEXT(page_css, "cli/output/html/assets/page.css");

/* Below this a value is coloured as worth a look. */
static const double SURE = 0.9;

typedef enum { CONCERN_BAD, CONCERN_UNSURE, CONCERN_NONE } Concern;
static const char *const concern_classes[] = {"bad", "unsure", "sure"};

/* Both documents and values are sorted by this. */
typedef struct {
    int group; /* failed, then different from golden, then the rest */
    double confidence;
    size_t order;
} Rank;

typedef struct {
    Rank rank;
    size_t start, length; /* in page->html */
} Section;

typedef struct {
    Rank rank;
    const char *pointer;
    const Json *value, *evidence; /* either may be NULL */
    const Difference *difference;
    Concern concern;
    size_t start, end; /* of its span, in code points and then in bytes; end is 0 without one */
    size_t mark;       /* from 1, if it is highlighted */
} Row;

typedef struct {
    const PageItem *item;
    size_t number;
    Arena arena;
    Buffer pointer, row_list;
    Row *rows;
    size_t count;
    Mark *marks; /* beside the rows, once those are ranked */
    ShownPages shown;
    bool text_changed;
} View;

static int by_rank(const void *first, const void *second) {
    const Rank *a = first, *b = second;
    if (a->group != b->group)
        return a->group - b->group;
    if (a->confidence != b->confidence)
        return a->confidence < b->confidence ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int by_start(const void *first, const void *second) {
    const Row *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static void write_text(Buffer *out, const char *text) {
    text_write_markup(out, text, strlen(text));
}

static double number_or(const Json *value, double otherwise) {
    return value && value->type == JSON_NUMBER ? strtod(value->text, NULL) : otherwise;
}

static void write_stated(Buffer *out, const Json *stated) {
    if (!stated || stated->type != JSON_STRING)
        return;
    buffer_add_text(out, "<br><span class=\"dim\">XML:</span> <bdi>");
    write_text(out, stated->text);
    buffer_add_text(out, "</bdi>");
}

static void write_message(Buffer *out, const Json *warning) {
    Buffer message = {0};
    if (record_describe_warning(&message, warning)) {
        buffer_add_text(out, " <small class=\"dim\">");
        write_text(out, must_data(&message));
        buffer_add_text(out, "</small>");
    }
    buffer_free(&message);
}

/* Writes a tag for each warning about that place, unless `out` is NULL. Gives their number. */
static size_t write_warnings(Buffer *out, const Json *warnings, const char *pointer) {
    size_t count = 0;
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        const Json *code = json_get(&warnings->items[i], "code");
        if (!json_is_text(json_get(&warnings->items[i], "pointer"), pointer) || !code ||
            code->type != JSON_STRING)
            continue;
        count++;
        if (out) {
            const Json *message = json_get(&warnings->items[i], "message");
            buffer_add_text(out, " <span class=\"tag unsure");
            if (message && message->type == JSON_STRING) {
                buffer_add_text(out, "\" title=\"");
                write_text(out, message->text);
            }
            buffer_add_text(out, "\">");
            write_text(out, code->text);
            buffer_add_text(out, "</span>");
            write_stated(out, json_get(&warnings->items[i], "xml_value"));
            write_message(out, &warnings->items[i]);
        }
    }
    return count;
}

static void add_row(View *view, const char *pointer, const Json *value,
                    const Difference *difference) {
    const Record *record = view->item->record;
    Row row = {
        .pointer = must_copy(&view->arena, pointer), .value = value, .difference = difference};
    row.evidence = value ? json_get(record->evidence, pointer) : NULL;
    row.rank =
        (Rank){!difference, number_or(json_get(row.evidence, "confidence"), INFINITY), view->count};
    bool unsure = row.rank.confidence < SURE || write_warnings(NULL, record->warnings, pointer);
    row.concern = difference ? CONCERN_BAD : unsure ? CONCERN_UNSURE : CONCERN_NONE;

    const Json *span = json_get(row.evidence, "span");
    if (span && span->count == 2 && view->item->text) {
        double before = (double)view->item->text_start;
        double start = number_or(&span->items[0], -1) - before;
        double end = number_or(&span->items[1], -1) - before;
        if (start >= 0 && start < end && end <= (double)view->item->text_length) {
            row.start = (size_t)start;
            row.end = (size_t)end;
        } else {
            view->text_changed |= start != end;
        }
    }
    must_push(&view->row_list, &row, sizeof row);
    view->rows = (Row *)view->row_list.data;
    view->count++;
}

static const Difference *find_difference(const PageItem *item, const char *pointer) {
    const Difference *all = item->differences;
    size_t count = item->difference_count;
    for (size_t i = PARTITION_POINT(d, count, strcmp(all[d].pointer, pointer) < 0);
         i < count && strcmp(all[i].pointer, pointer) == 0; i++)
        if (!all[i].is_absent)
            return &all[i];
    return NULL;
}

/* A leaf has a row, and so has an array or object about which there is something to say. */
static void add_rows(View *view, const Json *value) {
    const PageItem *item = view->item;
    const char *pointer = must_data(&view->pointer);
    const Difference *difference = find_difference(item, pointer);
    if (value->count == 0 || difference ||
        (*pointer && write_warnings(NULL, item->record->warnings, pointer)))
        add_row(view, pointer, value, difference);

    size_t length = view->pointer.length;
    for (size_t i = 0; i < value->count; i++) {
        if (value->items[i].key)
            json_write_pointer_step(&view->pointer, value->items[i].key,
                                    value->items[i].key_length);
        else
            buffer_printf(&view->pointer, "/%zu", i);
        add_rows(view, &value->items[i]);
        buffer_truncate(&view->pointer, length);
    }
}

static size_t skip_characters(const PageItem *item, size_t at, size_t count) {
    for (; count > 0 && at < item->text_length; count--)
        utf8_next(item->text, item->text_length, &at);
    return at;
}

/* Turns the spans into bytes, and checks that they still hold what the evidence quotes. */
static void locate_spans(View *view) {
    const PageItem *item = view->item;
    qsort(view->rows, view->count, sizeof(Row), by_start);
    size_t characters = 0, at = 0;
    for (Row *row = view->rows; row < view->rows + view->count; row++) {
        if (row->end == 0)
            continue;
        at = skip_characters(item, at, row->start - characters);
        characters = row->start;
        row->end = skip_characters(item, at, row->end - row->start);
        row->start = at;
        const Json *quoted = json_get(row->evidence, "text");
        view->text_changed |= !quoted || quoted->type != JSON_STRING ||
                              quoted->length != row->end - at ||
                              memcmp(quoted->text, item->text + at, quoted->length) != 0;
    }
}

/* An HTML parser would change a carriage return, and move the spans that the editor is given. */
static void write_passage(Buffer *out, const char *text, size_t start, size_t end) {
    for (size_t at = start; at < end; at++) {
        if (text[at] != '\f' && text[at] != '\r')
            continue;
        text_write_markup(out, text + start, at - start);
        buffer_add_text(out, text[at] == '\f' ? "<span class=\"break\"></span>" : "&#13;");
        start = at + 1;
    }
    text_write_markup(out, text + start, end - start);
}

/* The rows are in the order of their spans. Spans that overlap share one mark. */
static void write_document(View *view, Buffer *out) {
    const PageItem *item = view->item;
    buffer_add_text(out, "<pre>\n");
    size_t at = 0, marks = 0;
    for (Row *row = view->rows, *last = row + view->count; !view->text_changed && row < last;) {
        if (row->end == 0) {
            row++;
            continue;
        }
        write_passage(out, item->text, at, row->start);
        size_t start = row->start;
        Concern concern = CONCERN_NONE;
        buffer_printf(out, "<mark id=\"d%zum%zu\" title=\"", view->number, ++marks);
        for (at = row->end; row < last && row->start < at; row++) {
            if (row->end == 0)
                continue;
            at = row->end > at ? row->end : at;
            concern = row->concern < concern ? row->concern : concern;
            row->mark = marks;
            write_text(out, row->pointer);
            buffer_add_text(out, " ");
        }
        buffer_printf(out, "\" class=\"%s\">", concern_classes[concern]);
        write_passage(out, item->text, start, at);
        buffer_add_text(out, "</mark>");
    }
    write_passage(out, item->text, at, item->text_length);
    buffer_add_text(out, "</pre>\n");
}

static void write_value(Buffer *out, const Json *value) {
    bool absent = !value || value->type == JSON_NULL;
    Buffer text = {0};
    if (absent)
        buffer_add_text(&text, "null");
    else if (value->type == JSON_STRING && value->length > 0)
        buffer_add(&text, value->text, value->length);
    else
        json_write_spaced(&text, value);
    buffer_printf(out, "<bdi class=\"%s\">", absent ? "dim" : "value");
    text_write_markup(out, must_data(&text), text.length);
    buffer_add_text(out, "</bdi>");
    buffer_free(&text);
}

static void write_row(const View *view, const Row *row, Buffer *out) {
    buffer_add_text(out, "<tr><th scope=\"row\">");
    write_text(out, *row->pointer ? row->pointer + 1 : "value");
    buffer_add_text(out, "</th><td>");
    write_value(out, row->value);
    if (row->value && *row->pointer)
        write_warnings(out, view->item->record->warnings, row->pointer);
    if (row->difference) {
        buffer_printf(out, "<br><span class=\"tag bad\">%s</span> expected ",
                      row->difference->kind);
        write_value(out, row->difference->expected);
    }
    buffer_add_text(out, "</td><td class=\"figure\">");
    if (isfinite(row->rank.confidence))
        buffer_printf(out, "<span class=\"tag %s\">%.2f</span>",
                      row->rank.confidence < SURE ? "unsure" : "sure", row->rank.confidence);
    buffer_add_text(out, "</td><td class=\"figure\">");
    double line = number_or(json_get(row->evidence, "line"), 0);
    size_t index = (size_t)(row - view->rows);
    if (view->marks[index].is_drawn)
        buffer_printf(out, "<a href=\"#d%zub%zu\">", view->number, index);
    else if (row->mark)
        buffer_printf(out, "<a href=\"#d%zum%zu\">", view->number, row->mark);
    if (line > 0)
        buffer_printf(out, "page %.0f, line %.0f", number_or(json_get(row->evidence, "page"), 1),
                      line);
    buffer_printf(out, "%s</td></tr>\n", row->mark || view->marks[index].is_drawn ? "</a>" : "");
}

static void place_marks(View *view) {
    view->marks = must_alloc(&view->arena, view->count, sizeof(Mark));
    for (size_t i = 0; i < view->count; i++) {
        const Row *row = &view->rows[i];
        view->marks[i] =
            (Mark){row->pointer, concern_classes[row->concern],
                   .needs_look = row->concern != CONCERN_NONE, .confidence = row->rank.confidence};
        if (!view->item->text || view->text_changed)
            continue;
        mark_place(&view->marks[i], row->evidence);
        view->marks[i].start = row->start;
        view->marks[i].end = row->end;
    }
}

/* Below images the text is folded, unless it shows values that they lack. */
static void write_pane(const View *view, const Buffer *figures, const char *text, Buffer *out) {
    if (figures->length == 0) {
        buffer_add_text(out, text);
        return;
    }
    bool is_needed = false;
    for (size_t i = 0; i < view->count; i++)
        is_needed |= view->rows[i].mark && !view->marks[i].is_drawn;
    buffer_add_text(out, "<div class=\"pages\">\n");
    buffer_add(out, figures->data, figures->length);
    buffer_printf(out, "<details%s><summary>The text that was read</summary>%s</details></div>\n",
                  is_needed ? " open" : "", text);
}

/* Gives the rank of the value that most needs a look. */
static Rank write_values(View *view, Images *images, Buffer *out) {
    const PageItem *item = view->item;
    add_rows(view, item->record->data);
    for (size_t i = 0; i < item->difference_count; i++)
        if (item->differences[i].is_absent)
            add_row(view, item->differences[i].pointer, NULL, &item->differences[i]);
    Buffer document = {0};
    if (item->text) {
        locate_spans(view);
        write_document(view, &document);
    } else {
        buffer_add_text(&document, "<p class=\"dim\">The document cannot be read from here.</p>\n");
    }
    qsort(view->rows, view->count, sizeof(Row), by_rank);
    place_marks(view);
    Buffer figures = {0};
    view->shown =
        images_write(images, item->document, view->number, view->marks, view->count, &figures);
    must_data(&figures);
    buffer_add_text(out, "<div><table>\n<thead><tr><th>Field</th><th>Value</th><th>Confidence</th>"
                         "<th>Found at</th></tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < view->count; i++)
        write_row(view, &view->rows[i], out);
    buffer_add_text(out, "</tbody></table>");
    if (view->text_changed)
        buffer_add_text(out, "<p class=\"unsure\">The document has changed since it was read, so "
                             "nothing is highlighted.</p>");
    buffer_add_text(out, "</div>\n");
    write_pane(view, &figures, must_data(&document), out);
    buffer_free(&figures);
    buffer_free(&document);
    return view->rows[0].rank;
}

static void write_failure(View *view, Images *images, Buffer *out) {
    const PageItem *item = view->item;
    buffer_add_text(out, "<p><span class=\"tag bad\">");
    write_text(out, item->record->error_code);
    buffer_add_text(out, "</span> ");
    write_text(out, item->record->error_message);
    buffer_add_text(out, "</p>\n");
    if (!item->text || item->text_length == 0)
        return;
    Buffer document = {0}, figures = {0};
    write_document(view, &document);
    view->shown = images_write(images, item->document, view->number, NULL, 0, &figures);
    must_data(&figures);
    write_pane(view, &figures, must_data(&document), out);
    buffer_free(&figures);
    buffer_free(&document);
}

bool page_wants_images(const Page *page, const Record *record, bool differs) {
    const Json *evidence = record->evidence;
    bool has_box = false, needs_look = differs || record->warnings;
    for (size_t i = 0; evidence && i < evidence->count; i++) {
        has_box |= json_get(&evidence->items[i], "box") != NULL;
        needs_look |= number_or(json_get(&evidence->items[i], "confidence"), 1) < SURE;
    }
    return (has_box || !record->data) &&
           images_have_room(&page->images, needs_look || !record->data);
}

static void write_pages(Buffer *out, const Json *pages) {
    if (!pages || pages->count == 0)
        return;
    buffer_printf(out, " <small class=\"dim\">%s %.0f", pages->count > 1 ? "pages" : "page",
                  number_or(pages->items, 0));
    if (pages->count > 1)
        buffer_printf(out, " to %.0f", number_or(&pages->items[pages->count - 1], 0));
    buffer_add_text(out, "</small>");
}

void page_add(Page *page, const PageItem *item) {
    const Record *record = item->record;
    Buffer *out = &page->html;
    View view = {.item = item, .number = page->sections.length / sizeof(Section)};
    Section section = {.rank = {.group = -1}, .start = out->length};
    buffer_printf(out, "<section id=\"d%zu\">\n<h2>", view.number);
    write_text(out, item->name);
    write_pages(out, record->pages);
    write_warnings(out, record->warnings, "");
    buffer_add_text(out, "</h2>\n");
    if (record->data)
        section.rank = write_values(&view, &page->images, out);
    else
        write_failure(&view, &page->images, out);
    editor_add(&page->editor, item, view.marks, view.count, &view.shown);
    buffer_add_text(out, "</section>\n");
    must_data(out);
    section.rank.order = view.number;
    section.length = out->length - section.start;
    must_push(&page->sections, &section, sizeof section);
    page->failed += !record->data;
    page->warned += record->warnings != NULL;
    buffer_free(&view.pointer);
    buffer_free(&view.row_list);
    arena_free(&view.arena);
}

void page_write(Page *page, const char *summary, Buffer *out) {
    Section *sections = (Section *)must_data(&page->sections);
    size_t count = page->sections.length / sizeof *sections;
    qsort(sections, count, sizeof *sections, by_rank);
    buffer_add_text(out,
                    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<title>Extracted values</title>\n");
    editor_write_head(out);
    buffer_printf(out,
                  "<style>\n%s</style>\n</head>\n<body>\n"
                  "<header>\n<h1>Extracted values</h1>\n<p>Documents: %zu. Failed: %zu. With "
                  "warnings: %zu. <span class=\"dim\">The least certain come first.</span></p>\n",
                  page_css, count, page->failed, page->warned);
    buffer_printf(out, "%s</header>\n<main>\n", summary);
    if (page->images.left_out > 0)
        buffer_printf(out,
                      "<p id=\"left-out\" class=\"dim\">Pages shown only as text, to limit this "
                      "file's size: %zu.</p>\n",
                      page->images.left_out);
    for (size_t i = 0; i < count; i++)
        buffer_add(out, page->html.data + sections[i].start, sections[i].length);
    buffer_add_text(out, "</main>\n<footer class=\"dim\">extract " EXTRACT_VERSION "</footer>\n");
    editor_write_body(&page->editor, &page->html, out);
    buffer_add_text(out, "</body>\n</html>\n");
}

void page_free(Page *page) {
    images_free(&page->images);
    editor_free(&page->editor);
    buffer_free(&page->html);
    buffer_free(&page->sections);
}

const char *page_style(void) {
    return page_css;
}
