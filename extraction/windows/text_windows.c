/* Sizes are counted in printed bytes, which need no tokenizer. A window that turns out to have too
 * many tokens is split. */
#include "extraction/windows/text_windows.h"

#include <string.h>

#include "extraction/windows/cuts.h"

enum { MAX_WINDOW_TOKENS = 4096 }; /* attention costs more and finds less in a longer text */

size_t body_bytes(const Window *window) {
    size_t bytes = 0;
    for (size_t i = window->carried; i < window->span_count; i++)
        bytes += size_of(window->spans[i]);
    return bytes;
}

bool add_window(Plan *plan, Window like, const TextSpan *body, size_t count) {
    size_t printed = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        printed += count_printed(plan->text, body[i]);
    if (printed == 0 && like.kind != WINDOW_WHOLE && like.image_count == 0)
        return true;
    Window *window = arena_alloc(&plan->arena, 1, sizeof *window);
    TextSpan *spans = arena_alloc(&plan->arena, like.carried + count, sizeof *spans);
    if (!window || !spans)
        return false;
    for (size_t i = 0; i < like.carried; i++) {
        TextSpan span = like.spans[i];
        span.start =
            kept > 0 && span.start <= spans[kept - 1].end ? spans[kept - 1].end + 1 : span.start;
        if (span.start < span.end && span.end < body->start)
            spans[kept++] = span;
    }
    memcpy(spans + kept, body, count * sizeof *body);
    *window = (Window){like.kind,
                       spans,
                       kept + count,
                       kept,
                       like.table,
                       like.model,
                       like.attempt,
                       .failures = like.failures,
                       .images = like.images,
                       .image_count = like.image_count,
                       .hides_text = like.hides_text};
    *(plan->first ? &plan->last->next : &plan->first) = window;
    plan->last = window;
    plan->pending = plan->pending ? plan->pending : window;
    plan->bytes_planned += body_bytes(window);
    return true;
}

bool add_text_window(Plan *plan, Window like, const Buffer *body) {
    const TextSpan *spans = (const void *)body->data;
    if (body->failed || body->length == 0)
        return !body->failed;
    size_t table = find_table_start(plan->text, plan->length, spans->start);
    like.carried = table < spans->start && !like.model;
    TextSpan header = like.carried ? find_header(plan->text, table) : (TextSpan){0};
    like.spans = &header;
    return add_window(plan, like, spans, body->length / sizeof *spans);
}

/* The offset at which the text from `start` on has `printed` such bytes, or `end`. */
static size_t advance(const char *text, size_t start, size_t end, size_t printed) {
    size_t at = start;
    for (; at < end && printed > 0 && at - start < MAX_WINDOW_BYTES; at++)
        printed -= (unsigned char)text[at] > ' ';
    return at;
}

size_t window_tokens(const Plan *plan) {
    size_t tokens = (plan->config->context - plan->config->prefix_tokens) / 2;
    return tokens < MAX_WINDOW_TOKENS ? tokens : MAX_WINDOW_TOKENS;
}

bool add_text_windows(Plan *plan, Window like, const TextSpan *spans, size_t count) {
    size_t limit = BYTES_PER_TOKEN * window_tokens(plan);
    Buffer body = {0};
    size_t room = limit, bytes = 0;
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        for (TextSpan span = spans[i]; span.start < span.end && ok;) {
            size_t end = advance(plan->text, span.start, span.end, room);
            bool is_full = end < span.end || bytes > MAX_WINDOW_BYTES;
            if (end < span.end)
                end = room < limit / 2
                          ? span.start
                          : find_cut(plan->text, (TextSpan){(span.start + end) / 2, end});
            TextSpan part = {span.start, end};
            buffer_add(&body, &part, end > span.start ? sizeof part : 0);
            size_t printed = count_printed(plan->text, part);
            room -= printed < room ? printed : room;
            bytes += size_of(part);
            span.start = end;
            if (is_full) {
                ok = add_text_window(plan, like, &body);
                buffer_truncate(&body, 0);
                room = limit, bytes = 0;
            }
        }
    }
    ok = ok && add_text_window(plan, like, &body);
    buffer_free(&body);
    return ok;
}
