/* Walks the paragraphs, lists and tables of OpenDocument. A cell holds the text that it shows. */
#include "document/reader/office/opendocument.h"

#include <string.h>

#include "document/reader/markup/list_number.h"
#include "document/reader/markup/table.h"
#include "document/reader/office/number_format.h"
#include "document/reader/office/opendocument_styles.h"
#include "document/reader/office/sheets.h"

enum { LEVELS = 10, MIN_TABLE_STOPS = 3 };

typedef struct {
    const xmlNode *style;
    long numbers[LEVELS];
    bool is_started[LEVELS];
} Numbering;

typedef struct {
    GHashTable *styles;
    GHashTable *controls; /* the elements of forms, by id */
    GHashTable *lists;    /* Numbering, by the name of its style */
    GHashTable *masters;  /* the names of the master pages in use */
    Numbering outline;
    Writer notes;
    size_t note_count;
    Colour paper;
    bool is_spreadsheet;
    bool has_conditional_formats; /* in the current sheet, which may change any colour */
} Odf;

/* What an element hands down to its children. */
typedef struct {
    Odf *odf;
    Writer *writer;
    Writer *frames;   /* those of the paragraph, which follow it; NULL outside paragraphs */
    size_t *last_tab; /* in the paragraph's line: the length of the text at it, or SIZE_MAX */
    Look look;
    Numbering *list;
    int list_depth;
} Context;

/* Neighbouring columns that are alike. */
typedef struct {
    size_t end;
    bool is_hidden;
    const char *cell_style;
} Columns;

typedef struct {
    Table table;
    GArray *columns; /* Columns */
} Grid;

static void write_children(const xmlNode *parent, Context context);

static bool is_shown(const xmlNode *element) {
    const char *visibility = xml_attribute(element, "visibility");
    return !visibility || strcmp(visibility, "visible") == 0;
}

static size_t repeats_of(const xmlNode *element, const char *attribute) {
    long count = xml_integer(element, attribute, 1);
    return (size_t)MAX(count, 1);
}

/* Writes the value where a cell has no text, as some programs leave it. */
static void write_cell(const xmlNode *cell, Context context) {
    static const char *const VALUES[] = {"string-value", "date-value", "time-value",
                                         "boolean-value", "value"};
    write_children(cell, context);
    /* A format may show a negative number by its colour alone. */
    const char *value = xml_attribute(cell, "value"), *shown = context.writer->text.data;
    if (value && *value == '-' && shown && number_lacks_sign(shown)) {
        Writer signed_text = {0};
        writer_add_exact(&signed_text, "-", 1);
        writer_append(&signed_text, context.writer);
        *context.writer = signed_text;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(VALUES) && !xml_child(cell, "p"); i++)
        if (!context.look.is_struck && !context.look.is_hidden)
            writer_add(context.writer, xml_attribute(cell, VALUES[i]), TEXT_COLLAPSED);
}

/* The columns that hold `column`, from the index `*next` on, which only moves forward. */
static Columns columns_at(const Grid *grid, size_t column, guint *next) {
    while (*next < grid->columns->len && g_array_index(grid->columns, Columns, *next).end <= column)
        ++*next;
    return *next < grid->columns->len ? g_array_index(grid->columns, Columns, *next)
                                      : (Columns){.end = MAX_COLUMNS};
}

/* Adds the cell to each visible column from `column` to `end`. */
static void add_cell(Grid *grid, const xmlNode *cell, size_t column, size_t end, guint *next,
                     Context context) {
    Writer content = {0};
    const char *style = xml_attribute(cell, "style-name");
    style = style ? style : xml_attribute(cell->parent, "default-cell-style-name");
    style = style ? style : columns_at(grid, column, next).cell_style;
    context.look = odf_look(context.odf->styles, "table-cell", style, context.look);
    context.writer = &content;
    write_cell(cell, context);
    bool has_text = content.text.length > 0 || content.is_full, is_added = false;
    while (has_text && column < end && !grid->table.is_full) {
        Columns columns = columns_at(grid, column, next);
        if (!columns.is_hidden && is_added)
            table_repeat_cell(&grid->table, column);
        else if (!columns.is_hidden)
            table_add_cell(&grid->table, column, repeats_of(cell, "number-columns-spanned"),
                           &content);
        is_added |= !columns.is_hidden;
        column = columns.is_hidden ? columns.end : column + 1;
    }
    buffer_free(&content.text);
}

