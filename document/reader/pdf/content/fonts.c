/* Says which characters glyphs are, and finds the fonts whose character maps are wrong.
 *
 * A map is tested against two witnesses that need no knowledge of the language: the names that the
 * font gives its glyphs, and their shapes (an "o" has a hole, a full stop is low). */
#include "document/reader/pdf/content/fonts.h"

#include <string.h>
#include <unicode/uchar.h>

#include "base/ascii.h"
#include "document/reader/pdf/content/paths.h"

#define MAX_KEPT_FONTS 256
#define MAX_GLYPH_IDS 65536
#define MAX_TESTED_GLYPHS 128
#define MIN_CAP_HEIGHT 0.38f /* in ems; the Latin letters of Thai and Arabic fonts are small */

typedef struct {
    int32_t named; /* the character that its name stands for, or 0 */
    float width;
    bool is_known, is_tested, is_blank;
} FontGlyph;

/* Counts of distinct glyphs. */
typedef struct {
    int all, digits;
} Faults;

struct Font {
    fz_font *face;
    float scale;
    bool is_wingdings, is_dingbats;
    int tested, unnamed;
    Faults map_against_shape, map_against_name, name_against_shape;
    int votes, agreeing_votes;
    bool has_unmapped_words;
    int glyph_count;
    FontGlyph glyphs[];
};

struct Fonts {
    fz_hash_table *table; /* fz_font * to Font * */
    size_t count;
    Font *last;
};

typedef struct {
    float top, bottom; /* in ems above the baseline */
    bool has_hole;
} Shape;

static void drop_font(fz_context *context, void *font) {
    fz_drop_font(context, ((Font *)font)->face);
    fz_free(context, font);
}

Fonts *fonts_new(fz_context *context) {
    return fz_malloc_struct(context, Fonts);
}

static void fonts_clear(fz_context *context, Fonts *fonts) {
    fz_drop_hash_table(context, fonts->table);
    *fonts = (Fonts){0};
}

void fonts_free(fz_context *context, Fonts *fonts) {
    if (fonts)
        fonts_clear(context, fonts);
    fz_free(context, fonts);
}

void fonts_trim(fz_context *context, Fonts *fonts) {
    if (fonts->count > MAX_KEPT_FONTS)
        fonts_clear(context, fonts);
}

/* A Type 3 font may have any unit, so its em is taken to be two average widths if that is far
 * from 1. */
static float measure_scale(const fz_font *face) {
    float sum = 0, count = 0;
    for (int i = 0; face->t3widths && i < 256; i++) {
        sum += fabsf(face->t3widths[i]);
        count += face->t3widths[i] != 0;
    }
    float mean = count > 0 ? sum / count : 0.5f;
    return mean < 0.2f || mean > 1.5f ? 2 * mean : 1;
}

static Font *add_font(fz_context *context, Fonts *fonts, fz_font *face) {
    int count = face->t3procs ? 256 : fz_clampi(face->glyph_count, 0, MAX_GLYPH_IDS);
    /* The glyph after the last serves for all ids that are out of range. */
    Font *font = fz_calloc(context, 1, sizeof(Font) + ((size_t)count + 1) * sizeof(FontGlyph));
    font->face = fz_keep_font(context, face);
    font->glyph_count = count;
    font->scale = measure_scale(face);
    font->is_wingdings = strstr(face->name, "Wingdings");
    font->is_dingbats = strstr(face->name, "Dingbats");
    fz_try(context) {
        fz_hash_insert(context, fonts->table, &font->face, font);
    }
    fz_catch(context) {
        drop_font(context, font);
        fz_rethrow(context);
    }
    fonts->count++;
    return font;
}

Font *fonts_find(fz_context *context, Fonts *fonts, fz_font *face) {
    if (fonts->last && fonts->last->face == face)
        return fonts->last;
    if (!fonts->table)
        fonts->table = fz_new_hash_table(context, 64, sizeof(void *), -1, drop_font);
    Font *font = fz_hash_find(context, fonts->table, &face);
    return fonts->last = font ? font : add_font(context, fonts, face);
}

float font_scale(const Font *font) {
    return font->scale;
}

bool font_is_substitute(const Font *font) {
    return font->face->flags.ft_substitute;
}

static FontGlyph *font_glyph(Font *font, int id) {
    return &font->glyphs[id < font->glyph_count ? id : font->glyph_count];
}

static bool is_printable_ascii(int32_t code) {
    return code > ' ' && code < 0x7F;
}

static bool is_among(int32_t code, const char *characters) {
    return is_printable_ascii(code) && strchr(characters, code);
}

static bool is_ascii_alphanumeric(int32_t code) {
    return is_printable_ascii(code) && u_isalnum(code);
}

static bool is_unmapped(int32_t code) {
    if (is_printable_ascii(code))
        return false;
    int8_t type = u_charType(code);
    return code == FZ_REPLACEMENT_CHARACTER || type == U_CONTROL_CHAR || type == U_SURROGATE ||
           type == U_PRIVATE_USE_CHAR || type == U_UNASSIGNED;
}

