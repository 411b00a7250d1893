/* Turns offsets within a window into those of the document. */
#include "extraction/window_answer.h"

#include "extraction/evidence/evidence.h"
#include "extraction/evidence/strays.h"
#include "extraction/number_repair.h"
#include "extraction/rows/tidy.h"
#include "extraction/windows/cuts.h"

/* Where a table's rows have been taken out, a model makes an item of whatever is left. But a line
 * with numbers among those rows may be one that lacks a cell. */
static bool is_makeshift(const Plan *plan, const Window *window, size_t table,
                         const ItemPlace *place) {
    if (window->kind != WINDOW_TEXT || !window->model || window->table != table)
        return false;
    if (place->place == NO_PLACE)
        return true;
    size_t offset = window_offset(window, place->place);
    bool is_odd_row = place->cell_count >= 2 && span_holds(plan->table_span, offset) &&
                      !window->model->pattern.has_lists && window->model->pattern.lines_below < 2 &&
                      is_table_line(plan->text, line_around(plan->text, plan->length, offset));
    return place->cell_count < window->model->usual_cells && !is_odd_row;
}

static bool take_items(Plan *plan, const Generation *generation, size_t index, const Json *answer,
                       bool *is_changed) {
    Window *window = generation->window;
    Table *table = &generation->rows.tables[index];
    const Json *array = grammar_list_value(table->list, answer);
    size_t count = count_items(table);
    if (!array || array->count != count)
        return true;
    WindowItem *items = arena_alloc(&plan->arena, count + 1, sizeof *items);
    window->lists[index] = (WindowList){items, count};
    bool may_change = !plan->is_fixed && !plan->config->plain;
    if (may_change && !generation->analysis.is_seen_scan &&
        (window->kind == WINDOW_WHOLE || window->kind == WINDOW_TEXT))
        table_review(table, generation->rows.tables, generation->rows.table_count);
    for (size_t i = 0; items && i < count; i++) {
        const ItemPlace *place = &items_of(table)[i];
        bool is_faulty = may_change ? place->fault != ITEM_SOUND : place->fault == ITEM_CARRIED;
        bool is_astray =
            window->kind == WINDOW_ROWS && place->place == NO_PLACE && window->attempt > 0;
        items[i] =
            (WindowItem){place->place == NO_PLACE ? NO_PLACE : window_offset(window, place->place),
                         place->is_on_row, place->was_led,
                         is_faulty || is_astray || is_makeshift(plan, window, index, place)};
        *is_changed |= items[i].is_dropped;
        if (may_change && !item_tidy(table, place, &array->items[i], &plan->arena, is_changed))
            return false;
    }
    return items;
}

bool window_take_answer(Plan *plan, const Generation *generation, const Buffer *json,
                        bool *is_changed, Error *error) {
    Window *window = generation->window;
    const Json *value = json_read(&plan->arena, json->data, json->length, error);
    if (!value)
        return false;
    window->lists = arena_alloc(&plan->arena, plan->config->table_count + 1, sizeof *window->lists);
    bool ok = window->lists &&
              (plan->is_fixed || plan->config->plain || generation->analysis.is_seen_scan ||
               numbers_repair(generation, value, &plan->arena, is_changed));
    for (size_t i = 0; i < plan->config->table_count && ok; i++)
        ok = take_items(plan, generation, i, value, is_changed);
    if (!ok)
        return fail_memory(error);
    if (!evidence_gather(value, &generation->sampler.answer, &generation->analysis, &plan->arena,
                         &window->leaves, &window->leaf_count, error))
        return false;
    for (size_t i = 0; i < plan->config->table_count; i++)
        if (!strays_warn(&generation->rows.tables[i], window->leaves, window->leaf_count,
                         &plan->arena))
            return fail_memory(error);
    for (size_t i = 0; i < window->leaf_count; i++) {
        ExtractLeaf *leaf = window->leaves[i];
        TextSpan span = window_span(window, (TextSpan){leaf->start_byte, leaf->end_byte});
        leaf->start_byte = leaf->found ? span.start : 0;
        leaf->end_byte = leaf->found ? span.end : 0;
    }
    window->value = value;
    return true;
}
