/* The steps from placed words to text: lines, their order, and their written form. */
#include "document/layout/layout.h"

#include <math.h>

#include "document/layout/order.h"
#include "document/layout/text.h"

static const float MAX_PLACE = 1e7F, MIN_SIZE = 0.01F;

/* Not a number becomes the lower bound. */
static float bounded(float value, float low) {
    return fminf(fmaxf(value, low), MAX_PLACE);
}

/* Drops empty words, and repairs places that a damaged file gives. Returns the new count. */
static size_t clean(PlacedWord *words, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        PlacedWord word = words[i];
        word.x0 = bounded(word.x0, -MAX_PLACE);
        word.y0 = bounded(word.y0, -MAX_PLACE);
        word.x1 = bounded(word.x1, word.x0);
        word.y1 = bounded(word.y1, word.y0);
        word.baseline = bounded(word.baseline, -MAX_PLACE);
        word.size = bounded(word.size > 0 ? word.size : word.y1 - word.y0, MIN_SIZE);
        if (word.length > 0)
            words[kept++] = word;
    }
    return kept;
}

void layout_page(Document *document, PlacedWord *words, size_t count) {
    count = clean(words, count);
    if (count == 0 || document_is_incomplete(document))
        return;
    Arena arena = {0};
    Lines lines;
    if (!lines_find(words, count, &arena, &lines) || !order_lines(&lines, &arena) ||
        !text_write(document, lines, &arena))
        document->text.failed = true;
    arena_free(&arena);
}
