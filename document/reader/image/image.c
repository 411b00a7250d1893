/* The reader of image files: each page goes through OCR, and may go to the model as it is. */
#include <math.h>

#include "document/reader/formats.h"
#include "document/reader/image/decode.h"
#include "document/reader/image/ocr.h"
#include "document/reader/image/signature.h"

/* Adds the page, with its words. Destroys the picture's pixels. */
static bool read_page(const Reader *reader, Picture *picture, Document *document, Error *error) {
    pix_replace(&picture->pix, pixConvertTo8(picture->pix, false));
    PIX *grey = picture->pix;
    if (pixEndianByteSwap(grey))
        return fail_memory(error);
    GreyImage image = {(const unsigned char *)pixGetData(grey), pixGetWidth(grey),
                       pixGetHeight(grey), 4 * pixGetWpl(grey), 0};
    Recognition recognition = {.width = image.width, .height = image.height};
    bool done = reader->options.no_ocr ||
                ocr_recognise(image, reader->options.ocr_language, true, &recognition, error);
    pixDestroy(&picture->pix);
    if (done) {
        document_add_page(document, recognition.width, recognition.height, recognition.rotation);
        if (reader->options.pages != EXTRACT_PAGES_TEXT)
            document_add_image(document, 1, true);
        layout_page(document, (PlacedWord *)recognition.words.data,
                    recognition.words.length / sizeof(PlacedWord));
        size_t page = document_page_count(document);
        if (picture->is_damaged)
            document_warn(document, WARNING_PAGE_NOT_READ, page,
                          "the image is damaged, and part of it may be missing");
        else if (recognition.is_illegible)
            document_warn(document, WARNING_PAGE_NOT_READ, page,
                          "OCR could not read most of page %zu; it may be blurred, handwritten "
                          "or in another language",
                          page);
    }
    buffer_free(&recognition.words);
    arena_free(&recognition.texts);
    return done;
}

static bool read_image(Reader *reader, Bytes bytes, Document *document) {
    if (reader->options.no_ocr && reader->options.pages == EXTRACT_PAGES_TEXT)
        return document_fail(document, "no_text", "the file is an image, and OCR is turned off");
    Picture picture = {0};
    Error error, first_error;
    const char *first_code = NULL;
    for (size_t index = 0; !picture.is_last; index++) {
        if (index == MAX_IMAGE_PAGES)
            return document_fail(document, "too_long", "the image has more than %d pages; split it",
                                 MAX_IMAGE_PAGES);
        reader_report_progress(reader, document);
        if (image_decode(bytes, index, &picture, &error)) {
            if (!read_page(reader, &picture, document, &error))
                return document_fail(document, "unreadable", "%s", error.message);
            continue;
        }
        document_add_page(document, 0, 0, 0);
        document_warn(document, WARNING_PAGE_NOT_READ, index + 1, "page %zu: %.160s", index + 1,
                      error.message);
        if (!first_code) {
            first_code = picture.is_too_large ? "too_long" : "unreadable";
            first_error = error;
        }
    }
    if (document->words.length > 0 || document->images.length > 0)
        return true;
    if (first_code)
        document_fail(document, first_code, "%s", first_error.message);
    else if (document->warnings.length > 0)
        document_fail(document, "no_text", "%s", ((Warning *)document->warnings.data)->detail);
    else
        document_fail(document, "no_text", "OCR found no text in the image");
    buffer_truncate(&document->warnings, 0);
    return false;
}

static PIX *render_image(Bytes bytes, ImageRequest request, Error *error) {
    Picture picture;
    if (!image_decode(bytes, request.page_number - 1, &picture, error))
        return NULL;
    PIX *pix = picture.pix;
    int quarter_turns = (int)lroundf(request.rotation / 90);
    float scale = (float)request.longest_side / pix_longest_side(pix);
    int width = L_MAX((int)lroundf(scale * pixGetWidth(pix)), 1);
    int height = L_MAX((int)lroundf(scale * pixGetHeight(pix)), 1);
    if (request.width > 0) {
        width = (int)(quarter_turns % 2 ? request.height : request.width);
        height = (int)(quarter_turns % 2 ? request.width : request.height);
    }
    if (scale < 1)
        pix_replace(&pix, pixScaleToSize(pix, width, height));
    pix_replace(&pix, pixRotateOrth(pix, quarter_turns & 3));
    pix_replace(&pix, pixRotateAM(pix, to_radians(request.rotation - 90.0F * quarter_turns),
                                  L_BRING_IN_WHITE));
    if (!pix)
        (void)fail_memory(error);
    return pix;
}

const Format IMAGE_FORMAT = {.recognises = is_image, .read = read_image, .render = render_image};
