/* Gathers the cells that are named, as if an item had been written for them. */
#include "extraction/rows/first_row.h"

#include <string.h>

/* The count of cells; 0 if one that must be a number is none, or if all are free text. */
static size_t take_cells(const GrammarList *list, const Analysis *analysis, const NamedCell *named,
                         ItemCell *cells) {
    ValueList numbers = analysis->values.numbers;
    size_t count = 0, values = 0;
    for (size_t i = 0; i < count_fields(list); i++) {
        if (named[i].state != CELL_PRESENT)
            continue;
        size_t number = values_from(numbers, named[i].span.end);
        bool is_number = !(list->fields[i].types & TYPE_STRING);
        if (is_number && (number == 0 || numbers.items[number - 1].span.end <= named[i].span.start))
            return 0;
        cells[count] = (ItemCell){named[i].span,
                                  .is_text = !is_number && is_free_text(analysis, named[i].span)};
        values += !cells[count++].is_text;
    }
    return values > 0 ? count : 0;
}

static size_t learn(RowPattern *pattern, const GrammarList *list, const Analysis *analysis,
                    const NamedCell *named) {
    ItemCell cells[MAX_COLUMNS];
    size_t count = take_cells(list, analysis, named, cells);
    size_t key =
        count >= 2 ? pattern_learn(pattern, analysis->text, analysis->length, cells, count) : 0;
    return pattern->line_count > 0 ? key : NO_PLACE;
}

size_t learn_from_header(RowPattern *pattern, const GrammarList *list, const Analysis *analysis,
                         size_t header, size_t body) {
    enum { MAX_LINES_BELOW = 6 };
    size_t at = header, key = NO_PLACE;
    line_next(analysis->text, analysis->length, &at);
    at = at > body ? at : body;
    for (size_t i = 0; i < MAX_LINES_BELOW && at < analysis->length && key == NO_PLACE; i++) {
        NamedCell named[MAX_COLUMNS];
        header_cells(list, analysis, header, line_next(analysis->text, analysis->length, &at).start,
                     named);
        key = learn(pattern, list, analysis, named);
    }
    return key;
}

size_t learn_from_labels(RowPattern *pattern, const GrammarList *list, const Analysis *analysis,
                         size_t body) {
    enum { MAX_BLOCK_LINES = 40 };
    NamedCell block[MAX_COLUMNS] = {0};
    size_t fields = count_fields(list);
    size_t count = 0, lines = 0;
    for (size_t at = body; at < analysis->length; lines++) {
        RowLexemes line;
        line.count = lexemes_cut(analysis->text, line_next(analysis->text, analysis->length, &at),
                                 line.items, MAX_ROW_LEXEMES);
        NamedCell named[MAX_COLUMNS];
        bool starts_block = false, has_cells = false;
        for (size_t i = 0; i < fields; i++) {
            named[i] = labelled_cell(&list->fields[i], analysis->text, &line);
            has_cells |= named[i].state == CELL_PRESENT;
            starts_block |= named[i].match == NAME_SAME && block[i].match == NAME_SAME;
        }
        if (starts_block && lines <= MAX_BLOCK_LINES && count >= 2 &&
            (count >= 3 || 2 * count >= fields))
            return learn(pattern, list, analysis, block);
        if (has_cells && (starts_block || lines > MAX_BLOCK_LINES || count == 0)) {
            memset(block, 0, sizeof block);
            count = lines = 0;
        }
        for (size_t i = 0; i < fields; i++)
            if (named[i].state == CELL_PRESENT && block[i].state != CELL_PRESENT)
                block[i] = named[i], count += named[i].match == NAME_SAME;
    }
    return NO_PLACE;
}
