/* Reduces a path to the areas, rules and small figures that it paints. */
#include "document/reader/pdf/content/paths.h"

/* In points. */
#define MAX_FIGURE_SIZE 72.0f
#define MIN_FIGURE_SIZE 2.0f
#define TOLERANCE 0.01f

typedef struct {
    fz_rect box;
    float area; /* its sign is the sense of rotation */
    int lines, slanted_lines, curves;
} Contour;

typedef struct Walk Walk;
struct Walk {
    fz_matrix transform;
    void (*on_line)(Walk *walk, fz_point from, fz_point to); /* may be NULL */
    void (*on_contour)(Walk *walk);                          /* may be NULL */
    Content *content;
    Paint paint;
    float width;      /* of a stroke */
    size_t next_rule; /* the first that the stroke's current contour adds */

    Contour contour;
    fz_point start, at;
    /* Of the contours so far. */
    fz_rect box;
    int contours, rectangles, thick_contours;
    float least_area, most_area;
};

static float thickness(fz_rect box) {
    return fz_min(rect_width(box), rect_height(box));
}

static bool is_rectangle(const Contour *contour) {
    return contour->curves == 0 && contour->slanted_lines == 0 &&
           fabsf(contour->area) >= 0.98f * rect_area(contour->box);
}

static void advance_to(Walk *walk, fz_point to) {
    fz_point from = walk->at, start = walk->start;
    walk->contour.area +=
        ((from.x - start.x) * (to.y - start.y) - (to.x - start.x) * (from.y - start.y)) / 2;
    walk->contour.box = fz_include_point_in_rect(walk->contour.box, to);
    walk->at = to;
}

static void add_line(Walk *walk, fz_point to) {
    bool moves_x = fabsf(to.x - walk->at.x) > TOLERANCE;
    bool moves_y = fabsf(to.y - walk->at.y) > TOLERANCE;
    walk->contour.lines += moves_x || moves_y;
    walk->contour.slanted_lines += moves_x && moves_y;
    if (walk->on_line && (moves_x || moves_y))
        walk->on_line(walk, walk->at, to);
    advance_to(walk, to);
}

static void end_contour(Walk *walk) {
    const Contour *contour = &walk->contour;
    if (contour->lines + contour->curves == 0)
        return;
    walk->box = walk->contours++ ? fz_union_rect(walk->box, contour->box) : contour->box;
    walk->rectangles += is_rectangle(contour);
    walk->thick_contours += thickness(contour->box) > MAX_RULE_WIDTH;
    walk->least_area = fz_min(walk->least_area, contour->area);
    walk->most_area = fz_max(walk->most_area, contour->area);
    if (walk->on_contour)
        walk->on_contour(walk);
}

static void move_to(fz_context *context, void *state, float x, float y) {
    (void)context;
    Walk *walk = state;
    end_contour(walk);
    fz_point start = walk->start = walk->at = fz_transform_point_xy(x, y, walk->transform);
    walk->contour = (Contour){.box = {start.x, start.y, start.x, start.y}};
}

static void line_to(fz_context *context, void *state, float x, float y) {
    (void)context;
    Walk *walk = state;
    add_line(walk, fz_transform_point_xy(x, y, walk->transform));
}

/* A curve counts as two chords, which meet at its middle. */
static void curve_to(fz_context *context, void *state, float x1, float y1, float x2, float y2,
                     float x3, float y3) {
    (void)context;
    Walk *walk = state;
    fz_point control = fz_transform_point_xy((x1 + x2) / 2, (y1 + y2) / 2, walk->transform);
    fz_point to = fz_transform_point_xy(x3, y3, walk->transform);
    walk->contour.curves++;
    advance_to(walk, (fz_point){(walk->at.x + 6 * control.x + to.x) / 8,
                                (walk->at.y + 6 * control.y + to.y) / 8});
    advance_to(walk, to);
}

static void close_contour(fz_context *context, void *state) {
    (void)context;
    Walk *walk = state;
    add_line(walk, walk->start);
}

static void walk_path(fz_context *context, const fz_path *path, Walk *walk) {
    static const fz_path_walker WALKER = {
        .moveto = move_to, .lineto = line_to, .curveto = curve_to, .closepath = close_contour};
    fz_walk_path(context, path, &WALKER, walk);
    end_contour(walk);
}

static void add_paint(Walk *walk, fz_rect box, bool fills_box) {
    Paint paint = walk->paint;
    paint.box = fz_intersect_rect(box, paint.box);
    paint.fills_box &= fills_box;
    if (rect_area(paint.box) > 0)
        buffer_add(&walk->content->paints, &paint, sizeof paint);
}

