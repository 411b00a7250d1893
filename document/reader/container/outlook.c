/* Finds the headers, body and attachments among the properties of an Outlook message. */
#include "document/reader/container/outlook.h"

#include <stdio.h>
#include <string.h>

#include "document/reader/container/mime.h"
#include "document/reader/enclosure.h"
#include "document/reader/formats.h"
#include "document/reader/reader.h"
#include "document/text.h"

/* Property ids and types, from MS-OXPROPS. */
enum {
    MESSAGE_CLASS = 0x001A,
    SUBJECT = 0x0037,
    SUBMIT_TIME = 0x0039,
    SENDER_NAME = 0x0C1A,
    SENDER_ADDRESS = 0x0C1F,
    DISPLAY_CC = 0x0E03,
    DISPLAY_TO = 0x0E04,
    DELIVERY_TIME = 0x0E06,
    BODY = 0x1000,
    RTF_BODY = 0x1009,
    HTML_BODY = 0x1013,
    DISPLAY_NAME = 0x3001,
    ATTACHED_DATA = 0x3701,
    SHORT_FILE_NAME = 0x3704,
    FILE_NAME = 0x3707,
    MEDIA_TYPE = 0x370E,
    CONTENT_ID = 0x3712,
    INTERNET_CODE_PAGE = 0x3FDE,
    MESSAGE_CODE_PAGE = 0x3FFD,
    SENDER_SMTP_ADDRESS = 0x5D01,
};
enum { TYPE_OBJECT = 0x000D, TYPE_STRING8 = 0x001E, TYPE_STRING = 0x001F, TYPE_BINARY = 0x0102 };
enum { ROOT_HEADER_BYTES = 32, EMBEDDED_HEADER_BYTES = 24, PROPERTY_BYTES = 16 };

typedef struct {
    Message message;
    GsfInfile *storage;
    size_t header_bytes; /* before the list of properties with a fixed size */
    char *encoding;      /* of 8-bit strings */
} Outlook;

static bool read_message(Reader *reader, GsfInfile *storage, size_t header_bytes,
                         Document *document);

static GsfInput *open_property(GsfInfile *storage, unsigned id, unsigned type) {
    char name[32];
    snprintf(name, sizeof name, "__substg1.0_%04X%04X", id, type);
    return gsf_infile_child_by_name(storage, name);
}

/* Appends the stream and closes it. False if it is NULL or damaged. */
static bool take_stream(GsfInput *stream, Buffer *content) {
    if (!stream)
        return false;
    size_t size = (size_t)gsf_input_size(stream);
    const guint8 *data =
        size && size <= MAX_UNPACKED_BYTES ? gsf_input_read(stream, size, NULL) : NULL;
    bool is_read = (data || size == 0) && buffer_add(content, data, size);
    g_object_unref(stream);
    return is_read;
}

/* 0 if it is missing. */
static uint64_t number_property(const Outlook *outlook, unsigned id) {
    Buffer list = {0};
    uint64_t value = 0;
    take_stream(gsf_infile_child_by_name(outlook->storage, OUTLOOK_PROPERTIES), &list);
    for (size_t at = outlook->header_bytes; list.data && at + PROPERTY_BYTES <= list.length;
         at += PROPERTY_BYTES)
        if (GSF_LE_GET_GUINT16(list.data + at + 2) == id)
            value = gsf_le_get_guint64(list.data + at + 8);
    buffer_free(&list);
    return value;
}

/* ICU's name for a code page, or NULL. The caller frees it. */
static char *encoding_property(const Outlook *outlook, unsigned id) {
    static const struct {
        uint32_t code_page;
        const char *name;
    } NAMES[] = {{0, NULL},         {20127, NULL},           {20866, "koi8-r"},
                 {21866, "koi8-u"}, {28591, "windows-1252"}, {50220, "iso-2022-jp"},
                 {51932, "euc-jp"}, {51949, "windows-949"},  {54936, "gb18030"},
                 {65001, "UTF-8"}};
    uint32_t code_page = (uint32_t)number_property(outlook, id);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (NAMES[i].code_page == code_page)
            return g_strdup(NAMES[i].name);
    return code_page > 28591 && code_page <= 28605
               ? g_strdup_printf("iso-8859-%u", code_page - 28590)
               : g_strdup_printf("windows-%u", code_page);
}

