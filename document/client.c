/* ExtractReader: decodes plain text, and hands all other files to the reader program. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/process.h"
#include "document/file.h"
#include "document/protocol.h"
#include "document/sniff.h"
#include "document/text.h"

#define PROGRAM "extract-reader"

enum { MAX_PAGE_MINUTES = 5, MAX_IMAGE_SIDE = 10000, MAX_SKIPPED_ATTACHMENTS = 8 };

struct ExtractReader {
    Process *child; /* NULL until a file needs it, and after a failure */
    atomic_bool is_cancelled;
};

/* One request and its replies. */
typedef struct {
    ExtractReader *reader;
    double deadline;
    size_t max_mib;   /* of all replies */
    size_t allowance; /* bytes that replies may still have */
    ReplyKind kind;   /* of the last reply */
    Buffer reply;
    Buffer place;     /* the name of the attachment that is being read; empty for the file itself */
    bool is_fatal;    /* the place crashed or stalled the reader */
    Document failure; /* the functions that return false leave the cause here */
} Exchange;

/* The attachments that crashed or stalled the reader, and that it is told to leave out. */
typedef struct {
    Buffer names; /* a line for each */
    Document failures[MAX_SKIPPED_ATTACHMENTS];
    size_t count;
} Skipped;

ExtractReader *extract_reader_open(ExtractError *error) {
    ExtractReader *reader = calloc(1, sizeof *reader);
    if (!reader)
        (void)fail_memory(error);
    return reader;
}

void extract_reader_cancel(ExtractReader *reader) {
    atomic_store(&reader->is_cancelled, true);
}

static void stop_child(ExtractReader *reader) {
    process_stop(reader->child);
    reader->child = NULL;
}

void extract_reader_close(ExtractReader *reader) {
    if (reader)
        stop_child(reader);
    free(reader);
}

static Exchange exchange_new(ExtractReader *reader, const ExtractReadOptions *options) {
    double seconds = options->timeout_seconds > 0 ? options->timeout_seconds : INFINITY;
    size_t mib = options->max_result_mib;
    mib = mib > 0 && mib < MAX_REPLY_MIB ? mib : MAX_REPLY_MIB;
    return (Exchange){reader, clock_seconds() + seconds, mib, .allowance = mib << 20};
}

static void exchange_free(Exchange *exchange) {
    buffer_free(&exchange->reply);
    buffer_free(&exchange->place);
}

static ProcessWait next_wait(const Exchange *exchange) {
    return (ProcessWait){fmin(exchange->deadline, clock_seconds() + 60 * MAX_PAGE_MINUTES),
                         &exchange->reader->is_cancelled};
}

static bool check_status(Exchange *exchange, ProcessStatus status) {
    Document *failure = &exchange->failure;
    exchange->is_fatal = (status == PROCESS_ENDED || status == PROCESS_TIMED_OUT) &&
                         clock_seconds() < exchange->deadline;
    if (status == PROCESS_CANCELLED)
        return document_fail(failure, "unreadable", "reading was cancelled");
    if (status == PROCESS_ENDED)
        return document_fail(failure, "unreadable",
                             "the reader crashed on the file, or needed more than %d GiB of "
                             "memory; save it anew, or split it",
                             MAX_READER_MEMORY_GIB);
    if (clock_seconds() >= exchange->deadline) {
        failure->error_code = "timeout";
        return fail_as(&failure->error, EXTRACT_ERROR_TIME_LIMIT,
                       "reading the file took too long; raise the time limit");
    }
    return status == PROCESS_OK ||
           document_fail(failure, "timeout",
                         "a page took more than %d minutes to read; save the file anew",
                         MAX_PAGE_MINUTES);
}

static bool fail_reply(Exchange *exchange) {
    return document_fail(&exchange->failure, "unreadable",
                         "the reader's answer is malformed, so the file may be damaged; save it "
                         "anew");
}

static bool fail_without_memory(Exchange *exchange) {
    exchange->failure.error_code = "unreadable";
    return fail_memory(&exchange->failure.error);
}

static bool receive_bytes(Exchange *exchange, void *bytes, size_t length) {
    return check_status(
        exchange, process_receive(exchange->reader->child, bytes, length, next_wait(exchange)));
}

