/* Walks the sheets, rows and cells of SpreadsheetML. */
#include "document/reader/office/xlsx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "document/reader/markup/table.h"
#include "document/reader/office/number_format.h"
#include "document/reader/office/sheets.h"
#include "document/reader/office/xlsx_controls.h"
#include "document/reader/office/xlsx_ranges.h"
#include "document/reader/office/xlsx_styles.h"

/* A piece of a cell's text. */
typedef struct {
    const char *text;
    CellFont font;
    bool has_font; /* otherwise it has the cell's */
} TextRun;

typedef struct {
    Package *package;
    XlsxStyles styles;
    GStringChunk *texts;
    GArray *runs;        /* TextRun */
    GArray *string_ends; /* guint, in `runs`: the shared strings, then those of single cells */
    size_t shared_count;
    Calendar calendar;
    Buffer shown; /* one cell's text */
} Workbook;

typedef struct {
    Workbook *workbook;
    Table table;
    SheetRanges *ranges;
    bool is_hidden[MAX_COLUMNS];
    size_t hidden_end; /* ranges of columns are in order */
    size_t formulas_without_value;
    long row; /* the latest, from 0 */
    GArray *controls;
    guint next_control;
} Sheet;

/* "_x000D_" is the character with that code. */
static void add_escaped(Writer *writer, const char *text, TextKind kind, float size) {
    enum { ESCAPE_BYTES = 7 };
    g_autoptr(GString) plain = g_string_new("");
    for (const char *at = text ? text : ""; *at;) {
        bool is_escape = at[0] == '_' && at[1] == 'x' &&
                         strspn(at + 2, "0123456789ABCDEFabcdef") == 4 && at[6] == '_';
        gunichar character = is_escape ? (gunichar)strtoul(at + 2, NULL, 16) : 0;
        if (!is_escape)
            g_string_append_c(plain, *at);
        else if (character)
            g_string_append_unichar(plain, character);
        at += is_escape ? ESCAPE_BYTES : 1;
    }
    writer_add_sized(writer, plain->str, kind, size);
}

static void add_run(Workbook *workbook, const xmlNode *parent) {
    const xmlNode *font = xml_child(parent, "rPr");
    const char *text = xml_text(xml_child(parent, "t"));
    if (!text)
        return;
    TextRun run = {g_string_chunk_insert(workbook->texts, text), xlsx_font(&workbook->styles, font),
                   font != NULL};
    g_array_append_val(workbook->runs, run);
}

static void add_string(void *context, const xmlNode *string) {
    Workbook *workbook = context;
    add_run(workbook, string);
    FOR_CHILDREN(run, string, "r") {
        add_run(workbook, run);
    }
    g_array_append_val(workbook->string_ends, workbook->runs->len);
}

static bool is_seen(CellFont font, Colour fill) {
    return !font.is_struck && !colour_hides(font.ink, fill) &&
           !(font.size > 0 && font.size <= MAX_UNSEEN_SIZE);
}

static void show_string(Workbook *workbook, size_t index, CellStyle style) {
    const guint *ends = (const guint *)workbook->string_ends->data;
    Writer writer = {0};
    for (guint i = index ? ends[index - 1] : 0; i < ends[index]; i++) {
        TextRun run = g_array_index(workbook->runs, TextRun, i);
        CellFont font = run.has_font ? run.font : style.font;
        if (is_seen(font, style.fill))
            add_escaped(&writer, run.text, run.font.is_raised ? TEXT_RAISED : TEXT_PRESERVED,
                        font.size);
    }
    if (writer.text.length > 0)
        number_format_write_text(style.code, writer.text.data, &workbook->shown);
    buffer_free(&writer.text);
}

static void show_value(Workbook *workbook, const xmlNode *cell, CellStyle style) {
    const char *value = xml_text(xml_child(cell, "v"));
    Buffer *shown = &workbook->shown;
    double number;
    if (!value || !*value)
        return;
    if (xml_attribute_is(cell, "t", "s")) {
        size_t index = strtoul(value, NULL, 10);
        if (index >= workbook->shared_count)
            document_fail(workbook->package->document, "unreadable",
                          "the workbook is damaged: a cell's text is missing; save it again");
        else
            show_string(workbook, index, style);
    } else if (!is_seen(style.font, style.fill)) {
        return;
    } else if (xml_attribute_is(cell, "t", "b")) {
        buffer_add_text(shown, *value == '1' || *value == 't' ? "TRUE" : "FALSE");
    } else if (!xml_attribute(cell, "t") || xml_attribute_is(cell, "t", "n")) {
        number_format_write(&workbook->calendar, style.code, g_ascii_strtod(value, NULL), shown);
    } else if (xml_attribute_is(cell, "t", "d") && strcmp(style.code, "General") != 0 &&
               calendar_parse(&workbook->calendar, value, &number)) {
        number_format_write(&workbook->calendar, style.code, number, shown);
    } else {
        number_format_write_text(style.code, value, shown);
    }
}

