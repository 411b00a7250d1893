/* Finds merged cells, conditional formats and tables in a sheet without its rows. */
#include "document/reader/office/xlsx_ranges.h"

#include <stdlib.h>
#include <string.h>

/* With more ranges than this, any cell may be coloured. */
enum { MAX_COLOURED_RANGES = 256 };
static const Range EVERYWHERE = {0, 0, LONG_MAX, LONG_MAX};

static void parse_cell(const char **at, long *row, long *column) {
    for (*column = 0; g_ascii_isalpha(**at); ++*at)
        *column = MIN(26 * *column + g_ascii_toupper(**at) - 'A' + 1, MAX_COLUMNS);
    char *end;
    long number = strtol(*at, &end, 10);
    *row = MAX(number, 1) - 1;
    *column = MAX(*column, 1) - 1;
    *at = end;
}

/* As in "A1:B2 D4". */
static void add_ranges(GArray *ranges, const char *text) {
    for (const char *at = text ? text : ""; *at; at += *at != '\0') {
        Range range;
        parse_cell(&at, &range.top, &range.left);
        range.bottom = range.top;
        range.right = range.left;
        if (*at == ':') {
            at++;
            parse_cell(&at, &range.bottom, &range.right);
        }
        g_array_append_val(ranges, range);
    }
}

static xmlDoc *parse_without_rows(Bytes sheet) {
    static const char NAME[] = "sheetData";
    const char *first = sheet.length ? strstr(sheet.data, NAME) : NULL;
    const char *last = first ? g_strrstr(first, NAME) : NULL;
    g_autoptr(GString) rest = g_string_new_len(sheet.data, first ? first - sheet.data : 0);
    if (last > first)
        g_string_append_printf(rest, "%s/%s", NAME, last + strlen(NAME));
    return last > first ? xml_parse((Bytes){rest->str, rest->len}, NULL, &(Error){0}) : NULL;
}

static void add_coloured(GArray *ranges, const xmlNode *parent) {
    FOR_CHILDREN(child, parent, NULL) {
        if (xml_is(child, "conditionalFormatting")) {
            add_ranges(ranges, xml_attribute(child, "sqref"));
            add_ranges(ranges, xml_text(xml_child(child, "sqref")));
        } else if (xml_is(child, "picture")) {
            g_array_append_val(ranges, EVERYWHERE);
        } else {
            add_coloured(ranges, child);
        }
    }
}

static int by_top(const void *left, const void *right) {
    const Range *a = left, *b = right;
    return (a->top > b->top) - (a->top < b->top);
}

SheetRanges *xlsx_ranges_read(Package *package, const char *path,
                              const Relationships *relationships) {
    SheetRanges *ranges = g_new0(SheetRanges, 1);
    ranges->merged = g_array_new(false, false, sizeof(Range));
    ranges->coloured = g_array_new(false, false, sizeof(Range));
    g_autoptr(xmlDoc) tree = parse_without_rows(package_peek(package, path));
    FOR_CHILDREN(merge, xml_child(xml_root(tree), "mergeCells"), NULL) {
        add_ranges(ranges->merged, xml_attribute(merge, "ref"));
    }
    g_array_sort(ranges->merged, by_top);
    add_coloured(ranges->coloured, xml_root(tree));
    FOR_CHILDREN(part, xml_child(xml_root(tree), "tableParts"), NULL) {
        g_autofree char *table_path = relationship_by_id(relationships, xml_attribute(part, "id"));
        g_autoptr(xmlDoc) table = package_take(package, table_path, NULL);
        add_ranges(ranges->coloured, xml_attribute(xml_root(table), "ref"));
    }
    g_autofree char *pivot = relationship_by_type(relationships, "/pivotTable");
    if (pivot || !tree || ranges->coloured->len > MAX_COLOURED_RANGES)
        g_array_prepend_val(ranges->coloured, EVERYWHERE);
    return ranges;
}

size_t xlsx_ranges_span(SheetRanges *ranges, long row, long column) {
    for (; ranges->next_merged < ranges->merged->len; ranges->next_merged++) {
        Range range = g_array_index(ranges->merged, Range, ranges->next_merged);
        if (range.top > row)
            break;
        for (long i = range.left; i <= range.right && range.bottom >= row; i++)
            ranges->entered[i] = range;
    }
    Range range = ranges->entered[column];
    if (row < range.top || row > range.bottom || column > range.right)
        return 1;
    return row == range.top && column == range.left ? (size_t)(range.right - column + 1) : 0;
}

bool xlsx_ranges_may_colour(const SheetRanges *ranges, long row, long column) {
    for (guint i = 0; i < ranges->coloured->len; i++) {
        Range range = g_array_index(ranges->coloured, Range, i);
        if (row >= range.top && row <= range.bottom && column >= range.left &&
            column <= range.right)
            return true;
    }
    return false;
}

void xlsx_ranges_free(SheetRanges *ranges) {
    g_array_unref(ranges->merged);
    g_array_unref(ranges->coloured);
    g_free(ranges);
}
