/* Walks a page's tree, and writes the text that shows. */
#include "document/reader/markup/html.h"

#include <string.h>

#include "document/reader/formats.h"
#include "document/reader/markup/colour.h"
#include "document/reader/markup/css.h"
#include "document/reader/markup/data_url.h"
#include "document/reader/markup/html_tree.h"
#include "document/reader/markup/list_number.h"
#include "document/reader/markup/table.h"
#include "document/reader/markup/tree.h"
#include "document/sniff.h"

enum { MAX_SPANNED_COLUMNS = 64 }; /* those in which a cell may reach into later rows */
enum { MAX_FRAME_DEPTH = 4 };
static const float DEFAULT_SIZE = 12, SMALLER = 0.83F;

typedef struct {
    Table table;
    size_t row, column;
    size_t width;                          /* at which rows wrap, or 0 */
    size_t free_from[MAX_SPANNED_COLUMNS]; /* the first row that no cell above reaches into */
} Grid;

/* What a page shares with the frames within it. */
typedef struct {
    GArray *files; /* of data: URLs */
    int depth;
    bool has_lost_frame;
} Frames;

/* What an element hands down to its children. */
typedef struct {
    Frames *frames;
    const StyleSheet *sheet;
    const CssElement *element;
    Writer *writer;
    Grid *grid;      /* if the children may be rows or cells */
    long *next_item; /* of the ordered list around them */
    char list_style;
    Colour ink, backdrop;
    float size;                 /* in points, or 0 if it is not known */
    size_t columns;             /* of a CSS grid */
    const char *before, *after; /* the text that CSS puts around the children */
    bool *has_unknown_colours;  /* of the whole page */
    bool is_flex_row, is_invisible, is_raised, is_preformatted;
} Context;

static void write_children(const xmlNode *parent, Context context);
static void write_page(const xmlDoc *tree, Frames *frames, Writer *writer);

static Display default_display(const xmlNode *element) {
    if (xml_attribute(element, "hidden") ||
        (xml_is(element, "dialog") && !xml_attribute(element, "open")))
        return DISPLAY_NONE;
    if (xml_is_any(element, " td th "))
        return DISPLAY_CELL;
    if (xml_is(element, "tr"))
        return DISPLAY_ROW;
    if (xml_is(element, "table"))
        return DISPLAY_TABLE;
    if (xml_is_any(element, " button select textarea input "))
        return DISPLAY_INLINE_BLOCK;
    return xml_is_any(element, " div p li ul ol dl dt dd h1 h2 h3 h4 h5 h6 hr pre blockquote "
                               "address article aside caption center details dialog fieldset "
                               "figcaption figure footer form header legend main nav section "
                               "summary ")
               ? DISPLAY_BLOCK
               : DISPLAY_INLINE;
}

static bool style_says(CssStyle style, CssProperty property, bool otherwise) {
    return style.values[property] ? style.values[property] == CSS_YES : otherwise;
}

static bool is_left_out(const xmlNode *element, CssStyle style) {
    return xml_is_any(element, " title style script noscript template noembed noframes "
                               "datalist desc metadata "
                               "rp xml video audio ") ||
           style_says(style, CSS_STRUCK, xml_is_any(element, " del s strike ")) ||
           style_says(style, CSS_TRANSPARENT, false) || style_says(style, CSS_OFF_SCREEN, false) ||
           style_says(style, CSS_CLIPPED_AWAY, false) ||
           (style_says(style, CSS_CLIPPED, false) && !xml_is_any(element, " table tr td th ") &&
            (style_says(style, CSS_NO_HEIGHT, false) || style_says(style, CSS_NO_WIDTH, false)));
}

static void write_input(const xmlNode *input, Writer *writer) {
    if (xml_attribute_is(input, "type", "checkbox") || xml_attribute_is(input, "type", "radio"))
        writer_add_check_box(writer, xml_attribute(input, "checked") != NULL);
    else if (!xml_attribute_is(input, "type", "hidden") &&
             !xml_attribute_is(input, "type", "password"))
        writer_add(writer, xml_attribute(input, "value"), TEXT_COLLAPSED);
}

static bool write_selected_options(const xmlNode *parent, Writer *writer) {
    bool has_any = false;
    FOR_CHILDREN(child, parent, NULL) {
        if (xml_is(child, "option") && xml_attribute(child, "selected")) {
            writer_add(writer, xml_text(child), TEXT_COLLAPSED);
            writer_gap(writer, GAP_SPACE);
            has_any = true;
        }
        has_any |= write_selected_options(child, writer);
    }
    return has_any;
}

