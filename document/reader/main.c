/* The reader program: answers the requests of the process that started it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/process.h"
#include "base/os/sanitizer.h"
#include "document/protocol.h"
#include "document/reader/image/ocr.h"
#include "document/reader/reader.h"

enum { EXIT_USAGE = 2 };

#if HAS_ADDRESS_SANITIZER
/* In place of the limit on addresses, with room for the sanitizer's own memory. */
const char *__asan_default_options(void) {
    return "hard_rss_limit_mb=8192";
}
#endif

static bool reply(ReplyKind kind, const char *bytes, size_t length) {
    /* Before the last reply, so that a leak fails the file that caused it. */
    if (kind == REPLY_END || kind == REPLY_IMAGE)
        process_check_leaks();
    /* The parent refuses a reply of this length before it reads on. */
    ReplyHeader header = {kind, length < UINT32_MAX ? (uint32_t)length : UINT32_MAX};
    return process_send_to_parent(&header, sizeof header) && process_send_to_parent(bytes, length);
}

static bool reply_without_memory(void) {
    Error error;
    error_set(&error, "reading the file needs more than %d GiB of memory; split it",
              MAX_READER_MEMORY_GIB);
    return reply(REPLY_FAILURE, error.message, strlen(error.message));
}

static void report_progress(const Document *document) {
    reply(REPLY_PROGRESS, document->name.data, document->name.length);
}

static bool reply_with_documents(Reader *reader, Bytes file) {
    if (!read_file(reader, file))
        return reply_without_memory();
    Document **documents = (Document **)reader->documents.data;
    Buffer out = {0};
    bool is_sent = true;
    for (size_t i = 0; is_sent && i < reader->documents.length / sizeof(Document *); i++) {
        buffer_truncate(&out, 0);
        protocol_write_document(documents[i], &out);
        is_sent = !out.failed && reply(REPLY_DOCUMENT, out.data, out.length);
    }
    is_sent = out.failed ? reply_without_memory() : is_sent && reply(REPLY_END, "", 0);
    buffer_free(&out);
    return is_sent;
}

static bool reply_with_image(Reader *reader, Bytes file, const ReadRequest *request,
                             const char *name) {
    Drawing image = {name, .request = request->image};
    bool is_sent = render_page(reader, file, &image)
                       ? reply(REPLY_IMAGE, image.encoded.data, image.encoded.length)
                       : reply(REPLY_FAILURE, image.error.message, strlen(image.error.message));
    buffer_free(&image.encoded);
    return is_sent;
}

static bool answer(const ReadRequest *request, const char *body) {
    const char *encoding = body, *language = encoding + request->encoding_length + 1;
    const char *name = language + request->language_length + 1;
    Bytes file = {name + request->name_length + 1, request->file_length};
    Reader reader = {{*encoding ? encoding : NULL, *language ? language : NULL,
                      request->no_ocr || OCR_ABSENCE, (ExtractPages)request->pages},
                     .on_progress = report_progress};
    reader.skipped_names = request->image.page_number ? NULL : name;
    bool is_sent = request->image.page_number ? reply_with_image(&reader, file, request, name)
                                              : reply_with_documents(&reader, file);
    reader_free(&reader);
    return is_sent;
}

static bool serve_request(void) {
    ReadRequest request;
    if (!process_receive_from_parent(&request, sizeof request))
        return false;
    size_t length = (size_t)request.encoding_length + request.language_length +
                    request.name_length + request.file_length + 4;
    char *body = malloc(length);
    bool is_served = body && process_receive_from_parent(body, length) && answer(&request, body);
    free(body);
    return is_served;
}

int main(void) {
    if (!process_confine((size_t)MAX_READER_MEMORY_GIB << 30)) {
        fputs("extract-reader " EXTRACT_VERSION " reads files for extract, which starts it.\n",
              stderr);
        return EXIT_USAGE;
    }
    if (reply(REPLY_READY, PROTOCOL_VERSION, strlen(PROTOCOL_VERSION)))
        while (serve_request())
            continue;
    return EXIT_SUCCESS;
}