static void add_row(Grid *grid, const xmlNode *row, Context context) {
    size_t column = 0;
    guint next = 0;
    context.look =
        odf_look(context.odf->styles, "table-row", xml_attribute(row, "style-name"), context.look);
    FOR_CHILDREN(cell, row, NULL) {
        size_t end = MIN(column + repeats_of(cell, "number-columns-repeated"), MAX_COLUMNS);
        if (xml_is(cell, "table-cell") && (cell->children || xml_attribute(cell, "value-type")))
            add_cell(grid, cell, column, end, &next, context);
        column = end;
    }
    table_end_row(&grid->table, repeats_of(row, "number-rows-repeated"));
}

static void add_columns(Grid *grid, const xmlNode *element) {
    guint count = grid->columns->len;
    size_t start = count ? g_array_index(grid->columns, Columns, count - 1).end : 0;
    Columns columns = {MIN(start + repeats_of(element, "number-columns-repeated"), MAX_COLUMNS),
                       !is_shown(element), xml_attribute(element, "default-cell-style-name")};
    if (start < MAX_COLUMNS)
        g_array_append_val(grid->columns, columns);
}

/* Rows and columns may lie in groups. */
static void add_rows(Grid *grid, const xmlNode *parent, Context context) {
    FOR_CHILDREN(child, parent, NULL) {
        if (xml_is(child, "table-column"))
            add_columns(grid, child);
        else if (xml_is(child, "table-row") && is_shown(child) && !grid->table.is_full)
            add_row(grid, child, context);
        else if (!xml_is_any(child, " table-row shapes "))
            add_rows(grid, child, context);
    }
}

/* The style, of which a master page is noted as being in use. */
static const xmlNode *use_style(Odf *odf, const char *family, const xmlNode *element) {
    const xmlNode *style = odf_style(odf->styles, family, xml_attribute(element, "style-name"));
    const char *master = xml_attribute(style, "master-page-name");
    if (master && *master)
        g_hash_table_add(odf->masters, (void *)master);
    return style;
}

static void write_table(const xmlNode *table, Context context) {
    const xmlNode *style = use_style(context.odf, "table", table);
    if (!xml_flag(xml_child(style, "table-properties"), "display", true))
        return;
    Grid grid = {.columns = g_array_new(false, false, sizeof(Columns))};
    context.frames = NULL;
    context.look =
        odf_look(context.odf->styles, "table", xml_attribute(table, "style-name"), context.look);
    add_rows(&grid, table, context);
    table_write(&grid.table, context.writer);
    g_array_unref(grid.columns);
    context.look.backdrop = COLOUR_UNKNOWN;
    write_children(xml_child(table, "shapes"), context);
}

static const xmlNode *level_style(const Numbering *numbering, int level) {
    const xmlNode *style = xml_child(numbering->style, NULL);
    for (int i = 0; i < LEVELS && style && xml_integer(style, "level", 0) != level + 1; i++)
        style = xml_next(style, NULL);
    return style;
}

/* Counts the item, and writes its number or a bullet. Levels count from 0. */
static void write_number(Numbering *numbering, int level, const xmlNode *item, Writer *writer) {
    const xmlNode *style = level_style(numbering, level);
    long next = numbering->is_started[level] ? numbering->numbers[level] + 1
                                             : xml_integer(style, "start-value", 1);
    numbering->numbers[level] = xml_integer(item, "start-value", next);
    for (int i = level; i < LEVELS; i++)
        numbering->is_started[i] = i == level;
    if (xml_is_any(style, " list-level-style-bullet list-level-style-image "))
        writer_add(writer, "• ", TEXT_COLLAPSED);
    const char *format = xml_attribute(style, "num-format");
    if (!format || !*format)
        return;
    long shown = xml_integer(style, "display-levels", 1);
    writer_add(writer, xml_attribute(style, "num-prefix"), TEXT_COLLAPSED);
    for (int i = level + 1 - (int)CLAMP(shown, 1, level + 1); i <= level; i++) {
        format = xml_attribute(level_style(numbering, i), "num-format");
        list_number_write(writer, numbering->is_started[i] ? numbering->numbers[i] : 1,
                          format ? *format : '1');
        writer_add(writer, i < level ? "." : xml_attribute(style, "num-suffix"), TEXT_COLLAPSED);
    }
    writer_gap(writer, GAP_SPACE);
}