/* The number shares its line with the item's first paragraph. */
static void write_list_item(const xmlNode *item, Context context) {
    Writer content = {0}, *writer = context.writer;
    long number = xml_integer(item, "value", *context.next_item);
    *context.next_item = number + 1;
    list_number_write(writer, number, context.list_style);
    writer_add(writer, ". ", TEXT_COLLAPSED);
    context.writer = &content;
    write_children(item, context);
    writer_append(writer, &content);
}

/* The page that a frame has in its attribute. The frame's children do not show. */
static void write_frame(const char *source, Context context) {
    Frames *frames = context.frames;
    Error error;
    if (!source || context.is_invisible)
        return;
    g_autoptr(xmlDoc) tree =
        frames->depth < MAX_FRAME_DEPTH
            ? html_parse((Bytes){source, strlen(source)}, "UTF-8", NULL, NULL, &error)
            : NULL;
    frames->has_lost_frame |= !tree;
    if (!tree)
        return;
    frames->depth++;
    writer_gap(context.writer, GAP_LINE);
    write_page(tree, frames, context.writer);
    writer_gap(context.writer, GAP_LINE);
    frames->depth--;
}

static void write_content(const xmlNode *element, Context context) {
    long first_item = xml_integer(element, "start", 1);
    if (xml_is_any(element, " ol ul ")) {
        const char *type = xml_attribute(element, "type");
        context.next_item = xml_is(element, "ol") ? &first_item : NULL;
        context.list_style = type ? *type : '1';
    }
    if (!context.is_invisible && !xml_attribute(element, "srcdoc"))
        data_urls_collect(context.frames->files, element);
    if (xml_is_any(element, " iframe object ")) {
        write_frame(xml_attribute(element, "srcdoc"), context);
    } else if (xml_is(element, "br")) {
        writer_break(context.writer);
    } else if (xml_is(element, "input")) {
        if (!context.is_invisible)
            write_input(element, context.writer);
    } else if (xml_is(element, "select")) {
        if (!context.is_invisible && !write_selected_options(element, context.writer))
            writer_add(context.writer, xml_text(xml_find(element, "option")), TEXT_COLLAPSED);
    } else if (xml_is(element, "li") && context.next_item && !context.is_invisible) {
        write_list_item(element, context);
    } else {
        write_children(element, context);
    }
}

static void end_row(Grid *grid) {
    table_end_row(&grid->table, 1);
    grid->row += grid->column > 0;
    grid->column = 0;
}

static void add_cell(Grid *grid, const xmlNode *element, Writer *content) {
    long span = CLAMP(xml_integer(element, "colspan", 1), 1, MAX_COLUMNS);
    long rows = MAX(xml_integer(element, "rowspan", 1), 1);
    while (grid->column < MAX_SPANNED_COLUMNS && grid->free_from[grid->column] > grid->row)
        grid->column++;
    table_add_cell(&grid->table, grid->column, (size_t)span, content);
    for (size_t i = grid->column; i < MIN(grid->column + span, MAX_SPANNED_COLUMNS); i++)
        grid->free_from[i] = grid->row + (size_t)rows;
    grid->column += (size_t)span;
    if (grid->width && grid->column >= grid->width)
        end_row(grid);
}

/* Text in a table but outside its cells comes before it, as in a browser. */
static void write_grid(const xmlNode *element, Context context) {
    g_autofree Grid *grid = g_new0(Grid, 1);
    context.grid = grid;
    grid->width = context.columns;
    writer_gap(context.writer, GAP_LINE);
    write_children(element, context);
    table_write(&grid->table, context.writer);
}

static Gap gap_around(const xmlNode *element, Display display, CssStyle style) {
    if (display == DISPLAY_CELL || style_says(style, CSS_FLOATED, false))
        return GAP_CELL;
    if (display == DISPLAY_INLINE && !style_says(style, CSS_POSITIONED, false))
        return GAP_NONE;
    if (display <= DISPLAY_INLINE_BLOCK)
        return GAP_SPACE;
    return xml_is_any(element, " h1 h2 h3 hr ") ? GAP_PARAGRAPH : GAP_LINE;
}

static void write_box(const xmlNode *element, Display display, CssStyle style, Context context) {
    if (display == DISPLAY_ROW && context.grid) {
        end_row(context.grid);
        write_children(element, context);
        end_row(context.grid);
    } else if (display == DISPLAY_TABLE || display == DISPLAY_ROW || context.is_flex_row) {
        write_grid(element, context);
    } else {
        Gap gap = gap_around(element, display, style);
        writer_gap(context.writer,
                   MAX(gap, style_says(style, CSS_SPACE_BEFORE, false) ? GAP_SPACE : GAP_NONE));
        write_content(element, context);
        writer_gap(context.writer,
                   MAX(gap, style_says(style, CSS_SPACE_AFTER, false) ? GAP_SPACE : GAP_NONE));
    }
}

