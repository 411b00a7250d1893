/* Walks the sheets, rows and cells of SpreadsheetML. */
#include "document/reader/office/xlsx.h"

#include <stdlib.h>
#include <string.h>

#include "document/reader/markup/table.h"
#include "document/reader/office/number_format.h"
#include "document/reader/office/sheets.h"
#include "document/reader/office/xlsx_controls.h"

typedef struct {
    const char *code;
    bool is_struck, is_raised;
} CellStyle;

typedef struct {
    Package *package;
    GArray *styles;     /* CellStyle */
    GPtrArray *strings; /* two for each shared string: in a plain cell, and in a struck one */
    Calendar calendar;
    Buffer shown; /* one cell's text */
} Workbook;

typedef struct {
    Workbook *workbook;
    Table table;
    bool is_hidden[MAX_COLUMNS];
    size_t hidden_end; /* ranges of columns are in order */
    size_t formulas_without_value;
    long row; /* the latest, from 0 */
    GArray *controls;
    guint next_control;
} Sheet;

static bool is_on(const xmlNode *property) {
    return property && xml_flag(property, "val", true);
}

static bool is_raised(const xmlNode *font) {
    return xml_attribute_is(xml_child(font, "vertAlign"), "val", "superscript");
}

/* "_x000D_" is the character with that code. */
static void add_escaped(Writer *writer, const char *text, TextKind kind) {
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
    writer_add(writer, plain->str, kind);
}

/* A run without a font of its own has the cell's. The caller frees the text. */
static char *text_of_string(const xmlNode *string, bool is_cell_struck) {
    Writer writer = {0};
    if (!is_cell_struck)
        add_escaped(&writer, xml_text(xml_child(string, "t")), TEXT_PRESERVED);
    FOR_CHILDREN(run, string, "r") {
        const xmlNode *font = xml_child(run, "rPr");
        if (!(font ? is_on(xml_child(font, "strike")) : is_cell_struck))
            add_escaped(&writer, xml_text(xml_child(run, "t")),
                        is_raised(font) ? TEXT_RAISED : TEXT_PRESERVED);
    }
    char *text = g_strdup(writer.text.data);
    buffer_free(&writer.text);
    return text;
}

static void visit_string(void *strings, const xmlNode *element) {
    g_ptr_array_add(strings, text_of_string(element, false));
    g_ptr_array_add(strings, text_of_string(element, true));
}

static GArray *read_styles(const xmlNode *root) {
    g_autoptr(GHashTable) codes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) fonts = g_ptr_array_new();
    GArray *styles = g_array_new(false, false, sizeof(CellStyle));
    FOR_CHILDREN(format, xml_child(root, "numFmts"), "numFmt") {
        const char *id = xml_attribute(format, "numFmtId");
        if (id)
            g_hash_table_insert(codes, (void *)id, (void *)xml_attribute(format, "formatCode"));
    }
    FOR_CHILDREN(font, xml_child(root, "fonts"), NULL) {
        g_ptr_array_add(fonts, (void *)font);
    }
    FOR_CHILDREN(format, xml_child(root, "cellXfs"), NULL) {
        const char *id = xml_attribute(format, "numFmtId");
        const char *code = id ? g_hash_table_lookup(codes, id) : NULL;
        size_t index = (size_t)xml_integer(format, "fontId", 0);
        const xmlNode *font = index < fonts->len ? fonts->pdata[index] : NULL;
        CellStyle style = {code ? code : number_format_builtin(xml_integer(format, "numFmtId", 0)),
                           is_on(xml_child(font, "strike")), is_raised(font)};
        g_array_append_val(styles, style);
    }
    return styles;
}