static bool receive_reply(Exchange *exchange) {
    ReplyHeader header;
    if (!receive_bytes(exchange, &header, sizeof header))
        return false;
    if (header.kind < REPLY_READY || header.kind > REPLY_FAILURE)
        return fail_reply(exchange);
    /* A document takes this much memory, however short it is. */
    size_t cost = header.length + (header.kind == REPLY_DOCUMENT ? sizeof(Document) : 1);
    if (cost > exchange->allowance)
        return document_fail(&exchange->failure, "too_long",
                             "the file's text and boxes take more than %zu MiB; split it",
                             exchange->max_mib);
    exchange->allowance -= cost;
    exchange->kind = (ReplyKind)header.kind;
    Buffer *reply = &exchange->reply;
    buffer_truncate(reply, 0);
    if (!buffer_reserve(reply, (size_t)header.length + 1))
        return fail_without_memory(exchange);
    reply->length = header.length;
    reply->data[reply->length] = '\0';
    return receive_bytes(exchange, reply->data, reply->length);
}

/* The next reply that is no report of progress. A REPLY_FAILURE is a failure. */
static bool receive_answer(Exchange *exchange) {
    while (receive_reply(exchange)) {
        Buffer *reply = &exchange->reply;
        if (exchange->kind != REPLY_PROGRESS && exchange->kind != REPLY_FAILURE)
            return true;
        protocol_clean_message(reply->data, reply->length + 1);
        if (exchange->kind == REPLY_FAILURE)
            return document_fail(&exchange->failure, "unreadable", "%s", reply->data);
        buffer_truncate(&exchange->place, 0);
        if (!buffer_add_text(&exchange->place, reply->data))
            return fail_without_memory(exchange);
    }
    return false;
}

static bool start_program(Exchange *exchange, const char *path) {
    ExtractReader *reader = exchange->reader;
    Document *failure = &exchange->failure;
    Error error;
    reader->child = process_start(path, &error);
    if (!reader->child)
        return document_fail(failure, "unreadable", "%s", error.message);
    if (receive_reply(exchange))
        return (exchange->kind == REPLY_READY &&
                strcmp(exchange->reply.data, PROTOCOL_VERSION) == 0) ||
               document_fail(failure, "unreadable",
                             "%s is of another version; install both parts again", path);
    if (strcmp(failure->error_code, "timeout") != 0 && !atomic_load(&reader->is_cancelled))
        document_fail(failure, "unreadable", "%s does not start; run it to see what it lacks",
                      path);
    return false;
}

static bool ensure_child(Exchange *exchange) {
    ExtractReader *reader = exchange->reader;
    if (atomic_load(&reader->is_cancelled))
        return check_status(exchange, PROCESS_CANCELLED);
    if (reader->child && process_is_idle(reader->child))
        return true;
    stop_child(reader);
    const char *named = environment_get("EXTRACT_READER");
    if (named && *named)
        return start_program(exchange, named);
    Buffer path = {0};
    bool is_started = process_find_program(PROGRAM, &path)
                          ? start_program(exchange, path.data)
                          : document_fail(&exchange->failure, "unreadable",
                                          "the file is no plain text, and the program " PROGRAM
                                          " is missing; install it, or name it in EXTRACT_READER");
    buffer_free(&path);
    return is_started;
}

static bool send_bytes(Exchange *exchange, const void *bytes, size_t length) {
    return check_status(exchange,
                        process_send(exchange->reader->child, bytes, length, next_wait(exchange)));
}

static bool check_length(size_t length, Document *document) {
    return length <= (size_t)MAX_FILE_MIB << 20 ||
           document_fail(document, "too_long", "the file has more than %d MiB; split it",
                         MAX_FILE_MIB);
}

/* Fills in the request's options and lengths. */
static bool send_request(Exchange *exchange, ReadRequest request, const char *name,
                         const char *bytes, size_t length, const ExtractReadOptions *options) {
    const char *encoding = options->encoding ? options->encoding : "";
    const char *language = options->ocr_language ? options->ocr_language : "";
    request.encoding_length = (uint32_t)strlen(encoding);
    request.language_length = (uint32_t)strlen(language);
    request.name_length = (uint32_t)strlen(name);
    request.file_length = (uint32_t)length;
    request.no_ocr = options->no_ocr;
    request.pages = options->pages;
    return check_length(length, &exchange->failure) && ensure_child(exchange) &&
           send_bytes(exchange, &request, sizeof request) &&
           send_bytes(exchange, encoding, request.encoding_length + 1) &&
           send_bytes(exchange, language, request.language_length + 1) &&
           send_bytes(exchange, name, request.name_length + 1) &&
           send_bytes(exchange, bytes, length) && send_bytes(exchange, "", 1);
}

