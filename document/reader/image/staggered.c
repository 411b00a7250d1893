/* An X-Y cut of the letters' boxes: into bands, and a band of several lines into blocks. */
#include "document/reader/image/staggered.h"

#include <stdbool.h>
#include <stdlib.h>

enum { MAX_BLOCKS = 200 };
typedef enum { ACROSS, DOWN } Axis;

typedef struct {
    int start[2], end[2]; /* by axis */
} Letter;

/* Letters that follow each other along an axis without a gap. */
typedef struct {
    Letter *letters;
    size_t count;
    int start, end;
} Run;

static int by_left(const void *a, const void *b) {
    return ((const Letter *)a)->start[ACROSS] - ((const Letter *)b)->start[ACROSS];
}

static int by_top(const void *a, const void *b) {
    return ((const Letter *)a)->start[DOWN] - ((const Letter *)b)->start[DOWN];
}

static void sort(Run run, Axis axis) {
    qsort(run.letters, run.count, sizeof(Letter), axis == ACROSS ? by_left : by_top);
}

/* Takes the first run off `rest`, which is sorted along the axis and not empty. */
static Run take_run(Run *rest, Axis axis, int min_gap) {
    Run run = {rest->letters, 1, rest->letters->start[axis], rest->letters->end[axis]};
    for (; run.count < rest->count && run.letters[run.count].start[axis] < run.end + min_gap;
         run.count++)
        run.end = L_MAX(run.end, run.letters[run.count].end[axis]);
    rest->letters += run.count;
    rest->count -= run.count;
    return run;
}

/* Whether some letter lies well above another. The band is sorted from the top. */
static bool has_several_lines(Run band, int letter_height) {
    int lowest_top = band.letters[band.count - 1].start[DOWN];
    for (size_t i = 0; i < band.count; i++)
        if (lowest_top - band.letters[i].end[DOWN] > 2 * letter_height / 3)
            return true;
    return false;
}

static void add_blocks(Run band, int top, int bottom, int letter_height, int width, BOXA *blocks) {
    sort(band, ACROSS);
    for (int left = 0, right; band.count > 0; left = right) {
        Run block = take_run(&band, ACROSS, 3 * letter_height);
        right = band.count > 0 ? (block.end + band.letters->start[ACROSS]) / 2 : width;
        if (right - left < width)
            boxaAddBox(blocks, boxCreate(left, top, right - left, bottom - top), L_INSERT);
    }
}

BOXA *find_staggered_blocks(PIX *ink, int letter_height) {
    BOXA *marks = pixConnCompBB(ink, 8);
    Letter *letters = marks ? calloc(boxaGetCount(marks) + 1, sizeof *letters) : NULL;
    BOXA *blocks = letters ? boxaCreate(0) : NULL;
    Run page = {.letters = letters};
    for (int i = 0; blocks && i < boxaGetCount(marks); i++) {
        int x, y, width, height;
        boxaGetBoxGeometry(marks, i, &x, &y, &width, &height);
        /* Without their tips, letters of close lines do not overlap. */
        if (5 * height >= 2 * letter_height && height <= 6 * letter_height)
            letters[page.count++] =
                (Letter){{x, y + height / 8}, {x + width, y + height - height / 8}};
    }
    if (page.count > 0)
        sort(page, DOWN);
    for (int top = 0; page.count > 0 && boxaGetCount(blocks) < MAX_BLOCKS;) {
        Run band = take_run(&page, DOWN, letter_height / 3);
        int bottom =
            page.count > 0 ? (band.end + page.letters->start[DOWN]) / 2 : pixGetHeight(ink);
        /* No gap between lines crosses a band, so its lines are out of step if it has several. */
        if (has_several_lines(band, letter_height))
            add_blocks(band, L_MAX(top, band.start - letter_height),
                       L_MIN(bottom, band.end + letter_height), letter_height, pixGetWidth(ink),
                       blocks);
        top = bottom;
    }
    free(letters);
    boxaDestroy(&marks);
    return blocks;
}
