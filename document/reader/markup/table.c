/* Writes tables as rows of text. */
#include "document/reader/markup/table.h"

#include <glib.h>
#include <string.h>

enum {
    MAX_EMPTY_MARKS = 32, /* in a row, between two cells */
    MAX_CELLS = 8 << 20,
    BLOCK_LINES = 3, /* a cell with so many lines is a block of text, such as an address */
};

typedef struct {
    uint32_t start, end; /* in the table's text */
    uint32_t lines;      /* that are not empty */
    uint16_t column, end_column;
    bool ends_row, keeps_empty_lines;
} Cell;

static Cell *cells_of(const Table *table) {
    return (Cell *)table->cells.data;
}

static size_t cell_count(const Table *table) {
    return table->cells.length / sizeof(Cell);
}

static void push_cell(Table *table, Cell cell) {
    table->copied_bytes += cell.end - cell.start;
    table->is_full |= table->copied_bytes > MAX_TEXT_BYTES || cell_count(table) >= MAX_CELLS;
    if (!table->is_full)
        table->is_full = !buffer_add(&table->cells, &cell, sizeof cell);
}

void table_add_cell(Table *table, size_t column, size_t span, Writer *content) {
    const Buffer *text = &content->text;
    table->is_full |= content->is_full;
    if (text->length > 0 && !table->is_full) {
        column = MIN(column, MAX_COLUMNS - 1);
        Cell cell = {.start = table->text.length,
                     .end = table->text.length + text->length,
                     .lines = 1,
                     .column = column,
                     .end_column = column + CLAMP(span, 1, MAX_COLUMNS - column)};
        for (size_t i = 1; i < text->length; i++)
            cell.lines += text->data[i - 1] == '\n' && text->data[i] != '\n';
        table->is_full = !buffer_add(&table->text, text->data, text->length);
        push_cell(table, cell);
    }
    buffer_free(&content->text);
    *content = (Writer){0};
}

void table_repeat_cell(Table *table, size_t column) {
    if (table->is_full)
        return;
    Cell cell = cells_of(table)[cell_count(table) - 1];
    cell.column = MIN(column, MAX_COLUMNS - 1);
    cell.end_column = cell.column + 1;
    push_cell(table, cell);
}

void table_end_row(Table *table, size_t count) {
    size_t end = cell_count(table);
    if (end == table->row_start)
        return;
    cells_of(table)[end - 1].ends_row = true;
    for (; count > 1 && !table->is_full; count--)
        for (size_t i = table->row_start; i < end; i++)
            push_cell(table, cells_of(table)[i]);
    table->row_start = cell_count(table);
}

/* For each column, how many before it have text in a row of several cells. The caller frees it. */
static uint16_t *rank_columns(const Cell *cells, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, cells[i].end_column);
    uint16_t *ranks = g_new0(uint16_t, width + 1);
    for (size_t i = 0; i < count; i++)
        if (!cells[i].ends_row || (i > 0 && !cells[i - 1].ends_row))
            ranks[cells[i].column + 1] = 1;
    for (size_t i = 0; i < width; i++)
        ranks[i + 1] += ranks[i];
    return ranks;
}

/* Writes the cell's first line, and takes it from the cell. */
static void write_line(const char *text, Cell *cell, Writer *writer) {
    size_t length = 0;
    while (cell->start + length < cell->end && text[cell->start + length] != '\n')
        length++;
    writer_add_exact(writer, text + cell->start, length);
    cell->start += length;
    for (bool is_first = true; cell->start < cell->end && text[cell->start] == '\n' &&
                               (is_first || !cell->keeps_empty_lines);
         is_first = false)
        cell->start++;
}

/* Writes one line of text, which takes `lines` lines of each cell. Without `ranks` the columns
 * that have no cell are not marked. */
