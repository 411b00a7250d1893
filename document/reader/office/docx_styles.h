/* The styles and list numbers of a Word document. */
#ifndef DOCUMENT_READER_OFFICE_DOCX_STYLES_H
#define DOCUMENT_READER_OFFICE_DOCX_STYLES_H

#include "document/reader/markup/writer.h"
#include "document/reader/office/package.h"

typedef struct {
    xmlDoc *styles, *numbering;
    GHashTable *by_id;       /* elements of styles */
    GHashTable *lists;       /* by the id of a numbering definition */
    GHashTable *instances;   /* by the id that paragraphs give */
    const xmlNode *defaults; /* the properties of runs */
} DocxStyles;

DocxStyles docx_styles_open(Package *package, const Relationships *relationships);
/* The element of a run's property, from its own properties, its style, its paragraph's or the
 * defaults; or NULL.
 * `run` and `paragraph` are their elements of properties. */
const xmlNode *docx_run_property(const DocxStyles *styles, const xmlNode *run,
                                 const xmlNode *paragraph, const char *name);
/* The same for a paragraph's property. */
const xmlNode *docx_paragraph_property(const DocxStyles *styles, const xmlNode *paragraph,
                                       const char *name);
/* Whether a table's style shades any of its cells. `table` is its element of properties. */
bool docx_style_shades(const DocxStyles *styles, const xmlNode *table);
/* Counts a paragraph of a list, and writes its number or a bullet. */
void docx_write_number(DocxStyles *styles, const xmlNode *paragraph, Writer *writer);
void docx_styles_close(DocxStyles *styles);

#endif
