/* Compares an item's numbers with the printed cells of the row that it is expected on. */
#include "extraction/rows/cut_numbers.h"

#include <string.h>

static bool is_cut_at_comma(const ExpectedCell *cell, const Json *number) {
    if (cell->state != CELL_PRESENT || !cell->is_number || number->type != JSON_NUMBER)
        return false;
    const char *digits = number->text + (*number->text == '-');
    size_t length = strlen(digits);
    return strncmp(cell->printed, digits, length) == 0 && cell->printed[length] == ',' &&
           !cell_agrees(cell, number);
}

bool cut_numbers_complete(const Table *table, const Json *item) {
    const ExpectedCell *cut[MAX_COLUMNS] = {0};
    size_t agreeing = 0;
    for (size_t i = 0; i < count_columns(item); i++) {
        size_t column = column_of(table->list, item->items[i].key);
        const ExpectedCell *cell = column < MAX_COLUMNS ? &table->expected[column] : NULL;
        if (cell && cell->cost >= COST_CONFIRMED && is_cut_at_comma(cell, &item->items[i]))
            cut[i] = cell;
        agreeing +=
            cut[i] || (cell && cell->state == CELL_PRESENT && cell_agrees(cell, &item->items[i]));
    }
    for (size_t i = 0; i < count_columns(item) && 2 * agreeing > count_given(item); i++) {
        if (!cut[i])
            continue;
        Json *number = (Json *)&item->items[i];
        number->text = arena_printf(table->arena, "%s%s", *number->text == '-' ? "-" : "",
                                    cut[i]->value + (*cut[i]->value == '-'));
        if (!number->text)
            return false;
        number->length = strlen(number->text);
    }
    return true;
}

const char *cut_number_completed(const ItemPlace *item, const Json *number) {
    const Json *whole = json_get(item->value, number->key);
    return whole && whole->type == JSON_NUMBER && json_compare(whole, number) != 0 ? whole->text
                                                                                   : NULL;
}
