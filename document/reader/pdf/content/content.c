/* Keeps a page's content, and gives glyphs their text. */
#include "document/reader/pdf/content/content.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>

#include "base/utf8.h"

#define MAX_FIELD_FONT_SIZE 10.0f

void require_buffer(fz_context *context, const Buffer *buffer) {
    if (buffer->failed)
        fz_throw(context, FZ_ERROR_MEMORY, "out of memory");
}

void content_free(Content *content) {
    buffer_free(&content->glyphs);
    buffer_free(&content->paints);
    buffer_free(&content->rules);
    buffer_free(&content->figures);
    buffer_free(&content->erasures);
}

static void append_bytes(Glyph *glyph, int32_t code, const char *bytes, size_t length) {
    size_t used = strlen(glyph->text);
    if (used + length >= sizeof glyph->text)
        return;
    memcpy(glyph->text + used, bytes, length);
    glyph->text[used + length] = '\0';
    if (used == 0)
        glyph->code = code;
}

static void append_code(Glyph *glyph, int32_t code) {
    char bytes[4];
    if (!u_isUWhiteSpace(code) && !u_iscntrl(code) && U_IS_UNICODE_CHAR(code))
        append_bytes(glyph, code, bytes, utf8_put(bytes, (uint32_t)code));
}

/* Ligatures, the shapes of Arabic letters, and the radicals that fonts give for ideographs. */
static bool is_presentation_form(int32_t code) {
    return (code >= 0xFB00 && code <= 0xFDFF) || (code >= 0xFE70 && code <= 0xFEFC) ||
           (code >= 0x2F00 && code <= 0x2FDF);
}

void glyph_append_text(Glyph *glyph, int32_t code) {
    if (code == 0xAD) { /* a soft hyphen that is drawn */
        append_code(glyph, '-');
    } else if (code == 0x2610) {
        append_bytes(glyph, code, "[ ]", 3);
    } else if (code == 0x2611 || code == 0x2612) {
        append_bytes(glyph, code, "[x]", 3);
    } else if (is_presentation_form(code)) {
        UErrorCode status = U_ZERO_ERROR;
        const UNormalizer2 *normalizer = unorm2_getNFKCInstance(&status);
        UChar form = (UChar)code, letters[20];
        int32_t count = unorm2_normalize(normalizer, &form, 1, letters, 20, &status);
        for (int32_t i = 0; U_SUCCESS(status) && i < count; i++)
            append_code(glyph, letters[i]);
    } else {
        append_code(glyph, code);
    }
}

void glyph_set_text(Glyph *glyph, int32_t code) {
    bool is_ascii = code > ' ' && code < 0x7F;
    glyph->code = is_ascii ? code : 0;
    glyph->text[0] = (char)glyph->code;
    glyph->text[1] = '\0';
    if (!is_ascii)
        glyph_append_text(glyph, code);
}

/* The next character, with any kind of line end as a line feed. */
static int32_t next_character(const char *text, size_t length, size_t *at) {
    int32_t code = utf8_next(text, length, at);
    if (code == '\r' && text[*at] == '\n')
        ++*at;
    return code == '\r' ? '\n' : code;
}

void content_add_text(Content *content, const char *text, fz_rect box, fz_point direction) {
    size_t length = strlen(text), lines = 1, columns = 1, column = 0;
    for (size_t at = 0; at < length;) {
        bool ends_line = next_character(text, length, &at) == '\n';
        lines += ends_line && at < length;
        column = ends_line ? 0 : column + 1;
        columns = column > columns ? column : columns;
    }
    bool is_level = fabsf(direction.x) > fabsf(direction.y);
    float width = is_level ? rect_width(box) : rect_height(box);
    float pitch = (is_level ? rect_height(box) : rect_width(box)) / (float)lines;
    float size = fz_min(pitch, MAX_FIELD_FONT_SIZE);
    float advance = fz_min(size / 2, width / (float)columns);
    if (!(advance > 0))
        return;
    pitch = fz_min(pitch, 1.2f * size);
    fz_point centre = rect_centre(box);
    fz_matrix place = {direction.x, direction.y, -direction.y, direction.x, centre.x, centre.y};
    float x = -width / 2, y = (size * CAP_HEIGHT - pitch * (float)(lines - 1)) / 2;
    Glyph glyph = {.direction = direction,
                   .advance = advance,
                   .size = size,
                   .em = 2 * advance,
                   .colour = {.alpha = 1},
                   .order = content->order++,
                   .serial = NO_SERIAL,
                   .follows_space = true};
    for (size_t at = 0; at < length;) {
        int32_t code = next_character(text, length, &at);
        glyph_set_text(&glyph, code);
        glyph.origin = fz_transform_point_xy(x, y, place);
        glyph.box = fz_transform_rect((fz_rect){x, y - size * CAP_HEIGHT, x + advance, y}, place);
        if (glyph.code)
            buffer_add(&content->glyphs, &glyph, sizeof glyph);
        glyph.follows_space = !glyph.code;
        x = code == '\n' ? -width / 2 : x + advance;
        y += code == '\n' ? pitch : 0;
    }
}
