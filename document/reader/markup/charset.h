/* The encodings that mail and HTML declare. */
#ifndef DOCUMENT_READER_MARKUP_CHARSET_H
#define DOCUMENT_READER_MARKUP_CHARSET_H

/* The encoding that browsers and mail programs take a label to mean: some name only a subset of
 * what is sent under them. `otherwise` if the label is NULL or says nothing of bytes past ASCII. */
const char *charset_encoding(const char *label, const char *otherwise);

#endif
