/* Parses a page as a browser does, into libxml2's tree. */
#ifndef DOCUMENT_READER_MARKUP_HTML_TREE_H
#define DOCUMENT_READER_MARKUP_HTML_TREE_H

#include "document/reader/markup/tree.h"

/* The page's encoding is that of its byte-order mark, else `declared`, else the one that it names
 * itself, else `otherwise`, else UTF-8. NULL if it cannot be decoded or is nested too deeply. The
 * tree has a DTD unless the page is in quirks mode. `is_cut_short` may be NULL. */
xmlDoc *html_parse(Bytes bytes, const char *declared, const char *otherwise, bool *is_cut_short,
                   Error *error);

#endif
