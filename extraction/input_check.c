/* Text must be UTF-8, not blank, and within the limit on length. */
#include "extraction/input_check.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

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

const char *input_check_request(const ExtractRequestOptions *options, bool is_prose, Error *error) {
    if (options->document && options->document->error_code) {
        *error = *options->document->error;
        return options->document->error_code;
    }
    const char *code = input_check_text(options->text, options->length, error);
    if (options->message_count > 0 && (!code || (is_prose && strcmp(code, "empty") == 0)))
        return check_messages(options, error);
    return code;
}
