/* Renders part of a page without some of its glyphs. MuPDF's draw device is used with its text
 * functions wrapped; they find the filter through the context. */
#include "document/reader/pdf/content/raster.h"

#include "document/reader/pdf/content/annotations.h"

typedef struct {
    fz_device draw; /* the device's own functions */
    bool *omitted;  /* [count], by serial */
    uint32_t count, next_serial;
    int tile_depth; /* glyphs in tiles have no serials */
    fz_text *text;  /* the last that was filtered */
    fz_device *device;
    fz_pixmap *pixmap;
} Filter;

static const fz_text *filter_text(fz_context *context, Filter *filter, const fz_text *text) {
    if (filter->tile_depth > 0)
        return text;
    fz_drop_text(context, filter->text);
    filter->text = NULL;
    filter->text = fz_new_text(context);
    for (const fz_text_span *span = text->head; span; span = span->next) {
        for (int i = 0; i < span->len; i++) {
            uint32_t serial = filter->next_serial++;
            if (serial < filter->count && filter->omitted[serial])
                continue;
            fz_matrix place = span->trm;
            place.e = span->items[i].x;
            place.f = span->items[i].y;
            fz_show_glyph(context, filter->text, span->font, place, span->items[i].gid,
                          span->items[i].ucs, span->wmode, 0, FZ_BIDI_NEUTRAL, FZ_LANG_UNSET);
        }
    }
    return filter->text;
}

static void fill_text(fz_context *context, fz_device *device, const fz_text *text,
                      fz_matrix transform, fz_colorspace *space, const float *values, float alpha,
                      fz_color_params parameters) {
    Filter *filter = fz_user_context(context);
    filter->draw.fill_text(context, device, filter_text(context, filter, text), transform, space,
                           values, alpha, parameters);
}

static void stroke_text(fz_context *context, fz_device *device, const fz_text *text,
                        const fz_stroke_state *stroke, fz_matrix transform, fz_colorspace *space,
                        const float *values, float alpha, fz_color_params parameters) {
    Filter *filter = fz_user_context(context);
    filter->draw.stroke_text(context, device, filter_text(context, filter, text), stroke, transform,
                             space, values, alpha, parameters);
}

static void clip_text(fz_context *context, fz_device *device, const fz_text *text,
                      fz_matrix transform, fz_rect scissor) {
    Filter *filter = fz_user_context(context);
    filter->draw.clip_text(context, device, filter_text(context, filter, text), transform, scissor);
}

static void clip_stroke_text(fz_context *context, fz_device *device, const fz_text *text,
                             const fz_stroke_state *stroke, fz_matrix transform, fz_rect scissor) {
    Filter *filter = fz_user_context(context);
    filter->draw.clip_stroke_text(context, device, filter_text(context, filter, text), stroke,
                                  transform, scissor);
}

static void ignore_text(fz_context *context, fz_device *device, const fz_text *text,
                        fz_matrix transform) {
    (void)device, (void)transform;
    filter_text(context, fz_user_context(context), text);
}

static int begin_tile(fz_context *context, fz_device *device, fz_rect area, fz_rect view,
                      float x_step, float y_step, fz_matrix transform, int id) {
    Filter *filter = fz_user_context(context);
    filter->tile_depth++;
    return filter->draw.begin_tile(context, device, area, view, x_step, y_step, transform, id);
}

static void end_tile(fz_context *context, fz_device *device) {
    Filter *filter = fz_user_context(context);
    filter->tile_depth--;
    filter->draw.end_tile(context, device);
}

static void install_filter(fz_context *context, Filter *filter, const Content *content,
                           bool (*is_omitted)(const Glyph *)) {
    filter->count = content->serials;
    filter->omitted = fz_calloc(context, (size_t)filter->count + 1, sizeof(bool));
    const Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++)
        if (glyphs[i].serial < filter->count)
            filter->omitted[glyphs[i].serial] = is_omitted(&glyphs[i]);
    fz_device *device = filter->device;
    filter->draw = *device;
    device->fill_text = fill_text;
    device->stroke_text = stroke_text;
    device->clip_text = clip_text;
    device->clip_stroke_text = clip_stroke_text;
    device->ignore_text = ignore_text;
    device->begin_tile = begin_tile;
    device->end_tile = end_tile;
}

fz_pixmap *raster_render(fz_context *context, const Content *content, fz_matrix transform,
                         fz_irect area, fz_colorspace *space, bool (*is_omitted)(const Glyph *)) {
    Filter filter = {0};
    fz_set_user_context(context, &filter);
    fz_try(context) {
        filter.pixmap = fz_new_pixmap_with_bbox(context, space, area, NULL, 0);
        fz_clear_pixmap_with_value(context, filter.pixmap, 255);
        filter.device = fz_new_draw_device(context, transform, filter.pixmap);
        if (is_omitted)
            install_filter(context, &filter, content, is_omitted);
        fz_cookie cookie = {0};
        pdf_run_page_contents(context, content->page, filter.device, fz_identity, &cookie);
        annotations_draw(context, content->page, filter.device, &cookie);
        fz_close_device(context, filter.device);
    }
    fz_always(context) {
        fz_drop_device(context, filter.device);
        fz_drop_text(context, filter.text);
        fz_free(context, filter.omitted);
        fz_set_user_context(context, NULL);
    }
    fz_catch(context) {
        fz_drop_pixmap(context, filter.pixmap);
        fz_rethrow(context);
    }
    return filter.pixmap;
}