/* UTF-8, or NULL if it is missing or empty. The caller frees it. */
static char *string_property(Outlook *outlook, GsfInfile *storage, unsigned id) {
    Buffer bytes = {0}, text = {0};
    Error error;
    bool is_wide = take_stream(open_property(storage, id, TYPE_STRING), &bytes);
    size_t unit = is_wide ? 2 : 1;
    if (!is_wide)
        take_stream(open_property(storage, id, TYPE_STRING8), &bytes);
    while (bytes.length >= unit && memcmp(bytes.data + bytes.length - unit, "\0", unit) == 0)
        bytes.length -= unit;
    if (bytes.length > 0 &&
        !plain_text_decode(bytes.data, bytes.length, is_wide ? "UTF-16LE" : outlook->encoding,
                           &text, &error))
        document_fail(outlook->message.document, "unreadable", "in the mail, %s", error.message);
    char *copy = text.length ? g_strdup(text.data) : NULL;
    buffer_free(&bytes);
    buffer_free(&text);
    return copy;
}

static void add_sender(Outlook *outlook) {
    g_autofree char *name = string_property(outlook, outlook->storage, SENDER_NAME);
    g_autofree char *smtp = string_property(outlook, outlook->storage, SENDER_SMTP_ADDRESS);
    g_autofree char *other = string_property(outlook, outlook->storage, SENDER_ADDRESS);
    const char *address = smtp ? smtp : other && strchr(other, '@') ? other : NULL;
    g_autofree char *both = name && address ? g_strdup_printf("%s <%s>", name, address) : NULL;
    message_add_header(&outlook->message, "From", both ? both : name ? name : address);
}

static void add_date(Outlook *outlook) {
    static const int64_t TICKS_A_SECOND = 10000000, SECONDS_FROM_1601 = 11644473600;
    uint64_t ticks = number_property(outlook, SUBMIT_TIME);
    ticks = ticks ? ticks : number_property(outlook, DELIVERY_TIME);
    g_autoptr(GDateTime) time =
        ticks ? g_date_time_new_from_unix_utc((int64_t)(ticks / TICKS_A_SECOND) - SECONDS_FROM_1601)
              : NULL;
    g_autofree char *date = time ? g_date_time_format(time, "%Y-%m-%d %H:%M UTC") : NULL;
    message_add_header(&outlook->message, "Date", date);
}

static void add_header(Outlook *outlook, const char *name, unsigned id) {
    g_autofree char *value = string_property(outlook, outlook->storage, id);
    message_add_header(&outlook->message, name, value);
}

static void add_body(Outlook *outlook) {
    Message *message = &outlook->message;
    g_autofree char *encoding = encoding_property(outlook, INTERNET_CODE_PAGE);
    g_autofree char *html = string_property(outlook, outlook->storage, HTML_BODY);
    Buffer bytes = {0};
    if (html)
        message_add_html(message, (Bytes){html, strlen(html)}, "UTF-8");
    else if (take_stream(open_property(outlook->storage, HTML_BODY, TYPE_BINARY), &bytes))
        message_add_html(message, (Bytes){bytes.data, bytes.length}, encoding);
    bool has_html = html || bytes.length > 0;
    g_autofree char *text =
        message->body.text.length ? NULL : string_property(outlook, outlook->storage, BODY);
    if (text)
        message_add_text(message, (Bytes){text, strlen(text)}, "UTF-8", LINES_FIXED);
    else if (!has_html &&
             take_stream(open_property(outlook->storage, RTF_BODY, TYPE_BINARY), &bytes))
        document_warn(message->document, WARNING_PAGE_NOT_READ, 1,
                      "the mail's body is only in RTF, which is not read; save the mail as .eml");
    buffer_free(&bytes);
}