/* The boxes and ticks of Wingdings, which has no place in Unicode; otherwise 0. */
static int32_t wingding(int32_t code) {
    switch (code >= 0xF000 ? code - 0xF000 : code) {
    case 0x6F:
    case 0x70:
    case 0x71:
    case 0x72:
    case 0xA8:
        return 0x2610;
    case 0x78:
    case 0xFD:
    case 0xFE:
        return 0x2611;
    case 0xFB:
        return 0x2717;
    case 0xFC:
        return 0x2713;
    default:
        return 0;
    }
}

static int32_t named_character(fz_context *context, const Font *font, int id) {
    static const struct {
        const char *name;
        int32_t code;
    } DINGBATS[] = {{"a19", 0x2713}, {"a20", 0x2714}, {"a21", 0x2715},  {"a22", 0x2716},
                    {"a23", 0x2717}, {"a24", 0x2718}, {"a71", 0x25CF},  {"a73", 0x25A0},
                    {"a74", 0x2610}, {"a75", 0x2610}, {"a203", 0x2610}, {"a204", 0x2610}};
    char name[64] = "";
    fz_get_glyph_name(context, font->face, id, name, sizeof name);
    if (font->is_dingbats)
        for (size_t i = 0; i < sizeof DINGBATS / sizeof *DINGBATS; i++)
            if (strcmp(name, DINGBATS[i].name) == 0)
                return DINGBATS[i].code;
    int32_t code = name[0] && !is_digit(name[0]) ? fz_unicode_from_glyph_name_strict(name) : 0;
    return is_unmapped(code) ? 0 : code;
}

/* False if the glyph has no outline. */
static bool measure_shape(fz_context *context, fz_font *face, int id, Shape *shape) {
    fz_path *path = face->ft_face ? fz_outline_glyph(context, face, id, fz_identity) : NULL;
    if (!path)
        return false;
    fz_rect box = fz_bound_path(context, path, NULL, fz_identity);
    *shape =
        rect_area(box) > 0 ? (Shape){box.y1, box.y0, path_has_hole(context, path)} : (Shape){0};
    fz_drop_path(context, path);
    return true;
}

/* Only what holds in nearly all typefaces, small capitals included, is tested. */
static bool contradicts(Shape shape, int32_t code) {
    float height = shape.top - shape.bottom;
    if (code == ' ')
        return height > 0;
    if (!is_printable_ascii(code))
        return false;
    if (height == 0 || (is_ascii_alphanumeric(code) && height < MIN_CAP_HEIGHT / 2))
        return true;
    if (shape.has_hole ? is_among(code, "12357cimnrstuvxCFIMNSTUVX!()+,-./:;<=>?[\\]^_`{|}~")
                       : is_among(code, "08oO"))
        return true;
    if (is_among(code, ".,_"))
        return shape.top > 0.35f;
    if (is_among(code, "-'\"`^~="))
        return shape.bottom < 0.05f;
    if (is_among(code, "ABCDEFHIKLMNOPRSTUVWX"))
        return shape.top < MIN_CAP_HEIGHT || shape.bottom < -0.15f;
    if (is_among(code, "()[]{}/\\|!?%&#$"))
        return shape.top < MIN_CAP_HEIGHT;
    return is_among(code, "abcdeiklmnorstuvw") && shape.bottom < -0.15f;
}

static void count_fault(Faults *faults, bool is_fault, int32_t code) {
    faults->all += is_fault;
    faults->digits += is_fault && is_digit(code);
}

static void test_glyph(fz_context *context, Font *font, int id, int32_t code) {
    FontGlyph *known = font_glyph(font, id);
    known->is_tested = true;
    bool is_ideograph = code >= 0x3400 && u_hasBinaryProperty(code, UCHAR_IDEOGRAPHIC);
    bool is_testable =
        font->tested < MAX_TESTED_GLYPHS && id != 0 && !font->is_wingdings && !font->is_dingbats;
    if (font->tested >= MAX_TESTED_GLYPHS && is_ideograph)
        return;
    int32_t named = known->named = named_character(context, font, id);
    Shape shape;
    if (!measure_shape(context, font->face, id, &shape))
        return;
    known->is_blank = shape.top == shape.bottom;
    if (!is_testable || is_unmapped(code) ||
        !(code < 0x7F || is_ideograph || is_ascii_alphanumeric(named)))
        return;
    font->tested++;
    font->unnamed += !named;
    count_fault(&font->map_against_shape,
                contradicts(shape, code) || (is_ideograph && known->width < 0.7f), code);
    count_fault(&font->name_against_shape, contradicts(shape, named), named);
    count_fault(&font->map_against_name,
                is_ascii_alphanumeric(named) && u_tolower(named) != u_tolower(code) &&
                    !(is_digit(named) && u_charDigitValue(code) == named - '0'),
                code < 0x7F && is_digit(named) ? named : 0);
}

