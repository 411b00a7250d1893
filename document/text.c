/* Decodes plain text through ICU. */
#include "document/text.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>

#include "base/utf8.h"

enum { MAX_MARK_BYTES = 4, PIVOT_UNITS = 1024 };

const char *plain_text_mark(const char *bytes, size_t length, size_t *mark_length) {
    UErrorCode code = U_ZERO_ERROR;
    int32_t found = 0;
    const char *encoding = ucnv_detectUnicodeSignature(
        length ? bytes : "", length < MAX_MARK_BYTES ? (int32_t)length : MAX_MARK_BYTES, &found,
        &code);
    /* UTF-7's mark is plain ASCII, "+/v8", with which any text may begin. */
    bool is_mark = encoding && strncmp(encoding, "UTF-", 4) == 0 && strcmp(encoding, "UTF-7") != 0;
    *mark_length = is_mark ? (size_t)found : 0;
    return is_mark ? encoding : NULL;
}

/* Stops at the first bytes that do not fit. */
static bool convert(UConverter *from, UConverter *to, const char *bytes, const char *end,
                    Buffer *text) {
    UChar pivot[PIVOT_UNITS], *pivot_source = pivot, *pivot_target = pivot;
    UErrorCode code = U_ZERO_ERROR;
    ucnv_setToUCallBack(from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &code);
    do {
        char chunk[4096], *filled = chunk;
        code = U_ZERO_ERROR;
        ucnv_convertEx(to, from, &filled, chunk + sizeof chunk, &bytes, end, pivot, &pivot_source,
                       &pivot_target, pivot + PIVOT_UNITS, false, true, &code);
        buffer_add(text, chunk, (size_t)(filled - chunk));
    } while (code == U_BUFFER_OVERFLOW_ERROR);
    return U_SUCCESS(code);
}

static bool check_decoded(const char *text, size_t length, bool fits, Error *error) {
    if (memchr(text, '\0', length))
        return fail_as(error, EXTRACT_ERROR_ENCODING,
                       "the file is binary, not text; convert it, or for UTF-16 without a "
                       "byte-order mark name the encoding UTF-16LE");
    if (fits)
        return true;
    size_t line = 1;
    for (size_t i = 0; i < length; i++)
        line += text[i] == '\n';
    return fail_as(
        error, EXTRACT_ERROR_ENCODING,
        "line %zu has bytes that the encoding does not allow; save the file as UTF-8, or "
        "name its encoding, such as windows-1252",
        line);
}

bool plain_text_decode(const char *bytes, size_t length, const char *encoding, Buffer *text,
                       Error *error) {
    size_t mark_length, start = text->length;
    const char *marked = plain_text_mark(bytes, length, &mark_length);
    encoding = marked ? marked : encoding ? encoding : "UTF-8";
    UErrorCode code = U_ZERO_ERROR;
    UConverter *from = ucnv_open(encoding, &code), *to = ucnv_open("UTF-8", &code);
    bool fits = U_SUCCESS(code) &&
                (length == 0 || convert(from, to, bytes + mark_length, bytes + length, text));
    bool is_wide = from && ucnv_getMinCharSize(from) > 1;
    ucnv_close(from);
    ucnv_close(to);
    if (code == U_MEMORY_ALLOCATION_ERROR || !buffer_add_text(text, ""))
        return fail_memory(error);
    if (U_FAILURE(code))
        return fail(error, "'%s' is no known encoding; try a name such as windows-1252", encoding);
    /* Decoding may have stopped before the first NUL. */
    if (!fits && !is_wide && memchr(bytes, '\0', length))
        return check_decoded(bytes, length, fits, error);
    return check_decoded(text->data + start, text->length - start, fits, error);
}

bool plain_text_is_blank(const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        int32_t character = utf8_next(text, length, &at);
        if (!u_isUWhiteSpace(character) && character != 0xFEFF)
            return false;
    }
    return true;
}

bool plain_text_read(const char *bytes, size_t length, const char *encoding, Document *document) {
    Buffer *text = &document->text;
    document_add_page(document, 0, 0, 0);
    if (!plain_text_decode(bytes, length, encoding, text, &document->error)) {
        document->error_code = "unreadable";
        return false;
    }
    for (size_t at = 0; at + 1 < text->length; at++)
        if (text->data[at] == '\f')
            buffer_add(&document->pages, &(Page){.start = (uint32_t)at + 1}, sizeof(Page));
    return true;
}
