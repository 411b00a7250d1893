/* Finds the parts of a page that may hold writing but have no usable text. */
#include "document/reader/pdf/ocr/regions.h"

#define MAX_STAMP_GLYPHS 100 /* a scan may have this much text, as from the scanner or a fax */
#define MAX_MERGED_PICTURES 256
#define MIN_RUN_LETTERS 3
#define MAX_LOGO_LETTERS 60
/* In points. */
#define MIN_PICTURE_HEIGHT 5.0f
#define MAX_BODY_LETTER_SIZE 32.0f
#define MAX_LABEL_DISTANCE 40.0f
/* Shares of the page. */
#define MIN_SCAN_AREA (1.0f / 3)
#define MIN_INSET_AREA 0.12f
#define MAX_LOGO_AREA 0.05f
#define MIN_BANNER_WIDTH 0.55f
#define HEADER_END 0.18f
#define FOOTER_START 0.88f

typedef struct {
    const Content *content;
    Grid *grid;
    const Frame *frame;
    Buffer *regions;
    size_t glyphs; /* that are read */
} Search;

static size_t count_glyphs(Grid *grid, fz_rect box, GlyphState state) {
    size_t count = 0;
    for (size_t i = grid_find(grid, box); i-- > 0;)
        count += grid->found[i]->state == state;
    return count;
}

static float share_of_page(const Search *search, fz_rect box) {
    return rect_area(box) / rect_area(search->content->bounds);
}

static bool is_in_margin(const Search *search, fz_rect box) {
    box = fz_transform_rect(box, search->frame->from_page);
    float middle = rect_centre(box).y / search->frame->height;
    return middle < HEADER_END || middle > FOOTER_START;
}

/* Whether the box stands in a line of text, after a label such as "Invoice number:". */
static bool follows_label(const Search *search, fz_rect box) {
    Grid *grid = search->grid;
    for (size_t i = grid_find(grid, fz_expand_rect(box, MAX_LABEL_DISTANCE)); i-- > 0;) {
        const Glyph *glyph = grid->found[i];
        fz_point offset = glyph_offset(glyph, rect_centre(box));
        if (glyph_is_read(glyph) && offset.x > 0 && offset.y > 0 &&
            offset.y < CAP_HEIGHT * glyph->size &&
            fz_min(rect_width(box), rect_height(box)) < 2 * glyph->size)
            return true;
    }
    return false;
}

/* Whether two pictures are strips or tiles of one, or layers of a compressed scan. */
static bool belong_together(const Region *a, const Region *b) {
    return rect_area(fz_intersect_rect(fz_expand_rect(a->box, 1), b->box)) > 0;
}

static void merge_pictures(Region *into, const Region *other) {
    into->box = fz_union_rect(into->box, other->box);
    into->resolution = fz_max(into->resolution, other->resolution);
}

static void collect_pictures(const Search *search) {
    const Paint *paints = ITEMS(search->content->paints, Paint);
    for (size_t i = 0; i < COUNT(search->content->paints, Paint); i++) {
        const Paint *paint = &paints[i];
        /* A few stretched pixels are a tint or a rule. */
        if (paint->kind != PAINT_PICTURE || paint->resolution < 0.4f || paint->colour.alpha < 0.5f)
            continue;
        Region picture = {REGION_PICTURE, paint->box, paint->resolution};
        Region *regions = ITEMS(*search->regions, Region);
        size_t count = COUNT(*search->regions, Region), j = count;
        while (j > 0 && count - j < MAX_MERGED_PICTURES &&
               !belong_together(&regions[j - 1], &picture))
            j--;
        if (j > 0 && belong_together(&regions[j - 1], &picture))
            merge_pictures(&regions[j - 1], &picture);
        else
            buffer_add(search->regions, &picture, sizeof picture);
    }
}

static bool may_hold_writing(const Search *search, fz_rect box) {
    fz_rect upright = fz_transform_rect(box, search->frame->from_page);
    float width = rect_width(upright), height = rect_height(upright);
    size_t layered = count_glyphs(search->grid, box, GLYPH_OCR_LAYER);
    bool is_small = share_of_page(search, box) <= MAX_LOGO_AREA;
    if (fz_min(width, height) < MIN_PICTURE_HEIGHT || layered >= (is_small ? 1 : MIN_LAYER_GLYPHS))
        return false;
    if (!is_small || search->glyphs == 0)
        return true;
    if (width < 1.5f * height || count_glyphs(search->grid, box, GLYPH_VISIBLE) > 0)
        return false;
    return !is_in_margin(search, box) || width >= MIN_BANNER_WIDTH * search->frame->width ||
           follows_label(search, box);
}

static void find_pictures(const Search *search) {
    collect_pictures(search);
    Region *regions = ITEMS(*search->regions, Region);
    size_t kept = 0;
    for (size_t i = 0; i < COUNT(*search->regions, Region); i++) {
        Region region = regions[i];
        if (!may_hold_writing(search, region.box))
            continue;
        if (share_of_page(search, region.box) >= MIN_INSET_AREA &&
            count_glyphs(search->grid, region.box, GLYPH_VISIBLE) == 0)
            region.kind = REGION_INSET;
        regions[kept++] = region;
    }
    buffer_truncate(search->regions, kept * sizeof(Region));
}

