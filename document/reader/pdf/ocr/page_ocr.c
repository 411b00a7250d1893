/* Renders the regions of a page that have no usable text, without the text that was read, and
 * passes them to OCR. */
#include "document/reader/pdf/ocr/page_ocr.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "document/reader/pdf/content/fonts.h"
#include "document/reader/pdf/content/raster.h"

/* In pixels a point. */
#define DRAWING_RESOLUTION (300.0f / 72)
#define MAX_RESOLUTION (400.0f / 72)
#define MAX_PIXELS 25e6f
#define MAX_SIDE 30000.0f
#define MIN_EDGE_LEVELS 32
#define MIN_WRITING_ROWS 4
#define MIN_ROW_EDGES 6
#define MAX_EDGE_DISTANCE 24.0f /* in points */
#define MIN_SCAN_WORDS 8        /* in a part of a page, for it to count as a scan */
/* For words in a picture that may as well be a photograph or an ornament. */
#define MIN_PICTURE_CONFIDENCE 0.6f

/* Regions that are rendered and recognised together. */
typedef struct {
    const Region *regions;
    size_t count;
    fz_matrix to_pixels;
    float scale;
} Batch;

static bool is_not_unreadable(const Glyph *glyph) {
    return glyph->state != GLYPH_UNREADABLE;
}

static bool may_turn(const Region *region) {
    return region->kind == REGION_SCAN || region->kind == REGION_INSET;
}

static fz_irect pixels_of(const Batch *batch, fz_rect box) {
    return fz_round_rect(fz_transform_rect(box, batch->to_pixels));
}

static void keep_only_regions(fz_context *context, PageOcr *ocr, const Batch *batch) {
    fz_pixmap *whole = ocr->pixmap;
    ocr->pixmap = fz_new_pixmap_with_bbox(context, fz_device_gray(context),
                                          fz_pixmap_bbox(context, whole), NULL, 0);
    fz_clear_pixmap_with_value(context, ocr->pixmap, 255);
    for (size_t i = 0; i < batch->count; i++) {
        fz_irect area = fz_intersect_irect(pixels_of(batch, batch->regions[i].box),
                                           fz_pixmap_bbox(context, whole));
        for (int y = area.y0; y < area.y1 && area.x0 < area.x1; y++) {
            ptrdiff_t at = (y - whole->y) * whole->stride + area.x0 - whole->x;
            memcpy(ocr->pixmap->samples + at, whole->samples + at, (size_t)(area.x1 - area.x0));
        }
    }
    fz_drop_pixmap(context, whole);
}

/* Whitens what annotations erase, and the ink that an OCR layer has accounted for. */
static void erase_areas(fz_context *context, fz_pixmap *pixmap, const Content *content,
                        const Batch *batch) {
    for (size_t i = 0; i < COUNT(content->erasures, fz_rect); i++)
        fz_clear_pixmap_rect_with_value(context, pixmap, 255,
                                        pixels_of(batch, ITEMS(content->erasures, fz_rect)[i]));
    const Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++)
        if (glyphs[i].state == GLYPH_OCR_LAYER)
            fz_clear_pixmap_rect_with_value(
                context, pixmap, 255,
                pixels_of(batch, fz_expand_rect(glyphs[i].box, 0.4f * glyphs[i].size)));
}

/* Pictures alone are rendered at their own resolution, since OCR scales them better. */
static void render_batch(fz_context *context, PageOcr *ocr, const Content *content, Batch *batch) {
    fz_rect box = fz_empty_rect;
    float scale = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Region *region = &batch->regions[i];
        box = fz_union_rect(box, region->box);
        scale = fz_max(scale, region->resolution > 0 ? region->resolution : DRAWING_RESOLUTION);
    }
    box = fz_transform_rect(fz_intersect_rect(box, content->bounds), ocr->frame.from_page);
    scale = fz_min(fz_min(scale, MAX_RESOLUTION), sqrtf(MAX_PIXELS / fz_max(rect_area(box), 1)));
    batch->scale = fz_min(scale, MAX_SIDE / fz_max(rect_width(box), rect_height(box)));
    fz_matrix zoom = fz_scale(batch->scale, batch->scale);
    batch->to_pixels = fz_concat(ocr->frame.from_page, zoom);
    fz_drop_pixmap(context, ocr->pixmap);
    ocr->pixmap = NULL;
    ocr->pixmap = raster_render(context, content, batch->to_pixels,
                                fz_round_rect(fz_transform_rect(box, zoom)),
                                fz_device_gray(context), is_not_unreadable);
    if (batch->count > 1)
        keep_only_regions(context, ocr, batch);
    erase_areas(context, ocr->pixmap, content, batch);
}

