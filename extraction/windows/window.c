/* A window's text is its spans, with a line feed after each but the last. */
#include "extraction/windows/window.h"

bool window_text(const Window *window, const char *document, Buffer *text, size_t *body) {
    size_t start = text->length;
    for (size_t i = 0; i < window->span_count; i++) {
        TextSpan span = window->spans[i];
        buffer_add(text, "\n", i > 0);
        if (i == window->carried)
            *body = text->length - start;
        buffer_add(text, document + span.start, span.end - span.start);
    }
    return !text->failed;
}

size_t window_offset(const Window *window, size_t offset) {
    const TextSpan *span = window->spans;
    for (; span + 1 < window->spans + window->span_count && offset > span->end - span->start;
         span++)
        offset -= span->end - span->start + 1;
    return span->start + offset;
}

TextSpan window_span(const Window *window, TextSpan span) {
    return (TextSpan){window_offset(window, span.start), window_offset(window, span.end)};
}

TextSpan window_body(const Window *window) {
    return (TextSpan){window->spans[window->carried].start,
                      window->spans[window->span_count - 1].end};
}

bool window_shows_scan(const Window *window) {
    for (size_t i = 0; i < window->image_count; i++)
        if (window->images[i].image.is_scan)
            return true;
    return false;
}

/* A token has three bytes on average, and at least one. */
size_t window_answer_limit(const Window *window) {
    enum { SPARE_ITEMS = 3, SPARE_TOKENS = 256 };
    if (window->kind != WINDOW_ROWS || window->model->shares_rows ||
        window->model->longest_item == 0)
        return SIZE_MAX;
    size_t rows = window->span_count - window->carried;
    return SPARE_TOKENS + (rows + SPARE_ITEMS) * window->model->longest_item;
}
