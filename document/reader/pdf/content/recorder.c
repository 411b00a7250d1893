/* The MuPDF device that records what a page draws. */
#include <unicode/uchar.h>

#include "document/reader/pdf/content/annotations.h"
#include "document/reader/pdf/content/fonts.h"
#include "document/reader/pdf/content/paths.h"

#define MAX_GLYPHS_A_PAGE 1000000
#define MAX_STENCIL_LETTER_SIZE 24.0f

/* What the enclosing clips, masks and transparency groups do to all that is drawn. */
typedef struct {
    fz_rect clip;
    float alpha;
    bool is_irregular; /* not all of `clip` is let through */
    bool is_blended;
    bool defines_mask; /* what is drawn shapes a mask, and does not show */
} Scope;

typedef struct {
    fz_device device;
    Content *content;
    Scope scope;
    Buffer outer_scopes;
    bool follows_space;
    bool has_glyph; /* the last item of text gave the last glyph */
} Recorder;

static Scope *push_scope(fz_context *context, fz_device *device, fz_rect clip, bool is_irregular) {
    Recorder *recorder = (Recorder *)device;
    buffer_add(&recorder->outer_scopes, &recorder->scope, sizeof(Scope));
    require_buffer(context, &recorder->outer_scopes);
    recorder->scope.clip = fz_intersect_rect(recorder->scope.clip, clip);
    recorder->scope.is_irregular |= is_irregular;
    return &recorder->scope;
}

static void pop_scope(fz_context *context, fz_device *device) {
    (void)context;
    Recorder *recorder = (Recorder *)device;
    size_t count = COUNT(recorder->outer_scopes, Scope);
    if (count > 0) {
        recorder->scope = ITEMS(recorder->outer_scopes, Scope)[count - 1];
        buffer_truncate(&recorder->outer_scopes, (count - 1) * sizeof(Scope));
    }
}

static Colour to_rgb(fz_context *context, fz_colorspace *space, const float *values, float alpha) {
    Colour colour = {.alpha = alpha};
    if (space == fz_device_gray(context) || space == fz_device_rgb(context)) {
        for (int i = 0; i < 3; i++)
            colour.rgb[i] = values[space == fz_device_rgb(context) ? i : 0];
    } else if (space) {
        fz_convert_color(context, space, values, fz_device_rgb(context), colour.rgb, NULL,
                         fz_default_color_params);
    }
    return colour;
}

/* A paint that fills the clip. False if nothing of it would show. */
static bool start_paint(fz_device *device, PaintKind kind, Colour colour, Paint *paint) {
    Recorder *recorder = (Recorder *)device;
    const Scope *scope = &recorder->scope;
    colour.alpha *= scope->alpha;
    *paint = (Paint){kind,
                     scope->clip,
                     colour,
                     recorder->content->order++,
                     .fills_box = !scope->is_irregular,
                     .is_blended = scope->is_blended};
    return !scope->defines_mask && colour.alpha > 0 && rect_area(scope->clip) > 0;
}

static void fill_path(fz_context *context, fz_device *device, const fz_path *path, int even_odd,
                      fz_matrix transform, fz_colorspace *space, const float *values, float alpha,
                      fz_color_params parameters) {
    (void)parameters;
    Paint paint;
    if (start_paint(device, PAINT_COLOUR, to_rgb(context, space, values, alpha), &paint))
        path_record_fill(context, ((Recorder *)device)->content, path, even_odd, transform, paint);
}

static void stroke_path(fz_context *context, fz_device *device, const fz_path *path,
                        const fz_stroke_state *stroke, fz_matrix transform, fz_colorspace *space,
                        const float *values, float alpha, fz_color_params parameters) {
    (void)parameters;
    Paint paint;
    if (start_paint(device, PAINT_COLOUR, to_rgb(context, space, values, alpha), &paint))
        path_record_stroke(context, ((Recorder *)device)->content, path, stroke->linewidth,
                           transform, paint);
}

static void record_pattern(fz_device *device, fz_rect box, float alpha) {
    Paint paint;
    if (!start_paint(device, PAINT_PATTERN, (Colour){.alpha = alpha}, &paint))
        return;
    paint.box = fz_intersect_rect(paint.box, box);
    paint.fills_box = false;
    buffer_add(&((Recorder *)device)->content->paints, &paint, sizeof paint);
}