/* The PDF's own widths place the glyphs, and cost nothing to look up. */
static float measure_width(fz_context *context, const Font *font, int id) {
    fz_font *face = font->face;
    if (face->ft_face && !face->flags.cjk && id < face->width_count && face->width_table[id] > 0)
        return (float)face->width_table[id] / 1000;
    return fz_advance_glyph(context, face, id, 0) / font->scale;
}

bool font_read_glyph(fz_context *context, Glyph *glyph, int32_t code, float *width) {
    Font *font = glyph->font;
    FontGlyph *known = font_glyph(font, glyph->id);
    if (!known->is_known)
        *known = (FontGlyph){.width = measure_width(context, font, glyph->id), .is_known = true};
    if (!known->is_tested && glyph->state == GLYPH_VISIBLE)
        test_glyph(context, font, glyph->id, code);
    *width = known->width;
    if (font->is_wingdings && wingding(code)) {
        code = wingding(code);
    } else if (is_unmapped(code) || (font->is_dingbats && code > ' ' && code < 0x2000)) {
        if (known->is_blank || (code == '\t' && !known->named))
            return false;
        /* The glyphs of a substitute are numbered otherwise than those of the missing font. */
        code = font_is_substitute(font) && !font->is_dingbats ? 0 : known->named;
    } else if (known->named == ' ' && known->is_blank && !font_is_substitute(font)) {
        return false;
    }
    glyph_set_text(glyph, code);
    return glyph->code != 0 || code == 0 ||
           (is_ascii_alphanumeric(known->named) && !known->is_blank);
}

static bool are_many(const Font *font, Faults faults) {
    return (faults.all >= 3 && faults.all * 5 >= font->tested) || faults.digits >= 2;
}

static bool has_wrong_map(const Font *font) {
    bool names_fit = font->name_against_shape.all <= font->map_against_shape.all;
    return !font_is_cleared(font) && (are_many(font, font->map_against_shape) ||
                                      (names_fit && are_many(font, font->map_against_name)));
}

/* Names can be wrong too. They are believed if the shapes bear them out, and not the map. */
static bool has_right_names(const Font *font) {
    return font->unnamed == 0 && font->name_against_shape.all == 0 &&
           font->map_against_shape.all > 0;
}

static bool continues_word(const Glyph *before, const Glyph *glyph) {
    fz_point offset = glyph_offset(before, glyph->origin);
    return glyph->state == GLYPH_VISIBLE && glyph->font == before->font && !glyph->follows_space &&
           fabsf(offset.x - before->advance) < 0.15f * before->em &&
           fabsf(offset.y) < 0.2f * before->size;
}

/* Marks the words that hold a glyph without a character. One such glyph alone or repeated is a
 * bullet, an icon or a leader. */
static void mark_unmapped_words(Glyph *glyphs, size_t count) {
    for (size_t start = 0, end = 1; start < count; start = end++) {
        if (glyphs[start].state != GLYPH_VISIBLE || !glyphs[start].font)
            continue;
        bool has_unmapped = !glyphs[start].code, is_varied = false;
        for (; end < count && continues_word(&glyphs[end - 1], &glyphs[end]); end++) {
            has_unmapped |= !glyphs[end].code;
            is_varied |= glyphs[end].id != glyphs[start].id;
        }
        for (size_t i = start; has_unmapped && is_varied && i < end; i++) {
            glyphs[i].state = GLYPH_UNREADABLE;
            glyphs[i].font->has_unmapped_words = true;
        }
    }
}

void fonts_check_glyphs(Content *content) {
    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    size_t count = COUNT(content->glyphs, Glyph);
    for (Glyph *glyph = glyphs; glyph != glyphs + count; glyph++) {
        if (glyph->state != GLYPH_VISIBLE || !glyph->font || !has_wrong_map(glyph->font))
            continue;
        if (has_right_names(glyph->font))
            glyph_set_text(glyph, font_glyph(glyph->font, glyph->id)->named);
        else
            glyph->state = GLYPH_UNREADABLE;
    }
    mark_unmapped_words(glyphs, count);
    for (size_t i = 0; i < count; i++) {
        Glyph *glyph = &glyphs[i];
        if (glyph_is_read(glyph) && !glyph->code && glyph->font)
            glyph->state = glyph->state == GLYPH_VISIBLE && glyph->font->has_unmapped_words
                               ? GLYPH_UNREADABLE
                               : GLYPH_HIDDEN;
    }
}

bool font_has_unmapped_words(const Font *font) {
    return font->has_unmapped_words;
}

void font_add_ocr_vote(Font *font, bool agrees) {
    font->votes++;
    font->agreeing_votes += agrees;
}

bool font_is_cleared(const Font *font) {
    return font->votes >= 4 && font->agreeing_votes * 10 >= font->votes * 9;
}
