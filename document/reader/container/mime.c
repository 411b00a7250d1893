/* Walks a mail's parts: one body of each set of alternatives, and the attachments. */
#include "document/reader/container/mime.h"

#include <gmime/gmime.h>
#include <string.h>

#include "document/reader/container/signed_data.h"
#include "document/reader/enclosure.h"
#include "document/reader/formats.h"
#include "document/reader/markup/charset.h"
#include "document/reader/reader.h"
#include "document/sniff.h"

enum { MAX_PART_DEPTH = 32 };

/* The place of a part in its mail. */
typedef struct {
    int depth;
    bool is_resource; /* of a page, in multipart/related */
    bool skips_body;  /* another alternative is shown */
} Place;

static void add_part(Message *message, GMimeObject *part, Place place);

static GMimeParser *open_parser(Bytes bytes) {
    static bool is_initialised;
    if (!is_initialised)
        g_mime_init();
    is_initialised = true;
    GMimeStream *stream = g_mime_stream_mem_new_with_buffer(bytes.data, bytes.length);
    GMimeParser *parser = g_mime_parser_new_with_stream(stream);
    g_object_unref(stream);
    return parser;
}

static Bytes bytes_of(GMimeStream *memory) {
    GByteArray *array = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(memory));
    return (Bytes){array->len ? (const char *)array->data : "", array->len};
}

static bool has_type(GMimeObject *part, const char *type, const char *subtype) {
    return g_mime_content_type_is_type(g_mime_object_get_content_type(part), type, subtype);
}

static bool has_parameter(GMimeObject *part, const char *name, const char *value) {
    const char *found = g_mime_object_get_content_type_parameter(part, name);
    return found && g_ascii_strcasecmp(found, value) == 0;
}

