/* Turns one file into text: by ICU, pdftotext or tesseract. */
#include "cli/input/document.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/input/pictures.h"
#include "cli/input/text/stream.h"
#include "cli/input/tool.h"
#include "cli/output/text.h"

static const char poppler[] = "poppler-utils";

Document *document_new(const char *name) {
    Document *document = must(calloc(1, sizeof *document));
    text_write_json(&document->id, name);
    return document;
}

void document_release(Document *document) {
    buffer_free(&document->id);
    buffer_free(&document->bytes);
    buffer_free(&document->text);
    free(document);
}

static bool has_bytes(const Buffer *bytes, size_t at, const char *mark, size_t length) {
    return bytes->length >= at + length && memcmp(bytes->data + at, mark, length) == 0;
}

/* Mail programs may put a few bytes before the header, but a text may also just mention it. */
static bool is_pdf(const Buffer *bytes) {
    enum { REACH = 1024 };
    size_t reach = bytes->length < REACH ? bytes->length : REACH;
    return has_bytes(bytes, 0, "%PDF-", 5) ||
           (memmem(bytes->data, reach, "%PDF-", 5) &&
            memmem(bytes->data + bytes->length - reach, reach, "startxref", 9));
}

/* tesseract takes anything that is no image for a list of files to open, so this must be sure. */
static bool is_image(const Buffer *bytes) {
    enum { MIN_IMAGE_BYTES = 32 };
    return bytes->length >= MIN_IMAGE_BYTES &&
           (has_bytes(bytes, 0, "\x89PNG\r\n\x1A\n", 8) || has_bytes(bytes, 0, "\xFF\xD8\xFF", 3) ||
            has_bytes(bytes, 0, "II*\0", 4) || has_bytes(bytes, 0, "MM\0*", 4) ||
            has_bytes(bytes, 0, "GIF87a", 6) || has_bytes(bytes, 0, "GIF89a", 6) ||
            (has_bytes(bytes, 0, "BM", 2) && has_bytes(bytes, 6, "\0\0\0\0", 4)) ||
            (has_bytes(bytes, 0, "RIFF", 4) && has_bytes(bytes, 8, "WEBP", 4)));
}

static bool run(Document *document, const char *const *command, const char *package,
                const Buffer *input, Buffer *output) {
    return tool_run(command, package, document->deadline, input, output, NULL, &document->error);
}

/* Appends the image's pages, with form feeds between them. */
static bool recognise(Document *document, const Buffer *image, const Options *options) {
    Buffer *text = &document->text;
    const char *language = options->ocr_language ? options->ocr_language : "eng";
    /* Page mode 6 reads straight across, which keeps an amount on the line of its label. */
    const char *command[] = {"tesseract", "stdin", "stdout", "-l", language, "--psm", "6", NULL};
    size_t start = text->length;
    if (!run(document, command, "tesseract-ocr", image, text))
        return false;
    if (text->length > start && text->data[text->length - 1] == '\f')
        buffer_truncate(text, text->length - 1);
    return true;
}

static bool recognise_page(Document *document, const Buffer *pdf, size_t page,
                           const Options *options) {
    char number[24];
    snprintf(number, sizeof number, "%zu", page);
    const char *command[] = {"pdftoppm", "-r", "300",  "-gray", "-f",
                             number,     "-l", number, "-",     NULL};
    Buffer image = {0};
    bool read =
        run(document, command, poppler, pdf, &image) && recognise(document, &image, options);
    buffer_free(&image);
    return read;
}

/* Each is made when a page first needs it. */
typedef struct {
    Buffer pictures, sizes;
} Listings;

/* No more than what a scanner, a fax or a court prints on a page. */
static bool could_be_stamp(const char *text, size_t length) {
    enum { MAX_STAMP_CHARACTERS = 100 };
    size_t characters = 0;
    for (size_t i = 0; i < length; i++)
        characters += (unsigned char)text[i] > ' ' && (text[i] & 0xC0) != 0x80;
    return characters <= MAX_STAMP_CHARACTERS;
}

/* For a page with little text. Beside any text, pictures count only if they fill a third of it. */
static bool judge_page(Document *document, const Buffer *pdf, size_t page, bool is_blank,
                       Listings *listings, bool *is_picture) {
    const char *list[] = {"pdfimages", "-list", "-", NULL};
    const char *measure[] = {"pdfinfo", "-l", "1000000", "-", NULL};
    if (!listings->pictures.data && !run(document, list, poppler, pdf, &listings->pictures))
        return false;
    double area = pictures_area(must_data(&listings->pictures), page);
    *is_picture = area > 0;
    if (is_blank || !*is_picture)
        return true;
    if (!listings->sizes.data && !run(document, measure, poppler, pdf, &listings->sizes))
        return false;
    *is_picture = area >= page_area(must_data(&listings->sizes), page) / 3;
    return true;
}

static void note_unread(Document *document, size_t page) {
    if (!document->unread_page || page < document->unread_page)
        document->unread_page = page;
}

