/* Size, direction and skew of writing, from its connected components and projections. */
#include "document/reader/image/geometry.h"

#include <math.h>

enum { MIN_LETTER_HEIGHT = 4, MAX_LETTER_HEIGHT = 600 };

int letter_height(PIX *ink) {
    /* Weighted by height, so that specks and the pieces of broken letters count for little. */
    long weights[MAX_LETTER_HEIGHT + 1] = {0}, total = 0;
    BOXA *marks = pixConnCompBB(ink, 8);
    for (int i = 0; marks && i < boxaGetCount(marks); i++) {
        int width, height;
        boxaGetBoxGeometry(marks, i, NULL, NULL, &width, &height);
        if (height >= MIN_LETTER_HEIGHT && height <= MAX_LETTER_HEIGHT && width <= 8 * height &&
            height <= 5 * width) {
            weights[height] += height;
            total += height;
        }
    }
    boxaDestroy(&marks);
    int height = 0;
    for (long below = 0; 2 * (below += weights[height]) < total;)
        height++;
    return height;
}

bool is_texture(PIX *ink) {
    static const float MAX_INK_OF_WRITING = 0.3F, MIN_PIXELS = 5e5F;
    float share = 0;
    pixForegroundFraction(ink, &share);
    return share > MAX_INK_OF_WRITING && (float)pixGetWidth(ink) * pixGetHeight(ink) > MIN_PIXELS;
}

static int count_after_closing(PIX *ink, int width, int height) {
    PIX *closed = pixCloseBrick(NULL, ink, width, height);
    int count = 0;
    pixCountConnComp(closed, 8, &count);
    pixDestroy(&closed);
    return count;
}

/* A letter is nearer to its neighbours in the line than to those in other lines. */
bool lies_sideways(PIX *ink, int letter_height) {
    int gap = L_MAX(letter_height / 2, 2);
    return 1.3 * count_after_closing(ink, 1, gap) < count_after_closing(ink, gap, 1);
}

float find_skew(PIX *ink) {
    static const float MAX_SKEW = 30, MIN_SKEW = 0.2F, MIN_CONFIDENCE = 2;
    float degrees = 0, confidence = 0;
    if (pixFindSkewSweepAndSearchScorePivot(ink, &degrees, &confidence, NULL, 4, 2, 0, MAX_SKEW, 1,
                                            0.05F, L_SHEAR_ABOUT_CENTER))
        return 0;
    return confidence >= MIN_CONFIDENCE && fabsf(degrees) >= MIN_SKEW ? degrees : 0;
}

BOX *densest_strip(PIX *ink, int letter_height) {
    enum { STRIP_LETTER_HEIGHTS = 8 };
    int strip = STRIP_LETTER_HEIGHTS * letter_height, best = 0;
    float most = 0;
    NUMA *counts = numaMakeConstant(0, pixGetHeight(ink) / letter_height + 1);
    BOXA *marks = pixConnCompBB(ink, 8);
    for (int i = 0; marks && counts && i < boxaGetCount(marks); i++) {
        int y, height;
        boxaGetBoxGeometry(marks, i, NULL, &y, NULL, &height);
        if (2 * height > letter_height && height < 2 * letter_height)
            numaShiftValue(counts, (y + height / 2) / letter_height, 1);
    }
    for (int first = 0; counts && first < numaGetCount(counts); first++) {
        float count = 0;
        numaGetSumOnInterval(counts, first, first + STRIP_LETTER_HEIGHTS - 1, &count);
        if (count > most) {
            most = count;
            best = first;
        }
    }
    boxaDestroy(&marks);
    numaDestroy(&counts);
    return boxCreate(0, L_MAX(best - 1, 0) * letter_height, pixGetWidth(ink),
                     strip + 2 * letter_height);
}
