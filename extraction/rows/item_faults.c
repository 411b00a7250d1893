/* Judges an item by the line that it stands on, and by the items before it. */
#include "extraction/rows/item_faults.h"

#include <string.h>

LineKind line_kind_at(const Analysis *analysis, size_t offset) {
    LineLexemes line;
    line_cut(analysis->text, line_around(analysis->text, analysis->length, offset), &line);
    return line_kind(analysis->text, &line);
}

/* Whether the item's cells on the line are all fields that ask for a total or a balance. */
static bool asks_for_sum(const ItemPlace *item, TextSpan line) {
    for (size_t i = 0; i < count_columns(item->value); i++) {
        const char *key = item->value->items[i].key;
        if (item->cells[i].span.end > 0 && span_holds(line, item->cells[i].span.start) &&
            (item->cells[i].is_text || !(text_wants_totals(key) || strcasestr(key, "total"))))
            return false;
    }
    return true;
}

/* Whether the line is a sum, a tax, a payment or an adjustment that the schema leaves out, and has
 * no quantity and price of the item's. */
static bool is_unwanted_charge(const Table *table, const ItemPlace *item, TextSpan line) {
    Charge charge = line_charge(table->analysis->text, line);
    size_t numbers = 0;
    for (size_t i = 0; i < count_columns(item->value); i++)
        numbers += item->value->items[i].type == JSON_NUMBER && item->cells[i].span.end > 0 &&
                   span_holds(line, item->cells[i].span.start) &&
                   !cells_overlap(item->cells, i, item->cells[i].span);
    return (numbers < 3 || (table->adds_up && table->closing != CHARGE_GOODS)) &&
           (charge == CHARGE_SUMMARY ||
            (charge == CHARGE_ADJUSTMENT &&
             wish_for_adjustment(table->list, table->analysis->text, line) == LIST_EXCLUDES));
}

bool item_is_summary(const Table *table, const ItemPlace *item) {
    size_t place = item->place;
    if (table->keeps_totals ||
        asks_for_sum(item, line_around(table->analysis->text, table->analysis->length, place)))
        return false;
    const ItemPlace *last = last_placed(table);
    LineKind kind = line_kind_at(table->analysis, place);
    TextSpan line = line_around(table->analysis->text, table->analysis->length, place);
    bool is_charge = (kind == LINE_OTHER && part_field(table->list, PART_QUANTITY) &&
                      is_line_item_list(table->list) && is_unwanted_charge(table, item, line));
    if ((kind != LINE_SETTLEMENT && !is_charge) || !last)
        return line_is_summary(kind);
    for (size_t at = last->place; at < place; line_next(table->analysis->text, place, &at))
        if (line_kind_at(table->analysis, at) >= (is_charge ? LINE_TOTAL : LINE_SUBTOTAL))
            return true;
    return false;
}

bool item_is_called_summary(const Table *table, const Json *item) {
    size_t texts = 0, summaries = 0;
    for (size_t i = 0; i < item->count; i++) {
        const Json *member = &item->items[i];
        if (member->type != JSON_STRING || strspn(member->text, "0123456789-./") == member->length)
            continue;
        texts++;
        summaries += line_is_summary(label_kind(member->text, member->length));
    }
    return !table->keeps_totals && texts == 1 && summaries == 1;
}

bool item_is_repeat(const Table *table, const ItemPlace *item) {
    size_t earlier = 0, places = SIZE_MAX;
    for (const ItemPlace *other = items_of(table); other < items_of(table) + count_items(table);
         other++)
        earlier += other->place == item->place && other->fault == ITEM_SOUND &&
                   json_compare(other->value, item->value) == 0;
    /* A line of prose may name the same thing twice. */
    for (size_t i = 0; earlier > 0 && i < count_columns(item->value); i++) {
        Occurrences found;
        occurrences_find(table->analysis, &item->value->items[i], item->row, &found);
        places = found.count > 0 && found.count < places ? found.count : places;
    }
    return earlier > 0 && earlier >= places;
}

bool item_may_lack_row(const Table *table, const ItemPlace *item) {
    for (size_t i = 0; table->analysis->is_seen_scan && i < count_items(table); i++)
        if (json_compare(items_of(table)[i].value, item->value) == 0)
            return false;
    return table->analysis->is_seen_scan;
}

static bool is_same_but_sign(const Json *a, const Json *b) {
    if (a->type != JSON_NUMBER || b->type != JSON_NUMBER)
        return json_compare(a, b) == 0;
    size_t a_sign = *a->text == '-', b_sign = *b->text == '-';
    return json_compare_numbers(a->text + a_sign, a->length - a_sign, b->text + b_sign,
                                b->length - b_sign) == 0;
}

bool item_has_own_value(const Table *table, const ItemPlace *item) {
    for (const Json *member = item->value->items; member < item->value->items + item->value->count;
         member++) {
        Occurrences found;
        occurrences_find(table->analysis, member, item->row, &found);
        size_t users = 0;
        for (const ItemPlace *other = items_of(table); other < items_of(table) + count_items(table);
             other++) {
            const Json *same =
                other->place == item->place ? json_get(other->value, member->key) : NULL;
            users += same && is_same_but_sign(same, member);
        }
        if (found.count > users)
            return true;
    }
    return false;
}

/* The line of the item's field for that part; empty if it was not found. */
static TextSpan line_of_part(const Table *table, const ItemPlace *item, Part part) {
    const ItemField *field = part_field(table->list, part);
    for (size_t i = 0; i < count_columns(item->value); i++)
        if (strcmp(item->value->items[i].key, field->key) == 0 && item->cells[i].span.end > 0)
            return line_around(table->analysis->text, table->analysis->length,
                               item->cells[i].span.start);
    return (TextSpan){0};
}

bool item_is_surplus(const Table *table, const ItemPlace *item) {
    if (!table->adds_up || table->keeps_totals || table->is_selective ||
        table->next < count_rows(&table->rows))
        return false;
    TextSpan text = line_of_part(table, item, PART_TEXT);
    TextSpan amount = line_of_part(table, item, PART_AMOUNT);
    if (text.end == 0 || amount.start < text.start ||
        line_above(table->analysis->text, amount.start, 1) > text.start)
        return true;
    return is_unwanted_charge(table, item, text) || is_unwanted_charge(table, item, amount);
}

bool item_adds_nothing(const Table *table, const ItemPlace *item) {
    for (size_t i = 0; i < count_columns(item->value); i++) {
        bool is_taken = item->cells[i].span.end == 0;
        for (size_t j = count_items(table); j-- > 0 && !is_taken;)
            is_taken = cells_overlap(items_of(table)[j].cells,
                                     count_columns(items_of(table)[j].value), item->cells[i].span);
        if (!is_taken && item->place != NO_PLACE)
            return false;
    }
    if (table->rows.length > 0)
        return item->place == NO_PLACE || item->cell_count < count_given(item->value);
    /* Without rows, items may be the model's own words. But each takes some text to tell. */
    enum { SPARE_ITEMS = 24, BYTES_PER_ITEM = 40 };
    return item->cell_count < count_given(item->value) &&
           count_items(table) > SPARE_ITEMS + table->analysis->length / BYTES_PER_ITEM;
}
