/* Walks the paragraphs, runs and tables of WordprocessingML. */
#include "document/reader/office/docx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "document/reader/markup/colour.h"
#include "document/reader/markup/table.h"
#include "document/reader/office/docx_styles.h"

enum { FOOTNOTES, ENDNOTES, NOTE_KINDS };
enum { MIN_RAISE = 6 }; /* in half points */
enum { MIN_TABLE_STOPS = 3 };

typedef struct {
    Package *package;
    const Relationships *relationships;
    DocxStyles styles;
    GHashTable *notes[NOTE_KINDS]; /* elements by id, until they are referred to */
    GPtrArray *cited_notes;
    /* Fields nest. A set bit is a field whose instruction has not ended; the lowest is innermost.
     */
    uint64_t instructions;
    Colour backdrop; /* of the current cell or text box, or of the page */
} Docx;

typedef struct {
    const xmlNode *properties;
    Writer text, boxes;
} Paragraph;

static void write_blocks(Docx *docx, const xmlNode *parent, Writer *writer);

/* The element whose children stand for this one's: itself, or NULL if they do not show. Alternate
 * content holds the same thing twice. */
static const xmlNode *shown_content(const xmlNode *element) {
    if (xml_is(element, "AlternateContent"))
        return xml_child(element, NULL);
    return xml_is_any(element, " del moveFrom pPr rPr sdtPr sectPr tcPr trPr tblPr rt ") ? NULL
                                                                                         : element;
}

static bool is_on(const xmlNode *property) {
    return property && xml_flag(property, "val", true);
}

/* The colour of a shading element, which may be NULL, over what is behind it. */
static Colour shade(const xmlNode *shading, Colour behind) {
    if (!shading || xml_attribute_is(shading, "val", "nil"))
        return behind;
    if (xml_attribute(shading, "val") && !xml_attribute_is(shading, "val", "clear"))
        return COLOUR_UNKNOWN;
    return xml_attribute_is(shading, "fill", "auto")
               ? behind
               : colour_over(colour_parse(xml_attribute(shading, "fill")), behind);
}

/* Whether a shape or a picture may lie behind some text. */
static bool has_underlay(const xmlNode *parent) {
    FOR_CHILDREN(child, parent, NULL) {
        if (xml_is(child, "pict") || xml_is(child, "wrapNone") ||
            xml_flag(child, "behindDoc", false) || has_underlay(child))
            return true;
    }
    return false;
}

static const xmlNode *run_property(const Docx *docx, const xmlNode *own, const Paragraph *paragraph,
                                   const char *name) {
    return docx_run_property(&docx->styles, own, paragraph->properties, name);
}

/* The automatic colour contrasts with shading, but not with a highlighter. */
static bool blends_in(const Docx *docx, const xmlNode *own, const Paragraph *paragraph) {
    const xmlNode *colour = run_property(docx, own, paragraph, "color");
    Colour ink = colour_parse(xml_attribute(colour, "val"));
    Colour highlight = colour_parse(xml_attribute(xml_child(own, "highlight"), "val"));
    /* Some libraries name the theme's colour and leave the value black. */
    if (ink == COLOUR_BLACK && xml_attribute(colour, "themeColor"))
        ink = xml_attribute_is(colour, "themeColor", "background1") ? COLOUR_WHITE : COLOUR_UNKNOWN;
    if (highlight > COLOUR_CLEAR)
        return colour_hides(colour ? ink : COLOUR_BLACK, highlight);
    Colour backdrop =
        shade(docx_paragraph_property(&docx->styles, paragraph->properties, "shd"), docx->backdrop);
    return colour_hides(ink, shade(run_property(docx, own, paragraph, "shd"), backdrop));
}

static void write_blocks_on(Docx *docx, const xmlNode *parent, Colour backdrop, Writer *writer) {
    Colour around = docx->backdrop;
    docx->backdrop = backdrop;
    write_blocks(docx, parent, writer);
    docx->backdrop = around;
}

static void write_text_boxes(Docx *docx, const xmlNode *parent, Writer *writer) {
    FOR_CHILDREN(child, shown_content(parent), NULL) {
        if (xml_is(child, "txbxContent"))
            write_blocks_on(docx, child, COLOUR_UNKNOWN, writer);
        else
            write_text_boxes(docx, child, writer);
    }
}

