/* Decodes and reads a chat's images, and gives each its place in the messages. */
#include "cli/serve/routes/chat/images.h"

#include <string.h>
#include <strings.h>

#include "cli/common/base64.h"
#include "cli/serve/routes/upload.h"

bool chat_images_add(Request *request, const Json *url, ExtractImagePlace place, Error *error) {
    static const char MARK[] = ";base64,";
    if (url->type != JSON_STRING || strncasecmp(url->text, "data:", strlen("data:")) != 0)
        return fail(error, "the server never fetches a URL; send the image itself, as "
                           "data:image/png;base64,...");
    if (request->image_count == MAX_CHAT_IMAGES)
        return fail(error, "a chat can have %d images; send a longer scan to /v1/extract",
                    MAX_CHAT_IMAGES);
    size_t head = strcspn(url->text, ",") + 1;
    ChatImage image = {.place = place};
    if (head > strlen(MARK) &&
        strncasecmp(url->text + head - strlen(MARK), MARK, strlen(MARK)) == 0)
        image.bytes =
            base64_read(&request->arena, url->text + head, url->length - head, &image.length);
    if (!image.bytes)
        return fail(error, "an image's data: URL must be base64, as data:image/png;base64,...");
    request->images[request->image_count++] = image;
    return true;
}

typedef struct {
    Request *request;
    ExtractReader *reader;
} Reading;

/* Prose has no values to look for, so it needs OCR only to stand in for the image. */
static void read_all(void *context) {
    const Reading *reading = context;
    Request *request = reading->request;
    ExtractReadOptions options = request->reading;
    if (options.pages != EXTRACT_PAGES_TEXT) {
        options.no_ocr |= request->schema.length == 0 && request->tools.count == 0 &&
                          options.pages != EXTRACT_PAGES_BOTH;
        options.pages = EXTRACT_PAGES_BOTH;
    }
    for (ChatImage *image = request->images; image < request->images + request->image_count;
         image++)
        image->file = must(extract_reader_read(reading->reader, image->bytes, image->length,
                                               &options, &(Error){0}));
}

static bool check_files(Call *call) {
    const Request *request = &call->request;
    size_t pages = 0, bytes = 0;
    for (size_t i = 0; i < request->image_count; i++) {
        const ExtractFile *file = request->images[i].file;
        const ExtractDocument *read = file->documents[0];
        if (read->error_code && read->error->code != EXTRACT_ERROR_ENCODING)
            return call_refuse(call, 400, "invalid_image", "image %zu: %s", i + 1,
                               read->error->message);
        if (file->count > 1 || *read->name || read->page_count == 0 || read->pages->width <= 0)
            return call_refuse(call, 400, "invalid_image",
                               "image %zu is no PNG, JPEG, TIFF, GIF, BMP or WebP file; send other "
                               "files to /v1/extract",
                               i + 1);
        pages += read->page_count;
        bytes += 4 * read->length + read->word_count * sizeof(ExtractWord);
    }
    if (pages > MAX_CHAT_IMAGES)
        return call_refuse(
            call, 400, "invalid_image",
            "the images have %zu pages, and a chat can have %d; send a longer scan to "
            "/v1/extract",
            pages, MAX_CHAT_IMAGES);
    return call_hold(call, bytes);
}

/* The request's lists, as they are built. */
typedef struct {
    Request *request;
    ExtractImage *images;
    ExtractImagePlace *places;
    Buffer warnings; /* ExtractDocumentWarning */
    size_t count, pages;
} Placing;

/* `message` is the new text of the image's message so far. */
static void place_image(Placing *placing, const ChatImage *image, Buffer *message) {
    const ExtractDocument *read = image->file->documents[0];
    Buffer *all = &placing->request->document->text;
    buffer_add_text(all, "\n\n");
    for (size_t i = 0; i < read->image_count; i++, placing->count++) {
        ExtractImage *page = &placing->images[placing->count];
        *page = read->images[i];
        page->start += (uint32_t)all->length;
        page->end += (uint32_t)all->length;
        placing->places[placing->count] =
            (ExtractImagePlace){image->place.message, message->length};
    }
    must_push(all, read->text, read->length);
    for (size_t i = 0; i < read->warning_count; i++) {
        ExtractDocumentWarning warning = read->warnings[i];
        warning.page += warning.page ? placing->pages : 0;
        must_push(&placing->warnings, &warning, sizeof warning);
    }
    placing->pages += read->page_count;
    if (read->word_count > 0 && placing->request->job.pages != EXTRACT_PAGES_IMAGE) {
        buffer_add_text(message,
                        read->image_count > 0 ? "OCR text, which may have mistakes:\n" : "\n");
        buffer_add(message, read->text, read->length);
        buffer_add_text(message, "\n");
    }
}

static void place_all(Request *request) {
    Arena *arena = &request->arena;
    Placing placing = {request, must_alloc(arena, MAX_CHAT_IMAGES, sizeof(ExtractImage)),
                       .places = must_alloc(arena, MAX_CHAT_IMAGES, sizeof(ExtractImagePlace))};
    const ChatImage *image = request->images, *end = image + request->image_count;
    while (image < end) {
        size_t index = image->place.message, at = 0;
        ExtractMessage *message = (ExtractMessage *)&request->options.messages[index];
        Buffer text = {0};
        for (; image < end && image->place.message == index; at = image++->place.offset) {
            buffer_add(&text, message->text + at, image->place.offset - at);
            place_image(&placing, image, &text);
        }
        buffer_add(&text, message->text + at, message->length - at);
        message->text = must(arena_copy(arena, must_data(&text), text.length));
        message->length = text.length;
        buffer_free(&text);
    }
    ExtractDocument *content = &request->document->content;
    content->images = placing.images;
    content->image_count = placing.count;
    content->warnings =
        must(arena_copy(arena, must_data(&placing.warnings), placing.warnings.length));
    content->warning_count = placing.warnings.length / sizeof *content->warnings;
    request->options.image_places = placing.places;
    buffer_free(&placing.warnings);
}

bool chat_images_read(Call *call) {
    Request *request = &call->request;
    if (request->image_count == 0)
        return true;
    if (!call->server->model->has_tower && request->job.pages != EXTRACT_PAGES_TEXT)
        return call_refuse(call, 400, "invalid_request",
                           "the model %s has no vision tower, so it reads only text; give "
                           "\"pages\":\"text\" for the images' OCR text, or serve another model",
                           call->server->model_name);
    Error error;
    Reading reading = {request, must(extract_reader_open(&error))};
    if (!upload_run(call, reading.reader, read_all, &reading, true) || !check_files(call))
        return false;
    place_all(request);
    return true;
}