/* A table inherits neither the colour nor the size of the font in quirks mode, as mail often is. */
static bool starts_afresh(const xmlNode *element) {
    return xml_is(element, "table") && !element->doc->intSubset;
}

static float font_size(const xmlNode *element, CssStyle style, float inherited) {
    uint32_t size = style.values[CSS_FONT_SIZE];
    inherited = starts_afresh(element) ? DEFAULT_SIZE : inherited;
    if (size == CSS_UNKNOWN_SIZE ||
        (!size && xml_is(element, "font") && xml_attribute(element, "size")))
        return 0;
    if (size >= CSS_RELATIVE)
        return inherited * (float)(size - CSS_RELATIVE) / 100;
    return size ? (float)size / 100 : xml_is(element, "small") ? SMALLER * inherited : inherited;
}

static void set_colours(const xmlNode *element, CssStyle style, Context *context) {
    Colour ink = style.values[CSS_INK], backdrop = style.values[CSS_BACKDROP];
    if (!ink && xml_is_any(element, " font body "))
        ink = colour_parse(xml_attribute(element, xml_is(element, "font") ? "color" : "text"));
    if (!ink &&
        (starts_afresh(element) || xml_is_any(element, " a button input select textarea mark ")))
        ink = COLOUR_UNKNOWN;
    if (!backdrop)
        backdrop = colour_parse(xml_attribute(element, "bgcolor"));
    /* Anything may lie behind an element that is taken out of the flow. */
    if (style_says(style, CSS_POSITIONED, false) || xml_is_any(element, " svg button mark "))
        context->backdrop = COLOUR_UNKNOWN;
    if (style_says(style, CSS_PATTERNED, xml_attribute(element, "background") != NULL))
        backdrop = COLOUR_UNKNOWN;
    /* And it may lie behind anything. */
    if (style_says(style, CSS_POSITIONED, false) &&
        (backdrop > COLOUR_CLEAR || xml_is_any(element, " img svg ") || xml_child(element, "img")))
        *context->has_unknown_colours = true;
    context->ink = ink ? ink : context->ink;
    context->backdrop = colour_over(backdrop, context->backdrop);
}

static CssElement selectable(const xmlNode *element, size_t place, const CssElement *parent) {
    CssElement selected = css_element(parent, xml_name(element), xml_attribute(element, "id"),
                                      xml_attribute(element, "class"));
    css_add_place(&selected, place, !xml_next(element, NULL));
    for (const xmlAttr *at = element->properties; at && selected.class_count < MAX_ELEMENT_CLASSES;
         at = at->next)
        css_add_attribute(&selected, (const char *)at->name,
                          xml_attribute(element, (const char *)at->name));
    return selected;
}

static void write_element(const xmlNode *element, size_t place, Context context) {
    CssElement selected = selectable(element, place, context.element);
    CssStyle style = css_style(context.sheet, &selected, xml_attribute(element, "style"));
    Display display = style.values[CSS_DISPLAY];
    /* Mail sets the parts of its tables to "block" for narrow screens. They remain what they are.
     */
    if (!display || (display != DISPLAY_NONE && !xml_attribute(element, "hidden") &&
                     xml_is_any(element, " table tr td th ")))
        display = default_display(element);
    if (display == DISPLAY_NONE || is_left_out(element, style))
        return;
    bool is_flex_item = context.is_flex_row;
    context.element = &selected;
    context.is_invisible = style_says(style, CSS_INVISIBLE, context.is_invisible);
    context.size = font_size(element, style, context.size);
    set_colours(element, style, &context);
    context.is_raised |=
        display <= DISPLAY_INLINE_BLOCK && style_says(style, CSS_RAISED, xml_is(element, "sup"));
    context.is_preformatted = style_says(
        style, CSS_PREFORMATTED, context.is_preformatted || xml_is_any(element, " pre textarea "));
    if (xml_is_any(element, " img iframe object embed "))
        display = display == DISPLAY_CELL ? display : MIN(display, DISPLAY_BLOCK);
    context.is_flex_row = display == DISPLAY_FLEX || display == DISPLAY_GRID;
    context.columns = display == DISPLAY_GRID
                          ? MAX(style.values[CSS_COLUMNS], 1)
                          : display == DISPLAY_FLEX && style_says(style, CSS_FLEX_COLUMN, false);
    context.before = g_quark_to_string(style.values[CSS_BEFORE]);
    context.after = g_quark_to_string(style.values[CSS_AFTER]);
    Grid *grid = context.grid;
    if (!grid || (!is_flex_item && display != DISPLAY_CELL)) {
        write_box(element, display, style, context);
        return;
    }
    Writer content = {0};
    context.writer = &content;
    context.grid = NULL;
    write_box(element, display, style, context);
    add_cell(grid, element, &content);
}

