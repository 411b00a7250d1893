/* Reads the check boxes and radio buttons that are mere drawings, as in a flattened form. */
#include "document/reader/pdf/visibility/visibility.h"

/* In points. */
#define MIN_BOX_SIZE 6.0f
#define MAX_BOX_SIZE 20.0f
#define MAX_LABEL_DISTANCE 24.0f
#define MAX_FIGURES_A_PAGE 2000 /* more are a chart or a map */

typedef struct {
    fz_rect box;
    fz_point direction;
    bool is_ticked;
} CheckBox;

static bool is_tick(int32_t code) {
    return code == 'x' || code == 'X' || code == 0xD7 || code == 0x2022 || code == 0x25CF ||
           code == 0x25A0 || (code >= 0x2713 && code <= 0x2718);
}

static const Glyph *find_label(Grid *grid, fz_rect box) {
    for (size_t i = grid_find(grid, fz_expand_rect(box, MAX_LABEL_DISTANCE)); i-- > 0;) {
        const Glyph *glyph = grid->found[i];
        float height = glyph_offset(glyph, rect_centre(box)).y;
        if (glyph_is_read(glyph) && !rect_has(box, rect_centre(glyph->box)) && height > 0 &&
            height < CAP_HEIGHT * glyph->size)
            return glyph;
    }
    return NULL;
}

/* False if the frame is something else: a cell of a comb, a swatch of a legend, part of an icon. */
static bool find_drawn_tick(const Content *content, const Figure *frame, bool *is_ticked) {
    float size = rect_height(frame->box);
    fz_rect near = fz_expand_rect(frame->box, size / 5);
    int marks = 0;
    for (size_t i = 0; i < COUNT(content->figures, Figure); i++) {
        const Figure *other = &ITEMS(content->figures, Figure)[i];
        if (other == frame ||
            rect_area(fz_intersect_rect(fz_expand_rect(other->box, 0.1f), near)) == 0)
            continue;
        bool is_inside = rect_has(frame->box, rect_centre(other->box));
        bool is_dark = colour_contrast(other->colour, WHITE) > 0.4f;
        if (other->kind == FIGURE_FRAME && !is_inside &&
            fabsf(other->box.y0 - frame->box.y0) < size / 2)
            return false;
        if (!is_inside || !is_dark)
            continue;
        if (other->order < frame->order && rect_area(other->box) > 0.9f * rect_area(frame->box))
            return false;
        marks++;
    }
    *is_ticked = marks > 0;
    return marks <= 2;
}

static bool read_check_box(const Content *content, Grid *grid, const Figure *frame,
                           CheckBox *check_box) {
    float size = rect_height(frame->box);
    if (frame->kind != FIGURE_FRAME || size < MIN_BOX_SIZE || size > MAX_BOX_SIZE ||
        colour_contrast(frame->colour, WHITE) < 0.2f)
        return false;
    const Glyph *label = find_label(grid, frame->box);
    if (!label || !find_drawn_tick(content, frame, &check_box->is_ticked))
        return false;
    check_box->box = frame->box;
    check_box->direction = label->direction;
    size_t count = grid_find(grid, frame->box);
    for (size_t i = 0; i < count; i++)
        if (glyph_is_read(grid->found[i]) && grid->found[i]->code && !is_tick(grid->found[i]->code))
            return false;
    for (size_t i = 0; i < count; i++) {
        check_box->is_ticked |= glyph_is_read(grid->found[i]);
        grid->found[i]->state = GLYPH_HIDDEN;
    }
    return true;
}

void read_drawn_check_boxes(fz_context *context, Content *content, Grid *grid) {
    size_t figures = COUNT(content->figures, Figure), count = 0;
    if (figures == 0 || figures > MAX_FIGURES_A_PAGE)
        return;
    CheckBox *boxes = fz_malloc_array(context, figures, CheckBox);
    for (size_t i = 0; i < figures; i++)
        count += read_check_box(content, grid, &ITEMS(content->figures, Figure)[i], &boxes[count]);
    for (size_t i = 0; i < count; i++)
        content_add_text(content, boxes[i].is_ticked ? "☑" : "☐", boxes[i].box, boxes[i].direction);
    fz_free(context, boxes);
    require_buffer(context, &content->glyphs);
    if (count > 0)
        grid_build(context, grid, content);
}
