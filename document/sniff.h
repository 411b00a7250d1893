/* Tells a file's kind by its content, without the libraries that read it. */
#ifndef DOCUMENT_SNIFF_H
#define DOCUMENT_SNIFF_H

#include <stdbool.h>
#include <stddef.h>

/* False for plain text, which plain_text_read reads as the reader program would. */
bool sniff_needs_reader(const char *bytes, size_t length);

/* A block of header fields, some of which only a mail program writes. A memo that starts with
 * "From:" and "Date:" is no mail. */
bool sniff_is_mail(const char *bytes, size_t length);
/* A line that starts with "From ", then a block of header fields. */
bool sniff_is_mbox(const char *bytes, size_t length);
/* A page, or a fragment that starts with one of HTML's common elements. */
bool sniff_is_html(const char *bytes, size_t length);
/* It starts with an XML declaration or with a tag. Only a parser can tell more. */
bool sniff_is_xml(const char *bytes, size_t length);
bool sniff_has_xml_declaration(const char *bytes, size_t length);
bool sniff_is_zip(const char *bytes, size_t length);
/* The container of Outlook's messages and of old Office files. */
bool sniff_is_compound_file(const char *bytes, size_t length);
/* What the file is and what to do with it, if it has a known format that is not read; else NULL. */
const char *sniff_refusal(const char *bytes, size_t length);

#endif