/* Copies pdftotext's pages, and deals with those that are pictures. */
static bool gather_pages(Document *document, const Buffer *pdf, const Buffer *layer,
                         const Options *options) {
    Listings listings = {0};
    bool read = true;
    const char *end = layer->data + layer->length;
    size_t page = 1;
    for (const char *start = layer->data; read && start < end; page++) {
        const char *feed = memchr(start, '\f', (size_t)(end - start));
        size_t length = (size_t)((feed ? feed : end) - start);
        if (page > 1)
            buffer_add_text(&document->text, "\f");
        bool is_blank = text_is_blank(start, length), is_picture = is_blank && options->ocr;
        if (!is_picture && (is_blank || could_be_stamp(start, length)))
            read = judge_page(document, pdf, page, is_blank, &listings, &is_picture);
        if (is_picture && options->ocr)
            read = read && recognise_page(document, pdf, page, options);
        else if (is_picture)
            note_unread(document, page);
        else if (!is_blank)
            buffer_add(&document->text, start, length);
        start += length + 1;
    }
    buffer_free(&listings.pictures);
    buffer_free(&listings.sizes);
    return read;
}

/* Whether pdftotext reports an error that may have cost text. Those about colours, paths and
 * annotations cost none. Changes the buffer. */
static bool reports_damage(Buffer *complaints) {
    static const char *const harmless[] = {
        "color space",   "ExtGState",          "Unknown pattern",      "No current point",
        "'rg' operator", "'RG' operator",      "Restoring state when", "Marked Content",
        "Bad Annot",     "box for annotation", "Fields array",         "optional content group",
    };
    char *rest = must_data(complaints);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        bool is_damage = strstr(line, "Syntax Error");
        for (size_t i = 0; is_damage && i < COUNT_OF(harmless); i++)
            is_damage = !strstr(line, harmless[i]);
        if (is_damage)
            return true;
    }
    return false;
}

/* Up to page `last`, or with 0 to the end. pdftotext skips what it cannot parse, and exits with 0.
 */
static bool read_layer(Document *document, const Buffer *pdf, size_t last, Buffer *layer,
                       bool *is_damaged) {
    char number[24];
    snprintf(number, sizeof number, "%zu", last);
    const char *command[] = {"pdftotext", "-layout", "-enc", "UTF-8", "-l", number, "-", "-", NULL};
    Buffer complaints = {0};
    bool read =
        tool_run(command, poppler, document->deadline, pdf, layer, &complaints, &document->error);
    *is_damaged = reports_damage(&complaints);
    buffer_free(&complaints);
    return read;
}

/* The complaints name no page, so this searches by halves. */
static void note_first_damage(Document *document, const Buffer *pdf, const Buffer *layer) {
    size_t first = 1, last = 0;
    for (size_t i = 0; i < layer->length; i++)
        last += layer->data[i] == '\f';
    while (first < last) {
        size_t middle = (first + last) / 2;
        Buffer part = {0};
        bool is_damaged;
        if (!read_layer(document, pdf, middle, &part, &is_damaged) || is_damaged)
            last = middle;
        else
            first = middle + 1;
        buffer_free(&part);
    }
    note_unread(document, first);
}

static bool read_pdf(Document *document, const Buffer *pdf, const Options *options) {
    Buffer layer = {0};
    Error *error = &document->error;
    bool is_damaged, read = read_layer(document, pdf, 0, &layer, &is_damaged);
    if (read)
        read = gather_pages(document, pdf, &layer, options);
    else if (strstr(error->message, "password"))
        error_set(error, "the PDF is encrypted; remove its password, as with qpdf --decrypt");
    else if (strstr(error->message, "failed: "))
        error_set(error, "the PDF is damaged; fetch or save it again (%s)", error->message);
    if (read && is_damaged && !document->unread_page &&
        text_is_blank(must_data(&document->text), document->text.length))
        read = fail(error, "the PDF is damaged; fetch or save it again");
    if (read && is_damaged)
        note_first_damage(document, pdf, &layer);
    buffer_free(&layer);
    return read;
}

static const char *refuse(Document *document, const char *code, const char *message) {
    error_set(&document->error, "%s", message);
    return code;
}

/* Gives the error code, or NULL. */
static const char *convert(Document *document, const Buffer *bytes, const Options *options) {
    Buffer *text = &document->text;
    bool pdf = is_pdf(bytes), image = is_image(bytes);
    if (image && !options->ocr)
        return refuse(document, "no_text", "the file is an image; try --ocr");
    bool read = pdf     ? read_pdf(document, bytes, options)
                : image ? recognise(document, bytes, options)
                        : stream_decode(bytes, options->encoding, text, &document->error);
    if (!read && (pdf || image) && document->deadline > 0 && clock_now() >= document->deadline)
        return refuse(document, "timeout", "reading the file took too long; raise --timeout");
    if (!read)
        return "unreadable";
    if (!text_is_blank(must_data(text), text->length))
        return NULL;
    if (!pdf && !image)
        return refuse(document, "empty", "the document is empty");
    return refuse(document, "no_text",
                  options->ocr ? "OCR found no text; check the scan and --ocr-language"
                               : "the PDF has no text layer; try --ocr");
}

Document *document_load(const char *path) {
    Document *document = document_new(path);
    bool too_long;
    if (!stream_read_bytes(path, &document->bytes, &too_long, &document->error)) {
        document->error_code = too_long ? "too_long" : "unreadable";
        document->is_gone = !option_is(path, "-") && access(path, F_OK) != 0 && errno == ENOENT;
        buffer_free(&document->bytes);
    }
    return document;
}

void document_convert(Document *document, const Options *options) {
    if (document->error_code || document->text.length > 0)
        return;
    document->deadline = options->timeout > 0 ? clock_now() + options->timeout : 0;
    document->error_code = convert(document, &document->bytes, options);
    if (document->error_code)
        buffer_free(&document->text);
    buffer_free(&document->bytes);
}

Document *document_read(const char *path, const Options *options) {
    Document *document = document_load(path);
    document_convert(document, options);
    return document;
}