static void add_rule(Walk *walk, fz_point from, fz_point to, float width) {
    fz_rect clip = walk->paint.box;
    fz_rect box = fz_include_point_in_rect((fz_rect){from.x, from.y, from.x, from.y}, to);
    if (rect_area(fz_intersect_rect(fz_expand_rect(box, 0.5f), clip)) == 0)
        return;
    Rule rule = {{fz_clamp(from.x, clip.x0, clip.x1), fz_clamp(from.y, clip.y0, clip.y1)},
                 {fz_clamp(to.x, clip.x0, clip.x1), fz_clamp(to.y, clip.y0, clip.y1)},
                 width,
                 walk->paint.colour,
                 walk->paint.order,
                 .is_blended = walk->paint.is_blended};
    buffer_add(&walk->content->rules, &rule, sizeof rule);
}

static void add_figure(Walk *walk, FigureKind kind) {
    Figure figure = {kind, walk->contour.box, walk->paint.colour, walk->paint.order};
    float size = fz_max(rect_width(figure.box), rect_height(figure.box));
    if (size >= MIN_FIGURE_SIZE && size <= MAX_FIGURE_SIZE &&
        rect_has(walk->paint.box, rect_centre(figure.box)))
        buffer_add(&walk->content->figures, &figure, sizeof figure);
}

static void record_filled_contour(Walk *walk) {
    const Contour *contour = &walk->contour;
    fz_rect box = contour->box;
    fz_point centre = rect_centre(box);
    float width = thickness(box);
    bool is_bar = width <= MAX_RULE_WIDTH && fabsf(contour->area) >= 0.8f * rect_area(box);
    if (is_bar && rect_width(box) > 2 * width)
        add_rule(walk, (fz_point){box.x0, centre.y}, (fz_point){box.x1, centre.y}, width);
    else if (is_bar && rect_height(box) > 2 * width)
        add_rule(walk, (fz_point){centre.x, box.y0}, (fz_point){centre.x, box.y1}, width);
    else if (is_rectangle(contour) || contour->lines + contour->curves < 4)
        add_figure(walk, FIGURE_MARK);
    else
        add_figure(walk, FIGURE_LETTER);
}

static void record_rectangle(Walk *walk) {
    add_paint(walk, walk->contour.box, true);
}

void path_record_fill(fz_context *context, Content *content, const fz_path *path, bool even_odd,
                      fz_matrix transform, Paint paint) {
    Walk walk = {transform, .on_contour = record_filled_contour, .content = content, paint};
    walk_path(context, path, &walk);
    bool are_rectangles = walk.rectangles == walk.contours;
    bool may_have_holes =
        walk.thick_contours > 1 && (even_odd || (walk.least_area < 0 && walk.most_area > 0));
    if (walk.contours > 1 && are_rectangles && !may_have_holes) {
        walk = (Walk){transform, .on_contour = record_rectangle, .content = content, paint};
        walk_path(context, path, &walk);
    } else if (walk.contours > 0) {
        add_paint(&walk, walk.box, walk.contours == 1 && are_rectangles);
    }
}

static void record_stroked_line(Walk *walk, fz_point from, fz_point to) {
    add_rule(walk, from, to, walk->width);
    fz_rect box = fz_include_point_in_rect((fz_rect){from.x, from.y, from.x, from.y}, to);
    if (walk->width > MAX_RULE_WIDTH)
        add_paint(walk, fz_expand_rect(box, walk->width / 2), false);
}

static void record_stroked_contour(Walk *walk) {
    const Contour *contour = &walk->contour;
    fz_rect box = contour->box;
    if (contour->curves > 0 && walk->width > MAX_RULE_WIDTH)
        add_paint(walk, fz_expand_rect(box, walk->width / 2), false);
    Buffer *rules = &walk->content->rules;
    for (; walk->next_rule < COUNT(*rules, Rule); walk->next_rule++)
        ITEMS(*rules, Rule)
    [walk->next_rule].is_border = is_rectangle(contour) && thickness(box) > MAX_RULE_WIDTH;
    bool is_square = fabsf(rect_width(box) - rect_height(box)) < 0.1f * rect_height(box);
    if (is_square && contour->slanted_lines == 0 && fabsf(contour->area) > 0.68f * rect_area(box))
        add_figure(walk, FIGURE_FRAME);
    else if (contour->curves + contour->slanted_lines > 0)
        add_figure(walk, contour->curves + contour->lines >= 4 ? FIGURE_LETTER : FIGURE_MARK);
}

void path_record_stroke(fz_context *context, Content *content, const fz_path *path, float width,
                        fz_matrix transform, Paint paint) {
    Walk walk = {transform,
                 record_stroked_line,
                 record_stroked_contour,
                 content,
                 paint,
                 .width = width * fz_matrix_expansion(transform),
                 .next_rule = COUNT(content->rules, Rule)};
    walk_path(context, path, &walk);
}

bool path_is_rectangle(fz_context *context, const fz_path *path, fz_matrix transform) {
    Walk walk = {.transform = transform};
    walk_path(context, path, &walk);
    return walk.contours == 1 && walk.rectangles == 1;
}

bool path_has_hole(fz_context *context, const fz_path *path) {
    Walk walk = {.transform = fz_scale(100, 100)};
    walk_path(context, path, &walk);
    return fz_min(-walk.least_area, walk.most_area) >
           0.02f * fz_max(-walk.least_area, walk.most_area);
}
