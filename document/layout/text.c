/* Writes each table or paragraph, with an empty line between them. */
#include "document/layout/text.h"

#include <math.h>

#include "base/utf8.h"
#include "document/layout/script.h"
#include "document/layout/table.h"

/* Beyond MAX_COLUMNS cells are not lined up, and beyond MAX_PADDING they fall out of line. */
enum { CELL_GAP = 2, MAX_COLUMNS = 64, MAX_PADDING = 120 };

static float share(float place, float extent) {
    return extent > 0 ? fminf(fmaxf(place / extent, 0), 1) : 0;
}

static void write_cell(Document *document, const LineCell *cell) {
    const Page *page = (const Page *)document->pages.data + document_page_count(document) - 1;
    for (const PlacedWord *word = cell->words; word < cell->words + cell->count; word++) {
        if (word > cell->words && needs_space(word - 1, word))
            buffer_add_text(&document->text, " ");
        Box box = {share(word->x0, page->width), share(word->y0, page->height),
                   share(word->x1, page->width), share(word->y1, page->height)};
        document_add_word(document, word->text, word->length, box, word->confidence);
    }
}

/* In characters. */
static size_t cell_width(const LineCell *cell) {
    size_t width = 0;
    for (const PlacedWord *word = cell->words; word < cell->words + cell->count; word++)
        width += utf8_count(word->text, word->length) +
                 (word > cell->words && needs_space(word - 1, word));
    return width;
}

/* Puts cells and words in logical order. A right-to-left table is mirrored. */
static void order_cells(Lines table) {
    bool mirrored = is_right_to_left(table);
    for (Line *line = table.items; line < table.items + table.count; line++) {
        for (size_t i = 0; mirrored && i < line->count / 2; i++) {
            LineCell cell = line->cells[i];
            line->cells[i] = line->cells[line->count - 1 - i];
            line->cells[line->count - 1 - i] = cell;
        }
        for (LineCell *cell = line->cells; cell < line->cells + line->count; cell++) {
            order_logically(cell->words, cell->count, mirrored);
            if (mirrored) {
                float x0 = cell->x0;
                cell->x0 = -cell->x1;
                cell->x1 = -x0;
            }
        }
    }
}

/* Sets the character at which each column starts: after every cell of a row that ends before it. */
static void place_columns(Lines table, size_t column_count, size_t *starts) {
    for (size_t column = 0; column + 1 < column_count; column++) {
        if (starts[column + 1] < starts[column] + CELL_GAP)
            starts[column + 1] = starts[column] + CELL_GAP;
        for (const Line *line = table.items; line < table.items + table.count; line++)
            for (size_t i = 0; i < line->count; i++) {
                const LineCell *cell = &line->cells[i];
                if (cell->column != column || (line->count == 1 && cell->last_column > column))
                    continue;
                size_t next = cell->last_column + 1, end = starts[column] + cell_width(cell);
                if (i + 1 < line->count && cell[1].column < next)
                    next = cell[1].column;
                if (next < column_count && starts[next] < end + CELL_GAP)
                    starts[next] = end + CELL_GAP;
            }
    }
}

/* `starts` is NULL where cells are not lined up. */
static void write_line(Document *document, const Line *line, const size_t *starts) {
    size_t at = 0;
    for (const LineCell *cell = line->cells; cell < line->cells + line->count; cell++) {
        size_t padding = cell > line->cells ? CELL_GAP : 0;
        if (starts && starts[cell->column] > at + padding)
            padding = starts[cell->column] - at;
        padding = padding < MAX_PADDING ? padding : MAX_PADDING;
        buffer_printf(&document->text, "%*s", (int)padding, "");
        write_cell(document, cell);
        at += padding + cell_width(cell);
    }
}

static bool write_table(Document *document, Lines table, Arena *arena) {
    order_cells(table);
    size_t column_count = table_find_columns(table, arena), starts[MAX_COLUMNS] = {0};
    bool is_aligned = column_count <= MAX_COLUMNS;
    if (is_aligned)
        place_columns(table, column_count, starts);
    for (const Line *line = table.items; line < table.items + table.count && column_count; line++) {
        /* Widely spaced rows stay together, so that a value stays right below its heading. */
        if (line > table.items && is_paragraph_break(line - 1, line) &&
            (line->count == 1 || line[-1].count == 1))
            buffer_add_text(&document->text, "\n");
        write_line(document, line, is_aligned ? starts : NULL);
        buffer_add_text(&document->text, "\n");
    }
    return column_count > 0;
}

bool text_write(Document *document, Lines lines, Arena *arena) {
    for (size_t at = 0, length; at < lines.count; at += length) {
        length = table_length((Lines){lines.items + at, lines.count - at});
        if (at > 0)
            buffer_add_text(&document->text, "\n");
        if (!write_table(document, (Lines){lines.items + at, length}, arena))
            return false;
    }
    return true;
}