static void explain_if_skipped(const Skipped *skipped, Document *document) {
    for (const Document *failure = skipped->failures; failure < skipped->failures + skipped->count;
         failure++) {
        if (document->error_code && document->name.length &&
            strcmp(document->name.data, failure->name.data) == 0) {
            document->error_code = failure->error_code;
            document->error = failure->error;
        }
    }
}

static bool receive_documents(Exchange *exchange, const Skipped *skipped, ExtractFile *file) {
    while (receive_answer(exchange)) {
        if (exchange->kind != REPLY_DOCUMENT)
            return (exchange->kind == REPLY_END && file->count > 0) || fail_reply(exchange);
        Document document = {0};
        if (!protocol_read_document(exchange->reply.data, exchange->reply.length, &document) &&
            !document_is_incomplete(&document)) {
            document_free(&document);
            return fail_reply(exchange);
        }
        explain_if_skipped(skipped, &document);
        if (!document_file_add(file, &document))
            return fail_without_memory(exchange);
    }
    return false;
}

/* Takes over the document. NULL without memory. */
static ExtractFile *file_of(Document *document) {
    ExtractFile *file = document_file_new(NULL, 0, NULL);
    if (file && document_file_add(file, document))
        return file;
    document_free(document);
    extract_file_free(file);
    return NULL;
}

/* NULL after a failure. */
static ExtractFile *request_documents(Exchange *exchange, const Skipped *skipped, const char *bytes,
                                      size_t length, const ExtractReadOptions *options) {
    ExtractFile *file = document_file_new(bytes, length, options->encoding);
    const char *names = skipped->count ? skipped->names.data : "";
    if (!file)
        fail_without_memory(exchange);
    else if (send_request(exchange, (ReadRequest){0}, names, bytes, length, options) &&
             receive_documents(exchange, skipped, file))
        return file;
    stop_child(exchange->reader);
    extract_file_free(file);
    return NULL;
}

/* If an attachment caused the failure, moves it to `skipped` and readies the exchange anew. */
static bool skip_attachment(Exchange *exchange, Skipped *skipped) {
    if (!exchange->is_fatal || exchange->place.length == 0 ||
        skipped->count == MAX_SKIPPED_ATTACHMENTS ||
        !buffer_printf(&skipped->names, "%s\n", exchange->place.data))
        return false;
    exchange->failure.name = exchange->place;
    skipped->failures[skipped->count++] = exchange->failure;
    *exchange = (Exchange){exchange->reader, exchange->deadline, exchange->max_mib,
                           .allowance = exchange->max_mib << 20, .reply = exchange->reply};
    return true;
}

/* A failure comes again, and is reported, when the image is needed. */
static uint8_t *draw_ahead(void *context, const ExtractImage *image) {
    const Exchange *exchange = context;
    double seconds = exchange->deadline - clock_seconds();
    Error ignored;
    return seconds > 0 ? extract_reader_draw(exchange->reader, image, seconds, &ignored) : NULL;
}

static ExtractFile *read_in_child(ExtractReader *reader, const char *bytes, size_t length,
                                  const ExtractReadOptions *options) {
    Exchange exchange = exchange_new(reader, options);
    Skipped skipped = {0};
    ExtractFile *file;
    do
        file = request_documents(&exchange, &skipped, bytes, length, options);
    while (!file && skip_attachment(&exchange, &skipped));
    for (size_t i = 0; i < skipped.count; i++)
        document_free(&skipped.failures[i]);
    buffer_free(&skipped.names);
    if (file)
        document_file_draw(file, options->draw_ahead_mib << 20, draw_ahead, &exchange);
    exchange_free(&exchange);
    return file ? file : file_of(&exchange.failure);
}

static ExtractFile *read_plain_text(const char *bytes, size_t length, const char *encoding) {
    Document document = {0};
    if (check_length(length, &document) && plain_text_read(bytes, length, encoding, &document) &&
        plain_text_is_blank(document.text.data, document.text.length))
        document_fail(&document, "empty", "the document is empty");
    if (document.error_code)
        document_drop_content(&document);
    return file_of(&document);
}

bool extract_is_plain_text(const char *bytes, size_t length) {
    return !sniff_needs_reader(bytes, length);
}