/* The sum of the places of a row's sharp edges, if several of them lie close together; or 0. */
static long row_signature(const unsigned char *row, int width, int reach) {
    long sum = 0;
    int edges = 0, most = 0, sign = 0, last = 0;
    for (int x = 3; x < width; x++) {
        int step = row[x] - row[x - 3];
        if (abs(step) >= MIN_EDGE_LEVELS && step * sign <= 0) {
            edges = x - last <= reach ? edges + 1 : 1;
            most = fz_maxi(most, edges);
            sign = step;
            sum += last = x;
        }
    }
    return most >= MIN_ROW_EDGES ? sum : 0;
}

/* Whether rows in succession cross close edges that change from one to the next. Tints, blank
 * paper, the rules of tables and bar codes have none. */
static bool has_marks(const fz_pixmap *pixmap, float scale) {
    int changes = 0, reach = (int)fz_max(MAX_EDGE_DISTANCE * scale, (float)pixmap->w / 40);
    long previous = 0;
    for (int y = 0; y < pixmap->h && changes < MIN_WRITING_ROWS; y++) {
        long signature = row_signature(pixmap->samples + y * pixmap->stride, pixmap->w, reach);
        changes = signature ? changes + (signature != previous) : 0;
        previous = signature;
    }
    return changes >= MIN_WRITING_ROWS;
}

static void free_recognition(Recognition *recognition) {
    buffer_free(&recognition->words);
    arena_free(&recognition->texts);
    *recognition = (Recognition){0};
}

/* NULL after setting the problem. */
static const Recognition *recognise(PageOcr *ocr, const Batch *batch) {
    const fz_pixmap *pixmap = ocr->pixmap;
    OcrCache *cache = ocr->cache;
    unsigned char digest[16];
    fz_md5 md5;
    fz_md5_init(&md5);
    fz_md5_update_int64(&md5, 2 * (int64_t)pixmap->w + may_turn(batch->regions));
    fz_md5_update(&md5, pixmap->samples, (size_t)pixmap->h * (size_t)pixmap->stride);
    fz_md5_final(&md5, digest);
    for (size_t i = 0; i < MAX_CACHED_RECOGNITIONS; i++)
        if (memcmp(cache->entries[i].digest, digest, sizeof digest) == 0)
            return &cache->entries[i].recognition;
    GreyImage image = {pixmap->samples, pixmap->w, pixmap->h, (int)pixmap->stride,
                       (int)lroundf(batch->scale * 72)};
    Recognition recognition = {0};
    if (!ocr_recognise(image, ocr->options->ocr_language, may_turn(batch->regions), &recognition,
                       &ocr->problem)) {
        free_recognition(&recognition);
        return NULL;
    }
    size_t slot = cache->count++ % MAX_CACHED_RECOGNITIONS;
    free_recognition(&cache->entries[slot].recognition);
    memcpy(cache->entries[slot].digest, digest, sizeof digest);
    cache->entries[slot].recognition = recognition;
    return &cache->entries[slot].recognition;
}

/* From the pixels of the upright picture to the page. */
static fz_matrix recognition_to_page(const PageOcr *ocr, const Batch *batch,
                                     const Recognition *recognition) {
    const fz_pixmap *pixmap = ocr->pixmap;
    fz_rect area = {(float)pixmap->x, (float)pixmap->y, (float)(pixmap->x + pixmap->w),
                    (float)(pixmap->y + pixmap->h)};
    return fz_invert_matrix(
        fz_concat(batch->to_pixels, frame_of(area, recognition->rotation).from_page));
}