static void add_cell(Sheet *sheet, const xmlNode *cell, size_t column) {
    Workbook *workbook = sheet->workbook;
    size_t span = xlsx_ranges_span(sheet->ranges, sheet->row, (long)column);
    CellStyle style = xlsx_style(&workbook->styles, xml_integer(cell, "s", 0));
    if (xlsx_ranges_may_colour(sheet->ranges, sheet->row, (long)column))
        style.fill = COLOUR_UNKNOWN;
    const char *value = xml_text(xml_child(cell, "v"));
    buffer_truncate(&workbook->shown, 0);
    if (xml_child(cell, "is")) {
        add_string(workbook, xml_child(cell, "is"));
        show_string(workbook, workbook->string_ends->len - 1, style);
    } else {
        show_value(workbook, cell, style);
    }
    if (xml_child(cell, "f") && (!value || (!*value && !xml_attribute_is(cell, "t", "str"))))
        sheet->formulas_without_value++;
    Writer content = {.is_full = workbook->shown.failed};
    /* Within a cell a run of spaces is one, since two part cells. */
    for (char *line = workbook->shown.data, *end; line; line = end ? end + 1 : NULL) {
        if ((end = strchr(line, '\n')))
            *end = '\0';
        writer_add(&content, line, style.font.is_raised ? TEXT_RAISED : TEXT_COLLAPSED);
        writer_gap(&content, GAP_LINE);
    }
    table_add_cell(&sheet->table, column, span, &content);
}

static bool is_hidden(const xmlNode *element, const char *size) {
    const char *value = xml_attribute(element, size);
    return xml_flag(element, "hidden", false) || (value && g_ascii_strtod(value, NULL) == 0);
}

/* "B7" is in column 1. */
static size_t column_of(const xmlNode *cell, size_t otherwise) {
    size_t column = 0;
    for (const char *at = xml_attribute(cell, "r"); at && g_ascii_isalpha(*at); at++)
        column = MIN(26 * column + (size_t)(g_ascii_toupper(*at) - 'A' + 1), MAX_COLUMNS);
    return column ? column - 1 : MIN(otherwise, MAX_COLUMNS - 1);
}

/* Adds the controls up to that cell. One in an earlier row, which has no cells, gets a line. */
static void add_controls(Sheet *sheet, long row, long column, bool is_shown) {
    for (; sheet->next_control < sheet->controls->len; sheet->next_control++) {
        Control *control = &g_array_index(sheet->controls, Control, sheet->next_control);
        if (control->row > row || (control->row == row && control->column > column))
            return;
        if (is_shown || control->row < row)
            table_add_cell(&sheet->table, (size_t)control->column, 1, &control->text);
        bool is_last = sheet->next_control + 1 == sheet->controls->len;
        if (control->row < row && (is_last || control[1].row != control->row))
            table_end_row(&sheet->table, 1);
    }
}

/* A merged cell shows if any of its columns does. */
static bool is_column_shown(Sheet *sheet, size_t column) {
    size_t span = xlsx_ranges_span(sheet->ranges, sheet->row, (long)column);
    return memchr(sheet->is_hidden + column, false, span) != NULL;
}

static void add_row(Sheet *sheet, const xmlNode *row) {
    bool is_shown = !is_hidden(row, "ht");
    size_t next = 0;
    sheet->row = xml_integer(row, "r", sheet->row + 2) - 1;
    FOR_CHILDREN(cell, is_shown ? row : NULL, "c") {
        size_t column = column_of(cell, next);
        add_controls(sheet, sheet->row, (long)column, true);
        if (is_column_shown(sheet, column) && !sheet->table.is_full)
            add_cell(sheet, cell, column);
        next = column + 1;
    }
    add_controls(sheet, sheet->row, LONG_MAX, is_shown);
    table_end_row(&sheet->table, 1);
}

static void visit_row(void *context, const xmlNode *element) {
    Sheet *sheet = context;
    if (xml_is(element, "col") && is_hidden(element, "width")) {
        long first = xml_integer(element, "min", 1) - 1, end = xml_integer(element, "max", 0);
        for (long i = MAX(first, (long)sheet->hidden_end); i < MIN(end, MAX_COLUMNS); i++) {
            sheet->is_hidden[i] = true;
            sheet->hidden_end = (size_t)i;
        }
    } else if (xml_is(element, "row")) {
        add_row(sheet, element);
    }
}

/* In a header "&L", "&C" and "&R" start its parts, and other codes set the font or stand for the
 * page's number, the date and the like. */
