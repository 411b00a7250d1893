/* A thread lives for one drawing, which it owns until it is joined. */
#include "extraction/prompt/drawing.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/os/thread.h"
#include "engine/model/vision/image.h"

enum { MAX_DRAW_SECONDS = 60 }; /* of one image; the job's other images wait meanwhile */

struct PageDrawer {
    ExtractReader *reader; /* NULL until it is needed */
    Drawing *current;      /* that the thread has, or NULL */
    Thread thread;
    atomic_bool is_done;
};

PageDrawer *drawer_open(void) {
    return calloc(1, sizeof(PageDrawer));
}

void drawer_close(PageDrawer *drawer) {
    if (drawer)
        extract_reader_close(drawer->reader);
    free(drawer);
}

static PromptImage *images_of(const Drawing *drawing) {
    return (PromptImage *)(void *)drawing->sequence->images.data;
}

static bool draw_missing(const Drawing *drawing, Error *error) {
    double seconds = drawing->sequence->timeout_seconds;
    seconds = seconds > 0 && seconds < MAX_DRAW_SECONDS ? seconds : MAX_DRAW_SECONDS;
    for (size_t i = 0; i < drawing->window->image_count; i++) {
        const ExtractImage *page = &drawing->window->images[i].image;
        Image *image = &images_of(drawing)[i].image;
        if (!image->pixels)
            image->pixels = extract_reader_draw(drawing->drawer->reader, page, seconds, error);
        if (!image->pixels)
            return fail_as(error, error->code, "the image of page %u cannot be made: %s",
                           page->source.page, error->message);
    }
    return true;
}

static void *draw(void *argument) {
    Drawing *drawing = argument;
    drawing->has_failed = !draw_missing(drawing, &drawing->why);
    drawing->drawer->is_done = true;
    return NULL;
}

/* The drawer is free. If the system refuses a thread, the caller draws. */
static void begin(Drawing *drawing) {
    PageDrawer *drawer = drawing->drawer;
    if (!drawer->reader && !(drawer->reader = extract_reader_open(&drawing->why))) {
        drawing->is_over = drawing->has_failed = true;
        return;
    }
    drawer->is_done = false;
    if (thread_start(&drawer->thread, draw, drawing)) {
        drawer->current = drawing;
    } else {
        draw(drawing);
        drawing->is_over = true;
    }
}

static void join(PageDrawer *drawer) {
    if (!drawer->current)
        return;
    thread_join(drawer->thread);
    drawer->current->is_over = true;
    drawer->current = NULL;
}

static bool is_pending(const Drawing *drawing) {
    for (size_t i = 0; !drawing->is_over && i < drawing->window->image_count; i++)
        if (!drawing->window->images[i].image.pixels)
            return true;
    return false;
}

bool drawing_poll(Drawing *drawing) {
    if (is_pending(drawing) && drawing->drawer->is_done)
        join(drawing->drawer);
    if (is_pending(drawing) && !drawing->drawer->current)
        begin(drawing);
    return !is_pending(drawing);
}

bool drawing_finish(Drawing *drawing, Error *error) {
    while (!drawing_poll(drawing))
        join(drawing->drawer);
    if (drawing->has_failed)
        *error = drawing->why;
    return !drawing->has_failed;
}

void drawing_free(Drawing *drawing) {
    PageDrawer *drawer = drawing->drawer;
    if (drawer && drawer->current == drawing) {
        extract_reader_cancel(drawer->reader); /* which is for good */
        join(drawer);
        extract_reader_close(drawer->reader);
        drawer->reader = NULL;
    }
    Buffer *images = &drawing->sequence->images;
    for (size_t i = 0; i < images->length / sizeof(PromptImage); i++)
        if (!drawing->window->images[i].image.pixels)
            free((void *)images_of(drawing)[i].image.pixels);
    buffer_free(images);
}