static void write_form_field(const xmlNode *data, Writer *writer) {
    const xmlNode *box = xml_child(data, "checkBox"), *list = xml_child(data, "ddList");
    const xmlNode *checked = xml_child(box, "checked"), *result = xml_child(list, "result");
    if (box)
        writer_add_check_box(writer, is_on(checked ? checked : xml_child(box, "default")));
    long chosen = xml_integer(result ? result : xml_child(list, "default"), "val", 0);
    FOR_CHILDREN(entry, list, "listEntry") {
        if (chosen-- == 0)
            writer_add(writer, xml_attribute(entry, "val"), TEXT_COLLAPSED);
    }
}

static void follow_field(Docx *docx, const xmlNode *mark) {
    if (xml_attribute_is(mark, "fldCharType", "begin"))
        docx->instructions = docx->instructions << 1 | 1;
    else if (xml_attribute_is(mark, "fldCharType", "separate"))
        docx->instructions &= ~(uint64_t)1;
    else
        docx->instructions >>= 1;
}

/* The figures and signs of the Symbol font, and the boxes and ticks of the Wingdings fonts. */
static void write_symbol(const xmlNode *symbol, Writer *writer) {
    const char *code = xml_attribute(symbol, "char");
    int glyph = code ? (int)(strtoul(code, NULL, 16) & 0xFF) : 0;
    bool is_second = xml_attribute_is(symbol, "font", "Wingdings 2");
    if (xml_attribute_is(symbol, "font", "Symbol") && glyph >= '(' && glyph <= '>')
        writer_add_exact(writer, &(char){(char)glyph}, 1);
    if (!glyph || (!is_second && !xml_attribute_is(symbol, "font", "Wingdings")))
        return;
    if (strchr(is_second ? "\x50\x51\x52\x53\x54" : "\x78\xfc\xfd\xfe", glyph))
        writer_add_check_box(writer, true);
    else if (strchr(is_second ? "\x2a\xa3" : "\x6f\x70\x71\x72\xa8", glyph))
        writer_add_check_box(writer, false);
}

static void write_note_mark(size_t number, Writer *writer) {
    char mark[32];
    snprintf(mark, sizeof mark, " [%zu]", number);
    writer_add(writer, mark, TEXT_COLLAPSED);
}

static void cite_note(Docx *docx, const xmlNode *reference, Writer *writer) {
    GHashTable *notes = docx->notes[xml_is(reference, "endnoteReference")];
    const char *id = xml_attribute(reference, "id");
    void *note;
    if (id && g_hash_table_steal_extended(notes, id, NULL, &note)) {
        g_ptr_array_add(docx->cited_notes, note);
        write_note_mark(docx->cited_notes->len, writer);
    }
}

/* Where a paragraph has the tab stops of a table, a second tab passes an empty cell. */
static void write_tab(const Docx *docx, Paragraph *paragraph) {
    int stops = 0;
    FOR_CHILDREN(stop, docx_paragraph_property(&docx->styles, paragraph->properties, "tabs"),
                 "tab") {
        if (!xml_attribute_is(stop, "val", "clear") && ++stops == MIN_TABLE_STOPS)
            break;
    }
    if (stops == MIN_TABLE_STOPS && paragraph->text.gap == GAP_CELL)
        writer_add_exact(&paragraph->text, "_", 1);
    writer_gap(&paragraph->text, GAP_CELL);
}

static void write_run_part(Docx *docx, const xmlNode *part, TextKind kind, float size,
                           Paragraph *paragraph) {
    Writer *text = &paragraph->text;
    if (xml_is(part, "t"))
        writer_add_sized(text, xml_text(part), kind, size);
    else if (xml_is_any(part, " tab ptab "))
        write_tab(docx, paragraph);
    else if (xml_is_any(part, " br cr "))
        writer_break(text);
    else if (xml_is(part, "noBreakHyphen"))
        writer_add(text, "-", TEXT_COLLAPSED);
    else if (xml_is(part, "sym"))
        write_symbol(part, text);
    else if (xml_is_any(part, " footnoteReference endnoteReference "))
        cite_note(docx, part, text);
    else if (xml_is(part, "ruby"))
        writer_add(text, xml_text(xml_find(xml_child(part, "rubyBase"), "t")), kind);
    else
        write_text_boxes(docx, part, &paragraph->boxes);
}

