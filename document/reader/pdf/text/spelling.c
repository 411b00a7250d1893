/* Turns a word's glyphs, as they stand from left to right, into its text. */
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>

#include "base/utf8.h"
#include "document/reader/pdf/text/words.h"

static bool is_right_to_left(const Glyph *glyph) {
    if (glyph->code < 0x590 || glyph->serial == NO_SERIAL) /* a field's value is in order already */
        return false;
    UCharDirection direction = u_charDirection(glyph->code);
    return direction == U_RIGHT_TO_LEFT || direction == U_RIGHT_TO_LEFT_ARABIC;
}

static bool is_left_to_right(const Glyph *glyph) {
    UCharDirection direction = u_charDirection(glyph->code);
    return direction == U_LEFT_TO_RIGHT || direction == U_EUROPEAN_NUMBER ||
           direction == U_ARABIC_NUMBER || direction == U_EUROPEAN_NUMBER_TERMINATOR;
}

static void reverse(const Glyph **glyphs, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        const Glyph *glyph = glyphs[i];
        glyphs[i] = glyphs[count - 1 - i];
        glyphs[count - 1 - i] = glyph;
    }
}

/* Numbers and Latin letters within the word keep their order, with the signs between them. */
static void order_right_to_left(const Glyph **glyphs, size_t count) {
    reverse(glyphs, count);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        if (!is_left_to_right(glyphs[start]))
            continue;
        for (size_t i = end; i < count && !is_right_to_left(glyphs[i]); i++)
            if (is_left_to_right(glyphs[i]))
                end = i + 1;
        reverse(glyphs + start, end - start);
    }
}

/* The combining form of an accent that has a width of its own, or 0. */
static int32_t combining_form(int32_t code) {
    static const int32_t FORMS[][2] = {
        {'`', 0x300},   {0xB4, 0x301},  {'^', 0x302},   {0x2C6, 0x302}, {0x2DC, 0x303},
        {0xAF, 0x304},  {0x2D8, 0x306}, {0x2D9, 0x307}, {0xA8, 0x308},  {0x2DA, 0x30A},
        {0x2DD, 0x30B}, {0x2C7, 0x30C}, {0xB8, 0x327},  {0x2DB, 0x328}};
    if (code < 0xA8 && code != '`' && code != '^')
        return 0;
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++)
        if (FORMS[i][0] == code)
            return FORMS[i][1];
    return 0;
}

/* The accented letter, if the accent is set over or under the letter as TeX does it; or 0. */
static int32_t compose(const Glyph *letter, const Glyph *accent) {
    int32_t form = combining_form(accent->code);
    if (!form)
        return 0;
    float middle = glyph_offset(letter, accent->origin).x + accent->advance / 2;
    if (middle <= 0 || middle >= letter->advance)
        return 0;
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *normalizer = unorm2_getNFCInstance(&status);
    int32_t base = letter->code == 0x131 ? 'i' : letter->code;
    return U_SUCCESS(status) ? fz_maxi(unorm2_composePair(normalizer, base, form), 0) : 0;
}

/* Maps differ on whether a mirrored bracket is given by its shape or by its meaning. */
static bool has_mirrored_brackets(const Glyph **glyphs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int8_t type = u_charType(glyphs[i]->code);
        if (type == U_START_PUNCTUATION || type == U_END_PUNCTUATION)
            return (type == U_END_PUNCTUATION) == (i == 0) && (i == 0 || i + 2 >= count);
    }
    return false;
}

void spell_word(const Glyph **glyphs, size_t count, Buffer *text) {
    bool is_reversed = false;
    for (size_t i = 0; i < count; i++)
        is_reversed |= is_right_to_left(glyphs[i]);
    if (is_reversed)
        order_right_to_left(glyphs, count);
    bool is_mirrored = is_reversed && has_mirrored_brackets(glyphs, count);
    for (size_t i = 0; i < count; i++) {
        int32_t code = i + 1 < count ? compose(glyphs[i], glyphs[i + 1]) : 0;
        if (!code && i + 1 < count)
            code = compose(glyphs[i + 1], glyphs[i]);
        i += code != 0;
        if (!code && is_mirrored && u_isMirrored(glyphs[i]->code))
            code = u_charMirror(glyphs[i]->code);
        char bytes[4];
        if (code)
            buffer_add(text, bytes, utf8_put(bytes, (uint32_t)code));
        else
            buffer_add_text(text, glyphs[i]->text);
    }
}