static void write_list(const xmlNode *list, Context context) {
    const char *name = xml_attribute(list, "style-name");
    Odf *odf = context.odf;
    if (!context.list) {
        name = name ? name : "";
        if (!(context.list = g_hash_table_lookup(odf->lists, name)))
            g_hash_table_insert(odf->lists, (void *)name, context.list = g_new0(Numbering, 1));
        if (!xml_flag(list, "continue-numbering", false) && !xml_attribute(list, "continue-list"))
            *context.list = (Numbering){0};
        context.list->style = odf_style(odf->styles, "list", name);
    }
    int level = MIN(context.list_depth, LEVELS - 1);
    context.list_depth++;
    FOR_CHILDREN(item, list, NULL) {
        if (xml_is(item, "list-item") && !xml_is(xml_child(item, NULL), "list"))
            write_number(context.list, level, item, context.writer);
        write_children(item, context);
    }
}

static void write_paragraph(const xmlNode *paragraph, Context context) {
    Odf *odf = context.odf;
    Writer frames = {0};
    if (xml_flag(xml_child(paragraph, "hidden-paragraph"), "is-hidden", false))
        return;
    use_style(odf, "paragraph", paragraph);
    if (context.look.size == 0)
        context.look.size = odf_look(odf->styles, "paragraph", "", context.look).size;
    context.look =
        odf_look(odf->styles, "paragraph", xml_attribute(paragraph, "style-name"), context.look);
    long level = xml_integer(paragraph, "outline-level", 1) - 1;
    if (xml_is(paragraph, "h") && !context.list && paragraph->children &&
        !xml_flag(paragraph, "is-list-header", false))
        write_number(&odf->outline, (int)CLAMP(level, 0, LEVELS - 1), paragraph, context.writer);
    context.frames = &frames;
    context.last_tab = &(size_t){SIZE_MAX};
    write_children(paragraph, context);
    writer_break(context.writer);
    writer_append(context.writer, &frames);
    writer_gap(context.writer, GAP_LINE);
}

/* The context for content that stands apart from the paragraph that holds it. */
static Context set_apart(Context context, Writer *writer) {
    return (Context){.odf = context.odf, .writer = writer, .look.backdrop = context.look.backdrop};
}

static Context on_paper(Odf *odf, Writer *writer) {
    return (Context){.odf = odf, .writer = writer, .look.backdrop = odf->paper};
}

static void write_note(const xmlNode *note, Context context) {
    Odf *odf = context.odf;
    g_autofree char *mark = g_strdup_printf(" [%zu]", ++odf->note_count);
    writer_add(context.writer, mark, TEXT_COLLAPSED);
    writer_add(&odf->notes, mark, TEXT_COLLAPSED);
    writer_gap(&odf->notes, GAP_SPACE);
    write_children(xml_child(note, "note-body"), set_apart(context, &odf->notes));
}

static void write_control(const xmlNode *control, Writer *writer) {
    const char *current = xml_attribute(control, "current-value");
    if (xml_is_any(control, " checkbox radio "))
        writer_add_check_box(writer, xml_attribute_is(control, "current-state", "checked") ||
                                         xml_flag(control, "current-selected", false));
    else if (!xml_is_any(control, " password hidden "))
        writer_add(writer, current ? current : xml_attribute(control, "value"), TEXT_PRESERVED);
    writer_add(writer, xml_attribute(control, "label"), TEXT_COLLAPSED);
    FOR_CHILDREN(option, control, "option") {
        if (xml_flag(option, "current-selected", false))
            writer_add(writer, xml_attribute(option, "label"), TEXT_COLLAPSED);
    }
    writer_gap(writer, GAP_SPACE);
}

