/* Reads a page's annotations and form fields. */
#include "document/reader/pdf/content/annotations.h"

#include <string.h>

#define MAX_FIELD_OPTIONS 4096

/* Whether its appearance is part of what the page says. Highlights and icons are not. */
static bool is_drawn(fz_context *context, pdf_annot *annotation) {
    switch (pdf_annot_type(context, annotation)) {
    case PDF_ANNOT_TEXT:
    case PDF_ANNOT_HIGHLIGHT:
    case PDF_ANNOT_UNDERLINE:
    case PDF_ANNOT_SQUIGGLY:
    case PDF_ANNOT_STRIKE_OUT:
    case PDF_ANNOT_CARET:
    case PDF_ANNOT_FILE_ATTACHMENT:
    case PDF_ANNOT_SOUND:
    case PDF_ANNOT_REDACT:
        return false;
    case PDF_ANNOT_WIDGET:
        switch (pdf_widget_type(context, annotation)) {
        case PDF_WIDGET_TYPE_CHECKBOX:
        case PDF_WIDGET_TYPE_RADIOBUTTON:
            return false;
        case PDF_WIDGET_TYPE_SIGNATURE: /* MuPDF draws a prompt of its own in an empty one */
            return pdf_widget_is_signed(context, annotation);
        default:
            return true;
        }
    default:
        return true;
    }
}

static bool is_shown(fz_context *context, pdf_page *page, pdf_obj *annotation) {
    int flags = pdf_dict_get_int(context, annotation, PDF_NAME(F));
    return !(flags & (PDF_ANNOT_IS_HIDDEN | PDF_ANNOT_IS_NO_VIEW)) &&
           !pdf_is_ocg_hidden(context, page->doc, NULL, "View",
                              pdf_dict_get(context, annotation, PDF_NAME(OC)));
}

static fz_matrix page_transform(fz_context *context, pdf_page *page) {
    fz_rect media_box;
    fz_matrix transform;
    pdf_page_transform(context, page, &media_box, &transform);
    return transform;
}

static void record_erasures(fz_context *context, Content *content, pdf_obj *annotation) {
    fz_matrix transform = page_transform(context, content->page);
    pdf_obj *points = pdf_dict_get(context, annotation, PDF_NAME(QuadPoints));
    int count = pdf_array_len(context, points) / 8;
    for (int i = 0; i < fz_maxi(count, 1); i++) {
        fz_rect box = count ? fz_rect_from_quad(pdf_to_quad(context, points, 8 * i))
                            : pdf_dict_get_rect(context, annotation, PDF_NAME(Rect));
        box = fz_transform_rect(box, transform);
        buffer_add(&content->erasures, &box, sizeof box);
    }
}

static void add_field_text(fz_context *context, Content *content, pdf_obj *widget,
                           const char *text) {
    fz_matrix transform = page_transform(context, content->page);
    fz_rect box = fz_transform_rect(pdf_dict_get_rect(context, widget, PDF_NAME(Rect)), transform);
    int degrees =
        pdf_dict_get_int(context, pdf_dict_get(context, widget, PDF_NAME(MK)), PDF_NAME(R));
    transform = fz_pre_rotate(transform, (float)(degrees / 90 % 4 * 90));
    if (rect_has(content->bounds, rect_centre(box)))
        content_add_text(content, text, box,
                         fz_normalize_vector((fz_point){transform.a, transform.b}));
}

/* A name or a string. */
static const char *value_text(fz_context *context, pdf_obj *value) {
    return pdf_is_name(context, value) ? pdf_to_name(context, value)
                                       : pdf_to_text_string(context, value);
}

/* The appearance state is what a viewer shows. Without one, the field's value decides. */
static bool is_ticked(fz_context *context, pdf_annot *widget) {
    pdf_obj *object = pdf_annot_obj(context, widget);
    pdf_obj *states = pdf_dict_getp(context, object, "AP/N");
    bool has_states = pdf_is_dict(context, states) && !pdf_is_stream(context, states);
    pdf_obj *state = pdf_dict_get(context, object, PDF_NAME(AS));
    const char *name =
        value_text(context, state ? state : pdf_dict_get_inheritable(context, object, PDF_NAME(V)));
    if (!name[0] || strcmp(name, "Off") == 0)
        return false;
    if (has_states)
        return pdf_dict_gets(context, states, name) != NULL;
    return state || pdf_widget_type(context, widget) == PDF_WIDGET_TYPE_CHECKBOX;
}

