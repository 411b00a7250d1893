/* Draws a sequence's page images on a thread of its own, just before the sequence starts. So the
 * model does not wait for them, and a long scan takes the memory of a few pages. */
#ifndef EXTRACTION_PROMPT_DRAWING_H
#define EXTRACTION_PROMPT_DRAWING_H

#include "engine/run/sequence.h"
#include "extraction/windows/window.h"

/* Does one drawing at a time. */
typedef struct PageDrawer PageDrawer;

/* The pixels of one sequence's images. The caller fills in the first part. */
typedef struct {
    PageDrawer *drawer; /* may be NULL if the window has no images */
    const Window *window;
    Sequence *sequence;

    bool is_over, has_failed;
    Error why; /* names the page that cannot be drawn */
} Drawing;

/* NULL without memory. */
PageDrawer *drawer_open(void);
/* After its drawings have been freed. Accepts NULL. */
void drawer_close(PageDrawer *drawer);

/* Whether drawing_finish would return at once. Starts the drawing if the drawer is free. */
bool drawing_poll(Drawing *drawing);
/* Waits for the pixels. */
bool drawing_finish(Drawing *drawing, Error *error);
/* Cancels the drawing if it is under way, and frees the sequence's images. */
void drawing_free(Drawing *drawing);

#endif
