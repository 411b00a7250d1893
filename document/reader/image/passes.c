/* Chooses the parts of a picture that each run of Tesseract is given. */
#include "document/reader/image/passes.h"

#include <math.h>

#include "document/reader/image/prepare.h"
#include "document/reader/image/staggered.h"

static bool read_block(PIX *grey, BOX *box, Arena *texts, Reading *reading, Error *error) {
    PIX *block = pixClipRectangle(grey, box, NULL);
    pix_replace(&block, pixAddBorder(block, MARGIN, 255));
    size_t first = reading_count(reading);
    bool done = block ? tesseract_read(block, texts, reading, error) : fail_memory(error);
    int x, y;
    boxGetGeometry(box, &x, &y, NULL, NULL);
    for (size_t i = first; i < reading_count(reading); i++)
        move_word(reading_words(reading) + i, x - MARGIN, y - MARGIN, 1);
    pixDestroy(&block);
    return done;
}

bool read_first_pass(PIX *grey, int letter_height, Arena *texts, Reading *reading, Error *error) {
    PIX *ink = find_ink(grey), *rest = pixCopy(NULL, grey);
    BOXA *blocks = find_staggered_blocks(ink, letter_height);
    bool done = (blocks && rest) || fail_memory(error);
    for (int i = 0; done && i < boxaGetCount(blocks); i++) {
        BOX *box = boxaGetBox(blocks, i, L_CLONE);
        done = read_block(grey, box, texts, reading, error);
        pixSetInRect(rest, box);
        boxDestroy(&box);
    }
    done = done && tesseract_read(rest, texts, reading, error);
    boxaDestroy(&blocks);
    pixDestroy(&rest);
    pixDestroy(&ink);
    return done;
}

/* Whitens each line that was read, from its first word to its last. */
static void erase_lines(PIX *grey, const Reading *reading) {
    const PlacedWord *words = reading_words(reading);
    for (size_t i = 0, count = reading_count(reading); i < count;) {
        PlacedWord line = words[i];
        for (; i < count && words[i].baseline == line.baseline; i++) {
            line.x0 = fminf(line.x0, words[i].x0);
            line.y0 = fminf(line.y0, words[i].y0);
            line.x1 = fmaxf(line.x1, words[i].x1);
            line.y1 = fmaxf(line.y1, words[i].y1);
        }
        pixRasterop(grey, line.x0 - 2, line.y0 - 2, line.x1 - line.x0 + 4, line.y1 - line.y0 + 4,
                    PIX_SET, NULL, 0, 0);
    }
}

bool read_remaining_lines(PIX *grey, Arena *texts, Reading *reading, Error *error) {
    enum { MAX_PASSES = 2 };
    bool done = true;
    for (size_t pass = 0, before = 0; pass < MAX_PASSES && done && reading_count(reading) > before;
         pass++) {
        before = reading_count(reading);
        erase_lines(grey, reading);
        Reading rest = {0};
        done = tesseract_read(grey, texts, &rest, error);
        reading_add_certain_lines(reading, &rest);
        buffer_free(&rest.words);
    }
    return done && (!reading->words.failed || fail_memory(error));
}
