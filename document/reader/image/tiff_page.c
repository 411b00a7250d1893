/* Uses libtiff itself: Leptonica reads no tiles, takes thumbnails for pages, and does not tell a
 * file that is cut off from one that ends. */
#include "document/reader/image/tiff_page.h"

#include <math.h>
#include <string.h>
#include <tiffio.h>

typedef struct {
    Bytes bytes;
    toff_t at;
} Stream;

static tmsize_t stream_read(thandle_t handle, void *to, tmsize_t length) {
    Stream *stream = handle;
    if (stream->at >= stream->bytes.length)
        return 0;
    size_t count = L_MIN((size_t)length, stream->bytes.length - stream->at);
    memcpy(to, stream->bytes.data + stream->at, count);
    stream->at += count;
    return (tmsize_t)count;
}

static tmsize_t stream_write(thandle_t handle, void *from, tmsize_t length) {
    (void)handle, (void)from, (void)length;
    return -1;
}

static toff_t stream_size(thandle_t handle) {
    return ((Stream *)handle)->bytes.length;
}

static toff_t stream_seek(thandle_t handle, toff_t offset, int origin) {
    Stream *stream = handle;
    stream->at = offset + (origin == SEEK_CUR   ? stream->at
                           : origin == SEEK_END ? stream->bytes.length
                                                : 0);
    return stream->at;
}

static int stream_close(thandle_t handle) {
    (void)handle;
    return 0;
}

static bool is_thumbnail_or_mask(TIFF *tiff) {
    uint32_t type = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &type);
    return type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

typedef enum { NEXT_PAGE, NEXT_END, NEXT_DAMAGED } Next;

static Next next_page(TIFF *tiff) {
    do {
        if (TIFFLastDirectory(tiff))
            return NEXT_END;
        if (!TIFFReadDirectory(tiff))
            return NEXT_DAMAGED;
    } while (is_thumbnail_or_mask(tiff));
    return NEXT_PAGE;
}

static int resolution(TIFF *tiff, uint32_t tag) {
    float value = 0;
    TIFFGetField(tiff, tag, &value);
    return value >= 1 && value < 1e6F ? (int)lroundf(value) : 0;
}

static bool decode_directory(TIFF *tiff, Picture *picture, int *orientation, Error *error) {
    uint32_t width = 0, height = 0;
    uint16_t stored = ORIENTATION_TOPLEFT;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &stored);
    if (!image_check_size(width, height, picture, error))
        return false;
    PIX *pix = pixCreate((int)width, (int)height, 32);
    if (!pix || !TIFFReadRGBAImageOriented(tiff, width, height, pixGetData(pix), stored, true)) {
        pixDestroy(&pix);
        return fail(error, "the image is damaged, or of a kind that cannot be decoded");
    }
    /* Colours come multiplied by their opacity, so adding the rest puts them on white. */
    l_uint32 *pixels = pixGetData(pix);
    for (size_t i = 0; i < (size_t)width * height; i++) {
        uint32_t pixel = pixels[i], white = 255 - TIFFGetA(pixel);
        pixels[i] = L_MIN(TIFFGetR(pixel) + white, 255) << L_RED_SHIFT |
                    L_MIN(TIFFGetG(pixel) + white, 255) << L_GREEN_SHIFT |
                    L_MIN(TIFFGetB(pixel) + white, 255) << L_BLUE_SHIFT;
    }
    pixSetResolution(pix, resolution(tiff, TIFFTAG_XRESOLUTION),
                     resolution(tiff, TIFFTAG_YRESOLUTION));
    picture->pix = pix;
    *orientation = stored;
    return true;
}

bool tiff_decode_page(Bytes bytes, size_t index, Picture *picture, int *orientation, Error *error) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    Stream stream = {bytes, 0};
    TIFF *tiff = TIFFClientOpen("image", "rm", &stream, stream_read, stream_write, stream_seek,
                                stream_close, stream_size, NULL, NULL);
    picture->is_last = true;
    if (!tiff)
        return fail(error, "the image's header is damaged");
    Next next = NEXT_PAGE;
    for (size_t i = is_thumbnail_or_mask(tiff) ? 0 : 1; i <= index && next == NEXT_PAGE; i++)
        next = next_page(tiff);
    bool done = next == NEXT_PAGE
                    ? decode_directory(tiff, picture, orientation, error)
                    : fail(error, "the file is damaged or cut off, and no later page can be found");
    picture->is_last = next != NEXT_PAGE || next_page(tiff) == NEXT_END;
    TIFFClose(tiff);
    return done;
}
