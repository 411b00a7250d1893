/* Corrections of a picture's tones, by morphology. */
#include "document/reader/image/prepare.h"

/* Ink and paper that differ by less are noise. */
enum { MIN_CONTRAST = 24 };

/* The level midway between Otsu's two classes; 0 if the picture is blank. */
static int ink_threshold(PIX *grey) {
    int threshold = 0, dark = 0, light = 0;
    pixSplitDistributionFgBg(grey, 0, pix_longest_side(grey) > 1000 ? 2 : 1, &threshold, &dark,
                             &light, NULL);
    return light - dark < MIN_CONTRAST ? 0 : (dark + light + 1) / 2;
}

PIX *find_ink(PIX *grey) {
    return grey ? pixThresholdToBinary(grey, ink_threshold(grey)) : NULL;
}

/* The holes in `dark`, except those that are wide and full like a table's cell or a sheet. */
static PIX *letter_shaped_holes(PIX *dark, int unit) {
    PIX *holes = pixHolesByFilling(dark, 4);
    PIXA *parts = NULL;
    BOXA *boxes = pixConnComp(holes, &parts, 4);
    for (int i = 0; boxes && i < boxaGetCount(boxes); i++) {
        int x, y, width, height;
        boxaGetBoxGeometry(boxes, i, &x, &y, &width, &height);
        if (L_MIN(width, height) <= 2 * unit)
            continue;
        PIX *part = pixaGetPix(parts, i, L_CLONE);
        float filled = 0;
        pixForegroundFraction(part, &filled);
        if (filled > 0.7F || L_MIN(width, height) > 50 * unit)
            pixRasterop(holes, x, y, width, height, PIX_SUBTRACT, part, 0, 0);
        pixDestroy(&part);
    }
    boxaDestroy(&boxes);
    pixaDestroy(&parts);
    return holes;
}

/* `area` is a mask whose corner is at (x, y). The ragged edge of a shadow has holes too, but they
 * are hardly lighter than the threshold. */
static bool has_light_letters(PIX *grey, PIX *holes, PIX *area, int x, int y, int threshold) {
    enum { MIN_LETTERS = 3, MIN_LETTER_SIZE = 6 };
    PIX *letters = pixCopy(NULL, area);
    if (!letters)
        return false;
    pixRasterop(letters, 0, 0, pixGetWidth(area), pixGetHeight(area), PIX_SRC & PIX_DST, holes, x,
                y);
    pix_replace(&letters, pixSelectBySize(letters, MIN_LETTER_SIZE, MIN_LETTER_SIZE, 8,
                                          L_SELECT_IF_EITHER, L_SELECT_IF_GTE, NULL));
    int count = 0, letter_pixels = 0, area_pixels = 0;
    float brightness = 0;
    pixCountConnComp(letters, 8, &count);
    pixCountPixels(letters, &letter_pixels, NULL);
    pixCountPixels(area, &area_pixels, NULL);
    if (count >= MIN_LETTERS)
        pixGetAverageMasked(grey, letters, x, y, 1, L_MEAN_ABSVAL, &brightness);
    pixDestroy(&letters);
    return letter_pixels < 0.4 * area_pixels && brightness > threshold + MIN_CONTRAST;
}

void invert_light_text(PIX **grey) {
    if (!*grey)
        return;
    int threshold = ink_threshold(*grey), unit = L_MAX(pix_longest_side(*grey) / 200, 6);
    PIX *solid = pixThresholdToBinary(*grey, threshold);
    PIX *holes = letter_shaped_holes(solid, unit), *inverse = NULL;
    pixOr(solid, solid, holes);
    pix_replace(&solid, pixOpenCompBrick(NULL, solid, 6 * unit, unit));
    PIXA *areas = NULL;
    BOXA *boxes = pixConnComp(solid, &areas, 4);
    for (int i = 0; boxes && i < boxaGetCount(boxes); i++) {
        int x, y;
        boxaGetBoxGeometry(boxes, i, &x, &y, NULL, NULL);
        PIX *area = pixaGetPix(areas, i, L_CLONE);
        if (has_light_letters(*grey, holes, area, x, y, threshold)) {
            BOX *box = boxaGetBox(boxes, i, L_CLONE);
            pix_replace(&inverse, pixClipRectangle(*grey, box, NULL));
            pixInvert(inverse, inverse);
            /* Most of the area is its ground, which becomes white. */
            float ground = 255;
            pixGetRankValueMasked(inverse, area, 0, 0, 1, 0.5F, &ground, NULL);
            pixGammaTRC(inverse, inverse, 1, 0, (int)ground);
            pixCombineMaskedGeneral(*grey, inverse, area, x, y);
            boxDestroy(&box);
        }
        pixDestroy(&area);
    }
    if (!boxes)
        pixDestroy(grey);
    boxaDestroy(&boxes);
    pixaDestroy(&areas);
    pixDestroy(&inverse);
    pixDestroy(&holes);
    pixDestroy(&solid);
}