static void write_margin(const char *text, Writer *writer) {
    g_autoptr(GString) plain = g_string_new("");
    for (const char *at = text ? text : ""; *at;) {
        if (*at != '&' || at[1] == '&') {
            g_string_append_c(plain, *at);
            at += *at == '&' ? 2 : 1;
        } else if (*++at == '"') {
            at += 1 + strcspn(at + 1, "\"");
            at += *at == '"';
        } else if (g_ascii_isdigit(*at)) {
            at += MIN(strspn(at, "0123456789"), 2);
        } else if (*at == 'K') {
            at += strnlen(at, sizeof "Krrggbb" - 1);
        } else if (g_ascii_isalpha(*at)) {
            g_string_append(plain, strchr("LCR", *at++) ? "\t" : "");
        }
    }
    /* What is left of "Page &P of &N" tells nothing. */
    bool is_page_number = text && strstr(text, "&P") && plain->len <= MAX_PAGE_LABEL_BYTES;
    writer_gap(writer, GAP_LINE);
    add_escaped(writer, is_page_number ? "" : plain->str, TEXT_PRESERVED, 0);
    writer_gap(writer, GAP_LINE);
}

static void write_shapes(const xmlNode *parent, Writer *writer) {
    FOR_CHILDREN(child, parent, NULL) {
        const char *strike = xml_attribute(xml_child(child, "rPr"), "strike");
        if (xml_is(child, "Fallback") || (strike && strcmp(strike, "noStrike") != 0) ||
            xml_flag(xml_child(xml_child(child, NULL), "cNvPr"), "hidden", false))
            continue;
        if (xml_is(child, "t"))
            writer_add(writer, xml_text(child), TEXT_PRESERVED);
        write_shapes(child, writer);
        if (xml_is_any(child, " p br "))
            writer_gap(writer, GAP_LINE);
    }
}

static void write_drawing(Package *package, const Relationships *relationships, Writer *writer) {
    g_autofree char *path = relationship_by_type(relationships, "/drawing");
    g_autoptr(xmlDoc) drawing = package_take(package, path, NULL);
    write_shapes(xml_root(drawing), writer);
}

static void add_sheet(Workbook *workbook, const char *name, const char *path, Sheets *sheets) {
    Document *document = workbook->package->document;
    g_autofree Sheet *sheet = g_new0(Sheet, 1);
    Relationships relationships = package_relationships(workbook->package, path ? path : "");
    sheet->workbook = workbook;
    sheet->row = -1;
    sheet->ranges = xlsx_ranges_read(workbook->package, path, &relationships);
    sheet->controls = xlsx_controls_read(workbook->package, &relationships);
    g_autoptr(xmlDoc) tree =
        package_take(workbook->package, path, &(ElementVisitor){" row col ", visit_row, sheet});
    add_controls(sheet, LONG_MAX, 0, true);
    g_array_unref(sheet->controls);
    xlsx_ranges_free(sheet->ranges);
    const xmlNode *margins = xml_child(xml_root(tree), "headerFooter");
    bool has_first = xml_flag(margins, "differentFirst", false);
    Writer content = {0};
    write_margin(xml_text(xml_child(margins, has_first ? "firstHeader" : "oddHeader")), &content);
    table_write(&sheet->table, &content);
    write_drawing(workbook->package, &relationships, &content);
    relationships_free(&relationships);
    if (!tree && !document->error_code)
        document_fail(document, "unreadable",
                      "the workbook is damaged: a sheet is missing; save it again");
    write_margin(xml_text(xml_child(margins, has_first ? "firstFooter" : "oddFooter")), &content);
    if (sheet->formulas_without_value)
        document_warn(document, WARNING_PAGE_NOT_READ, content.text.length ? sheets->count + 1 : 0,
                      "%zu formulas have no stored value; open the workbook in a spreadsheet "
                      "program and save it",
                      sheet->formulas_without_value);
    sheets_add(sheets, name, &content);
}

void xlsx_write(Package *package, const xmlNode *root, const Relationships *relationships,
                Writer *writer) {
    g_autofree char *strings_path = relationship_by_type(relationships, "/sharedStrings");
    Workbook workbook = {
        .package = package,
        .styles = xlsx_styles_open(package, relationships),
        .texts = g_string_chunk_new(BUFSIZ),
        .runs = g_array_new(false, false, sizeof(TextRun)),
        .string_ends = g_array_new(false, false, sizeof(guint)),
        .calendar = {.is_1904 = xml_flag(xml_child(root, "workbookPr"), "date1904", false)}};
    xmlFreeDoc(
        package_take(package, strings_path, &(ElementVisitor){" si ", add_string, &workbook}));
    workbook.shared_count = workbook.string_ends->len;
    Sheets sheets = {.writer = writer};
    FOR_CHILDREN(sheet, xml_child(root, "sheets"), "sheet") {
        g_autofree char *path = relationship_by_id(relationships, xml_attribute(sheet, "id"));
        bool is_visible =
            !xml_attribute(sheet, "state") || xml_attribute_is(sheet, "state", "visible");
        if (is_visible && !writer->is_full && !package->document->error_code)
            add_sheet(&workbook, xml_attribute(sheet, "name"), path, &sheets);
    }
    sheets_finish(&sheets);
    xlsx_styles_close(&workbook.styles);
    g_string_chunk_free(workbook.texts);
    g_array_unref(workbook.runs);
    g_array_unref(workbook.string_ends);
    calendar_free(&workbook.calendar);
    buffer_free(&workbook.shown);
}