static bool word_has(const PlacedWord *word, int32_t code) {
    for (size_t at = 0; at < word->length;)
        if (u_tolower(utf8_next(word->text, word->length, &at)) == u_tolower(code))
            return true;
    return false;
}

/* Compares each word with what the fonts say of the unreadable glyphs under it. A digit that
 * differs weighs more, since a map may be wrong in its digits alone. */
static void vote_on_fonts(Grid *grid, const Recognition *recognition, fz_matrix to_page) {
    for (size_t i = 0; i < COUNT(recognition->words, PlacedWord); i++) {
        const PlacedWord *word = &ITEMS(recognition->words, PlacedWord)[i];
        fz_rect box = fz_transform_rect(word_box(word), to_page);
        for (size_t j = grid_find(grid, box); j-- > 0;) {
            const Glyph *glyph = grid->found[j];
            if (glyph->state != GLYPH_UNREADABLE)
                continue;
            bool agrees = glyph->code && word_has(word, glyph->code);
            for (int votes = !agrees && u_isdigit(glyph->code) ? 10 : 1; votes > 0; votes--)
                font_add_ocr_vote(glyph->font, agrees);
        }
    }
}

static bool is_cleared(const Glyph *glyph) {
    return glyph->state == GLYPH_UNREADABLE && glyph->code && font_is_cleared(glyph->font) &&
           !font_has_unmapped_words(glyph->font);
}

static bool repeats_text(Grid *grid, const PlacedWord *word, fz_rect box) {
    size_t count = 0;
    for (size_t i = grid_find(grid, box); i-- > 0;)
        count += (glyph_is_read(grid->found[i]) && !grid->found[i]->is_watermark) ||
                 is_cleared(grid->found[i]);
    return 2 * count >= utf8_count(word->text, word->length);
}

static bool is_in_picture(const Batch *batch, fz_rect box) {
    for (size_t i = 0; i < batch->count && batch->regions[i].kind == REGION_PICTURE; i++)
        if (rect_has(batch->regions[i].box, rect_centre(box)))
            return true;
    return false;
}

/* The words of a slightly skewed inset keep their true boxes, and get level baselines. */
static void add_words(PageOcr *ocr, const Content *content, Grid *grid, const Batch *batch,
                      const Recognition *recognition, fz_matrix to_page) {
    float rotation = remainderf(ocr->frame.rotation + recognition->rotation, 360);
    Buffer *words = &ocr->words;
    const Frame *frame = &ocr->frame;
    if (batch->regions->kind == REGION_SCAN) {
        ocr->frame = frame_of(content->bounds, rotation < -45 ? rotation + 360 : rotation);
    } else if (fabsf(remainderf(recognition->rotation, 360)) > MAX_TILT) {
        if (ocr->turned_words.length == 0)
            ocr->turned_frame = frame_of(content->bounds, rotation);
        words = &ocr->turned_words;
        frame = &ocr->turned_frame;
    }
    fz_matrix to_frame = fz_concat(to_page, frame->from_page);
    for (size_t i = 0; i < COUNT(recognition->words, PlacedWord); i++) {
        PlacedWord word = ITEMS(recognition->words, PlacedWord)[i];
        fz_rect on_page = fz_transform_rect(word_box(&word), to_page);
        if (repeats_text(grid, &word, on_page) ||
            (word.confidence < MIN_PICTURE_CONFIDENCE && is_in_picture(batch, on_page) &&
             !strpbrk(word.text, "0123456789")))
            continue;
        word_set_box(&word, fz_transform_rect(word_box(&word), to_frame));
        word.baseline = fz_transform_point_xy(recognition->width / 2, word.baseline, to_frame).y;
        word.size /= batch->scale;
        word.text = arena_copy(&ocr->texts, word.text, word.length);
        words->failed |= !word.text;
        buffer_add(words, &word, sizeof word);
    }
}

static const char *describe(RegionKind kind) {
    switch (kind) {
    case REGION_SCAN:
        return "it is a picture or a drawing without text";
    case REGION_CURVES:
        return "some of its text is drawn as curves";
    case REGION_GLYPHS:
        return "a font's character map is missing or wrong";
    default:
        return "part of it is a picture";
    }
}

