/* Finds the glyphs in an area of a page, through a uniform grid over their centres. */
#include "document/reader/pdf/visibility/grid.h"

struct GridEntry {
    fz_point centre;
    uint32_t glyph;
};

static int cell_index(const Grid *grid, float offset, float scale) {
    float index = offset * scale;
    return index > 0 ? (int)fz_min(index, (float)grid->side - 1) : 0;
}

static int cell_of(const Grid *grid, fz_point point) {
    return cell_index(grid, point.y - grid->corner.y, grid->scale.y) * grid->side +
           cell_index(grid, point.x - grid->corner.x, grid->scale.x);
}

void grid_build(fz_context *context, Grid *grid, Content *content) {
    grid_free(context, grid);
    size_t count = COUNT(content->glyphs, Glyph);
    Glyph *glyphs = grid->glyphs = ITEMS(content->glyphs, Glyph);
    fz_rect box = count ? glyphs[0].box : content->bounds;
    for (size_t i = 1; i < count; i++)
        box = (fz_rect){fz_min(box.x0, glyphs[i].box.x0), fz_min(box.y0, glyphs[i].box.y0),
                        fz_max(box.x1, glyphs[i].box.x1), fz_max(box.y1, glyphs[i].box.y1)};
    box = fz_intersect_rect(box, content->bounds);
    grid->side = 1 + (int)sqrtf((float)count);
    grid->corner = (fz_point){box.x0, box.y0};
    grid->scale = (fz_point){(float)grid->side / fz_max(rect_width(box), 1),
                             (float)grid->side / fz_max(rect_height(box), 1)};
    size_t cells = (size_t)grid->side * (size_t)grid->side;
    grid->starts = fz_calloc(context, cells + 1, sizeof *grid->starts);
    grid->entries = fz_malloc_array(context, count + 1, struct GridEntry);
    grid->found = fz_malloc_array(context, count + 1, Glyph *);
    for (size_t i = 0; i < count; i++)
        grid->starts[cell_of(grid, rect_centre(glyphs[i].box))]++;
    for (size_t i = 1; i <= cells; i++)
        grid->starts[i] += grid->starts[i - 1];
    for (size_t i = count; i-- > 0;) {
        fz_point centre = rect_centre(glyphs[i].box);
        grid->entries[--grid->starts[cell_of(grid, centre)]] =
            (struct GridEntry){centre, (uint32_t)i};
    }
}

size_t grid_find(Grid *grid, fz_rect area) {
    int left = cell_index(grid, area.x0 - grid->corner.x, grid->scale.x);
    int right = cell_index(grid, area.x1 - grid->corner.x, grid->scale.x);
    int top = cell_index(grid, area.y0 - grid->corner.y, grid->scale.y);
    int bottom = cell_index(grid, area.y1 - grid->corner.y, grid->scale.y);
    size_t count = 0;
    for (int row = top; row <= bottom; row++) {
        uint32_t end = grid->starts[row * grid->side + right + 1];
        for (uint32_t i = grid->starts[row * grid->side + left]; i < end; i++)
            if (rect_has(area, grid->entries[i].centre))
                grid->found[count++] = &grid->glyphs[grid->entries[i].glyph];
    }
    return count;
}

void grid_free(fz_context *context, Grid *grid) {
    fz_free(context, grid->starts);
    fz_free(context, grid->entries);
    fz_free(context, (void *)grid->found);
    *grid = (Grid){0};
}
