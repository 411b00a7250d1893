/* Sorts out glyphs that are printed over each other: faked bold, shadows and watermarks. */
#include "document/reader/pdf/visibility/visibility.h"

#define MAX_OVERPRINT_SHIFT 0.15f /* of the font's size */
#define MIN_WATERMARK_SIZE 24.0f
#define MIN_WATERMARK_RATIO 2.5f

static bool repeats(const Glyph *first, const Glyph *glyph) {
    if (first->code != glyph->code || (!glyph->code && first->id != glyph->id))
        return false;
    fz_point offset = glyph_offset(first, glyph->origin);
    return fabsf(offset.x) <= 0.45f * first->advance &&
           fabsf(first->size - glyph->size) < 0.2f * glyph->size &&
           first->direction.x * glyph->direction.x + first->direction.y * glyph->direction.y > 0.9f;
}

static bool is_second_print(Grid *grid, const Glyph *glyph) {
    fz_point centre = rect_centre(glyph->box);
    float reach = MAX_OVERPRINT_SHIFT * glyph->size;
    size_t count = grid_find(
        grid, (fz_rect){centre.x - reach, centre.y - reach, centre.x + reach, centre.y + reach});
    for (size_t i = 0; i < count; i++)
        if (grid->found[i] < glyph && glyph_is_read(grid->found[i]) &&
            repeats(grid->found[i], glyph))
            return true;
    return false;
}

static bool lies_across_text(Grid *grid, const Glyph *glyph) {
    for (size_t i = grid_find(grid, glyph->box); i-- > 0;)
        if (grid->found[i]->state == GLYPH_VISIBLE &&
            grid->found[i]->size * MIN_WATERMARK_RATIO < glyph->size)
            return true;
    return false;
}

/* A watermark is a run of large glyphs that lies across small ones, or is faint beside them. */
static void mark_watermarks(Glyph *glyphs, size_t count, Grid *grid) {
    for (size_t start = 0, end = 1; start < count; start = end++) {
        const Glyph *first = &glyphs[start];
        if (first->size < MIN_WATERMARK_SIZE || first->state != GLYPH_VISIBLE)
            continue;
        bool is_watermark =
            lies_across_text(grid, first) ||
            (!first->is_doubtful && colour_contrast(first->colour, first->backdrop) < 0.3f);
        for (; end < count && glyphs[end].size == first->size &&
               fabsf(glyph_offset(first, glyphs[end].origin).y) < 1;
             end++)
            is_watermark |= lies_across_text(grid, &glyphs[end]);
        for (size_t i = start; i < end; i++)
            glyphs[i].is_watermark = is_watermark;
    }
}

void resolve_overprinting(Content *content, Grid *grid) {
    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    size_t count = COUNT(content->glyphs, Glyph);
    /* Backwards, so that a third print is compared with the second as well. */
    for (size_t i = count; i-- > 0;)
        if (glyph_is_read(&glyphs[i]) && is_second_print(grid, &glyphs[i]))
            glyphs[i].state = GLYPH_HIDDEN;
    mark_watermarks(glyphs, count, grid);
}