/* A choice may be stored as a code, which the options pair with the text that is shown. */
static const char *option_text(fz_context *context, pdf_obj *widget, pdf_obj *value) {
    const char *text = value_text(context, value);
    pdf_obj *options = pdf_dict_get_inheritable(context, widget, PDF_NAME(Opt));
    for (int i = 0; i < fz_mini(pdf_array_len(context, options), MAX_FIELD_OPTIONS); i++) {
        pdf_obj *option = pdf_array_get(context, options, i);
        if (pdf_array_len(context, option) == 2 &&
            strcmp(value_text(context, pdf_array_get(context, option, 0)), text) == 0)
            return value_text(context, pdf_array_get(context, option, 1));
    }
    return text;
}

static void add_field_value(fz_context *context, Content *content, pdf_obj *widget,
                            pdf_obj *value) {
    fz_buffer *text = fz_new_buffer(context, 64);
    fz_try(context) {
        for (int i = 0; i < pdf_array_len(context, value); i++)
            fz_append_printf(context, text, "%s%s", i ? ", " : "",
                             option_text(context, widget, pdf_array_get(context, value, i)));
        if (!pdf_is_array(context, value))
            fz_append_string(context, text, option_text(context, widget, value));
        add_field_text(context, content, widget, fz_string_from_buffer(context, text));
    }
    fz_always(context) {
        fz_drop_buffer(context, text);
    }
    fz_catch(context) {
        fz_rethrow(context);
    }
}

/* Whether the field's value says more than its appearance does: that may be missing or out of date,
 * list the options that were not chosen, or set each character in a box of its own. */
static bool prefers_value(fz_context *context, pdf_page *page, pdf_annot *widget) {
    pdf_obj *object = pdf_annot_obj(context, widget);
    pdf_obj *is_stale =
        pdf_dict_getp(context, pdf_trailer(context, page->doc), "Root/AcroForm/NeedAppearances");
    return pdf_to_bool(context, is_stale) || !pdf_dict_get(context, object, PDF_NAME(AP)) ||
           pdf_widget_type(context, widget) == PDF_WIDGET_TYPE_LISTBOX ||
           (pdf_field_flags(context, object) & PDF_TX_FIELD_IS_COMB);
}

static void record_widget(fz_context *context, Content *content, pdf_annot *widget,
                          fz_device *recorder, fz_cookie *cookie) {
    size_t glyphs_before = content->glyphs.length;
    if (is_drawn(context, widget))
        pdf_run_annot(context, widget, recorder, fz_identity, cookie);
    pdf_obj *object = pdf_annot_obj(context, widget);
    if (!is_shown(context, content->page, object))
        return;
    enum pdf_widget_type type = pdf_widget_type(context, widget);
    pdf_obj *value = pdf_dict_get_inheritable(context, object, PDF_NAME(V));
    if (type == PDF_WIDGET_TYPE_CHECKBOX || type == PDF_WIDGET_TYPE_RADIOBUTTON) {
        add_field_text(context, content, object, is_ticked(context, widget) ? "☑" : "☐");
    } else if (type == PDF_WIDGET_TYPE_TEXT &&
               (pdf_field_flags(context, object) & PDF_TX_FIELD_IS_PASSWORD)) {
        buffer_truncate(&content->glyphs, glyphs_before);
    } else if (type != PDF_WIDGET_TYPE_BUTTON && type != PDF_WIDGET_TYPE_SIGNATURE && value &&
               !pdf_is_stream(context, value) &&
               (content->glyphs.length == glyphs_before ||
                prefers_value(context, content->page, widget))) {
        buffer_truncate(&content->glyphs, glyphs_before);
        add_field_value(context, content, object, value);
    }
}

void annotations_record(fz_context *context, Content *content, fz_device *recorder,
                        fz_cookie *cookie) {
    for (pdf_annot *annotation = pdf_first_annot(context, content->page); annotation;
         annotation = pdf_next_annot(context, annotation)) {
        enum pdf_annot_type type = pdf_annot_type(context, annotation);
        pdf_obj *object = pdf_annot_obj(context, annotation);
        if (is_drawn(context, annotation))
            pdf_run_annot(context, annotation, recorder, fz_identity, cookie);
        else if ((type == PDF_ANNOT_REDACT || type == PDF_ANNOT_STRIKE_OUT) &&
                 is_shown(context, content->page, object))
            record_erasures(context, content, object);
    }
    for (pdf_annot *widget = pdf_first_widget(context, content->page); widget;
         widget = pdf_next_widget(context, widget))
        record_widget(context, content, widget, recorder, cookie);
}

void annotations_draw(fz_context *context, pdf_page *page, fz_device *device, fz_cookie *cookie) {
    for (pdf_annot *annotation = pdf_first_annot(context, page); annotation;
         annotation = pdf_next_annot(context, annotation))
        if (is_drawn(context, annotation))
            pdf_run_annot(context, annotation, device, fz_identity, cookie);
    for (pdf_annot *widget = pdf_first_widget(context, page); widget;
         widget = pdf_next_widget(context, widget))
        if (is_drawn(context, widget))
            pdf_run_annot(context, widget, device, fz_identity, cookie);
}
