/* Decodes by Leptonica, after a look at the size, and undoes what differs between files. */
#include "document/reader/image/decode.h"

#include <libexif/exif-data.h>
#include <math.h>

#include "document/reader/image/signature.h"
#include "document/reader/image/tiff_page.h"

enum { MAX_ASPECT_CORRECTION = 4 };

static uint32_t little_endian(Bytes bytes, size_t at, size_t length) {
    uint32_t value = 0;
    while (length-- > 0)
        value = value << 8 | (unsigned char)bytes.data[at + length];
    return value;
}

/* Leptonica decodes a whole GIF or BMP to tell its size. */
static bool check_header(Bytes bytes, ImageKind format, Picture *picture, Error *error) {
    int width = 0, height = 0;
    if (format == IMAGE_GIF)
        return image_check_size(little_endian(bytes, 6, 2), little_endian(bytes, 8, 2), picture,
                                error);
    if (format == IMAGE_BMP) {
        uint32_t rows = little_endian(bytes, 22, 4); /* negative if they run downwards */
        return image_check_size(little_endian(bytes, 18, 4), L_MIN(rows, -rows), picture, error);
    }
    if (pixReadHeaderMem((const l_uint8 *)bytes.data, bytes.length, NULL, &width, &height, NULL,
                         NULL, NULL))
        return fail(error, "the image's header is damaged");
    return image_check_size(width, height, picture, error);
}

static int exif_orientation(Bytes jpeg) {
    ExifData *exif = exif_data_new_from_data((const unsigned char *)jpeg.data, jpeg.length);
    if (!exif)
        return 1;
    ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                          ? exif_get_short(entry->data, exif_data_get_byte_order(exif))
                          : 1;
    exif_data_unref(exif);
    return orientation;
}

static bool decode_single_page(Bytes bytes, ImageKind format, Picture *picture, int *orientation,
                               Error *error) {
    const l_uint8 *data = (const l_uint8 *)bytes.data;
    picture->is_last = true;
    if (!check_header(bytes, format, picture, error))
        return false;
    if (format == IMAGE_JPEG) {
        int warnings = 0;
        picture->pix =
            pixReadMemJpeg(data, bytes.length, 0, 1, &warnings, L_JPEG_CONTINUE_WITH_BAD_DATA);
        picture->is_damaged = warnings > 0;
        *orientation = exif_orientation(bytes);
    } else {
        picture->pix = pixReadMem(data, bytes.length);
    }
    return picture->pix || fail(error, "the image is damaged, or of a kind that cannot be decoded");
}

/* Puts it on white, unless what is drawn on the transparent ground is itself light. */
static void flatten_transparency(PIX **pix) {
    enum { LIGHT = 200, OPAQUE = 128 };
    uint64_t grey = 0, opaque = 0, all = (uint64_t)pixGetWidth(*pix) * pixGetHeight(*pix);
    const l_uint32 *pixels = pixGetData(*pix);
    for (uint64_t i = 0; i < all; i++)
        if ((pixels[i] >> L_ALPHA_SHIFT & 0xFF) >= OPAQUE) {
            grey += pixels[i] >> L_GREEN_SHIFT & 0xFF;
            opaque++;
        }
    bool is_light_ink = 3 * opaque < all && grey > LIGHT * opaque;
    pix_replace(pix, pixAlphaBlendUniform(*pix, is_light_ink ? 0 : 0xFFFFFF00));
}

static void to_grey_or_colour(PIX **pix) {
    if (pixGetColormap(*pix))
        pix_replace(pix, pixRemoveColormap(*pix, REMOVE_CMAP_BASED_ON_SRC));
    if (*pix && pixGetDepth(*pix) == 32 && pixGetSpp(*pix) == 4)
        flatten_transparency(pix);
    else if (*pix && pixGetDepth(*pix) != 32)
        pix_replace(pix, pixConvertTo8(*pix, false));
}

/* A fax has half as many rows an inch as columns. */
static bool make_pixels_square(Picture *picture, int x_resolution, int y_resolution, Error *error) {
    int finer = L_MAX(x_resolution, y_resolution), coarser = L_MIN(x_resolution, y_resolution);
    if (coarser <= 0 || finer < 1.1 * coarser || finer / MAX_ASPECT_CORRECTION > coarser)
        return true;
    float x_scale = (float)finer / x_resolution, y_scale = (float)finer / y_resolution;
    if (!image_check_size(x_scale * pixGetWidth(picture->pix), y_scale * pixGetHeight(picture->pix),
                          picture, error))
        return false;
    pix_replace(&picture->pix, pixScaleGeneral(picture->pix, x_scale, y_scale, 0, 0));
    return true;
}

/* `orientation` is EXIF's and TIFF's tag. */
static void orient(PIX **pix, int orientation) {
    static const struct {
        int quarter_turns;
        bool then_mirrored;
    } STEPS[] = {[2] = {0, true},  [3] = {2, false}, [4] = {2, true}, [5] = {1, true},
                 [6] = {1, false}, [7] = {3, true},  [8] = {3, false}};
    if (orientation < 2 || orientation > 8)
        return;
    pix_replace(pix, pixRotateOrth(*pix, STEPS[orientation].quarter_turns));
    if (STEPS[orientation].then_mirrored)
        pixFlipLR(*pix, *pix);
}

bool image_decode(Bytes bytes, size_t index, Picture *picture, Error *error) {
    setMsgSeverity(L_SEVERITY_NONE);
    *picture = (Picture){0};
    ImageKind format = image_kind(bytes);
    int orientation = 1;
    if (format == IMAGE_TIFF ? !tiff_decode_page(bytes, index, picture, &orientation, error)
                             : !decode_single_page(bytes, format, picture, &orientation, error))
        return false;
    int x_resolution = pixGetXRes(picture->pix), y_resolution = pixGetYRes(picture->pix);
    to_grey_or_colour(&picture->pix);
    if (picture->pix && !make_pixels_square(picture, x_resolution, y_resolution, error)) {
        pixDestroy(&picture->pix);
        return false;
    }
    orient(&picture->pix, orientation);
    return picture->pix || fail_memory(error);
}
