/* Adds windows of whole pages, with their images, to a plan. */
#ifndef EXTRACTION_WINDOWS_IMAGE_WINDOWS_H
#define EXTRACTION_WINDOWS_IMAGE_WINDOWS_H

#include "extraction/windows/plan_state.h"

bool is_on_image(const Plan *plan, size_t offset);
bool add_image_window(Plan *plan, Window like, const WindowImage *images, size_t count);
/* Windows of at most `most` images, and with `has_rest` others for the text between them. */
bool add_page_windows(Plan *plan, size_t most, bool has_rest);
bool add_whole(Plan *plan);
/* Whether the document is more than one page with an image. */
bool has_several_pages(const Plan *plan);

#endif
