/* Joins the windows' items of one list in the order of the document. */
#include <stdlib.h>

#include "extraction/merge/merger.h"
#include "extraction/windows/cuts.h"

typedef struct {
    const Json *value;
    const Window *window;
    LeafRun leaves;
    size_t place; /* an item without one takes that of the item before it */
    size_t order; /* in which it was gathered */
    bool is_row;  /* so that an equal value elsewhere is another item */
    bool is_found, is_duplicate;
} Entry;

static int compare_sizes(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int by_place(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return a->place != b->place ? compare_sizes(a->place, b->place)
                                : compare_sizes(a->order, b->order);
}

static int by_order(const void *left, const void *right) {
    return compare_sizes(((const Entry *)left)->order, ((const Entry *)right)->order);
}

static int by_value(const void *left, const void *right) {
    int order = json_compare(((const Entry *)left)->value, ((const Entry *)right)->value);
    return order ? order : by_place(left, right);
}

static const WindowList *places_of(const Merger *merger, const GrammarList *list, Answered answer) {
    const JobConfig *config = merger->plan->config;
    for (size_t i = 0; i < config->table_count; i++)
        if (config->tables[i] == list && answer.window->lists[i].count == answer.value->count)
            return &answer.window->lists[i];
    return NULL;
}

/* The line at the offset, or the near part of a very long one. */
static TextSpan line_near(const Plan *plan, size_t offset) {
    enum { REACH = 4096 };
    size_t from = offset > REACH ? offset - REACH : 0;
    size_t end = plan->length - offset > REACH ? offset + REACH : plan->length;
    TextSpan line = line_around(plan->text + from, end - from, offset - from);
    return (TextSpan){from + line.start, from + line.end};
}

static void gather(Merger *merger, const GrammarList *list, Answered answer, Buffer *entries) {
    const Plan *plan = merger->plan;
    const WindowList *places = places_of(merger, list, answer);
    LeafRun rest = window_leaves(merger, answer.window);
    size_t length = merger->pointer.length, place = window_body(answer.window).start;
    for (size_t i = 0; i < answer.value->count && buffer_printf(&merger->pointer, "/%zu", i); i++) {
        Entry entry = {&answer.value->items[i], answer.window,
                       leaves_below(rest, merger->pointer.data, merger->pointer.length),
                       .order = entries->length / sizeof entry};
        buffer_truncate(&merger->pointer, length);
        rest.count -= (size_t)(entry.leaves.first + entry.leaves.count - rest.first);
        rest.first = entry.leaves.first + entry.leaves.count;
        size_t own = places ? places->items[i].place : NO_PLACE;
        for (size_t j = 0; j < entry.leaves.count && own == NO_PLACE && !places; j++)
            own = entry.leaves.first[j]->found ? entry.leaves.first[j]->start_byte : own;
        entry.is_found = own != NO_PLACE;
        entry.place = place = own == NO_PLACE ? place : own;
        entry.is_row = own != NO_PLACE && ((places && places->items[i].is_on_row) ||
                                           entry.value->type == JSON_NUMBER ||
                                           is_table_line(plan->text, line_near(plan, own)));
        /* Windows share no page, so an item that OCR lacks is that page's own. */
        entry.is_row |= places && own == NO_PLACE && window_shows_scan(answer.window);
        bool keeps_all = merger->mode == MERGE_STRICT && answer.window->kind != WINDOW_ROWS;
        if (!places || !places->items[i].is_dropped || keeps_all)
            buffer_add(entries, &entry, sizeof entry);
    }
}

/* Equal rows are legal. A name that several windows mention is one item. */
static void mark_duplicates(Entry *entries, size_t count, bool is_unique) {
    qsort(entries, count, sizeof *entries, by_value);
    for (size_t i = 1, first = 0; i < count; i++) {
        if (json_compare(entries[i].value, entries[first].value) != 0) {
            first = i;
            continue;
        }
        const Entry *rival = entries[i].is_row ? &entries[i - 1] : &entries[first];
        bool is_name = !entries[i].is_row && entries[i].value->type == JSON_STRING &&
                       entries[i].window->kind == WINDOW_TEXT && entries[i].is_found;
        entries[i].is_duplicate = is_unique || is_name ||
                                  (entries[i].window != rival->window &&
                                   (!entries[i].is_row || entries[i].place == rival->place));
    }
}

void merge_list(Merger *merger, const GrammarList *list, const Answered *answers, size_t count) {
    Buffer storage = {0};
    size_t lists = 0, kept = 0, length = merger->pointer.length;
    for (size_t i = 0; i < count; i++) {
        bool is_spare = answers[i].window->kind == WINDOW_STRICT && merger->mode == MERGE_BEST;
        if (answers[i].value->type == JSON_ARRAY && answers[i].value->count > 0 && !is_spare) {
            gather(merger, list, answers[i], &storage);
            lists++;
        }
    }
    merger->failed |= storage.failed;
    Entry *entries = (Entry *)(void *)storage.data;
    size_t total = storage.length / sizeof *entries, most = list ? list->max_items : SIZE_MAX;
    if (total > 0) {
        mark_duplicates(entries, total, list && list->is_unique);
        /* One window's own order stands, since the schema may have asked for it. */
        qsort(entries, total, sizeof *entries, lists > 1 ? by_place : by_order);
    }
    for (size_t i = 0; i < total; i++)
        if (!entries[i].is_duplicate)
            entries[kept++] = entries[i];
    merger_add_own_leaf(merger, answers, count, kept == 0, kept > most);
    buffer_add_text(merger->json, "[");
    for (size_t i = 0; i < kept && i < most && buffer_printf(&merger->pointer, "/%zu", i); i++) {
        buffer_add(merger->json, ",", i > 0);
        json_write(merger->json, entries[i].value);
        merger_add_leaves(merger, entries[i].leaves);
        buffer_truncate(&merger->pointer, length);
    }
    buffer_add_text(merger->json, "]");
    buffer_free(&storage);
}