static void fill_shade(fz_context *context, fz_device *device, fz_shade *shade, fz_matrix transform,
                       float alpha, fz_color_params parameters) {
    (void)parameters;
    record_pattern(device, fz_bound_shade(context, shade, transform), alpha);
}

/* Returns 1, which says that the tile is known and need not be run. */
static int begin_tile(fz_context *context, fz_device *device, fz_rect area, fz_rect view,
                      float x_step, float y_step, fz_matrix transform, int id) {
    (void)context, (void)view, (void)x_step, (void)y_step, (void)id;
    record_pattern(device, fz_transform_rect(area, transform), 1);
    return 1;
}

static void record_picture(fz_device *device, const fz_image *image, fz_matrix transform,
                           float alpha) {
    Content *content = ((Recorder *)device)->content;
    Paint paint;
    if (!start_paint(device, PAINT_PICTURE, (Colour){.alpha = alpha}, &paint))
        return;
    paint.box = fz_intersect_rect(paint.box, fz_transform_rect(fz_unit_rect, transform));
    if (rect_area(paint.box) == 0)
        return;
    paint.fills_box &=
        fz_is_rectilinear(transform) && !image->imagemask && !image->mask && !image->use_colorkey;
    paint.resolution = sqrtf((float)image->w * (float)image->h) / fz_matrix_expansion(transform);
    if (image->mask)
        paint.resolution *= fz_max(1, (float)image->mask->w / (float)image->w);
    buffer_add(&content->paints, &paint, sizeof paint);
    /* Some printer drivers send each character as a stencil. */
    Figure letter = {FIGURE_LETTER, paint.box, paint.colour, paint.order};
    if (image->imagemask &&
        fz_max(rect_width(paint.box), rect_height(paint.box)) <= MAX_STENCIL_LETTER_SIZE)
        buffer_add(&content->figures, &letter, sizeof letter);
}

static void fill_image(fz_context *context, fz_device *device, fz_image *image, fz_matrix transform,
                       float alpha, fz_color_params parameters) {
    (void)context, (void)parameters;
    record_picture(device, image, transform, alpha);
}

static void fill_image_mask(fz_context *context, fz_device *device, fz_image *image,
                            fz_matrix transform, fz_colorspace *space, const float *values,
                            float alpha, fz_color_params parameters) {
    (void)context, (void)space, (void)values, (void)parameters;
    record_picture(device, image, transform, alpha);
}

/* Sets what the glyphs of a span share. `shape` maps the font's em square to the page. */
static bool set_span_geometry(Glyph *glyph, fz_matrix shape) {
    glyph->em = hypotf(shape.a, shape.b);
    glyph->size = fabsf(shape.a * shape.d - shape.b * shape.c) / glyph->em;
    glyph->direction = (fz_point){shape.a / glyph->em, shape.b / glyph->em};
    if (glyph->is_vertical)
        glyph->direction = (fz_point){-glyph->direction.y, glyph->direction.x};
    return isnormal(glyph->em) && isnormal(glyph->size);
}

/* `shape` is moved to the glyph's place, and `width` is in ems. */
static void place_glyph(Glyph *glyph, fz_matrix shape, float width) {
    float along_x = shape.a * width, up_x = shape.c * CAP_HEIGHT;
    float along_y = shape.b * width, up_y = shape.d * CAP_HEIGHT;
    glyph->box = (fz_rect){shape.e + fz_min(along_x, 0) + fz_min(up_x, 0),
                           shape.f + fz_min(along_y, 0) + fz_min(up_y, 0),
                           shape.e + fz_max(along_x, 0) + fz_max(up_x, 0),
                           shape.f + fz_max(along_y, 0) + fz_max(up_y, 0)};
    glyph->origin = glyph->is_vertical ? fz_transform_point_xy(width / 2 - 0.35f, 0.88f, shape)
                                       : (fz_point){shape.e, shape.f};
    glyph->advance = glyph->is_vertical ? glyph->size : glyph->em * width;
}

