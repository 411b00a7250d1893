/* The cell styles of a workbook. */
#ifndef DOCUMENT_READER_OFFICE_XLSX_STYLES_H
#define DOCUMENT_READER_OFFICE_XLSX_STYLES_H

#include "document/reader/markup/colour.h"
#include "document/reader/office/package.h"

enum { THEME_COLOURS = 12 };

typedef struct {
    Colour ink;
    float size; /* in points, or 0 */
    bool is_struck, is_raised;
} CellFont;

typedef struct {
    const char *code; /* of its number format */
    CellFont font;
    Colour fill;
} CellStyle;

typedef struct {
    xmlDoc *tree;
    GArray *cells; /* CellStyle */
    Colour theme[THEME_COLOURS];
} XlsxStyles;

XlsxStyles xlsx_styles_open(Package *package, const Relationships *relationships);
CellStyle xlsx_style(const XlsxStyles *styles, long index);
/* From the element of a font or of a run's properties. */
CellFont xlsx_font(const XlsxStyles *styles, const xmlNode *font);
void xlsx_styles_close(XlsxStyles *styles);

#endif
