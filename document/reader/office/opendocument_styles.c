/* Finds styles by name, and follows them to their parents. */
#include "document/reader/office/opendocument_styles.h"

#include <string.h>

enum { MAX_STYLE_CHAIN = 16 };

static void index_group(GHashTable *styles, const xmlNode *group) {
    FOR_CHILDREN(style, group, NULL) {
        const char *family = xml_is(style, "list-style") ? "list" : xml_attribute(style, "family");
        const char *name = xml_attribute(style, "name");
        if (xml_is(style, "outline-style"))
            g_hash_table_insert(styles, g_strdup("outline "), (void *)style);
        else if (family && (name || xml_is(style, "default-style")))
            g_hash_table_insert(styles, g_strconcat(family, " ", name, NULL), (void *)style);
    }
}

GHashTable *odf_index_styles(const xmlNode *common, const xmlNode *automatic) {
    GHashTable *styles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    index_group(styles, xml_child(common, "styles"));
    index_group(styles, xml_child(automatic, "automatic-styles"));
    return styles;
}

const xmlNode *odf_style(GHashTable *styles, const char *family, const char *name) {
    g_autofree char *key = name ? g_strconcat(family, " ", name, NULL) : NULL;
    return key ? g_hash_table_lookup(styles, key) : NULL;
}

static void take_colours(const xmlNode *style, Look *look) {
    const xmlNode *text = xml_child(style, "text-properties");
    look->ink = xml_flag(text, "use-window-font-color", false)
                    ? COLOUR_UNKNOWN
                    : colour_over(colour_parse(xml_attribute(text, "color")), look->ink);
    FOR_CHILDREN(properties, style, NULL) {
        const char *fill = xml_attribute(properties, "fill"),
                   *colour = xml_attribute(properties, "background-color");
        if (xml_attribute_is(properties, "fill", "solid"))
            colour = xml_attribute(properties, "fill-color")
                         ? xml_attribute(properties, "fill-color")
                         : "";
        else if ((fill && strcmp(fill, "none") != 0) ||
                 xml_attribute(xml_child(properties, "background-image"), "href"))
            colour = "";
        look->backdrop = colour_over(colour_parse(colour), look->backdrop);
    }
}

static Look inherit(GHashTable *styles, const char *family, const char *name, Look look,
                    int depth) {
    const xmlNode *style = depth < MAX_STYLE_CHAIN ? odf_style(styles, family, name) : NULL;
    if (!style)
        return look;
    look = inherit(styles, family, xml_attribute(style, "parent-style-name"), look, depth + 1);
    const xmlNode *text = xml_child(style, "text-properties");
    const char *display = xml_attribute(text, "display");
    const char *line = xml_attribute(text, "text-line-through-style");
    const char *position = xml_attribute(text, "text-position");
    const char *size = xml_attribute(text, "font-size");
    const xmlNode *stops = xml_child(xml_child(style, "paragraph-properties"), "tab-stops");
    take_colours(style, &look);
    look.tab_stops = stops ? (int)xmlChildElementCount((xmlNode *)stops) : look.tab_stops;
    if (size)
        look.size = g_str_has_suffix(size, "pt") ? (float)g_ascii_strtod(size, NULL) : 0;
    if (display)
        look.is_hidden = strcmp(display, "none") == 0;
    if (line)
        look.is_struck = strcmp(line, "none") != 0;
    if (position)
        look.is_raised = g_str_has_prefix(position, "super") || g_ascii_strtod(position, NULL) > 0;
    return look;
}

static bool has_underlay(const xmlNode *parent) {
    FOR_CHILDREN(child, parent, NULL) {
        Look page = {0};
        if (xml_is(child, "page-layout"))
            take_colours(child, &page);
        if ((xml_attribute(child, "z-index") &&
             !xml_attribute_is(child, "anchor-type", "as-char") &&
             !xml_is_any(child->parent, " table-cell shapes ")) ||
            (page.backdrop && page.backdrop != COLOUR_WHITE) || has_underlay(child))
            return true;
    }
    return false;
}

Colour odf_paper(const xmlNode *content, const xmlNode *styles) {
    return has_underlay(content) || has_underlay(styles) ? COLOUR_UNKNOWN : COLOUR_WHITE;
}

Look odf_look(GHashTable *styles, const char *family, const char *name, Look around) {
    return inherit(styles, family, name, around, 0);
}
