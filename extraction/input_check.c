/* Text must be UTF-8, not blank, and within the limit on length. */
#include "extraction/input_check.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "engine/model/vision/image.h"

enum { MAX_DOCUMENT_BYTES = 128 << 20 };

const char *input_check_text(const char *text, size_t length, Error *error) {
    if (length > MAX_DOCUMENT_BYTES) {
        error_set(error, "the document has %zu bytes, and the limit is %d MiB; split it", length,
                  MAX_DOCUMENT_BYTES >> 20);
        return "too_long";
    }
    bool blank = true;
    for (size_t at = 0; at < length;) {
        size_t start = at;
        UChar32 c;
        U8_NEXT(text, at, length, c);
        if (c < 0) {
            error_set(error, "byte %zu is not UTF-8; convert the document", start + 1);
            return "unreadable";
        }
        blank = blank && u_isUWhiteSpace(c);
    }
    if (blank)
        error_set(error, "the document has no text");
    return blank ? "empty" : NULL;
}

static const char *check_messages(const ExtractRequestOptions *options, Error *error) {
    for (size_t i = 0; i < options->message_count; i++) {
        const ExtractMessage *message = &options->messages[i];
        const char *code = input_check_text(message->text, message->length, error);
        if (code && strcmp(code, "empty") != 0)
            return code;
        const char *role = message->role ? message->role : "";
        bool is_other = strcmp(role, "system") == 0 || strcmp(role, "assistant") == 0;
        if (strcmp(role, "user") != 0 && !(is_other && i + 1 < options->message_count)) {
            error_set(error, is_other ? "the last message must be the user's"
                                      : "a message's role must be system, user or assistant");
            return "unreadable";
        }
    }
    return NULL;
}

static bool is_boundary(const char *text, size_t length, size_t at) {
    return at == length || (at < length && !U8_IS_TRAIL(text[at]));
}

static bool has_place(const ExtractRequestOptions *options, size_t index) {
    const ExtractImagePlace *place = options->image_places ? &options->image_places[index] : NULL;
    if (!place || place->message >= options->message_count)
        return false;
    const ExtractMessage *message = &options->messages[place->message];
    return is_boundary(message->text, message->length, place->offset) &&
           (index == 0 || place[-1].message < place->message ||
            (place[-1].message == place->message && place[-1].offset <= place->offset));
}

static bool check_images(const ExtractRequestOptions *options, Error *error) {
    for (size_t i = 0; i < options->document->image_count; i++) {
        const ExtractImage *image = &options->document->images[i];
        if (image->width < 1 || image->width > MAX_IMAGE_SIDE || image->height < 1 ||
            image->height > MAX_IMAGE_SIDE)
            return fail(error, "image %zu must have from 1 to %d pixels a side", i + 1,
                        MAX_IMAGE_SIDE);
        if (image->start < (i > 0 ? image[-1].end : 0) || image->end < image->start ||
            !is_boundary(options->text, options->length, image->start) ||
            !is_boundary(options->text, options->length, image->end) ||
            (options->message_count > 0 && !has_place(options, i)))
            return fail(error, "image %zu has no place in the text after the one before it", i + 1);
    }
    return true;
}

const char *input_check_request(const ExtractRequestOptions *options, bool is_prose, Error *error) {
    if (options->document && options->document->error_code) {
        *error = *options->document->error;
        return options->document->error_code;
    }
    const char *code = input_check_text(options->text, options->length, error);
    if (options->document && options->document->image_count > 0 &&
        (!code || strcmp(code, "empty") == 0))
        code = check_images(options, error) ? NULL : "unreadable";
    if (options->message_count > 0 && (!code || (is_prose && strcmp(code, "empty") == 0)))
        return check_messages(options, error);
    return code;
}
