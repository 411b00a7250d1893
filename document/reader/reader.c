/* Hands a file and its attachments to their formats, within the limits on containers. */
#include "document/reader/reader.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "document/reader/formats.h"
#include "document/reader/image/encode.h"
#include "document/text.h"

enum { MAX_NAME_CHARACTERS = 255 };

static size_t document_count(const Reader *reader) {
    return reader->documents.length / sizeof(Document *);
}

static Document **documents_of(const Reader *reader) {
    return (Document **)reader->documents.data;
}

static bool gives_record(const Document *document) {
    return document->error_code || document_page_count(document) > 0;
}

bool reader_is_full(const Reader *reader) {
    return document_count(reader) > MAX_DOCUMENTS + 1 || reader->documents.failed ||
           (reader->image && reader->image->is_found);
}

bool reader_has_documents_after(const Reader *reader, size_t length) {
    for (size_t i = length / sizeof(Document *); i < document_count(reader); i++)
        if (gives_record(documents_of(reader)[i]))
            return true;
    return false;
}

static Document *add_document(Reader *reader) {
    Document *document = calloc(1, sizeof *document);
    if (document && buffer_add(&reader->documents, &document, sizeof(Document *)))
        return document;
    free(document);
    reader->documents.failed = true;
    return NULL;
}

/* Valid UTF-8 of a bounded length, without control characters. The caller frees it. */
static char *printable_name(const char *name) {
    char *valid = g_utf8_make_valid(name && *name ? name : "attachment", -1);
    if (g_utf8_strlen(valid, -1) > MAX_NAME_CHARACTERS)
        *g_utf8_offset_to_pointer(valid, MAX_NAME_CHARACTERS) = '\0';
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return valid;
}

/* The second "a.pdf" becomes "a (2).pdf". The table counts the uses of each name, and takes over
 * `path`. */
static void set_distinct_name(GHashTable *uses, char *path, Buffer *name) {
    const char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/'))
        dot = path + strlen(path);
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, path)) + 1;
    buffer_add_text(name, path);
    for (; !name->failed && g_hash_table_contains(uses, name->data); count++) {
        buffer_truncate(name, 0);
        buffer_printf(name, "%.*s (%zu)%s", (int)(dot - path), path, count, dot);
    }
    if (!name->failed)
        g_hash_table_insert(uses, g_strdup(name->data), GSIZE_TO_POINTER(1));
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    g_hash_table_insert(uses, path, GSIZE_TO_POINTER(MAX(count - 1, 1)));
}

Document *add_attachment(Reader *reader, const Document *parent, const char *name) {
    Document *document = reader_is_full(reader) ? NULL : add_document(reader);
    if (!document)
        return NULL;
    if (!reader->names)
        reader->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *own = printable_name(name);
    char *path =
        parent->name.length ? g_strconcat(parent->name.data, "/", own, NULL) : g_strdup(own);
    set_distinct_name(reader->names, path, &document->name);
    g_free(own);
    if (!reader_is_full(reader))
        return document;
    document_fail(document, "too_long",
                  "the file holds more than %d documents, and this and the later ones are not "
                  "read; unpack or split it",
                  MAX_DOCUMENTS);
    return NULL;
}

void reader_report_progress(const Reader *reader, const Document *document) {
    if (reader->on_progress)
        reader->on_progress(document);
}

/* Draws the image if it is this document's. Returns whether it may lie in an attachment of it. */
static bool search_for_image(Drawing *image, Bytes bytes, const Format *format,
                             const Buffer *name) {
    if (image->is_found || (name->length && strncmp(image->name, name->data, name->length) != 0))
        return false;
    if (image->name[name->length])
        return name->length == 0 || image->name[name->length] == '/';
    image->is_found = true;
    if (!format->render)
        return fail(&image->error, "a file of this format has no page images");
    struct Pix *pix = format->render(bytes, image->request, &image->error);
    image->is_drawn =
        pix && (image_encode(pix, image->request, &image->encoded) || fail_memory(&image->error));
    return false;
}

