/* Follows each gap between cells up and down the page, and cuts along those that part blocks. */
#include "document/layout/order.h"

#include <math.h>

#include "document/layout/blocks.h"

/* A line with more cells is a table's row. With these limits a line is looked at a bounded number
 * of times. */
enum { MAX_CELLS = 12, MAX_GUTTER_LINES = 200, MAX_DEPTH = 8 };
/* In units of the font size. */
static const float MIN_GUTTER_WIDTH = 0.8F, MAX_BLOCK_DISTANCE = 2.3F, MAX_COLUMN_DISTANCE = 4;

/* A strip without words, through the lines from `top` to before `bottom`. */
typedef struct {
    float x0, x1;
    size_t top, bottom;
} Gutter;

typedef struct {
    Line left[MAX_GUTTER_LINES], right[MAX_GUTTER_LINES];
    size_t left_count, right_count;
} Sides;

typedef struct {
    Lines ordered; /* has room for a line for each cell */
    Arena *arena;
    Sides *sides; /* [MAX_DEPTH] */
    bool starts_block;
} Ordering;

/* Narrows the gutter to its widest part that the line leaves free, if that is wide enough. */
static bool pass_line(Gutter *gutter, const Line *line) {
    if (line->count > MAX_CELLS)
        return false;
    float best_x0 = 0, best_x1 = 0;
    for (size_t i = 0; i <= line->count; i++) {
        float x0 = i > 0 ? fmaxf(gutter->x0, line->cells[i - 1].x1) : gutter->x0;
        float x1 = i < line->count ? fminf(gutter->x1, line->cells[i].x0) : gutter->x1;
        if (x1 - x0 > best_x1 - best_x0) {
            best_x0 = x0;
            best_x1 = x1;
        }
    }
    if (best_x1 - best_x0 < MIN_GUTTER_WIDTH * line->size)
        return false;
    gutter->x0 = best_x0;
    gutter->x1 = best_x1;
    return true;
}

/* Lengthens the gutter, not above the line `ceiling`, over lines at most `distance` apart. */
static Gutter follow(Gutter gutter, Lines lines, size_t ceiling, float distance) {
    const Line *items = lines.items;
    while (gutter.bottom < lines.count && gutter.bottom - gutter.top < MAX_GUTTER_LINES &&
           line_distance(&items[gutter.bottom - 1], &items[gutter.bottom]) <= distance &&
           pass_line(&gutter, &items[gutter.bottom]))
        gutter.bottom++;
    while (gutter.top > ceiling && gutter.bottom - gutter.top < MAX_GUTTER_LINES &&
           line_distance(&items[gutter.top - 1], &items[gutter.top]) <= distance &&
           pass_line(&gutter, &items[gutter.top - 1]))
        gutter.top--;
    return gutter;
}

static size_t cells_left_of(Gutter gutter, const Line *line) {
    size_t count = 0;
    while (count < line->count && line->cells[count].x0 < gutter.x1)
        count++;
    return count;
}

static Lines left_side(Sides *sides) {
    return (Lines){sides->left, sides->left_count};
}

static Lines right_side(Sides *sides) {
    return (Lines){sides->right, sides->right_count};
}

static void cut(Gutter gutter, Lines lines, Sides *sides) {
    sides->left_count = sides->right_count = 0;
    for (const Line *line = lines.items + gutter.top; line < lines.items + gutter.bottom; line++) {
        size_t left = cells_left_of(gutter, line);
        if (left > 0)
            sides->left[sides->left_count++] = line_of_cells(line->cells, left);
        if (left < line->count)
            sides->right[sides->right_count++] =
                line_of_cells(line->cells + left, line->count - left);
    }
}

static size_t count_breaks(Lines lines) {
    size_t count = 0;
    for (size_t i = 1; i < lines.count; i++)
        count += is_paragraph_break(&lines.items[i - 1], &lines.items[i]);
    return count;
}

/* Columns of running text go on past an empty line that both happen to have. In a table of
 * paragraphs, all empty lines are shared. */
static bool parts_long_columns(Gutter gutter, Lines lines, Sides *sides) {
    cut(gutter, lines, sides);
    Lines left = left_side(sides), right = right_side(sides);
    size_t shared = count_breaks((Lines){lines.items + gutter.top, gutter.bottom - gutter.top});
    return count_breaks(left) + count_breaks(right) > 2 * shared && is_running_text(left) &&
           is_running_text(right) && are_separate_blocks(left, right);
}

/* Looks for a gutter through a gap of the line `at`, and leaves its two sides in `sides`. `tried`
 * has for each line a bit for each gap that was followed before. */
static bool find_gutter(Lines lines, size_t at, size_t ceiling, uint16_t *tried, Sides *sides,
                        Gutter *found) {
    const Line *line = &lines.items[at];
    for (size_t gap = 1; gap < line->count && line->count <= MAX_CELLS; gap++) {
        if (tried[at] >> gap & 1)
            continue;
        Gutter start = {line->cells[gap - 1].x1, line->cells[gap].x0, at, at + 1};
        Gutter near = follow(start, lines, ceiling, MAX_BLOCK_DISTANCE);
        for (size_t i = at; i < near.bottom; i++)
            tried[i] |= 1U << cells_left_of(near, &lines.items[i]);
        cut(near, lines, sides);
        if (!are_separate_blocks(left_side(sides), right_side(sides)))
            continue;
        *found = follow(near, lines, ceiling, MAX_COLUMN_DISTANCE);
        if (!parts_long_columns(*found, lines, sides)) {
            *found = near;
            cut(near, lines, sides);
        }
        return true;
    }
    return false;
}

static void append(Ordering *ordering, const Line *lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Line *line = &ordering->ordered.items[ordering->ordered.count++];
        *line = lines[i];
        line->starts_block = ordering->starts_block;
        ordering->starts_block = false;
    }
}

static bool order_block(Ordering *ordering, Lines lines, size_t depth) {
    uint16_t *tried = arena_alloc(ordering->arena, lines.count, sizeof *tried);
    if (!tried)
        return false;
    size_t done = 0;
    for (size_t at = 0; at < lines.count && depth < MAX_DEPTH; at++) {
        Sides *sides = &ordering->sides[depth];
        Gutter gutter;
        if (at < done || !find_gutter(lines, at, done, tried, sides, &gutter))
            continue;
        append(ordering, lines.items + done, gutter.top - done);
        bool right_first =
            is_right_to_left((Lines){lines.items + gutter.top, gutter.bottom - gutter.top});
        Lines blocks[] = {left_side(sides), right_side(sides)};
        for (size_t i = 0; i < 2; i++) {
            ordering->starts_block = true;
            if (!order_block(ordering, blocks[right_first ? 1 - i : i], depth + 1))
                return false;
        }
        ordering->starts_block = true;
        done = gutter.bottom;
    }
    append(ordering, lines.items + done, lines.count - done);
    return true;
}

bool order_lines(Lines *lines, Arena *arena) {
    size_t cells = 0;
    for (size_t i = 0; i < lines->count; i++)
        cells += lines->items[i].count;
    Ordering ordering = {.ordered = {arena_alloc(arena, cells, sizeof(Line)), 0},
                         .arena = arena,
                         .sides = arena_alloc(arena, MAX_DEPTH, sizeof(Sides))};
    if (!ordering.ordered.items || !ordering.sides || !order_block(&ordering, *lines, 0))
        return false;
    *lines = ordering.ordered;
    return true;
}
