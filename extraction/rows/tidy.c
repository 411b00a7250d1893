/* Each edit rests on where the item's values stand in its row. */
#include "extraction/rows/tidy.h"

#include <string.h>

static const ItemField *plain_field(const Table *table, const Json *member) {
    size_t index = column_of(table->list, member->key);
    return index < MAX_COLUMNS && table->list->fields[index].is_plain ? &table->list->fields[index]
                                                                      : NULL;
}

/* The length of "2 ", "2x " or "2 X " at the start of the text. */
static size_t leading_quantity(const char *text) {
    size_t length = strspn(text, "0123456789.,");
    length += length > 0 && (text[length] | ' ') == 'x';
    if (length == 0 || text[length] != ' ')
        return 0;
    length += strspn(text + length, " ");
    bool has_times = (text[length] | ' ') == 'x' && text[length + 1] == ' ';
    return length + (has_times ? strlen("x ") : 0);
}

/* The length of " 2" or " x2" at its end. */
static size_t trailing_quantity(const char *text, size_t length) {
    size_t start = length;
    while (start > 0 && strchr("0123456789", text[start - 1]))
        start--;
    start -= start > 0 && start < length && (text[start - 1] | ' ') == 'x';
    return start < length && start > 0 && text[start - 1] == ' ' ? length - start + 1 : 0;
}

static bool trim_quantity(const Table *table, const ItemPlace *place, const Json *quantity,
                          Json *string, Arena *arena, bool *is_changed) {
    Occurrences texts, numbers;
    occurrences_find(table->analysis, string, place->row, &texts);
    occurrences_find(table->analysis, quantity, place->row, &numbers);
    if (texts.count != 1 || !texts.items[0].cell.is_text || numbers.count == 0)
        return true;
    TextSpan text = texts.items[0].cell.span, first = numbers.items[0].cell.span;
    TextSpan last = numbers.items[numbers.count - 1].cell.span;
    if (first.start < text.start || last.end > text.end)
        return true;
    size_t lead = first.start == text.start ? leading_quantity(string->text) : 0;
    size_t trail =
        !lead && last.end == text.end ? trailing_quantity(string->text, string->length) : 0;
    if (lead + trail == 0 || lead + trail >= string->length)
        return true;
    string->length -= lead + trail;
    string->text = arena_copy(arena, string->text + lead, string->length);
    *is_changed = true;
    return string->text;
}

/* Whether the row has no place for the price but one that another member needs. */
static bool is_unprinted(const Table *table, const ItemPlace *place, const Json *item,
                         const Json *price) {
    Occurrences found;
    occurrences_find(table->analysis, price, place->row, &found);
    size_t users = 0;
    for (size_t i = 0; i < item->count; i++)
        users += json_compare(&item->items[i], price) == 0;
    return found.count < users && (found.count > 0 || !table->analysis->is_seen_scan);
}

bool item_tidy(const Table *table, const ItemPlace *place, const Json *item, Arena *arena,
               bool *is_changed) {
    static const char *const QUANTITIES[] = {"quantity", "qty", "menge", "anzahl", NULL};
    static const char *const PRICES[] = {"unit", "each", "einzel", NULL};
    static const char *const IF_PRINTED[] = {"if printed", "not printed", "if shown",
                                             "not shown",  "if stated",   "not stated",
                                             "if given",   "not given",   NULL};
    if (item->count == 0)
        return true;
    Json *members = (Json *)item->items;
    for (Json *number = members; number < members + item->count; number++) {
        const ItemField *field = plain_field(table, number);
        if (!field || number->type != JSON_NUMBER || place->place == NO_PLACE)
            continue;
        for (Json *string = members; string < members + item->count; string++)
            if (string->type == JSON_STRING && plain_field(table, string) &&
                text_mentions(field->key, QUANTITIES) &&
                !trim_quantity(table, place, number, string, arena, is_changed))
                return false;
        if (field->types & TYPE_NULL && text_mentions(field->key, PRICES) &&
            text_mentions(field->description, IF_PRINTED) &&
            is_unprinted(table, place, item, number)) {
            number->type = JSON_NULL;
            number->text = "null";
            number->length = strlen("null");
            *is_changed = true;
        }
    }
    return true;
}
