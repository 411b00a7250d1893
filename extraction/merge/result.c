/* Validation, positions, and the check that every known row has an item. */
#include "extraction/merge/result.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/evidence/warnings.h"
#include "extraction/merge/merge.h"

static const Json *merge_valid(Plan *plan, MergeMode mode, Buffer *json, Buffer *leaves,
                               Arena *arena, Error *error) {
    buffer_truncate(json, 0);
    buffer_truncate(leaves, 0);
    if (!buffer_reserve(json, 0) || !merge_windows(plan, mode, arena, json, leaves))
        return (void)fail_memory(error), NULL;
    const Json *value = json_read(&plan->arena, json->data, json->length, error);
    if (value && grammar_validate_value(plan->config->grammar, value, error))
        return value;
    buffer_truncate(json, 0);
    return NULL;
}

static const Json *take_valid(const Plan *plan, Buffer *leaves, Arena *arena, Error *error) {
    const Window *window = plan->first;
    Merger merger = {plan, .arena = arena, .leaves = leaves};
    if (buffer_reserve(&merger.pointer, 0))
        merger_add_leaves(&merger, (LeafRun){window->leaves, window->leaf_count, 0});
    bool ok = !(merger.failed || merger.pointer.failed) || fail_memory(error);
    buffer_free(&merger.pointer);
    return ok && grammar_validate_value(plan->config->grammar, window->value, error) ? window->value
                                                                                     : NULL;
}

static bool has_strict_answer(const Plan *plan) {
    for (const Window *window = plan->first; window; window = window->next)
        if (window->value && (window->kind == WINDOW_WHOLE || window->kind == WINDOW_STRICT))
            return true;
    return false;
}

static void place_leaf(ExtractLeaf *leaf, const Analysis *source, const TextIndex *index) {
    TextPosition start = text_position(index, leaf->start_byte);
    TextShift before = analysis_shift(source, leaf->start_byte);
    TextShift after = analysis_shift(source, leaf->end_byte);
    leaf->start = start.code_point + before.code_points;
    leaf->end = text_position(index, leaf->end_byte).code_point + after.code_points;
    leaf->start_byte += before.bytes;
    leaf->end_byte += after.bytes;
    leaf->page = start.page;
    leaf->line = start.line;
}

static int compare_offsets(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static void sort_offsets(Buffer *offsets) {
    if (!offsets->failed && offsets->length > 0)
        qsort(offsets->data, offsets->length / sizeof(size_t), sizeof(size_t), compare_offsets);
}

static int find_within(const void *span, const void *offset) {
    const TextSpan *within = span;
    size_t at = *(const size_t *)offset;
    return (within->start > at) - (within->end <= at);
}

static void list_places(const Plan *plan, Buffer *places) {
    buffer_reserve(places, 0);
    for (const Window *window = plan->first; window; window = window->next)
        for (size_t i = 0; window->value && i < plan->config->table_count; i++)
            for (size_t j = 0; j < window->lists[i].count; j++)
                if (!window->lists[i].items[j].is_dropped)
                    buffer_add(places, &window->lists[i].items[j].place, sizeof(size_t));
    sort_offsets(places);
}

static bool has_item(const Buffer *places, const TextSpan *span) {
    return bsearch(span, places->data, places->length / sizeof(size_t), sizeof(size_t),
                   find_within);
}

static bool is_missing(const KnownRow *row, const Buffer *places) {
    bool is_other_table =
        row->group.end > 0 && places->length > 0 && !has_item(places, &row->group);
    return !is_other_table && !has_item(places, &row->span);
}

static bool warn_of_table(const Plan *plan, size_t table, const Buffer *places,
                          const TextIndex *index, Arena *arena, ExtractResult *result) {
    const KnownRow *rows = (const void *)plan->known_rows.data;
    Buffer lines = {0};
    for (size_t i = 0; i < plan->known_rows.length / sizeof *rows; i++)
        if (rows[i].table == table && is_missing(&rows[i], places))
            buffer_add(&lines, &(size_t){text_position(index, rows[i].span.start).line},
                       sizeof(size_t));
    sort_offsets(&lines);
    size_t count = lines.length / sizeof(size_t);
    bool ok = !lines.failed;
    if (ok && count > 0) {
        const char *pointer = plan->config->tables[table]->pointer;
        ExtractWarning warning = {"rows_missing",
                                  pointer,
                                  strlen(pointer),
                                  arena_printf(arena, "%zu %s like the extracted ones %s no item",
                                               count,
                                               count == 1 ? "row that looks" : "rows that look",
                                               count == 1 ? "has" : "have"),
                                  arena_copy(arena, lines.data, lines.length),
                                  count};
        ok = warning.lines && result_warn(result, arena, warning);
    }
    buffer_free(&lines);
    return ok;
}

static bool is_full(const GrammarList *list, const Json *value) {
    const Json *array = grammar_list_value(list, value);
    return array && array->count >= list->max_items;
}

static bool finish_result(const Plan *plan, const Analysis *source, const Json *value,
                          const Buffer *leaves, Arena *arena, ExtractResult *result, Error *error) {
    TextIndex *index = text_index_open(plan->text, plan->length, error);
    ExtractLeaf **list = index ? arena_copy(arena, leaves->data, leaves->length) : NULL;
    Buffer places = {0};
    result->leaves = (const ExtractLeaf *const *)list;
    result->leaf_count = leaves->length / sizeof(ExtractLeaf *);
    list_places(plan, &places);
    bool ok = list && !places.failed;
    for (size_t i = 0; i < result->leaf_count && ok; i++)
        if (list[i]->found)
            place_leaf(list[i], source, index);
    for (size_t i = 0; i < plan->config->table_count && ok; i++)
        ok = is_full(plan->config->tables[i], value) ||
             warn_of_table(plan, i, &places, index, arena, result);
    buffer_free(&places);
    text_index_close(index);
    return ok || fail_memory(error);
}

const Json *result_assemble(Plan *plan, const Analysis *source, Buffer *json, Arena *arena,
                            ExtractResult *result, Error *error) {
    Buffer leaves = {0};
    bool stands = json->length > 0;
    const Json *value = stands ? take_valid(plan, &leaves, arena, error)
                               : merge_valid(plan, MERGE_BEST, json, &leaves, arena, error);
    if (!value && !stands && error->code != EXTRACT_ERROR_OUT_OF_MEMORY && has_strict_answer(plan))
        value = merge_valid(plan, MERGE_STRICT, json, &leaves, arena, error);
    if (value && !finish_result(plan, source, value, &leaves, arena, result, error))
        value = NULL;
    buffer_free(&leaves);
    return value;
}