static const char *file_name_of(GMimeObject *part) {
    const char *name = g_mime_object_get_content_disposition_parameter(part, "filename");
    name = name ? name : g_mime_object_get_content_type_parameter(part, "name");
    for (const char *at = name; at && *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    return name;
}

static void fail_encrypted(Message *message) {
    document_fail(message->document, "unreadable",
                  "the mail is encrypted; decrypt it in a mail program and save it again");
}

static void add_entity(Message *message, Bytes bytes, Place place) {
    Buffer content = {0};
    if (signed_data_content(bytes, &content))
        bytes = (Bytes){content.data, content.length};
    GMimeParser *parser = open_parser(bytes);
    bool is_der = bytes.length > 0 && *bytes.data == 0x30;
    GMimeObject *part = is_der ? NULL : g_mime_parser_construct_part(parser, NULL);
    buffer_free(&content);
    if (part) {
        add_part(message, part, place);
        g_object_unref(part);
    } else {
        fail_encrypted(message);
    }
    g_object_unref(parser);
}

void mime_add_entity(Message *message, Bytes bytes) {
    add_entity(message, bytes, (Place){0});
}

static void add_body(Message *message, GMimeObject *part, Bytes bytes, const char *encoding) {
    if (has_type(part, "text", "html"))
        message_add_html(message, bytes, encoding);
    else if (!has_parameter(part, "format", "flowed"))
        message_add_text(message, bytes, encoding, LINES_FIXED);
    else
        message_add_text(message, bytes, encoding,
                         has_parameter(part, "delsp", "yes") ? LINES_FLOWED_WITH_SPACE
                                                             : LINES_FLOWED);
}

static void add_content(Message *message, GMimeObject *part, Bytes bytes, Place place) {
    const char *name = file_name_of(part), *disposition = g_mime_object_get_disposition(part);
    const char *encoding =
        charset_encoding(g_mime_object_get_content_type_parameter(part, "charset"), NULL);
    bool is_attached = disposition && g_ascii_strcasecmp(disposition, "attachment") == 0;
    bool is_text = has_type(part, "text", "*") || has_type(part, "message", "delivery-status");
    bool is_body = has_type(part, "text", "plain") || has_type(part, "text", "html") ||
                   has_type(part, "message", "delivery-status");
    g_autofree char *type = g_mime_content_type_get_mime_type(g_mime_object_get_content_type(part));
    if (strcasestr(type, "pkcs7-mime") && (!name || g_ascii_strcasecmp(name, "smime.p7m") == 0)) {
        add_entity(message, bytes, place);
    } else if (has_type(part, "message", "external-body")) {
        document_warn(message->document, WARNING_ATTACHMENT_NOT_READ, 0,
                      "an attachment is only a link, which is not followed");
    } else if (has_type(part, "message", "partial")) {
        document_fail(message->document, "unreadable",
                      "the mail is one piece of a longer one; join them in a mail program");
    } else if (is_body && !is_attached && (!name || place.depth == 1)) {
        if (!place.skips_body)
            add_body(message, part, bytes, encoding);
    } else if (!is_text || name || is_attached || !(place.skips_body || place.is_resource)) {
        bool is_embedded = place.is_resource || (disposition && !is_attached) ||
                           (!is_attached && g_mime_object_get_content_id(part));
        enclosure_read(
            message->reader, message->document,
            (Enclosure){name, type, encoding, is_embedded ? PLACED_IN_BODY : PLACED_BESIDE, bytes});
    }
}

static void add_leaf(Message *message, GMimeObject *part, Place place) {
    GMimeDataWrapper *content = g_mime_part_get_content(GMIME_PART(part));
    GMimeStream *memory = g_mime_stream_mem_new();
    if (content)
        g_mime_data_wrapper_write_to_stream(content, memory);
    add_content(message, part, bytes_of(memory), place);
    g_object_unref(memory);
}

static void add_forwarded(Message *message, GMimeObject *part) {
    GMimeMessage *mail = g_mime_message_part_get_message(GMIME_MESSAGE_PART(part));
    const char *name = file_name_of(part);
    GMimeStream *memory = g_mime_stream_mem_new();
    if (mail)
        g_mime_object_write_to_stream(GMIME_OBJECT(mail), NULL, memory);
    read_attachment_as(message->reader, message->document, name ? name : "message.eml",
                       bytes_of(memory), &MAIL_FORMAT);
    g_object_unref(memory);
}

/* The last alternative with text is shown. The others may still hold attachments. */
static void add_alternatives(Message *message, GMimeMultipart *parts, Place place) {
    size_t length = message->body.text.length;
    for (int i = g_mime_multipart_get_count(parts) - 1; i >= 0; i--) {
        GMimeObject *part = g_mime_multipart_get_part(parts, i);
        Place own = place;
        own.skips_body |= message->body.text.length > length ||
                          (has_type(part, "text", "*") && !has_type(part, "text", "html") &&
                           !has_type(part, "text", "plain"));
        add_part(message, part, own);
    }
}

static void add_multipart(Message *message, GMimeObject *part, Place place) {
    GMimeMultipart *parts = GMIME_MULTIPART(part);
    const char *prologue = g_mime_multipart_get_prologue(parts);
    int count = g_mime_multipart_get_count(parts);
    if (has_type(part, "multipart", "encrypted")) {
        fail_encrypted(message);
    } else if (count == 0 && prologue) {
        document_fail(message->document, "unreadable",
                      "the mail is damaged: its parts lack their boundary; save it again");
    } else if (has_type(part, "multipart", "alternative")) {
        add_alternatives(message, parts, place);
    } else {
        for (int i = 0; i < count; i++) {
            add_part(message, g_mime_multipart_get_part(parts, i), place);
            place.is_resource |= has_type(part, "multipart", "related");
        }
    }
}

static void add_part(Message *message, GMimeObject *part, Place place) {
    if (++place.depth > MAX_PART_DEPTH)
        document_fail(message->document, "too_long",
                      "the mail's parts are nested more than %d deep; save them as files",
                      MAX_PART_DEPTH);
    else if (GMIME_IS_MULTIPART(part))
        add_multipart(message, part, place);
    else if (GMIME_IS_MESSAGE_PART(part))
        add_forwarded(message, part);
    else if (GMIME_IS_PART(part))
        add_leaf(message, part, place);
}

static Bytes encoded_content(GMimePart *part, Bytes mail) {
    GMimeDataWrapper *content = g_mime_part_get_content(part);
    gint64 length = content ? g_mime_stream_length(g_mime_data_wrapper_get_stream(content)) : 0;
    size_t kept = (size_t)CLAMP(length, 0, (gint64)mail.length);
    return (Bytes){mail.data + mail.length - kept, kept};
}

/* Whether the encoding stops within a group of digits or an escape. */
static bool ends_within_code(GMimeContentEncoding encoding, Bytes body) {
    const char *end = body.data + body.length;
    size_t digits = 0;
    for (size_t i = 0; encoding == GMIME_CONTENT_ENCODING_BASE64 && i < body.length; i++)
        digits += !g_ascii_isspace(body.data[i]);
    if (encoding == GMIME_CONTENT_ENCODING_BASE64)
        return digits % 4 != 0 && !memchr(body.data, '=', body.length);
    return encoding == GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE && body.length >= 2 &&
           end[-2] == '=' && g_ascii_isxdigit(end[-1]);
}

/* A mail that has travelled ends with a whole line, though a container may own that line's end. */
static bool part_is_cut_short(GMimeMessage *mail, GMimePart *part, Bytes bytes, bool is_enclosed) {
    Bytes body = encoded_content(part, bytes);
    bool has_travelled = g_mime_object_get_header(GMIME_OBJECT(mail), "Received");
    return ends_within_code(g_mime_part_get_content_encoding(part), body) ||
           (has_travelled && !is_enclosed && bytes.data[bytes.length - 1] != '\n');
}

/* A mail of several parts shows this by the lack of its closing boundary. */
static bool is_cut_short(GMimeMessage *mail, Bytes bytes, bool is_enclosed) {
    GMimeObject *top = g_mime_message_get_mime_part(mail);
    if (!GMIME_IS_MULTIPART(top))
        return GMIME_IS_PART(top) && part_is_cut_short(mail, GMIME_PART(top), bytes, is_enclosed);
    g_autofree char *end =
        g_strconcat("--", g_mime_multipart_get_boundary(GMIME_MULTIPART(top)), "--", NULL);
    return !memmem(bytes.data, bytes.length, end, strlen(end));
}

/* No error, since some senders only leave out the boundary. */
static void warn_cut_short(Message *message) {
    const Buffer *documents = &message->reader->documents;
    document_warn(message->document, WARNING_ATTACHMENT_NOT_READ, 0,
                  "the mail lacks its end, so text or attachments may be missing; get it again");
    if (documents->length == message->documents_length)
        return;
    Document *last = ((Document **)(documents->data + documents->length))[-1];
    if (!last->error_code && document_page_count(last) > 0)
        document_warn(last, WARNING_PAGE_NOT_READ, document_page_count(last),
                      "its mail lacks its end, so it may be cut short; get the mail again");
}

static bool is_mail(Bytes bytes) {
    return sniff_is_mail(bytes.data, bytes.length);
}

static bool read_mail(Reader *reader, Bytes bytes, Document *document) {
    static const char *const HEADERS[] = {"From", "To", "Cc", "Date", "Subject"};
    if (bytes.length >= 3 && memcmp(bytes.data, "\xef\xbb\xbf", 3) == 0)
        bytes = (Bytes){bytes.data + 3, bytes.length - 3};
    GMimeParser *parser = open_parser(bytes);
    GMimeMessage *mail = g_mime_parser_construct_message(parser, NULL);
    g_object_unref(parser);
    if (!mail)
        return document_fail(document, "unreadable", "the mail is damaged; save it again");
    Message message = message_start(reader, document);
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        message_add_header(&message, HEADERS[i],
                           g_mime_object_get_header(GMIME_OBJECT(mail), HEADERS[i]));
    add_part(&message, g_mime_message_get_mime_part(mail), (Place){0});
    if (!document->error_code && is_cut_short(mail, bytes, reader->depth > 0))
        warn_cut_short(&message);
    g_object_unref(mail);
    return message_finish(&message);
}

const Format MAIL_FORMAT = {.recognises = is_mail, .read = read_mail};