static void write_field_mark(const xmlNode *mark, Writer *writer) {
    bool is_checked = false;
    FOR_CHILDREN(parameter, mark, "param") {
        is_checked |= xml_attribute_is(parameter, "name", "Checkbox_Checked") &&
                      xml_flag(parameter, "value", false);
    }
    if (xml_attribute_is(mark, "type", "vnd.oasis.opendocument.field.FORMCHECKBOX"))
        writer_add_check_box(writer, is_checked);
}

static void index_controls(Odf *odf, const xmlNode *parent) {
    FOR_CHILDREN(child, parent, NULL) {
        const char *id = xml_attribute(child, "id");
        if (id)
            g_hash_table_insert(odf->controls, (void *)id, (void *)child);
        index_controls(odf, child);
    }
}

static bool is_left_out(const xmlNode *element) {
    return xml_is_any(element, " tracked-changes annotation desc binary-data number ruby-text "
                               "object script forms ") ||
           g_str_has_suffix(xml_name(element), "-source") ||
           (element->ns && xmlStrstr(element->ns->href, (const xmlChar *)"svg")) ||
           (xml_is(element, "section") && xml_attribute_is(element, "display", "none")) ||
           xml_flag(element, "is-hidden", false);
}

/* Where a paragraph has the tab stops of a table, a second tab passes an empty cell. */
static void write_tab(Context context) {
    Writer *writer = context.writer;
    if (context.last_tab && context.look.tab_stops >= MIN_TABLE_STOPS) {
        if (*context.last_tab == writer->text.length)
            writer_add_exact(writer, "_", 1);
        *context.last_tab = writer->text.length;
    }
    writer_gap(writer, GAP_CELL);
}

static void write_line_break(Context context) {
    writer_break(context.writer);
    if (context.last_tab)
        *context.last_tab = SIZE_MAX;
}

static void write_inline(const xmlNode *element, Context context) {
    Writer *writer = context.writer;
    const char *control = xml_is(element, "control") ? xml_attribute(element, "control") : NULL;
    if (xml_is(element, "s"))
        writer_add(writer, repeats_of(element, "c") > 1 ? "  " : " ",
                   context.odf->is_spreadsheet ? TEXT_COLLAPSED : TEXT_PRESERVED);
    else if (xml_is(element, "tab"))
        write_tab(context);
    else if (xml_is(element, "line-break"))
        write_line_break(context);
    else if (xml_is(element, "note"))
        write_note(element, context);
    else if (xml_is(element, "fieldmark"))
        write_field_mark(element, writer);
    else if (control)
        write_control(g_hash_table_lookup(context.odf->controls, control), writer);
    else
        write_children(element, context);
}

static void write_element(const xmlNode *element, Context context) {
    if (is_left_out(element))
        return;
    if (xml_attribute(element, "z-index"))
        context.look.backdrop = COLOUR_UNKNOWN;
    if (xml_is(element, "section"))
        context.look = odf_look(context.odf->styles, "section",
                                xml_attribute(element, "style-name"), context.look);
    bool is_block = xml_is_any(element, " p h list table ");
    if (is_block && context.frames)
        context = set_apart(context, context.frames);
    if (xml_is(element, "table")) {
        write_table(element, set_apart(context, context.writer));
    } else if (xml_is(element, "list")) {
        write_list(element, context);
    } else if (is_block) {
        write_paragraph(element, context);
    } else if (xml_is_any(element, " span a ")) {
        context.look = odf_look(context.odf->styles, "text", xml_attribute(element, "style-name"),
                                context.look);
        write_children(element, context);
    } else if (!context.look.is_hidden && !context.look.is_struck) {
        write_inline(element, context);
    }
}

static void write_text(const char *text, Context context) {
    Look look = context.look;
    if ((look.size > 0 && look.size <= MAX_UNSEEN_SIZE) ||
        (!context.odf->has_conditional_formats && colour_hides(look.ink, look.backdrop)))
        writer_gap(context.writer, GAP_SPACE);
    else
        writer_add_sized(context.writer, text, look.is_raised ? TEXT_RAISED : TEXT_COLLAPSED,
                         look.size);
}