static void add_embedded(Outlook *outlook, GsfInfile *storage, const char *name) {
    Reader *reader = outlook->message.reader;
    Document *document = add_attachment(reader, outlook->message.document, name);
    GsfInput *properties = gsf_infile_child_by_name(storage, OUTLOOK_PROPERTIES);
    if (document && !properties) {
        document_fail(document, "unreadable",
                      "the attachment is an OLE object, which is not read; save it as a file");
    } else if (document && reader_may_descend(reader, document)) {
        reader->depth++;
        read_message(reader, storage, EMBEDDED_HEADER_BYTES, document);
        reader->depth--;
    }
    g_clear_object(&properties);
}

/* The only attachment of a signed or encrypted message is the whole of it, in MIME. */
static void add_attached(Outlook *outlook, GsfInfile *storage, bool is_smime) {
    static const unsigned NAMES[] = {FILE_NAME, SHORT_FILE_NAME, DISPLAY_NAME};
    Message *message = &outlook->message;
    g_autofree char *name = NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(NAMES); i++)
        name = string_property(outlook, storage, NAMES[i]);
    g_autofree char *type = string_property(outlook, storage, MEDIA_TYPE);
    g_autofree char *content_id = string_property(outlook, storage, CONTENT_ID);
    GsfInput *embedded = open_property(storage, ATTACHED_DATA, TYPE_OBJECT);
    Buffer data = {0};
    if (embedded)
        add_embedded(outlook, GSF_INFILE(embedded), name ? name : "message.msg");
    else if (!take_stream(open_property(storage, ATTACHED_DATA, TYPE_BINARY), &data))
        document_warn(message->document, WARNING_ATTACHMENT_NOT_READ, 0,
                      "an attachment is only a link, or is damaged");
    else if (is_smime)
        mime_add_entity(message, (Bytes){data.data, data.length});
    else
        enclosure_read(message->reader, message->document,
                       (Enclosure){name,
                                   type,
                                   NULL,
                                   content_id ? PLACED_IN_BODY : PLACED_BESIDE,
                                   {data.data, data.length}});
    g_clear_object(&embedded);
    buffer_free(&data);
}

static bool read_message(Reader *reader, GsfInfile *storage, size_t header_bytes,
                         Document *document) {
    Outlook outlook = {message_start(reader, document), storage, header_bytes, NULL};
    outlook.encoding = encoding_property(&outlook, MESSAGE_CODE_PAGE);
    if (!outlook.encoding)
        outlook.encoding = encoding_property(&outlook, INTERNET_CODE_PAGE);
    if (!outlook.encoding)
        outlook.encoding = g_strdup(reader->options.encoding);
    add_sender(&outlook);
    add_header(&outlook, "To", DISPLAY_TO);
    add_header(&outlook, "Cc", DISPLAY_CC);
    add_date(&outlook);
    add_header(&outlook, "Subject", SUBJECT);
    g_autofree char *class = string_property(&outlook, storage, MESSAGE_CLASS);
    bool is_smime = class && strcasestr(class, ".SMIME");
    if (!is_smime)
        add_body(&outlook);
    for (int i = 0; i < gsf_infile_num_children(storage) && !reader_is_full(reader); i++) {
        const char *name = gsf_infile_name_by_index(storage, i);
        GsfInput *child = name && g_str_has_prefix(name, "__attach_version1.0_#")
                              ? gsf_infile_child_by_index(storage, i)
                              : NULL;
        if (child)
            add_attached(&outlook, GSF_INFILE(child), is_smime);
        g_clear_object(&child);
    }
    g_free(outlook.encoding);
    return message_finish(&outlook.message);
}

bool outlook_read(Reader *reader, GsfInfile *root, Document *document) {
    return read_message(reader, root, ROOT_HEADER_BYTES, document);
}