static void write_text(const char *text, Context context) {
    if (!text || !*text)
        return;
    if (context.is_invisible || (context.size > 0 && context.size <= MAX_UNSEEN_SIZE) ||
        (!*context.has_unknown_colours && colour_hides(context.ink, context.backdrop))) {
        writer_gap(context.writer, GAP_SPACE);
        return;
    }
    Writer content = {0};
    writer_add_sized(context.is_flex_row ? &content : context.writer, text,
                     context.is_raised         ? TEXT_RAISED
                     : context.is_preformatted ? TEXT_PRESERVED
                                               : TEXT_COLLAPSED,
                     context.size);
    if (content.text.length > 0)
        add_cell(context.grid, NULL, &content);
}

static void write_children(const xmlNode *parent, Context context) {
    size_t place = 0;
    write_text(context.before, context);
    for (const xmlNode *child = parent->children; child; child = child->next)
        if (child->type == XML_ELEMENT_NODE && !xml_is(child, "tfoot"))
            write_element(child, ++place, context);
        else if (child->type == XML_TEXT_NODE)
            write_text((const char *)child->content, context);
    /* A table's foot shows last, wherever it stands. */
    FOR_CHILDREN(foot, parent, "tfoot") {
        write_element(foot, ++place, context);
    }
    write_text(context.after, context);
}

/* Returns whether the page also links to a sheet, other than one of fonts. */
static bool add_style_sheets(const xmlNode *parent, StyleSheet *sheet) {
    bool has_link = false;
    FOR_CHILDREN(child, parent, NULL) {
        const char *media = xml_attribute(child, "media"), *target = xml_attribute(child, "href");
        if (xml_is(child, "style") && (!media || css_media_applies(media)))
            css_add_rules(sheet, xml_text(child));
        else if (xml_is(child, "link") && xml_attribute_is(child, "rel", "stylesheet"))
            has_link |= target && !strstr(target, "font");
        else if (!xml_is_any(child, " template noscript "))
            has_link |= add_style_sheets(child, sheet);
    }
    return has_link;
}

static void write_page(const xmlDoc *tree, Frames *frames, Writer *writer) {
    StyleSheet *sheet = css_new();
    bool has_link = add_style_sheets(xml_root(tree), sheet);
    write_element(
        xml_root(tree), 1,
        (Context){.frames = frames,
                  .sheet = sheet,
                  .writer = writer,
                  .ink = COLOUR_BLACK,
                  .backdrop = COLOUR_WHITE,
                  .size = DEFAULT_SIZE,
                  .has_unknown_colours = &(bool){has_link || css_has_unknown_colours(sheet)}});
    css_free(sheet);
}

bool html_write(Reader *reader, Document *document, Bytes bytes, const char *declared,
                Writer *writer, Error *error) {
    bool is_cut_short;
    g_autoptr(xmlDoc) tree =
        html_parse(bytes, declared, reader->options.encoding, &is_cut_short, error);
    if (!tree)
        return false;
    g_autoptr(GArray) files = data_urls_new();
    Frames frames = {.files = files};
    write_page(tree, &frames, writer);
    if (is_cut_short)
        document_warn(document, WARNING_PAGE_NOT_READ, 1,
                      "the HTML lacks its end, so text may be missing; get it again");
    if (frames.has_lost_frame)
        document_warn(document, WARNING_PAGE_NOT_READ, 1,
                      "a frame in the HTML is nested too deeply; print it to PDF");
    data_urls_read(files, reader, document,
                   writer->text.length ? PLACED_ILLUSTRATION : PLACED_IN_BODY);
    return true;
}

static bool is_html(Bytes bytes) {
    return sniff_is_html(bytes.data, bytes.length);
}

static bool read_html(Reader *reader, Bytes bytes, Document *document) {
    Writer writer = {0};
    size_t documents_length = reader->documents.length;
    if (!html_write(reader, document, bytes, NULL, &writer, &document->error))
        return document_fail(document, "unreadable", "%s", document->error.message);
    bool is_bare = writer.text.length == 0 && !writer.is_full && document->warnings.length == 0 &&
                   reader_has_documents_after(reader, documents_length);
    if (!is_bare)
        return writer_finish(&writer, document);
    buffer_free(&writer.text);
    return true;
}

const Format HTML_FORMAT = {.recognises = is_html, .read = read_html};
