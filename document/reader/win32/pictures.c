/* image/encode.h and image/size.h over MuPDF. Only a PDF's pages are encoded, and they come in the
 * size that was asked for. */
#include <mupdf/fitz.h>
#include <stdlib.h>
#include <string.h>

#include "document/reader/image/encode.h"
#include "document/reader/image/size.h"

struct Pix {
    int width, height;
    uint8_t samples[];
};

struct Pix *image_from_rgb(const uint8_t *samples, int width, int height) {
    size_t bytes = 3 * (size_t)width * (size_t)height;
    struct Pix *pix = malloc(sizeof *pix + bytes);
    if (pix) {
        *pix = (struct Pix){width, height};
        memcpy(pix->samples, samples, bytes);
    }
    return pix;
}

static bool append_file(fz_context *context, struct Pix *pix, ImageEncoding encoding, Buffer *out) {
    fz_pixmap *volatile pixmap = NULL;
    fz_buffer *volatile file = NULL;
    fz_try(context) {
        pixmap = fz_new_pixmap_with_data(context, fz_device_rgb(context), pix->width, pix->height,
                                         NULL, 0, 3 * pix->width, pix->samples);
        file = encoding == IMAGE_AS_PNG
                   ? fz_new_buffer_from_pixmap_as_png(context, pixmap, fz_default_color_params)
                   : fz_new_buffer_from_pixmap_as_jpeg(context, pixmap, fz_default_color_params,
                                                       JPEG_QUALITY, false);
    }
    fz_catch(context) {
        fz_ignore_error(context);
    }
    bool is_written = file && buffer_add(out, file->data, file->len);
    fz_drop_buffer(context, file);
    fz_drop_pixmap(context, pixmap);
    return is_written;
}

bool image_encode(struct Pix *pix, ImageRequest request, Buffer *out) {
    bool is_written;
    if (request.encoding == IMAGE_AS_RGB) {
        is_written = buffer_add(out, pix->samples, 3 * (size_t)pix->width * (size_t)pix->height);
    } else {
        fz_context *context = fz_new_context(NULL, NULL, FZ_STORE_DEFAULT);
        is_written = context && append_file(context, pix, (ImageEncoding)request.encoding, out);
        fz_drop_context(context);
    }
    free(pix);
    return is_written;
}

bool image_size(Bytes bytes, int *width, int *height) {
    fz_context *context = fz_new_context(NULL, NULL, FZ_STORE_DEFAULT);
    if (!context)
        return false;
    fz_buffer *volatile file = NULL;
    fz_image *volatile image = NULL;
    fz_try(context) {
        file = fz_new_buffer_from_shared_data(context, (const uint8_t *)bytes.data, bytes.length);
        image = fz_new_image_from_buffer(context, file);
        *width = image->w;
        *height = image->h;
    }
    fz_catch(context) {
        fz_ignore_error(context);
    }
    bool is_known = image != NULL;
    fz_drop_image(context, image);
    fz_drop_buffer(context, file);
    fz_drop_context(context);
    return is_known;
}
