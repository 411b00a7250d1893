/* Writes and checks a document's pages, words, warnings and invoice. */
#include "cli/input/layout_json.h"

#include <math.h>
#include <stdlib.h>

#include "cli/common/base64.h"
#include "cli/common/text.h"
#include "cli/input/images_json.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(ExtractPage) == 16 &&
                   sizeof(ExtractWord) == 28,
               "openapi.json states this layout");

static void write_base64(Buffer *out, const char *before, const void *bytes, size_t length) {
    buffer_printf(out, "%s\"", before);
    base64_write(out, bytes, length);
    buffer_add_text(out, "\"");
}

void layout_json_write(Buffer *out, const Document *document, ExtractReader *reader) {
    const ExtractDocument *content = &document->content;
    if (!content->word_count && !content->warning_count && !content->invoice &&
        !content->image_count)
        return;
    write_base64(out, ",\"layout\":{\"pages\":", content->pages,
                 content->page_count * sizeof(ExtractPage));
    write_base64(out, ",\"words\":", content->words, content->word_count * sizeof(ExtractWord));
    images_json_write(out, document, reader);
    buffer_add_text(out, ",\"invoice\":");
    text_write_json(out, content->invoice);
    buffer_add_text(out, ",\"warnings\":[");
    for (size_t i = 0; i < content->warning_count; i++) {
        const ExtractDocumentWarning *warning = &content->warnings[i];
        buffer_printf(out, "%s{\"code\":\"%s\",\"page\":%zu,\"message\":", i ? "," : "",
                      warning->code, warning->page);
        text_write_json(out, warning->message);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]}");
}

static bool has_type(const Json *value, JsonType type) {
    return value && value->type == type;
}

/* NULL unless the text is base64 of whole items. */
static const void *read_array(const Json *text, size_t item_size, Arena *arena, size_t *count) {
    if (!has_type(text, JSON_STRING))
        return NULL;
    size_t length = 0;
    const char *bytes = base64_read(arena, text->text, text->length, &length);
    bool is_read = bytes && length % item_size == 0;
    *count = is_read ? length / item_size : 0;
    return is_read ? bytes : NULL;
}

static bool is_boundary(const Buffer *text, size_t at) {
    return at == text->length || (at < text->length && (text->data[at] & 0xC0) != 0x80);
}

static bool is_share(float number) {
    return number >= 0 && number <= 1;
}

static bool check_pages(const ExtractDocument *content, const Buffer *text) {
    for (size_t i = 0; i < content->page_count; i++) {
        const ExtractPage *page = &content->pages[i];
        if ((i ? page->start <= page[-1].start : page->start != 0) ||
            !is_boundary(text, page->start) ||
            !isfinite(page->width + page->height + page->rotation))
            return false;
    }
    return content->page_count > 0;
}

static bool check_words(const ExtractDocument *content, const Buffer *text) {
    for (size_t i = 0; i < content->word_count; i++) {
        const ExtractWord *word = &content->words[i];
        if (word->start < (i ? word[-1].end : 0) || word->end < word->start ||
            !is_boundary(text, word->start) || !is_boundary(text, word->end) ||
            !is_share(word->box.x0) || !is_share(word->box.y0) || !is_share(word->box.x1) ||
            !is_share(word->box.y1) || !is_share(word->confidence))
            return false;
    }
    return true;
}

static bool read_warning(const Json *item, Arena *arena, ExtractDocumentWarning *warning) {
    static const char *const codes[] = {"page_not_read", "attachment_not_read",
                                        "attachment_joined"};
    const Json *page = json_get(item, "page"), *message = json_get(item, "message");
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (json_is_text(json_get(item, "code"), codes[i]))
            warning->code = codes[i];
    if (!warning->code || !has_type(page, JSON_NUMBER) || !has_type(message, JSON_STRING))
        return false;
    char *end = NULL;
    warning->page = strtoul(page->text, &end, 10);
    warning->message = must_copy(arena, message->text);
    return !*end && warning->page <= UINT32_MAX;
}

static bool read_warnings(const Json *list, Document *document) {
    if (!has_type(list, JSON_ARRAY))
        return false;
    ExtractDocumentWarning *warnings =
        must_alloc(&document->arena, list->count + 1, sizeof *warnings);
    for (size_t i = 0; i < list->count; i++)
        if (!read_warning(&list->items[i], &document->arena, &warnings[i]))
            return false;
    document->content.warnings = warnings;
    document->content.warning_count = list->count;
    return true;
}

bool layout_json_read(const Json *layout, Document *document, Error *error) {
    if (!layout)
        return true;
    ExtractDocument *content = &document->content;
    Arena *arena = &document->arena;
    const Json *invoice = json_get(layout, "invoice");
    if (has_type(invoice, JSON_STRING)) {
        content->invoice = must(arena_copy(arena, invoice->text, invoice->length));
        content->invoice_length = invoice->length;
    }
    content->pages =
        read_array(json_get(layout, "pages"), sizeof(ExtractPage), arena, &content->page_count);
    content->words =
        read_array(json_get(layout, "words"), sizeof(ExtractWord), arena, &content->word_count);
    return (content->words && check_pages(content, &document->text) &&
            check_words(content, &document->text) && images_json_read(layout, document) &&
            read_warnings(json_get(layout, "warnings"), document)) ||
           fail(error, "'layout' does not describe 'text'; see openapi.json");
}

void place_json_write(Buffer *out, const Document *document) {
    const ExtractPlace *place = &document->place;
    if (place->first_page)
        buffer_printf(out,
                      ",\"place\":{\"start\":%zu,\"first_line\":%zu,\"first_page\":%zu,"
                      "\"last_page\":%zu}",
                      place->start, place->first_line, place->first_page, place->last_page);
}

static bool read_index(const Json *place, const char *key, size_t least, size_t *index) {
    const Json *number = json_get(place, key);
    char *end = NULL;
    if (!has_type(number, JSON_NUMBER))
        return false;
    *index = strtoul(number->text, &end, 10);
    return !*end && *index >= least && *index <= UINT32_MAX;
}

bool place_json_read(const Json *place, Document *document, Error *error) {
    ExtractPlace *read = &document->place;
    return !place ||
           (read_index(place, "start", 0, &read->start) &&
            read_index(place, "first_line", 1, &read->first_line) &&
            read_index(place, "first_page", 1, &read->first_page) &&
            read_index(place, "last_page", read->first_page, &read->last_page) &&
            read->last_page - read->first_page <= document->text.length) ||
           fail(error, "'place' does not describe 'text'; see serve.md");
}
