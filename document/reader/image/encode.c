/* Writes a picture as JPEG, PNG or bare pixels. */
#include "document/reader/image/encode.h"

#include "document/reader/image/pix.h"

enum { PNG_COMPRESSION = 2 };

PIX *image_from_rgb(const uint8_t *samples, int width, int height) {
    PIX *colour = pixCreate(width, height, 32);
    l_uint32 *to = colour ? pixGetData(colour) : NULL;
    for (size_t i = 0; to && i < (size_t)width * (size_t)height; i++, samples += 3)
        composeRGBPixel(samples[0], samples[1], samples[2], &to[i]);
    return colour;
}

static bool append_pixels(PIX *colour, Buffer *out) {
    size_t count = (size_t)pixGetWidth(colour) * (size_t)pixGetHeight(colour);
    if (!buffer_reserve(out, 3 * count))
        return false;
    const l_uint32 *from = pixGetData(colour);
    uint8_t *to = (uint8_t *)out->data + out->length;
    for (size_t i = 0; i < count; i++) {
        *to++ = (uint8_t)(from[i] >> L_RED_SHIFT);
        *to++ = (uint8_t)(from[i] >> L_GREEN_SHIFT);
        *to++ = (uint8_t)(from[i] >> L_BLUE_SHIFT);
    }
    out->length += 3 * count;
    *to = 0;
    return true;
}

static bool append_file(PIX *pix, ImageEncoding encoding, Buffer *out) {
    l_uint8 *data = NULL;
    size_t length = 0;
    /* With two resolutions, it would be stretched when it is read again. */
    pixSetResolution(pix, 0, 0);
    pixSetZlibCompression(pix, PNG_COMPRESSION);
    bool is_written = (encoding == IMAGE_AS_PNG
                           ? pixWriteMemPng(&data, &length, pix, 0)
                           : pixWriteMemJpeg(&data, &length, pix, JPEG_QUALITY, false)) == 0 &&
                      buffer_add(out, data, length);
    lept_free(data);
    return is_written;
}

bool image_encode(PIX *pix, ImageRequest request, Buffer *out) {
    int width = (int)request.width, height = (int)request.height;
    if (width > 0 && (width != pixGetWidth(pix) || height != pixGetHeight(pix)))
        pix_replace(&pix, pixScaleToSize(pix, width, height));
    if (pix && request.encoding == IMAGE_AS_RGB && pixGetDepth(pix) != 32)
        pix_replace(&pix, pixConvertTo32(pix));
    bool is_written = pix && (request.encoding == IMAGE_AS_RGB
                                  ? append_pixels(pix, out)
                                  : append_file(pix, (ImageEncoding)request.encoding, out));
    pixDestroy(&pix);
    return is_written;
}