/* Figures that are drawn one after another, side by side. */
typedef struct {
    fz_rect box;
    float size;  /* of its largest letter */
    int letters; /* that differ in size from the one before: a dotted line has none */
} FigureRun;

static float longer_side(fz_rect box) {
    return fz_max(rect_width(box), rect_height(box));
}

static FigureRun next_run(const Content *content, size_t *at) {
    const Figure *figures = ITEMS(content->figures, Figure);
    FigureRun run = {figures[*at].box, 0, 0};
    fz_rect last = {0};
    for (; *at < COUNT(content->figures, Figure); ++*at) {
        fz_rect box = figures[*at].box;
        float size = fz_max(run.size, longer_side(box));
        fz_rect joined = fz_union_rect(run.box, box);
        if (run.size > 0 && (fz_min(rect_width(joined), rect_height(joined)) > 1.8f * size ||
                             longer_side(joined) - longer_side(run.box) > 2.5f * size))
            break;
        run.letters += figures[*at].kind == FIGURE_LETTER &&
                       (fabsf(rect_width(box) - rect_width(last)) > 0.02f ||
                        fabsf(rect_height(box) - rect_height(last)) > 0.02f);
        run.box = joined;
        run.size = size;
        last = box;
    }
    return run;
}

static bool is_like_text(const Search *search, FigureRun run, int least_letters) {
    return run.letters >= least_letters &&
           (least_letters < MIN_RUN_LETTERS || longer_side(run.box) >= 1.5f * run.size) &&
           count_glyphs(search->grid, run.box, GLYPH_VISIBLE) == 0 &&
           count_glyphs(search->grid, run.box, GLYPH_OCR_LAYER) == 0;
}

/* A few letters are a logo, unless they are of the body's size and stand in the body. Once there
 * is text as curves, single letters are read too. */
static void find_curves(const Search *search) {
    size_t count = COUNT(search->content->figures, Figure);
    int letters = 0;
    bool has_text = false;
    for (size_t at = 0; at < count && !has_text;) {
        FigureRun run = next_run(search->content, &at);
        if (!is_like_text(search, run, MIN_RUN_LETTERS))
            continue;
        letters += run.letters;
        has_text = letters > MAX_LOGO_LETTERS || search->glyphs <= MAX_STAMP_GLYPHS / 2 ||
                   (run.size <= MAX_BODY_LETTER_SIZE &&
                    (!is_in_margin(search, run.box) || follows_label(search, run.box)));
    }
    for (size_t at = 0; at < count && has_text;) {
        FigureRun run = next_run(search->content, &at);
        Region region = {REGION_CURVES, fz_expand_rect(run.box, run.size * 0.6f), 0};
        if (is_like_text(search, run, 1))
            buffer_add(search->regions, &region, sizeof region);
    }
}

static void find_unreadable_glyphs(const Search *search) {
    const Glyph *glyphs = ITEMS(search->content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(search->content->glyphs, Glyph); i++) {
        Region region = {REGION_GLYPHS, glyphs[i].box, 0};
        if (glyphs[i].state == GLYPH_UNREADABLE) {
            region.box = fz_expand_rect(region.box, 0.35f * glyphs[i].size);
            buffer_add(search->regions, &region, sizeof region);
        }
    }
}

/* Replaces the regions with the whole page if that has next to no text. */
static void find_scan(const Search *search) {
    const Region *regions = ITEMS(*search->regions, Region);
    Region scan = {REGION_SCAN, search->content->bounds, 0};
    float area = 0;
    bool has_drawings = false;
    for (size_t i = 0; i < COUNT(*search->regions, Region); i++) {
        if (regions[i].kind == REGION_GLYPHS)
            return;
        has_drawings |= regions[i].kind == REGION_CURVES;
        area += regions[i].kind == REGION_CURVES ? 0 : share_of_page(search, regions[i].box);
        scan.resolution = fz_max(scan.resolution, regions[i].resolution);
    }
    if (search->glyphs == 0 ? search->regions->length == 0
                            : search->glyphs > MAX_STAMP_GLYPHS || area < MIN_SCAN_AREA)
        return;
    scan.resolution = has_drawings ? 0 : scan.resolution;
    buffer_truncate(search->regions, 0);
    buffer_add(search->regions, &scan, sizeof scan);
}

void regions_find(fz_context *context, const Content *content, Grid *grid, const Frame *frame,
                  Buffer *regions) {
    Search search = {content, grid, frame, regions, 0};
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++)
        search.glyphs += glyph_is_read(&ITEMS(content->glyphs, Glyph)[i]);
    find_pictures(&search);
    find_curves(&search);
    find_unreadable_glyphs(&search);
    find_scan(&search);
    require_buffer(context, regions);
}
