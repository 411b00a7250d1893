/* A table's columns are the fewest vertical lines that together pass through every cell. */
#include "document/layout/table.h"

#include <stdlib.h>

#include "base/search.h"

enum { MAX_LINES_BEFORE_ROW = 3, MIN_SETTLED_ROWS = 4, MIN_ROW_CELLS = 3 };
/* In units of the font size. */
static const float MAX_ROW_DISTANCE = 5;

/* Whether the row has a cell for each of the header's, or nearly all its cells stand below one. */
static bool fits_columns(const Line *header, const Line *row) {
    if (row->count == header->count && row->count > 2)
        return true;
    size_t matched = 0;
    for (size_t above = 0, below = 0; above < header->count && below < row->count;) {
        const LineCell *a = &header->cells[above], *b = &row->cells[below];
        bool overlap = a->x0 < b->x1 && b->x0 < a->x1;
        matched += overlap;
        above += overlap || a->x0 < b->x0;
        below += overlap || a->x0 >= b->x0;
    }
    return 4 * matched >= 3 * row->count;
}

/* Headings at the left of wide columns stand above none of the figures at their right. A row of
 * such a table starts below a heading, and none of its cells reaches below two. */
static bool lies_between_headings(const Line *header, const Line *row) {
    if (row->count < MIN_ROW_CELLS || row->count >= header->count ||
        row->cells->x0 > header->cells[1].x1)
        return false;
    const LineCell *heading = header->cells, *last = heading + header->count - 1;
    for (const LineCell *cell = row->cells; cell < row->cells + row->count; cell++) {
        while (heading < last && heading->x1 <= cell->x0)
            heading++;
        if (heading < last && heading[1].x0 < cell->x1)
            return false;
    }
    return row->cells[row->count - 1].x1 > last->x0;
}

static bool continues_after_break(Lines lines, size_t at, const Line *header) {
    for (size_t i = at; i < lines.count && i <= at + MAX_LINES_BEFORE_ROW; i++) {
        const Line *line = &lines.items[i];
        if (line->starts_block || line_distance(line - 1, line) > MAX_ROW_DISTANCE)
            return false;
        if (line->count > 1)
            return lies_between_headings(header, line) ||
                   (fits_columns(header, line) && line->count <= header->count + 1 &&
                    (i == at || 2 * line->count > header->count + 1));
    }
    return false;
}

size_t table_length(Lines lines) {
    const Line *header = lines.items; /* the line with the most cells so far */
    size_t length = 1, rows = header->count > 1;
    for (; length < lines.count; length++) {
        const Line *line = &lines.items[length];
        bool is_new_header = rows >= MIN_SETTLED_ROWS && line->count >= 2 * header->count;
        if (line->starts_block || is_new_header ||
            (is_paragraph_break(line - 1, line) &&
             (header->count == 1 || !continues_after_break(lines, length, header))))
            break;
        rows += line->count > 1;
        header = line->count > header->count ? line : header;
    }
    return length;
}

typedef struct {
    float x0, x1;
} Span;

static int by_right_edge(const void *left, const void *right) {
    const Span *a = left, *b = right;
    return (a->x1 > b->x1) - (a->x1 < b->x1);
}

static size_t count_before(const float *edges, size_t count, float x, bool or_at) {
    return PARTITION_POINT(i, count, edges[i] < x || (or_at && edges[i] == x));
}

/* A heading at the left of its column and figures at the right may not overlap. So neighbouring
 * columns are one, unless some line has a cell in each. */
static size_t merge_columns(Lines table, size_t count, Arena *arena) {
    size_t *conflict = arena_alloc(arena, count, sizeof *conflict); /* nearest such column + 1 */
    size_t *merged = arena_alloc(arena, count, sizeof *merged);
    if (!conflict || !merged)
        return 0;
    for (const Line *line = table.items; line < table.items + table.count; line++)
        for (const LineCell *cell = line->cells + 1; cell < line->cells + line->count; cell++)
            if (conflict[cell->column] <= cell[-1].column)
                conflict[cell->column] = cell[-1].column + 1;
    for (size_t column = 1, first = 0; column < count; column++) {
        first = conflict[column] > first ? column : first;
        merged[column] = merged[column - 1] + (first == column);
    }
    for (const Line *line = table.items; line < table.items + table.count; line++)
        for (LineCell *cell = line->cells; cell < line->cells + line->count; cell++) {
            cell->column = merged[cell->column];
            cell->last_column = merged[cell->last_column];
        }
    return merged[count - 1] + 1;
}

size_t table_find_columns(Lines table, Arena *arena) {
    size_t cell_count = 0, count = 0;
    for (size_t i = 0; i < table.count; i++)
        cell_count += table.items[i].count;
    Span *spans = arena_alloc(arena, cell_count, sizeof *spans);
    float *edges = arena_alloc(arena, cell_count, sizeof *edges);
    if (!spans || !edges)
        return 0;
    Span *span = spans;
    for (const Line *line = table.items; line < table.items + table.count; line++)
        for (size_t i = 0; i < line->count; i++)
            *span++ = (Span){line->cells[i].x0, line->cells[i].x1};
    qsort(spans, cell_count, sizeof *spans, by_right_edge);
    for (size_t i = 0; i < cell_count; i++)
        if (count == 0 || spans[i].x0 > edges[count - 1])
            edges[count++] = spans[i].x1;
    for (const Line *line = table.items; line < table.items + table.count; line++)
        for (LineCell *cell = line->cells; cell < line->cells + line->count; cell++) {
            cell->column = count_before(edges, count, cell->x0, false);
            cell->last_column = count_before(edges, count, cell->x1, true) - 1;
        }
    return merge_columns(table, count, arena);
}
