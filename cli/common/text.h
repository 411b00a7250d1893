/* Writes text that came from outside, such as a file name, so that it stays text. */
#ifndef CLI_COMMON_TEXT_H
#define CLI_COMMON_TEXT_H

#include "base/buffer.h"

/* As a JSON string, or null for NULL. A byte that is not UTF-8 is spelled "\xE9", with a literal
 * backslash, which keeps two such file names apart. */
void text_write_json(Buffer *out, const char *text);
/* As HTML or XML, in an element or a quoted attribute. What XML forbids becomes U+FFFD. */
void text_write_markup(Buffer *out, const char *text, size_t length);

#endif
