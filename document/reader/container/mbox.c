/* Splits a mailbox into its mails, which are named "1.eml", "2.eml" and so on. */
#include <stdio.h>
#include <string.h>

#include "document/reader/formats.h"
#include "document/reader/reader.h"
#include "document/sniff.h"

static const char *next_line(const char *line, const char *end) {
    const char *line_end = memchr(line, '\n', (size_t)(end - line));
    return line_end ? line_end + 1 : end;
}

static bool is_escaped(const char *line, const char *end) {
    const char *at = line;
    while (at < end && *at == '>')
        at++;
    return at > line && end - at >= 5 && memcmp(at, "From ", 5) == 0;
}

/* Appends the mail after the "From " line at `line`, and returns the start of the next one. */
static const char *take_mail(const char *line, const char *end, Buffer *mail) {
    for (line = next_line(line, end); line < end && !sniff_is_mbox(line, (size_t)(end - line));) {
        const char *next = next_line(line, end);
        line += is_escaped(line, next);
        buffer_add(mail, line, (size_t)(next - line));
        line = next;
    }
    return line;
}

static bool is_mbox(Bytes bytes) {
    return sniff_is_mbox(bytes.data, bytes.length);
}

static bool read_mbox(Reader *reader, Bytes bytes, Document *document) {
    const char *at = bytes.data, *end = bytes.data + bytes.length;
    Buffer mail = {0};
    bool is_read = true;
    for (size_t number = 1; at < end && is_read && !reader_is_full(reader); number++) {
        char name[32];
        snprintf(name, sizeof name, "%zu.eml", number);
        buffer_truncate(&mail, 0);
        at = take_mail(at, end, &mail);
        Bytes content = {mail.data, mail.length};
        if (mail.failed)
            is_read = document_fail(document, "too_long", "out of memory; split the mailbox");
        else if (number == 1 && at == end)
            is_read = MAIL_FORMAT.read(reader, content, document);
        else
            read_attachment_as(reader, document, name, content, &MAIL_FORMAT);
    }
    buffer_free(&mail);
    return is_read;
}

const Format MBOX_FORMAT = {.recognises = is_mbox, .read = read_mbox};
