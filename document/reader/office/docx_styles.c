/* Follows styles to the properties they give, and counts the items of lists. */
#include "document/reader/office/docx_styles.h"

#include <string.h>

#include "document/reader/markup/list_number.h"

enum { LEVELS = 9, MAX_STYLE_CHAIN = 16 };

typedef struct {
    const xmlNode *levels[LEVELS];
    long numbers[LEVELS];
    bool is_started[LEVELS];
} List;

/* Several instances may continue one list. */
typedef struct {
    List *list;
    const xmlNode *overrides[LEVELS];
    bool is_used[LEVELS];
} Instance;

static void *lookup(GHashTable *table, const xmlNode *reference) {
    const char *id = xml_attribute(reference, "val");
    return id ? g_hash_table_lookup(table, id) : NULL;
}

static void insert(GHashTable *table, const xmlNode *element, const char *key, const void *value) {
    const char *id = xml_attribute(element, key);
    g_hash_table_insert(table, (void *)(id ? id : ""), (void *)value);
}

static int level_of(const xmlNode *element, const char *attribute) {
    long level = xml_integer(element, attribute, 0);
    return (int)CLAMP(level, 0, LEVELS - 1);
}

static void index_numbering(DocxStyles *styles) {
    FOR_CHILDREN(definition, xml_root(styles->numbering), "abstractNum") {
        List *list = g_new0(List, 1);
        FOR_CHILDREN(level, definition, "lvl") {
            list->levels[level_of(level, "ilvl")] = level;
        }
        insert(styles->lists, definition, "abstractNumId", list);
    }
    FOR_CHILDREN(element, xml_root(styles->numbering), "num") {
        Instance *instance = g_new0(Instance, 1);
        instance->list = lookup(styles->lists, xml_child(element, "abstractNumId"));
        FOR_CHILDREN(override, element, "lvlOverride") {
            instance->overrides[level_of(override, "ilvl")] = override;
        }
        insert(styles->instances, element, "numId", instance);
    }
}

DocxStyles docx_styles_open(Package *package, const Relationships *relationships) {
    g_autofree char *styles_path = relationship_by_type(relationships, "/styles");
    g_autofree char *numbering_path = relationship_by_type(relationships, "/numbering");
    DocxStyles styles = {.styles = package_take(package, styles_path, NULL),
                         package_take(package, numbering_path, NULL),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    FOR_CHILDREN(style, xml_root(styles.styles), "style") {
        insert(styles.by_id, style, "styleId", style);
    }
    styles.defaults = xml_find(xml_child(xml_root(styles.styles), "docDefaults"), "rPr");
    index_numbering(&styles);
    return styles;
}

/* Looks in the style that `reference` names, then in those that it is based on. */
static const xmlNode *inherited(const DocxStyles *styles, const xmlNode *reference,
                                const char *group, const char *name) {
    for (int i = 0; reference && i < MAX_STYLE_CHAIN; i++) {
        const xmlNode *style = lookup(styles->by_id, reference);
        const xmlNode *property = xml_child(xml_child(style, group), name);
        if (property)
            return property;
        reference = xml_child(style, "basedOn");
    }
    return NULL;
}

const xmlNode *docx_run_property(const DocxStyles *styles, const xmlNode *run,
                                 const xmlNode *paragraph, const char *name) {
    const xmlNode *property = xml_child(run, name);
    if (!property)
        property = inherited(styles, xml_child(run, "rStyle"), "rPr", name);
    if (!property)
        property = inherited(styles, xml_child(paragraph, "pStyle"), "rPr", name);
    return property ? property : xml_child(styles->defaults, name);
}

const xmlNode *docx_paragraph_property(const DocxStyles *styles, const xmlNode *paragraph,
                                       const char *name) {
    const xmlNode *property = xml_child(paragraph, name);
    return property ? property : inherited(styles, xml_child(paragraph, "pStyle"), "pPr", name);
}

bool docx_style_shades(const DocxStyles *styles, const xmlNode *table) {
    const xmlNode *style = lookup(styles->by_id, xml_child(table, "tblStyle"));
    for (int i = 0; style && i < MAX_STYLE_CHAIN; i++) {
        if (xml_find(style, "shd"))
            return true;
        style = lookup(styles->by_id, xml_child(style, "basedOn"));
    }
    return false;
}

static const xmlNode *level_property(const Instance *instance, int level, const char *name) {
    const xmlNode *own = xml_child(instance->overrides[level], "lvl");
    return xml_child(own ? own : instance->list->levels[level], name);
}

static long number_at(const Instance *instance, int level) {
    return instance->list->is_started[level]
               ? instance->list->numbers[level]
               : xml_integer(level_property(instance, level, "start"), "val", 1);
}

static void count_item(Instance *instance, int level) {
    List *list = instance->list;
    long next = number_at(instance, level) + list->is_started[level];
    const xmlNode *restart = xml_child(instance->overrides[level], "startOverride");
    list->numbers[level] = instance->is_used[level] ? next : xml_integer(restart, "val", next);
    list->is_started[level] = instance->is_used[level] = true;
    for (int deeper = level + 1; deeper < LEVELS; deeper++)
        list->is_started[deeper] = false;
}

static void write_level(const Instance *instance, int level, Writer *writer) {
    static const char *const FORMATS[] = {"lowerLetter", "upperLetter", "lowerRoman", "upperRoman"};
    const xmlNode *format = level_property(instance, level, "numFmt");
    char style = '1';
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (xml_attribute_is(format, "val", FORMATS[i]))
            style = "aAiI"[i];
    if (!xml_attribute_is(format, "val", "none"))
        list_number_write(writer, number_at(instance, level), style);
}

void docx_write_number(DocxStyles *styles, const xmlNode *paragraph, Writer *writer) {
    const xmlNode *own = xml_child(paragraph, "numPr");
    const xmlNode *styled = inherited(styles, xml_child(paragraph, "pStyle"), "pPr", "numPr");
    Instance *instance =
        lookup(styles->instances, xml_child(xml_child(own, "numId") ? own : styled, "numId"));
    int level = level_of(xml_child(xml_child(own, "ilvl") ? own : styled, "ilvl"), "val");
    if (!instance || !instance->list)
        return;
    count_item(instance, level);
    /* As in "%1.%2)", where a digit names a level. */
    const char *pattern = xml_attribute(level_property(instance, level, "lvlText"), "val");
    if (xml_attribute_is(level_property(instance, level, "numFmt"), "val", "bullet"))
        pattern = "•";
    for (const char *at = pattern ? pattern : ""; *at && !writer->is_full;) {
        bool is_level = at[0] == '%' && at[1] >= '1' && at[1] <= '9';
        size_t length = is_level ? 2 : 1 + strcspn(at + 1, "%");
        g_autofree char *literal = is_level ? NULL : g_strndup(at, length);
        if (is_level)
            write_level(instance, at[1] - '1', writer);
        writer_add(writer, literal, TEXT_COLLAPSED);
        at += length;
    }
    writer_gap(writer, GAP_SPACE);
}

void docx_styles_close(DocxStyles *styles) {
    g_hash_table_destroy(styles->by_id);
    g_hash_table_destroy(styles->lists);
    g_hash_table_destroy(styles->instances);
    xmlFreeDoc(styles->styles);
    xmlFreeDoc(styles->numbering);
}
