/* Walks an answer's value beside the sampler's record of its fields. */
#include "extraction/number_repair.h"

#include <string.h>

#include "extraction/candidates/field_kind.h"
#include "extraction/values/numbers/misreading.h"

typedef struct {
    const Generation *generation;
    const Json *root;
    Arena *arena;
    Field *field, *end; /* those of the values that are still to come */
    bool is_changed;
} Walk;

static bool repair(Walk *walk, Json *number, Field *field, TextSpan row) {
    const Analysis *analysis = &walk->generation->analysis;
    bool is_on_row = row.end > 0;
    Misreading found =
        misreading_find(analysis->values.numbers, analysis->text,
                        is_on_row ? row : (TextSpan){0, analysis->length}, number->text);
    Slot slot = {number->key ? number->key : "", "", "", "", .types = TYPE_NUMBER};
    Units units = found.meant ? field_units(&slot) : UNITS_OWN;
    bool is_plain =
        units == UNITS_MONEY || name_match("quantity", slot.key, (TextSpan){0, strlen(slot.key)});
    if (units == UNITS_OWN || (found.may_be_converted && !is_plain))
        return true;
    Json written = *number;
    number->text = arena_printf(walk->arena, "%s%s", *written.text == '-' ? "-" : "", found.meant);
    if (!number->text) {
        *number = written;
        return false;
    }
    number->length = strlen(number->text);
    Error error;
    if (!grammar_validate_value(generation_grammar(walk->generation), walk->root, &error)) {
        *number = written;
        return error.code != EXTRACT_ERROR_OUT_OF_MEMORY;
    }
    field->doubt = found.is_round && !is_on_row ? "ambiguous_number" : field->doubt;
    walk->is_changed = true;
    return true;
}

static const Table *table_of(const Walk *walk, const Json *array) {
    const RowTracker *rows = &walk->generation->rows;
    for (const Table *table = rows->tables; table < rows->tables + rows->table_count; table++)
        if (grammar_list_value(table->list, walk->root) == array &&
            count_items(table) == array->count)
            return table;
    return NULL;
}

/* `row` is that of the item which the value lies in, or empty. */
static bool visit(Walk *walk, const Json *value, TextSpan row) {
    if (walk->field == walk->end)
        return true;
    Field *field = walk->field++;
    if (value->type == JSON_NUMBER)
        return field->listed || repair(walk, (Json *)value, field, row);
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT)
        return true;
    const Table *table =
        value->type == JSON_ARRAY && walk->generation->rows.tables ? table_of(walk, value) : NULL;
    for (size_t i = 0; i < value->count; i++)
        if (!visit(walk, &value->items[i],
                   table && items_of(table)[i].is_on_row ? items_of(table)[i].row : row))
            return false;
    return true;
}

bool numbers_repair(const Generation *generation, const Json *value, Arena *arena,
                    bool *is_changed) {
    const Buffer *fields = &generation->sampler.answer.fields;
    if (generation->config->own_scale || generation->config->asks_for_cents || fields->length == 0)
        return true;
    Field *first = (Field *)(void *)fields->data;
    Walk walk = {generation, value, arena, first, first + fields->length / sizeof *first, false};
    bool ok = visit(&walk, value, (TextSpan){0});
    *is_changed |= walk.is_changed;
    return ok;
}
