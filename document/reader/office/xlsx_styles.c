/* Resolves each cell style's number format, font and fill. */
#include "document/reader/office/xlsx_styles.h"

#include "document/reader/office/number_format.h"

/* The palette starts with black and white, twice. */
enum { PALETTE_REPEAT = 8 };

static void read_theme(XlsxStyles *styles, const xmlNode *root) {
    static const char *const NAMES[THEME_COLOURS] = {"lt1",     "dk1",     "lt2",     "dk2",
                                                     "accent1", "accent2", "accent3", "accent4",
                                                     "accent5", "accent6", "hlink",   "folHlink"};
    const xmlNode *scheme = xml_find(root, "clrScheme");
    for (int i = 0; i < THEME_COLOURS; i++) {
        const xmlNode *colour = xml_child(xml_child(scheme, NAMES[i]), NULL);
        styles->theme[i] =
            colour_parse(xml_attribute(colour, xml_is(colour, "sysClr") ? "lastClr" : "val"));
    }
}

static Colour colour_of(const XlsxStyles *styles, const xmlNode *element) {
    const char *tint = xml_attribute(element, "tint");
    long theme = xml_integer(element, "theme", -1), index = xml_integer(element, "indexed", -1);
    if (tint && g_ascii_strtod(tint, NULL) != 0)
        return COLOUR_UNKNOWN;
    if (theme >= 0 && theme < THEME_COLOURS)
        return colour_over(styles->theme[theme], COLOUR_UNKNOWN);
    if (index >= 0 && index < 2L * PALETTE_REPEAT && index % PALETTE_REPEAT < 2)
        return index % PALETTE_REPEAT ? COLOUR_WHITE : COLOUR_BLACK;
    return colour_over(colour_parse(xml_attribute(element, "rgb")), COLOUR_UNKNOWN);
}

CellFont xlsx_font(const XlsxStyles *styles, const xmlNode *font) {
    const xmlNode *strike = xml_child(font, "strike");
    const char *size = xml_attribute(xml_child(font, "sz"), "val");
    return (CellFont){colour_of(styles, xml_child(font, "color")),
                      size ? (float)g_ascii_strtod(size, NULL) : 0,
                      strike && xml_flag(strike, "val", true),
                      xml_attribute_is(xml_child(font, "vertAlign"), "val", "superscript")};
}

static Colour fill_of(const XlsxStyles *styles, const xmlNode *fill) {
    const xmlNode *pattern = xml_child(fill, NULL);
    if (xml_attribute_is(pattern, "patternType", "solid"))
        return colour_of(styles, xml_child(pattern, "fgColor"));
    bool is_empty =
        !xml_is(pattern, "gradientFill") && (!xml_attribute(pattern, "patternType") ||
                                             xml_attribute_is(pattern, "patternType", "none"));
    return is_empty ? COLOUR_WHITE : COLOUR_UNKNOWN;
}

static GPtrArray *children_of(const xmlNode *parent) {
    GPtrArray *children = g_ptr_array_new();
    FOR_CHILDREN(child, parent, NULL) {
        g_ptr_array_add(children, (void *)child);
    }
    return children;
}

static const xmlNode *referred(const GPtrArray *elements, const xmlNode *format, const char *name) {
    size_t index = (size_t)xml_integer(format, name, 0);
    return index < elements->len ? elements->pdata[index] : NULL;
}

XlsxStyles xlsx_styles_open(Package *package, const Relationships *relationships) {
    g_autofree char *path = relationship_by_type(relationships, "/styles");
    g_autofree char *theme_path = relationship_by_type(relationships, "/theme");
    g_autoptr(xmlDoc) theme = package_take(package, theme_path, NULL);
    XlsxStyles styles = {.tree = package_take(package, path, NULL),
                         .cells = g_array_new(false, false, sizeof(CellStyle))};
    read_theme(&styles, xml_root(theme));
    const xmlNode *root = xml_root(styles.tree);
    g_autoptr(GHashTable) codes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) fonts = children_of(xml_child(root, "fonts"));
    g_autoptr(GPtrArray) fills = children_of(xml_child(root, "fills"));
    FOR_CHILDREN(format, xml_child(root, "numFmts"), "numFmt") {
        const char *id = xml_attribute(format, "numFmtId");
        if (id)
            g_hash_table_insert(codes, (void *)id, (void *)xml_attribute(format, "formatCode"));
    }
    FOR_CHILDREN(format, xml_child(root, "cellXfs"), NULL) {
        const char *id = xml_attribute(format, "numFmtId");
        const char *code = id ? g_hash_table_lookup(codes, id) : NULL;
        CellStyle style = {code ? code : number_format_builtin(xml_integer(format, "numFmtId", 0)),
                           xlsx_font(&styles, referred(fonts, format, "fontId")),
                           fill_of(&styles, referred(fills, format, "fillId"))};
        g_array_append_val(styles.cells, style);
    }
    return styles;
}

CellStyle xlsx_style(const XlsxStyles *styles, long index) {
    return (size_t)index < styles->cells->len ? g_array_index(styles->cells, CellStyle, index)
                                              : (CellStyle){.code = "General"};
}

void xlsx_styles_close(XlsxStyles *styles) {
    g_array_unref(styles->cells);
    xmlFreeDoc(styles->tree);
}
