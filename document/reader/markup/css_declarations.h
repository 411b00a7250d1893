/* Reads the declarations of a style rule or attribute. */
#ifndef DOCUMENT_READER_MARKUP_CSS_DECLARATIONS_H
#define DOCUMENT_READER_MARKUP_CSS_DECLARATIONS_H

#include <stdbool.h>

#include "document/reader/markup/css_style.h"

typedef struct {
    CssStyle style;
    bool is_important[CSS_PROPERTIES];
} Declarations;

/* The first of `stops` outside strings and brackets, or the end. */
char *css_find_outside(char *at, const char *stops);
/* Ends the text at the first of `stops`, moves *rest past that, and returns the text stripped. */
char *css_cut(char **rest, const char *stops);
/* A copy with spaces for its comments and for the marks of HTML's. The caller frees it. */
char *css_without_comments(const char *text);
/* Changes the text. */
Declarations css_parse_declarations(char *text);

#endif