static void read_batch(fz_context *context, PageOcr *ocr, const Content *content, Grid *grid,
                       Batch batch) {
    RegionKind kind = batch.regions[batch.count - 1].kind;
    if (kind != REGION_GLYPHS || !ocr->options->no_ocr)
        render_batch(context, ocr, content, &batch);
    if (kind != REGION_GLYPHS && !has_marks(ocr->pixmap, batch.scale))
        return;
    ocr->is_scan |= kind == REGION_SCAN || ocr->options->no_ocr;
    if (ocr->options->no_ocr) {
        if (ocr->options->pages == EXTRACT_PAGES_TEXT)
            error_set(&ocr->problem, "%s, and %s", describe(kind),
                      OCR_ABSENCE ? OCR_ABSENCE : "OCR is off; turn it on");
        return;
    }
    const Recognition *recognition = recognise(ocr, &batch);
    if (!recognition)
        return;
    if (recognition->is_illegible || (kind == REGION_GLYPHS && recognition->words.length == 0))
        error_set(&ocr->problem,
                  "%s, and OCR could not read it; name its language, or get a better copy",
                  describe(kind));
    ocr->is_scan |=
        recognition->is_illegible ||
        (kind != REGION_PICTURE && COUNT(recognition->words, PlacedWord) >= MIN_SCAN_WORDS);
    fz_matrix to_page = recognition_to_page(ocr, &batch, recognition);
    vote_on_fonts(grid, recognition, to_page);
    add_words(ocr, content, grid, &batch, recognition, to_page);
}

static int compare_kinds(const void *left, const void *right) {
    return (int)((const Region *)left)->kind - (int)((const Region *)right)->kind;
}

/* OCR cannot help where a font has neither its shapes nor its characters in the file. */
static void hide_lost_glyphs(PageOcr *ocr, Content *content) {
    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++) {
        Glyph *glyph = &glyphs[i];
        if (glyph->state == GLYPH_UNREADABLE && font_is_substitute(glyph->font) &&
            font_has_unmapped_words(glyph->font)) {
            glyph->state = GLYPH_HIDDEN;
            error_set(&ocr->problem, "a font has no character map and is not embedded; ask for a "
                                     "copy with its fonts embedded");
        }
    }
}

static bool has_ocr_layer(const Content *content) {
    size_t count = COUNT(content->glyphs, Glyph), layered = 0;
    for (size_t i = 0; i < count; i++)
        layered += ITEMS(content->glyphs, Glyph)[i].state == GLYPH_OCR_LAYER;
    return layered >= MIN_LAYER_GLYPHS || 2 * layered > count;
}

void page_ocr_run(fz_context *context, PageOcr *ocr, Content *content, Grid *grid) {
    ocr->is_scan = has_ocr_layer(content);
    hide_lost_glyphs(ocr, content);
    regions_find(context, content, grid, &ocr->frame, &ocr->regions);
    Region *regions = ITEMS(ocr->regions, Region);
    size_t count = COUNT(ocr->regions, Region), turned = 0;
    if (count == 0)
        return;
    qsort(regions, count, sizeof *regions, compare_kinds);
    for (; turned < count && may_turn(&regions[turned]); turned++)
        read_batch(context, ocr, content, grid, (Batch){&regions[turned], .count = 1});
    if (turned < count)
        read_batch(context, ocr, content, grid, (Batch){&regions[turned], .count = count - turned});
    require_buffer(context, &ocr->words);
    require_buffer(context, &ocr->turned_words);
    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++)
        if (glyphs[i].state == GLYPH_UNREADABLE)
            glyphs[i].state = is_cleared(&glyphs[i]) ? GLYPH_VISIBLE : GLYPH_HIDDEN;
}

void page_ocr_free(fz_context *context, PageOcr *ocr) {
    buffer_free(&ocr->words);
    buffer_free(&ocr->turned_words);
    buffer_free(&ocr->regions);
    arena_free(&ocr->texts);
    fz_drop_pixmap(context, ocr->pixmap);
}

void ocr_cache_free(OcrCache *cache) {
    for (size_t i = 0; i < MAX_CACHED_RECOGNITIONS; i++)
        free_recognition(&cache->entries[i].recognition);
}
