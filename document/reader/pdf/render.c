/* Makes the image of a PDF's page, turned as its words' boxes are. */
#include "document/reader/pdf/render.h"

#include <leptonica/allheaders.h>

#include "document/reader/pdf/file.h"
#include "document/reader/pdf/text/frame.h"

enum { JPEG_QUALITY = 80 };

typedef struct {
    PdfFile *file;
    int index, longest_side;
    float rotation;
    fz_page *page;
    fz_device *device;
    fz_pixmap *pixmap;
} Rendering;

static void draw(fz_context *context, void *state) {
    Rendering *rendering = state;
    rendering->page = &file_load_page(rendering->file, rendering->index)->super;
    Frame frame = frame_of(fz_bound_page(context, rendering->page), rendering->rotation);
    float scale = (float)rendering->longest_side / fz_max(frame.width, frame.height);
    rendering->pixmap = fz_new_pixmap(context, fz_device_rgb(context),
                                      fz_maxi((int)lroundf(frame.width * scale), 1),
                                      fz_maxi((int)lroundf(frame.height * scale), 1), NULL, 0);
    fz_clear_pixmap_with_value(context, rendering->pixmap, 255);
    rendering->device = fz_new_draw_device(
        context, fz_concat(frame.from_page, fz_scale(scale, scale)), rendering->pixmap);
    fz_cookie cookie = {0};
    fz_run_page(context, rendering->page, rendering->device, fz_identity, &cookie);
    fz_close_device(context, rendering->device);
}

static bool append_jpeg(const fz_pixmap *pixmap, Buffer *jpeg) {
    PIX *picture = pixCreate(pixmap->w, pixmap->h, 32);
    if (!picture)
        return false;
    for (int y = 0; y < pixmap->h; y++) {
        const unsigned char *from = pixmap->samples + y * pixmap->stride;
        l_uint32 *to = pixGetData(picture) + (size_t)y * (size_t)pixGetWpl(picture);
        for (int x = 0; x < pixmap->w; x++, from += 3)
            composeRGBPixel(from[0], from[1], from[2], &to[x]);
    }
    l_uint8 *data = NULL;
    size_t length = 0;
    bool is_written = pixWriteMemJpeg(&data, &length, picture, JPEG_QUALITY, 0) == 0 &&
                      buffer_add(jpeg, data, length);
    lept_free(data);
    pixDestroy(&picture);
    return is_written;
}

static bool render_open_file(Rendering *rendering, Buffer *jpeg, Error *error) {
    if (!file_try(rendering->file, draw, rendering))
        return fail(error, "page %d cannot be drawn (%s); get the file again", rendering->index + 1,
                    rendering->file->damage);
    return append_jpeg(rendering->pixmap, jpeg) || fail_memory(error);
}

bool render_pdf_page(Bytes bytes, size_t page_number, Page page, int longest_side, Buffer *jpeg,
                     Error *error) {
    PdfFile file = {0};
    bool is_drawn = pdf_file_open(&file, bytes, error);
    if (is_drawn && (page_number > (size_t)file.page_count || page.width == 0))
        is_drawn = fail(error, "page %zu has no image", page_number);
    if (is_drawn) {
        Rendering rendering = {&file, (int)page_number - 1, longest_side,
                               .rotation = page.rotation};
        is_drawn = render_open_file(&rendering, jpeg, error);
        fz_drop_device(file.context, rendering.device);
        fz_drop_pixmap(file.context, rendering.pixmap);
        fz_drop_page(file.context, rendering.page);
    }
    pdf_file_close(&file);
    return is_drawn;
}
