/* Walks an answer's value beside the sampler's record of its fields. */
#include "extraction/number_repair.h"

#include <string.h>

#include "extraction/candidates/field_kind.h"
#include "extraction/rows/cut_numbers.h"
#include "extraction/values/numbers/misreading.h"

typedef struct {
    const Generation *generation;
    const Json *root;
    Arena *arena;
    Field *field, *end; /* those of the values that are still to come */
    bool is_changed;
} Walk;

/* Takes the digits for the number's, unless the schema refuses them. */
static bool replace(Walk *walk, Json *number, const char *digits, bool *is_replaced) {
    Json written = *number;
    const char *text = arena_printf(walk->arena, "%s%s", *written.text == '-' ? "-" : "", digits);
    if (!text)
        return false;
    number->text = text;
    number->length = strlen(text);
    Error error;
    *is_replaced = grammar_validate_value(generation_grammar(walk->generation), walk->root, &error);
    walk->is_changed |= *is_replaced;
    if (!*is_replaced)
        *number = written;
    return *is_replaced || error.code != EXTRACT_ERROR_OUT_OF_MEMORY;
}

/* `item` is the one on a row that the number lies in, or NULL. */
static bool repair(Walk *walk, Json *number, Field *field, const ItemPlace *item, bool is_cell) {
    const Analysis *analysis = &walk->generation->analysis;
    const char *whole = is_cell ? cut_number_completed(item, number) : NULL;
    bool is_replaced = false;
    if (whole)
        return replace(walk, number, whole + (*whole == '-'), &is_replaced);
    Misreading found =
        misreading_find(analysis->values.numbers, analysis->text,
                        item ? item->row : (TextSpan){0, analysis->length}, number->text);
    Slot slot = {number->key ? number->key : "", "", "", "", .types = TYPE_NUMBER};
    Units units = found.meant ? field_units(&slot) : UNITS_OWN;
    if (units == UNITS_OWN || (found.may_be_converted && units != UNITS_MONEY &&
                               !name_match("quantity", slot.key, (TextSpan){0, strlen(slot.key)})))
        return true;
    bool ok = replace(walk, number, found.meant, &is_replaced);
    field->doubt = is_replaced && found.is_round && !item ? "ambiguous_number" : field->doubt;
    return ok;
}

static const Table *table_of(const Walk *walk, const Json *array) {
    const RowTracker *rows = &walk->generation->rows;
    for (const Table *table = rows->tables; table < rows->tables + rows->table_count; table++)
        if (grammar_list_value(table->list, walk->root) == array &&
            count_items(table) == array->count)
            return table;
    return NULL;
}

/* `depth` is that of the value within the item. */
static bool visit(Walk *walk, const Json *value, const ItemPlace *item, size_t depth) {
    if (walk->field == walk->end)
        return true;
    Field *field = walk->field++;
    if (value->type == JSON_NUMBER)
        return field->listed || repair(walk, (Json *)value, field, item, item && depth == 1);
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT)
        return true;
    const Table *table =
        value->type == JSON_ARRAY && walk->generation->rows.tables ? table_of(walk, value) : NULL;
    for (size_t i = 0; i < value->count; i++)
        if (!visit(walk, &value->items[i],
                   table && items_of(table)[i].is_on_row ? &items_of(table)[i] : item,
                   table ? 0 : depth + 1))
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
    bool ok = visit(&walk, value, NULL, 0);
    *is_changed |= walk.is_changed;
    return ok;
}
