/* libFuzzer target: any file, without OCR. Each document has an error or text in UTF-8, and what
 * is said to need no reader is read as plain text. */
#include <stdlib.h>

#include "base/utf8.h"
#include "document/reader/container/signed_data.h"
#include "document/sniff.h"
#include "document/text.h"

static void check_utf8(const Buffer *text) {
    for (size_t at = 0; at < text->length;)
        if (utf8_next(text->data, text->length, &at) <= 0)
            abort();
}

static void check_plain(Bytes bytes, const Buffer *text) {
    Document plain = {0};
    if (plain_text_read(bytes.data, bytes.length, NULL, &plain) && text->length > 0 &&
        bytes_compare(plain.text.data, plain.text.length, text->data, text->length) != 0)
        abort();
    document_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes bytes = {(const char *)data, size};
    Reader reader = {.options.no_ocr = true};
    if (!read_file(&reader, bytes) || reader.documents.length == 0)
        abort();
    Document **documents = (Document **)reader.documents.data;
    for (size_t i = 0; i < reader.documents.length / sizeof(Document *); i++) {
        check_utf8(&documents[i]->name);
        check_utf8(&documents[i]->text);
        if (!documents[i]->error_code && !documents[i]->text.length &&
            !documents[i]->invoice.length)
            abort();
    }
    if (!sniff_needs_reader(bytes.data, bytes.length))
        check_plain(bytes, &documents[0]->text);
    reader_free(&reader);
    Buffer content = {0};
    signed_data_content(bytes, &content);
    buffer_free(&content);
    return 0;
}
