/* Compares the first bytes with the formats' signatures. */
#include "document/reader/image/signature.h"

#include <string.h>

enum { MIN_FILE_BYTES = 26 };

static bool has_at(Bytes bytes, size_t at, const char *signature, size_t length) {
    return memcmp(bytes.data + at, signature, length) == 0;
}

/* Stricter than Leptonica's test, by which any text that starts with "BM" is a picture. */
ImageKind image_kind(Bytes bytes) {
    if (bytes.length < MIN_FILE_BYTES)
        return NO_IMAGE;
    if (has_at(bytes, 0, "\x89PNG\r\n\x1A\n", 8))
        return IMAGE_PNG;
    if (has_at(bytes, 0, "\xFF\xD8\xFF", 3))
        return IMAGE_JPEG;
    if (has_at(bytes, 0, "II*\0", 4) || has_at(bytes, 0, "MM\0*", 4) ||
        has_at(bytes, 0, "II+\0", 4) || has_at(bytes, 0, "MM\0+", 4))
        return IMAGE_TIFF;
    if ((has_at(bytes, 0, "GIF87a", 6) || has_at(bytes, 0, "GIF89a", 6)) &&
        memchr(bytes.data, 0, bytes.length))
        return IMAGE_GIF;
    if (has_at(bytes, 0, "BM", 2) && has_at(bytes, 15, "\0\0\0", 3))
        return IMAGE_BMP;
    if (has_at(bytes, 0, "RIFF", 4) && has_at(bytes, 8, "WEBP", 4))
        return IMAGE_WEBP;
    return NO_IMAGE;
}

bool is_image(Bytes bytes) {
    return image_kind(bytes) != NO_IMAGE;
}
