/* Reads the minus signs that are drawn as a short line before or after a number. */
#include <unicode/uchar.h>

#include "document/reader/pdf/visibility/visibility.h"

#define MAX_LENGTH_POINTS 24.0f
#define TOUCH_POINTS 0.5f
/* In ems. */
#define MIN_LENGTH 0.2f
#define MAX_LENGTH 0.85f
#define MAX_WIDTH 0.16f
#define MAX_GAP_BEFORE 0.7f /* a space of a fixed pitch fits */
#define MAX_GAP_AFTER 0.3f
#define MAX_JOINED_GAP 0.3f
#define MAX_OVERLAP 0.1f
#define MAX_DASH_DISTANCE 0.6f

/* A stretch of a glyph's baseline, measured from its origin. */
typedef struct {
    float start, end;
} Extent;

static float rule_length(const Rule *rule) {
    return hypotf(rule->to.x - rule->from.x, rule->to.y - rule->from.y);
}

static Extent extent_of(const Rule *rule, const Glyph *glyph) {
    float from = glyph_offset(glyph, rule->from).x, to = glyph_offset(glyph, rule->to).x;
    return (Extent){fz_min(from, to), fz_max(from, to)};
}

/* Whether the rule has the size, height and colour of a minus in the glyph's line. */
static bool looks_like_minus(const Rule *rule, const Glyph *glyph) {
    float from = glyph_offset(glyph, rule->from).y / glyph->size;
    float to = glyph_offset(glyph, rule->to).y / glyph->size;
    float length = rule_length(rule) / glyph->size;
    return length >= MIN_LENGTH && length <= MAX_LENGTH && rule->width <= MAX_WIDTH * glyph->size &&
           fabsf(from - to) < 0.05f && from > 0.15f && from < 0.5f &&
           rule->order >= glyph->backdrop_order && rule->colour.alpha >= 0.5f &&
           colour_contrast(rule->colour, glyph->colour) < 0.3f;
}

/* The digit or currency sign that the rule stands before, or else the digit that it follows. */
static const Glyph *find_number(Grid *grid, const Rule *rule) {
    const Glyph *next = NULL, *previous = NULL;
    float reach = fz_min(6 * rule_length(rule), 2 * MAX_LENGTH_POINTS), least_gap = INFINITY;
    for (size_t i = grid_find(grid, fz_expand_rect(rule_box(rule), reach)); i-- > 0;) {
        const Glyph *glyph = grid->found[i];
        if (glyph->serial == NO_SERIAL || glyph->is_watermark || !looks_like_minus(rule, glyph))
            continue;
        Extent extent = extent_of(rule, glyph);
        if (extent.start < glyph->advance / 2 && extent.end > glyph->advance / 2)
            return NULL; /* it strikes the glyph, or is part of it */
        if (glyph->state != GLYPH_VISIBLE)
            continue;
        float before = -extent.end / glyph->size;
        float after = (extent.start - glyph->advance) / glyph->size;
        if (before > -MAX_OVERLAP && before < fz_min(MAX_GAP_BEFORE, least_gap)) {
            next = glyph;
            least_gap = before;
        } else if (after > -MAX_OVERLAP && after < MAX_GAP_AFTER && u_isdigit(glyph->code)) {
            previous = glyph;
        }
    }
    return next && (u_isdigit(next->code) || u_charType(next->code) == U_CURRENCY_SYMBOL)
               ? next
               : previous;
}

static bool boxes_meet(fz_rect a, fz_rect b, float margin) {
    return a.x0 - margin <= b.x1 && b.x0 - margin <= a.x1 && a.y0 - margin <= b.y1 &&
           b.y0 - margin <= a.y1;
}

/* False for a tick on an axis, a dash of a dashed line, a stroke of another sign, and for all but
 * the first of the lines that draw one minus. */
static bool stands_alone(const Content *content, const Rule *rule, float em) {
    fz_rect box = rule_box(rule);
    for (size_t i = 0; i < COUNT(content->rules, Rule); i++) {
        const Rule *other = &ITEMS(content->rules, Rule)[i];
        fz_rect other_box = rule_box(other);
        if (!boxes_meet(box, other_box, MAX_DASH_DISTANCE * em))
            continue;
        if (fz_contains_rect(fz_expand_rect(box, MAX_WIDTH * em * 0.75f), other_box)) {
            if (other < rule && rule_length(other) >= MIN_LENGTH * em)
                return false;
        } else if (rule_length(other) <= em ||
                   boxes_meet(box, other_box, other->width / 2 + TOUCH_POINTS)) {
            return false;
        }
    }
    return true;
}

static bool is_covered(const Content *content, const Rule *rule) {
    for (size_t i = 0; i < COUNT(content->paints, Paint); i++) {
        const Paint *paint = &ITEMS(content->paints, Paint)[i];
        if (paint->order > rule->order && paint->fills_box && !paint->is_blended &&
            paint->colour.alpha >= 0.9f && rect_has(paint->box, rect_centre(rule_box(rule))) &&
            (paint->kind != PAINT_COLOUR || colour_contrast(paint->colour, rule->colour) > 0.3f))
            return true;
    }
    return false;
}

/* A minus that is close to its number is made to touch it, so that the two are one word. */
static Glyph minus_glyph(const Content *content, const Rule *rule, const Glyph *number) {
    Extent extent = extent_of(rule, number);
    if (extent.start > 0)
        extent.start = number->advance;
    else if (-extent.end < MAX_JOINED_GAP * number->size)
        extent.end = 0;
    Glyph minus = *number;
    glyph_set_text(&minus, '-');
    minus.font = NULL;
    minus.serial = content->serials; /* no glyph's; with NO_SERIAL it would join no other text */
    minus.follows_space = false;
    minus.origin.x += extent.start * number->direction.x;
    minus.origin.y += extent.start * number->direction.y;
    minus.advance = extent.end - extent.start;
    minus.box = fz_expand_rect(rule_box(rule), rule->width / 2);
    return minus;
}

void read_drawn_minus_signs(fz_context *context, Content *content, Grid *grid) {
    Buffer signs = {0};
    for (size_t i = 0; i < COUNT(content->rules, Rule); i++) {
        const Rule *rule = &ITEMS(content->rules, Rule)[i];
        if (rule->is_border || rule_length(rule) > MAX_LENGTH_POINTS)
            continue;
        const Glyph *number = find_number(grid, rule);
        if (number && stands_alone(content, rule, number->size) && !is_covered(content, rule)) {
            Glyph minus = minus_glyph(content, rule, number);
            buffer_add(&signs, &minus, sizeof minus);
        }
    }
    bool has_signs = signs.length > 0;
    if (has_signs)
        buffer_add(&content->glyphs, signs.data, signs.length);
    content->glyphs.failed |= signs.failed;
    buffer_free(&signs);
    require_buffer(context, &content->glyphs);
    if (has_signs)
        grid_build(context, grid, content);
}
