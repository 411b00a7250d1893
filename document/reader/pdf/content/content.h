/* What a PDF page draws. Places are in points from the top left of the page as a viewer shows it.
 * Throughout the PDF reader, a function that takes an fz_context may throw. */
#ifndef DOCUMENT_READER_PDF_CONTENT_CONTENT_H
#define DOCUMENT_READER_PDF_CONTENT_CONTENT_H

#include <math.h>
#include <mupdf/fitz.h>
#include <mupdf/pdf.h>

#include "base/buffer.h"

/* A Buffer as an array. */
#define ITEMS(buffer, Type) ((Type *)(buffer).data)
#define COUNT(buffer, Type) ((buffer).length / sizeof(Type))

/* The height of capitals and digits, as a share of the font's size. */
#define CAP_HEIGHT 0.7f
/* Fewer unpainted glyphs on a scan may be a hidden stamp, and not all of its text. */
#define MIN_LAYER_GLYPHS 60
/* In points. A thicker bar is only a Paint. */
#define MAX_RULE_WIDTH 3.0f
#define NO_SERIAL UINT32_MAX

typedef struct {
    float rgb[3], alpha;
} Colour;

typedef struct Font Font;
typedef struct Fonts Fonts;

typedef enum {
    GLYPH_VISIBLE,
    GLYPH_HIDDEN,     /* or struck through, or a second print of another */
    GLYPH_UNPAINTED,  /* drawn without ink: it counts only as the OCR layer of a scan */
    GLYPH_OCR_LAYER,  /* unpainted, and found to be such a layer */
    GLYPH_UNREADABLE, /* visible, but its font does not say which character it is */
} GlyphState;

typedef struct {
    char text[16]; /* UTF-8: several characters for a ligature, and none if they are unknown */
    int32_t code;  /* the first of them, or 0 */
    Font *font;    /* NULL for text that stands for a form field */
    int id;        /* in its font */
    fz_point origin, direction; /* the direction of writing is a unit vector */
    float advance, size, em;    /* `em` is the size along the direction */
    fz_rect box;                /* from the baseline to the height of capitals */
    Colour colour;
    uint32_t order;  /* of painting, shared with paints and rules */
    uint32_t serial; /* among all glyphs that the page sends to a device, or NO_SERIAL */
    GlyphState state;
    bool follows_space, is_vertical, is_watermark;
    bool is_doubtful; /* only rendering can tell whether it shows */
    Colour backdrop;
    uint32_t backdrop_order;
} Glyph;

typedef enum { PAINT_COLOUR, PAINT_PATTERN, PAINT_PICTURE } PaintKind;

/* An area that is painted. */
typedef struct {
    PaintKind kind;
    fz_rect box;
    Colour colour; /* only its alpha unless the kind is PAINT_COLOUR */
    uint32_t order;
    bool fills_box;
    bool is_blended;  /* what lies behind it shows through, as with a highlighter */
    float resolution; /* of a picture, in pixels a point */
} Paint;

/* A straight line, stroked or filled. */
typedef struct {
    fz_point from, to;
    float width;
    Colour colour;
    uint32_t order;
    bool is_border; /* a side of a rectangle */
    bool is_blended;
} Rule;

typedef enum {
    FIGURE_LETTER, /* may be a character that is drawn as curves */
    FIGURE_FRAME,  /* the outline of a square or a circle */
    FIGURE_MARK,   /* any other, such as a slash or a solid square */
} FigureKind;

/* A drawing of about the size of a character. */
typedef struct {
    FigureKind kind;
    fz_rect box;
    Colour colour;
    uint32_t order;
} Figure;

/* Starts as {0} but for the first three members. */
typedef struct {
    pdf_page *page;
    Fonts *fonts;
    fz_rect bounds;
    Buffer glyphs, paints, rules, figures; /* each in the order of painting */
    Buffer erasures;                       /* fz_rect: redacted or struck out by an annotation */
    uint32_t order, serials;               /* the next of each */
} Content;

/* Fills in the content from the page and its annotations. Errors that the page's reading survives
 * are counted in the cookie. What was recorded before a throw stays valid. */
void content_record(fz_context *context, Content *content, fz_cookie *cookie);
void content_free(Content *content);
/* Adds lines of UTF-8 that fit the box, as if the page had drawn them last. */
void content_add_text(Content *content, const char *text, fz_rect box, fz_point direction);
/* Replaces the glyph's characters. Ligatures and other presentation forms are spelled out. */
void glyph_set_text(Glyph *glyph, int32_t code);
void glyph_append_text(Glyph *glyph, int32_t code);
/* Throws if the buffer has failed. */
void require_buffer(fz_context *context, const Buffer *buffer);

static inline bool glyph_is_read(const Glyph *glyph) {
    return glyph->state == GLYPH_VISIBLE || glyph->state == GLYPH_OCR_LAYER;
}

static inline float rect_width(fz_rect box) {
    return box.x1 - box.x0;
}

static inline float rect_height(fz_rect box) {
    return box.y1 - box.y0;
}

static inline float rect_area(fz_rect box) {
    return box.x1 > box.x0 && box.y1 > box.y0 ? rect_width(box) * rect_height(box) : 0;
}

static inline fz_point rect_centre(fz_rect box) {
    return (fz_point){(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2};
}

static inline bool rect_has(fz_rect box, fz_point point) {
    return point.x >= box.x0 && point.x <= box.x1 && point.y >= box.y0 && point.y <= box.y1;
}

static inline fz_rect rule_box(const Rule *rule) {
    return fz_include_point_in_rect(
        (fz_rect){rule->from.x, rule->from.y, rule->from.x, rule->from.y}, rule->to);
}

/* The point as seen from the glyph's origin: x along the baseline, and y above it. */
static inline fz_point glyph_offset(const Glyph *glyph, fz_point point) {
    float x = point.x - glyph->origin.x, y = point.y - glyph->origin.y;
    return (fz_point){x * glyph->direction.x + y * glyph->direction.y,
                      x * glyph->direction.y - y * glyph->direction.x};
}

/* How much painting `colour` changes `backdrop`, from 0 to 1. */
static inline float colour_contrast(Colour colour, Colour backdrop) {
    float most = 0;
    for (int i = 0; i < 3; i++)
        most = fz_max(most, fabsf(colour.rgb[i] - backdrop.rgb[i]));
    return most * colour.alpha;
}

#define WHITE ((Colour){{1, 1, 1}, 1})

#endif
