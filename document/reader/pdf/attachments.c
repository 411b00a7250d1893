/* Reads the files that are embedded in a PDF: those of its name tree, its associated files, and
 * those that are pinned to a page. */
#include "document/reader/pdf/attachments.h"

#include <string.h>

#define MAX_NAME_TREE_DEPTH 32

typedef struct {
    PdfFile *file;
    Reader *reader;
    Document *document;
    bool is_portfolio;
    bool *seen; /* [object_count], by number: nodes of the tree, and streams */
    int object_count;
    size_t records;

    pdf_obj *stream; /* of the file that is being read */
    Buffer data;
} Attachments;

static bool is_new(fz_context *context, Attachments *all, pdf_obj *object) {
    int number = pdf_to_num(context, object);
    if (number <= 0 || number >= all->object_count)
        return true;
    bool was_seen = all->seen[number];
    all->seen[number] = true;
    return !was_seen;
}

/* Settings, profiles, signatures, code and media that producers embed. */
static bool is_no_document(const char *name) {
    static const char *const ENDINGS[] = {"joboptions", "icc", "icm", "xmp", "xsd",  "xsl", "xslt",
                                          "css",        "js",  "swf", "ttf", "otf",  "p7s", "sig",
                                          "asc",        "cer", "crt", "der", "ocsp", "crl", "tsr",
                                          "mp3",        "mp4", "wav", "avi", "mov",  "u3d", "prc"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < sizeof ENDINGS / sizeof *ENDINGS; i++)
        if (fz_strcasecmp(dot + 1, ENDINGS[i]) == 0)
            return true;
    return false;
}

static const char *file_name(fz_context *context, pdf_obj *specification) {
    pdf_obj *name = pdf_dict_get(context, specification, PDF_NAME(UF));
    const char *text = pdf_to_text_string(
        context, name ? name : pdf_dict_get(context, specification, PDF_NAME(F)));
    for (const char *separator; (separator = strpbrk(text, "/\\"));)
        text = separator + 1;
    /* A portfolio puts the number of a folder before the name, as in "<2>a.pdf". */
    return text[0] == '<' && strchr(text, '>') ? strchr(text, '>') + 1 : text;
}

static void unpack(fz_context *context, void *state) {
    (void)context;
    Attachments *all = state;
    size_t used = all->reader->unpacked_bytes;
    file_read_stream(all->file, all->stream,
                     used < MAX_UNPACKED_BYTES ? MAX_UNPACKED_BYTES - used : 0, &all->data);
}

static void read_embedded_file(fz_context *context, Attachments *all, pdf_obj *specification) {
    pdf_obj *streams = pdf_dict_get(context, specification, PDF_NAME(EF));
    all->stream = pdf_dict_geta(context, streams, PDF_NAME(F), PDF_NAME(UF));
    const char *name = file_name(context, specification);
    if (!streams || !is_new(context, all, all->stream) || is_no_document(name))
        return;
    buffer_free(&all->data);
    if (!file_try(all->file, unpack, all)) {
        all->reader->unpacked_bytes += all->data.length;
        Document *attachment = add_attachment(all->reader, all->document, name);
        if (attachment)
            document_fail(attachment, "unreadable",
                          "the attachment cannot be unpacked from the PDF (%s); ask for it as a "
                          "file of its own",
                          all->file->damage);
        all->records++;
        return;
    }
    Bytes bytes = {all->data.data, all->data.length};
    Buffer *invoice = &all->document->invoice;
    if (bytes.length == 0 ||
        (!all->is_portfolio && invoice->length == 0 && invoice_xml_read(bytes, invoice)))
        return;
    all->document->text.failed |= !read_attachment(all->reader, all->document, name, bytes);
    all->records++;
}

static void read_name_tree(fz_context *context, Attachments *all, pdf_obj *node, int depth) {
    if (depth > MAX_NAME_TREE_DEPTH || !is_new(context, all, node))
        return;
    pdf_obj *names = pdf_dict_get(context, node, PDF_NAME(Names));
    for (int i = 1; i < pdf_array_len(context, names); i += 2)
        read_embedded_file(context, all, pdf_array_get(context, names, i));
    pdf_obj *kids = pdf_dict_get(context, node, PDF_NAME(Kids));
    for (int i = 0; i < pdf_array_len(context, kids); i++)
        read_name_tree(context, all, pdf_array_get(context, kids, i), depth + 1);
}

static void read_listed_files(fz_context *context, void *state) {
    Attachments *all = state;
    int object_count = pdf_xref_len(context, all->file->pdf);
    all->seen = fz_calloc(context, (size_t)object_count + 1, sizeof(bool));
    all->object_count = object_count;
    read_name_tree(context, all, file_lookup(all->file, "Names/EmbeddedFiles"), 0);
    pdf_obj *associated = file_lookup(all->file, "AF");
    for (int i = 0; i < pdf_array_len(context, associated); i++)
        read_embedded_file(context, all, pdf_array_get(context, associated, i));
}

static void read_pinned_files(fz_context *context, void *state) {
    Attachments *all = state;
    for (int index = 0; index < all->file->page_count; index++) {
        pdf_obj *page = file_page_object(all->file, index);
        pdf_obj *annotations = pdf_dict_get(context, page, PDF_NAME(Annots));
        for (int i = 0; i < pdf_array_len(context, annotations); i++)
            read_embedded_file(
                context, all,
                pdf_dict_get(context, pdf_array_get(context, annotations, i), PDF_NAME(FS)));
    }
}

size_t attachments_read(PdfFile *file, Reader *reader, Document *document, bool is_portfolio) {
    Attachments all = {file, reader, document, .is_portfolio = is_portfolio};
    if (!file_try(file, read_listed_files, &all))
        document_warn(document, WARNING_ATTACHMENT_NOT_READ, 0,
                      "the list of attached files is damaged (%s)", file->damage);
    /* A page that cannot be found has its own warning. */
    file_try(file, read_pinned_files, &all);
    fz_free(file->context, all.seen);
    buffer_free(&all.data);
    return all.records;
}