static void write_run(Docx *docx, const xmlNode *run, Paragraph *paragraph) {
    static const char *const HIDING[] = {"vanish", "strike", "dstrike"};
    const xmlNode *own = xml_child(run, "rPr");
    bool is_hidden = false;
    for (size_t i = 0; i < G_N_ELEMENTS(HIDING); i++)
        is_hidden |= is_on(run_property(docx, own, paragraph, HIDING[i]));
    const xmlNode *align = run_property(docx, own, paragraph, "vertAlign");
    float size = (float)xml_integer(run_property(docx, own, paragraph, "sz"), "val", 0) / 2;
    bool is_unseen = (size > 0 && size <= MAX_UNSEEN_SIZE) || blends_in(docx, own, paragraph);
    bool is_raised = xml_attribute_is(align, "val", "superscript") ||
                     xml_integer(xml_child(own, "position"), "val", 0) >= MIN_RAISE;
    FOR_CHILDREN(part, run, NULL) {
        if (xml_is(part, "fldChar")) {
            if (!is_hidden)
                write_form_field(xml_child(part, "ffData"), &paragraph->text);
            follow_field(docx, part);
        } else if (is_unseen && !is_hidden && xml_is(part, "t")) {
            writer_gap(&paragraph->text, GAP_SPACE);
        } else if (!is_hidden && !docx->instructions) {
            write_run_part(docx, part, is_raised ? TEXT_RAISED : TEXT_PRESERVED, size, paragraph);
        }
    }
}

static void write_runs(Docx *docx, const xmlNode *parent, Paragraph *paragraph) {
    FOR_CHILDREN(child, shown_content(parent), NULL) {
        if (xml_is_any(child, " den sup "))
            writer_add(&paragraph->text, xml_is(child, "den") ? "/" : "^", TEXT_COLLAPSED);
        if (xml_is(child, "r"))
            write_run(docx, child, paragraph);
        else
            write_runs(docx, child, paragraph);
    }
}

static void write_paragraph(Docx *docx, const xmlNode *element, Writer *writer) {
    Paragraph paragraph = {.properties = xml_child(element, "pPr")};
    const xmlNode *mark = xml_child(paragraph.properties, "rPr");
    bool is_mark_gone =
        xml_child(mark, "del") || xml_child(mark, "moveFrom") || is_on(xml_child(mark, "vanish"));
    Writer number = {0};
    write_runs(docx, element, &paragraph);
    if (paragraph.text.text.length > 0 || !is_mark_gone)
        docx_write_number(&docx->styles, paragraph.properties, &number);
    if (paragraph.text.text.length > 0 && number.text.length > 0) {
        writer_append(writer, &number);
        writer_gap(writer, GAP_SPACE);
    }
    buffer_free(&number.text);
    writer_append(writer, &paragraph.text);
    if (paragraph.boxes.text.length > 0)
        writer_gap(writer, GAP_LINE);
    writer_append(writer, &paragraph.boxes);
    if (is_mark_gone)
        writer_gap(writer, GAP_SPACE);
    else
        writer_break(writer);
}

/* Rows and cells may lie within content controls. */
static void add_cells(Docx *docx, const xmlNode *parent, Table *table, size_t *column) {
    FOR_CHILDREN(child, shown_content(parent), NULL) {
        const xmlNode *properties = xml_child(child, xml_is(child, "tr") ? "trPr" : "tcPr");
        if (xml_child(properties, "del") || xml_child(properties, "cellDel") ||
            is_on(xml_child(properties, "hidden")))
            continue;
        if (xml_is(child, "tc")) {
            Writer content = {0};
            long span = xml_integer(xml_child(properties, "gridSpan"), "val", 1);
            write_blocks_on(docx, child, shade(xml_child(properties, "shd"), docx->backdrop),
                            &content);
            table_add_cell(table, *column, MAX(span, 1), &content);
            *column += MAX(span, 1);
        } else if (xml_is(child, "tr")) {
            long skipped = xml_integer(xml_child(properties, "gridBefore"), "val", 0);
            add_cells(docx, child, table, &(size_t){MAX(skipped, 0)});
            table_end_row(table, 1);
        } else {
            add_cells(docx, child, table, column);
        }
    }
}

static void write_table(Docx *docx, const xmlNode *element, Writer *writer) {
    const xmlNode *properties = xml_child(element, "tblPr");
    Table table = {0};
    Colour around = docx->backdrop;
    docx->backdrop = docx_style_shades(&docx->styles, properties)
                         ? COLOUR_UNKNOWN
                         : shade(xml_child(properties, "shd"), around);
    add_cells(docx, element, &table, &(size_t){0});
    docx->backdrop = around;
    table_write(&table, writer);
}

static void write_blocks(Docx *docx, const xmlNode *parent, Writer *writer) {
    FOR_CHILDREN(child, shown_content(parent), NULL) {
        if (xml_is(child, "p")) {
            write_paragraph(docx, child, writer);
        } else if (xml_is(child, "tbl")) {
            write_table(docx, child, writer);
        } else {
            write_blocks(docx, child, writer);
        }
    }
}