static void set_image_digests(Document *document, Bytes bytes) {
    uint64_t digest = document->images.length > 0 ? XXH3_64bits(bytes.data, bytes.length) : 0;
    for (size_t i = 0; i < document->images.length / sizeof(PageImage); i++)
        ((PageImage *)document->images.data)[i].digest = digest;
}

/* Without a format, the bytes tell it. */
static void read_document(Reader *reader, Bytes bytes, const Format *format, Document *document) {
    size_t length = reader->documents.length;
    bytes.data = bytes.length ? bytes.data : "";
    reader_report_progress(reader, document);
    format = format ? format : format_of(bytes);
    if (reader->image && !search_for_image(reader->image, bytes, format, &document->name))
        return;
    if (!format->read(reader, bytes, document)) {
        document_drop_content(document);
        return;
    }
    set_image_digests(document, bytes);
    if (document_page_count(document) == 0 && reader_has_documents_after(reader, length))
        return;
    if (plain_text_is_blank(document->text.data, document->text.length) &&
        document->invoice.length == 0 && document->images.length == 0)
        document_fail(document, "empty", "the document has no text");
}

static void drop_bare_containers(Reader *reader) {
    Document **documents = documents_of(reader);
    size_t kept = 0;
    for (size_t i = 0; i < document_count(reader); i++) {
        Document *document = documents[i];
        if (document_is_incomplete(document))
            reader->documents.failed = true;
        if (gives_record(document)) {
            documents[kept++] = document;
        } else {
            document_free(document);
            free(document);
        }
    }
    reader->documents.length = kept * sizeof(Document *);
}

bool read_file(Reader *reader, Bytes bytes) {
    Document *document = add_document(reader);
    if (document)
        read_document(reader, bytes, NULL, document);
    drop_bare_containers(reader);
    return !reader->documents.failed;
}

bool render_page(Reader *reader, Bytes bytes, Drawing *image) {
    reader->image = image;
    reader->options.no_ocr = true;
    bool is_read = read_file(reader, bytes);
    if (image->is_found)
        return image->is_drawn;
    return is_read ? fail(&image->error, "the file holds no document named %s", image->name)
                   : fail_memory(&image->error);
}

bool reader_may_descend(const Reader *reader, Document *attachment) {
    return reader->depth < MAX_CONTAINER_DEPTH ||
           document_fail(attachment, "too_long", "it lies in more than %d containers; unpack them",
                         MAX_CONTAINER_DEPTH);
}

static bool is_skipped(const Reader *reader, const Buffer *name) {
    for (const char *line = reader->skipped_names, *end; line && (end = strchr(line, '\n'));
         line = end + 1)
        if (name->length == (size_t)(end - line) && strncmp(line, name->data, name->length) == 0)
            return true;
    return false;
}

bool read_attachment_as(Reader *reader, const Document *parent, const char *name, Bytes bytes,
                        const Format *format) {
    Document *document = add_attachment(reader, parent, name);
    reader->unpacked_bytes += bytes.length;
    if (document && reader->unpacked_bytes > MAX_UNPACKED_BYTES) {
        document_fail(document, "too_long",
                      "the file unpacks to more than %d MiB; unpack or split it", MAX_UNPACKED_MIB);
    } else if (document && is_skipped(reader, &document->name)) {
        document_fail(document, "unreadable", "the attachment was left out");
    } else if (document && reader_may_descend(reader, document)) {
        reader->depth++;
        read_document(reader, bytes, format, document);
        reader->depth--;
        reader_report_progress(reader, parent);
    }
    return !reader->documents.failed;
}

bool read_attachment(Reader *reader, const Document *parent, const char *name, Bytes bytes) {
    return read_attachment_as(reader, parent, name, bytes, NULL);
}

void reader_free(Reader *reader) {
    for (size_t i = 0; i < document_count(reader); i++) {
        document_free(documents_of(reader)[i]);
        free(documents_of(reader)[i]);
    }
    buffer_free(&reader->documents);
    if (reader->names)
        g_hash_table_destroy(reader->names);
    reader->names = NULL;
}
