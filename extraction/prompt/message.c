/* Takes out of a text what no reader can see. */
#include "extraction/prompt/message.h"

#include <string.h>

#include "extraction/values/hyphens.h"

static bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static void trim(Buffer *text, size_t start, bool lines_too) {
    size_t end = text->length;
    while (end > start && (lines_too ? is_blank(text->data[end - 1])
                                     : text->data[end - 1] == ' ' || text->data[end - 1] == '\t'))
        end--;
    if (end < text->length)
        buffer_truncate(text, end);
}

/* The bytes of the no-break space that starts the text, or 0. */
static size_t no_break_length(const char *text, size_t length) {
    static const char *const SPACES[] = {"\u00A0", "\u2007", "\u202F"};
    for (size_t i = 0; *text & 0x80 && i < sizeof SPACES / sizeof *SPACES; i++)
        if (strlen(SPACES[i]) <= length && memcmp(text, SPACES[i], strlen(SPACES[i])) == 0)
            return strlen(SPACES[i]);
    return 0;
}

void message_add(Buffer *out, const char *text, size_t length) {
    size_t start = out->length;
    for (size_t at = 0; at < length; at++) {
        if (is_soft_hyphen(text, length, at)) {
            buffer_add(out, "-", soft_hyphen_is_printed(text, length, at++));
            continue;
        }
        size_t no_break = no_break_length(text + at, length - at);
        char byte = (char)(no_break ? ' ' : text[at] == '\r' ? '\n' : text[at]);
        if (no_break)
            at += no_break - 1;
        else if (text[at] == '\r' && at + 1 < length && text[at + 1] == '\n')
            at++;
        if (byte == '\n' || byte == '\f')
            trim(out, start, false);
        if (out->length > start || !is_blank(byte))
            buffer_add(out, &byte, 1);
    }
    trim(out, start, true);
}
