/* Refuses by name the formats whose libraries the Windows build lacks: GMime, libgsf, Gumbo,
 * Leptonica and Tesseract. */
#include "document/reader/formats.h"
#include "document/reader/image/ocr.h"
#include "document/reader/image/signature.h"
#include "document/sniff.h"

static bool is_mail(Bytes bytes) {
    return sniff_is_mail(bytes.data, bytes.length);
}

static bool is_mbox(Bytes bytes) {
    return sniff_is_mbox(bytes.data, bytes.length);
}

static bool is_compound(Bytes bytes) {
    return sniff_is_compound_file(bytes.data, bytes.length);
}

static bool is_html(Bytes bytes) {
    return sniff_is_html(bytes.data, bytes.length);
}

static bool refuse(Reader *reader, Bytes bytes, Document *document) {
    (void)reader;
    const char *kind = is_compound(bytes) ? "an Outlook message, or an old or encrypted Office file"
                       : is_mbox(bytes)   ? "a mailbox"
                       : is_mail(bytes)   ? "a mail"
                       : is_image(bytes)  ? "an image"
                                          : "HTML";
    return document_fail(document, "unreadable",
                         "the file is %s, which is not read on Windows; print it to a PDF, or run "
                         "the Linux build in WSL",
                         kind);
}

const Format MAIL_FORMAT = {.recognises = is_mail, .read = refuse};
const Format MBOX_FORMAT = {.recognises = is_mbox, .read = refuse};
const Format COMPOUND_FORMAT = {.recognises = is_compound, .read = refuse};
const Format HTML_FORMAT = {.recognises = is_html, .read = refuse};
const Format IMAGE_FORMAT = {.recognises = is_image, .read = refuse};

const char *const OCR_ABSENCE =
    "there is no OCR on Windows; use a model that sees pages, or the Linux build in WSL";

bool ocr_recognise(GreyImage image, const char *language, bool may_turn, Recognition *result,
                   Error *error) {
    (void)image, (void)language, (void)may_turn, (void)result;
    return fail(error, "%s", OCR_ABSENCE);
}
