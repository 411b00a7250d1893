/* Reads an image file's header with Leptonica. */
#include "document/reader/image/size.h"

#include "document/reader/image/pix.h"
#include "document/reader/image/signature.h"

bool image_size(Bytes bytes, int *width, int *height) {
    const unsigned char *data = (const unsigned char *)bytes.data;
    /* Leptonica would decode all of a GIF. */
    if (image_kind(bytes) == IMAGE_GIF) {
        *width = data[6] | data[7] << 8;
        *height = data[8] | data[9] << 8;
        return true;
    }
    setMsgSeverity(L_SEVERITY_NONE);
    return pixReadHeaderMem(data, bytes.length, NULL, width, height, NULL, NULL, NULL) == 0;
}
