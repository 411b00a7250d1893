/* Hides the glyphs that do not show. Geometry decides for plain rectangles. What it leaves in doubt
 * is rendered with and without those glyphs, and the pixels are compared. */
#include <stdlib.h>

#include "document/reader/pdf/content/raster.h"
#include "document/reader/pdf/visibility/visibility.h"

#define MIN_CONTRAST 0.05f
#define MIN_OPAQUE_ALPHA 0.96f
#define MIN_COVERED_SHARE 0.6f /* of a glyph's box */
#define MIN_SCAN_SHARE 0.8f    /* of the page, for a picture that lies over its own text */
#define MAX_MICROSCOPIC_SIZE 2.0f
#define MAX_SWATCH_PIXELS 10000 /* a picture that is cheap to render, and may be a plain colour */
#define MIN_CHANGED_LEVELS 10
#define MIN_INK_LEVELS 48
#define TEST_SCALE 2.0f
#define MAX_TEST_PIXELS 4e6f

/* How the paints so far have left a glyph. */
typedef struct {
    bool is_backdrop_unsure;
    bool is_on_picture; /* or on curves: an OCR layer could belong there */
} Findings;

static bool is_opaque(const Paint *paint) {
    return paint->colour.alpha >= MIN_OPAQUE_ALPHA && !paint->is_blended;
}

static float covered_share(const Glyph *glyph, fz_rect box) {
    float area = rect_area(glyph->box);
    return area > 0 ? rect_area(fz_intersect_rect(glyph->box, box)) / area : 1;
}

static void paint_behind(Glyph *glyph, Findings *findings, const Paint *paint) {
    if (paint->kind == PAINT_COLOUR && paint->fills_box && !paint->is_blended &&
        covered_share(glyph, paint->box) >= MIN_COVERED_SHARE) {
        for (int i = 0; i < 3; i++)
            glyph->backdrop.rgb[i] +=
                (paint->colour.rgb[i] - glyph->backdrop.rgb[i]) * paint->colour.alpha;
        if (is_opaque(paint)) {
            findings->is_backdrop_unsure = false;
            glyph->backdrop_order = paint->order;
        }
        return;
    }
    /* Dark text on a large picture or a pattern is taken to show, which spares decoding them. */
    bool may_match = paint->kind == PAINT_COLOUR
                         ? colour_contrast(glyph->colour, paint->colour) < MIN_CONTRAST
                         : colour_contrast(glyph->colour, WHITE) < 0.2f ||
                               (paint->kind == PAINT_PICTURE &&
                                rect_area(paint->box) * paint->resolution * paint->resolution <
                                    MAX_SWATCH_PIXELS);
    findings->is_backdrop_unsure |=
        may_match || colour_contrast(glyph->colour, glyph->backdrop) < MIN_CONTRAST;
}

static void paint_over(Glyph *glyph, const Paint *paint, fz_rect page) {
    float share = covered_share(glyph, paint->box);
    if (is_opaque(paint) && paint->fills_box && share >= MIN_COVERED_SHARE) {
        bool is_scan = paint->kind == PAINT_PICTURE &&
                       rect_area(paint->box) >= MIN_SCAN_SHARE * rect_area(page);
        glyph->state = is_scan ? GLYPH_UNPAINTED : GLYPH_HIDDEN;
    } else if (paint->colour.alpha >= 0.9f && share >= 0.25f) {
        bool is_highlight = paint->is_blended && paint->kind == PAINT_COLOUR &&
                            colour_contrast(glyph->colour, paint->colour) > 0.3f;
        glyph->is_doubtful |= !is_highlight;
    }
}

static void apply_paint(Content *content, Grid *grid, Findings *all, const Paint *paint) {
    size_t count = grid_find(grid, paint->box);
    for (size_t i = 0; i < count; i++) {
        Glyph *glyph = grid->found[i];
        Findings *findings = &all[glyph - grid->glyphs];
        if (glyph->serial == NO_SERIAL)
            continue;
        if (paint->kind == PAINT_PICTURE)
            findings->is_on_picture = true;
        else if (is_opaque(paint) && paint->fills_box &&
                 covered_share(glyph, paint->box) >= MIN_COVERED_SHARE)
            findings->is_on_picture = false;
        if (glyph->state == GLYPH_VISIBLE && paint->order < glyph->order)
            paint_behind(glyph, findings, paint);
        else if (glyph->state == GLYPH_VISIBLE)
            paint_over(glyph, paint, content->bounds);
    }
}

