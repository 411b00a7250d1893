/* Puts a mail's headers and bodies together as text. */
#include "document/reader/container/message.h"

#include <string.h>

#include "document/reader/container/uuencode.h"
#include "document/reader/formats.h"
#include "document/reader/markup/html.h"
#include "document/reader/reader.h"
#include "document/text.h"

Message message_start(Reader *reader, Document *document) {
    return (Message){
        .reader = reader, .document = document, .documents_length = reader->documents.length};
}

void message_add_header(Message *message, const char *name, const char *value) {
    if (!value || plain_text_is_blank(value, strlen(value)))
        return;
    writer_gap(&message->headers, GAP_LINE);
    writer_add(&message->headers, name, TEXT_COLLAPSED);
    writer_add(&message->headers, ": ", TEXT_COLLAPSED);
    writer_add(&message->headers, value, TEXT_COLLAPSED);
}

void message_add_html(Message *message, Bytes bytes, const char *encoding) {
    Error error;
    writer_gap(&message->body, GAP_PARAGRAPH);
    if (!html_write(message->reader, message->document, bytes, encoding, &message->body, &error))
        document_fail(message->document, "unreadable", "in the mail's body, %s", error.message);
}

/* Spaces stay, since they may align the columns of a table. */
static void add_lines(Writer *body, const char *text, Wrapping wrapping) {
    while (*text) {
        text += wrapping != LINES_FIXED && *text == ' ';
        size_t length = strcspn(text, "\r\n\f"), kept = length;
        bool goes_on = wrapping != LINES_FIXED && length > 0 && text[length - 1] == ' ' &&
                       *text != '>' && !(length == 3 && strncmp(text, "-- ", 3) == 0);
        while (!goes_on && kept > 0 && strchr(" \t", text[kept - 1]))
            kept--;
        writer_add_exact(body, text, kept - (goes_on && wrapping == LINES_FLOWED_WITH_SPACE));
        if (!goes_on)
            writer_break(body);
        text += length;
        text += text[0] == '\r' && text[1] == '\n' ? 2 : *text != '\0';
    }
}

void message_add_text(Message *message, Bytes bytes, const char *encoding, Wrapping wrapping) {
    Buffer text = {0};
    Error error;
    writer_gap(&message->body, GAP_PARAGRAPH);
    if (plain_text_decode(bytes.data, bytes.length,
                          encoding ? encoding : message->reader->options.encoding, &text, &error)) {
        uuencoded_files_take(message->reader, message->document, &text);
        if (!plain_text_is_blank(text.data, text.length))
            add_lines(&message->body, text.data, wrapping);
    } else {
        document_fail(message->document, "unreadable", "in the mail's body, %s", error.message);
    }
    buffer_free(&text);
}

bool message_finish(Message *message) {
    Document *document = message->document;
    bool is_bare = message->body.text.length == 0 && !message->body.is_full &&
                   document->warnings.length == 0 &&
                   reader_has_documents_after(message->reader, message->documents_length);
    writer_gap(&message->headers, GAP_PARAGRAPH);
    writer_append(&message->headers, &message->body);
    if (!document->error_code && !is_bare)
        return writer_finish(&message->headers, document);
    buffer_free(&message->headers.text);
    return !document->error_code;
}