/* The paper is what is left when strokes up to CLOSING tiles wide are closed over. Tiles are
 * averaged, since sharpening leaves halos that are brighter than the paper. */
static PIX *paper_brightness(PIX *grey) {
    enum { TILES = 400, MIN_TILE = 4, CLOSING = 9 };
    int width = pixGetWidth(grey), height = pixGetHeight(grey);
    int tile = L_MAX(pix_longest_side(grey) / TILES, MIN_TILE);
    PIX *paper = pixScaleAreaMapToSize(grey, L_MAX(width / tile, 2), L_MAX(height / tile, 2));
    pix_replace(&paper, pixCloseGray(paper, CLOSING, CLOSING));
    pix_replace(&paper, pixScaleToSize(paper, width, height));
    return paper;
}

void flatten_light(PIX **grey) {
    enum { DARKEST_PAPER = 48 };
    PIX *paper = *grey ? paper_brightness(*grey) : NULL;
    if (!paper) {
        pixDestroy(grey);
        return;
    }
    int width = pixGetWidth(*grey), height = pixGetHeight(*grey);
    for (int y = 0; y < height; y++) {
        l_uint32 *row = pixGetData(*grey) + (size_t)y * pixGetWpl(*grey);
        l_uint32 *paper_row = pixGetData(paper) + (size_t)y * pixGetWpl(paper);
        for (int x = 0; x < width; x++) {
            int level = GET_DATA_BYTE(row, x), white = GET_DATA_BYTE(paper_row, x);
            int darkness = 255 * L_MAX(white - level, 0) / L_MAX(white, DARKEST_PAPER);
            SET_DATA_BYTE(row, x, 255 - darkness);
        }
    }
    pixDestroy(&paper);
}

static bool is_speckled(PIX *grey) {
    enum { MAX_SPECK_SIZE = 2, MAX_PIXELS_A_SPECK = 300 };
    PIX *ink = find_ink(grey);
    BOXA *marks = pixConnCompBB(ink, 4);
    BOXA *specks = boxaSelectBySize(marks, MAX_SPECK_SIZE, MAX_SPECK_SIZE, L_SELECT_IF_BOTH,
                                    L_SELECT_IF_LTE, NULL);
    /* The dots of small print are specks too, but fewer than its letters. */
    bool speckled = specks && 2 * boxaGetCount(specks) > boxaGetCount(marks) &&
                    (double)boxaGetCount(specks) * MAX_PIXELS_A_SPECK >
                        (double)pixGetWidth(grey) * pixGetHeight(grey);
    boxaDestroy(&specks);
    boxaDestroy(&marks);
    pixDestroy(&ink);
    return speckled;
}

void smooth_speckle(PIX **grey) {
    if (!is_speckled(*grey))
        return;
    for (int pass = 0; pass < 2; pass++)
        pix_replace(grey, pixBlockconv(*grey, 1, 1));
    flatten_light(grey);
}

void remove_rules(PIX **grey, int letter_height) {
    int thickness = L_MAX(letter_height / 3, 4);
    PIX *ink = find_ink(*grey);
    PIX *rules = pixOpenCompBrick(NULL, ink, 5 * letter_height, 1);
    PIX *upright = pixOpenCompBrick(NULL, ink, 1, 5 * letter_height / 2);
    /* Bands and the strokes of headlines are long too, but thick. */
    PIX *thick = pixOpenBrick(NULL, ink, thickness, thickness);
    pix_replace(&thick, pixDilateBrick(NULL, thick, thickness, thickness));
    pixOr(rules, rules, upright);
    pixSubtract(rules, rules, thick);
    pix_replace(&rules, pixDilateBrick(NULL, rules, 3, 3));
    if (!rules || !upright || !thick || pixSetMasked(*grey, rules, 255))
        pixDestroy(grey);
    pixDestroy(&thick);
    pixDestroy(&upright);
    pixDestroy(&rules);
    pixDestroy(&ink);
}

void darken_faint_print(PIX *grey) {
    static const float GAMMA = 0.55F;
    pixGammaTRC(grey, grey, GAMMA, 0, 255);
}
