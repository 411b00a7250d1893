/* Writes a document as a reply, and checks one that was received. */
#include "document/protocol.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"

static const char *const ERROR_CODES[] = {"unreadable", "no_text", "empty", "too_long", "timeout"};

/* A reply is a row of parts, each after its length, and a byte that tells an error of encoding. */
static void write_part(Buffer *out, const char *bytes, size_t length) {
    uint32_t count = (uint32_t)length;
    buffer_add(out, &count, sizeof count);
    if (length > 0)
        buffer_add(out, bytes, length);
}

void protocol_write_document(const Document *document, Buffer *out) {
    const Buffer *parts[] = {&document->name,   &document->text,   &document->words,
                             &document->pages,  &document->images, &document->warnings,
                             &document->invoice};
    for (size_t i = 0; i < sizeof parts / sizeof(Buffer *); i++)
        write_part(out, parts[i]->data, parts[i]->length);
    const char *code = document->error_code ? document->error_code : "";
    write_part(out, code, strlen(code));
    write_part(out, document->error.message, *code ? strlen(document->error.message) : 0);
    buffer_add(out, &(bool){document->error.code == EXTRACT_ERROR_ENCODING}, 1);
}

typedef struct {
    const char *at, *end;
} Cursor;

static bool read_part(Cursor *cursor, size_t item_size, Buffer *part) {
    uint32_t length;
    if ((size_t)(cursor->end - cursor->at) < sizeof length)
        return false;
    memcpy(&length, cursor->at, sizeof length);
    const char *start = cursor->at + sizeof length;
    if (length > (size_t)(cursor->end - start) || length % item_size != 0)
        return false;
    cursor->at = start + length;
    return length == 0 || buffer_add(part, start, length);
}

/* The length of the start that is UTF-8, and has no character below `lowest`. */
static size_t valid_length(const char *text, size_t length, int32_t lowest) {
    size_t valid = 0;
    for (size_t at = 0; at < length && utf8_next(text, length, &at) >= lowest;)
        valid = at;
    return valid;
}

static bool read_text(Cursor *cursor, int32_t lowest, Buffer *text) {
    return read_part(cursor, 1, text) &&
           valid_length(text->data, text->length, lowest) == text->length;
}

void protocol_clean_message(char *text, size_t size) {
    text[size - 1] = '\0';
    for (char *at = text; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    text[valid_length(text, size - 1, ' ')] = '\0';
}

static bool read_error(Cursor *cursor, Document *document) {
    Buffer code = {0}, message = {0};
    bool is_read =
        read_part(cursor, 1, &code) && read_part(cursor, 1, &message) && cursor->at < cursor->end;
    for (size_t i = 0; code.length > 0 && i < sizeof ERROR_CODES / sizeof *ERROR_CODES; i++)
        if (strcmp(code.data, ERROR_CODES[i]) == 0)
            document_fail(document, ERROR_CODES[i], "%s", message.length ? message.data : "");
    protocol_clean_message(document->error.message, sizeof document->error.message);
    if (is_read && *cursor->at++)
        document->error.code = EXTRACT_ERROR_ENCODING;
    is_read = is_read && (code.length == 0 || document->error_code);
    buffer_free(&code);
    buffer_free(&message);
    return is_read;
}

static bool is_boundary(const Buffer *text, size_t at) {
    return at == text->length || (at < text->length && (text->data[at] & 0xC0) != 0x80);
}

/* NaN becomes 0. */
static void clamp_share(float *share) {
    *share = *share > 1 ? 1 : *share > 0 ? *share : 0;
}

static bool check_words(Document *document) {
    Word *words = (Word *)document->words.data;
    for (size_t i = 0; i < document->words.length / sizeof(Word); i++) {
        Word *word = &words[i];
        if (word->start < (i ? words[i - 1].end : 0) || word->end < word->start ||
            !is_boundary(&document->text, word->start) || !is_boundary(&document->text, word->end))
            return false;
        clamp_share(&word->box.x0);
        clamp_share(&word->box.y0);
        clamp_share(&word->box.x1);
        clamp_share(&word->box.y1);
        clamp_share(&word->confidence);
    }
    return true;
}

static bool check_pages(const Document *document) {
    const Page *pages = (const Page *)document->pages.data;
    size_t count = document_page_count(document);
    for (size_t i = 0; i < count; i++) {
        Page page = pages[i];
        if ((i ? page.start <= pages[i - 1].start : page.start != 0) ||
            !is_boundary(&document->text, page.start) || !isfinite(page.width) ||
            !isfinite(page.height) || !isfinite(page.rotation) || page.width < 0 || page.height < 0)
            return false;
    }
    return count > 0 || document->error_code;
}

static bool check_images(const Document *document) {
    const PageImage *images = (const PageImage *)document->images.data;
    for (size_t i = 0; i < document->images.length / sizeof(PageImage); i++)
        if (images[i].page <= (i ? images[i - 1].page : 0) ||
            images[i].page > document_page_count(document) ||
            !image_size_is_drawn(images[i].width, images[i].height))
            return false;
    return true;
}

static bool check_warnings(Document *document) {
    Warning *warnings = (Warning *)document->warnings.data;
    for (size_t i = 0; i < document->warnings.length / sizeof(Warning); i++) {
        if ((unsigned)warnings[i].kind >= WARNING_KINDS)
            return false;
        protocol_clean_message(warnings[i].detail, sizeof warnings[i].detail);
    }
    return true;
}

bool protocol_read_document(const char *bytes, size_t length, Document *document) {
    Cursor cursor = {bytes, bytes + length};
    return read_text(&cursor, ' ', &document->name) && read_text(&cursor, 0, &document->text) &&
           read_part(&cursor, sizeof(Word), &document->words) &&
           read_part(&cursor, sizeof(Page), &document->pages) &&
           read_part(&cursor, sizeof(PageImage), &document->images) &&
           read_part(&cursor, sizeof(Warning), &document->warnings) &&
           read_text(&cursor, 0, &document->invoice) && read_error(&cursor, document) &&
           cursor.at == cursor.end && check_words(document) && check_pages(document) &&
           check_images(document) && check_warnings(document);
}