static void write_across(const char *text, Cell *row, size_t count, const uint16_t *ranks,
                         size_t lines, Writer *writer) {
    while (count > 0 && row[count - 1].start == row[count - 1].end)
        count--;
    for (size_t i = 0; i < count; i++) {
        int empty = ranks ? ranks[row[i].column] - (i ? ranks[row[i - 1].end_column] : 0) : 0;
        for (int mark = 0; mark < MIN(empty, MAX_EMPTY_MARKS); mark++) {
            writer_add_exact(writer, "_", 1);
            writer_gap(writer, GAP_CELL);
        }
        if (i + 1 < count && (row[i].start == row[i].end || text[row[i].start] == '\n'))
            writer_add_exact(writer, "_", 1);
        for (size_t line = 0; line < lines && row[i].start < row[i].end; line++) {
            write_line(text, &row[i], writer);
            writer_gap(writer, GAP_SPACE);
        }
        writer_gap(writer, GAP_CELL);
    }
    writer_gap(writer, GAP_LINE);
}

static void write_blocks(const char *text, const Cell *row, size_t count, Writer *writer) {
    for (size_t i = 0; i < count; i++) {
        writer_add_exact(writer, text + row[i].start, row[i].end - row[i].start);
        bool ends_line = i + 1 == count || (row[i].lines > 1 && row[i + 1].lines > 1);
        writer_gap(writer, ends_line ? GAP_LINE : GAP_CELL);
    }
}

static size_t height_of(const char *text, const Cell *cell) {
    size_t height = 1;
    for (size_t i = cell->start; i < cell->end; i++)
        height += text[i] == '\n';
    return height;
}

/* The number of lines in which two cells of several lines stand side by side, as labels and their
 * amounts do; or 0. Empty lines count if only they make the cells equal. */
static size_t match_lines(const char *text, Cell *left, Cell *right) {
    if (left->lines < 2 || right->lines < 2)
        return 0;
    if (left->lines == right->lines)
        return left->lines;
    size_t height = height_of(text, left);
    if (height != height_of(text, right))
        return 0;
    left->keeps_empty_lines = right->keeps_empty_lines = true;
    return height;
}

/* A row that ends in two matching cells is written line by line. A table that only lays out blocks
 * of text keeps their lines. In any other row a cell becomes one line. */
static void write_row(const char *text, Cell *row, size_t count, const uint16_t *ranks,
                      Writer *writer) {
    size_t fewest = SIZE_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        fewest = MIN(fewest, row[i].lines);
        most = MAX(most, row[i].lines);
    }
    size_t matched = count > 1 ? match_lines(text, &row[count - 2], &row[count - 1]) : 0;
    bool has_blocks = most >= BLOCK_LINES && fewest < most && (count == 2 || fewest > 1);
    if (matched && has_blocks && count > 2) {
        write_blocks(text, row, count - 2, writer);
        for (size_t line = 0; line < matched; line++)
            write_across(text, row + count - 2, 2, NULL, 1, writer);
    } else if (matched) {
        for (size_t line = 0; line < MAX(most, matched); line++)
            write_across(text, row, count, ranks, 1, writer);
    } else if (count == 1 || has_blocks) {
        write_blocks(text, row, count, writer);
    } else {
        write_across(text, row, count, ranks, most, writer);
    }
}

void table_write(Table *table, Writer *writer) {
    table_end_row(table, 1);
    Cell *cells = cells_of(table);
    size_t count = (writer->is_full |= table->is_full) ? 0 : cell_count(table);
    uint16_t *ranks = rank_columns(cells, count);
    writer_gap(writer, GAP_LINE);
    for (size_t i = 0, first = 0; i < count && !writer->is_full; i++) {
        if (cells[i].ends_row) {
            write_row(table->text.data, cells + first, i + 1 - first, ranks, writer);
            first = i + 1;
        }
    }
    g_free(ranks);
    buffer_free(&table->cells);
    buffer_free(&table->text);
    *table = (Table){0};
}