/* As a white digit may stand on a black disc that is a glyph too. */
static bool is_on_other_glyph(Grid *grid, const Glyph *glyph) {
    size_t count = grid_find(grid, fz_expand_rect(glyph->box, glyph->size));
    for (size_t i = 0; i < count; i++) {
        const Glyph *other = grid->found[i];
        if (other->order < glyph->order && other->code > 0x7F &&
            rect_has(other->box, rect_centre(glyph->box)))
            return true;
    }
    return false;
}

static void hide_microscopic(Glyph *glyphs, size_t count) {
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fz_max(largest, glyphs[i].size);
    float limit = fz_clamp(largest / 3, MAX_MICROSCOPIC_SIZE / 2, MAX_MICROSCOPIC_SIZE);
    for (size_t i = 0; i < count; i++)
        if (glyphs[i].state == GLYPH_VISIBLE && glyphs[i].serial != NO_SERIAL &&
            (glyphs[i].size <= limit || glyphs[i].em <= limit / 2))
            glyphs[i].state = GLYPH_HIDDEN;
}

/* Marks the unpainted glyphs that lie on letters drawn as curves. */
static void find_curves_behind(Content *content, Grid *grid, Findings *all) {
    const Figure *figures = ITEMS(content->figures, Figure);
    for (size_t i = 0; i < COUNT(content->figures, Figure); i++) {
        if (figures[i].kind != FIGURE_LETTER)
            continue;
        size_t count = grid_find(grid, fz_expand_rect(figures[i].box, rect_height(figures[i].box)));
        for (size_t j = 0; j < count; j++)
            all[grid->found[j] - grid->glyphs].is_on_picture = true;
    }
}

/* Leaves `is_doubtful` set on exactly the glyphs that need rendering. */
static void judge_by_geometry(Content *content, Grid *grid, Findings *all) {
    Glyph *glyphs = grid->glyphs;
    size_t count = COUNT(content->glyphs, Glyph), painted = 0, layered = 0;
    hide_microscopic(glyphs, count);
    for (size_t i = 0; i < count; i++)
        glyphs[i].backdrop = WHITE;
    find_curves_behind(content, grid, all);
    for (size_t i = 0; i < COUNT(content->paints, Paint); i++)
        apply_paint(content, grid, all, &ITEMS(content->paints, Paint)[i]);
    for (size_t i = 0; i < COUNT(content->erasures, fz_rect); i++)
        for (size_t j = grid_find(grid, ITEMS(content->erasures, fz_rect)[i]); j-- > 0;)
            grid->found[j]->state = GLYPH_HIDDEN;
    for (size_t i = 0; i < count; i++) {
        Glyph *glyph = &glyphs[i];
        if (glyph->state == GLYPH_UNPAINTED)
            glyph->state = all[i].is_on_picture ? GLYPH_OCR_LAYER : GLYPH_HIDDEN;
        glyph->is_doubtful |= all[i].is_backdrop_unsure;
        if (glyph->state == GLYPH_VISIBLE && !glyph->is_doubtful &&
            colour_contrast(glyph->colour, glyph->backdrop) < MIN_CONTRAST) {
            glyph->is_doubtful = is_on_other_glyph(grid, glyph);
            glyph->state = glyph->is_doubtful ? GLYPH_VISIBLE : GLYPH_HIDDEN;
        }
        painted += glyph->state == GLYPH_VISIBLE;
        layered += glyph->state == GLYPH_OCR_LAYER;
    }
    /* A short layer, or one beside painted text, counts only where ink is found beneath it. */
    bool needs_ink = layered < MIN_LAYER_GLYPHS || layered < 4 * painted;
    for (size_t i = 0; i < count; i++)
        if (glyphs[i].state != GLYPH_VISIBLE)
            glyphs[i].is_doubtful = glyphs[i].state == GLYPH_OCR_LAYER && needs_ink;
}

static bool is_doubtful(const Glyph *glyph) {
    return glyph->is_doubtful;
}

