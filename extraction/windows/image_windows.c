/* Neighbouring pages go together as far as their tokens allow. */
#include "extraction/windows/image_windows.h"

#include <stdlib.h>

#include "extraction/windows/cuts.h"
#include "extraction/windows/text_windows.h"

enum {
    MAX_WINDOW_IMAGES = 8,
    MAX_COMPARED_IMAGES = 64, /* of a document whose rows are ranked or grouped */
};

static int compare_with_image(const void *offset, const void *image) {
    TextSpan span = ((const WindowImage *)image)->span;
    return (*(const size_t *)offset >= span.end) - (*(const size_t *)offset < span.start);
}

bool is_on_image(const Plan *plan, size_t offset) {
    return plan->image_count > 0 && bsearch(&offset, plan->images, plan->image_count,
                                            sizeof *plan->images, compare_with_image);
}

bool add_image_window(Plan *plan, Window like, const WindowImage *images, size_t count) {
    TextSpan span = {images->span.start, images[count - 1].span.end};
    like.kind = WINDOW_TEXT;
    like.images = images;
    like.image_count = count;
    like.hides_text |= plan->config->pages == EXTRACT_PAGES_IMAGE;
    return add_text_window(plan, like, &(Buffer){(char *)&span, .length = sizeof span});
}

/* How many of the pages from `first` on go together, at most `most`. */
static size_t count_neighbours(const Plan *plan, size_t first, size_t most) {
    size_t count = 0, tokens = 0;
    for (const WindowImage *page = plan->images + first;
         count < most && first + count < plan->image_count; page++, count++) {
        tokens += page->tokens;
        if (plan->config->pages != EXTRACT_PAGES_IMAGE)
            tokens += count_printed(plan->text, page->span) / BYTES_PER_TOKEN;
        if (count > 0 &&
            (tokens > window_tokens(plan) ||
             count_printed(plan->text, (TextSpan){page[-1].span.end, page->span.start}) > 0))
            break;
    }
    return count;
}

bool add_page_windows(Plan *plan, size_t most, bool has_rest) {
    const Window like = {.kind = WINDOW_TEXT};
    TextSpan rest = {0};
    for (size_t i = 0, count; i < plan->image_count; i += count) {
        count = count_neighbours(plan, i, most);
        rest.end = plan->images[i].span.start;
        if (!add_text_windows(plan, like, &rest, has_rest) ||
            !add_image_window(plan, like, &plan->images[i], count))
            return false;
        rest.start = plan->images[i + count - 1].span.end;
    }
    rest.end = plan->length;
    return add_text_windows(plan, like, &rest, has_rest);
}

bool add_whole(Plan *plan) {
    size_t most = plan->config->compares_rows ? MAX_COMPARED_IMAGES : MAX_WINDOW_IMAGES;
    if (plan->image_count > most && !plan->is_fixed)
        return add_page_windows(plan, MAX_WINDOW_IMAGES, true);
    Window like = {WINDOW_WHOLE, .images = plan->images, .image_count = plan->image_count,
                   .hides_text = plan->config->pages == EXTRACT_PAGES_IMAGE};
    return add_window(plan, like, &(TextSpan){0, plan->length}, 1);
}

bool has_several_pages(const Plan *plan) {
    return plan->image_count != 1 || count_printed(plan->text, (TextSpan){0, plan->length}) >
                                         count_printed(plan->text, plan->images->span);
}
