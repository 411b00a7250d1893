/* Hides text that is struck through, and tells such lines from underlines and the rules of tables.
 */
#include <stdlib.h>

#include "document/reader/pdf/visibility/visibility.h"

#define MAX_REACH 12.0f /* in points, from a line to the centre of a glyph that it strikes */
#define MAX_NEIGHBOURS 64
#define COMBINING_SHORT_STROKE 0x335
#define COMBINING_LONG_STROKE 0x336

typedef struct {
    const Rule *rule;
    float start, length, across; /* along its longer axis, and its place on the other */
    float text_size;             /* of what it would strike, or 0 */
    bool overshoots;
} Line;

/* A line of another colour that lies behind the glyph is part of its background. */
static bool stands_out(const Rule *rule, const Glyph *glyph) {
    if (rule->order < glyph->backdrop_order || rule->colour.alpha < 0.5f)
        return false;
    /* A thick one may as well be a highlighter's stroke, or a tint. */
    if (rule->width > 0.3f * glyph->size &&
        (rule->is_blended || rule->colour.alpha < 0.9f ||
         colour_contrast(rule->colour, glyph->backdrop) <= 0.3f))
        return false;
    return colour_contrast(rule->colour, glyph->colour) < 0.3f ||
           (rule->order > glyph->order && colour_contrast(rule->colour, glyph->backdrop) > 0.3f);
}

static bool crosses(const Rule *rule, const Glyph *glyph) {
    if (!glyph_is_read(glyph) || glyph->serial == NO_SERIAL || glyph->is_watermark ||
        rule->width > CAP_HEIGHT * glyph->size)
        return false;
    fz_point from = glyph_offset(glyph, rule->from), to = glyph_offset(glyph, rule->to);
    float run = fabsf(to.x - from.x), rise = fabsf(to.y - from.y), middle = glyph->advance / 2;
    if (run < 0.4f * glyph->size || rise > 0.7f * run || middle < fz_min(from.x, to.x) ||
        middle > fz_max(from.x, to.x))
        return false;
    float height = (from.y + (to.y - from.y) * (middle - from.x) / (to.x - from.x)) / glyph->size;
    if (rise < 0.2f * glyph->size)
        return height > 0.15f && height < 0.55f;
    /* A slanted stroke runs from corner to corner of what it cancels. */
    return rise < 1.6f * glyph->size && fabsf((from.y + to.y) / 2 / glyph->size - 0.35f) < 0.25f &&
           run > glyph->size;
}

/* Leaves the glyphs that the rule crosses in grid->found. */
static size_t find_crossed(Grid *grid, const Rule *rule) {
    fz_rect box = rule_box(rule);
    float length = fz_max(rect_width(box), rect_height(box));
    if (rule->is_border || fz_min(rect_width(box), rect_height(box)) > 4 * MAX_REACH)
        return 0;
    size_t found = grid_find(grid, fz_expand_rect(box, fz_min(MAX_REACH, length / 2))), count = 0;
    for (size_t i = 0; i < found; i++)
        if (crosses(rule, grid->found[i]) && stands_out(rule, grid->found[i]))
            grid->found[count++] = grid->found[i];
    return count;
}

static Line measure_line(Grid *grid, const Rule *rule) {
    float width = fabsf(rule->to.x - rule->from.x), height = fabsf(rule->to.y - rule->from.y);
    Line line = {rule, .length = fz_max(width, height)};
    line.start =
        width > height ? fz_min(rule->from.x, rule->to.x) : fz_min(rule->from.y, rule->to.y);
    line.across = width > height ? rule->from.y : rule->from.x;
    size_t count = find_crossed(grid, rule);
    if (count == 0)
        return line;
    const Glyph *first = grid->found[0];
    float least = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        float x = glyph_offset(first, grid->found[i]->origin).x;
        least = fz_min(least, x);
        most = fz_max(most, x + grid->found[i]->advance);
    }
    float excess = line.length - (most - least);
    line.overshoots = excess > 2 * first->size || line.length > 15 * first->size;
    if (excess < fz_max(2 * first->size, 0.5f * line.length))
        line.text_size = first->size;
    return line;
}

static int compare_floats(float a, float b) {
    return (a > b) - (a < b);
}

static int compare_extents(const Line *a, const Line *b) {
    int order = compare_floats(roundf(a->start), roundf(b->start));
    return order ? order : compare_floats(roundf(a->length), roundf(b->length));
}

static int compare_lines(const void *a, const void *b) {
    int order = compare_extents(a, b);
    return order ? order : compare_floats(((const Line *)a)->across, ((const Line *)b)->across);
}

/* A line is a rule that text has slipped onto if it is one of several alike, a row or more apart,
 * that cross nothing. A line through a row of a ruled table is half a row from the next. */
static bool is_one_of_a_series(const Line *lines, size_t count, size_t index) {
    const Line *line = &lines[index];
    int alike = 0;
    for (size_t i = index > MAX_NEIGHBOURS ? index - MAX_NEIGHBOURS : 0;
         i < count && i <= index + MAX_NEIGHBOURS; i++) {
        const Line *other = &lines[i];
        if (other->text_size > 0 || compare_extents(line, other) != 0 ||
            colour_contrast(line->rule->colour, other->rule->colour) > 0.1f)
            continue;
        if (fabsf(other->across - line->across) < 1.1f * line->text_size)
            return false;
        alike++;
    }
    return alike >= 3;
}

/* Filled rectangles that are too thick to be rules. */
static void hide_glyphs_under_bars(const Content *content, Grid *grid) {
    for (size_t i = 0; i < COUNT(content->paints, Paint); i++) {
        const Paint *paint = &ITEMS(content->paints, Paint)[i];
        fz_rect box = paint->box;
        fz_point centre = rect_centre(box);
        bool is_level = rect_width(box) > rect_height(box);
        Rule bar = {is_level ? (fz_point){box.x0, centre.y} : (fz_point){centre.x, box.y0},
                    is_level ? (fz_point){box.x1, centre.y} : (fz_point){centre.x, box.y1},
                    fz_min(rect_width(box), rect_height(box)),
                    paint->colour,
                    paint->order,
                    .is_blended = paint->is_blended};
        if (paint->kind == PAINT_COLOUR && paint->fills_box && bar.width > MAX_RULE_WIDTH &&
            bar.width < 2 * MAX_REACH && measure_line(grid, &bar).text_size > 0)
            for (size_t j = find_crossed(grid, &bar); j-- > 0;)
                grid->found[j]->state = GLYPH_HIDDEN;
    }
}

void hide_struck_glyphs(fz_context *context, Content *content, Grid *grid) {
    size_t count = COUNT(content->rules, Rule), striking = 0;
    Line *lines = fz_malloc_array(context, count + 1, Line);
    for (size_t i = 0; i < count; i++) {
        lines[i] = measure_line(grid, &ITEMS(content->rules, Rule)[i]);
        striking += lines[i].text_size > 0;
    }
    if (striking > 0)
        qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++)
        if (lines[i].text_size > 0 && !(lines[i].overshoots && is_one_of_a_series(lines, count, i)))
            for (size_t j = find_crossed(grid, lines[i].rule); j-- > 0;)
                grid->found[j]->state = GLYPH_HIDDEN;
    fz_free(context, lines);
    hide_glyphs_under_bars(content, grid);

    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 1; i < COUNT(content->glyphs, Glyph); i++)
        if (glyphs[i].code == COMBINING_SHORT_STROKE || glyphs[i].code == COMBINING_LONG_STROKE)
            glyphs[i - 1].state = glyphs[i].state = GLYPH_HIDDEN;
}