/* The headers or the footers of all sections. */
typedef struct {
    const char *reference; /* the name of the elements that refer to them */
    bool has_even_pages;
    GHashTable *texts; /* those written so far */
} Margins;

static void write_margin(Docx *docx, const xmlNode *reference, Margins *margins, Writer *writer) {
    g_autofree char *path = relationship_by_id(docx->relationships, xml_attribute(reference, "id"));
    g_autoptr(xmlDoc) tree = package_take(docx->package, path, NULL);
    Writer margin = {0};
    docx->instructions = 0;
    if (has_underlay(xml_root(tree)))
        docx->backdrop = COLOUR_UNKNOWN;
    write_blocks(docx, xml_root(tree), &margin);
    if (margin.text.length > 0 && !g_hash_table_add(margins->texts, g_strdup(margin.text.data)))
        buffer_truncate(&margin.text, 0);
    writer_append(writer, &margin);
    writer_gap(writer, GAP_PARAGRAPH);
}

/* The first page's comes first. It and the even pages' show only if they are turned on. */
static void write_section_margins(Docx *docx, const xmlNode *section, Margins *margins,
                                  Writer *writer) {
    bool has_first_page = is_on(xml_child(section, "titlePg"));
    FOR_CHILDREN(reference, section, margins->reference) {
        if (has_first_page && xml_attribute_is(reference, "type", "first"))
            write_margin(docx, reference, margins, writer);
    }
    FOR_CHILDREN(reference, section, margins->reference) {
        if (!xml_attribute_is(reference, "type", "first") &&
            (margins->has_even_pages || !xml_attribute_is(reference, "type", "even")))
            write_margin(docx, reference, margins, writer);
    }
}

static void write_margins(Docx *docx, const xmlNode *parent, Margins *margins, Writer *writer) {
    FOR_CHILDREN(child, parent, NULL) {
        if (xml_is(child, "sectPr"))
            write_section_margins(docx, child, margins, writer);
        else if (!xml_is_any(child, " r tbl "))
            write_margins(docx, child, margins, writer);
    }
}

static xmlDoc *take_related(Docx *docx, const char *type) {
    g_autofree char *path = relationship_by_type(docx->relationships, type);
    return package_take(docx->package, path, NULL);
}

static GHashTable *index_notes(const xmlDoc *tree) {
    GHashTable *notes = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_CHILDREN(note, xml_root(tree), NULL) {
        const char *id = xml_attribute(note, "id");
        if (id)
            g_hash_table_insert(notes, (void *)id, (void *)note);
    }
    return notes;
}

void docx_write(Package *package, const xmlNode *root, const Relationships *relationships,
                Writer *writer) {
    Docx docx = {
        .package = package,
        .relationships = relationships,
        .styles = docx_styles_open(package, relationships),
        .cited_notes = g_ptr_array_new(),
        .backdrop =
            has_underlay(root) || xml_child(xml_child(root, "background"), NULL)
                ? COLOUR_UNKNOWN
                : colour_over(colour_parse(xml_attribute(xml_child(root, "background"), "color")),
                              COLOUR_WHITE)};
    g_autoptr(xmlDoc) footnotes = take_related(&docx, "/footnotes");
    g_autoptr(xmlDoc) endnotes = take_related(&docx, "/endnotes");
    g_autoptr(xmlDoc) settings = take_related(&docx, "/settings");
    docx.notes[FOOTNOTES] = index_notes(footnotes);
    docx.notes[ENDNOTES] = index_notes(endnotes);
    Margins margins = {"headerReference", is_on(xml_child(xml_root(settings), "evenAndOddHeaders")),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    write_margins(&docx, root, &margins, writer);
    /* A footer too may put a picture behind the body. */
    Writer footers = {0};
    margins.reference = "footerReference";
    write_margins(&docx, root, &margins, &footers);
    docx.instructions = 0;
    write_blocks(&docx, xml_child(root, "body"), writer);
    writer_gap(writer, GAP_PARAGRAPH);
    for (guint i = 0; i < docx.cited_notes->len; i++) {
        write_note_mark(i + 1, writer);
        writer_gap(writer, GAP_SPACE);
        write_blocks(&docx, docx.cited_notes->pdata[i], writer);
    }
    writer_gap(writer, GAP_PARAGRAPH);
    writer_append(writer, &footers);
    g_hash_table_destroy(margins.texts);
    g_hash_table_destroy(docx.notes[FOOTNOTES]);
    g_hash_table_destroy(docx.notes[ENDNOTES]);
    g_ptr_array_unref(docx.cited_notes);
    docx_styles_close(&docx.styles);
}
