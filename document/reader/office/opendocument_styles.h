/* The styles of an OpenDocument file. */
#ifndef DOCUMENT_READER_OFFICE_OPENDOCUMENT_STYLES_H
#define DOCUMENT_READER_OFFICE_OPENDOCUMENT_STYLES_H

#include "document/reader/markup/colour.h"
#include "document/reader/markup/tree.h"

typedef struct {
    bool is_hidden, is_struck, is_raised;
    Colour ink, backdrop;
    int tab_stops;
    float size; /* in points, or 0 */
} Look;

/* Indexes the common styles of one root and the automatic styles of another. The caller destroys
 * the table. */
GHashTable *odf_index_styles(const xmlNode *common, const xmlNode *automatic);
/* `family` is as the file gives it, such as "paragraph", or "list", or "outline" with the name "".
 * `name` may be NULL, and is "" for a family's default. */
const xmlNode *odf_style(GHashTable *styles, const char *family, const char *name);
/* White, unless the pages have a colour or a shape may lie behind their text. */
Colour odf_paper(const xmlNode *content, const xmlNode *styles);
/* What text in that style looks like, within text that looks like `around`. */
Look odf_look(GHashTable *styles, const char *family, const char *name, Look around);

#endif
