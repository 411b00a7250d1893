/* Adds windows of text to a plan. */
#ifndef EXTRACTION_WINDOWS_TEXT_WINDOWS_H
#define EXTRACTION_WINDOWS_TEXT_WINDOWS_H

#include "extraction/windows/plan_state.h"

enum {
    BYTES_PER_TOKEN = 3,
    MAX_WINDOW_BYTES = 1 << 20, /* with white space */
};

static inline size_t size_of(TextSpan span) {
    return span.end - span.start;
}

size_t body_bytes(const Window *window);
/* `like` has the carried spans, of which those are kept that come before the body and in order. */
bool add_window(Plan *plan, Window like, const TextSpan *body, size_t count);
/* A window of text that starts within a table is given the table's header. */
bool add_text_window(Plan *plan, Window like, const Buffer *body);
size_t window_tokens(const Plan *plan);
bool add_text_windows(Plan *plan, Window like, const TextSpan *spans, size_t count);

#endif
