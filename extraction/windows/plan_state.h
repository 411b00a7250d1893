/* A document's windows so far, and the rows that they should cover. */
#ifndef EXTRACTION_WINDOWS_PLAN_STATE_H
#define EXTRACTION_WINDOWS_PLAN_STATE_H

#include "extraction/job_config.h"
#include "extraction/windows/window.h"

/* A row that some item should cover. */
typedef struct {
    TextSpan span;
    size_t table;
    /* Of a few rows that stand apart, or empty. If none of them gets an item, they are taken for
     * another table. */
    TextSpan group;
} KnownRow;

/* The caller fills in the first part. Calls that return false have run out of memory. */
typedef struct {
    const JobConfig *config;
    const char *text;
    size_t length;
    bool is_fixed; /* the answer is passed on as it is written, so there is one window */
    const WindowImage *images; /* [image_count], in the order of the text */
    size_t image_count;

    Arena arena;
    Window *first, *last;
    Window *pending;     /* the first that has not been taken */
    Buffer known_rows;   /* KnownRow */
    TextSpan table_span; /* from the first row of a long table to the end of its last */
    size_t bytes_planned, bytes_done;
} Plan;

#endif
