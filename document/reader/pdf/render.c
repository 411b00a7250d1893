/* Makes the image of a PDF's page, turned as its words' boxes are. */
#include "document/reader/pdf/render.h"

#include "document/reader/image/encode.h"
#include "document/reader/pdf/file.h"
#include "document/reader/pdf/text/frame.h"

typedef struct {
    PdfFile *file;
    ImageRequest request;
    fz_page *page;
    fz_device *device;
    fz_pixmap *pixmap;
} Rendering;

static void draw(fz_context *context, void *state) {
    Rendering *rendering = state;
    ImageRequest request = rendering->request;
    rendering->page = &file_load_page(rendering->file, (int)request.page_number - 1)->super;
    Frame frame = frame_of(fz_bound_page(context, rendering->page), request.rotation);
    float scale = (float)request.longest_side / fz_max(frame.width, frame.height);
    int width = request.width ? (int)request.width : (int)lroundf(frame.width * scale);
    int height = request.height ? (int)request.height : (int)lroundf(frame.height * scale);
    rendering->pixmap = fz_new_pixmap(context, fz_device_rgb(context), fz_maxi(width, 1),
                                      fz_maxi(height, 1), NULL, 0);
    fz_clear_pixmap_with_value(context, rendering->pixmap, 255);
    rendering->device = fz_new_draw_device(
        context, fz_concat(frame.from_page, fz_scale(scale, scale)), rendering->pixmap);
    fz_cookie cookie = {0};
    fz_run_page(context, rendering->page, rendering->device, fz_identity, &cookie);
    fz_close_device(context, rendering->device);
}

static struct Pix *pix_of(const fz_pixmap *pixmap, Error *error) {
    struct Pix *picture = image_from_rgb(pixmap->samples, pixmap->w, pixmap->h);
    if (!picture)
        (void)fail_memory(error);
    return picture;
}

static struct Pix *render_open_file(PdfFile *file, ImageRequest request, Error *error) {
    Rendering rendering = {file, .request = request};
    struct Pix *picture = NULL;
    if (request.page_number > (uint32_t)file->page_count)
        error_set(error, "page %u has no image", request.page_number);
    else if (file_try(file, draw, &rendering))
        picture = pix_of(rendering.pixmap, error);
    else
        error_set(error, "page %u cannot be drawn (%s); get the file again", request.page_number,
                  file->damage);
    fz_drop_device(file->context, rendering.device);
    fz_drop_pixmap(file->context, rendering.pixmap);
    fz_drop_page(file->context, rendering.page);
    return picture;
}

struct Pix *render_pdf_page(Bytes bytes, ImageRequest request, Error *error) {
    PdfFile file = {0};
    struct Pix *picture =
        pdf_file_open(&file, bytes, error) ? render_open_file(&file, request, error) : NULL;
    pdf_file_close(&file);
    return picture;
}
