/* Finds and decodes the blocks from "begin 644 NAME" to "end". */
#include "document/reader/container/uuencode.h"

#include <glib.h>
#include <string.h>

#include "document/reader/enclosure.h"

enum { FULL_LINE_BYTES = 45 };

static size_t line_length(const char *line) {
    return strcspn(line, "\r\n");
}

static const char *next_line(const char *line) {
    line += line_length(line);
    return line + (line[0] == '\r' && line[1] == '\n' ? 2 : *line != '\0');
}

/* The name in a "begin" line, or NULL for any other. */
static const char *name_in(const char *line) {
    if (strncmp(line, "begin ", 6) != 0)
        return NULL;
    size_t digits = strspn(line + 6, "01234567");
    return (digits == 3 || digits == 4) && line[6 + digits] == ' ' ? line + 7 + digits : NULL;
}

/* Spaces at the end of a line may have been lost on the way. */
static unsigned bits_at(const char *line, size_t length, size_t at) {
    return at < length ? (unsigned)(line[at] - ' ') & 63 : 0;
}

/* Appends the line's bytes. False if it is no line of data. */
static bool decode_line(const char *line, Buffer *file) {
    size_t length = line_length(line), count = bits_at(line, length, 0);
    for (size_t i = 0; i < length; i++)
        if (line[i] < ' ' || line[i] > '`')
            return false;
    /* Some encoders add a checksum. One that writes "`" for a space has none to lose. */
    size_t full_length = 1 + (count + 2) / 3 * 4;
    if (!*line || length > full_length + 1 ||
        (length < 1 + (4 * count + 2) / 3 && memchr(line, '`', length)))
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t at = 1 + i / 3 * 4 + i % 3;
        unsigned pair = bits_at(line, length, at) << 6 | bits_at(line, length, at + 1);
        buffer_add(file, &(unsigned char){(unsigned char)(pair >> (4 - i % 3 * 2))}, 1);
    }
    return true;
}

/* Returns the line after the file that begins at `line`, or `line` if none does. */
static const char *take_file(Reader *reader, Document *parent, const char *line) {
    const char *name = name_in(line), *at = next_line(line);
    if (!name)
        return line;
    Buffer file = {0};
    while (decode_line(at, &file))
        at = next_line(at);
    bool is_whole = strncmp(at, "end", 3) == 0 && strspn(at + 3, " ") == line_length(at + 3);
    bool is_file = is_whole || file.length >= FULL_LINE_BYTES;
    g_autofree char *own_name = g_strchomp(g_strndup(name, line_length(name)));
    Document *failed = is_file && !is_whole ? add_attachment(reader, parent, own_name) : NULL;
    if (failed)
        document_fail(failed, "unreadable",
                      "the uuencoded attachment is damaged or cut short; get it again");
    parent->text.failed |= file.failed;
    if (is_whole)
        enclosure_read(reader, parent, (Enclosure){own_name, .bytes = {file.data, file.length}});
    buffer_free(&file);
    return is_whole ? next_line(at) : is_file ? at : line;
}

void uuencoded_files_take(Reader *reader, Document *parent, Buffer *text) {
    if (text->length == 0)
        return;
    size_t kept = 0;
    for (const char *line = text->data, *next; *line; line = next) {
        next = take_file(reader, parent, line);
        if (next > line)
            continue;
        next = next_line(line);
        memmove(text->data + kept, line, (size_t)(next - line));
        kept += (size_t)(next - line);
    }
    buffer_truncate(text, kept);
}
