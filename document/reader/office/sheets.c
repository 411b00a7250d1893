/* Holds the first sheet back until it is known whether it needs its name. */
#include "document/reader/office/sheets.h"

static void write_sheet(Writer *writer, const char *name, Writer *content) {
    writer_gap(writer, GAP_PAGE);
    writer_add(writer, "Sheet: ", TEXT_COLLAPSED);
    writer_add(writer, name, TEXT_COLLAPSED);
    writer_gap(writer, GAP_LINE);
    writer_append(writer, content);
}

void sheets_add(Sheets *sheets, const char *name, Writer *content) {
    if (content->text.length == 0) {
        writer_append(sheets->writer, content);
    } else if (++sheets->count == 1) {
        sheets->first_name = name;
        writer_append(&sheets->first, content);
    } else {
        if (sheets->count == 2)
            write_sheet(sheets->writer, sheets->first_name, &sheets->first);
        write_sheet(sheets->writer, name, content);
    }
}

void sheets_finish(Sheets *sheets) {
    writer_append(sheets->writer, &sheets->first);
}
