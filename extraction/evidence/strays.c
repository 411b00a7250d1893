/* A value may come from a heading, or from the row above where its own prints none. So a stray is
 * one that stands in another row, and is not what the item before has. */
#include "extraction/evidence/strays.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/evidence/warnings.h"

/* A shorter value, such as a quantity of 1 that goes without saying, stands there by chance. */
enum { MIN_STRAY_BYTES = 3 };

static bool is_in_a_row(const Table *table, size_t offset) {
    const Row *rows = rows_of(&table->rows);
    size_t i = row_from(table, offset);
    return i < count_rows(&table->rows) &&
           span_holds((TextSpan){rows[i].span.start, rows[i].core_end}, offset);
}

static bool is_stray(const Table *table, size_t index, const char *key, const ExtractLeaf *leaf) {
    const ItemPlace *item = &items_of(table)[index];
    const Json *member = json_get(item->value, key);
    if (!item->is_on_row || !member ||
        (member->type != JSON_STRING && member->type != JSON_NUMBER) ||
        member->length < MIN_STRAY_BYTES || span_holds(item->row, leaf->start_byte) ||
        !is_in_a_row(table, leaf->start_byte))
        return false;
    Occurrences found;
    occurrences_find(table->analysis, member, item->row, &found);
    const Json *above = index > 0 ? json_get(item[-1].value, key) : NULL;
    return found.count == 0 && !(above && json_compare(above, member) == 0);
}

bool strays_warn(const Table *table, ExtractLeaf *const *leaves, size_t count, Arena *arena) {
    size_t prefix = strlen(table->list->pointer);
    for (size_t i = 0; i < count; i++) {
        ExtractLeaf *leaf = leaves[i];
        if (!leaf->found || strncmp(leaf->pointer, table->list->pointer, prefix) != 0 ||
            leaf->pointer[prefix] != '/')
            continue;
        char *rest;
        size_t index = strtoul(leaf->pointer + prefix + 1, &rest, 10);
        if (index < count_items(table) && *rest == '/' && is_stray(table, index, rest + 1, leaf) &&
            !leaf_warn(leaf, "not_in_row", arena))
            return false;
    }
    return true;
}
