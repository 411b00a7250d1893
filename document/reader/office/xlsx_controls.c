/* Finds form controls in a sheet's legacy drawing, which is VML. */
#include "document/reader/office/xlsx_controls.h"

#include <stdlib.h>
#include <string.h>

/* An anchor lists the columns and rows of its corners, each with an offset. */
enum { LEFT_COLUMN = 0, TOP_ROW = 2, BOTTOM_ROW = 6, ANCHOR_NUMBERS = 8 };

static void write_label(const xmlNode *parent, Writer *writer) {
    for (const xmlNode *child = parent ? parent->children : NULL; child; child = child->next) {
        if (child->type == XML_TEXT_NODE)
            writer_add(writer, (const char *)child->content, TEXT_COLLAPSED);
        else if (xml_is(child, NULL))
            write_label(child, writer);
    }
}

static void add_control(const xmlNode *shape, GArray *controls) {
    const xmlNode *data = xml_child(shape, "ClientData");
    const char *style = xml_attribute(shape, "style"), *at = xml_text(xml_child(data, "Anchor"));
    const char *state = xml_text(xml_child(data, "Checked"));
    if (!at || (style && strstr(style, "visibility:hidden")) ||
        (!xml_attribute_is(data, "ObjectType", "Checkbox") &&
         !xml_attribute_is(data, "ObjectType", "Radio")))
        return;
    long anchor[ANCHOR_NUMBERS];
    for (int i = 0; i < ANCHOR_NUMBERS; i++) {
        char *end;
        long number = strtol(at, &end, 10);
        anchor[i] = CLAMP(number, 0, INT32_MAX);
        at = end + (*end == ',');
    }
    /* A control often reaches a little into the rows above and below its own. */
    Control control = {.row = (anchor[TOP_ROW] + anchor[BOTTOM_ROW]) / 2,
                       .column = anchor[LEFT_COLUMN]};
    writer_add_check_box(&control.text, state && strchr(state, '1'));
    write_label(xml_child(shape, "textbox"), &control.text);
    g_array_append_val(controls, control);
}

static int compare_places(const void *left, const void *right) {
    const Control *a = left, *b = right;
    long difference = a->row != b->row ? a->row - b->row : a->column - b->column;
    return (difference > 0) - (difference < 0);
}

static void free_control(void *control) {
    buffer_free(&((Control *)control)->text.text);
}

/* Excel leaves line breaks unclosed, as HTML does. */
static xmlDoc *parse_drawing(const Buffer *part) {
    g_auto(GStrv) pieces = g_strsplit(part->length ? part->data : "", "<br>", -1);
    g_autofree char *source = g_strjoinv(" ", pieces);
    return xml_parse((Bytes){source, strlen(source)}, NULL, &(Error){0});
}

GArray *xlsx_controls_read(Package *package, const Relationships *relationships) {
    GArray *controls = g_array_new(false, false, sizeof(Control));
    g_array_set_clear_func(controls, free_control);
    g_autofree char *path = relationship_by_type(relationships, "/vmlDrawing");
    Buffer part = package_take_bytes(package, path);
    g_autoptr(xmlDoc) drawing = parse_drawing(&part);
    buffer_free(&part);
    FOR_CHILDREN(shape, xml_root(drawing), "shape") {
        add_control(shape, controls);
    }
    g_array_sort(controls, compare_places);
    return controls;
}