static void show_value(Workbook *workbook, const xmlNode *cell, CellStyle style) {
    const char *value = xml_text(xml_child(cell, "v"));
    Buffer *shown = &workbook->shown;
    double number;
    if (!value || !*value)
        return;
    if (xml_attribute_is(cell, "t", "s")) {
        size_t index = strtoul(value, NULL, 10);
        if (index >= workbook->strings->len / 2)
            document_fail(workbook->package->document, "unreadable",
                          "the workbook is damaged: a cell's text is missing; save it again");
        else if (workbook->strings->pdata[2 * index + style.is_struck])
            number_format_write_text(style.code,
                                     workbook->strings->pdata[2 * index + style.is_struck], shown);
    } else if (style.is_struck) {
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
    size_t index = (size_t)xml_integer(cell, "s", 0);
    CellStyle style = index < workbook->styles->len
                          ? g_array_index(workbook->styles, CellStyle, index)
                          : (CellStyle){.code = "General"};
    const char *value = xml_text(xml_child(cell, "v"));
    g_autofree char *text =
        xml_child(cell, "is") ? text_of_string(xml_child(cell, "is"), style.is_struck) : NULL;
    buffer_truncate(&workbook->shown, 0);
    if (text)
        number_format_write_text(style.code, text, &workbook->shown);
    else
        show_value(workbook, cell, style);
    if (xml_child(cell, "f") && (!value || (!*value && !xml_attribute_is(cell, "t", "str"))))
        sheet->formulas_without_value++;
    Writer content = {.is_full = workbook->shown.failed};
    /* Within a cell a run of spaces is one, since two part cells. */
    for (char *line = workbook->shown.data, *end; line; line = end ? end + 1 : NULL) {
        if ((end = strchr(line, '\n')))
            *end = '\0';
        writer_add(&content, line, style.is_raised ? TEXT_RAISED : TEXT_COLLAPSED);
        writer_gap(&content, GAP_LINE);
    }
    table_add_cell(&sheet->table, column, 1, &content);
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

static void add_row(Sheet *sheet, const xmlNode *row) {
    bool is_shown = !is_hidden(row, "ht");
    size_t next = 0;
    sheet->row = xml_integer(row, "r", sheet->row + 2) - 1;
    FOR_CHILDREN(cell, is_shown ? row : NULL, "c") {
        size_t column = column_of(cell, next);
        add_controls(sheet, sheet->row, (long)column, true);
        if (!sheet->is_hidden[column] && !sheet->table.is_full)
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
    add_escaped(writer, is_page_number ? "" : plain->str, TEXT_PRESERVED);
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
    sheet->controls = xlsx_controls_read(workbook->package, &relationships);
    g_autoptr(xmlDoc) tree =
        package_take(workbook->package, path, &(ElementVisitor){" row col ", visit_row, sheet});
    add_controls(sheet, LONG_MAX, 0, true);
    g_array_unref(sheet->controls);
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
    g_autofree char *styles_path = relationship_by_type(relationships, "/styles");
    g_autofree char *strings_path = relationship_by_type(relationships, "/sharedStrings");
    g_autoptr(xmlDoc) styles = package_take(package, styles_path, NULL);
    Workbook workbook = {
        .package = package,
        .styles = read_styles(xml_root(styles)),
        .strings = g_ptr_array_new_with_free_func(g_free),
        .calendar = {.is_1904 = xml_flag(xml_child(root, "workbookPr"), "date1904", false)}};
    xmlFreeDoc(package_take(package, strings_path,
                            &(ElementVisitor){" si ", visit_string, workbook.strings}));
    Sheets sheets = {.writer = writer};
    FOR_CHILDREN(sheet, xml_child(root, "sheets"), "sheet") {
        g_autofree char *path = relationship_by_id(relationships, xml_attribute(sheet, "id"));
        bool is_visible =
            !xml_attribute(sheet, "state") || xml_attribute_is(sheet, "state", "visible");
        if (is_visible && !writer->is_full && !package->document->error_code)
            add_sheet(&workbook, xml_attribute(sheet, "name"), path, &sheets);
    }
    sheets_finish(&sheets);
    g_array_unref(workbook.styles);
    g_ptr_array_unref(workbook.strings);
    calendar_free(&workbook.calendar);
    buffer_free(&workbook.shown);
}