static const ExtractReadOptions DEFAULT_OPTIONS = {0};

ExtractFile *extract_reader_read(ExtractReader *reader, const char *bytes, size_t length,
                                 const ExtractReadOptions *options, ExtractError *error) {
    options = options ? options : &DEFAULT_OPTIONS;
    ExtractFile *file = sniff_needs_reader(bytes, length)
                            ? read_in_child(reader, bytes, length, options)
                            : read_plain_text(bytes, length, options->encoding);
    if (!file)
        (void)fail_memory(error);
    return file;
}

static bool check_page(const ExtractDocument *document, size_t page, int longest_side,
                       Error *error) {
    if (page < 1 || page > document->page_count)
        return fail(error, "the document has no page %zu", page);
    if (document->pages[page - 1].width <= 0)
        return fail(error, "page %zu has no image", page);
    return (longest_side >= 1 && longest_side <= MAX_IMAGE_SIDE) ||
           fail(error, "an image's longest side must have from 1 to %d pixels", MAX_IMAGE_SIDE);
}

static bool receive_image(Exchange *exchange, ImageRequest image) {
    const Buffer *reply = &exchange->reply;
    if (!receive_answer(exchange))
        return false;
    const char *signature = image.encoding == IMAGE_AS_JPEG ? "\xFF\xD8\xFF" : "\x89PNG";
    bool is_sound = image.encoding == IMAGE_AS_RGB
                        ? reply->length == (size_t)3 * image.width * image.height
                        : strncmp(reply->data, signature, strlen(signature)) == 0;
    return (exchange->kind == REPLY_IMAGE && is_sound) || fail_reply(exchange);
}

static char *request_image(ExtractReader *reader, const ExtractImageSource *source,
                           const ExtractReadOptions *options, ImageRequest image, size_t *length,
                           Error *error) {
    Exchange exchange = exchange_new(reader, options);
    if (send_request(&exchange, (ReadRequest){.image = image}, source->name ? source->name : "",
                     source->bytes, source->length, options) &&
        receive_image(&exchange, image)) {
        buffer_free(&exchange.place);
        *length = exchange.reply.length;
        return exchange.reply.data;
    }
    stop_child(reader);
    exchange_free(&exchange);
    *error = exchange.failure.error;
    return NULL;
}

char *extract_reader_render(ExtractReader *reader, const char *bytes, size_t length,
                            const ExtractReadOptions *options, const ExtractDocument *document,
                            size_t page, int longest_side, size_t *jpeg_length,
                            ExtractError *error) {
    if (!check_page(document, page, longest_side, error))
        return NULL;
    ImageRequest image = {(uint32_t)page, document->pages[page - 1].rotation,
                          (uint32_t)longest_side, .encoding = IMAGE_AS_JPEG};
    return request_image(reader, &(ExtractImageSource){bytes, length, .name = document->name},
                         options ? options : &DEFAULT_OPTIONS, image, jpeg_length, error);
}

static char *draw(ExtractReader *reader, const ExtractImage *image, ImageEncoding encoding,
                  double timeout_seconds, size_t *length, Error *error) {
    const ExtractImageSource *source = &image->source;
    if (!source->bytes || source->page == 0 || !image_size_is_drawn(image->width, image->height)) {
        error_set(error,
                  "an image needs a file, a page, and from 1 to %d pixels, %d at most a side",
                  MAX_DRAWN_PIXELS, MAX_DRAWN_SIDE);
        return NULL;
    }
    ImageRequest request = {source->page,
                            90.0F * (float)(source->quarter_turns & 3),
                            image->width > image->height ? image->width : image->height,
                            image->width,
                            image->height,
                            encoding};
    ExtractReadOptions options = {.encoding = source->encoding, .timeout_seconds = timeout_seconds};
    return request_image(reader, source, &options, request, length, error);
}

uint8_t *extract_reader_draw(ExtractReader *reader, const ExtractImage *image,
                             double timeout_seconds, ExtractError *error) {
    size_t length;
    return (uint8_t *)draw(reader, image, IMAGE_AS_RGB, timeout_seconds, &length, error);
}

char *extract_reader_draw_png(ExtractReader *reader, const ExtractImage *image,
                              double timeout_seconds, size_t *length, ExtractError *error) {
    return draw(reader, image, IMAGE_AS_PNG, timeout_seconds, length, error);
}
