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
        else if (family && name)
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
    if (display)
        look.is_hidden = strcmp(display, "none") == 0;
    if (line)
        look.is_struck = strcmp(line, "none") != 0;
    if (position)
        look.is_raised = g_str_has_prefix(position, "super") || g_ascii_strtod(position, NULL) > 0;
    return look;
}

Look odf_look(GHashTable *styles, const char *family, const char *name, Look around) {
    return inherit(styles, family, name, around, 0);
}
