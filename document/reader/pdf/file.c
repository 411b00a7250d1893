/* Opens a PDF with MuPDF, and watches the library's messages for signs of lost content. Scripts
 * are never enabled, and only the bytes in memory are opened. */
#include "document/reader/pdf/file.h"

#include <string.h>

#define MAX_CACHE_BYTES (128 << 20)
#define MAX_PAGE_TREE_DEPTH 64

static bool mentions(const char *message, const char *const *phrases) {
    for (; *phrases; phrases++)
        if (strstr(message, *phrases))
            return true;
    return false;
}

/* Messages may quote the file's bytes, so only printable ASCII is kept. */
static void note_damage(PdfFile *file, const char *message) {
    if (file->damage[0])
        return;
    fz_strlcpy(file->damage, message, sizeof file->damage);
    for (char *at = file->damage; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
}

static void on_warning(void *file, const char *message) {
    static const char *const LOSSES[] = {"premature end",
                                         "read error",
                                         "zlib error",
                                         "too many syntax errors",
                                         "cannot draw text",
                                         "cannot load content stream",
                                         "content stream is not a stream",
                                         "unknown filter",
                                         "unknown font format",
                                         "padding truncated image",
                                         NULL};
    static const char *const CHECKSUMS[] = {"incorrect data check", "inflateEnd", NULL};
    if (mentions(message, LOSSES) && !mentions(message, CHECKSUMS))
        note_damage(file, message);
}

static void on_error(void *file, const char *message) {
    static const char *const STYLES[] = {"cannot find ExtGState", "cannot find ColorSpace",
                                         "cannot find Pattern", "cannot find Shading", NULL};
    ((PdfFile *)file)->harmless_errors += mentions(message, STYLES);
}

void file_watch(PdfFile *file) {
    fz_flush_warnings(file->context);
    file->damage[0] = '\0';
    file->harmless_errors = 0;
}

bool file_try(PdfFile *file, void (*function)(fz_context *context, void *state), void *state) {
    fz_try(file->context) {
        function(file->context, state);
    }
    fz_catch(file->context) {
        file->damage[0] = '\0';
        note_damage(file, fz_caught_message(file->context));
        return false;
    }
    return true;
}

pdf_obj *file_lookup(const PdfFile *file, const char *path) {
    fz_context *context = file->context;
    return pdf_dict_getp(
        context, pdf_dict_get(context, pdf_trailer(context, file->pdf), PDF_NAME(Root)), path);
}

typedef struct {
    int pages;
    int budget;        /* of nodes, since a damaged tree may have cycles */
    bool is_irregular; /* MuPDF cannot index it */
} PageTree;

static void count_pages(fz_context *context, pdf_obj *node, int depth, PageTree *tree) {
    if (depth > MAX_PAGE_TREE_DEPTH || tree->budget-- <= 0)
        fz_throw(context, FZ_ERROR_GENERIC, "its list of pages has a cycle");
    pdf_obj *kids = pdf_dict_get(context, node, PDF_NAME(Kids));
    pdf_obj *type = pdf_dict_get(context, node, PDF_NAME(Type));
    tree->is_irregular |= !pdf_is_indirect(context, node) ||
                          !pdf_name_eq(context, type, kids ? PDF_NAME(Pages) : PDF_NAME(Page));
    tree->pages += !kids && depth > 0;
    for (int i = 0; i < pdf_array_len(context, kids); i++)
        count_pages(context, pdf_array_get(context, kids, i), depth + 1, tree);
}

/* Without an index, MuPDF searches the tree from its start for every page. */
static void index_pages(fz_context *context, void *state) {
    PdfFile *file = state;
    pdf_obj *root = file_lookup(file, "Pages");
    PageTree tree = {.budget = 2 * pdf_xref_len(context, file->pdf) + 1000};
    count_pages(context, root, 0, &tree);
    if (tree.pages == 0)
        fz_throw(context, FZ_ERROR_GENERIC, "it has no pages");
    int announced = pdf_dict_get_int(context, root, PDF_NAME(Count));
    file->page_count = tree.pages;
    file->missing_pages = announced > tree.pages ? announced - tree.pages : 0;
    if (announced != tree.pages)
        pdf_dict_put_int(context, root, PDF_NAME(Count), tree.pages);
    if (!tree.is_irregular)
        pdf_load_page_tree(context, file->pdf);
    file->is_indexed = !tree.is_irregular;
}

typedef struct {
    PdfFile *file;
    Bytes bytes;
    fz_stream *stream;
    bool needs_password;
} Opening;

static void open_document(fz_context *context, void *state) {
    Opening *opening = state;
    fz_disable_icc(context);
    opening->stream =
        fz_open_memory(context, (const unsigned char *)opening->bytes.data, opening->bytes.length);
    opening->file->pdf = pdf_open_document_with_stream(context, opening->stream);
    opening->needs_password = pdf_needs_password(context, opening->file->pdf);
}

bool pdf_file_open(PdfFile *file, Bytes bytes, Error *error) {
    file->context = fz_new_context(NULL, NULL, MAX_CACHE_BYTES);
    if (!file->context)
        return fail_memory(error);
    fz_set_warning_callback(file->context, on_warning, file);
    fz_set_error_callback(file->context, on_error, file);
    Opening opening = {file, bytes, NULL, false};
    bool is_open = file_try(file, open_document, &opening);
    fz_drop_stream(file->context, opening.stream);
    if (opening.needs_password)
        return fail(error, "the PDF is encrypted and needs a password; save a copy without one, "
                           "as with qpdf --decrypt");
    if (!is_open && strstr(file->damage, "encryption"))
        return fail(error,
                    "the PDF is encrypted in a way that is not supported (%s); ask for a copy "
                    "without protection",
                    file->damage);
    if (!is_open || !file_try(file, index_pages, file))
        return fail(error,
                    "the PDF is damaged (%s); get the file again, or save it anew from a "
                    "viewer that opens it",
                    file->damage);
    return true;
}

void pdf_file_close(PdfFile *file) {
    if (file->is_indexed)
        pdf_drop_page_tree(file->context, file->pdf);
    if (file->context) {
        pdf_drop_document(file->context, file->pdf);
        fz_drop_context(file->context);
    }
    *file = (PdfFile){0};
}

/* MuPDF 1.21 leaks a reference to a page's object whenever it finds the page in its index. These
 * two functions give up the references that they see it add. */
pdf_obj *file_page_object(const PdfFile *file, int index) {
    fz_context *context = file->context;
    pdf_obj *object = pdf_lookup_page_obj(context, file->pdf, index);
    int references = pdf_obj_refs(context, object);
    if (pdf_lookup_page_obj(context, file->pdf, index) == object &&
        pdf_obj_refs(context, object) == references + 1) {
        pdf_drop_obj(context, object);
        pdf_drop_obj(context, object);
    }
    return object;
}

pdf_page *file_load_page(const PdfFile *file, int index) {
    fz_context *context = file->context;
    pdf_obj *object = file_page_object(file, index);
    if (!pdf_is_dict(context, object))
        fz_throw(context, FZ_ERROR_GENERIC, "it is missing from the file");
    bool is_resolved = !pdf_is_indirect(context, object);
    int references = pdf_obj_refs(context, object);
    pdf_page *page = pdf_load_page(context, file->pdf, index);
    if (is_resolved && page->obj == object && pdf_obj_refs(context, object) == references + 2)
        pdf_drop_obj(context, object);
    return page;
}

static void copy_stream(fz_context *context, fz_stream *stream, size_t limit, Buffer *out) {
    unsigned char block[16384];
    for (size_t length; (length = fz_read(context, stream, block, sizeof block)) > 0;) {
        if (out->length + length > limit)
            fz_throw(context, FZ_ERROR_GENERIC, "it unpacks to more than %d MiB",
                     (int)(limit >> 20));
        buffer_add(out, block, length);
        require_buffer(context, out);
    }
}

void file_read_stream(PdfFile *file, pdf_obj *object, size_t limit, Buffer *out) {
    fz_context *context = file->context;
    file_watch(file);
    fz_stream *stream = pdf_open_stream(context, object);
    fz_try(context) {
        copy_stream(context, stream, limit, out);
    }
    fz_always(context) {
        fz_drop_stream(context, stream);
    }
    fz_catch(context) {
        fz_rethrow(context);
    }
    if (file->damage[0])
        fz_throw(context, FZ_ERROR_GENERIC, "%s", file->damage);
}