static void record_span(fz_context *context, Recorder *recorder, const fz_text_span *span,
                        fz_matrix transform, Glyph glyph) {
    Content *content = recorder->content;
    uint32_t first_serial = content->serials;
    content->serials += (uint32_t)span->len;
    glyph.font = fonts_find(context, content->fonts, span->font);
    glyph.is_vertical = span->wmode;
    float scale = font_scale(glyph.font);
    fz_matrix shape = fz_pre_scale(fz_concat(span->trm, transform), scale, scale);
    if (recorder->scope.defines_mask || !set_span_geometry(&glyph, shape))
        return;
    /* MuPDF paints some Type 3 glyphs as drawings, and sends them again as unpainted text. */
    if (span->font->t3procs && span->len > 0 && span->items[0].gid >= 0 &&
        !fz_glyph_cacheable(context, span->font, span->items[0].gid))
        glyph.state = GLYPH_OCR_LAYER;
    for (int i = 0; i < span->len; i++) {
        const fz_text_item *item = &span->items[i];
        if (item->gid < 0) {
            if (recorder->has_glyph && content->glyphs.length > 0)
                glyph_append_text(ITEMS(content->glyphs, Glyph) + COUNT(content->glyphs, Glyph) - 1,
                                  item->ucs);
            continue;
        }
        glyph.id = item->gid;
        glyph.serial = first_serial + (uint32_t)i;
        recorder->has_glyph = false;
        float width;
        if (!font_read_glyph(context, &glyph, item->ucs, &width)) {
            recorder->follows_space |= u_charType(item->ucs) != U_FORMAT_CHAR;
            continue;
        }
        fz_point origin = fz_transform_point_xy(item->x, item->y, transform);
        shape.e = origin.x;
        shape.f = origin.y;
        place_glyph(&glyph, shape, width);
        if (!rect_has(recorder->scope.clip, rect_centre(glyph.box)))
            continue;
        if (COUNT(content->glyphs, Glyph) >= MAX_GLYPHS_A_PAGE)
            fz_throw(context, FZ_ERROR_GENERIC, "more than %d characters", MAX_GLYPHS_A_PAGE);
        glyph.follows_space = recorder->follows_space;
        recorder->follows_space = false;
        recorder->has_glyph = buffer_add(&content->glyphs, &glyph, sizeof glyph);
    }
}

static void record_text(fz_context *context, fz_device *device, const fz_text *text,
                        fz_matrix transform, Colour colour, bool is_clip) {
    Recorder *recorder = (Recorder *)device;
    const Scope *scope = &recorder->scope;
    colour.alpha *= scope->alpha;
    Glyph glyph = {.colour = colour,
                   .order = recorder->content->order++,
                   .state = colour.alpha > 0 ? GLYPH_VISIBLE : GLYPH_UNPAINTED,
                   .is_doubtful = is_clip || scope->is_irregular || scope->is_blended};
    for (const fz_text_span *span = text->head; span; span = span->next)
        record_span(context, recorder, span, transform, glyph);
}

static void fill_text(fz_context *context, fz_device *device, const fz_text *text,
                      fz_matrix transform, fz_colorspace *space, const float *values, float alpha,
                      fz_color_params parameters) {
    (void)parameters;
    record_text(context, device, text, transform, to_rgb(context, space, values, alpha), false);
}

static void stroke_text(fz_context *context, fz_device *device, const fz_text *text,
                        const fz_stroke_state *stroke, fz_matrix transform, fz_colorspace *space,
                        const float *values, float alpha, fz_color_params parameters) {
    (void)stroke;
    fill_text(context, device, text, transform, space, values, alpha, parameters);
}

static void ignore_text(fz_context *context, fz_device *device, const fz_text *text,
                        fz_matrix transform) {
    record_text(context, device, text, transform, (Colour){.alpha = 0}, false);
}

/* Text that is filled with a pattern or a picture comes as a clip. */
static void clip_text(fz_context *context, fz_device *device, const fz_text *text,
                      fz_matrix transform, fz_rect scissor) {
    (void)scissor;
    record_text(context, device, text, transform, (Colour){.alpha = 1}, true);
    push_scope(context, device, fz_bound_text(context, text, NULL, transform), true);
}