static void write_children(const xmlNode *parent, Context context) {
    bool is_visible = context.frames && !context.look.is_hidden && !context.look.is_struck;
    for (const xmlNode *child = parent ? parent->children : NULL; child; child = child->next)
        if (child->type == XML_ELEMENT_NODE)
            write_element(child, context);
        else if (child->type == XML_TEXT_NODE && is_visible)
            write_text((const char *)child->content, context);
}

static void write_body(Odf *odf, const xmlNode *body, Writer *writer) {
    Sheets sheets = {.writer = writer};
    index_controls(odf, xml_child(body, "forms"));
    if (!odf->is_spreadsheet)
        write_children(body, on_paper(odf, writer));
    FOR_CHILDREN(table, odf->is_spreadsheet ? body : NULL, "table") {
        Writer content = {0};
        index_controls(odf, xml_child(table, "forms"));
        odf->has_conditional_formats = xml_child(table, "conditional-formats") != NULL;
        if (!writer->is_full)
            write_table(table, on_paper(odf, &content));
        sheets_add(&sheets, xml_attribute(table, "name"), &content);
    }
    sheets_finish(&sheets);
    writer_gap(writer, GAP_PARAGRAPH);
    writer_append(writer, &odf->notes);
}

/* Writes the headers or footers of the master pages in use. `names` are as in xml_is_any. */
static void write_margins(Odf *odf, const xmlNode *styles, const char *names, Writer *writer) {
    g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_CHILDREN(master, xml_child(styles, "master-styles"), "master-page") {
        const char *name = xml_attribute(master, "name");
        bool is_used = name && g_hash_table_contains(odf->masters, name);
        FOR_CHILDREN(element, is_used ? master : NULL, NULL) {
            Writer margin = {0};
            if (xml_is_any(element, names) && xml_flag(element, "display", true))
                write_children(element, (Context){.odf = odf, .writer = &margin});
            /* A spreadsheet has its sheet's name and the page's number there by default. */
            bool is_default = odf->is_spreadsheet && margin.text.length <= MAX_PAGE_LABEL_BYTES &&
                              (xml_find(element, "sheet-name") || xml_find(element, "page-number"));
            if (is_default ||
                (margin.text.length > 0 && !g_hash_table_add(texts, g_strdup(margin.text.data))))
                buffer_truncate(&margin.text, 0);
            writer_gap(writer, GAP_PARAGRAPH);
            writer_append(writer, &margin);
        }
    }
}

bool opendocument_write(const xmlNode *content, const xmlNode *styles, Writer *writer) {
    const xmlNode *body = xml_child(xml_child(content, "body"), NULL);
    if (!xml_is_any(body, " text spreadsheet ") || !body->ns ||
        !xmlStrstr(body->ns->href, (const xmlChar *)"opendocument"))
        return false;
    g_autoptr(GHashTable) body_styles = odf_index_styles(styles, content);
    g_autoptr(GHashTable) margin_styles = odf_index_styles(styles, styles);
    g_autoptr(GHashTable) controls = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) masters = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Odf odf = {.styles = body_styles,
               .controls = controls,
               .lists = lists,
               .masters = masters,
               .outline = {.style = odf_style(body_styles, "outline", "")},
               .paper = odf_paper(content, styles),
               .is_spreadsheet = xml_is(body, "spreadsheet")};
    Writer text = {0};
    write_body(&odf, body, &text);
    const char *first =
        xml_attribute(xml_find(xml_child(styles, "master-styles"), "master-page"), "name");
    if (first && (!odf.is_spreadsheet || g_hash_table_size(masters) == 0))
        g_hash_table_add(masters, (void *)first);
    odf.styles = margin_styles;
    write_margins(&odf, styles, " header header-first header-left ", writer);
    writer_gap(writer, GAP_PARAGRAPH);
    writer_append(writer, &text);
    write_margins(&odf, styles, " footer footer-first footer-left ", writer);
    writer_append(writer, &odf.notes);
    return true;
}