/* Where the glyph's own ink is looked for. An OCR layer is placed only roughly. */
static fz_rect test_area(const Glyph *glyph) {
    fz_rect box = glyph->box;
    if (glyph->state == GLYPH_OCR_LAYER) {
        float reach_x = fabsf(glyph->direction.x) * glyph->size;
        float reach_y = fabsf(glyph->direction.y) * glyph->size;
        return (fz_rect){box.x0 - reach_x, box.y0 - reach_y, box.x1 + reach_x, box.y1 + reach_y};
    }
    if (glyph->code == '_' || glyph->advance < 0.1f * glyph->em)
        return fz_expand_rect(box, glyph->size / 4);
    return fz_expand_rect(box, -0.1f * fz_min(rect_width(box), rect_height(box)));
}

static bool shows(const Glyph *glyph, const fz_pixmap *with, const fz_pixmap *without,
                  fz_matrix transform) {
    fz_irect area =
        fz_intersect_irect(fz_irect_from_rect(fz_transform_rect(test_area(glyph), transform)),
                           fz_make_irect(with->x, with->y, with->x + with->w, with->y + with->h));
    int change = 0, darkest = 255, lightest = 0;
    for (int y = area.y0; y < area.y1; y++) {
        for (int x = area.x0; x < area.x1; x++) {
            ptrdiff_t at = (y - with->y) * with->stride + (ptrdiff_t)(x - with->x) * 3;
            for (int i = 0; i < 3; i++)
                change = fz_maxi(change, abs(with->samples[at + i] - without->samples[at + i]));
            darkest = fz_mini(darkest, without->samples[at + 1]);
            lightest = fz_maxi(lightest, without->samples[at + 1]);
        }
    }
    return glyph->state == GLYPH_OCR_LAYER ? lightest - darkest >= MIN_INK_LEVELS
                                           : change >= MIN_CHANGED_LEVELS;
}

static bool is_doubtful_or_beside_layer(const Glyph *glyph) {
    return glyph->is_doubtful || glyph->state == GLYPH_VISIBLE;
}

/* Judges the doubtful glyphs of one state. `pixmaps` receives two for the caller to drop. */
static void judge_by_pixels(fz_context *context, Content *content, GlyphState state,
                            fz_pixmap **pixmaps) {
    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    size_t count = COUNT(content->glyphs, Glyph);
    fz_rect box = fz_empty_rect;
    for (size_t i = 0; i < count; i++)
        if (glyphs[i].is_doubtful && glyphs[i].state == state)
            box = fz_union_rect(box, test_area(&glyphs[i]));
    box = fz_intersect_rect(box, content->bounds);
    if (rect_area(box) == 0)
        return;
    float scale = fz_min(TEST_SCALE, sqrtf(MAX_TEST_PIXELS / rect_area(box)));
    fz_matrix transform = fz_scale(scale, scale);
    fz_irect area = fz_irect_from_rect(fz_transform_rect(box, transform));
    fz_colorspace *rgb = fz_device_rgb(context);
    bool is_layer = state == GLYPH_OCR_LAYER;
    pixmaps[0] = raster_render(context, content, transform, area, rgb,
                               is_layer ? is_doubtful_or_beside_layer : is_doubtful);
    pixmaps[1] = is_layer ? fz_keep_pixmap(context, pixmaps[0])
                          : raster_render(context, content, transform, area, rgb, NULL);
    for (size_t i = 0; i < count; i++)
        if (glyphs[i].is_doubtful && glyphs[i].state == state &&
            !shows(&glyphs[i], pixmaps[1], pixmaps[0], transform))
            glyphs[i].state = GLYPH_HIDDEN;
}

void hide_invisible_glyphs(fz_context *context, Content *content, Grid *grid) {
    Findings *findings = fz_calloc(context, COUNT(content->glyphs, Glyph) + 1, sizeof *findings);
    judge_by_geometry(content, grid, findings);
    fz_free(context, findings);
    fz_pixmap *pixmaps[4] = {0};
    fz_var(pixmaps);
    fz_try(context) {
        judge_by_pixels(context, content, GLYPH_VISIBLE, pixmaps);
        judge_by_pixels(context, content, GLYPH_OCR_LAYER, pixmaps + 2);
    }
    fz_always(context) {
        for (int i = 0; i < 4; i++)
            fz_drop_pixmap(context, pixmaps[i]);
    }
    fz_catch(context) {
        fz_rethrow(context);
    }
}