static void clip_stroke_text(fz_context *context, fz_device *device, const fz_text *text,
                             const fz_stroke_state *stroke, fz_matrix transform, fz_rect scissor) {
    (void)stroke;
    clip_text(context, device, text, transform, scissor);
}

static void clip_path(fz_context *context, fz_device *device, const fz_path *path, int even_odd,
                      fz_matrix transform, fz_rect scissor) {
    (void)even_odd, (void)scissor;
    push_scope(context, device, fz_bound_path(context, path, NULL, transform),
               !path_is_rectangle(context, path, transform));
}

static void clip_stroke_path(fz_context *context, fz_device *device, const fz_path *path,
                             const fz_stroke_state *stroke, fz_matrix transform, fz_rect scissor) {
    (void)scissor;
    push_scope(context, device, fz_bound_path(context, path, stroke, transform), true);
}

static void clip_image_mask(fz_context *context, fz_device *device, fz_image *image,
                            fz_matrix transform, fz_rect scissor) {
    (void)image, (void)scissor;
    push_scope(context, device, fz_transform_rect(fz_unit_rect, transform), true);
}

/* Opens two scopes: the masked content's, which ends with the clip, and the mask's own. */
static void begin_mask(fz_context *context, fz_device *device, fz_rect area, int luminosity,
                       fz_colorspace *space, const float *backdrop, fz_color_params parameters) {
    (void)area, (void)luminosity, (void)space, (void)backdrop, (void)parameters;
    push_scope(context, device, fz_infinite_rect, true);
    push_scope(context, device, fz_infinite_rect, true)->defines_mask = true;
}

static void begin_group(fz_context *context, fz_device *device, fz_rect area, fz_colorspace *space,
                        int isolated, int knockout, int blend_mode, float alpha) {
    (void)area, (void)space, (void)isolated, (void)knockout;
    Scope *scope = push_scope(context, device, fz_infinite_rect, false);
    scope->alpha *= alpha;
    scope->is_blended |= blend_mode != FZ_BLEND_NORMAL;
}

static void drop_device(fz_context *context, fz_device *device) {
    (void)context;
    buffer_free(&((Recorder *)device)->outer_scopes);
}

static fz_device *new_recorder(fz_context *context, Content *content) {
    Recorder *recorder = (Recorder *)fz_new_device_of_size(context, sizeof *recorder);
    recorder->content = content;
    recorder->scope = (Scope){content->bounds, .alpha = 1};
    fz_device *device = &recorder->device;
    device->drop_device = drop_device;
    device->fill_path = fill_path;
    device->stroke_path = stroke_path;
    device->clip_path = clip_path;
    device->clip_stroke_path = clip_stroke_path;
    device->fill_text = fill_text;
    device->stroke_text = stroke_text;
    device->clip_text = clip_text;
    device->clip_stroke_text = clip_stroke_text;
    device->ignore_text = ignore_text;
    device->fill_shade = fill_shade;
    device->fill_image = fill_image;
    device->fill_image_mask = fill_image_mask;
    device->clip_image_mask = clip_image_mask;
    device->pop_clip = pop_scope;
    device->begin_mask = begin_mask;
    /* From MuPDF 1.24 on it has one more argument, which is not needed. */
    device->end_mask = (__typeof__(device->end_mask))(void (*)(void))pop_scope;
    device->begin_group = begin_group;
    device->end_group = pop_scope;
    device->begin_tile = begin_tile;
    return device;
}

void content_record(fz_context *context, Content *content, fz_cookie *cookie) {
    fz_device *device = new_recorder(context, content);
    fz_try(context) {
        pdf_run_page_contents(context, content->page, device, fz_identity, cookie);
        annotations_record(context, content, device, cookie);
        fz_close_device(context, device);
    }
    fz_always(context) {
        fz_drop_device(context, device);
    }
    fz_catch(context) {
        fz_rethrow(context);
    }
    require_buffer(context, &content->glyphs);
    require_buffer(context, &content->paints);
    require_buffer(context, &content->rules);
    require_buffer(context, &content->figures);
    require_buffer(context, &content->erasures);
}
